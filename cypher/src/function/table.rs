use super::Function;
use crate::eval::function::{Body, convert, list, number, spatial, text};
use crate::eval::{Eval, Run, Val, temporal};
use crate::{Kind, Type};

const ANY: Type = Type::ANY;
const BOOLEAN: Type = Type::BOOLEAN;
const INTEGER: Type = Type::INTEGER;
const FLOAT: Type = Type::FLOAT;
const NUMBER: Type = Type::NUMBER;
const STRING: Type = Type::STRING;
const MAP: Type = Type::MAP;
const NODE: Type = Type::NODE;
const RELATIONSHIP: Type = Type::RELATIONSHIP;
const PATH: Type = Type::PATH;
const LIST: Type = Type::ANY.list();
const DATE: Type = Type::of(Kind::Date);
const LOCAL_TIME: Type = Type::of(Kind::LocalTime);
const TIME: Type = Type::of(Kind::Time);
const LOCAL_DATE_TIME: Type = Type::of(Kind::LocalDateTime);
const DATE_TIME: Type = Type::of(Kind::DateTime);
const DURATION: Type = Type::of(Kind::Duration);
const POINT: Type = Type::of(Kind::Point);

const fn with_body(
    name: &'static str,
    parameters: &'static [Type],
    result: Type,
    body: Body,
) -> Function {
    let (can_fail, inexact, unordered, arbitrary, open_ended) = (false, false, false, false, false);
    Function {
        name,
        parameters,
        result,
        can_fail,
        inexact,
        unordered,
        arbitrary,
        extension: false,
        open_ended,
        body,
    }
}

const fn row(
    name: &'static str,
    parameters: &'static [Type],
    result: Type,
    apply: fn(&mut Run, &[Val]) -> Eval<Val>,
) -> Function {
    with_body(name, parameters, result, Body::Values(apply))
}

const fn float(name: &'static str, apply: fn(f64) -> f64) -> Function {
    with_body(name, &[NUMBER], FLOAT, Body::Float(apply))
}

impl Function {
    const fn open_ended(self) -> Function {
        Function { open_ended: true, ..self }
    }

    const fn failing(self) -> Function {
        Function { can_fail: true, ..self }
    }

    const fn inexact(self) -> Function {
        Function { inexact: true, ..self }
    }

    const fn unordered(self) -> Function {
        Function { unordered: true, ..self }
    }

    const fn extension(self) -> Function {
        Function { extension: true, ..self }
    }

    const fn arbitrary(self) -> Function {
        Function { arbitrary: true, ..self }
    }
}

/// A result of `ANY` or a list of `ANY` has the type of the arguments or of their items.
pub static FUNCTIONS: &[Function] = &[
    // Numbers
    row("abs", &[INTEGER], INTEGER, number::abs).failing(),
    row("abs", &[FLOAT], FLOAT, number::abs),
    row("sign", &[NUMBER], INTEGER, number::sign),
    row("ceil", &[NUMBER], FLOAT, number::ceil),
    row("floor", &[NUMBER], FLOAT, number::floor),
    row("round", &[NUMBER], FLOAT, number::round),
    float("sqrt", f64::sqrt),
    row("isNaN", &[NUMBER], BOOLEAN, number::is_nan),
    float("exp", f64::exp).inexact(),
    row("log", &[NUMBER], FLOAT, number::log).inexact(),
    float("log10", f64::log10).inexact(),
    float("sin", f64::sin).inexact(),
    float("cos", f64::cos).inexact(),
    float("tan", f64::tan).inexact(),
    float("cot", |x| 1.0 / x.tan()).inexact(),
    float("asin", f64::asin).inexact(),
    float("acos", f64::acos).inexact(),
    float("atan", f64::atan).inexact(),
    row("atan2", &[NUMBER, NUMBER], FLOAT, number::atan2).inexact(),
    row("haversin", &[NUMBER], FLOAT, number::haversin).inexact(),
    float("degrees", f64::to_degrees).inexact(),
    float("radians", f64::to_radians).inexact(),
    row("pow", &[NUMBER, NUMBER], FLOAT, number::pow).inexact(),
    row("pi", &[], FLOAT, number::pi),
    row("e", &[], FLOAT, number::e),
    row("rand", &[], FLOAT, number::rand).arbitrary(),
    // Strings
    row("toLower", &[STRING], STRING, text::to_lower),
    row("toUpper", &[STRING], STRING, text::to_upper),
    row("trim", &[STRING], STRING, text::trim),
    row("ltrim", &[STRING], STRING, text::ltrim),
    row("rtrim", &[STRING], STRING, text::rtrim),
    row("left", &[STRING, INTEGER], STRING, text::left).failing(),
    row("right", &[STRING, INTEGER], STRING, text::right).failing(),
    row("substring", &[STRING, INTEGER], STRING, text::substring).failing(),
    row("substring", &[STRING, INTEGER, INTEGER], STRING, text::substring).failing(),
    row("replace", &[STRING, STRING, STRING], STRING, text::replace),
    row("split", &[STRING, STRING], STRING.list(), text::split),
    row("reverse", &[STRING], STRING, text::reverse),
    row("size", &[STRING], INTEGER, list::size),
    row("isEmpty", &[STRING], BOOLEAN, list::is_empty),
    // Conversions
    row("toString", &[NUMBER], STRING, convert::to_string),
    row("toString", &[BOOLEAN], STRING, convert::to_string),
    row("toString", &[STRING], STRING, convert::to_string),
    row("toString", &[DATE], STRING, convert::to_string),
    row("toString", &[LOCAL_TIME], STRING, convert::to_string),
    row("toString", &[TIME], STRING, convert::to_string),
    row("toString", &[LOCAL_DATE_TIME], STRING, convert::to_string),
    row("toString", &[DATE_TIME], STRING, convert::to_string),
    row("toString", &[DURATION], STRING, convert::to_string),
    row("toInteger", &[NUMBER], INTEGER, convert::to_integer),
    row("toInteger", &[STRING], INTEGER, convert::to_integer).failing(),
    row("toInteger", &[BOOLEAN], INTEGER, convert::to_integer),
    row("toFloat", &[NUMBER], FLOAT, convert::to_float),
    row("toFloat", &[STRING], FLOAT, convert::to_float),
    row("toBoolean", &[STRING], BOOLEAN, convert::to_boolean),
    row("toBoolean", &[INTEGER], BOOLEAN, convert::to_boolean),
    row("toBoolean", &[BOOLEAN], BOOLEAN, convert::to_boolean),
    row("toStringOrNull", &[ANY], STRING, convert::to_string_or_null),
    row("toIntegerOrNull", &[ANY], INTEGER, convert::to_integer_or_null),
    row("toFloatOrNull", &[ANY], FLOAT, convert::to_float_or_null),
    row("toBooleanOrNull", &[ANY], BOOLEAN, convert::to_boolean_or_null),
    row("toStringList", &[LIST], STRING.list(), convert::to_string_list),
    row("toIntegerList", &[LIST], INTEGER.list(), convert::to_integer_list),
    row("toFloatList", &[LIST], FLOAT.list(), convert::to_float_list),
    row("toBooleanList", &[LIST], BOOLEAN.list(), convert::to_boolean_list),
    with_body("coalesce", &[ANY, ANY], ANY, Body::Special),
    with_body("nullIf", &[ANY, ANY], ANY, Body::Special),
    // Lists
    row("size", &[LIST], INTEGER, list::size),
    row("isEmpty", &[LIST], BOOLEAN, list::is_empty),
    row("head", &[LIST], ANY, list::head),
    row("last", &[LIST], ANY, list::last),
    row("tail", &[LIST], LIST, list::tail),
    row("reverse", &[LIST], LIST, list::reverse),
    row("range", &[INTEGER, INTEGER], INTEGER.list(), list::range).open_ended(),
    row("range", &[INTEGER, INTEGER, INTEGER], INTEGER.list(), list::range).failing().open_ended(),
    // Maps and graph elements
    row("isEmpty", &[MAP], BOOLEAN, list::is_empty),
    row("keys", &[MAP], STRING.list(), list::keys).unordered(),
    row("keys", &[NODE], STRING.list(), list::keys).unordered(),
    row("keys", &[RELATIONSHIP], STRING.list(), list::keys).unordered(),
    row("properties", &[MAP], MAP, list::properties),
    row("properties", &[NODE], MAP, list::properties),
    row("properties", &[RELATIONSHIP], MAP, list::properties),
    row("labels", &[NODE], STRING.list(), list::labels).unordered(),
    row("type", &[RELATIONSHIP], STRING, list::type_name),
    row("label", &[NODE], STRING, list::label).extension(),
    row("label", &[RELATIONSHIP], STRING, list::type_name).extension(),
    row("startNode", &[RELATIONSHIP], NODE, list::start_node),
    row("endNode", &[RELATIONSHIP], NODE, list::end_node),
    row("length", &[PATH], INTEGER, list::size),
    row("nodes", &[PATH], NODE.list(), list::nodes),
    row("relationships", &[PATH], RELATIONSHIP.list(), list::relationships),
    row("id", &[NODE], INTEGER, list::id).arbitrary(),
    row("id", &[RELATIONSHIP], INTEGER, list::id).arbitrary(),
    row("elementId", &[NODE], STRING, list::element_id).arbitrary(),
    row("elementId", &[RELATIONSHIP], STRING, list::element_id).arbitrary(),
    // Time
    row("date", &[STRING], DATE, temporal::date).failing().open_ended(),
    row("date", &[MAP], DATE, temporal::date).failing().open_ended(),
    row("localtime", &[STRING], LOCAL_TIME, temporal::local_time).failing().open_ended(),
    row("localtime", &[MAP], LOCAL_TIME, temporal::local_time).failing().open_ended(),
    row("time", &[STRING], TIME, temporal::time).failing().open_ended(),
    row("time", &[MAP], TIME, temporal::time).failing().open_ended(),
    row("localdatetime", &[STRING], LOCAL_DATE_TIME, temporal::local_date_time)
        .failing()
        .open_ended(),
    row("localdatetime", &[MAP], LOCAL_DATE_TIME, temporal::local_date_time).failing().open_ended(),
    row("datetime", &[STRING], DATE_TIME, temporal::date_time).failing().open_ended(),
    row("datetime", &[MAP], DATE_TIME, temporal::date_time).failing().open_ended(),
    row("duration", &[STRING], DURATION, temporal::duration).failing().open_ended(),
    row("duration", &[MAP], DURATION, temporal::duration).failing().open_ended(),
    row("duration.between", &[DATE, DATE], DURATION, temporal::between).open_ended(),
    row("duration.inMonths", &[DATE, DATE], DURATION, temporal::in_months).open_ended(),
    row("duration.inDays", &[DATE, DATE], DURATION, temporal::in_days).open_ended(),
    row("duration.inSeconds", &[DATE, DATE], DURATION, temporal::in_seconds).open_ended(),
    // Space
    row("point", &[MAP], POINT, spatial::point).failing(),
    row("point.distance", &[POINT, POINT], FLOAT, spatial::distance).inexact(),
    row("distance", &[POINT, POINT], FLOAT, spatial::distance).inexact(),
    row("point.withinBBox", &[POINT, POINT, POINT], BOOLEAN, spatial::within_box),
];
