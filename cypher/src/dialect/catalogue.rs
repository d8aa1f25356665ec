//! The engine's own functions, which the evaluator does not know.
//!
//! An entry is a call with typed holes, and the type that it gives: `lpad(STRING, SMALL, 'x') ->
//! STRING`. A type that only the engine has is made by a call inside the call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Dialect;
use crate::ast::{Expr, Part, PartMut, Query, Walk};
use crate::parse::parse_expr;
use crate::{FUNCTIONS, Kind, Type, is_aggregate};

/// What may stand in one place of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hole {
    pub name: &'static str,
    pub of: Type,
}

impl Hole {
    /// An integer from 0 to 4, for a length or a position.
    pub const SMALL: Hole = Hole { name: "SMALL", of: Type::INTEGER };

    pub const ALL: [Hole; 15] = [
        Hole { name: "BOOLEAN", of: Type::BOOLEAN },
        Hole { name: "INTEGER", of: Type::INTEGER },
        Hole { name: "FLOAT", of: Type::FLOAT },
        Hole { name: "STRING", of: Type::STRING },
        Hole { name: "INTEGERS", of: Type::INTEGER.list() },
        Hole { name: "FLOATS", of: Type::FLOAT.list() },
        Hole { name: "STRINGS", of: Type::STRING.list() },
        Hole { name: "DATE", of: Type::of(Kind::Date) },
        Hole { name: "DATETIME", of: Type::of(Kind::DateTime) },
        Hole { name: "DURATION", of: Type::of(Kind::Duration) },
        Hole { name: "POINT", of: Type::of(Kind::Point) },
        Hole { name: "NODE", of: Type::NODE },
        Hole { name: "RELATIONSHIP", of: Type::RELATIONSHIP },
        Hole { name: "PATH", of: Type::PATH },
        Hole::SMALL,
    ];

    pub fn named(name: &str) -> Option<Hole> {
        Hole::ALL.into_iter().find(|hole| hole.name == name)
    }

    fn at(expr: &Expr) -> Option<Hole> {
        if let Expr::Variable(name) = expr { Hole::named(name) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Signature {
    text: String,
    name: String,
    arguments: Vec<Expr>,
    pub result: Type,
}

impl Signature {
    pub fn parse(text: &str) -> Result<Signature, String> {
        let wrong = |why: &str| format!("`catalogue` has {text:?}, which {why}");
        let (call, result) =
            text.rsplit_once(" -> ").ok_or(wrong("lacks ` -> TYPE` at its end"))?;
        let result = Hole::named(result).ok_or(wrong("gives no known type"))?.of;
        match parse_expr(call) {
            Ok(call) if call.mentions(|name| Hole::named(name).is_none()) => {
                Err(wrong("names a variable that is no type"))
            }
            Ok(Expr::Call { name, arguments, distinct: false }) => {
                Ok(Signature { text: text.into(), name, arguments, result })
            }
            _ => Err(wrong("is no call of a function")),
        }
    }

    /// The call with each hole filled, if `fill` has something for each.
    pub fn call(&self, mut fill: impl FnMut(Hole) -> Option<Expr>) -> Option<Expr> {
        let (mut call, mut is_whole) = (Expr::call(&self.name, self.arguments.clone()), true);
        call.walk_mut(|part| {
            if let PartMut::Expr(expr) = part
                && let Some(hole) = Hole::at(expr)
            {
                match fill(hole) {
                    Some(filling) => *expr = filling,
                    None => is_whole = false,
                }
            }
        });
        is_whole.then_some(call)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Catalogue {
    signatures: Arc<[Signature]>,
    /// Each function that the signatures call and the evaluator lacks, with its numbers of arguments.
    arities: Arc<BTreeMap<String, BTreeSet<usize>>>,
}

impl TryFrom<Vec<String>> for Catalogue {
    type Error = String;

    fn try_from(texts: Vec<String>) -> Result<Catalogue, String> {
        let signatures = texts.iter().map(|text| Signature::parse(text));
        let signatures: Arc<[Signature]> = signatures.collect::<Result<_, _>>()?;
        let mut arities = BTreeMap::<String, BTreeSet<usize>>::new();
        for Signature { name, arguments, .. } in signatures.iter() {
            Expr::call(name, arguments.clone()).walk(|part| {
                if let Part::Expr(Expr::Call { name, arguments, .. }) = part
                    && !is_standard(name, arguments.len())
                {
                    arities.entry(name.clone()).or_default().insert(arguments.len());
                }
            });
        }
        Ok(Catalogue { signatures, arities: arities.into() })
    }
}

impl From<Catalogue> for Vec<String> {
    fn from(catalogue: Catalogue) -> Vec<String> {
        catalogue.signatures.iter().map(|it| it.text.clone()).collect()
    }
}

/// Whether the evaluator has a body for the call.
pub(crate) fn is_standard(name: &str, arity: usize) -> bool {
    let fits =
        |it: &crate::Function| it.name == name && (it.open_ended || it.parameters.len() == arity);
    FUNCTIONS.iter().any(fits)
        || is_aggregate(name)
        || name == "coalesce"
        || name.eq_ignore_ascii_case("exists")
}

impl Catalogue {
    pub fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.arities.keys()
    }

    pub fn has(&self, name: &str, arity: usize) -> bool {
        self.arities.get(name).is_some_and(|arities| arities.contains(&arity))
    }

    /// What a call gives, by the first signature whose holes take its arguments. `is` tells whether
    /// the argument at a place has a type.
    pub(crate) fn result(
        &self,
        name: &str,
        arity: usize,
        is: impl Fn(usize, Type) -> bool,
    ) -> Outcome {
        let mut outcome = Outcome::OwnType;
        for signature in
            self.signatures.iter().filter(|it| it.name == name && it.arguments.len() == arity)
        {
            let mut holes = signature.arguments.iter().map(Hole::at).enumerate();
            if holes.all(|(at, hole)| hole.is_none_or(|hole| is(at, hole.of))) {
                return Outcome::Of(signature.result);
            }
            outcome = Outcome::Misfit;
        }
        outcome
    }
}

pub(crate) enum Outcome {
    Of(Type),
    /// The function only stands inside other calls, and gives a type that only the engine has.
    OwnType,
    /// No signature takes such arguments.
    Misfit,
}

impl Dialect {
    /// Whether `uncalled` leaves the function or procedure free.
    pub fn may_call(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        !self.uncalled.iter().any(|other| match other.to_lowercase().strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => other.eq_ignore_ascii_case(&name),
        })
    }

    /// The first of a function's names.
    pub(crate) fn unaliased<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases_of(name).first().map_or(name, String::as_str)
    }

    /// All the names of a function, or none if it has only this one.
    pub fn aliases_of(&self, name: &str) -> &[String] {
        let group = self.aliases.iter().find(|group| group.iter().any(|it| it == name));
        group.map_or(&[], Vec::as_slice)
    }

    /// Whether only the engine can tell what the call gives.
    pub(crate) fn is_foreign(&self, name: &str, arity: usize) -> bool {
        self.catalogue.has(name, arity) && !is_standard(self.unaliased(name), arity)
    }

    pub fn has_foreign_call(&self, query: &Query) -> bool {
        query.any(|part| match part {
            Part::Expr(Expr::Call { name, arguments, .. }) => {
                self.is_foreign(name, arguments.len())
            }
            _ => false,
        })
    }
}
