//! A cursor over the lines of a case file.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::directive::Directive;
use super::lines::{expected, is_ignored, is_structure, split_word};
use crate::Place;
use crate::suite::{ResultLines, Syntax};
use crate::text::without_mark;

pub struct Source {
    pub path: Arc<Path>,
    /// The lines have no trailing white space.
    lines: Vec<Box<str>>,
}

/// Some lines of a file. Most methods pass over blank lines and comments.
#[derive(Clone)]
pub struct Span {
    pub source: Rc<Source>,
    pub syntax: Syntax,
    pub range: Range<usize>,
}

impl Span {
    pub fn of(path: &Path, text: &str, syntax: Syntax) -> Span {
        let lines: Vec<_> = without_mark(text).lines().map(|line| line.trim_end().into()).collect();
        Span { range: 0..lines.len(), source: Rc::new(Source { path: path.into(), lines }), syntax }
    }

    pub fn bytes(&self) -> usize {
        self.source.lines[self.range.clone()].iter().map(|line| line.len() + 1).sum()
    }

    pub fn lines(&self) -> Lines<'_> {
        let Span { source, syntax, range } = self;
        Lines { source, syntax: *syntax, rest: range.clone(), number: range.start.max(1) }
    }
}

#[derive(Clone)]
pub struct Lines<'a> {
    source: &'a Rc<Source>,
    pub syntax: Syntax,
    rest: Range<usize>,
    /// The number of the line that was taken last, and so the index of the one after it.
    pub number: usize,
}

impl<'a> Lines<'a> {
    pub fn place(&self) -> Place {
        Place { path: self.source.path.clone(), line: self.number, result: None }
    }

    pub fn result_at(&self, range: Range<usize>) -> ResultLines {
        ResultLines {
            text: self.source.lines[range.clone()].join("\n"),
            range,
            syntax: self.syntax,
        }
    }

    pub fn path(&self) -> &'a Path {
        &self.source.path
    }

    fn line(&self, index: usize) -> &'a str {
        &self.source.lines[index]
    }

    /// The next line, without its indentation.
    pub fn peek(&self) -> Option<&'a str> {
        self.clone().next().map(str::trim_start)
    }

    /// The next line, with its indentation.
    pub fn next(&mut self) -> Option<&'a str> {
        self.rest.start = self.rest.clone().find(|index| !is_ignored(self.line(*index)))?;
        self.next_raw_if(|_| true)
    }

    /// The very next line, even if it is blank or a comment.
    pub fn next_raw_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<&'a str> {
        let index = self.rest.clone().next().filter(|index| is_wanted(self.line(*index)))?;
        (self.rest.start, self.number) = (index + 1, index + 1);
        Some(self.line(index))
    }

    /// The next line, if it is neither a directive nor a result.
    pub fn next_text(&mut self) -> Option<&'a str> {
        self.peek().filter(|line| !is_structure(line))?;
        self.next()
    }

    pub fn next_directive(&mut self) -> Result<Option<(Directive, &'a str)>, String> {
        let Some(line) = self.next() else { return Ok(None) };
        let (word, argument) = split_word(line.trim_start());
        match word.strip_prefix('-') {
            Some(name) if name.starts_with(char::is_alphabetic) => {
                let directive = Directive::named(name)?;
                match directive.with_missing_underscore(argument) {
                    Some(meant) => Err(format!("did you mean -{meant}, with an underscore?")),
                    None => Ok(Some((directive, argument))),
                }
            }
            Some(name) if name.starts_with("---") => Err("this result has no -STATEMENT".into()),
            _ => Err(expected("a directive such as -STATEMENT", line)),
        }
    }

    pub fn is_at_end_of_file(&self) -> bool {
        self.rest.start == self.source.lines.len()
    }

    /// Takes the lines up to and with the first that `is_end` accepts, and gives those before it.
    pub fn take_until(&mut self, mut is_end: impl FnMut(&str) -> bool) -> Option<Span> {
        let end = self.rest.clone().find(|index| is_end(self.line(*index).trim_start()))?;
        let span = Span { range: self.rest.start..end, ..self.remainder() };
        (self.rest.start, self.number) = (end + 1, end + 1);
        Some(span)
    }

    pub fn remainder(&self) -> Span {
        Span { source: self.source.clone(), syntax: self.syntax, range: self.rest.clone() }
    }
}
