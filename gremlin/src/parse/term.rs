//! Groovy's terms, before they are given a meaning as steps.

use super::{Parsed, outside};
use crate::Scalar;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Literal(Scalar),
    List(Vec<Term>),
    Map(Vec<(Term, Term)>),
    /// `a.b(c).d`, never empty.
    Chain(Vec<Member>),
}

/// One name in a chain: a variable, a field or a call of a method.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    /// `None` without parentheses.
    pub arguments: Option<Vec<Term>>,
}

pub struct Statement {
    pub variable: Option<String>,
    pub term: Term,
}

impl Term {
    pub fn text(&self) -> Option<&str> {
        match self {
            Term::Literal(value) => value.text(),
            _ => None,
        }
    }

    pub fn members(&self) -> &[Member] {
        match self {
            Term::Chain(members) => members,
            _ => &[],
        }
    }

    /// The last name of a constant or a class, such as `desc` of `Order.desc`, without `.class`.
    pub fn symbol(&self) -> Option<&str> {
        let members = self.members();
        let last = members.iter().rfind(|member| member.name != "class")?;
        members.iter().all(|member| member.arguments.is_none()).then_some(&last.name)
    }

    pub fn variable(&self) -> Option<&str> {
        self.symbol().filter(|_| self.members().len() == 1)
    }
}

impl Member {
    /// Its name and arguments, for matching on.
    pub fn call(&self) -> (&str, &[Term]) {
        (&self.name, self.arguments.as_deref().unwrap_or_default())
    }

    pub fn unknown<T>(&self) -> Parsed<T> {
        outside(match self.arguments.as_deref() {
            None => self.name.clone(),
            Some([]) => format!("{}()", self.name),
            Some(_) => format!("{}() with these arguments", self.name),
        })
    }
}
