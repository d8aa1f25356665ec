//! Scopes, types and compile-time errors.

use std::collections::BTreeMap;

use crate::ast::{Clause, Expr, Query};
use crate::{EvalError, Type};

pub type Scope = BTreeMap<String, Type>;

pub fn validate(_: &Query) -> Result<(), EvalError> {
    Err(EvalError::Unsupported("anything yet".into()))
}

pub fn scope_after(_: &[Clause], _: &Scope) -> Result<Scope, EvalError> {
    Err(EvalError::Unsupported("anything yet".into()))
}

pub fn type_of(_: &Expr, _: &Scope) -> Type {
    Type::ANY
}
