//! The reduced case as text to paste into the engine's own shell.

use gdbfuzz_case::{Control, Header, Statement, Step};
use gdbfuzz_connectors::{Reproducer, is_data_file, shell_for};
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Ending, Evidence, Reduced};
use itertools::Itertools;

use super::{outcome_lines, steps};
use crate::Finding;

/// The names and texts of the scripts, and of the files that they read.
pub(crate) fn script_files(
    finding: &Finding,
    header: &Header,
    language: &dyn Language,
) -> Vec<(String, String)> {
    let Reduced { evidence, ending, .. } = &finding.reduced;
    let shell = shell_for(header, language.name());
    let reproducer = reproducer(evidence, *ending, header, language);
    let start = shell.comment(&finding.title) + &shell.comment(shell.advice());
    let end = outcome_lines(evidence).iter().map(|line| shell.comment(line)).join("");
    let plain = (language.name(), start + &shell.script(&reproducer) + &end);
    let scripts = [plain].into_iter().chain(shell.wrapped_script(&reproducer));
    let mut files = scripts.map(|(kind, text)| (format!("repro.{kind}"), text)).collect_vec();
    for step in reproducer.steps {
        if let Step::Control(Control::File { name, text }) = step
            && is_data_file(&name)
        {
            files.push((name, text));
        }
    }
    files
}

pub(super) fn statements(
    evidence: &Evidence,
    ending: Ending,
    header: &Header,
    language: &dyn Language,
) -> String {
    shell_for(header, language.name()).script(&reproducer(evidence, ending, header, language))
}

/// Parameters that are left in a minimal case are part of its fault. Others are written out.
fn reproducer<'a>(
    evidence: &Evidence,
    ending: Ending,
    header: &'a Header,
    language: &dyn Language,
) -> Reproducer<'a> {
    let pasteable = |step: &Step| match step {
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
    };
    let shows_names =
        matches!(&evidence.step, Step::Check(check) if check.statements().count() > 1);
    Reproducer { header, steps: steps(evidence).map(pasteable).collect(), shows_names }
}
