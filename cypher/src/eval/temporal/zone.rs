//! Offsets and named time zones.

use chrono::{Datelike, MappedLocalTime, NaiveDateTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;

use super::{Instant, iso, out_of_range};
use crate::eval::{Eval, Run, unsupported};

/// Outside these years, engines' databases of time zones differ.
const AGREED_YEARS: std::ops::RangeInclusive<i32> = 1981..=2024;

#[derive(Clone, Copy)]
pub(super) enum Zone {
    /// In seconds.
    Offset(i32),
    Named(Tz),
}

pub(super) fn unknown<T>() -> Eval<T> {
    unsupported("this time zone")
}

impl Zone {
    pub fn parse(text: &str) -> Eval<Zone> {
        let zone = iso::offset(text).map(Zone::Offset).or(text.parse().ok().map(Zone::Named));
        zone.map_or_else(unknown, Ok)
    }

    fn offset_at(self, utc: NaiveDateTime) -> i32 {
        match self {
            Zone::Offset(seconds) => seconds,
            Zone::Named(zone) => zone.offset_from_utc_datetime(&utc).fix().local_minus_utc(),
        }
    }

    fn name(self) -> Option<Tz> {
        if let Zone::Named(zone) = self { Some(zone) } else { None }
    }
}

fn plus(at: NaiveDateTime, seconds: i32) -> Eval<NaiveDateTime> {
    at.checked_add_signed(TimeDelta::seconds(seconds.into())).map_or_else(out_of_range, Ok)
}

impl Instant {
    pub(super) fn own_zone(self) -> Option<Zone> {
        self.zone.map(Zone::Named).or(self.offset.map(Zone::Offset))
    }

    /// The same moment on the clock of another zone.
    pub(super) fn converted(self, zone: Zone) -> Eval<Instant> {
        let utc = plus(self.local(), -self.offset.unwrap_or(0))?;
        let offset = zone.offset_at(utc);
        Ok(Instant { offset: Some(offset), zone: zone.name(), ..self.at(plus(utc, offset)?) })
    }

    /// The same reading of the clock in another zone. One that comes twice there keeps its offset if
    /// it can, and is otherwise the first. One that is skipped moves on by the length of the gap.
    pub(super) fn placed(self, zone: Zone) -> Eval<Instant> {
        let with = |offset| Instant { offset: Some(offset), zone: zone.name(), ..self };
        let named = match zone {
            Zone::Offset(offset) => return Ok(with(offset)),
            Zone::Named(named) => named,
        };
        match named.offset_from_local_datetime(&self.local()).map(|it| it.fix().local_minus_utc()) {
            MappedLocalTime::Single(offset) => Ok(with(offset)),
            MappedLocalTime::Ambiguous(_, second) if self.offset == Some(second) => {
                Ok(with(second))
            }
            MappedLocalTime::Ambiguous(first, _) => Ok(with(first)),
            MappedLocalTime::None => {
                with(zone.offset_at(plus(self.local(), -86_400)?)).converted(zone)
            }
        }
    }

    /// With the offset that its zone has, after its date or time was changed.
    pub(super) fn replaced(self) -> Eval<Instant> {
        self.zone.map_or(Ok(self), |zone| self.placed(Zone::Named(zone)))
    }

    pub(super) fn note_zone(self, run: &mut Run) {
        if self.zone.is_some() && !AGREED_YEARS.contains(&self.local().year()) {
            run.undetermined("databases of time zones differ on this year");
        }
    }
}
