//! A dialect that has been probed or learned, and its file.

use std::collections::BTreeSet;

use gdbfuzz_connectors::{AnyDialect, built_in_dialects, plainest_dialect};
use gdbfuzz_cypher::Dialect;
use gdbfuzz_language::write_dialect;
use itertools::Itertools;

#[derive(Clone)]
pub struct Draft {
    pub dialect: AnyDialect,
    /// The dialect that it began as.
    pub start: AnyDialect,
    pub build: String,
    /// What looks like a fault of the engine.
    pub notes: Vec<String>,
    /// The constructs of the statements that the engine has answered.
    pub accepted: BTreeSet<String>,
}

impl Draft {
    /// One that has not been probed.
    pub fn of(dialect: AnyDialect, build: String) -> Draft {
        let (notes, accepted) = Default::default();
        Draft { start: dialect.clone(), dialect, build, notes, accepted }
    }

    /// A file of changes to the built-in dialect that it began as, or else to the plainest one.
    pub fn text(&self, name: &str) -> anyhow::Result<String> {
        let start = built_in_dialects().into_iter().find(|it| it.name() == self.start.name());
        let base = start.filter(|it| !self.drops_a_key_of(it));
        let changes = match (&self.dialect, base.unwrap_or(plainest_dialect(&self.dialect))) {
            (AnyDialect::Cypher(own), AnyDialect::Cypher(base)) => {
                write_dialect(&Dialect { name: name.into(), ..Dialect::clone(own) }, &base)
            }
            (AnyDialect::Gremlin(own), AnyDialect::Gremlin(base)) => write_dialect(
                &gdbfuzz_gremlin::Dialect { name: name.into(), ..(**own).clone() },
                &base,
            ),
            _ => unreachable!("a dialect keeps its language"),
        };
        Ok(self.heading() + &changes?)
    }

    /// A file can replace a key of its base, but not take one away.
    fn drops_a_key_of(&self, base: &AnyDialect) -> bool {
        let both = self.dialect.cypher().zip(base.cypher());
        both.is_some_and(|(own, base)| own.float_digits.is_none() && base.float_digits.is_some())
    }

    /// The features and functions of the start that it lacks.
    pub fn lacks(&self) -> Vec<String> {
        let names = |dialect: &AnyDialect| match dialect {
            AnyDialect::Cypher(it) => {
                let functions = it.functions.iter().map(|name| format!("{name}()"));
                it.features.iter().map(ToString::to_string).chain(functions).collect_vec()
            }
            AnyDialect::Gremlin(it) => it.features.iter().map(ToString::to_string).collect(),
        };
        let own = names(&self.dialect);
        names(&self.start).into_iter().filter(|name| !own.contains(name)).collect()
    }

    fn heading(&self) -> String {
        let mut lines = vec![
            format!("Drafted by gdbfuzz from {}. Read it before you rely on it.", self.build),
            "Its departures are only observed: each run reports them until you document them."
                .into(),
        ];
        if !self.notes.is_empty() {
            lines.extend(["".into(), "Not modelled, so fuzzing may report it:".into()]);
            lines.extend(self.notes.iter().map(|note| format!("- {note}")));
        }
        let comment = |line: &String| format!("# {}", line.replace(char::is_control, " "));
        lines.iter().map(|line| comment(line).trim_end().to_owned() + "\n").join("")
    }
}
