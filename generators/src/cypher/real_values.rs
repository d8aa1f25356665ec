//! Values as real data has them. They too come from small domains, so that they meet.

use chrono::{NaiveDate, NaiveTime, Offset, TimeZone};
use chrono_tz::Tz;
use gdbfuzz_cypher::{Kind, Type};
use gdbfuzz_graph::{DateTime, Value};

use crate::Random;

/// Ids from a generator of snowflakes, and timestamps in seconds, milliseconds and nanoseconds. Their
/// neighbours are one number to a float.
const IDS: &[i64] = &[
    1_790_460_441_484_152_222,
    1_700_000_000,
    1_700_000_000_123,
    1_700_000_000_123_456_789,
    4_294_967_296_001,
];
const AMOUNTS: &[f64] = &[19.99, 0.3, 1234.56, 52.520008, 13.404954, 99_999.99, 0.001];
const TEXTS: &[&str] = &[
    "ada@example.com",
    "Ada@Example.com",
    "https://example.com/a?b=1&c=%20",
    "3f2b8c1e-7d4a-4b6f-9c0d-1a2b3c4d5e6f",
    "3f2b8c1e-7d4a-4b6f-9c0d-1a2b3c4d5e70",
    "SKU-000123",
    "SKU-000124",
    "+44 20 7946 0000",
    "O'Hara-Müller",
    "2021-03-15",
    "C:\\temp\\a.txt",
    "twelve chars",
    "thirteen char",
];
/// Four of the longest still fit in a key of Neo4j's indexes.
const LENGTHS: &[usize] = &[255, 256, 1025, 2000];
const BIRTHDAYS: &[(i32, u32, u32)] =
    &[(1901, 12, 13), (1945, 5, 8), (1969, 7, 20), (1985, 10, 26)];
/// Zones with daylight saving on either side of the equator, and with offsets that are no whole hours.
const ZONES: &[Tz] =
    &[Tz::Europe__Berlin, Tz::America__New_York, Tz::Australia__Lord_Howe, Tz::Asia__Kathmandu];
/// Days on which one of those zones changes its clocks.
const CHANGES: &[(i32, u32, u32)] = &[(2021, 3, 28), (2021, 10, 31), (2020, 11, 1), (2021, 4, 4)];

pub fn value(random: &mut Random, of: Type) -> Option<Value> {
    if of.depth > 0 {
        return None;
    }
    Some(match of.kind {
        Kind::Integer => (random.pick(IDS) + random.between(0, 2)).into(),
        Kind::Float => random.pick(AMOUNTS).into(),
        Kind::String if random.count(0, 2) > 0 => random.pick(TEXTS).into(),
        // Long texts that differ only at their ends defeat a comparison of prefixes.
        Kind::String => {
            let start = "lorem ipsum ".chars().cycle().take(random.pick(LENGTHS) - 1);
            String::from_iter(start.chain([random.pick(&['a', 'b'])])).into()
        }
        Kind::Date => Value::Date(day(random, BIRTHDAYS)?),
        Kind::LocalTime => Value::LocalTime(time(random)?),
        Kind::LocalDateTime => {
            Value::LocalDateTime(day(random, BIRTHDAYS)?.and_time(time(random)?))
        }
        _ => return None,
    })
}

fn day(random: &mut Random, days: &[(i32, u32, u32)]) -> Option<NaiveDate> {
    let (year, month, day) = random.pick(days);
    NaiveDate::from_ymd_opt(year, month, day)
}

fn time(random: &mut Random) -> Option<NaiveTime> {
    NaiveTime::from_hms_opt(random.pick(&[8, 17]), random.pick(&[5, 25]), random.pick(&[0, 7]))
}

pub fn zone(random: &mut Random) -> &'static str {
    random.pick(ZONES).name()
}

/// A moment within hours of a change of the clocks.
pub fn zoned(random: &mut Random) -> Option<Value> {
    let (zone, midnight) = (random.pick(ZONES), day(random, CHANGES)?.and_time(NaiveTime::MIN));
    let at = zone
        .from_utc_datetime(&(midnight + chrono::TimeDelta::minutes(30 * random.between(-20, 14))));
    let (local, offset_seconds) = (at.naive_local(), at.offset().fix().local_minus_utc());
    Some(Value::DateTime(DateTime { local, offset_seconds, zone: Some(zone.name().into()) }))
}
