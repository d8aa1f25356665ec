//! `gdbfuzz export`: prints a finding as a test in Kuzu's own notation, for that project's suite.

use std::path::Path;

use anyhow::{bail, ensure};
use gdbfuzz_campaign::evidence::check_of;
use gdbfuzz_campaign::exit::Usage;
use gdbfuzz_campaign::targets::EngineChoice;
use gdbfuzz_case::{
    Answer, Case, Check, Control, Input, Notation, Relation, Setting, Side, Statement, Step, Term,
    Tolerance, kuzu_line, kuzu_result,
};
use gdbfuzz_findings::text::clip;
use gdbfuzz_graph::notation::is_inert;
use gdbfuzz_graph::{Row, Value};
use gdbfuzz_language::{Judges, Language, Scenario};
use itertools::Itertools;

/// `finding` is a finding's folder or a case file.
pub fn export(finding: &Path, engines: &EngineChoice) -> anyhow::Result<String> {
    let path = if finding.is_dir() { finding.join("case.test") } else { finding.into() };
    let Input::Cases(file) = Input::read(&path)? else {
        bail!(Usage("plain statements expect nothing: make a finding of them with reduce".into()));
    };
    let targets = engines.targets(&file.header)?;
    ensure!(
        targets.main.dialect().cypher().is_some(),
        Usage("Kuzu's suite is in Cypher, and this finding is not".into())
    );
    let language = targets.tester()?;
    let mut export = Export {
        language: &*language,
        lines: vec!["-DATASET CSV empty".into(), String::new(), "--".into()],
        setup: Vec::new(),
        cases: 0,
        has_results: false,
    };
    file.cases.iter().try_for_each(|case| export.case(case))?;
    let mut steps = file.cases.iter().flat_map(|case| &case.steps);
    ensure!(
        export.has_results || !steps.any(|step| matches!(step, Step::Check(it) if !it.is_guard())),
        "the test would check nothing: the right rows are not known, or hold what Kuzu prints with \
         internal ids or in an open order. `gdbfuzz test` runs the case file as it is"
    );
    Ok(export.lines.join("\n"))
}

struct Export<'a> {
    language: &'a dyn Language,
    lines: Vec<String>,
    /// The steps of the case so far that left something behind.
    setup: Vec<Step>,
    cases: usize,
    has_results: bool,
}

/// The rows that a statement must return.
struct Known {
    rows: Vec<Row>,
    in_order: bool,
    tolerance: Tolerance,
}

impl Export<'_> {
    fn case(&mut self, case: &Case) -> anyhow::Result<()> {
        self.begin(&case.name);
        for step in &case.steps {
            let check = check_of(step);
            for part in step.parts() {
                match part {
                    Step::Statement(statement) if statement.side == Side::Against => {}
                    Step::Statement(statement) => self.statement(statement, check)?,
                    Step::Clear => self.plain(self.language.clear_statement())?,
                    Step::Reset => self.begin(&case.name),
                    Step::Control(control) => self.control(control)?,
                    Step::AwaitIndexes | Step::Check(_) => {}
                }
                if !part.only_reads() && *part != Step::Reset {
                    self.setup.push(part.clone());
                }
            }
        }
        Ok(())
    }

    /// Kuzu's runner takes only letters, digits and `_` in a name, and joins cases that share one.
    fn begin(&mut self, name: &str) {
        if self.lines.last().is_some_and(|line| line.starts_with("-CASE")) {
            return;
        }
        self.setup.clear();
        self.cases += 1;
        let name = name.replace(|each: char| !each.is_ascii_alphanumeric(), "_");
        self.lines.extend([String::new(), format!("-CASE {name}_{}", self.cases)]);
    }

    fn control(&mut self, control: &Control) -> anyhow::Result<()> {
        match control {
            Control::Set(Setting::Threads(count)) => return self.plain(&format!("CALL threads={count}")),
            Control::Set(Setting::Timeout(time)) => {
                return self.plain(&format!("CALL timeout={}", time.as_millis()));
            }
            Control::Set(Setting::Option(option)) => return self.plain(&format!("CALL {option}")),
Control::Renew => self.lines.push("-IMPORT_DATABASE \"${KUZU_EXPORT_DB_DIRECTORY}\"".into()),
            Control::Reopen => self.lines.push("-RELOADDB".into()),
            Control::Log(_) => {}
            Control::CheckStore => {
                return Err(Usage("Kuzu's runner has no consistency checker".into()).into());
            }
            Control::Replicas(_) | Control::Clients(_) | Control::Effect(_) | Control::Heal => {
                return Err(Usage("Kuzu's runner cannot run a fault experiment".into()).into());
            }
            Control::File { .. } | Control::Set(Setting::BufferPool(_)) => self.lines.extend([
                "# Only gdbfuzz reads the next line. For Kuzu's runner, move it to dataset/ or the header.".into(),
                control.to_string().trim_end().into(),
            ]),
        }
        Ok(())
    }

    fn plain(&mut self, text: &str) -> anyhow::Result<()> {
        self.statement(&Statement::write(text.into(), Default::default()), None)
    }

    fn statement(&mut self, statement: &Statement, check: Option<&Check>) -> anyhow::Result<()> {
        let text = match statement.parameters.is_empty() {
            true => statement.text.clone(),
            false => self.language.without_parameters(statement),
        };
        // It has no quoting, and joins the lines of a statement into one.
        let breaks_a_line = |it: char| it.is_control() || (it.is_whitespace() && !is_inert(it));
        let has_comment_inside = text.lines().rev().skip(1).any(|line| line.contains("//"));
        ensure!(
            !text.contains("${")
                && !has_comment_inside
                && !text.lines().any(|line| line.trim().contains(breaks_a_line)),
            "Kuzu's format has no way to write the statement {:?}",
            clip(&text, 200)
        );
        let mut prefix = String::new();
        if let Some(name) = &statement.connection {
            let name = name
                .trim_start_matches("conn")
                .replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            self.lines.push(format!("-CREATE_CONNECTION conn{name}"));
            prefix = format!("[conn{name}] ");
        }
        if !statement.parameters.is_empty() {
            self.lines.push("# Its parameters are written out, as Kuzu's runner has none.".into());
        }
        self.lines.push(format!("-STATEMENT {prefix}{}", text.lines().map(str::trim).join(" ")));
        let result = self.result(statement, check);
        self.has_results |= result.is_some();
        self.lines.extend(result.unwrap_or_else(|| vec!["---- ok".into()]));
        Ok(())
    }

    fn result(&self, statement: &Statement, check: Option<&Check>) -> Option<Vec<String>> {
        if let Some(expected) = &statement.expected {
            let comparison = expected.comparison;
            let is_portable = |answer: &Answer| match answer {
                Answer::Ok | Answer::Error { phase: None, .. } => true,
                Answer::Rows(_) | Answer::Hash { .. } => comparison.notation == Notation::Kuzu,
                _ => false,
            };
            let written = |answer| kuzu_result(answer).filter(|_| is_portable(answer));
            let results: Option<Vec<_>> = expected.answers.iter().map(written).collect();
            return Some(
                [comparison.directives().map(String::from).collect(), results?.concat()].concat(),
            );
        }
        let name = statement.name.as_ref()?;
        let Known { rows, in_order, tolerance } =
            known_rows(check?, name).or_else(|| self.by_the_evaluator(statement))?;
        let is_fixed = |value| has_one_spelling(value, tolerance);
        rows.iter().flatten().all(is_fixed).then_some(())?;
        let rows = rows.iter().map(|row| vec![kuzu_line(row).into()]).collect();
        let order = in_order.then(|| "-CHECK_ORDER".to_string());
        Some(order.into_iter().chain(kuzu_result(&Answer::Rows(rows))?).collect())
    }

    /// A relation between results says that one of them is wrong, but not what it should be.
    fn by_the_evaluator(&self, statement: &Statement) -> Option<Known> {
        let subject = Statement { name: None, ..statement.clone() };
        let checks = self
            .language
            .derive(&Scenario { setup: self.setup.clone(), subject }, &Judges::Evaluator);
        checks.iter().find_map(|check| known_rows(check, check.statements().next()?.name.as_ref()?))
    }
}

fn known_rows(check: &Check, name: &str) -> Option<Known> {
    check.expectations.iter().find_map(|relation| {
        let (Relation::Equal(Term::Named(left), Term::Named(right))
        | Relation::Sequence(Term::Named(left), Term::Named(right))) = relation
        else {
            return None;
        };
        let other = [(left, right), (right, left)].into_iter().find(|(it, _)| *it == name)?.1;
        let (_, rows) = check.tables.iter().find(|(table, _)| table == other)?;
        let in_order = matches!(relation, Relation::Sequence(..));
        Some(Known { rows: rows.clone(), in_order, tolerance: check.tolerance })
    })
}

/// Kuzu prints elements with their internal ids, and the fields of a map in the order of the query.
fn has_one_spelling(value: &Value, tolerance: Tolerance) -> bool {
    match value {
        Value::Node(_) | Value::Relationship(_) | Value::Path(_) => false,
        Value::Map(entries) => {
            entries.len() <= 1 && entries.values().all(|it| has_one_spelling(it, tolerance))
        }
        Value::List(items) => {
            (!tolerance.list_order || items.iter().all_equal())
                && items.iter().all(|it| has_one_spelling(it, tolerance))
        }
        _ => true,
    }
}
