//! The temporal types that chrono lacks. Each `Display` is ISO 8601, as Cypher writes it.

use std::fmt;
use std::sync::Arc;

use chrono::{NaiveDateTime, NaiveTime};
use serde::{Deserialize, Serialize};

const NANOS_PER_SECOND: i128 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time {
    pub local: NaiveTime,
    pub offset_seconds: i32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DateTime {
    pub local: NaiveDateTime,
    pub offset_seconds: i32,
    pub zone: Option<Arc<str>>,
}

/// `nanos` is from 0 to 999,999,999, also when `seconds` is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Duration {
    pub months: i64,
    pub days: i64,
    pub seconds: i64,
    pub nanos: u32,
}

fn write_offset(f: &mut fmt::Formatter, offset_seconds: i32) -> fmt::Result {
    if offset_seconds == 0 {
        return f.write_str("Z");
    }
    let sign = if offset_seconds < 0 { '-' } else { '+' };
    let seconds = offset_seconds.unsigned_abs();
    write!(f, "{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
    match seconds % 60 {
        0 => Ok(()),
        rest => write!(f, ":{rest:02}"),
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.local)?;
        write_offset(f, self.offset_seconds)
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}T{}", self.local.date(), self.local.time())?;
        write_offset(f, self.offset_seconds)?;
        self.zone.iter().try_for_each(|zone| write!(f, "[{zone}]"))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let write_parts = |f: &mut fmt::Formatter, parts: &[(i128, char)]| {
            let mut present = parts.iter().filter(|(amount, _)| *amount != 0);
            present.try_for_each(|(amount, unit)| write!(f, "{amount}{unit}"))
        };
        let (months, days) = (i128::from(self.months), i128::from(self.days));
        let nanos = i128::from(self.seconds) * NANOS_PER_SECOND + i128::from(self.nanos);
        f.write_str("P")?;
        write_parts(f, &[(months / 12, 'Y'), (months % 12, 'M'), (days, 'D')])?;
        if nanos == 0 {
            return if months == 0 && days == 0 { f.write_str("T0S") } else { Ok(()) };
        }
        let minutes = nanos / (60 * NANOS_PER_SECOND);
        f.write_str("T")?;
        write_parts(f, &[(minutes / 60, 'H'), (minutes % 60, 'M')])?;
        let rest = (nanos % (60 * NANOS_PER_SECOND)).abs();
        if rest == 0 {
            return Ok(());
        }
        let sign = if nanos < 0 { "-" } else { "" };
        let seconds = format!("{}.{:09}", rest / NANOS_PER_SECOND, rest % NANOS_PER_SECOND);
        write!(f, "{sign}{}S", seconds.trim_end_matches('0').trim_end_matches('.'))
    }
}
