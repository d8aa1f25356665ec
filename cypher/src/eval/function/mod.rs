//! Calls of scalar functions.

pub(crate) mod convert;
mod foreign;
pub(crate) mod list;
pub(crate) mod number;
pub(crate) mod spatial;
pub(crate) mod text;

use itertools::Itertools;

use super::doubt::LIBRARY_ERROR;
use super::val::{TIE, Val};
use super::{ErrorKind, Eval, EvalError, Row, Run, failure, get, temporal, unsupported};
use crate::ast::Expr;
use crate::{Departure, FUNCTIONS, Function, Type};

/// Computes a function. Its arguments are of its parameters' types, and none is null.
type Body = fn(&mut Run, &[Val]) -> Eval<Val>;

impl<'q> Run<'q> {
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &'q [Expr],
        row: &mut Row<'q>,
    ) -> Eval<Val> {
        let dialect = self.dialect;
        if dialect.is_foreign(name, arguments.len()) {
            let arguments = self.eval_all(arguments, row)?;
            return self.stand_in(name, &arguments);
        }
        let name = dialect.unaliased(name);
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
            self.open.may_fail |= position > 0
                || name == "range"
                || name.contains(".truncate")
                || name.contains(".fromEpoch");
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
        self.open.may_fail |= self.dialect.lacks_overload(function);
        if function.arbitrary {
            self.undetermined("an id or a random number is used");
        }
        if ["reverse", "size", "left", "right", "substring"].contains(&function.name)
            && matches!(&arguments[0], Val::Str(text) if text::has_clusters(text))
        {
            self.undetermined("an engine may count code points or whole graphemes");
        }
        if self.departs(Departure::DomainErrorsGiveNull)
            && number::is_outside_domain(function.name, arguments)
        {
            return Ok(Val::Null);
        }
        if let Some(apply) = float_body(function) {
            let float = apply(number::float(&arguments[0]));
            return Ok(if function.inexact {
                self.rounded_by_library(float)
            } else {
                Val::Float(float)
            });
        }
        if function.name.ends_with(".truncate") {
            return temporal::truncated(self, function.result.kind, arguments);
        }
        let Some(apply) = body(function) else {
            return unsupported(format!("this use of {}", function.name));
        };
        let value = apply(self, arguments)?;
        self.built(value)
    }

    fn rounded_by_library(&mut self, float: f64) -> Val {
        self.inexact(float, float.abs() * LIBRARY_ERROR + f64::MIN_POSITIVE)
    }
}

fn float_body(function: &Function) -> Option<fn(f64) -> f64> {
    Some(match function.name {
        "sqrt" => f64::sqrt,
        "exp" => f64::exp,
        "log10" => f64::log10,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "cot" => |x| 1.0 / x.tan(),
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "degrees" => f64::to_degrees,
        "radians" => f64::to_radians,
        _ => return None,
    })
}

fn body(function: &Function) -> Option<Body> {
    Some(match function.name {
        "abs" => number::abs,
        "sign" => number::sign,
        "ceil" => number::ceil,
        "floor" => number::floor,
        "round" => number::round,
        "isNaN" => number::is_nan,
        "log" => number::log,
        "atan2" => number::atan2,
        "haversin" => number::haversin,
        "pow" => number::pow,
        "pi" => number::pi,
        "e" => number::e,
        "rand" => number::rand,
        "toLower" => text::to_lower,
        "toUpper" => text::to_upper,
        "trim" => text::trim,
        "ltrim" => text::ltrim,
        "rtrim" => text::rtrim,
        "left" => text::left,
        "right" => text::right,
        "substring" => text::substring,
        "replace" => text::replace,
        "split" => text::split,
        "reverse" if function.result == Type::STRING => text::reverse,
        "reverse" => list::reverse,
        "size" => list::size,
        "isEmpty" => list::is_empty,
        "toString" => convert::to_string,
        "toInteger" => convert::to_integer,
        "toFloat" => convert::to_float,
        "toBoolean" => convert::to_boolean,
        "toStringOrNull" => convert::to_string_or_null,
        "toIntegerOrNull" => convert::to_integer_or_null,
        "toFloatOrNull" => convert::to_float_or_null,
        "toBooleanOrNull" => convert::to_boolean_or_null,
        "toStringList" => convert::to_string_list,
        "toIntegerList" => convert::to_integer_list,
        "toFloatList" => convert::to_float_list,
        "toBooleanList" => convert::to_boolean_list,
        "head" => list::head,
        "last" => list::last,
        "tail" => list::tail,
        "range" => list::range,
        "keys" => list::keys,
        "properties" => list::properties,
        "labels" => list::labels,
        "type" => list::type_name,
        "label" if function.parameters == [Type::RELATIONSHIP] => list::type_name,
        "label" => list::label,
        "startNode" => list::start_node,
        "endNode" => list::end_node,
        "length" => list::size,
        "nodes" => list::nodes,
        "relationships" => list::relationships,
        "id" => list::id,
        "elementId" => list::element_id,
        "date" => temporal::date,
        "localtime" => temporal::local_time,
        "time" => temporal::time,
        "localdatetime" => temporal::local_date_time,
        "datetime" => temporal::date_time,
        "datetime.fromEpoch" => temporal::from_epoch,
        "datetime.fromEpochMillis" => temporal::from_epoch_millis,
        "duration" => temporal::duration,
        "duration.between" => temporal::between,
        "duration.inMonths" => temporal::in_months,
        "duration.inDays" => temporal::in_days,
        "duration.inSeconds" => temporal::in_seconds,
        "point" => spatial::point,
        "vecf32" => list::vector,
        "point.distance" => spatial::distance,
        "distance" => spatial::distance,
        "point.withinBBox" => spatial::within_box,
        _ => return None,
    })
}

fn overload(name: &str, arguments: &[Val]) -> Eval<&'static Function> {
    let fits = |function: &&Function| {
        function.name == name
            && (function.open_ended
                || function.parameters.len() == arguments.len()
                    && arguments.iter().zip(function.parameters).all(|(value, of)| value.is(*of)))
    };
    let Some(function) = FUNCTIONS.iter().find(fits) else {
        let types = arguments.iter().map(Val::type_of).format(", ");
        return failure(ErrorKind::TypeError, format!("there is no {name}({types})"));
    };
    Ok(function)
}

/// For arguments that the table's types rule out.
pub(crate) fn misfit() -> Eval<Val> {
    failure(ErrorKind::TypeError, "the function does not take these arguments")
}
