//! A scenario with its statements parsed.

use gdbfuzz_case::{Control, Statement, Step, Transaction};
use gdbfuzz_graph::{Index, Parameters};
use gdbfuzz_language::Scenario;

use crate::ast::{self, Clause, CopyFrom, Expr, Part, Query, TableDefinition, Walk};
use crate::{Dialect, Options, Store, parse, parse_query, shrink};

#[derive(Clone)]
pub struct Script<'a> {
    /// The setup, and then the subject.
    pub lines: Vec<Line>,
    pub dialect: &'a Dialect,
}

#[derive(Clone, PartialEq)]
pub enum Line {
    Query(QueryLine),
    Index(IndexLine),
    Table(TableLine),
    Copy(CopyLine),
    Other(Step),
}

#[derive(Clone, PartialEq)]
pub struct QueryLine {
    /// The words that choose a runtime or a plan, if there are any, with a space after them.
    pub prefix: String,
    pub query: Query,
    pub parameters: Parameters,
    /// What was read. Its text is kept for as long as the query is not changed.
    sent: Statement,
    parsed: Option<Query>,
}

#[derive(Clone, PartialEq)]
pub struct IndexLine {
    pub creates: bool,
    pub index: Index,
    sent: Statement,
    parsed: Option<Index>,
}

#[derive(Clone, PartialEq)]
pub struct TableLine {
    pub table: TableDefinition,
    sent: Statement,
}

#[derive(Clone, PartialEq)]
pub struct CopyLine {
    pub copy: CopyFrom,
    sent: Statement,
}

impl<'a> Script<'a> {
    pub fn read(scenario: &Scenario, dialect: &'a Dialect) -> Script<'a> {
        let steps = [&scenario.setup[..], &[scenario.subject.clone().into()]].concat();
        Script { lines: Line::read_all(&steps, dialect), dialect }
    }

    /// This is `None` if the dialect cannot spell one of the indexes.
    pub fn scenario(&self) -> Option<Scenario> {
        let mut setup =
            self.lines.iter().map(|line| line.step(self.dialect)).collect::<Option<Vec<_>>>()?;
        let Step::Statement(subject) = setup.pop()? else { return None };
        Some(Scenario { setup, subject })
    }

    pub fn subject_at(&self) -> usize {
        self.lines.len() - 1
    }

    pub fn with_line(&self, at: usize, line: Line) -> Script<'a> {
        let mut script = self.clone();
        script.lines[at] = line;
        script
    }

    pub fn queries(&self) -> impl Iterator<Item = &QueryLine> {
        self.lines.iter().filter_map(|line| match line {
            Line::Query(line) => Some(line),
            _ => None,
        })
    }

    pub fn queries_mut(&mut self) -> impl Iterator<Item = &mut QueryLine> {
        self.lines.iter_mut().filter_map(|line| match line {
            Line::Query(line) => Some(line),
            _ => None,
        })
    }

    pub fn tables_mut(&mut self) -> impl Iterator<Item = &mut TableDefinition> {
        self.lines.iter_mut().filter_map(|line| match line {
            Line::Table(line) => Some(&mut line.table),
            _ => None,
        })
    }
}

/// The database after `lines`, leaving out those that the evaluator cannot run. It only suggests
/// candidates, and each of those is judged afresh.
pub fn store_suggested_by(lines: &[Line], dialect: &Dialect) -> Store {
    let mut store = Store::default();
    let cleared = lines.iter().rposition(|line| matches!(line, Line::Other(Step::Clear)));
    let mut before_transaction = None;
    for (at, line) in lines.iter().enumerate() {
        match line {
            Line::Other(step) if let Some(action) = step.transaction() => {
                match (action, before_transaction.take()) {
                    (Transaction::Begin, _) => before_transaction = Some(store.clone()),
                    (Transaction::Rollback, Some(before)) => store = before,
                    _ => {}
                }
            }
            Line::Query(QueryLine { query, parameters, .. })
                if Some(at) > cleared && query.writes() =>
            {
                let answer =
                    crate::evaluate(query, &store, parameters, dialect, Options::default());
                if let Some(graph) = answer.ok().and_then(|answer| answer.graph) {
                    store.graph = graph;
                }
            }
            Line::Index(IndexLine { creates, index, .. }) => {
                store.indexes.retain(|other| other != index);
                store.indexes.extend(creates.then(|| index.clone()));
            }
            Line::Table(line) => drop(store.declare(line.table.clone())),
            Line::Copy(line) if Some(at) > cleared => {
                store.graph = store.copied(&line.copy, dialect).unwrap_or(store.graph);
            }
            Line::Other(Step::Reset) => store = Store::default(),
            Line::Other(Step::Statement(it))
                if matches!(parse(&it.text), Ok(ast::Statement::AlterTable(..))) =>
            {
                drop(store.run(&it.text, &it.parameters, dialect, Options::default()))
            }
            other => {
                store.files.extend(other.file().map(|(name, text)| (name.into(), text.into())))
            }
        }
    }
    store
}

impl Line {
    pub fn of_statement(statement: &Statement, dialect: &Dialect) -> Line {
        Line::read(&statement.clone().into(), dialect, &mut Store::default())
    }

    pub fn read_all(steps: &[Step], dialect: &Dialect) -> Vec<Line> {
        let mut indexes = Store::default();
        steps.iter().map(|step| Line::read(step, dialect, &mut indexes)).collect()
    }

    /// An index statement is known by what it does to `indexes`, since each dialect spells its own.
    pub fn read(step: &Step, dialect: &Dialect, indexes: &mut Store) -> Line {
        let Step::Statement(statement) = step else {
            if *step == Step::Reset {
                *indexes = Store::default();
            }
            return Line::Other(step.clone());
        };
        let prefix = dialect.prefix_of(&statement.text);
        let text = statement.text[prefix.map_or(0, String::len)..].trim_start();
        if let Ok(query) = parse_query(text) {
            // The dialect puts these words back itself, for as long as the query needs them.
            let prefix =
                prefix.filter(|it| **it != dialect.prefixed.words || !dialect.needs_prefix(&query));
            return Line::Query(QueryLine {
                prefix: prefix.map_or(String::new(), |prefix| format!("{} ", prefix.trim_end())),
                parsed: Some(query.clone()),
                query,
                parameters: statement.parameters.clone(),
                sent: statement.clone(),
            });
        }
        let before = indexes.indexes.clone();
        let ran = indexes.run(text, &statement.parameters, dialect, Options::default()).is_ok();
        let made = indexes.indexes.iter().find(|index| !before.contains(index));
        let dropped = before.iter().find(|index| !indexes.indexes.contains(index));
        let (creates, index) = match (made, dropped, parse(text)) {
            (Some(index), ..) if ran => (true, index.clone()),
            (_, Some(index), _) if ran => (false, index.clone()),
            (.., Ok(ast::Statement::DropIndex(index))) => (false, index),
            (.., Ok(ast::Statement::CreateTable(table))) => {
                return Line::Table(TableLine { table, sent: statement.clone() });
            }
            (.., Ok(ast::Statement::Copy(copy))) => {
                return Line::Copy(CopyLine { copy, sent: statement.clone() });
            }
            _ => return Line::Other(step.clone()),
        };
        Line::Index(IndexLine {
            creates,
            parsed: Some(index.clone()),
            index,
            sent: statement.clone(),
        })
    }

    /// A write that goes wherever `like` goes.
    pub fn of_query(query: Query, like: &Statement) -> Line {
        let sent = Statement { writes: true, side: like.side, ..Statement::default() };
        Line::Query(QueryLine {
            prefix: String::new(),
            query,
            parameters: Parameters::new(),
            sent,
            parsed: None,
        })
    }

    pub fn of_index(index: Index, like: &Statement) -> Line {
        let sent = Statement { writes: true, side: like.side, ..Statement::default() };
        Line::Index(IndexLine { creates: true, index, sent, parsed: None })
    }

    pub fn sent(&self) -> Option<&Statement> {
        match self {
            Line::Query(QueryLine { sent, .. })
            | Line::Index(IndexLine { sent, .. })
            | Line::Table(TableLine { sent, .. })
            | Line::Copy(CopyLine { sent, .. })
            | Line::Other(Step::Statement(sent)) => Some(sent),
            Line::Other(_) => None,
        }
    }

    /// The name and the text of a data file.
    pub fn file(&self) -> Option<(&str, &str)> {
        match self {
            Line::Other(Step::Control(Control::File { name, text })) => Some((name, text)),
            _ => None,
        }
    }

    fn step(&self, dialect: &Dialect) -> Option<Step> {
        Some(match self {
            Line::Query(line) => line.statement(dialect).into(),
            Line::Index(IndexLine { index, parsed, sent, .. })
                if parsed.as_ref() == Some(index) =>
            {
                sent.clone().into()
            }
            Line::Index(IndexLine { creates, index, sent, .. }) => {
                let text =
                    if *creates { dialect.create_index(index) } else { dialect.drop_index(index) }?;
                Statement { text, ..sent.clone() }.into()
            }
            Line::Table(TableLine { table, sent }) => {
                Statement { text: table.to_string(), ..sent.clone() }.into()
            }
            Line::Copy(CopyLine { copy, sent }) => {
                Statement { text: dialect.spell(copy), ..sent.clone() }.into()
            }
            Line::Other(step) => step.clone(),
        })
    }
}

impl QueryLine {
    fn statement(&self, dialect: &Dialect) -> Statement {
        let parameters = self.query.used_parameters(&self.parameters);
        let mut statement = Statement { parameters, ..self.sent.clone() };
        if self.parsed.as_ref() != Some(&self.query) {
            statement.text = format!("{}{}", self.prefix, dialect.spell(&self.query));
            statement.writes = self.query.writes();
        }
        statement
    }

    pub fn with_query(&self, query: Query) -> Line {
        Line::Query(QueryLine { query, ..self.clone() })
    }

    pub fn without_prefix(&self) -> Line {
        Line::Query(QueryLine { prefix: String::new(), parsed: None, ..self.clone() })
    }

    /// Whether this is one CREATE that spells out all that it makes.
    pub fn is_literal_graph(&self) -> bool {
        let [clauses] = self.query.branches.as_slice() else { return false };
        let is_computed = |expr: &Expr| !matches!(expr, Expr::Literal(_) | Expr::Map(_));
        matches!(clauses[..], [Clause::Create(_)])
            && !shrink::fold(&self.query).any(|it| matches!(it, Part::Expr(it) if is_computed(it)))
    }
}
