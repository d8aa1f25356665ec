//! Dates and times in other spellings, and made from one another.

use chrono::{Datelike, NaiveDate, NaiveTime, Timelike};
use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::{Feature, Kind, Type};
use gdbfuzz_graph::Value;

use super::Builder;
use crate::cypher::{W, real_values};

/// Each kind of date or time, with the function that makes it.
const INSTANTS: [(Kind, &str); 5] = [
    (Kind::Date, "date"),
    (Kind::LocalTime, "localtime"),
    (Kind::Time, "time"),
    (Kind::LocalDateTime, "localdatetime"),
    (Kind::DateTime, "datetime"),
];
const DATE_UNITS: &[&str] =
    &["millennium", "century", "decade", "year", "weekYear", "quarter", "month", "week", "day"];
const TIME_UNITS: &[&str] = &["day", "hour", "minute", "second"];
const SPANS: &[&str] =
    &["duration.between", "duration.inMonths", "duration.inDays", "duration.inSeconds"];

impl Builder<'_> {
    /// Now and then, a date or time in one of the spellings of ISO 8601 that the printer never uses.
    pub(super) fn spelt(&mut self, value: &Value) -> Option<Expr> {
        let (name, date, time) = match value {
            Value::Date(date) => ("date", Some(*date), None),
            Value::LocalTime(time) => ("localtime", None, Some(*time)),
            Value::LocalDateTime(at) => ("localdatetime", Some(at.date()), Some(at.time())),
            _ => return None,
        };
        if !self.maybe(Feature::IsoSpelling, W::TemporalFromParts) {
            return None;
        }
        let parts =
            [date.map(|it| self.date_text(it, time.is_none())), time.map(|it| self.time_text(it))];
        let text = Vec::from_iter(parts.into_iter().flatten()).join("T");
        Some(Expr::call(name, [Expr::of(text)]))
    }

    /// Only a date that stands alone may leave out its day.
    fn date_text(&mut self, date: NaiveDate, is_alone: bool) -> String {
        let mut formats = vec!["%Y-%m-%d", "%Y%m%d", "%G-W%V-%u", "%GW%V%u", "%Y-%j", "%Y%j"];
        formats.extend((is_alone && date.day() == 1).then_some("%Y-%m"));
        formats.extend((is_alone && date.ordinal() == 1).then_some("%Y"));
        date.format(self.random.pick(&formats)).to_string()
    }

    fn time_text(&mut self, time: NaiveTime) -> String {
        let mut formats = vec!["%H:%M:%S", "%H%M%S"];
        if time.second() == 0 {
            formats.extend(["%H:%M", "%H%M"]);
            formats.extend((time.minute() == 0).then_some("%H"));
        }
        time.format(self.random.pick(&formats)).to_string()
    }

    /// A date, time or duration that a function makes of others.
    pub(super) fn temporal(&mut self, of: Type, depth: usize) -> Option<Expr> {
        let made = if of.kind == Kind::Duration {
            let ends = [self.instant(depth)?, self.instant(depth)?];
            Expr::call(self.random.pick(SPANS), ends)
        } else {
            let (_, name) = INSTANTS.into_iter().find(|(kind, _)| *kind == of.kind)?;
            match self.random.count(1, 4) {
                1 if of.kind == Kind::DateTime => self.moment(depth),
                _ => self.truncation(name, of, depth),
            }
        };
        matches!(&made, Expr::Call { name, .. } if self.dialect.functions.contains(name))
            .then_some(made)
    }

    fn instant(&mut self, depth: usize) -> Option<Expr> {
        let (kind, _) = self.random.pick(&INSTANTS);
        self.schema.has_kind(self.dialect, kind).then(|| self.expr(Type::of(kind), depth))
    }

    fn truncation(&mut self, name: &str, of: Type, depth: usize) -> Expr {
        let units = match of.kind {
            Kind::Date => DATE_UNITS,
            Kind::LocalTime | Kind::Time => TIME_UNITS,
            _ => self.random.pick(&[DATE_UNITS, TIME_UNITS]),
        };
        let arguments = [Expr::of(self.random.pick(units)), self.expr(of, depth)];
        Expr::call(&format!("{name}.truncate"), arguments)
    }

    /// A moment from a timestamp, or in another zone.
    fn moment(&mut self, depth: usize) -> Expr {
        if self.on(Feature::Map) && self.maybe(Feature::TimeZone, W::ValueInNamedZone) {
            let moment = ("datetime".into(), self.expr(Type::of(Kind::DateTime), depth));
            let zone = ("timezone".into(), Expr::of(real_values::zone(self.random)));
            return Expr::call("datetime", [Expr::Map(vec![moment, zone])]);
        }
        let count = self.expr(Type::INTEGER, depth);
        match self.random.count(0, 1) {
            0 => Expr::call("datetime.fromEpochMillis", [count]),
            _ => Expr::call(
                "datetime.fromEpoch",
                [count, Expr::of(self.random.pick(&[0, 1, 999_999_999]))],
            ),
        }
    }
}
