//! One statement of a plain file, and the steps that it stands for.

use gdbfuzz_graph::Parameters;

use super::Excerpt;
use super::cypher::{WRITING_CLAUSES, has_clause, is_clause};
use super::lines::{starts_with, text_at, tokens_of};
use crate::{Case, Control, Statement, Step, Transaction};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlainStatement {
    /// Where it starts, counted from 1.
    pub line: usize,
    /// Without its prefixes, its comments and its final semicolon.
    pub text: String,
    /// Only those that it uses. Some engines refuse a statement that comes with more.
    pub parameters: Parameters,
    /// Nothing, or Neo4j's options with a space after them, as in `CYPHER 25 runtime=slotted `.
    pub options: String,
    /// It follows EXPLAIN, so it is planned and not run.
    pub is_explained: bool,
    pub(super) action: Action,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Action {
    #[default]
    Send,
    /// It makes an index, or commits a transaction that did.
    SendAndWait,
    Wait,
    Reset,
    /// It explains a write, which FalkorDB would take for the write itself.
    Withhold,
}

impl PlainStatement {
    pub(super) fn new(line: usize, text: String, action: Action) -> PlainStatement {
        PlainStatement { line, text, action, ..PlainStatement::default() }
    }

    /// What the engine is sent.
    pub fn statement(&self) -> Statement {
        let explain = if self.is_explained { "EXPLAIN " } else { "" };
        Statement::write(format!("{}{explain}{}", self.options, self.text), self.parameters.clone())
    }

    /// The statement, and after one that may make an index, a wait until that is online.
    pub fn steps(&self) -> Vec<Step> {
        match self.action {
            Action::Send => vec![self.statement().into()],
            Action::SendAndWait => vec![self.statement().into(), Step::AwaitIndexes],
            Action::Wait => vec![Step::AwaitIndexes],
            Action::Reset => vec![Step::Reset],
            Action::Withhold => {
                let remark = format!("Line {} is not sent: it only explains a write.", self.line);
                vec![Control::Log(remark).into()]
            }
        }
    }

    pub fn transaction(&self) -> Option<Transaction> {
        Transaction::of(&self.text)
    }

    /// Whether its words alone show that it changes nothing.
    pub fn surely_only_reads(&self) -> bool {
        let Ok(tokens) = tokens_of(Excerpt { text: &self.text, line: self.line }) else {
            return false;
        };
        let reads =
            ["call", "load", "match", "optional", "return", "show", "unwind", "use", "with"];
        // A procedure may do anything, but a subquery is made of clauses that show.
        let calls_a_procedure = (0..tokens.len()).any(|at| {
            is_clause(&tokens, at, &["call"]) && !matches!(text_at(&tokens, at + 1), "{" | "(")
        });
        let ends_in_rows = starts_with(&tokens, &["show"]) || has_clause(&tokens, &["return"]);
        tokens.first().is_some_and(|first| first.is_any(&reads))
            && ends_in_rows
            && !calls_a_procedure
            && !has_clause(&tokens, WRITING_CLAUSES)
            && !has_clause(&tokens, &["terminate"])
    }
}

/// For an engine without transactions: what was committed, as statements of their own.
pub fn without_transactions(mut statements: Vec<PlainStatement>) -> Vec<PlainStatement> {
    for at in 1..statements.len() {
        let [before, this] = &mut statements[at - 1..=at] else { continue };
        if this.transaction().is_some() && before.action == Action::Send {
            before.action = this.action;
        }
    }
    committed(statements, PlainStatement::transaction)
}

impl Case {
    /// As [`without_transactions`], for the case that plain statements have become.
    pub fn without_transactions(self) -> Case {
        Case { steps: committed(self.steps, Step::transaction), ..self }
    }
}

fn committed<T>(items: Vec<T>, transaction: impl Fn(&T) -> Option<Transaction>) -> Vec<T> {
    let mut kept = Vec::with_capacity(items.len());
    let mut start = None;
    for item in items {
        match transaction(&item) {
            Some(Transaction::Begin | Transaction::BeginReadOnly) => start = Some(kept.len()),
            Some(Transaction::Commit) => start = None,
            Some(Transaction::Rollback) => kept.truncate(start.take().unwrap_or(kept.len())),
            None => kept.push(item),
        }
    }
    kept
}

impl Statement {
    /// By its words alone, so that it holds for any language and for text that does not parse.
    pub fn may_make_an_index(&self) -> bool {
        self.writes && speaks_of_an_index(&self.text)
    }

    pub fn alters_a_table(&self) -> bool {
        self.writes
            && self
                .text
                .split_whitespace()
                .next()
                .is_some_and(|it| it.eq_ignore_ascii_case("alter"))
    }
}

pub(super) fn speaks_of_an_index(text: &str) -> bool {
    const WORDS: [&str; 5] = ["index", "constraint", "addIndexKey", "buildIndex", "updateIndex"];
    text.split(|each: char| !each.is_alphanumeric() && each != '_')
        .any(|word| WORDS.iter().any(|each| each.eq_ignore_ascii_case(word)))
}
