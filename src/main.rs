//! The command line: parses the arguments and dispatches.

mod args;
mod commands;

use std::process::ExitCode;
use std::thread;

use gdbfuzz_campaign::STACK_BYTES;
use gdbfuzz_campaign::exit::{self, Exit};

use commands::Cli;

fn main() -> ExitCode {
    gdbfuzz_connectors::serve_if_child();
    let cli = Cli::from_arguments(std::env::args_os());
    let command = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| cli.run());
    let exit = match command.map(|command| command.join()) {
        Ok(Ok(Ok(exit))) => exit,
        Ok(Ok(Err(error))) => exit::report(&error),
        Ok(Err(_panic)) => Exit::Incomplete,
        Err(error) => exit::report(&error.into()),
    };
    ExitCode::from(exit as u8)
}
