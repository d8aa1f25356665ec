use super::{Feature, Features};
use crate::Scalar;
use crate::ast::*;

pub fn features_of(script: &Script) -> Features {
    let mut features = Features::new();
    for run in script.runs() {
        for (at, step) in all_steps(&run.steps).into_iter().enumerate() {
            features.extend(of_step(step));
            if matches!(step, Step::Property(.., Some(Cardinality::List | Cardinality::Set))) {
                features.insert(Feature::MultiProperties);
            }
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
            Change::VertexLabel(_)
            | Change::EdgeLabel(_, Multiplicity::Multi)
            | Change::Key(.., Cardinality::Single) => features.extend([Feature::Schema]),
            Change::EdgeLabel(..) => features.extend([Feature::Schema, Feature::Multiplicity]),
            Change::Key(..) => features.extend([Feature::Schema, Feature::MultiProperties]),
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
    let is_global = index.vertex_centric.is_none();
    let features = [
        (!is_global, Feature::VertexCentricIndex),
        (is_global && index.backend.is_some(), Feature::MixedIndex),
        (is_global && index.backend.is_none(), Feature::CompositeIndex),
        (is_global && index.entity == Entity::Relationship, Feature::EdgeIndex),
        (is_global && index.only.is_some(), Feature::LabelIndex),
        (index.unique, Feature::UniqueIndex),
    ];
    features.into_iter().filter(|(has_it, _)| *has_it).map(|(_, feature)| feature)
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
    for (test, operands) in predicate.tests() {
        features.extend(test.feature());
        // No key holds a decimal. Whether other numbers fit their keys does not show here.
        if operands.iter().any(|it| matches!(it, Operand::Value(Scalar::Decimal(_)))) {
            features.insert(Feature::MixedNumbers);
        }
    }
    features
        .extend((!matches!(predicate, Predicate::Test(..))).then_some(Feature::CompoundPredicate));
}

fn of_step(step: &Step) -> Option<Feature> {
    use Plain::{BothV, Count, CyclicPath, Drop, Id, InV, Label, OtherV, OutV, SimplePath};
    Some(match step {
        Step::Has(Key::Value, _) | Step::Plain(Plain::Key | Plain::Value) => Feature::Properties,
        Step::ValueMap(keys) if !keys.is_empty() => Feature::Properties,
        Step::Merge(_) => Feature::Merge,
        Step::Aggregate(_) => Feature::Aggregate,
        Step::Modulated(Modulated::Group, ..) => Feature::Group,
        Step::Scan(_, ids) if !ids.is_empty() => Feature::Ids,
        Step::Has(Key::Id, _) | Step::Plain(Id) => Feature::Ids,
        Step::Scan(Entity::Relationship, _) => Feature::EdgeScan,
        Step::Hop(hop, _) if !hop.gives_edges() => Feature::Hop,
        Step::Hop(..) | Step::Plain(OutV | InV | BothV | OtherV) => Feature::EdgeSteps,
        Step::Is(_) => Feature::Is,
        Step::Values(_) | Step::Constant(_) | Step::ValueMap(_) | Step::Plain(Label) => {
            Feature::Values
        }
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
