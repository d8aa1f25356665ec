//! `gdbfuzz probe`: drafts a dialect file by trying statements on an engine.
//!
//! Only a refusal takes something out of the draft. What the engine answers wrongly, fails on or
//! dies of stays in, so that fuzzing reports it.

mod departures;
mod errors;
mod grammar;
mod prober;
mod schema;
mod values;

use anyhow::{Context, ensure};
use clap::Args;
use gdbfuzz_case::Header;
use gdbfuzz_cypher::{Dialect, write_dialect};
use gdbfuzz_replay::{Executor, Settings};
use itertools::Itertools;
use serde_json::json;

use crate::args::{EngineArgs, OutputArgs};
use crate::exit::{Exit, Usage};
use crate::session::Session;
use prober::Prober;

#[derive(Args)]
pub struct ProbeArgs {
    /// The name of the new dialect
    #[arg(long, value_name = "NAME", default_value = "draft", value_parser = parse_name)]
    name: String,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub fn run(args: &ProbeArgs) -> anyhow::Result<Exit> {
    let target = args.engine.targets(&Header::default())?.main;
    let only_cypher = || Usage("probe drafts only dialects of Cypher".into());
    let base = target.built_in_dialect().cypher().ok_or_else(only_cypher)?;
    target.dialect().cypher().ok_or_else(only_cypher)?;
    let session = Session::begin(&args.output)?;
    let settings = Settings { timeout: args.engine.timeout(&target), stop: session.stop.clone() };
    let executor = Executor::start(&target, None, settings)?.context("the probe was stopped")?;
    let build = executor.server().build();
    let start = executor.server().dialect().cypher().ok_or_else(only_cypher)?;
    ensure!(
        !start.declares_tables(),
        Usage(format!(
            "probe cannot draft for an engine with declared tables: extend {}",
            start.name
        ))
    );
    let draft = Dialect { name: args.name.clone(), ..Dialect::clone(&start) };
    let mut prober = Prober::new(executor, &session.output, draft);
    prober.check_that_it_stores_a_graph()?;
    errors::probe(&mut prober)?;
    grammar::probe(&mut prober)?;
    values::probe(&mut prober)?;
    schema::probe(&mut prober)?;
    departures::probe(&mut prober)?;
    let text = heading(&build, &prober.notes) + &write_dialect(&prober.draft, &base)?;
    let fields = json!({"Build": build, "Notes": prober.notes, "Text": text});
    session.output.report("dialect", fields, text.trim_end());
    Ok(Exit::NothingNew)
}

fn heading(build: &str, notes: &[String]) -> String {
    let mut lines = vec![
        format!("Drafted by `gdbfuzz probe` from {build}. Read it before you rely on it."),
        "Its departures are only observed: each run reports them until you document them.".into(),
    ];
    if !notes.is_empty() {
        lines.extend(["".into(), "Not modelled, so fuzzing may report it:".into()]);
        lines.extend(notes.iter().map(|note| format!("- {note}")));
    }
    let comment = |line: &String| format!("# {}", line.replace(char::is_control, " "));
    lines.iter().map(|line| comment(line).trim_end().to_owned() + "\n").join("")
}

fn parse_name(name: &str) -> Result<String, String> {
    let is_taken = gdbfuzz_connectors::built_in_dialects().iter().any(|it| it.name() == name);
    let is_free = gdbfuzz_cypher::is_dialect_name(name) && !is_taken;
    is_free.then(|| name.into()).ok_or("expected a new name such as mydb-1.2".into())
}
