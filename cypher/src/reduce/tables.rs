//! Tables with fewer columns and ends, and files with less in them.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_case::{Control, Step};
use gdbfuzz_graph::{Entity, Value};
use gdbfuzz_language::without_runs;
use itertools::Itertools;

use super::script::{Line, Script, store_suggested_by};
use crate::ast::{
    ColumnDefinition, CopyFrom, NameKind, Part, TableDefinition, TableKind, Walk, rename,
};
use crate::{CsvFormat, CsvStyle, Dialect, Store, Type, parse_query};

type Rows = Vec<Vec<String>>;

/// Whether a query has a node or a relationship, and there is no table of that kind. Engines plan
/// that case apart, with faults of its own that a reduction would slip into.
pub fn lacks_any_for(text: &str, store: &Store) -> bool {
    let lacks = |entity: Entity| store.tables.iter().all(|table| table.entity() != entity);
    parse_query(text).is_ok_and(|query| {
        query.any(|part| match part {
            Part::Node(_) => lacks(Entity::Node),
            Part::Relationship(_) => lacks(Entity::Relationship),
            _ => false,
        })
    })
}

pub fn site_count(script: &Script) -> usize {
    let has_tables = script.lines.iter().any(|line| matches!(line, Line::Table(_)));
    if has_tables { 1 + script.lines.len() } else { 0 }
}

/// Site 0 takes away the columns that no statement mentions, and each other site is one line.
pub fn smaller<'a>(script: &Script<'a>, site: usize) -> Vec<Script<'a>> {
    let Some(at) = site.checked_sub(1) else { return Vec::from_iter(without_unused(script)) };
    match &script.lines[at] {
        Line::Table(line) => smaller_tables(script, at, &line.table),
        Line::Copy(line) => smaller_files(script, at, &line.copy).unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn without_unused<'a>(script: &Script<'a>) -> Option<Script<'a>> {
    let mut keys = BTreeSet::new();
    for line in script.queries() {
        rename(&mut line.query.clone(), &mut |kind, name| {
            keys.extend((kind == NameKind::Key).then(|| name.clone()))
        });
    }
    let store = store_suggested_by(&script.lines, script.dialect);
    keys.extend(store.indexes.iter().flat_map(|index| index.keys.clone()));
    let mut smaller = script.clone();
    for table in &store.tables {
        for column in table.columns.iter().filter(|column| !keys.contains(&column.name)) {
            smaller = without_column(&smaller, &table.name, &column.name).unwrap_or(smaller);
        }
    }
    (smaller.lines != script.lines).then_some(smaller)
}

fn smaller_tables<'a>(script: &Script<'a>, at: usize, table: &TableDefinition) -> Vec<Script<'a>> {
    let runs = (1..).map_while(|level| without_runs(table.ends(), level)).flatten();
    let only_one = table.ends().iter().map(|ends| vec![ends.clone()]);
    let fewer_ends = only_one.chain(runs).filter(|kept| kept != table.ends()).map(|kept| {
        let mut script = script.clone();
        if let Line::Table(line) = &mut script.lines[at]
            && let TableKind::Relationships { ends, .. } = &mut line.table.kind
        {
            *ends = kept;
        }
        script
    });
    let plainer = (0..table.columns.len()).flat_map(|column| {
        plainer_columns(&table.columns[column], script.dialect)
            .into_iter()
            .map(move |it| (column, it))
    });
    let plainer = plainer.map(|(column, plain)| {
        let mut script = script.clone();
        if let Line::Table(line) = &mut script.lines[at] {
            line.table.columns[column] = plain;
        }
        script
    });
    let columns = table.columns.iter();
    fewer_ends
        .chain(plainer)
        .chain(columns.filter_map(|it| without_column(script, &table.name, &it.name)))
        .collect()
}

/// The column without its default, and with the usual type for its values.
fn plainer_columns(column: &ColumnDefinition, dialect: &Dialect) -> Vec<ColumnDefinition> {
    let usual = dialect.column_type(column).and_then(|(of, _)| dialect.type_name(of));
    let retyped = usual.map(|type_name| ColumnDefinition { type_name, ..column.clone() });
    let all = [ColumnDefinition { default: None, ..column.clone() }].into_iter().chain(retyped);
    all.filter(|plainer| plainer != column).collect()
}

/// Takes the column out of the table, and out of the files that are copied into it.
fn without_column<'a>(script: &Script<'a>, name: &str, column: &str) -> Option<Script<'a>> {
    let mut smaller = script.clone();
    let table = smaller.tables_mut().find(|table| table.name == name)?;
    if table.primary_key() == Some(column) {
        return None;
    }
    let whole = table.clone();
    table.columns.retain(|other| other.name != column);
    for (at, line) in script.lines.iter().enumerate() {
        let Line::Copy(line) = line else { continue };
        let filled =
            line.copy.filled(&whole).filter(|_| line.copy.table == name).unwrap_or_default();
        let Some(position) = filled.iter().position(|other| other.name == column) else { continue };
        let file = File::read_by(script, at, &line.copy)?;
        let mut rows = file.rows.clone();
        for row in &mut rows {
            row.remove(row.len().checked_sub(filled.len() - position)?);
        }
        smaller.lines[file.at] = file.with(&rows, file.style);
        if let Line::Copy(line) = &mut smaller.lines[at] {
            line.copy.columns.retain(|other| other != column);
        }
    }
    Some(smaller)
}

/// Tries fewer rows, then a plainer format, and then emptier fields.
fn smaller_files<'a>(script: &Script<'a>, at: usize, copy: &CopyFrom) -> Option<Vec<Script<'a>>> {
    let file = File::read_by(script, at, copy)?;
    let File { format, style, .. } = &file;
    let (header, body) = file.rows.split_at_checked(format.header.into())?;
    let runs = (1..).map_while(|level| without_runs(body, level)).flatten();
    let fewer_rows = runs.map(|kept| file.with(&[header, &kept].concat(), *style));
    let plain = [file.with(&file.rows, CsvStyle::default())];
    let cells = (header.len()..file.rows.len()).cartesian_product(0..body.first()?.len());
    let emptier = cells.filter(|(row, at)| file.rows[*row][*at] != format.null).map(|(row, at)| {
        let mut rows = file.rows.clone();
        rows[row][at].clear();
        file.with(&rows, *style)
    });
    let lines = fewer_rows.chain(plain).chain(emptier).filter(|it| *it != script.lines[file.at]);
    let mut scripts = lines.map(|line| script.with_line(file.at, line)).collect_vec();

    let formats = [
        CsvFormat { header: false, ..format.clone() },
        CsvFormat { delimiter: ',', ..format.clone() },
        CsvFormat { escape: '"', ..format.clone() },
        CsvFormat { null: String::new(), ..format.clone() },
        CsvFormat { parallel: true, ..format.clone() },
    ];
    for plainer in formats.into_iter().filter(|plainer| plainer != format) {
        let respelt =
            |field: &String| if *field == format.null { &plainer.null } else { field }.clone();
        let rows = if plainer.header { &file.rows[..] } else { body };
        let rows: Rows = rows.iter().map(|row| row.iter().map(respelt).collect()).collect();
        let mut changed =
            script.with_line(file.at, file_line(&file.name, plainer.write(&rows, *style)));
        if let Line::Copy(line) = &mut changed.lines[at] {
            line.copy.options.retain(|(name, _)| ["from", "to"].contains(&name.as_str()));
            line.copy.options.extend(plainer.options());
        }
        scripts.push(changed);
    }
    Some(scripts)
}

/// The script with values replaced in its files, if they hold any of them. A column takes the type
/// of its new value.
pub fn replaced_in_files<'a>(
    script: &Script<'a>,
    replacements: &BTreeMap<Value, Value>,
) -> Option<Script<'a>> {
    let (mut changed, dialect) = (script.clone(), script.dialect);
    for (at, line) in script.lines.iter().enumerate() {
        let Line::Copy(line) = line else { continue };
        let file = File::read_by(script, at, &line.copy)?;
        let declared = script.lines.iter().find_map(|other| match other {
            Line::Table(it) if it.table.name == line.copy.table => Some(&it.table),
            _ => None,
        })?;
        let (filled, mut rows) = (line.copy.filled(declared)?, file.rows.clone());
        let body = rows.iter_mut().skip(file.format.header.into());
        // Fields are paired from the end, since a relationship's row begins with its ends.
        for (field, column) in body.flat_map(|row| row.iter_mut().rev().zip(filled.iter().rev())) {
            let of = dialect.column_type(column)?.0;
            let is_here = |old: &Value| file.format.field_of(old, of).as_ref() == Some(field);
            let Some((_, new)) = replacements.iter().find(|(old, _)| is_here(old)) else {
                continue;
            };
            let new_type = Type::of_value(new);
            *field = file.format.field_of(new, new_type)?;
            if new_type != of {
                let entry = dialect.column_types.iter().find(|it| Type::of(it.kind) == new_type)?;
                let table = changed.tables_mut().find(|it| it.name == declared.name)?;
                table.columns.iter_mut().find(|it| it.name == column.name)?.type_name =
                    entry.name.clone();
            }
        }
        if rows != file.rows {
            changed.lines[file.at] = file.with(&rows, file.style);
        }
    }
    (changed.lines != script.lines).then_some(changed)
}

/// A data file of the script, as the COPY after it reads it.
struct File {
    at: usize,
    name: String,
    format: CsvFormat,
    style: CsvStyle,
    rows: Rows,
}

impl File {
    fn read_by(script: &Script, copy_at: usize, copy: &CopyFrom) -> Option<File> {
        let mut earlier = script.lines[..copy_at].iter().enumerate().rev();
        let (at, text) = earlier.find_map(|(at, line)| match line.file()? {
            (name, text) if name == copy.file => Some((at, text)),
            _ => None,
        })?;
        let format = CsvFormat::of(copy)?;
        let style = CsvStyle {
            quotes_all: text.starts_with('"'),
            crlf: text.contains("\r\n"),
            lacks_last_line_end: !text.ends_with('\n'),
        };
        Some(File { at, name: copy.file.clone(), rows: format.read(text)?, format, style })
    }

    fn with(&self, rows: &[Vec<String>], style: CsvStyle) -> Line {
        file_line(&self.name, self.format.write(rows, style))
    }
}

fn file_line(name: &str, text: String) -> Line {
    Line::Other(Step::from(Control::File { name: name.into(), text }))
}
