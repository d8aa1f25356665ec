//! A reduced case as text to paste into an engine's own shell.

use gdbfuzz_case::{Control, Header, ServerOption, Statement, Step};
use gdbfuzz_cypher::CsvFormat;
use gdbfuzz_graph::notation::inert_line;
use gdbfuzz_graph::{Parameters, Value};

pub struct Reproducer<'a> {
    pub header: &'a Header,
    /// They hold no checks.
    pub steps: Vec<Step>,
    /// Whether the finding refers to its statements by their names.
    pub shows_names: bool,
}

/// The provided methods write for cypher-shell, which most Cypher engines' shells resemble.
pub trait Shell: Sync {
    /// Says how to run the script.
    fn advice(&self) -> &'static str {
        "Run it on an empty database."
    }

    fn comment(&self, line: &str) -> String {
        format!("// {}\n", inert_line(line))
    }

    /// What comes before the first of these steps.
    fn opening(&self, _steps: &[Step]) -> String {
        String::new()
    }

    fn statement(&self, Statement { text, parameters, .. }: &Statement) -> String {
        let given = if parameters.is_empty() { String::new() } else { self.parameters(parameters) };
        format!("{given}{text};\n")
    }

    /// The line that gives the next statement its parameters.
    fn parameters(&self, parameters: &Parameters) -> String {
        format!(":param {}\n", Value::map(parameters.clone()))
    }

    /// The lines that set an option of the server.
    fn option(&self, option: &ServerOption) -> String {
        self.comment(&format!("Now set the option {option}."))
    }

    fn script(&self, reproducer: &Reproducer) -> String {
        let mut script = self.opening(&reproducer.steps);
        for step in &reproducer.steps {
            let remark = match step {
                Step::Statement(statement) => {
                    for remark in remarks(statement, reproducer.shows_names) {
                        script += &self.comment(&remark);
                    }
                    script += &self.statement(statement);
                    continue;
                }
                _ if let Some(option) = step.option() => {
                    script += &self.option(option);
                    continue;
                }
                Step::Reset => "Delete all data, indexes and constraints.".into(),
                Step::Control(Control::File { name, .. }) if is_data_file(name) => {
                    let url = CsvFormat::url(name);
                    if reproducer
                        .steps
                        .iter()
                        .any(|it| matches!(it, Step::Statement(it) if it.text.contains(&url)))
                    {
                        format!(
                            "Copy {name} from the finding's folder into the server's import folder."
                        )
                    } else {
                        format!("Run this in the finding's folder, which has the file {name}.")
                    }
                }
                Step::Control(control) => format!("Now {}.", control.description()),
                _ => "Wait until the indexes are online.".into(),
            };
            script += &self.comment(&remark);
        }
        script
    }

    /// The extension and the text of a second script, for a shell that takes no plain statements.
    fn wrapped_script(&self, _reproducer: &Reproducer) -> Option<(&'static str, String)> {
        None
    }
}

pub(crate) fn sql_comment(line: &str) -> String {
    format!("-- {}\n", inert_line(line))
}

/// What a script says before a statement.
pub(crate) fn remarks(statement: &Statement, shows_name: bool) -> impl Iterator<Item = String> {
    let failing = statement.must_fail().then(|| "This one must fail:".to_string());
    let client = statement.connection.as_ref().map(|it| format!("On the connection {it}:"));
    let name = statement.name.as_ref().filter(|_| shows_name).map(|it| format!("{it}:"));
    [failing, client, name].into_iter().flatten()
}

pub(crate) struct CypherShell;

impl Shell for CypherShell {}

/// Whether a file of this name can stand in a finding's folder without replacing another.
pub fn is_data_file(name: &str) -> bool {
    Control::is_file_name(name) && name.ends_with(".csv")
}
