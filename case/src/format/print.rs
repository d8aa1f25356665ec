use std::fmt::{self, Display, Formatter};

use gdbfuzz_graph::notation::{Quoted, is_inert};
use gdbfuzz_graph::{Parameters, Value};
use itertools::Itertools;

use super::RESULT_ORACLE;
use super::lines::{Name, Text, is_bare, is_ignored, is_structure};
use super::print_answer::answer_lines;
use crate::suite::Syntax;
use crate::{
    Case, CaseFile, Check, Comparison, Control, Expected, Header, Notation, RowText, Side, Source,
    Statement, Step, Tolerance,
};

impl Display for CaseFile {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "-FORMAT gdbfuzz {}", oldest_format(self))?;
        header(f, &self.header)?;
        self.cases.iter().try_for_each(|case| write!(f, "\n{case}"))
    }
}

/// So that a file which needs nothing newer still opens in an older gdbfuzz.
fn oldest_format(CaseFile { header, cases }: &CaseFile) -> u32 {
    let of_step = |step: &Step| match step {
        _ if step.is_experimental() || step.option().is_some() => 3,
        _ if step.has_operation() => 3,
        Step::Control(Control::CheckStore) => 3,
        Step::Check(check) if !check.explained.is_empty() => 3,
        Step::Statement(it) if it.connection.is_some() || it.expected.is_some() => 2,
        Step::Control(_) => 2,
        _ => 1,
    };
    let steps = cases.iter().flat_map(|case| &case.steps);
    let of_steps = steps.flat_map(|step| step.parts().iter().chain([step])).map(of_step);
    let has_corpus = header.origin.as_ref().is_some_and(|origin| origin.corpus.is_some());
    of_steps.fold(if has_corpus { 3 } else { 1 }, u32::max)
}

fn header(f: &mut Formatter, header: &Header) -> fmt::Result {
    optional(f, "ENGINE", header.engine.as_deref())?;
    optional(f, "AGAINST", header.against.as_deref())?;
    for (key, value) in &header.engine_options {
        writeln!(f, "-ENGINE_OPTION {}={}", Name(key), Text(value))?;
    }
    if let Some(origin) = &header.origin {
        writeln!(f, "-GDBFUZZ {}", Text(&origin.gdbfuzz_version))?;
        writeln!(f, "-DIALECT {}", Text(&origin.dialect))?;
        writeln!(f, "-SEED {}\n-ITERATION {}", origin.seed, origin.iteration)?;
        names(f, "ORACLES", &origin.oracles)?;
        names(f, "FOCUS", &origin.focus)?;
        names(f, "WITHOUT", &origin.without)?;
        optional(f, "PRESET", origin.preset.as_deref())?;
        optional(f, "CORPUS", origin.corpus.as_deref())?;
    }
    writeln!(f, "--")
}

impl Display for Case {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "-CASE {}", Text(&self.name))?;
        let mut follows_check = false;
        for step in &self.steps {
            let is_check = matches!(step, Step::Check(_));
            if is_check || follows_check {
                writeln!(f)?;
            }
            step.fmt(f)?;
            follows_check = is_check;
        }
        Ok(())
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Step::Statement(statement) => statement.fmt(f),
            Step::Clear => writeln!(f, "-CLEAR"),
            Step::Reset => writeln!(f, "-RESET"),
            Step::AwaitIndexes => writeln!(f, "-AWAIT_INDEXES"),
            Step::Control(control) => control.fmt(f),
            Step::Check(check) => check.fmt(f),
        }
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "-STATEMENT {}", StatementText(&self.text))?;
        parameters(f, "PARAMETERS", &self.parameters)?;
        match self.side {
            Side::Main => {}
            Side::Against => writeln!(f, "-ON against")?,
            Side::Both => writeln!(f, "-ON both")?,
        }
        self.connection.iter().try_for_each(|name| writeln!(f, "-CONNECTION {}", Name(name)))?;
        optional(f, "OPERATION", self.operation.as_deref())?;
        if let Some(expected) = &self.expected {
            return write!(f, "{}{expected}", if self.writes { "" } else { "-READ_ONLY\n" });
        }
        match (&self.name, self.writes) {
            (None, true) => writeln!(f, "---- ok"),
            (None, false) => writeln!(f, "-READ_ONLY\n---- ok"),
            (Some(name), true) => writeln!(f, "---- ok as {}", Name(name)),
            (Some(name), false) => writeln!(f, "---- as {}", Name(name)),
        }
    }
}

impl Comparison {
    /// The directives that ask for this comparison, apart from its notation.
    pub fn directives(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.in_order, "-CHECK_ORDER"),
            (self.column_names, "-CHECK_COLUMN_NAMES"),
            (self.precision, "-CHECK_PRECISION"),
        ];
        all.into_iter().filter_map(|(is_asked, directive)| is_asked.then_some(directive))
    }
}

impl Display for Expected {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Expected { answers, comparison } = self;
        if comparison.notation == Notation::Kuzu {
            writeln!(f, "-NOTATION kuzu")?;
        }
        comparison.directives().try_for_each(|line| writeln!(f, "{line}"))?;
        let lines = |answer| answer_lines(answer, comparison.notation, Syntax::Gdbfuzz(2));
        answers.iter().filter_map(lines).flatten().try_for_each(|line| writeln!(f, "{line}"))
    }
}

impl Display for Check {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let [Step::Statement(statement @ Statement { expected: Some(_), .. })] = &self.steps[..]
            && *self
                == (Check {
                    oracle: RESULT_ORACLE.into(),
                    steps: self.steps.clone(),
                    ..Check::default()
                })
        {
            return statement.fmt(f);
        }
        writeln!(f, "-CHECK {}", Text(&self.oracle))?;
        self.source.iter().try_for_each(|source| source.fmt(f))?;
        self.steps.iter().try_for_each(|step| step.fmt(f))?;
        for (name, rows) in &self.tables {
            writeln!(f, "-TABLE {} {}", Name(name), rows.len())?;
            rows.iter().try_for_each(|row| writeln!(f, "{}", RowText(row)))?;
        }
        if self.tolerance != Tolerance::default() {
            writeln!(f, "-ALLOW {}", self.tolerance)?;
        }
        self.assumptions.iter().try_for_each(|relation| writeln!(f, "-ASSUME {relation}"))?;
        self.expectations.iter().try_for_each(|relation| writeln!(f, "-EXPECT {relation}"))?;
        self.witnesses.iter().try_for_each(|term| writeln!(f, "-WITNESS {term}"))?;
        names(f, "EXPLAIN", &self.explained)?;
        writeln!(f, "-END_CHECK")
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "-SOURCE {}", StatementText(&self.query))?;
        parameters(f, "SOURCE_PARAMETERS", &self.parameters)?;
        optional(f, "RULE", Some(self.rule.as_str()).filter(|rule| !rule.is_empty()))?;
        names(f, "FEATURES", &self.features)?;
        writeln!(f, "-SHAPE {:016x}", self.shape)
    }
}

fn optional(f: &mut Formatter, directive: &str, text: Option<&str>) -> fmt::Result {
    text.iter().try_for_each(|text| writeln!(f, "-{directive} {}", Text(text)))
}

fn names(f: &mut Formatter, directive: &str, names: &[String]) -> fmt::Result {
    if names.is_empty() {
        return Ok(());
    }
    writeln!(f, "-{directive} {}", names.iter().map(|name| Name(name)).format(", "))
}

fn parameters(f: &mut Formatter, directive: &str, parameters: &Parameters) -> fmt::Result {
    if parameters.is_empty() {
        return Ok(());
    }
    writeln!(f, "-{directive} {}", Value::map(parameters.clone()))
}

/// Like [`Text`], over any number of lines.
struct StatementText<'a>(&'a str);

impl Display for StatementText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let text = self.0;
        let is_continuation = |line: &str| {
            line.trim_end() == line
                && line.chars().all(is_inert)
                && !is_ignored(line)
                && !is_structure(line)
        };
        // In Kuzu's files, `[name]` picks a connection and `${NAME}` is a variable.
        let is_reserved = text.starts_with('[') || text.contains("${");
        let mut lines = text.split('\n');
        let reads_back = lines.next().is_some_and(is_bare) && lines.all(is_continuation);
        if reads_back && !is_reserved && !text.ends_with(';') {
            f.write_str(text)
        } else {
            Quoted(text).fmt(f)
        }
    }
}
