//! Reads a file into cases, a directive at a time.

mod answer;
mod answer_file;
mod check;
mod reuse;
mod statement;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gdbfuzz_graph::Parameters;

use check::OpenCheck;
use reuse::Frame;
use variables::Variables;

use super::directive::{Directive, Role};
use super::lines::{take_name, text, whole};
use super::source::{Lines, Span};
use super::{condition, control, header};
use crate::dataset::{inside_a_string, schema};
use crate::readable::Readable;
use crate::suite::Syntax;
use crate::{
    Case, Comparison, Condition, Control, Place, Statement, Step, Suite, TestCase, TestFile,
    Transaction,
};

const ROOT_VARIABLE: &str = "KUZU_ROOT_DIRECTORY";
/// Kuzu's runner fills these in from its build or its environment, which a case file must not read.
const FOREIGN_VARIABLES: [&str; 7] =
    ["KUZU_VERSION", "RUN_ID", "OLLAMA_URL", "AWS_S3_", "AZURE_", "GCS_", "UW_S3_"];

/// An error is its cause. Unless `failed_at` says otherwise, it is about the line read last.
#[derive(Default)]
struct Parser {
    root: PathBuf,
    readable: Readable,
    engines: Vec<(String, Place)>,
    variables: Variables,
    blocks: BTreeMap<String, Span>,
    frames: Vec<Frame>,
    included: Vec<PathBuf>,
    cases: Vec<TestCase>,
    /// Whether steps still go to the last case.
    is_in_case: bool,
    check: Option<OpenCheck>,
    /// The names of the connections that the case has created.
    connections: BTreeSet<String>,
    /// What was asked for just before a statement.
    comparison: Option<Comparison>,
    header_conditions: Vec<Condition>,
    failed_at: Option<Place>,
}

pub fn parse(
    path: &Path,
    text: &str,
    root: PathBuf,
    readable: Readable,
) -> Result<TestFile, (Place, String)> {
    let whole = Span::of(path, text, Syntax::Kuzu);
    let mut lines = whole.lines();
    let heading = header::parse(&mut lines).map_err(|cause| (lines.place(), cause))?;
    let mut parser = Parser {
        root,
        readable,
        engines: heading.engines,
        header_conditions: heading.conditions,
        ..Parser::default()
    };
    let frame = Frame::File(path.canonicalize().unwrap_or_else(|_| path.into()));
    let read = parser.within(frame, &lines.remainder()).and_then(|()| parser.end_case());
    read.map_err(|cause| (parser.failed_at.take().unwrap_or(lines.place()), cause))?;
    let Parser { root, readable, engines, cases, included, .. } = parser;
    if cases.is_empty() {
        return Err((lines.place(), "the file has no -CASE, and so checks nothing".into()));
    }
    Ok(TestFile {
        header: heading.header,
        suite: Suite { root, readable, ..heading.suite },
        cases,
        included,
        engines,
    })
}

impl Parser {
    fn body(&mut self, span: &Span) -> Result<(), String> {
        let mut lines = span.lines();
        self.directives(&mut lines).inspect_err(|_| self.fail_at(lines.place()))
    }

    /// The innermost place is the first to be told.
    fn fail_at(&mut self, place: Place) {
        self.failed_at.get_or_insert(place);
    }

    fn directives(&mut self, lines: &mut Lines) -> Result<(), String> {
        while let Some((directive, argument)) = lines.next_directive()? {
            let role = directive.role();
            let takes_comparison = role == Role::Comparison
                || matches!(directive, Directive::Statement | Directive::Query);
            if !takes_comparison {
                self.drop_comparison(lines.syntax)?;
            }
            match role {
                Role::Header => {
                    return Err(format!("-{directive} belongs in the header, above the --"));
                }
                Role::Case => self.open(directive, argument, lines)?,
                Role::Step => self.step(directive, argument, lines)?,
                Role::Modifier => {
                    return Err(format!(
                        "-{directive} belongs between a -STATEMENT and its result"
                    ));
                }
                Role::Comparison => self.compare(directive, argument)?,
                Role::Reuse => self.reuse(directive, argument, lines)?,
                Role::InCheck => self.check_line(directive, argument, lines)?,
                Role::Condition => self.condition(directive, argument, lines)?,
            }
        }
        self.drop_comparison(lines.syntax)
    }

    fn drop_comparison(&mut self, syntax: Syntax) -> Result<(), String> {
        match self.comparison.take() {
            Some(_) if syntax != Syntax::Kuzu => {
                Err("-CHECK_ORDER and its like belong just before a statement or its result".into())
            }
            _ => Ok(()),
        }
    }

    fn open(&mut self, directive: Directive, argument: &str, lines: &Lines) -> Result<(), String> {
        let name = match argument.starts_with('\'') {
            true => text(argument)?,
            false => text(&self.expand_row(argument, lines.syntax)?)?,
        };
        self.end_check()?;
        if directive == Directive::Check {
            self.case()?;
            self.check = Some(OpenCheck::new(name, lines.place()));
            return Ok(());
        }
        self.end_case()?;
        self.connections.clear();
        self.is_in_case = true;
        self.cases.push(TestCase {
            case: Case { name, steps: Vec::new() },
            place: lines.place(),
            places: Vec::new(),
            conditions: self.header_conditions.clone(),
            flaw: None,
        });
        Ok(())
    }

    fn end_check(&mut self) -> Result<(), String> {
        self.check.take().map_or(Ok(()), |open| self.add(open.check.into(), open.place))
    }

    fn end_case(&mut self) -> Result<(), String> {
        self.end_check()?;
        self.is_in_case = false;
        Ok(())
    }

    fn case(&mut self) -> Result<&mut TestCase, String> {
        let case = self.cases.last_mut().filter(|_| self.is_in_case);
        case.ok_or_else(|| "expected -CASE and a name before the first step".into())
    }

    fn add(&mut self, step: Step, place: Place) -> Result<(), String> {
        if let Some(open) = &mut self.check {
            if step.is_experimental() {
                return Err("-REPLICAS, -CLIENTS, -EFFECT and -HEAL belong outside a -CHECK".into());
            }
            return open.add(step);
        }
        let case = self.case()?;
        case.case.steps.push(step);
        case.places.push(place);
        Ok(())
    }

    fn condition(
        &mut self,
        directive: Directive,
        argument: &str,
        lines: &Lines,
    ) -> Result<(), String> {
        let Some(condition) = condition::parse(directive, argument)? else { return Ok(()) };
        self.engines.extend(condition::engine_names(&condition, lines));
        let misplaced = |_| format!("-{directive} belongs in the header, or after a -CASE");
        self.case().map_err(misplaced)?.conditions.push(condition);
        Ok(())
    }

    /// A file that is missing fails its case, and leaves the others to run.
    fn or_flaw<T>(
        &mut self,
        result: Result<T, String>,
        lines: &Lines,
    ) -> Result<Option<T>, String> {
        if let Err(cause) = &result {
            self.case()?.flaw.get_or_insert(format!("{}: {cause}", lines.place()));
        }
        Ok(result.ok())
    }

    fn step(
        &mut self,
        directive: Directive,
        argument: &str,
        lines: &mut Lines,
    ) -> Result<(), String> {
        use Directive::*;
        let transaction = |it: Transaction| {
            Step::from(self::Statement::write(it.statement().into(), self::Parameters::new()))
        };
        let bare = |step: Step| whole(argument, |_| Ok(step));
        self.case()?;
        let step = match directive {
            Statement | Query => return self.statement(directive, argument, lines),
            BatchStatements => return self.batch(argument, lines),
            CreateConnection => {
                self.connections.insert(whole(argument, take_name)?);
                return Ok(());
            }
            CreateDatasetSchema => {
                let steps = self
                    .or_flaw(schema(&self.root, &self.readable, &text(argument)?), lines)?
                    .unwrap_or_default();
                self.variables.charge(steps.iter().map(|step| step.to_string().len()).sum())?;
                return steps.into_iter().try_for_each(|step| self.add(step, lines.place()));
            }
            Clear => bare(Step::Clear)?,
            Reset => bare(Step::Reset)?,
            AwaitIndexes => bare(Step::AwaitIndexes)?,
            BeginWriteTransaction => bare(transaction(Transaction::Begin))?,
            BeginReadOnlyTransaction => bare(transaction(Transaction::BeginReadOnly))?,
            Commit => bare(transaction(Transaction::Commit))?,
            Rollback => bare(transaction(Transaction::Rollback))?,
            Log | Name if lines.syntax == Syntax::Kuzu => {
                Control::Log(self.expand_row(argument, lines.syntax)?).into()
            }
            _ => control::parse(directive, &self.expand_row(argument, lines.syntax)?)?.into(),
        };
        self.add(step, lines.place())
    }

    /// For rows and other arguments. A name that is not set stays, and so fails where it is used.
    fn expand_row(&mut self, text: &str, syntax: Syntax) -> Result<String, String> {
        let root = &self.root;
        self.variables
            .expand(text, |name| Ok(built_in(name, root).filter(|_| syntax == Syntax::Kuzu)))
    }

    /// For messages and the values of variables.
    fn expand_value(&mut self, text: &str, syntax: Syntax) -> Result<String, String> {
        self.expand_with(text, syntax, |path| path)
    }

    /// Paths stand in string literals there.
    fn expand_statement(&mut self, text: &str, syntax: Syntax) -> Result<String, String> {
        self.expand_with(text, syntax, |path| inside_a_string(&path))
    }

    fn expand_with(
        &mut self,
        text: &str,
        syntax: Syntax,
        quote: fn(String) -> String,
    ) -> Result<String, String> {
        let (root, mut foreign) = (&self.root, None);
        let expanded = self.variables.expand(text, |name| match built_in(name, root) {
            // In format 1, such text stands for itself.
            _ if syntax == Syntax::Gdbfuzz(1) => Ok(None),
            Some(path) => Ok(Some(quote(path))),
            None if name == "count" && text.to_ascii_uppercase().starts_with("REPEAT") => Ok(None),
            None if FOREIGN_VARIABLES.iter().any(|prefix| name.starts_with(prefix)) => {
                foreign = Some(Condition::Unsupported(format!("${{{name}}}")));
                Ok(None)
            }
            None => Err(format!("no -SET, -DEFINE or -LOOP above gives ${{{name}}} a value")),
        })?;
        if let Some(condition) = foreign {
            self.case()?.conditions.push(condition);
        }
        Ok(expanded)
    }
}

/// The engine works in a folder of its own, to which relative paths lead.
fn built_in(name: &str, root: &Path) -> Option<String> {
    match name {
        ROOT_VARIABLE => Some(root.to_string_lossy().into()),
        "DATABASE_PATH" => Some(".".into()),
        "KUZU_EXPORT_DB_DIRECTORY" => Some("export_db".into()),
        _ => None,
    }
}
