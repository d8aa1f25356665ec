//! LOAD CSV, of the files on which all engines agree.

use std::rc::Rc;

use itertools::Itertools;

use super::val::Val;
use super::{Eval, Row, Run, unsupported};
use crate::CsvFormat;
use crate::ast::Expr;

impl<'q> Run<'q> {
    pub(super) fn load_csv(
        &mut self,
        (has_headers, url, variable): (bool, &'q Expr, &'q str),
        rows: Vec<Row<'q>>,
    ) -> Eval<Vec<Row<'q>>> {
        // An engine may open the file though no row comes to it.
        let files = self.files.iter();
        let mut named = files.filter(|(name, _)| *url == Expr::of(CsvFormat::url(name)));
        let Some(lines) = named.next().and_then(|(_, text)| lines(text, has_headers)) else {
            return unsupported("LOAD CSV of this file");
        };
        let mut output = Vec::new();
        for (row, line) in rows.iter().cartesian_product(&lines) {
            let next = row.iter().cloned().chain([(variable, line.clone())]).collect();
            self.push_row(&mut output, next)?;
        }
        Ok(output)
    }
}

fn lines(text: &str, has_headers: bool) -> Option<Vec<Val>> {
    let rows = CsvFormat::default().read(text)?;
    if !rows.iter().flatten().all(|field| CsvFormat::is_read_alike(field)) {
        return None;
    }
    let values =
        |row: &Vec<String>| row.iter().map(|field| Val::from(field.as_str())).collect_vec();
    if !has_headers {
        return Some(rows.iter().map(|row| Val::list(values(row))).collect());
    }
    let (names, rows) = rows.split_first().filter(|(names, _)| names.iter().all_unique())?;
    let map = |row| Val::Map(Rc::new(names.iter().cloned().zip(values(row)).collect()));
    Some(rows.iter().map(map).collect())
}
