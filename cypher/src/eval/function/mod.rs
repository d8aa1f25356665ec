//! Calls of scalar functions. The bodies are named in the function table.

pub(crate) mod convert;
pub(crate) mod list;
pub(crate) mod number;
pub(crate) mod spatial;
pub(crate) mod text;

use itertools::Itertools;

use super::doubt::LIBRARY_ERROR;
use super::shortest::TIE;
use super::val::Val;
use super::{ErrorKind, Eval, EvalError, Row, Run, failure, get, unsupported};
use crate::ast::Expr;
use crate::{FUNCTIONS, Function};

/// How a function is computed. Its arguments are of its parameters' types, and none is null.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Body {
    Float(fn(f64) -> f64),
    Values(fn(&mut Run, &[Val]) -> Eval<Val>),
    /// It decides for itself which arguments to evaluate, and what null gives.
    Special,
}

impl<'q> Run<'q> {
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &'q [Expr],
        row: &mut Row<'q>,
    ) -> Eval<Val> {
        match (name, arguments) {
            ("coalesce", _) => return self.coalesce(arguments, row),
            ("nullIf", [value, other]) => {
                let (value, other) = (self.eval(value, row)?, self.eval(other, row)?);
                return Ok(if self.equal(&value, &other) == Some(true) {
                    Val::Null
                } else {
                    value
                });
            }
            // Shortest paths that tie have one length.
            ("length", [Expr::Variable(path)])
                if let Some(Val::Open(open)) = get(row, path)
                    && let (Val::Path(trail), doubt) = &**open
                    && *doubt == TIE =>
            {
                return Ok(Val::Int(trail.relationships.len() as i64));
            }
            (_, [test]) if name.eq_ignore_ascii_case("exists") => return self.eval(test, row),
            _ => {}
        }
        let arguments = self.eval_all(arguments, row)?;
        if let Some(position) = arguments.iter().position(Val::is_null) {
            // Some engines refuse a null length or bound.
            self.open.may_fail |= position > 0 || name == "range";
            return Ok(Val::Null);
        }
        self.across(&arguments, &|run, arguments| {
            let function = overload(name, arguments)?;
            run.apply(function, arguments)
        })
    }

    fn coalesce(&mut self, arguments: &'q [Expr], row: &mut Row<'q>) -> Eval<Val> {
        let mut first = Val::Null;
        for argument in arguments {
            if first.is_null() {
                first = self.eval(argument, row)?;
                continue;
            }
            // An engine may evaluate the rest, and fail, but their values are not used.
            let undetermined = self.open.undetermined;
            self.open.may_fail |=
                matches!(self.eval(argument, row), Err(EvalError::Runtime { .. }));
            self.open.undetermined = undetermined;
        }
        Ok(first)
    }

    fn apply(&mut self, function: &Function, arguments: &[Val]) -> Eval<Val> {
        if function.arbitrary {
            self.undetermined("an id or a random number is used");
        }
        match function.body {
            Body::Float(apply) => {
                let float = apply(number::float(&arguments[0]));
                Ok(if function.inexact {
                    self.rounded_by_library(float)
                } else {
                    Val::Float(float)
                })
            }
            Body::Values(apply) => {
                let value = apply(self, arguments)?;
                self.built(value)
            }
            Body::Special => unsupported(format!("this use of {}", function.name)),
        }
    }

    fn rounded_by_library(&mut self, float: f64) -> Val {
        self.inexact(float, float.abs() * LIBRARY_ERROR + f64::MIN_POSITIVE)
    }
}

fn overload(name: &str, arguments: &[Val]) -> Eval<&'static Function> {
    let fits = |function: &&Function| {
        function.name == name
            && (function.open_ended
                || function.parameters.len() == arguments.len()
                    && arguments.iter().zip(function.parameters).all(|(value, of)| value.is(*of)))
    };
    FUNCTIONS.iter().find(fits).map_or_else(
        || {
            let types = arguments.iter().map(Val::type_of).format(", ");
            failure(ErrorKind::TypeError, format!("there is no {name}({types})"))
        },
        Ok,
    )
}

/// For arguments that the table's types rule out.
pub(crate) fn misfit() -> Eval<Val> {
    failure(ErrorKind::TypeError, "the function does not take these arguments")
}
