//! Expected rows that stand in a file of their own.

use std::path::Path;

use super::answer::exact_row;
use super::source::without_mark;
use crate::{Answer, Notation};

/// Kuzu's own files have bars. Spreadsheets write the others, by their locale.
const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];

pub fn parse(path: &Path, text: &str, count: usize, notation: Notation) -> Result<Answer, String> {
    let text = without_mark(text);
    let is_table =
        |kind: &std::ffi::OsStr| ["csv", "tsv"].iter().any(|it| kind.eq_ignore_ascii_case(it));
    if path.extension().is_some_and(is_table) {
        let is_blank = |row: &Vec<String>| row.iter().all(|cell| cell.trim().is_empty());
        return fitted(cells(text)?, count, is_blank, vec![String::new()]).map(Answer::Cells);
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

/// The separator is the first that parts every row into the same number of cells, above one.
fn cells(text: &str) -> Result<Vec<Vec<String>>, String> {
    let read = |separator: u8| {
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.has_headers(false).delimiter(separator).from_reader(text.as_bytes());
        reader.into_deserialize::<Vec<String>>().collect::<Result<Vec<_>, _>>()
    };
    let is_parted = |rows: &Vec<Vec<String>>| rows.first().is_some_and(|row| row.len() > 1);
    let mut readings = SEPARATORS.into_iter().filter_map(|separator| read(separator).ok());
    readings.find(is_parted).map_or_else(|| read(b'|').map_err(|error| error.to_string()), Ok)
}
