//! Variables, loops, blocks and includes: the directives that make one text stand in several places.

use std::path::{Path, PathBuf};

use super::Parser;
use super::variables::loop_values;
use crate::format::directive::{Directive, Role};
use crate::format::header;
use crate::format::lines::{expected, is_structure, split_word, take, text, whole};
use crate::format::source::{Lines, Span};
use crate::text::{check_is_text, read_text};

const MAX_DEPTH: usize = 32;
/// What each use of a span counts for beside its text, so that empty loops reach the limit too.
const BYTES_PER_USE: usize = 32;
/// Opening a file costs more than reading it.
const BYTES_PER_FILE: usize = 4096;

/// A span that is being read.
#[derive(PartialEq)]
pub enum Frame {
    File(PathBuf),
    Block(String),
    Loop,
}

impl Parser {
    pub fn reuse(
        &mut self,
        directive: Directive,
        argument: &str,
        lines: &mut Lines,
    ) -> Result<(), String> {
        let (name, mut rest) = split_word(argument);
        match directive {
            Directive::Set | Directive::Define => {
                take(&mut rest, "=");
                let value = self.expand_value(rest.trim_start(), lines.syntax)?;
                let value = self.variables.evaluate(&value)?;
                self.variables.set(name, value)
            }
            Directive::Loop => {
                let values = loop_values(&self.expand_row(rest, lines.syntax)?)?;
                let body = loop_body(lines)?;
                self.variables
                    .charge((body.bytes() + BYTES_PER_USE).saturating_mul(values.len()))?;
                values.into_iter().try_for_each(|value| {
                    self.variables.set(name, value)?;
                    self.within(Frame::Loop, &body)
                })
            }
            Directive::DefineStatementBlock => {
                let (name, block) = block_definition(argument, lines)?;
                self.blocks.insert(name, block);
                Ok(())
            }
            Directive::InsertStatementBlock | Directive::StatementBlock => {
                let block = if take(&mut rest, "FROM") {
                    let (path, body) = self.other_file(rest.trim(), lines)?;
                    find_block(name, &body)
                        .ok_or(format!("{} has no block {name}", path.display()))?
                } else {
                    whole(rest, |_| Ok(()))?;
                    self.blocks
                        .get(name)
                        .cloned()
                        .ok_or(format!("no block above is named {name}"))?
                };
                self.variables.charge(block.bytes() + BYTES_PER_USE)?;
                self.within(Frame::Block(name.into()), &block)
            }
            Directive::Include => {
                let (path, body) = self.other_file(argument, lines)?;
                let cases = self.cases.len();
                self.within(Frame::File(path), &body)?;
                if self.cases.len() > cases { self.end_case() } else { Ok(()) }
            }
            _ => Err("this -ENDLOOP has no -LOOP".into()),
        }
    }

    pub fn within(&mut self, frame: Frame, span: &Span) -> Result<(), String> {
        let name = |frame: &Frame| match frame {
            Frame::File(path) => Some(path.display().to_string()),
            Frame::Block(name) => Some(format!("the block {name}")),
            Frame::Loop => None,
        };
        if let Some(first) = self.frames.iter().position(|it| *it == frame && frame != Frame::Loop)
        {
            let cycle: Vec<_> =
                self.frames[first..].iter().chain([&frame]).filter_map(name).collect();
            return Err(format!("there is a cycle: {}", cycle.join(" includes ")));
        }
        if self.frames.len() > MAX_DEPTH {
            return Err(format!(
                "loops, blocks and includes nest deeper than the limit of {MAX_DEPTH}"
            ));
        }
        self.frames.push(frame);
        self.body(span)?;
        self.frames.pop();
        Ok(())
    }

    /// The body of another case file. One without a header is read as the file that names it is.
    fn other_file(&mut self, name: &str, lines: &Lines) -> Result<(PathBuf, Span), String> {
        let path = self.beside(&text(name)?, lines, &[])?;
        let text = self.read_other(&path)?;
        let whole = Span::of(&path, &text, lines.syntax);
        let mut lines = whole.lines();
        let role = lines.peek().and_then(Directive::of_line).map(Directive::role);
        if role == Some(Role::Header) || lines.peek() == Some("--") {
            header::parse(&mut lines).inspect_err(|_| self.fail_at(lines.place()))?;
        }
        let identity = path.canonicalize().unwrap_or(path);
        self.included.push(identity.clone());
        Ok((identity, lines.remainder()))
    }

    pub fn read_other(&mut self, path: &Path) -> Result<String, String> {
        self.readable.check(path)?;
        let text = read_text(path).map_err(|error| error.to_string())?;
        check_is_text(&text).map_err(|error| format!("{}: {error}", path.display()))?;
        self.variables.charge(text.len() + BYTES_PER_FILE).map(|()| text)
    }

    /// Looks for a file beside the one that names it, and then in these folders under the root.
    pub fn beside(
        &self,
        name: &str,
        lines: &Lines,
        under_root: &[&str],
    ) -> Result<PathBuf, String> {
        let own = lines.path().parent().unwrap_or(Path::new("")).join(name);
        let others = under_root.iter().map(|folder| self.root.join(folder).join(name));
        let found = [own.clone()].into_iter().chain(others).find(|path| path.is_file());
        found.ok_or_else(|| format!("there is no file {}", own.display()))
    }
}

fn loop_body(lines: &mut Lines) -> Result<Span, String> {
    let mut depth = 1;
    let is_end = |line: &str| {
        match Directive::of_line(line) {
            Some(Directive::Loop) => depth += 1,
            Some(Directive::Endloop) => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    lines.take_until(is_end).ok_or("this -LOOP has no -ENDLOOP".into())
}

fn block_name(argument: &str) -> Option<&str> {
    let name = argument.strip_suffix('[')?.trim_end();
    (!name.is_empty() && !name.contains(char::is_whitespace)).then_some(name)
}

fn block_definition(argument: &str, lines: &mut Lines) -> Result<(String, Span), String> {
    let name = block_name(argument).ok_or_else(|| expected("a name and [", argument))?;
    let mut inside = lines.clone();
    let block =
        lines.take_until(|line| line == "]").ok_or("no line that reads ] ends this block")?;
    // The block is read where it is used, but a slip in one that is never used must show too.
    while let Some(line) = inside.next().filter(|_| inside.number <= block.range.end) {
        let word = split_word(line.trim_start()).0;
        let is_directive =
            is_structure(word) && word.ends_with(|last: char| last.is_ascii_uppercase());
        let cause = match is_directive.then(|| Directive::named(&word[1..])) {
            Some(Ok(it @ (Directive::Case | Directive::DefineStatementBlock))) => {
                format!("expected a line that reads ] before -{it}")
            }
            Some(Err(cause)) => cause,
            _ => continue,
        };
        lines.number = inside.number;
        return Err(cause);
    }
    Ok((name.into(), block))
}

fn find_block(name: &str, body: &Span) -> Option<Span> {
    let mut lines = body.lines();
    lines.take_until(|line| {
        Directive::of_line(line) == Some(Directive::DefineStatementBlock)
            && block_name(split_word(line).1) == Some(name)
    })?;
    lines.take_until(|line| line == "]")
}
