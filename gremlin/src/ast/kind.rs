//! What the traversers hold after each step, as far as that shows without data.

use std::collections::BTreeMap;

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Element(Entity),
    /// A scalar or a map, which no step for elements takes.
    Value,
    Unknown,
}

const VERTEX: Kind = Kind::Element(Entity::Node);
const EDGE: Kind = Kind::Element(Entity::Relationship);

/// `None` if a step is handed what it cannot take, or names a label that no step gives.
pub fn kind_after(steps: &[Step]) -> Option<Kind> {
    let starts = matches!(
        steps.first()?,
        Step::Scan(..)
            | Step::Inject(_)
            | Step::AddVertex(_)
            | Step::AddEdge { .. }
            | Step::Merge(_)
    );
    follow(steps, starts.then_some(Kind::Unknown)?, &mut BTreeMap::new())
}

fn follow<'a>(
    steps: &'a [Step],
    start: Kind,
    labels: &mut BTreeMap<&'a str, Kind>,
) -> Option<Kind> {
    let (mut kind, mut folded) = (start, None);
    for step in steps {
        let next = match (step, folded) {
            (Step::Plain(Plain::Unfold), Some(folded)) => folded,
            _ => after(step, kind, labels)?,
        };
        folded = (*step == Plain::Fold.into()).then_some(kind);
        kind = next;
    }
    Some(kind)
}

fn after<'a>(step: &'a Step, kind: Kind, labels: &mut BTreeMap<&'a str, Kind>) -> Option<Kind> {
    use Plain::*;
    let from = |wanted: Kind, gives| (kind == wanted || kind == Kind::Unknown).then_some(gives);
    let from_element = |gives| (kind != Kind::Value).then_some(gives);
    let seen = match step {
        Step::Modulated(Modulated::Path | Modulated::Select, ..) => Kind::Unknown,
        _ => kind,
    };
    let children: Vec<Kind> =
        step.children().into_iter().map(|it| follow(it, seen, labels)).collect::<Option<_>>()?;
    let common = |kinds: &[Kind]| match kinds {
        [first, rest @ ..] if rest.iter().all(|each| each == first) => *first,
        _ => Kind::Unknown,
    };
    match step {
        Step::Scan(entity, _) => Some(Kind::Element(*entity)),
        Step::Merge(merge) => Some(Kind::Element(merge.entity)),
        Step::AddVertex(_) => Some(VERTEX),
        Step::AddEdge { .. } => Some(EDGE),
        // Nothing but an unknown kind can be a property.
        Step::Has(super::Key::Value, _) => from(Kind::Unknown, kind),
        Step::Plain(Key | Value) => from(Kind::Unknown, Kind::Value),
        Step::Has(..) | Step::HasKey(_) | Step::HasNot(_) | Step::Property(..) => {
            from_element(kind)
        }
        Step::Hop(hop, _) => from(VERTEX, if hop.gives_edges() { EDGE } else { VERTEX }),
        Step::Plain(OutV | InV | BothV | OtherV) => from(EDGE, VERTEX),
        Step::Values(_) | Step::ValueMap(_) | Step::Plain(Id | Label) => from_element(Kind::Value),
        Step::Properties(_) | Step::Plain(Drop) => from_element(Kind::Unknown),
        Step::Plain(Sum | Min | Max | Mean) => from(Kind::Value, Kind::Value),
        Step::Inject(_) | Step::Constant(_) | Step::Plain(Count) => Some(Kind::Value),
        Step::Plain(Fold | Unfold) | Step::Modulated(Modulated::Path, ..) => Some(Kind::Unknown),
        Step::Modulated(Modulated::Select, names, modulators) => {
            let kinds: Option<Vec<_>> = names.iter().map(|it| labels.get(it.as_str())).collect();
            match kinds?.as_slice() {
                [only] if modulators.is_empty() => Some(**only),
                _ => Some(Kind::Unknown),
            }
        }
        Step::Modulated(modulated, names, modulators) => {
            labels.extend(names.iter().map(|name| (name.as_str(), Kind::Unknown)));
            let keeps = matches!(modulated, Modulated::Dedup | Modulated::Order);
            let gives = if keeps { kind } else { Kind::Unknown };
            let reads_key = modulators.iter().any(|by| matches!(by.getter, Getter::Key(_)));
            if reads_key { from_element(gives) } else { Some(gives) }
        }
        Step::Aggregate(name) => {
            labels.insert(name, Kind::Unknown);
            Some(kind)
        }
        Step::As(name) => {
            labels.insert(name, kind);
            Some(kind)
        }
        Step::Nested(nested, _) if nested.is_filter() => Some(kind),
        Step::Nested(Nested::Optional, _) | Step::Repeat(_) => {
            Some(common(&[kind, *children.first()?]))
        }
        Step::Nested(Nested::Choose, _) => {
            Some(common(&[*children.get(1)?, *children.get(2).unwrap_or(&kind)]))
        }
        Step::Nested(..) => Some(common(&children)),
        Step::Is(_) | Step::WhereLabels(..) | Step::Range(..) | Step::Tail(_) => Some(kind),
        Step::Plain(Identity | Barrier | SimplePath | CyclicPath) => Some(kind),
    }
}
