//! Expected rows that stand in a file of their own.

use std::path::Path;

use itertools::Itertools;

use crate::format::lines::exact_row;
use crate::text::without_mark;
use crate::{Answer, Notation};

/// Kuzu's own files have bars. Spreadsheets write the others, by their locale.
const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];

pub fn parse(path: &Path, text: &str, count: usize, notation: Notation) -> Result<Answer, String> {
    let text = without_mark(text);
    let is_table =
        |kind: &std::ffi::OsStr| ["csv", "tsv"].iter().any(|it| kind.eq_ignore_ascii_case(it));
    if path.extension().is_some_and(is_table) {
        let mut rows = cells(text, count)?;
        if rows.iter().filter(|row| !is_blank(row)).count() == count {
            rows.retain(|row| !is_blank(row));
        }
        return fitted(rows, count, |row| is_blank(row), vec![String::new()]).map(Answer::Cells);
    }
    let lines = fitted(text.lines().map(str::trim_end).collect(), count, |it| it.is_empty(), "")?;
    let row = |line: &str| match notation {
        Notation::Exact => exact_row(line),
        Notation::Kuzu => Ok(vec![line.into()]),
    };
    lines.into_iter().map(row).collect::<Result<_, _>>().map(Answer::Rows)
}

/// Blank rows at the end come and go as a file is saved. `count` says how many are meant.
fn fitted<T>(
    mut rows: Vec<T>,
    count: usize,
    is_blank: impl Fn(&T) -> bool,
    blank: T,
) -> Result<Vec<T>, String> {
    while rows.len() > count && rows.last().is_some_and(&is_blank) {
        rows.pop();
    }
    if rows.len() + 1 == count && !rows.is_empty() {
        rows.push(blank);
    }
    match rows.len() {
        found if found == count => Ok(rows),
        found if found == count + 1 => Err(format!(
            "it has {found} rows, and not the {count} announced: if the first names the columns, \
             count it and add -CHECK_COLUMN_NAMES"
        )),
        found => Err(format!("it has {found} rows, and not the {count} announced")),
    }
}

/// Unless a first line `sep=` names it, the separator is the first that parts every row into the
/// same number of cells, above one.
fn cells(text: &str, count: usize) -> Result<Vec<Vec<String>>, String> {
    let read = |text: &str, separator: u8| {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(separator);
        let rows = reader.from_reader(text.as_bytes()).into_deserialize::<Vec<String>>();
        rows.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())
    };
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    if let Some([separator]) = first.trim_end_matches('\r').strip_prefix("sep=").map(str::as_bytes)
    {
        return read(rest, *separator);
    }
    for separator in SEPARATORS {
        let rows = read(text, separator)?;
        let mut widths = rows.iter().filter(|row| !is_blank(row)).map(Vec::len);
        if widths.all_equal_value().is_ok_and(|width| width > 1) {
            return Ok(rows);
        }
    }
    // In a single column a null is a blank line, which a CSV reader passes over.
    match read(text, b'|')? {
        rows if rows.len() < count && !text.contains('"') => {
            Ok(text.lines().map(|line| vec![line.into()]).collect())
        }
        rows => Ok(rows),
    }
}

fn is_blank(row: &[String]) -> bool {
    row.iter().all(|cell| cell.trim().is_empty())
}
