//! `date.truncate` and its kin.

use chrono::{Datelike, Days, NaiveDate, NaiveTime, Timelike, Weekday};

use super::build::{Recipe, from_map, take_date, take_time};
use super::zone::Zone;
use super::{Instant, bad_argument, out_of_range, quarter_start};
use crate::Kind;
use crate::eval::{Eval, Run, Val, unsupported};

const NANOS_PER_SECOND: u32 = 1_000_000_000;

pub(crate) fn truncated(run: &mut Run, kind: Kind, arguments: &[Val]) -> Eval<Val> {
    let (unit, value, changes) = match arguments {
        [Val::Str(unit), value] => (unit, value, Recipe::default()),
        [Val::Str(unit), value, Val::Map(entries)] => (unit, value, from_map(run, entries)?),
        [Val::Str(_)] => return unsupported("the clock"),
        _ => return bad_argument("a truncation takes a unit, a value and a map"),
    };
    let Recipe { base, mut fields, zone } = changes;
    if base.date.is_some() || base.time.is_some() {
        return unsupported("a truncation that takes parts of another value");
    }
    let mut made = cut(Instant::given(value)?, &unit.to_lowercase(), kind)?;
    if made.date.is_some() {
        made.date = Some(take_date(&mut fields, made.date)?);
    }
    if let Some(time) = made.time.filter(|_| kind != Kind::Date) {
        // A fraction is added to what the unit has left of the second.
        let changed = take_time(&mut fields, time.with_nanosecond(0))?;
        let nanos = Some(changed.nanosecond() + time.nanosecond());
        let time =
            nanos.filter(|it| *it < NANOS_PER_SECOND).and_then(|it| changed.with_nanosecond(it));
        made.time = Some(time.map_or_else(out_of_range, Ok)?);
    }
    if !fields.is_empty() {
        return bad_argument("these fields do not go together");
    }
    made = match (kind, zone) {
        (Kind::DateTime, None) => made.replaced()?,
        (Kind::DateTime, Some(zone)) => Instant { offset: None, ..made }.placed(zone)?,
        (Kind::Time, Some(zone @ Zone::Offset(_))) => made.placed(zone)?,
        (_, Some(_)) => return unsupported("this zone in a truncation"),
        (_, None) => Instant { zone: None, ..made },
    };
    made.note_zone(run);
    Ok(made.to(kind))
}

/// The start of the unit that the value is in, with the parts that `kind` has.
fn cut(value: Instant, unit: &str, kind: Kind) -> Eval<Instant> {
    let has_date = !matches!(kind, Kind::LocalTime | Kind::Time);
    let date = value.date.filter(|_| has_date);
    let misfit = || bad_argument("this value cannot be truncated to this unit");
    if has_date && date.is_none() {
        return misfit();
    }
    let nanos: u64 = match unit {
        "hour" => 3_600_000_000_000,
        "minute" => 60_000_000_000,
        "second" => 1_000_000_000,
        "millisecond" => 1_000_000,
        "microsecond" => 1_000,
        "day" if has_date || value.time.is_some() => {
            return Ok(Instant { date, time: Some(NaiveTime::MIN), ..value });
        }
        _ => {
            let Some(date) = date.and_then(|date| first_day(date, unit)) else { return misfit() };
            return Ok(Instant { date: Some(date), time: Some(NaiveTime::MIN), ..value });
        }
    };
    let Some(time) = value.time.filter(|_| kind != Kind::Date) else { return misfit() };
    let second = u64::from(NANOS_PER_SECOND);
    let whole = u64::from(time.num_seconds_from_midnight()) * second + u64::from(time.nanosecond());
    let whole = whole - whole % nanos;
    let time = NaiveTime::from_num_seconds_from_midnight_opt(
        (whole / second) as u32,
        (whole % second) as u32,
    );
    Ok(Instant { date, time, ..value })
}

fn first_day(date: NaiveDate, unit: &str) -> Option<NaiveDate> {
    let of_years = |years: i32| NaiveDate::from_yo_opt(date.year().div_euclid(years) * years, 1);
    match unit {
        "millennium" => of_years(1000),
        "century" => of_years(100),
        "decade" => of_years(10),
        "year" => of_years(1),
        "weekyear" => NaiveDate::from_isoywd_opt(date.iso_week().year(), 1, Weekday::Mon),
        "quarter" => quarter_start(date.year(), date.quarter()),
        "month" => date.with_day(1),
        "week" => date.checked_sub_days(Days::new(date.weekday().num_days_from_monday().into())),
        _ => None,
    }
}
