//! Conversions between types.

use chrono::Datelike;
use gdbfuzz_graph::Value;

use super::misfit;
use crate::Departure;
use crate::eval::{ErrorKind, Eval, EvalError, Run, Val, failure, temporal, wrong_type};

const SPELLING: &str = "engines differ on whether this text is a number or a boolean";

type Conversion = fn(&mut Run, &[Val]) -> Eval<Val>;

impl Run<'_> {
    /// What `toString` gives.
    pub(crate) fn text(&mut self, value: &Val) -> Eval<String> {
        match value {
            Val::Str(text) => Ok(text.to_string()),
            Val::Bool(boolean) => Ok(boolean.to_string()),
            Val::Int(integer) => Ok(integer.to_string()),
            Val::Float(float) => Ok(self.float_text(*float)),
            Val::Atom(atom) => {
                let is_plain = match **atom {
                    Value::Date(date) => (1000..=9999).contains(&date.year()),
                    _ => matches!(**atom, Value::LocalTime(_)),
                };
                if !is_plain && self.departs(Departure::OwnTemporalText) {
                    self.undetermined("the engine writes this value in its own way");
                }
                temporal::text(atom)
            }
            other => wrong_type("a value that has a text", other),
        }
    }

    /// As Java writes it.
    fn float_text(&mut self, float: f64) -> String {
        if self.departs(Departure::FloatTextIsPlain) {
            if float != 0.0 && !(1e-4..1e15).contains(&float.abs()) {
                self.undetermined("the engine has a text of its own for this float");
            }
            return float.to_string();
        }
        if self.departs(Departure::FloatTextHasSixDecimals) {
            if float.is_nan() {
                self.undetermined("the text of NaN shows its sign bit");
            }
            return format!("{float:.6}");
        }
        if float.is_infinite() {
            return if float > 0.0 { "Infinity" } else { "-Infinity" }.into();
        }
        if float.is_nan() || float == 0.0 || (1e-3..1e7).contains(&float.abs()) {
            return format!("{float:?}");
        }
        if !(1e-10..1e15).contains(&float.abs()) {
            self.undetermined("versions of Java differ on the digits of this float");
        }
        let text = format!("{float:E}");
        if text.contains('.') { text } else { text.replace('E', ".0E") }
    }

    /// The number that a text spells in the plain decimal way.
    fn spelt_number(&mut self, text: &str) -> Option<f64> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || b"-.eE".contains(&byte));
        let number = text.parse::<f64>().ok().filter(|number| is_plain && number.is_finite());
        let core = text.trim().trim_end_matches(['d', 'D', 'f', 'F']);
        let may_be_read = text.trim().parse::<f64>().is_ok()
            || core.parse::<f64>().is_ok()
            || core.trim_start_matches('-').starts_with("0x")
            || text.chars().any(|character| character.is_numeric() && !character.is_ascii());
        if number.is_none() && may_be_read {
            self.undetermined(SPELLING);
        }
        number
    }
}

pub(crate) fn to_string(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    run.text(&arguments[0]).map(Val::from)
}

pub(crate) fn to_integer(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let fits = |float: f64| float.abs() < -(i64::MIN as f64);
    let floors = run.departs(Departure::ToIntegerFloors);
    let whole = |float: f64| Val::Int(if floors { float.floor() } else { float } as i64);
    match &arguments[0] {
        Val::Int(integer) => Ok(Val::Int(*integer)),
        Val::Bool(boolean) => Ok(Val::Int(i64::from(*boolean))),
        Val::Float(float) => {
            if !fits(*float) {
                run.undetermined("a float that no integer is near is made an integer");
            }
            Ok(whole(*float))
        }
        Val::Str(text) => match (text.parse(), run.spelt_number(text)) {
            (Ok(integer), _) => Ok(Val::Int(integer)),
            (_, None) => Ok(Val::Null),
            _ if run.departs(Departure::NarrowConversions) => Ok(Val::Null),
            (_, Some(float)) if float.abs() < 1e15 => Ok(whole(float)),
            _ => failure(ErrorKind::ArgumentError, "this text is too large for an integer"),
        },
        other => wrong_type("a number, string or boolean", other),
    }
}

pub(crate) fn to_float(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    match &arguments[0] {
        Val::Str(text) if ["NaN", "Infinity", "-Infinity"].contains(&&**text) => {
            Ok(text.parse().map_or(Val::Null, Val::Float))
        }
        Val::Str(text) => Ok(run.spelt_number(text).map_or(Val::Null, Val::Float)),
        other => other
            .float()
            .map_or_else(|| wrong_type("a number or string", other), |it| Ok(Val::Float(it))),
    }
}

pub(crate) fn to_boolean(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    match &arguments[0] {
        Val::Bool(boolean) => Ok(Val::Bool(*boolean)),
        Val::Int(_) if run.departs(Departure::NarrowConversions) => Ok(Val::Null),
        Val::Int(integer) => Ok(Val::Bool(*integer != 0)),
        Val::Str(text) => {
            let truth = text.trim().to_ascii_lowercase().parse::<bool>().ok();
            if truth.is_some() && text.trim().len() < text.len() {
                run.undetermined(SPELLING);
            }
            Ok(truth.into())
        }
        other => wrong_type("a boolean, string or integer", other),
    }
}

fn or_null(run: &mut Run, value: &Val, convert: Conversion) -> Eval<Val> {
    match run.across(std::slice::from_ref(value), &convert) {
        Err(EvalError::Runtime { kind, .. }) => {
            run.open.may_fail |= kind != ErrorKind::TypeError;
            Ok(Val::Null)
        }
        converted => converted,
    }
}

fn each_or_null(run: &mut Run, list: &Val, convert: Conversion) -> Eval<Val> {
    let Val::List(items, order) = list else { return misfit() };
    let items = items.iter().map(|item| or_null(run, item, convert)).collect::<Eval<_>>()?;
    Ok(Val::ordered(items, *order))
}

macro_rules! lenient {
    ($($convert:ident: $or_null:ident, $list:ident;)*) => {$(
        pub(crate) fn $or_null(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
            or_null(run, &arguments[0], $convert)
        }

        pub(crate) fn $list(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
            each_or_null(run, &arguments[0], $convert)
        }
    )*};
}

lenient! {
    to_string: to_string_or_null, to_string_list;
    to_integer: to_integer_or_null, to_integer_list;
    to_float: to_float_or_null, to_float_list;
    to_boolean: to_boolean_or_null, to_boolean_list;
}
