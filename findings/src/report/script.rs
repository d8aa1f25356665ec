//! The reduced case as text to paste into the engine's own shell.

use gdbfuzz_case::{Control, Header, Language, Statement, Step};
use gdbfuzz_graph::Value;
use gdbfuzz_replay::{Ending, Evidence, Reduced};
use itertools::Itertools;

use super::{console, inert, outcome_lines, steps};
use crate::Finding;

pub(crate) fn script(finding: &Finding, header: &Header, language: &dyn Language) -> String {
    let Reduced { evidence, ending, .. } = &finding.reduced;
    let (advice, comment): (_, fn(&str) -> String) = match is_for_console(language) {
        true => {
            ("Paste it into the Gremlin console. It opens a graph of its own.", console::comment)
        }
        false => ("Run it on an empty database.", |line| format!("// {}\n", inert(line))),
    };
    let start = [&finding.fingerprint.title(), advice].map(comment).concat();
    let end = outcome_lines(evidence).iter().map(|line| comment(line)).join("");
    format!("{start}{}{end}", statements(evidence, *ending, header, language))
}

fn is_for_console(language: &dyn Language) -> bool {
    language.name() == "groovy"
}

pub(super) fn statements(
    evidence: &Evidence,
    ending: Ending,
    header: &Header,
    language: &dyn Language,
) -> String {
    if is_for_console(language) {
        return console::statements(pasteable(evidence, ending, language).collect(), header);
    }
    let names_matter =
        matches!(&evidence.step, Step::Check(check) if check.statements().count() > 1);
    let line = |step: Step| match step {
        Step::Statement(Statement { text, parameters, name, .. }) => {
            let parameters = if parameters.is_empty() {
                String::new()
            } else if is_on(header, &["kuzu", "ladybug"]) {
                let given = inert(&Value::map(parameters).to_string());
                format!("// The shell takes no parameters: send this from a client, with {given}\n")
            } else {
                format!(":param {}\n", Value::map(parameters))
            };
            let name = name
                .filter(|_| names_matter)
                .map(|name| format!("// {}:\n", inert(&name)))
                .unwrap_or_default();
            format!("{name}{parameters}{text};\n")
        }
        Step::Reset => "// Delete all data, indexes and constraints.\n".into(),
        Step::Control(Control::File { name, .. }) if is_data_file(&name) => {
            format!("// Run this in the finding's folder, which has the file {name}.\n")
        }
        Step::Control(control) => format!("// Now {}.\n", inert(&control.description())),
        _ => "// Wait until the indexes are online.\n".into(),
    };
    pasteable(evidence, ending, language).map(line).collect()
}

/// Parameters that are left in a minimal case are part of its fault. Others are written out.
fn pasteable(
    evidence: &Evidence,
    ending: Ending,
    language: &dyn Language,
) -> impl Iterator<Item = Step> {
    steps(evidence).map(move |step| match step {
        Step::Statement(statement) if ending != Ending::Minimal && statement.writes => Statement {
            text: language.without_parameters(statement),
            parameters: Default::default(),
            ..statement.clone()
        }
        .into(),
        Step::Clear => {
            Statement::write(language.clear_statement().into(), Default::default()).into()
        }
        other => other.clone(),
    })
}

/// The names and texts of the files that the script reads.
pub(crate) fn data_files(evidence: &Evidence) -> impl Iterator<Item = (&String, &String)> {
    steps(evidence).filter_map(|step| match step {
        Step::Control(Control::File { name, text }) if is_data_file(name) => Some((name, text)),
        _ => None,
    })
}

/// Whether a file of this name can stand in a finding's folder without replacing another.
fn is_data_file(name: &str) -> bool {
    Control::is_file_name(name) && name.ends_with(".csv")
}

fn is_on(header: &Header, engines: &[&str]) -> bool {
    let engine = header.engine.as_deref().and_then(|engine| engine.split('@').next());
    engine.is_some_and(|engine| engines.contains(&engine))
}

pub(crate) fn is_on_redis(header: &Header) -> bool {
    is_on(header, &["falkordb", "redis"])
}

/// For `redis-cli`, which takes each statement as one quoted argument.
pub(crate) fn redis_script(finding: &Finding, language: &dyn Language) -> String {
    let line = |step| match step {
        // The connector goes on with the copy, under the old name.
        Step::Statement(Statement { text, .. }) if text.starts_with("GRAPH.COPY ") => Some(
            "GRAPH.COPY repro repro:copy\nGRAPH.DELETE repro\nRENAME repro:copy repro\n".into(),
        ),
        Step::Statement(Statement { text, .. }) if text.starts_with("GRAPH.CONSTRAINT ") => {
            Some(format!("{}\n", redis_quoted(&text.replacen(" g ", " repro ", 1))))
        }
        Step::Statement(Statement { text, parameters, .. }) => {
            let prefix = if parameters.is_empty() { "" } else { "CYPHER " };
            let parameters =
                parameters.iter().map(|(name, value)| format!("{name}={value} ")).join("");
            Some(format!(
                "GRAPH.QUERY repro \"{}\"\n",
                redis_quoted(&format!("{prefix}{parameters}{text}"))
            ))
        }
        Step::Reset => Some("GRAPH.DELETE repro\n".into()),
        _ => None,
    };
    pasteable(&finding.reduced.evidence, finding.reduced.ending, language)
        .filter_map(line)
        .collect()
}

fn redis_quoted(text: &str) -> String {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    };
    text.bytes().map(escaped).collect()
}
