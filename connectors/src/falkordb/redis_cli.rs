//! A case for `redis-cli`, which takes each statement as one quoted argument.

use gdbfuzz_case::{ServerOption, Statement, Step};
use itertools::Itertools;

use crate::{Reproducer, Shell};

pub(super) struct RedisCli;

impl Shell for RedisCli {
    fn wrapped_script(&self, reproducer: &Reproducer) -> Option<(&'static str, String)> {
        Some(("redis", reproducer.steps.iter().filter_map(commands).collect()))
    }
}

fn commands(step: &Step) -> Option<String> {
    Some(match step {
        // The connector goes on with the copy, under the old name.
        Step::Statement(Statement { text, .. }) if text.starts_with("GRAPH.COPY ") => {
            "GRAPH.COPY repro repro:copy\nGRAPH.DELETE repro\nRENAME repro:copy repro\n".into()
        }
        Step::Statement(Statement { text, .. }) if text.starts_with("GRAPH.CONSTRAINT ") => {
            format!("{}\n", escaped(&text.replacen(" g ", " repro ", 1)))
        }
        Step::Statement(Statement { text, parameters, .. }) => {
            let prefix = if parameters.is_empty() { "" } else { "CYPHER " };
            let values = parameters.iter().map(|(name, value)| format!("{name}={value} ")).join("");
            format!("GRAPH.QUERY repro \"{}\"\n", escaped(&format!("{prefix}{values}{text}")))
        }
        Step::Reset => "GRAPH.DELETE repro\n".into(),
        _ => {
            let ServerOption { name, value } = step.option()?;
            format!("GRAPH.CONFIG SET {name} {value}\n")
        }
    })
}

fn escaped(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    };
    text.bytes().map(escape).collect()
}
