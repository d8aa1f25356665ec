//! Labels and types that a query works out as it runs.

use std::borrow::Cow;

use super::{Eval, Row, Run, Val, unsupported, wrong_type};
use crate::ast::{Expr, LabelExpr};

impl<'q> Run<'q> {
    /// The labels with their names written out.
    pub(super) fn resolved(
        &mut self,
        labels: Option<&'q LabelExpr>,
        row: &mut Row<'q>,
    ) -> Eval<Option<Cow<'q, LabelExpr>>> {
        let Some(LabelExpr::Dynamic { any, names }) = labels else {
            return Ok(labels.map(Cow::Borrowed));
        };
        let names = self.names(names, row)?.into_iter().map(LabelExpr::Name);
        let join = if *any { LabelExpr::Or } else { LabelExpr::And };
        match names.reduce(|left, right| join(left.into(), right.into())) {
            Some(labels) => Ok(Some(Cow::Owned(labels))),
            None => unsupported("an empty list of labels"),
        }
    }

    pub(super) fn names(&mut self, given: &'q Expr, row: &mut Row<'q>) -> Eval<Vec<String>> {
        let value = self.eval(given, row)?;
        let items = if let Val::List(items, _) = &value {
            &items[..]
        } else {
            std::slice::from_ref(&value)
        };
        let mut names = Vec::new();
        for item in items {
            match item {
                Val::Str(name) if !name.is_empty() => names.push(name.to_string()),
                other => return wrong_type("the name of a label or type", other),
            }
        }
        Ok(names)
    }
}
