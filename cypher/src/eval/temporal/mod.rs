//! Dates, times and durations. The clock is not modelled.

mod build;
mod duration;
mod iso;
mod truncate;
mod zone;

use std::cmp::Ordering;

pub(crate) use build::{
    date, date_time, from_epoch, from_epoch_millis, local_date_time, local_time, time,
};
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};
use chrono_tz::Tz;
pub(super) use duration::arithmetic;
pub(crate) use duration::{between, duration, in_days, in_months, in_seconds};
use gdbfuzz_graph::{DateTime, Time, Value};
pub(super) use truncate::truncated;

use super::{ErrorKind, Eval, Run, Val, failure, unsupported};
use crate::{Departure, Kind};

/// Any date or time, as the parts that it has.
#[derive(Clone, Copy, Default)]
struct Instant {
    date: Option<NaiveDate>,
    time: Option<NaiveTime>,
    offset: Option<i32>,
    /// With this, the offset is the one that the zone has at that moment.
    zone: Option<Tz>,
}

impl Instant {
    fn of(value: &Value) -> Option<Instant> {
        let (date, time, offset) = match value {
            Value::Date(date) => (Some(*date), None, None),
            Value::LocalTime(time) => (None, Some(*time), None),
            Value::Time(time) => (None, Some(time.local), Some(time.offset_seconds)),
            Value::LocalDateTime(at) => (Some(at.date()), Some(at.time()), None),
            Value::DateTime(at) => {
                (Some(at.local.date()), Some(at.local.time()), Some(at.offset_seconds))
            }
            _ => return None,
        };
        let zone = match value {
            Value::DateTime(DateTime { zone: Some(name), .. }) => name.parse().ok(),
            _ => None,
        };
        Some(Instant { date, time, offset, zone })
    }

    /// An argument of a function or an operator.
    fn given(value: &Val) -> Eval<Instant> {
        match value {
            Val::Atom(atom)
                if let Value::DateTime(DateTime { zone: Some(name), .. }) = &**atom
                    && name.parse::<Tz>().is_err() =>
            {
                zone::unknown()
            }
            Val::Atom(atom) if let Some(instant) = Instant::of(atom) => Ok(instant),
            other => super::wrong_type("a date or time", other),
        }
    }

    fn local(self) -> NaiveDateTime {
        self.date.unwrap_or_default().and_time(self.time.unwrap_or_default())
    }

    fn at(self, local: NaiveDateTime) -> Instant {
        Instant { date: Some(local.date()), time: Some(local.time()), ..self }
    }

    /// Since 1970 began at Greenwich.
    fn since_epoch(self) -> TimeDelta {
        self.local()
            - NaiveDateTime::default()
            - TimeDelta::seconds(self.offset.unwrap_or(0).into())
    }

    fn to(self, kind: Kind) -> Val {
        let (local, offset_seconds) = (self.local(), self.offset.unwrap_or(0));
        Val::atom(match kind {
            Kind::Date => Value::Date(local.date()),
            Kind::LocalTime => Value::LocalTime(local.time()),
            Kind::Time => Value::Time(Time { local: local.time(), offset_seconds }),
            Kind::LocalDateTime => Value::LocalDateTime(local),
            _ => {
                let zone = self.zone.map(|zone| zone.name().into());
                Value::DateTime(DateTime { local, offset_seconds, zone })
            }
        })
    }
}

fn note_fraction(run: &mut Run, nanos: u32) {
    if nanos != 0 && run.departs(Departure::CoarseTime) {
        run.undetermined("the engine may drop a fraction of a second");
    }
}

fn out_of_range<T>() -> Eval<T> {
    unsupported("a date or duration this far out")
}

fn bad_argument<T>(message: &str) -> Eval<T> {
    failure(ErrorKind::ArgumentError, message)
}

pub(super) fn is_instant(value: &Value) -> bool {
    Instant::of(value).is_some()
}

/// The order of two temporal values or points of one type.
pub(super) fn order(left: &Value, right: &Value) -> Ordering {
    let moment = |value| Instant::of(value).map(|it| (it.since_epoch(), it.offset));
    match (left, right) {
        (Value::Point(left), Value::Point(right)) if left == right => Ordering::Equal,
        (Value::Duration(first), Value::Duration(second)) => {
            duration::mean_nanos(first).cmp(&duration::mean_nanos(second)).then(first.cmp(second))
        }
        _ => moment(left).cmp(&moment(right)).then_with(|| left.cmp(right)),
    }
}

pub(super) fn same_moment(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Time(left), Value::Time(right)) => at_greenwich(left) == at_greenwich(right),
        (Value::DateTime(_), Value::DateTime(_)) => !firmly_ordered(left, right),
        _ => left == right,
    }
}

fn at_greenwich(time: &Time) -> NaiveTime {
    time.local - TimeDelta::seconds(time.offset_seconds.into())
}

/// Points have no order, and neither have two spellings of one moment or one length of time.
pub(super) fn firmly_ordered(left: &Value, right: &Value) -> bool {
    let moment = |value| Instant::of(value).map(Instant::since_epoch);
    match (left, right) {
        _ if left == right || std::mem::discriminant(left) != std::mem::discriminant(right) => true,
        (Value::Duration(left), Value::Duration(right)) => {
            duration::mean_nanos(left) != duration::mean_nanos(right)
        }
        // An offset may carry a time past midnight, where some engines wrap it round.
        (Value::Time(first), Value::Time(second))
            if at_greenwich(first).cmp(&at_greenwich(second))
                != moment(left).cmp(&moment(right)) =>
        {
            false
        }
        _ => moment(left) != moment(right),
    }
}

/// ISO 8601, always with the seconds, and with no zero at the end of their fraction.
pub(super) fn text(value: &Value) -> Eval<String> {
    if let Value::Duration(duration) = value {
        return Ok(duration.to_string());
    }
    let Some(instant) = Instant::of(value) else { return unsupported("the text of a point") };
    let mut text = instant.date.map(|date| date.to_string()).unwrap_or_default();
    if let Some(time) = instant.time {
        text += if instant.date.is_some() { "T" } else { "" };
        let clock = time.to_string();
        text += if time.nanosecond() == 0 { &clock } else { clock.trim_end_matches('0') };
    }
    text.extend(instant.offset.map(offset_text));
    if let Value::DateTime(DateTime { zone: Some(zone), .. }) = value {
        text += &format!("[{zone}]");
    }
    Ok(text)
}

fn offset_text(offset_seconds: i32) -> String {
    Time { local: NaiveTime::MIN, offset_seconds }.to_string().split_off("00:00:00".len())
}

fn quarter_start(year: i32, quarter: u32) -> Option<NaiveDate> {
    NaiveDate::from_ymd_opt(year, quarter.checked_mul(3)?.checked_sub(2)?, 1)
}

fn date_field(date: NaiveDate, key: &str) -> Option<i64> {
    Some(match key {
        "year" => date.year().into(),
        "quarter" => date.quarter().into(),
        "month" => date.month().into(),
        "week" => date.iso_week().week().into(),
        "weekYear" => date.iso_week().year().into(),
        "day" => date.day().into(),
        "ordinalDay" => date.ordinal().into(),
        "dayOfWeek" | "weekDay" => date.weekday().number_from_monday().into(),
        "dayOfQuarter" | "quarterDay" => {
            (date - quarter_start(date.year(), date.quarter())?).num_days() + 1
        }
        _ => return None,
    })
}

fn time_field(time: NaiveTime, key: &str) -> Option<i64> {
    Some(i64::from(match key {
        "hour" => time.hour(),
        "minute" => time.minute(),
        "second" => time.second(),
        "millisecond" => time.nanosecond() / 1_000_000,
        "microsecond" => time.nanosecond() / 1_000,
        "nanosecond" => time.nanosecond(),
        _ => return None,
    }))
}

/// `value.key`, for a temporal value.
pub(super) fn component(run: &mut Run, value: &Value, key: &str) -> Eval<Val> {
    let instant = match value {
        _ if run.departs(Departure::TemporalComponentsAreNull) => return Ok(Val::Null),
        Value::Duration(duration) => {
            if run.departs(Departure::DurationsAreInstants) {
                run.undetermined("the engine has its own components of a duration");
            }
            return duration::component(duration, key);
        }
        Value::DateTime(DateTime { zone: Some(zone), .. }) if key == "timezone" => {
            return Ok(Val::Str(zone.clone()));
        }
        other => Instant::of(other).unwrap_or_default(),
    };
    let since_epoch = instant.since_epoch();
    let field = match (key, instant.offset, instant.date) {
        ("timezone" | "offset", Some(offset), _) => return Ok(offset_text(offset).into()),
        ("offsetMinutes", Some(offset), _) => Some((offset / 60).into()),
        ("offsetSeconds", Some(offset), _) => Some(offset.into()),
        ("epochSeconds", Some(_), Some(_)) => {
            Some(duration::nanos(since_epoch).div_euclid(1_000_000_000) as i64)
        }
        ("epochMillis", Some(_), Some(_)) => {
            Some(duration::nanos(since_epoch).div_euclid(1_000_000) as i64)
        }
        _ => (instant.date.and_then(|date| date_field(date, key)))
            .or_else(|| time_field(instant.time?, key)),
    };
    field.map_or_else(
        || bad_argument("this value has no such component"),
        |field| Ok(Val::Int(field)),
    )
}
