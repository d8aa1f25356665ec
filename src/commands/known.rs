//! `gdbfuzz known`: keeps a folder of accepted findings.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use gdbfuzz_findings::known::{self, Acceptance, Status};
use serde_json::json;

use crate::args::OutputArgs;
use crate::exit::Exit;
use crate::output::count;
use crate::session::Session;

#[derive(Subcommand)]
pub enum KnownCommand {
    /// Accept findings as known. What the folder already holds is never changed
    Add(AddArgs),
}

#[derive(Args)]
pub struct AddArgs {
    /// A finding's folder, a case file, or a whole output folder
    #[arg(value_name = "SOURCE")]
    source: PathBuf,
    /// The folder of known issues. It is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// `open` or `by-design`
    #[arg(long, default_value = "open", value_parser = parse_status)]
    status: Status,
    /// The report in the vendor's tracker, or the page that declares it intended
    #[arg(long, value_name = "URL")]
    link: Option<String>,
    /// Anything that the team should remember about it
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Print one JSON event a line, and nothing else, on standard output
    #[arg(long)]
    json: bool,
}

pub fn run(KnownCommand::Add(args): &KnownCommand) -> anyhow::Result<Exit> {
    let output = Session::begin(&OutputArgs { json: args.json, verbose: false })?.output;
    let [link, note] = [&args.link, &args.note].map(|text| text.clone().unwrap_or_default());
    let acceptance = Acceptance { status: args.status, link, note, ..Acceptance::default() };
    let added = known::add(&args.source, &args.folder, &acceptance)?;
    for (path, is_new) in &added {
        let path = path.display().to_string();
        let text = if *is_new {
            format!("Added {path}")
        } else {
            format!("Already known, and left as it is: {path}")
        };
        output.report("added", json!({"Path": path, "New": is_new}), &text);
    }
    let new = added.iter().filter(|(_, is_new)| *is_new).count();
    output.say(&format!(
        "Added {}. To use them: gdbfuzz --known {}",
        count(new, "known issue"),
        args.folder.display()
    ));
    Ok(Exit::NothingNew)
}

fn parse_status(text: &str) -> Result<Status, &'static str> {
    text.trim().parse().map_err(|_| "the statuses are open and by-design")
}
