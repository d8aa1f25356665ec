//! Where one Cypher statement ends and the next starts.
//!
//! Lines are first gathered into runs, which end only where a statement could. Where the statement
//! could also go on, the file's semicolons decide, and without any, the variables that runs share.

use std::collections::HashMap;
use std::mem;

use super::cypher::{self, CLAUSES, PREFIXES, READING_CLAUSES, WRITING_CLAUSES, is_clause};
use super::lines::{Lexeme, Line, starts_with, text_at, text_of};
use super::variables::{Role, roles};
use super::{check_count, check_length, error};
use crate::ParseError;
use crate::lexer::Token;

/// A statement, or a command of the shell.
pub struct Piece {
    pub line: usize,
    pub text: String,
    pub is_command: bool,
}

/// How far a run has come.
#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    /// It has only read so far, and a statement cannot end like that.
    #[default]
    Reading,
    Written,
    Called,
    /// After YIELD *, any name may be a variable.
    YieldedAll,
    /// No clause can follow: it has its RETURN, or it is about an index.
    Whole,
    /// It is no query, so its words say nothing of where it ends.
    Foreign,
}

/// What stands between a run and the one before it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Joint {
    #[default]
    End,
    /// A line break before a clause that could follow.
    Clause,
    /// A line break between a write and a clause that reads, which most engines refuse.
    ReadAfterWrite,
    /// A blank line, or a line break before an unknown word.
    Loose,
}

#[derive(Clone, Copy, Default)]
struct Shape {
    /// It reads, so a clause after it would run once for each row.
    has_rows: bool,
    has_several_lines: bool,
}

#[derive(Default)]
struct Run {
    line: usize,
    text: String,
    is_command: bool,
    joint: Joint,
    progress: Progress,
    shape: Shape,
    /// The earliest run without whose variables this one is invalid.
    needs: Option<usize>,
    /// The earliest run whose variables stand in this one's patterns.
    mentions: Option<usize>,
}

#[derive(Default)]
pub struct Splitter<'a> {
    runs: Vec<Run>,
    has_semicolons: bool,
    /// The run that brought in each variable, since a statement last surely ended.
    variables: HashMap<&'a str, usize>,
    /// The latest run that reads after a write. Patterns do not reach back past it.
    latest_read: usize,
    run: Run,
    tokens: Vec<Lexeme<'a>>,
    bytes: usize,
}

impl<'a> Splitter<'a> {
    /// Whether the next line cannot be the start of anything.
    pub fn is_unfinished(&self) -> bool {
        !self.tokens.is_empty() && !cypher::can_end(&self.tokens)
    }

    pub fn is_between_statements(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn end_statement(&mut self) -> Result<(), ParseError> {
        self.end_run(Joint::End)
    }

    pub fn add_command(&mut self, line: usize, text: String) -> Result<(), ParseError> {
        self.end_run(Joint::End)?;
        self.runs.push(Run { line, text, is_command: true, ..Run::default() });
        check_count(line, self.runs.len())
    }

    pub fn add(&mut self, line: Line<'a>) -> Result<(), ParseError> {
        if let Some(joint) = self.joint_before(&line) {
            self.end_run(joint)?;
        }
        let from = self.tokens.len();
        if from == 0 {
            self.run.line = line.number;
        }
        self.run.shape.has_several_lines = from > 0;
        self.bytes += line.bytes;
        check_length(self.run.line, self.bytes)?;
        self.tokens.extend(line.tokens);
        self.advance(from);
        if line.has_semicolon {
            self.has_semicolons = true;
            self.end_run(Joint::End)?;
        }
        Ok(())
    }

    /// `None` if the line must belong to the run before it.
    fn joint_before(&self, line: &Line) -> Option<Joint> {
        let first = line.tokens.first()?;
        if self.tokens.is_empty() || self.is_unfinished() || !cypher::can_start(first) {
            return None;
        }
        let stands_alone = first.is_any(PREFIXES)
            || first.is("show")
            || starts_with(&line.tokens, &["graph", "."])
            || cypher::changes_an_index(&line.tokens);
        Some(match self.run.progress {
            Progress::Reading => return None,
            Progress::YieldedAll if first.is_any(&["return", "with"]) => return None,
            _ if stands_alone => Joint::End,
            Progress::Whole if first.is_any(CLAUSES) || first.is("drop") => Joint::End,
            Progress::Written if first.is_any(READING_CLAUSES) => Joint::ReadAfterWrite,
            Progress::Foreign => Joint::Loose,
            _ if line.follows_a_blank_line || !cypher::is_query(&line.tokens) => Joint::Loose,
            _ => Joint::Clause,
        })
    }

    fn advance(&mut self, from: usize) {
        let (tokens, run) = (&self.tokens[..], &mut self.run);
        let is_outer_word = |it: &Lexeme| it.depth == 0 && it.token == Token::Word;
        for at in (from..tokens.len()).filter(|at| *at == 0 || is_outer_word(&tokens[*at])) {
            let is = |words| is_clause(tokens, at, words);
            run.progress = match run.progress {
                Progress::Reading
                    if is(&["create", "drop"]) && cypher::changes_an_index(&tokens[at..]) =>
                {
                    Progress::Whole
                }
                _ if at == 0 && (is(PREFIXES) || is(&["use"])) => Progress::Reading,
                _ if at == 0 && !cypher::is_query(tokens) => Progress::Foreign,
                Progress::Reading if is(&["show"]) => Progress::Foreign,
                _ if is(&["yield"]) && text_at(tokens, at + 1) == "*" => Progress::YieldedAll,
                _ if is(&["return", "finish"]) => Progress::Whole,
                Progress::Foreign => Progress::Foreign,
                _ if is(&["union"]) => Progress::Reading,
                // NEXT is a common name for a variable, so it counts only where a clause can start.
                Progress::Whole if is(&["next"]) && cypher::can_end(&tokens[..at]) => {
                    Progress::Reading
                }
                Progress::Whole => Progress::Whole,
                _ if is(WRITING_CLAUSES) => Progress::Written,
                _ if is(&["call"]) => Progress::Called,
                _ if is(READING_CLAUSES) || is(&["with"]) => Progress::Reading,
                progress => progress,
            };
            run.shape.has_rows |= is(READING_CLAUSES);
        }
    }

    /// `next` is what stands between this run and the one after it.
    fn end_run(&mut self, next: Joint) -> Result<(), ParseError> {
        let mut run = mem::replace(&mut self.run, Run { joint: next, ..Run::default() });
        let tokens = mem::take(&mut self.tokens);
        self.bytes = 0;
        if !tokens.is_empty() {
            run.text = text_of(&tokens);
            if run.joint != Joint::End || next != Joint::End {
                self.link(&mut run, &tokens);
            }
            check_count(run.line, self.runs.len() + 1)?;
            self.runs.push(run);
        }
        if next == Joint::End {
            // Clearing the table would cost its whole capacity for each later statement.
            self.variables = HashMap::new();
        }
        Ok(())
    }

    fn link(&mut self, run: &mut Run, tokens: &[Lexeme<'a>]) {
        let this = self.runs.len();
        let earliest =
            |so_far: Option<usize>, other: usize| Some(so_far.unwrap_or(other).min(other));
        for (name, role) in roles(tokens) {
            match (role, self.variables.get(name).copied()) {
                (Role::Used, Some(source)) => run.needs = earliest(run.needs, source),
                (Role::Used, None) => continue,
                (Role::Mentioned, Some(source)) if source >= self.latest_read => {
                    run.mentions = earliest(run.mentions, source);
                }
                (Role::Mentioned | Role::Declared, _) => {}
            }
            self.variables.insert(name, this);
        }
        let takes_all_rows = [&["with", "*"][..], &["return", "*"], &["return", "count", "(", "*"]];
        if run.joint != Joint::End && takes_all_rows.iter().any(|it| starts_with(tokens, it)) {
            run.needs = earliest(run.needs, this - 1);
        }
        if run.joint == Joint::ReadAfterWrite && run.needs.is_none() {
            self.latest_read = this;
        }
    }

    pub fn finish(mut self) -> Result<Vec<Piece>, ParseError> {
        self.end_run(Joint::End)?;
        let mut starts = self.starts()?.into_iter().peekable();
        let mut pieces: Vec<Piece> = Vec::new();
        for (at, Run { line, text, is_command, .. }) in self.runs.into_iter().enumerate() {
            match (starts.next_if_eq(&at), pieces.last_mut()) {
                (None, Some(piece)) => {
                    piece.text.push('\n');
                    piece.text.push_str(&text);
                    check_length(piece.line, piece.text.len())?;
                }
                _ => pieces.push(Piece { line, text, is_command }),
            }
        }
        Ok(pieces)
    }

    /// The runs that start a statement.
    fn starts(&self) -> Result<Vec<usize>, ParseError> {
        let mut statements: Vec<(usize, Shape)> = Vec::new();
        for (at, run) in self.runs.iter().enumerate() {
            let before = statements.last().map(|(_, shape)| *shape).unwrap_or_default();
            let reach = self.reach(at, before)?;
            let (mut start, mut shape) = (at, run.shape);
            while let Some((earlier, other)) = statements.pop_if(|_| start > reach) {
                start = earlier;
                shape =
                    Shape { has_rows: shape.has_rows || other.has_rows, has_several_lines: true };
            }
            statements.push((start, shape));
        }
        for pair in statements.windows(2) {
            let ((first, shape), (second, _)) = (pair[0], pair[1]);
            if self.runs[second].joint == Joint::Clause && shape.has_rows && shape.has_several_lines
            {
                return Err(self.two_readings(first, second));
            }
        }
        Ok(statements.into_iter().map(|(start, _)| start).collect())
    }

    /// The earliest run that is in one statement with this one.
    fn reach(&self, at: usize, before: Shape) -> Result<usize, ParseError> {
        let run = &self.runs[at];
        let shared = run.needs.into_iter().chain(run.mentions).min();
        match (run.joint, run.needs, run.mentions) {
            (Joint::End, ..) => Ok(at),
            // Apart they mean the same, and every engine takes them.
            (Joint::ReadAfterWrite, None, None) if !before.has_rows => Ok(at),
            _ if self.has_semicolons => Ok(shared.unwrap_or(at - 1)),
            (Joint::ReadAfterWrite, None, _) => Ok(at),
            (_, None, Some(source)) => {
                let Run { shape, progress, .. } = &self.runs[source];
                let looks_whole = shape.has_rows && !shape.has_several_lines;
                match looks_whole && *progress == Progress::Written {
                    true => Err(self.two_readings(source, at)),
                    false => Ok(source),
                }
            }
            _ => Ok(shared.unwrap_or(at)),
        }
    }

    fn two_readings(&self, first: usize, second: usize) -> ParseError {
        let cause = format!(
            "this line may start a statement, or go on with the one from line {}: end each \
             statement with a semicolon",
            self.runs[first].line
        );
        error(self.runs[second].line, cause)
    }
}
