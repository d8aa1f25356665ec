//! Reads the ISO 8601 text of each temporal type, in the forms that the notation prints.

use chrono::{NaiveDateTime, NaiveTime};

use crate::{DateTime, Duration, Time, Value};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

type Reader = fn(&str) -> Option<Value>;

/// The reader for a type's name, and an example for the error message.
pub fn reader(name: &str) -> Option<(Reader, &'static str)> {
    Some(match name {
        "date" => (|text| text.parse().ok().map(Value::Date), "a date such as date('2020-01-31')"),
        "localtime" => (
            |text| text.parse().ok().map(Value::LocalTime),
            "a time such as localtime('12:30:00.5')",
        ),
        "time" => (|text| time(text).map(Value::Time), "a time such as time('12:30:00+01:00')"),
        "localdatetime" => (
            |text| local_date_time(text).map(Value::LocalDateTime),
            "a date and time such as localdatetime('2020-01-31T12:30:00')",
        ),
        "datetime" => (
            |text| date_time(text).map(Value::DateTime),
            "a date and time such as datetime('2020-01-31T12:30:00Z')",
        ),
        "duration" => (
            |text| duration(text).map(Value::Duration),
            "a duration such as duration('P1Y2M3DT4H5M6.5S')",
        ),
        _ => return None,
    })
}

fn time(text: &str) -> Option<Time> {
    let (local, offset) = text.split_at(text.find(['Z', '+', '-'])?);
    let local: NaiveTime = local.parse().ok()?;
    if offset == "Z" {
        return Some(Time { local, offset_seconds: 0 });
    }
    let sign = if offset.starts_with('-') { -1 } else { 1 };
    let parts: Option<Vec<u32>> = offset[1..].split(':').map(|part| part.parse().ok()).collect();
    let (hours, minutes, seconds) = match parts?[..] {
        [hours, minutes] => (hours, minutes, 0),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return None,
    };
    let total = i64::from(hours) * 3600 + i64::from(minutes) * 60 + i64::from(seconds);
    Some(Time { local, offset_seconds: (sign * total).try_into().ok()? })
}

fn local_date_time(text: &str) -> Option<NaiveDateTime> {
    let (date, time) = text.split_once('T')?;
    Some(NaiveDateTime::new(date.parse().ok()?, time.parse().ok()?))
}

fn date_time(text: &str) -> Option<DateTime> {
    let (text, zone) = match text.split_once('[') {
        Some((text, zone)) => (text, Some(zone.strip_suffix(']')?.into())),
        None => (text, None),
    };
    let (date, rest) = text.split_once('T')?;
    let Time { local, offset_seconds } = time(rest)?;
    Some(DateTime { local: NaiveDateTime::new(date.parse().ok()?, local), offset_seconds, zone })
}

fn duration(text: &str) -> Option<Duration> {
    let text = text.strip_prefix('P').filter(|rest| !rest.is_empty())?;
    let (mut date, mut time) = text.split_once('T').unwrap_or((text, ""));
    let months = take_unit(&mut date, 'Y')? * 12 + take_unit(&mut date, 'M')?;
    let days = take_unit(&mut date, 'D')?;
    let minutes = take_unit(&mut time, 'H')? * 60 + take_unit(&mut time, 'M')?;
    let rest = if time.is_empty() { 0 } else { nanos(time.strip_suffix('S')?)? };
    let total = minutes * 60 * NANOS_PER_SECOND + rest;
    date.is_empty().then_some(Duration {
        months: months.try_into().ok()?,
        days: days.try_into().ok()?,
        seconds: total.div_euclid(NANOS_PER_SECOND).try_into().ok()?,
        nanos: total.rem_euclid(NANOS_PER_SECOND).try_into().ok()?,
    })
}

/// Takes the amount of `unit` off the front of `text`. It is zero if the unit is absent.
fn take_unit(text: &mut &str, unit: char) -> Option<i128> {
    let Some((amount, rest)) = text.split_once(unit) else { return Some(0) };
    *text = rest;
    amount.parse::<i64>().ok().map(i128::from)
}

fn nanos(seconds: &str) -> Option<i128> {
    let (whole, fraction) = seconds.split_once('.').unwrap_or((seconds, ""));
    whole.parse::<i64>().ok().filter(|_| fraction.len() <= 9)?;
    format!("{whole}{fraction:0<9}").parse().ok()
}
