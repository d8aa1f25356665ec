use super::term::{Member, Term};
use super::{MAX_NESTING, ParseError, Parsed, outside};
use crate::ast::{Operand, Predicate, Test};

/// From its first call on, without the class that holds it.
fn calls(term: &Term) -> &[Member] {
    let members = term.members();
    &members[members.iter().take_while(|member| member.arguments.is_none()).count()..]
}

/// `not` makes a predicate of a predicate, and a traversal of a traversal.
pub fn is_predicate(term: &Term) -> bool {
    match calls(term).first().map(Member::call) {
        Some(("not", [inner])) => is_predicate(inner),
        Some((name, _)) => name.parse::<Test>().is_ok(),
        None => false,
    }
}

/// A plain value stands for `eq` of it.
pub fn predicate(term: &Term) -> Parsed<Predicate> {
    if is_predicate(term) {
        nested(term, 0)
    } else {
        Ok(Predicate::Test(Test::Eq, vec![operand(term)?]))
    }
}

fn nested(term: &Term, depth: usize) -> Parsed<Predicate> {
    let Some((first, rest)) = calls(term).split_first() else {
        return outside("a value in the place of a predicate");
    };
    let depth = depth + rest.len() + 1;
    if depth > MAX_NESTING {
        return Err(ParseError::TooDeep);
    }
    let mut predicate = match (first.call(), first.name.parse::<Test>()) {
        (("not", [inner]), _) => nested(inner, depth)?.negated(),
        ((_, terms), Ok(test)) if test.operand_count().is_none() => {
            Predicate::Test(test, operands(terms)?)
        }
        ((_, terms), Ok(test)) if test.operand_count() == Some(terms.len()) => {
            Predicate::Test(test, terms.iter().map(operand).collect::<Parsed<_>>()?)
        }
        _ => return first.unknown(),
    };
    for member in rest {
        predicate = match member.call() {
            ("and", [other]) => Predicate::And(predicate.into(), nested(other, depth)?.into()),
            ("or", [other]) => Predicate::Or(predicate.into(), nested(other, depth)?.into()),
            ("negate", []) => predicate.negated(),
            _ => return member.unknown(),
        };
    }
    Ok(predicate)
}

/// Several values, or one list of them.
pub fn operands(terms: &[Term]) -> Parsed<Vec<Operand>> {
    match terms {
        [Term::List(items)] => items.iter().map(operand).collect(),
        terms => terms.iter().map(operand).collect(),
    }
}

pub fn operand(term: &Term) -> Parsed<Operand> {
    match (term, term.members()) {
        (Term::Literal(value), _) => Ok(Operand::Value(value.clone())),
        (_, [Member { name, arguments: None }]) => Ok(Operand::Variable(name.clone())),
        (_, [Member { name, arguments: None }, id]) if name != "T" && id.call() == ("id", &[]) => {
            Ok(Operand::IdOf(name.clone()))
        }
        (_, [.., last]) => outside(format!("a value that ends in {}", last.name)),
        (_, []) => outside("a list or a map in the place of a value"),
    }
}
