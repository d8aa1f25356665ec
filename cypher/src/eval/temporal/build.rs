//! `date`, `time` and the other constructors, from a string, a map or another value.

use chrono::{Datelike, Days, NaiveDate, NaiveTime, Timelike, Weekday};

use super::iso::{self, Fields};
use super::zone::Zone;
use super::{Instant, bad_argument, date_field, out_of_range, quarter_start, time_field};
use crate::eval::val::Entries;
use crate::eval::{Due, Eval, Run, Val, unsupported};
use crate::{Departure, Kind};

/// The ways to name a day within a year, each from its largest unit.
const CALENDARS: [&[&str]; 4] =
    [&["month", "day"], &["week", "dayOfWeek"], &["quarter", "dayOfQuarter"], &["ordinalDay"]];
const CLOCK: [&str; 6] = ["hour", "minute", "second", "millisecond", "microsecond", "nanosecond"];

macro_rules! constructors {
    ($($name:ident: $kind:ident),*) => {$(
        pub(crate) fn $name(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
            construct(run, Kind::$kind, arguments)
        }
    )*};
}

constructors!(date: Date, local_time: LocalTime, time: Time, local_date_time: LocalDateTime, date_time: DateTime);

/// What a constructor was given: a value to start from, and what to change in it.
#[derive(Default)]
pub(super) struct Recipe {
    pub base: Instant,
    pub fields: Fields,
    pub zone: Option<Zone>,
}

fn construct(run: &mut Run, kind: Kind, arguments: &[Val]) -> Eval<Val> {
    let has_date = !matches!(kind, Kind::LocalTime | Kind::Time);
    let is_zoned = matches!(kind, Kind::Time | Kind::DateTime);
    let Recipe { base, mut fields, zone } = match arguments {
        [] => return unsupported("the clock"),
        [Val::Str(text)] => from_text(text, has_date)?,
        [Val::Map(entries)] => from_map(run, entries)?,
        [other] => Recipe { base: Instant::given(other)?, ..Recipe::default() },
        _ => return bad_argument("a date or time is made from one argument"),
    };
    if fields.is_empty() && base.date.is_none() && base.time.is_none() {
        return unsupported("the clock");
    }
    let mut made = Instant {
        offset: base.offset,
        zone: base.zone.filter(|_| kind == Kind::DateTime),
        ..Instant::default()
    };
    if has_date {
        made.date = Some(take_date(&mut fields, base.date)?);
    } else if base.time.is_none() && !fields.contains_key("hour") {
        return bad_argument("a time needs an hour");
    }
    if kind != Kind::Date {
        made.time = Some(take_time(&mut fields, base.time)?);
    }
    if !fields.is_empty() || (zone.is_some() && !is_zoned) {
        return bad_argument("these fields do not go together");
    }
    made = match (made.replaced()?, zone) {
        // A time has no date by which to tell the zone's offset, so it goes by today's.
        (_, Some(Zone::Named(_))) if !has_date => return unsupported("the clock"),
        // A new zone keeps the moment, not the clock.
        (made @ Instant { offset: Some(_), .. }, Some(zone)) => made.converted(zone)?,
        (made, Some(zone)) => made.placed(zone)?,
        (made, None) => made,
    };
    made.note_zone(run);
    super::note_fraction(run, made.local().nanosecond());
    let loses_offset = kind == Kind::DateTime || (kind == Kind::Time && made.offset.is_none());
    if loses_offset && run.departs(Departure::OffsetsDoNotCount) {
        run.undetermined("the engine makes a local value here");
    }
    Ok(made.to(kind))
}

pub(crate) fn from_epoch(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Int(seconds), Val::Int(nanos @ 0..1_000_000_000)] = *arguments else {
        return bad_argument("a moment is a number of seconds and one of nanoseconds");
    };
    super::note_fraction(run, nanos as u32);
    Ok(at_epoch(chrono::DateTime::from_timestamp(seconds, nanos as u32))?.to(Kind::DateTime))
}

pub(crate) fn from_epoch_millis(_: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Int(millis)] = *arguments else {
        return bad_argument("a moment is a number of milliseconds");
    };
    Ok(at_epoch(chrono::DateTime::from_timestamp_millis(millis))?.to(Kind::DateTime))
}

fn at_epoch(moment: Option<chrono::DateTime<chrono::Utc>>) -> Eval<Instant> {
    let utc = Instant { offset: Some(0), ..Instant::default() };
    moment.map_or_else(out_of_range, |moment| Ok(utc.at(moment.naive_utc())))
}

fn from_text(text: &str, has_date: bool) -> Eval<Recipe> {
    if let Some((moment, name)) = text.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        let (mut recipe, zone) = (from_text(moment, has_date)?, Zone::parse(name)?);
        let Zone::Named(named) = zone else { return super::zone::unknown() };
        if let Some(Zone::Offset(offset)) = recipe.zone {
            // The offset only tells apart the two moments that have one reading of the clock.
            let mut fields = recipe.fields.clone();
            let date = Some(take_date(&mut fields, None)?);
            let given = Instant {
                date,
                time: Some(take_time(&mut fields, None)?),
                offset: Some(offset),
                zone: Some(named),
            };
            if given.replaced()?.since_epoch() != given.since_epoch() {
                return unsupported("an offset that its zone does not have");
            }
            recipe.base.offset = Some(offset);
        }
        return Ok(Recipe { zone: Some(zone), ..recipe });
    }
    let read = || {
        let (date, time) = match text.split_once('T') {
            _ if !has_date => (None, Some(text)),
            Some((date, time)) => (Some(date), Some(time)),
            None => (Some(text), None),
        };
        let (mut fields, offset) = time.map_or(Some((Fields::new(), None)), iso::time)?;
        fields.extend(date.map_or(Some(Fields::new()), iso::date)?);
        let zone = offset.map_or(Some(None), |offset| iso::offset(offset).map(Some))?;
        Some(Recipe { base: Instant::default(), fields, zone: zone.map(Zone::Offset) })
    };
    read().map_or_else(|| bad_argument("this text is no date or time"), Ok)
}

pub(super) fn from_map(run: &mut Run, entries: &Entries) -> Eval<Recipe> {
    let mut recipe = Recipe::default();
    for (key, value) in entries {
        match (key.as_str(), run.observed(value)) {
            ("datetime", value) => recipe.base = Instant::given(value)?,
            ("date", value) => recipe.base.date = Instant::given(value)?.date,
            ("time", value) => {
                recipe.base = Instant { date: recipe.base.date, ..Instant::given(value)? }
            }
            ("timezone", Val::Str(zone)) => recipe.zone = Some(Zone::parse(zone)?),
            ("epochSeconds" | "epochMillis", _)
                if entries.keys().any(|it| it != key && it != "timezone") =>
            {
                return unsupported("fields beside a time from the epoch");
            }
            ("epochSeconds", Val::Int(count)) => {
                recipe.base = at_epoch(chrono::DateTime::from_timestamp(*count, 0))?
            }
            ("epochMillis", Val::Int(count)) => {
                recipe.base = at_epoch(chrono::DateTime::from_timestamp_millis(*count))?
            }
            (_, Val::Int(value)) => drop(recipe.fields.insert(key.clone(), *value)),
            _ => return bad_argument("a field of a date or time is an integer"),
        }
    }
    Ok(recipe)
}

/// Takes the values of `keys`. Those that are not given come from `base` or are `least`, but then
/// no smaller unit may be given. `None` if one is negative or huge.
fn take(
    fields: &mut Fields,
    keys: &[&str],
    base: impl Fn(&str) -> Option<i64>,
    least: i64,
) -> Eval<Option<Vec<u32>>> {
    let values: Vec<Option<i64>> =
        keys.iter().map(|key| fields.remove(*key).or_else(|| base(key))).collect();
    if values.windows(2).any(|pair| pair[0].is_none() && pair[1].is_some()) {
        return bad_argument("a unit is given without the next larger one");
    }
    Ok(values.iter().map(|value| u32::try_from(value.unwrap_or(least)).ok()).collect())
}

pub(super) fn take_date(fields: &mut Fields, base: Option<NaiveDate>) -> Eval<NaiveDate> {
    let is_used = |keys: &[&str]| keys.iter().any(|key| fields.contains_key(*key));
    let keys = CALENDARS.into_iter().find(|keys| is_used(keys)).unwrap_or(CALENDARS[0]);
    let of_base = |key: &str| date_field(base?, key);
    let year = fields
        .remove("year")
        .or_else(|| of_base(if keys[0] == "week" { "weekYear" } else { "year" }));
    let Some(year) = year else { return bad_argument("a date needs a year") };
    if year.unsigned_abs() >= NaiveDate::MAX.year().unsigned_abs().into() {
        return out_of_range();
    }
    let year = year as i32;
    let date = take(fields, keys, of_base, 1)?.and_then(|values| match (keys[0], &values[..]) {
        ("month", &[month, day]) => NaiveDate::from_ymd_opt(year, month, day),
        ("week", &[week, day]) => {
            let weekday = Weekday::try_from(u8::try_from(day.checked_sub(1)?).ok()?).ok()?;
            NaiveDate::from_isoywd_opt(year, week, weekday)
        }
        ("quarter", &[quarter, day]) => quarter_start(year, quarter)?
            .checked_add_days(Days::new(day.checked_sub(1)?.into()))
            .filter(|date| date.quarter() == quarter && date.year() == year),
        _ => NaiveDate::from_yo_opt(year, values[0]),
    });
    date.map_or_else(|| Due::NoSuchDate.raise(), Ok)
}

pub(super) fn take_time(fields: &mut Fields, base: Option<NaiveTime>) -> Eval<NaiveTime> {
    let of_base = |key: &str| time_field(base?, key);
    let fractions = CLOCK[3..].iter().zip([1_000_000, 1_000, 1]);
    let given = fractions.filter_map(|(key, size)| Some(fields.remove(*key)?.saturating_mul(size)));
    let nanos = given.reduce(i64::saturating_add);
    fields.extend(nanos.map(|nanos| ("nanosecond".into(), nanos)));
    let time =
        match take(fields, &["hour", "minute", "second", "nanosecond"], of_base, 0)?.as_deref() {
            // ISO 8601 has both, so an engine may take them.
            Some(&[24, 0, 0, 0] | &[_, _, 60, _]) => {
                return bad_argument("a day has no hour 24 and no leap second");
            }
            Some(&[hour, minute, second, nanos @ ..1_000_000_000]) => {
                NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
            }
            _ => None,
        };
    time.map_or_else(|| Due::NoSuchTime.raise(), Ok)
}
