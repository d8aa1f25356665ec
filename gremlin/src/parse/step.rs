//! From calls to steps. A modulator such as `by` becomes a part of the step that it belongs to.

use super::merge::{add_option, merge};
use super::predicate::{is_predicate, operands, predicate};
use super::term::{Member, Term};
use super::{Parsed, outside};
use crate::Scalar;
use crate::ast::*;

pub fn steps(members: &[Member]) -> Parsed<Traversal> {
    let mut steps = Vec::new();
    // The modulators that stand before their `repeat`.
    let mut early = Repeat::default();
    for member in members {
        match (member.call(), steps.last_mut()) {
            _ if member.arguments.is_none() => return member.unknown(),
            (("repeat", [body]), _) => {
                let (stops_first, emits_first) = (early.stop.is_some(), early.emit.is_some());
                let repeat = std::mem::take(&mut early);
                let repeat = Repeat { body: anonymous(body)?, stops_first, emits_first, ..repeat };
                steps.push(Step::Repeat(repeat.into()));
            }
            (("times" | "until" | "emit", _), Some(Step::Repeat(repeat))) => {
                modulate(repeat, member)?
            }
            (("times" | "until" | "emit", _), _) => modulate(&mut early, member)?,
            _ if early != Repeat::default() => break,
            (("by", terms), Some(Step::Modulated(modulated, _, modulators))) => match by(terms)? {
                Some(by) if !by.descending || *modulated == Modulated::Order => modulators.push(by),
                _ => return member.unknown(),
            },
            (("by", [name]), Some(Step::WhereLabels(.., key @ None))) if name.text().is_some() => {
                *key = name.text().map(String::from)
            }
            (("option", _), Some(Step::Merge(merge))) => add_option(merge, member)?,
            (("from" | "to", [term]), _) => {
                let edge =
                    steps.iter_mut().rfind(|it| !matches!(it, Step::As(_) | Step::Property(..)));
                let Some(Step::AddEdge { from, to, .. }) = edge else { return member.unknown() };
                *(if member.name == "from" { from } else { to }) = Some(end(term)?);
            }
            (("has", [label, key, test]), _) if label.text().is_some() => {
                let Some(key) = self::key(key) else { return member.unknown() };
                steps.extend([
                    Step::Has(Key::Label, predicate(label)?),
                    Step::Has(key, predicate(test)?),
                ]);
            }
            (("as", [_, ..]), _) => steps.extend(names(member)?.into_iter().map(Step::As)),
            _ => steps.push(step(member)?),
        }
    }
    if early == Repeat::default() { Ok(steps) } else { outside("a loop without repeat()") }
}

fn anonymous(term: &Term) -> Parsed<Traversal> {
    match term.members() {
        [] => outside("a value in the place of a traversal"),
        [first, rest @ ..] if first.name == "__" && !rest.is_empty() => steps(rest),
        members => steps(members),
    }
}

fn step(member: &Member) -> Parsed<Step> {
    let (name, terms) = member.call();
    let count = |term: &Term| whole_number(term).and_then(|it| u32::try_from(it).ok());
    let text = |term: &Term| term.text().map(String::from);
    let has_names = matches!(name, "select" | "project");
    let step = match (name, terms) {
        // An empty list of ids is no shorthand for all of them.
        ("V" | "E" | "hasId", [Term::List(ids)]) if ids.is_empty() => None,
        ("V", ids) => Some(Step::Scan(Entity::Node, operands(ids)?)),
        ("E", ids) => Some(Step::Scan(Entity::Relationship, operands(ids)?)),
        ("inject", values) => values.iter().map(scalar).collect::<Option<_>>().map(Step::Inject),
        ("has", [name]) => text(name).map(Step::HasKey),
        ("has", [name, test]) => {
            key(name).zip(Some(predicate(test)?)).map(|it| Step::Has(it.0, it.1))
        }
        ("hasNot", [name]) => text(name).map(Step::HasNot),
        ("hasId", [_, ..]) => Some(Step::Has(Key::Id, one_of(terms)?)),
        ("hasLabel", [_, ..]) => Some(Step::Has(Key::Label, one_of(terms)?)),
        ("hasValue", [_, ..]) => Some(Step::Has(Key::Value, one_of(terms)?)),
        ("is", [test]) => Some(Step::Is(predicate(test)?)),
        ("where", [test]) if is_predicate(test) => {
            Some(Step::WhereLabels(None, predicate(test)?, None))
        }
        ("where", [name, test]) if name.text().is_some() && is_predicate(test) => {
            Some(Step::WhereLabels(text(name), predicate(test)?, None))
        }
        ("values", _) => Some(Step::Values(names(member)?)),
        ("properties", _) => Some(Step::Properties(names(member)?)),
        ("valueMap", _) => Some(Step::ValueMap(names(member)?)),
        ("mergeV", [search]) => Some(merge(Entity::Node, search)?),
        ("mergeE", [search]) => Some(merge(Entity::Relationship, search)?),
        ("aggregate", [name]) => text(name).map(Step::Aggregate),
        ("constant", [value]) => scalar(value).map(Step::Constant),
        ("limit", [high]) => count(high).map(|high| Step::Range(0, Some(high))),
        ("skip", [low]) => count(low).map(|low| Step::Range(low, None)),
        ("range", [low, high]) if whole_number(high) == Some(-1) => {
            count(low).map(|low| Step::Range(low, None))
        }
        ("range", [low, high]) => (count(low).zip(count(high)))
            .and_then(|(low, high)| (low <= high).then_some(Step::Range(low, Some(high)))),
        ("tail", []) => Some(Step::Tail(1)),
        ("tail", [last]) => count(last).map(Step::Tail),
        ("addV", [] | [_]) => Some(Step::AddVertex(names(member)?.pop())),
        ("addE", [label]) => text(label).map(|label| Step::AddEdge { label, from: None, to: None }),
        ("property", [name, value]) => property(name, value),
        ("property", [cardinality, name, Term::Literal(value)]) => {
            let cardinality = cardinality.symbol().filter(|it| it.starts_with(char::is_lowercase));
            let named = text(name).zip(cardinality.and_then(|it| it.parse().ok()));
            named.map(|(key, cardinality)| Step::Property(key, value.clone(), Some(cardinality)))
        }
        _ => match (name.parse(), name.parse(), name.parse::<Nested>(), name.parse()) {
            (Ok(plain), ..) if terms.is_empty() => Some(Step::Plain(plain)),
            (_, Ok(hop), ..) => Some(Step::Hop(hop, names(member)?)),
            (_, _, Ok(nested), _) if nested.arity().contains(&terms.len()) => {
                Some(Step::Nested(nested, terms.iter().map(anonymous).collect::<Parsed<_>>()?))
            }
            (.., Ok(modulated)) if terms.is_empty() != has_names => {
                Some(Step::Modulated(modulated, names(member)?, Vec::new()))
            }
            _ => None,
        },
    };
    step.map_or_else(|| member.unknown(), Ok)
}

fn modulate(repeat: &mut Repeat, member: &Member) -> Parsed<()> {
    match (member.call(), &repeat.stop, &repeat.emit) {
        (("emit", []), _, None) => repeat.emit = Some(Vec::new()),
        (("emit", [test]), _, None) => repeat.emit = Some(anonymous(test)?),
        (("until", [test]), None, _) => repeat.stop = Some(Stop::Until(anonymous(test)?)),
        (("times", [times]), None, _) => match whole_number(times).map(u32::try_from) {
            Some(Ok(times)) => repeat.stop = Some(Stop::Times(times)),
            _ => return member.unknown(),
        },
        _ => return member.unknown(),
    }
    Ok(())
}

fn by(terms: &[Term]) -> Parsed<Option<By>> {
    let (descending, terms) = match terms.split_last().map(|(last, rest)| (last.symbol(), rest)) {
        Some((Some("desc" | "decr"), rest)) => (true, rest),
        Some((Some("asc" | "incr"), rest)) => (false, rest),
        _ => (false, terms),
    };
    let getter = match terms {
        [] => Getter::Itself,
        [term] => key(term)
            .map_or_else(|| anonymous(term).map(Getter::Traversal), |it| Ok(Getter::Key(it)))?,
        _ => return Ok(None),
    };
    Ok(Some(By { getter, descending }))
}

fn key(term: &Term) -> Option<Key> {
    match term.symbol() {
        Some("id") => Some(Key::Id),
        Some("label") => Some(Key::Label),
        _ => term.text().map(|name| Key::Name(name.into())),
    }
}

pub fn end(term: &Term) -> Parsed<End> {
    Ok(match (term.text(), term.variable()) {
        (Some(label), _) => End::Label(label.into()),
        (_, Some(variable)) => End::Variable(variable.into()),
        _ => End::Traversal(anonymous(term)?),
    })
}

fn one_of(terms: &[Term]) -> Parsed<Predicate> {
    match terms {
        [term] if !matches!(term, Term::List(_)) => predicate(term),
        terms => Ok(Predicate::Test(Test::Within, operands(terms)?)),
    }
}

pub fn property(name: &Term, value: &Term) -> Option<Step> {
    Some(Step::property(name.text()?, scalar(value)?))
}

fn names(member: &Member) -> Parsed<Vec<String>> {
    let names = member.call().1.iter().map(|term| term.text().map(String::from));
    names.collect::<Option<_>>().map_or_else(|| member.unknown(), Ok)
}

fn scalar(term: &Term) -> Option<Scalar> {
    match term {
        Term::Literal(value) => Some(value.clone()),
        _ => None,
    }
}

fn whole_number(term: &Term) -> Option<i64> {
    scalar(term)?.integer()
}
