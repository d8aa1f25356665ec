use super::{Feature, Features};
use crate::ast::*;

pub fn features_of(script: &Script) -> Features {
    let mut features = Features::new();
    for run in script.runs() {
        for (at, step) in all_steps(&run.steps).into_iter().enumerate() {
            features.extend(of_step(step));
            features
                .extend((at > 0 && matches!(step, Step::Scan(..))).then_some(Feature::SecondScan));
            step.predicate().iter().for_each(|test| add_predicate(&mut features, test));
        }
    }
    if script.lines.contains(&Line::Rollback) {
        features.insert(Feature::Transaction);
    }
    for change in script.changes() {
        match change {
            Change::Label(..) | Change::Key(..) => features.extend([Feature::Schema]),
            Change::Index(index) => features.extend(features_of_index(index)),
            Change::Update(_, Action::DisableIndex) => features.extend([Feature::DisableIndex]),
            Change::Update(_, action) => {
                features.extend((*action == Action::Reindex).then_some(Feature::Reindex))
            }
        }
    }
    features
}

pub fn features_of_index(index: &Index) -> impl Iterator<Item = Feature> {
    let kind = if index.backend.is_some() { Feature::MixedIndex } else { Feature::CompositeIndex };
    [kind].into_iter().chain((index.entity == Entity::Relationship).then_some(Feature::EdgeIndex))
}

impl Test {
    pub fn feature(self) -> Option<Feature> {
        match self.denied().unwrap_or(self) {
            Test::Within => Some(Feature::Within),
            Test::Regex => Some(Feature::Regex),
            Test::Containing | Test::StartingWith | Test::EndingWith => Some(Feature::StringMatch),
            _ => self.is_on_text().then_some(Feature::FullText),
        }
    }
}

fn add_predicate(features: &mut Features, predicate: &Predicate) {
    features.extend(predicate.tests().iter().filter_map(|(test, _)| test.feature()));
    features
        .extend((!matches!(predicate, Predicate::Test(..))).then_some(Feature::CompoundPredicate));
}

fn of_step(step: &Step) -> Option<Feature> {
    use Plain::*;
    Some(match step {
        Step::Scan(_, ids) if !ids.is_empty() => Feature::Ids,
        Step::Has(Key::Id, _) | Step::Plain(Id) => Feature::Ids,
        Step::Scan(Entity::Relationship, _) => Feature::EdgeScan,
        Step::Hop(hop, _) if !hop.gives_edges() => Feature::Hop,
        Step::Hop(..) | Step::Plain(OutV | InV | BothV | OtherV) => Feature::EdgeSteps,
        Step::Is(_) => Feature::Is,
        Step::Values(_) | Step::Constant(_) | Step::Plain(Label | ValueMap) => Feature::Values,
        Step::Plain(Count) => Feature::Count,
        _ if step.reduces() => Feature::Reductions,
        Step::Plain(SimplePath | CyclicPath) | Step::Modulated(Modulated::Path, ..) => {
            Feature::Path
        }
        Step::As(_) | Step::WhereLabels(..) | Step::Modulated(Modulated::Select, ..) => {
            Feature::Select
        }
        Step::Modulated(Modulated::Dedup, ..) => Feature::Dedup,
        Step::Modulated(Modulated::Order, ..) => Feature::Order,
        Step::Modulated(Modulated::Project, ..) => Feature::Project,
        Step::Range(..) | Step::Tail(_) => Feature::Range,
        Step::Repeat(_) => Feature::Repeat,
        Step::Nested(nested, _) => match nested {
            Nested::And | Nested::Or | Nested::Not => Feature::Connectives,
            Nested::Where | Nested::Filter => Feature::Where,
            Nested::Union => Feature::Union,
            Nested::Coalesce => Feature::Coalesce,
            Nested::Optional => Feature::Optional,
            Nested::Choose => Feature::Choose,
            Nested::Map | Nested::FlatMap | Nested::Local => Feature::Map,
        },
        Step::Plain(Drop) => Feature::Drop,
        _ if step.writes() => Feature::Update,
        _ => return None,
    })
}
