use super::misfit;
use crate::Departure;
use crate::eval::arithmetic::EXACT_INTEGERS;
use crate::eval::val::Doubt;
use crate::eval::{Eval, Run, Val};

pub(super) fn float(number: &Val) -> f64 {
    number.float().unwrap_or(f64::NAN)
}

pub(super) fn is_outside_domain(function: &str, arguments: &[Val]) -> bool {
    match (function, arguments.first().and_then(Val::float)) {
        ("sqrt", Some(number)) => number < 0.0,
        ("log" | "log10", Some(number)) => number <= 0.0,
        ("asin" | "acos", Some(number)) => number.abs() > 1.0,
        _ => false,
    }
}

pub(crate) fn abs(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    match arguments {
        [Val::Int(integer)] => run.integer(i128::from(*integer).abs()),
        [Val::Float(float)] => Ok(Val::Float(float.abs())),
        _ => misfit(),
    }
}

pub(crate) fn sign(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let number = float(&arguments[0]);
    if number.is_nan() {
        run.undetermined("NaN has no sign");
    }
    Ok(Val::Int(i64::from(number > 0.0) - i64::from(number < 0.0)))
}

fn whole(run: &Run, number: &Val, rounded: f64) -> Val {
    match number {
        Val::Int(_) if run.departs(Departure::RoundingKeepsIntegers) => number.clone(),
        _ => Val::Float(rounded),
    }
}

pub(crate) fn ceil(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(whole(run, &arguments[0], float(&arguments[0]).ceil()))
}

pub(crate) fn floor(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(whole(run, &arguments[0], float(&arguments[0]).floor()))
}

/// A half goes up, towards positive infinity.
pub(crate) fn round(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let number = float(&arguments[0]);
    if run.departs(Departure::RoundsHalfAwayFromZero) {
        return Ok(whole(run, &arguments[0], number.round()));
    }
    if number.is_nan() || number.abs() > EXACT_INTEGERS {
        run.undetermined("engines round through a 64-bit integer, or do not");
    }
    let rounded = if number - number.floor() >= 0.5 { number.ceil() } else { number.floor() };
    let has_open_sign = rounded == 0.0 && number.is_sign_negative();
    Ok(if has_open_sign {
        Val::Float(0.0).doubted(Doubt::Form)
    } else {
        whole(run, &arguments[0], rounded)
    })
}

pub(crate) fn is_nan(_: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(Val::Bool(float(&arguments[0]).is_nan()))
}

pub(crate) fn log(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let log = if run.departs(Departure::LogIsBaseTen) { f64::log10 } else { f64::ln };
    Ok(run.rounded_by_library(log(float(&arguments[0]))))
}

pub(crate) fn atan2(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(run.rounded_by_library(float(&arguments[0]).atan2(float(&arguments[1]))))
}

pub(crate) fn haversin(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(run.inexact((1.0 - float(&arguments[0]).cos()) / 2.0, 4.0 * f64::EPSILON))
}

pub(crate) fn pow(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    Ok(run.power(float(&arguments[0]), float(&arguments[1])))
}

pub(crate) fn pi(_: &mut Run, _: &[Val]) -> Eval<Val> {
    Ok(Val::Float(std::f64::consts::PI))
}

pub(crate) fn e(_: &mut Run, _: &[Val]) -> Eval<Val> {
    Ok(Val::Float(std::f64::consts::E))
}

/// Any number will do, as the answer is undetermined.
pub(crate) fn rand(run: &mut Run, _: &[Val]) -> Eval<Val> {
    use rand::{Rng, SeedableRng};
    Ok(Val::Float(rand_chacha::ChaCha8Rng::seed_from_u64(run.steps_left).random()))
}
