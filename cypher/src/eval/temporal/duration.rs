//! Durations: months, days and seconds, which do not convert into each other exactly.

use std::sync::LazyLock;

use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, TimeDelta};
use gdbfuzz_graph::{Duration, Value};
use regex::Regex;

use super::zone::Zone;
use super::{Instant, bad_argument, out_of_range};
use crate::Departure;
use crate::ast::BinaryOp;
use crate::eval::{ErrorKind, Eval, Run, Val, failure, mismatch, unsupported};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
const MEAN_MONTH: i128 = 2_629_746 * SECOND;

/// Months, days and nanoseconds.
type Parts = [i128; 3];

/// Each unit, the part that it adds to, and its size there.
const UNITS: [(&str, usize, i128); 11] = [
    ("years", 0, 12),
    ("quarters", 0, 3),
    ("months", 0, 1),
    ("weeks", 1, 7),
    ("days", 1, 1),
    ("hours", 2, 3600 * SECOND),
    ("minutes", 2, 60 * SECOND),
    ("seconds", 2, SECOND),
    ("milliseconds", 2, 1_000_000),
    ("microseconds", 2, 1_000),
    ("nanoseconds", 2, 1),
];

static TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let unit = |name: &str, mark: char| format!("(?:(?<{name}>[+-]?[0-9]+(?:[.,][0-9]+)?){mark})?");
    let date = [("years", 'Y'), ("months", 'M'), ("weeks", 'W'), ("days", 'D')];
    let time = [("hours", 'H'), ("minutes", 'M'), ("seconds", 'S')];
    let date = date.map(|(name, mark)| unit(name, mark)).concat();
    let time = time.map(|(name, mark)| unit(name, mark)).concat();
    Regex::new(&format!("^[+-]?P{date}(?:T{time})?$")).expect("a fixed pattern")
});

/// ISO 8601's other spelling, which looks like a date and a time.
static AS_MOMENT: LazyLock<Regex> = LazyLock::new(|| {
    let date = "(?<years>[0-9]{4})-(?<months>0[0-9]|1[0-2])-(?<days>[0-2][0-9]|3[01])";
    let time =
        "(?<hours>[01][0-9]|2[0-3]):(?<minutes>[0-5][0-9]):(?<seconds>[0-5][0-9](?:[.,][0-9]+)?)";
    Regex::new(&format!("^P{date}T{time}$")).expect("a fixed pattern")
});

fn parts(duration: &Duration) -> Parts {
    let nanos = i128::from(duration.seconds) * SECOND + i128::from(duration.nanos);
    [duration.months.into(), duration.days.into(), nanos]
}

pub(super) fn mean_nanos(duration: &Duration) -> i128 {
    let [months, days, nanos] = parts(duration);
    months * MEAN_MONTH + days * DAY + nanos
}

pub(super) fn nanos(span: TimeDelta) -> i128 {
    i128::from(span.num_seconds()) * SECOND + i128::from(span.subsec_nanos())
}

fn from_parts(run: &mut Run, [months, days, nanos]: Parts) -> Eval<Val> {
    let fits = |nanos: i128| i64::try_from(nanos / SECOND).is_ok();
    let sizes = [months.saturating_mul(MEAN_MONTH), days.saturating_mul(DAY), nanos];
    if !sizes.into_iter().all(fits) || !fits(sizes.iter().sum()) {
        return failure(ErrorKind::ArithmeticError, "the duration is too long");
    }
    let mut parts = [months, days, nanos];
    if run.departs(Departure::DurationsAreInstants) {
        parts = since_1970(parts).map_or_else(out_of_range, Ok)?;
    }
    let [months, days, nanos] = parts;
    super::note_fraction(run, nanos.rem_euclid(SECOND) as u32);
    Ok(Val::atom(Value::Duration(Duration {
        months: months as i64,
        days: days as i64,
        seconds: nanos.div_euclid(SECOND) as i64,
        nanos: nanos.rem_euclid(SECOND) as u32,
    })))
}

/// The whole months, whole days and rest that lead from the start of 1970 to where `parts` do.
fn since_1970([months, days, nanos]: Parts) -> Option<Parts> {
    let epoch = NaiveDateTime::default();
    let end = plus_nanos(plus_months(epoch, months)?, days * DAY + nanos)?;
    let month = NaiveDateTime::from(end.date().with_day(1)?);
    let months = whole_months(epoch, month) + i128::from(end < epoch && end != month);
    let rest = self::nanos(end - plus_months(epoch, months)?);
    Some([months, rest / DAY, rest % DAY])
}

/// A fraction of a month spills into days, and a fraction of a day into seconds.
fn from_fractions(run: &mut Run, [months, days, nanos]: [f64; 3]) -> Eval<Val> {
    if ![months, days, nanos].iter().all(|part| part.abs() < 1e18) {
        return out_of_range();
    }
    let is_exact =
        [months, days, nanos].iter().all(|part| part.fract() == 0.0 && part.abs() < 1e15);
    if !is_exact {
        run.undetermined("engines round the fractions of a duration differently");
    }
    let days = days + months.fract() * (MEAN_MONTH / SECOND) as f64 / 86_400.0;
    let spilt = (days.fract() * 86_400e3).round() as i128 * 1_000_000;
    from_parts(run, [months as i128, days as i128, spilt + nanos as i128])
}

pub(crate) fn duration(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let (mut whole, mut fractions) = ([0; 3], [0.0; 3]);
    let mut add =
        |name: &str, amount: &Val| match (UNITS.iter().find(|unit| unit.0 == name), amount) {
            (Some(&(_, part, size)), Val::Int(amount)) => {
                whole[part] += i128::from(*amount) * size;
                Ok(())
            }
            (Some(&(_, part, size)), Val::Float(amount)) => {
                fractions[part] += amount * size as f64;
                Ok(())
            }
            _ => bad_argument("a duration is made of numbers of years, days, seconds and the like"),
        };
    let mut sign = 1;
    match arguments {
        [Val::Map(entries)] if !entries.is_empty() => {
            entries.iter().try_for_each(|(name, amount)| add(name, run.observed(amount)))?
        }
        [Val::Str(text)] => {
            let captures = TEXT.captures(text).or_else(|| AS_MOMENT.captures(text));
            let Some(captures) = captures.filter(|_| !text.ends_with(['P', 'T'])) else {
                return unsupported("this spelling of a duration");
            };
            sign = if text.starts_with('-') { -1 } else { 1 };
            for name in TEXT.capture_names().flatten() {
                let Some(amount) = captures.name(name) else { continue };
                let amount = amount.as_str().replace(',', ".");
                // Seconds are exact to the nanosecond, which a float is not.
                match amount
                    .split_once('.')
                    .filter(|(_, rest)| name == "seconds" && rest.len() <= 9)
                {
                    Some((seconds, rest)) => {
                        let minus = if seconds.starts_with('-') { "-" } else { "" };
                        add(name, &number(seconds))?;
                        add("nanoseconds", &number(&format!("{minus}{rest:0<9}")))?
                    }
                    None => add(name, &number(&amount))?,
                }
            }
        }
        _ => return bad_argument("a duration is made from a string or a map"),
    }
    if fractions == [0.0; 3] {
        return from_parts(run, whole.map(|part| part * sign));
    }
    from_fractions(run, [0, 1, 2].map(|part| (whole[part] as f64 + fractions[part]) * sign as f64))
}

fn number(text: &str) -> Val {
    text.parse().map_or_else(|_| text.parse().map_or(Val::Null, Val::Float), Val::Int)
}

pub(super) fn component(duration: &Duration, key: &str) -> Eval<Val> {
    let Duration { months, days, seconds, .. } = *duration;
    let nanos = i64::from(duration.nanos);
    let total = |per_second: i64| {
        seconds.checked_mul(per_second)?.checked_add(nanos / (1_000_000_000 / per_second))
    };
    let value = match key {
        "years" => Some(months / 12),
        "quarters" => Some(months / 3),
        "months" => Some(months),
        "weeks" => Some(days / 7),
        "days" => Some(days),
        "hours" => Some(seconds / 3600),
        "minutes" => Some(seconds / 60),
        "seconds" => Some(seconds),
        "milliseconds" => total(1_000),
        "microseconds" => total(1_000_000),
        "nanoseconds" => total(1_000_000_000),
        "quartersOfYear" => Some(months / 3 % 4),
        "monthsOfQuarter" => Some(months % 3),
        "monthsOfYear" => Some(months % 12),
        "daysOfWeek" => Some(days % 7),
        "minutesOfHour" => Some(seconds / 60 % 60),
        "secondsOfMinute" => Some(seconds % 60),
        "millisecondsOfSecond" => Some(nanos / 1_000_000),
        "microsecondsOfSecond" => Some(nanos / 1_000),
        "nanosecondsOfSecond" => Some(nanos),
        _ => return bad_argument("a duration has no such component"),
    };
    value.map_or_else(out_of_range, |value| Ok(Val::Int(value)))
}

fn as_parts(value: &Val) -> Option<Parts> {
    match value {
        Val::Atom(atom) if let Value::Duration(duration) = &**atom => Some(parts(duration)),
        _ => None,
    }
}

pub(crate) fn arithmetic(run: &mut Run, operator: BinaryOp, left: &Val, right: &Val) -> Eval<Val> {
    use BinaryOp::*;
    let sign = if operator == Subtract { -1 } else { 1 };
    match (operator, as_parts(left), as_parts(right), right) {
        (Add | Subtract, Some(left), Some(right), _) => {
            from_parts(run, [0, 1, 2].map(|part| left[part] + sign * right[part]))
        }
        (Add | Subtract, None, Some(span), _) => shifted(run, left, span.map(|part| sign * part)),
        (Add, Some(span), None, _) => shifted(run, right, span),
        (Multiply, None, Some(_), _) => arithmetic(run, operator, right, left),
        (Multiply, Some(span), _, Val::Int(factor)) => {
            from_parts(run, span.map(|part| part.saturating_mul((*factor).into())))
        }
        (Multiply, Some(span), _, Val::Float(factor)) => {
            from_fractions(run, span.map(|part| part as f64 * factor))
        }
        (Divide, Some(span), ..) if let Some(divisor) = right.float() => {
            from_fractions(run, span.map(|part| part as f64 / divisor))
        }
        _ => mismatch(operator, left, right),
    }
}

fn plus_nanos(at: NaiveDateTime, nanos: i128) -> Option<NaiveDateTime> {
    let seconds = nanos.div_euclid(SECOND).try_into().ok()?;
    at.checked_add_signed(TimeDelta::new(seconds, nanos.rem_euclid(SECOND) as u32)?)
}

fn plus_months(at: NaiveDateTime, months: i128) -> Option<NaiveDateTime> {
    let size = Months::new(months.unsigned_abs().try_into().ok()?);
    if months < 0 { at.checked_sub_months(size) } else { at.checked_add_months(size) }
}

/// A date takes only whole days from the seconds, and a time takes nothing but the seconds.
fn shifted(run: &mut Run, value: &Val, [months, days, nanos]: Parts) -> Eval<Val> {
    let instant = Instant::given(value)?;
    let (months, days, nanos) = match (instant.date, instant.time) {
        (None, _) => (0, 0, nanos % DAY),
        (_, None) if run.departs(Departure::DatesIgnoreHours) => (months, days, 0),
        (_, None) => (months, days + nanos.div_euclid(SECOND) / 86_400, 0),
        _ => (months, days, nanos),
    };
    let later = on_calendar(instant, months, 0)?;
    let lost_days = match run.departs(Departure::MonthEndsOverflow) {
        true => instant.local().day() - later.local().day(),
        false => 0,
    };
    let later = on_calendar(later, 0, days + i128::from(lost_days))?;
    // Hours are counted on a clock that daylight saving does not move.
    let Some(moved) = plus_nanos(later.local(), nanos) else { return out_of_range() };
    let moved =
        later.zone.map_or(Ok(later.at(moved)), |it| later.at(moved).converted(Zone::Named(it)))?;
    [instant, moved].into_iter().for_each(|it| it.note_zone(run));
    Ok(moved.to(value.type_of().kind))
}

/// Months and days keep the time of day, whatever the zone's offset does meanwhile.
fn on_calendar(instant: Instant, months: i128, days: i128) -> Eval<Instant> {
    let moved = plus_months(instant.local(), months).and_then(|at| plus_nanos(at, days * DAY));
    moved.map_or_else(out_of_range, |moved| instant.at(moved).replaced())
}

/// Both on the clock of the first. Each takes the date and the zone that it lacks from the other.
fn ends(run: &mut Run, arguments: &[Val]) -> Eval<(Instant, Instant)> {
    let [from, to] = arguments else { return bad_argument("a duration lies between two values") };
    let (from, to) = (Instant::given(from)?, Instant::given(to)?);
    let completed = |own: Instant, other: Instant| {
        let own = Instant { date: own.date.or(other.date), ..own };
        other.own_zone().filter(|_| own.offset.is_none()).map_or(Ok(own), |zone| own.placed(zone))
    };
    let (from, to) = (completed(from, to)?, completed(to, from)?);
    [from, to].into_iter().for_each(|it| it.note_zone(run));
    Ok((from, from.own_zone().map_or(Ok(to), |zone| to.converted(zone))?))
}

fn whole_days(from: Instant, to: Instant) -> i128 {
    nanos(to.local() - from.local()) / DAY
}

fn nanos_between(from: Instant, to: Instant) -> i128 {
    nanos(to.since_epoch() - from.since_epoch())
}

fn whole_months(from: NaiveDateTime, to: NaiveDateTime) -> i128 {
    let month = |date: NaiveDate| i128::from(date.year()) * 12 + i128::from(date.month());
    let last_whole_day = match to.date() {
        day if day > from.date() && to.time() < from.time() => day.pred_opt(),
        day if day < from.date() && to.time() > from.time() => day.succ_opt(),
        day => Some(day),
    };
    let place = |date: NaiveDate| month(date) * 32 + i128::from(date.day());
    (place(last_whole_day.unwrap_or(to.date())) - place(from.date())) / 32
}

pub(crate) fn between(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let (from, to) = ends(run, arguments)?;
    let months = whole_months(from.local(), to.local());
    let from = on_calendar(from, months, 0)?;
    let days = whole_days(from, to);
    from_parts(run, [months, days, nanos_between(on_calendar(from, 0, days)?, to)])
}

/// An engine may refuse to count days or months between two times of day.
fn dated_ends(run: &mut Run, arguments: &[Val]) -> Eval<(Instant, Instant)> {
    run.open.may_fail |= arguments
        .iter()
        .all(|it| matches!(it.type_of().kind, crate::Kind::Time | crate::Kind::LocalTime));
    ends(run, arguments)
}

pub(crate) fn in_months(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let (from, to) = dated_ends(run, arguments)?;
    from_parts(run, [whole_months(from.local(), to.local()), 0, 0])
}

pub(crate) fn in_days(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let (from, to) = dated_ends(run, arguments)?;
    from_parts(run, [0, whole_days(from, to), 0])
}

pub(crate) fn in_seconds(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let (from, to) = ends(run, arguments)?;
    from_parts(run, [0, 0, nanos_between(from, to)])
}
