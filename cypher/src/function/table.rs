use super::Function;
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

const fn row(name: &'static str, parameters: &'static [Type], result: Type) -> Function {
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
    }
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
    row("abs", &[INTEGER], INTEGER).failing(),
    row("abs", &[FLOAT], FLOAT),
    row("sign", &[NUMBER], INTEGER),
    row("ceil", &[NUMBER], FLOAT),
    row("floor", &[NUMBER], FLOAT),
    row("round", &[NUMBER], FLOAT),
    row("sqrt", &[NUMBER], FLOAT),
    row("isNaN", &[NUMBER], BOOLEAN),
    row("exp", &[NUMBER], FLOAT).inexact(),
    row("log", &[NUMBER], FLOAT).inexact(),
    row("log10", &[NUMBER], FLOAT).inexact(),
    row("sin", &[NUMBER], FLOAT).inexact(),
    row("cos", &[NUMBER], FLOAT).inexact(),
    row("tan", &[NUMBER], FLOAT).inexact(),
    row("cot", &[NUMBER], FLOAT).inexact(),
    row("asin", &[NUMBER], FLOAT).inexact(),
    row("acos", &[NUMBER], FLOAT).inexact(),
    row("atan", &[NUMBER], FLOAT).inexact(),
    row("atan2", &[NUMBER, NUMBER], FLOAT).inexact(),
    row("haversin", &[NUMBER], FLOAT).inexact(),
    row("degrees", &[NUMBER], FLOAT).inexact(),
    row("radians", &[NUMBER], FLOAT).inexact(),
    row("pow", &[NUMBER, NUMBER], FLOAT).inexact(),
    row("pi", &[], FLOAT),
    row("e", &[], FLOAT),
    row("rand", &[], FLOAT).arbitrary(),
    // Strings
    row("toLower", &[STRING], STRING),
    row("toUpper", &[STRING], STRING),
    row("trim", &[STRING], STRING),
    row("ltrim", &[STRING], STRING),
    row("rtrim", &[STRING], STRING),
    row("left", &[STRING, INTEGER], STRING).failing(),
    row("right", &[STRING, INTEGER], STRING).failing(),
    row("substring", &[STRING, INTEGER], STRING).failing(),
    row("substring", &[STRING, INTEGER, INTEGER], STRING).failing(),
    row("replace", &[STRING, STRING, STRING], STRING),
    row("split", &[STRING, STRING], STRING.list()),
    row("reverse", &[STRING], STRING),
    row("size", &[STRING], INTEGER),
    row("isEmpty", &[STRING], BOOLEAN),
    // Conversions
    row("toString", &[NUMBER], STRING),
    row("toString", &[BOOLEAN], STRING),
    row("toString", &[STRING], STRING),
    row("toString", &[DATE], STRING),
    row("toString", &[LOCAL_TIME], STRING),
    row("toString", &[TIME], STRING),
    row("toString", &[LOCAL_DATE_TIME], STRING),
    row("toString", &[DATE_TIME], STRING),
    row("toString", &[DURATION], STRING),
    row("toInteger", &[NUMBER], INTEGER),
    row("toInteger", &[STRING], INTEGER).failing(),
    row("toInteger", &[BOOLEAN], INTEGER),
    row("toFloat", &[NUMBER], FLOAT),
    row("toFloat", &[STRING], FLOAT),
    row("toBoolean", &[STRING], BOOLEAN),
    row("toBoolean", &[INTEGER], BOOLEAN),
    row("toBoolean", &[BOOLEAN], BOOLEAN),
    row("toStringOrNull", &[ANY], STRING),
    row("toIntegerOrNull", &[ANY], INTEGER),
    row("toFloatOrNull", &[ANY], FLOAT),
    row("toBooleanOrNull", &[ANY], BOOLEAN),
    row("toStringList", &[LIST], STRING.list()),
    row("toIntegerList", &[LIST], INTEGER.list()),
    row("toFloatList", &[LIST], FLOAT.list()),
    row("toBooleanList", &[LIST], BOOLEAN.list()),
    row("coalesce", &[ANY, ANY], ANY),
    row("nullIf", &[ANY, ANY], ANY),
    // Lists
    row("size", &[LIST], INTEGER),
    row("isEmpty", &[LIST], BOOLEAN),
    row("head", &[LIST], ANY),
    row("last", &[LIST], ANY),
    row("tail", &[LIST], LIST),
    row("reverse", &[LIST], LIST),
    row("range", &[INTEGER, INTEGER], INTEGER.list()).open_ended(),
    row("range", &[INTEGER, INTEGER, INTEGER], INTEGER.list()).failing().open_ended(),
    // Maps and graph elements
    row("isEmpty", &[MAP], BOOLEAN),
    row("keys", &[MAP], STRING.list()).unordered(),
    row("keys", &[NODE], STRING.list()).unordered(),
    row("keys", &[RELATIONSHIP], STRING.list()).unordered(),
    row("properties", &[MAP], MAP),
    row("properties", &[NODE], MAP),
    row("properties", &[RELATIONSHIP], MAP),
    row("labels", &[NODE], STRING.list()).unordered(),
    row("type", &[RELATIONSHIP], STRING),
    row("label", &[NODE], STRING).extension(),
    row("label", &[RELATIONSHIP], STRING).extension(),
    row("startNode", &[RELATIONSHIP], NODE),
    row("endNode", &[RELATIONSHIP], NODE),
    row("length", &[PATH], INTEGER),
    row("nodes", &[PATH], NODE.list()),
    row("relationships", &[PATH], RELATIONSHIP.list()),
    row("id", &[NODE], INTEGER).arbitrary(),
    row("id", &[RELATIONSHIP], INTEGER).arbitrary(),
    row("elementId", &[NODE], STRING).arbitrary(),
    row("elementId", &[RELATIONSHIP], STRING).arbitrary(),
    // Time
    row("date", &[STRING], DATE).failing().open_ended(),
    row("date", &[MAP], DATE).failing().open_ended(),
    row("localtime", &[STRING], LOCAL_TIME).failing().open_ended(),
    row("localtime", &[MAP], LOCAL_TIME).failing().open_ended(),
    row("time", &[STRING], TIME).failing().open_ended(),
    row("time", &[MAP], TIME).failing().open_ended(),
    row("localdatetime", &[STRING], LOCAL_DATE_TIME).failing().open_ended(),
    row("localdatetime", &[MAP], LOCAL_DATE_TIME).failing().open_ended(),
    row("datetime", &[STRING], DATE_TIME).failing().open_ended(),
    row("datetime", &[MAP], DATE_TIME).failing().open_ended(),
    row("date.truncate", &[STRING, DATE], DATE).failing().open_ended(),
    row("localtime.truncate", &[STRING, LOCAL_TIME], LOCAL_TIME).failing().open_ended(),
    row("time.truncate", &[STRING, TIME], TIME).failing().open_ended(),
    row("localdatetime.truncate", &[STRING, LOCAL_DATE_TIME], LOCAL_DATE_TIME)
        .failing()
        .open_ended(),
    row("datetime.truncate", &[STRING, DATE_TIME], DATE_TIME).failing().open_ended(),
    row("datetime.fromEpoch", &[INTEGER, INTEGER], DATE_TIME).failing(),
    row("datetime.fromEpochMillis", &[INTEGER], DATE_TIME).failing(),
    row("duration", &[STRING], DURATION).failing().open_ended(),
    row("duration", &[MAP], DURATION).failing().open_ended(),
    row("duration.between", &[DATE, DATE], DURATION).open_ended(),
    row("duration.inMonths", &[DATE, DATE], DURATION).open_ended(),
    row("duration.inDays", &[DATE, DATE], DURATION).open_ended(),
    row("duration.inSeconds", &[DATE, DATE], DURATION).open_ended(),
    // Space
    row("point", &[MAP], POINT).failing(),
    row("point.distance", &[POINT, POINT], FLOAT).inexact(),
    row("distance", &[POINT, POINT], FLOAT).inexact(),
    row("point.withinBBox", &[POINT, POINT, POINT], BOOLEAN),
    row("vecf32", &[FLOAT.list()], Type::of(Kind::Vector)).failing().extension(),
];
