use std::collections::{BTreeMap, BTreeSet};

use crate::ast::{Cardinality, Change, Multiplicity, Script, Step};
use crate::{Scalar, Type};

/// Values that are plainer to read, the plainest first.
pub fn simpler_values(value: &Scalar) -> Vec<Scalar> {
    let mut ladder: Vec<Scalar> = match (value, value.type_of()) {
        (Scalar::String(text), _) => {
            let (half, count) = (text.chars().count() / 2, text.chars().count());
            let parts = [(0, half), (half, count), (0, count.saturating_sub(1)), (1, count)];
            let part = |(from, to)| String::from_iter(text.chars().take(to).skip(from));
            let shorter = parts.map(part).into_iter().filter(|it| !it.is_empty() && it != &**text);
            let plain = ["a", "b", "c", "ab", "cd"].map(String::from).into_iter();
            plain.chain([text.to_lowercase()]).chain(shorter).map(|it| it.as_str().into()).collect()
        }
        (Scalar::Character(_), _) => ['a', 'b', 'c'].map(Scalar::Character).into(),
        (Scalar::Date(_), _) => [0, 1, 2].map(Scalar::Date).into(),
        (Scalar::Uuid(_), _) => [0, 1, 2].map(Scalar::Uuid).into(),
        (Scalar::Boolean(_), _) => vec![Scalar::Boolean(false)],
        // No key holds a BigDecimal, so nothing else turns one into an integer.
        (Scalar::Decimal(_), _) => [0, 1]
            .map(Scalar::Integer)
            .into_iter()
            .chain([0.0, 1.0, 2.0].map(Scalar::Decimal))
            .collect(),
        (_, Some(of)) => [0, 1, 2, -1].into_iter().filter_map(|number| of.number(number)).collect(),
        (_, None) => Vec::new(),
    };
    let plain = ladder.iter().take(5).position(|each| each == value);
    ladder.truncate(plain.unwrap_or(ladder.len()));
    ladder.retain(|each| each != value);
    ladder
}

/// The values of one type as the integers from 1 on, in the same order.
pub fn as_integers(values: &BTreeSet<Scalar>, of: Type) -> BTreeMap<Scalar, Scalar> {
    let of_type = values.iter().filter(|value| value.type_of() == Some(of));
    of_type.cloned().zip((1..).map(Scalar::Integer)).collect()
}

/// Gives every key the cardinality single. Of the values that one line writes, the first stays.
pub fn make_keys_single(script: &mut Script) {
    for change in script.changes_mut() {
        if let Change::Key(.., cardinality) = change {
            *cardinality = Cardinality::Single;
        }
    }
    for run in script.runs_mut() {
        let mut written = BTreeSet::new();
        run.steps.retain_mut(|step| match step {
            Step::Property(key, _, cardinality @ Some(_)) => {
                *cardinality = None;
                written.insert(key.clone())
            }
            _ => true,
        });
    }
}

pub fn allow_any_edges(script: &mut Script) {
    for change in script.changes_mut() {
        if let Change::EdgeLabel(_, multiplicity) = change {
            *multiplicity = Multiplicity::Multi;
        }
    }
}

/// Gives the keys of one type the type Integer. Only a string has a mapping.
pub fn declare_as_integers(script: &mut Script, of: Type) {
    for change in script.changes_mut() {
        match change {
            Change::Key(_, old, _) if *old == of => *old = Type::Integer,
            Change::Index(index) if of == Type::String => {
                index.keys.iter_mut().for_each(|key| key.1 = None)
            }
            _ => {}
        }
    }
}
