//! `gdbfuzz known`: keeps a folder of accepted findings.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use gdbfuzz_campaign::event::Event;
use gdbfuzz_campaign::exit::Exit;
use gdbfuzz_case::Header;
use gdbfuzz_findings::known::{self, Acceptance, Added, Status};
use gdbfuzz_findings::known_list;
use gdbfuzz_findings::text::count;

use crate::args::{EngineArgs, OutputArgs};

#[derive(Subcommand)]
pub enum KnownCommand {
    /// Accept findings as known. No file in the folder is ever changed
    Add(AddArgs),
    /// Print the known issues in a folder as Markdown tables
    List {
        /// The folder of known issues. Each subfolder gets a table
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Run the known issues on a build, and say which still fail, are fixed or are twins
    Status(Box<BuildArgs>),
    /// Like `status`, and then delete the issues that are fixed and move twins into one folder
    Prune(Box<BuildArgs>),
}

#[derive(Args)]
pub struct BuildArgs {
    /// The folder of known issues
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    engine: EngineArgs,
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

pub fn run(command: KnownCommand) -> anyhow::Result<Exit> {
    match command {
        KnownCommand::Add(args) => add(&args)?,
        KnownCommand::List { folder } => list(&folder)?,
        KnownCommand::Status(args) => return on_a_build(&args, false),
        KnownCommand::Prune(args) => return on_a_build(&args, true),
    }
    Ok(Exit::NothingNew)
}

fn on_a_build(args: &BuildArgs, prunes: bool) -> anyhow::Result<Exit> {
    let targets = args.engine.engines()?.targets(&Header::default())?;
    gdbfuzz_rerun::known::run(&args.output.session()?, &targets, &args.folder, prunes)
}

fn list(folder: &Path) -> anyhow::Result<()> {
    let text = known_list(folder, &known::read(folder)?);
    let output = OutputArgs::default().session()?.output;
    output.print_file(&text);
    output.check()
}

fn add(args: &AddArgs) -> anyhow::Result<()> {
    let output = OutputArgs::quiet(args.json).session()?.output;
    let [link, note] = [&args.link, &args.note].map(|text| text.clone().unwrap_or_default());
    let acceptance = Acceptance { status: args.status, link, note, ..Acceptance::default() };
    let added = known::add(&args.source, &args.folder, &acceptance)?;
    for (path, added) in &added {
        let path = path.display().to_string();
        let what = match added {
            Added::Issue => "Added",
            Added::Variant => "Already known, and added as a variant:",
            Added::Nothing => "Already known, and left as it is:",
        };
        let event = Event::Added { path: &path, new: *added == Added::Issue };
        output.report(&event, &format!("{what} {path}"));
    }
    let new = added.iter().filter(|(_, added)| *added == Added::Issue).count();
    output.say(&format!(
        "Added {}. To use them: gdbfuzz --known {}",
        count(new, "known issue"),
        args.folder.display()
    ));
    Ok(())
}

fn parse_status(text: &str) -> Result<Status, &'static str> {
    text.trim().parse().map_err(|_| "the statuses are open and by-design")
}
