//! Stand-ins for what an engine's own functions give.
//!
//! A stand-in has the right type, and depends on the function and its arguments alone. That is enough
//! to bound a query's rows, and for the model engine to be consistent with itself.

use chrono::{DateTime, Days};
use gdbfuzz_graph::{Duration, Point, Value};
use gdbfuzz_language::stable_hash;
use itertools::Itertools;

use super::misfit;
use crate::dialect::Outcome;
use crate::eval::{Eval, Run, Val};
use crate::{Kind, Type};

impl Run<'_> {
    pub(super) fn stand_in(&mut self, name: &str, arguments: &[Val]) -> Eval<Val> {
        let is = |at: usize, of: Type| arguments[at].is(of);
        let of = match self.dialect.catalogue.result(name, arguments.len(), is) {
            Outcome::Of(of) => of,
            Outcome::OwnType => Type::STRING,
            Outcome::Misfit => return misfit(),
        };
        if arguments.iter().any(Val::is_null) {
            return Ok(Val::Null);
        } else if !arguments.iter().all(Val::is_certain) {
            self.undetermined("an open value is given to a function of the engine");
        }
        let values: Vec<Value> = arguments.iter().map(|it| self.exported(it)).try_collect()?;
        let call = format!("{}({})", self.dialect.unaliased(name), values.iter().format(", "));
        Ok(Val::from(&value(of, stable_hash(&call))))
    }
}

fn value(of: Type, hash: u64) -> Value {
    if let Some(item) = of.item() {
        return Value::list((0..hash % 4).map(|at| value(item, hash >> (8 * at + 8))));
    }
    let small = (hash >> 4) % 6;
    let local = DateTime::UNIX_EPOCH.naive_utc() + Days::new(18_262 + small);
    match of.kind {
        Kind::Boolean => (small < 3).into(),
        Kind::Integer => (small as i64).into(),
        Kind::Float => (small as f64 / 2.0).into(),
        Kind::String => ["a", "b", "ab", "abc", "B", "z"][small as usize].into(),
        Kind::Date => Value::Date(local.date()),
        Kind::DateTime => {
            Value::DateTime(gdbfuzz_graph::DateTime { local, offset_seconds: 0, zone: None })
        }
        Kind::Duration => Value::Duration(Duration { days: small as i64, ..Duration::default() }),
        Kind::Point => Value::Point(Point { srid: Point::WGS84, x: small as f64, y: 0.0, z: None }),
        _ => Value::Null,
    }
}
