//! ISO 8601 dates and times, read into the fields that the constructors also take as a map.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

pub(super) type Fields = BTreeMap<String, i64>;

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{})$", pattern.replace(r"\d", "[0-9]"))).expect("a fixed pattern")
}

static DATES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"(?:-?(?<month>\d\d)(?:-?(?<day>\d\d))?)?",
        r"-?W(?<week>\d\d)(?:-?(?<dayOfWeek>\d))?",
        r"-?Q(?<quarter>\d)(?:-?(?<dayOfQuarter>\d\d))?",
        r"-?(?<ordinalDay>\d{3})",
    ]
    .map(|rest| whole(&format!(r"(?<year>\d{{4}}|[+-]\d{{4,9}}\b){rest}")))
});

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        r"(?<hour>\d\d)(?::?(?<minute>\d\d)(?::?(?<second>\d\d)(?:[.,](?<nanosecond>\d{1,9}))?)?)?",
    )
});

static OFFSET: LazyLock<Regex> =
    LazyLock::new(|| whole(r"[+-](?<hour>\d\d)(?::?(?<minute>\d\d)(?::?(?<second>\d\d))?)?"));

fn fields(regex: &Regex, text: &str) -> Option<Fields> {
    let captures = regex.captures(text)?;
    let field = |name: &str| {
        let digits = captures.name(name)?.as_str();
        let value =
            if name == "nanosecond" { format!("{digits:0<9}").parse() } else { digits.parse() };
        Some((name.to_string(), value.ok()?))
    };
    Some(regex.capture_names().flatten().filter_map(field).collect())
}

pub(super) fn date(text: &str) -> Option<Fields> {
    DATES.iter().find_map(|regex| fields(regex, text))
}

/// The fields of a time, and the text of its offset.
pub(super) fn time(text: &str) -> Option<(Fields, Option<&str>)> {
    let (clock, offset) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    Some((fields(&TIME, clock)?, Some(offset).filter(|offset| !offset.is_empty())))
}

/// In seconds.
pub(super) fn offset(text: &str) -> Option<i32> {
    if text == "Z" {
        return Some(0);
    }
    let fields = fields(&OFFSET, text)?;
    let [hours, minutes, seconds] =
        ["hour", "minute", "second"].map(|key| *fields.get(key).unwrap_or(&0) as i32);
    let size = hours * 3600 + minutes * 60 + seconds;
    let is_valid = size <= 18 * 3600 && minutes < 60 && seconds < 60;
    is_valid.then_some(if text.starts_with('-') { -size } else { size })
}
