//! The steps that act on the engine, as text, both ways.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use gdbfuzz_graph::notation::Quoted;

use super::directive::Directive;
use super::effect::{take_effect, take_number};
use super::lines::{Name, Text, expected, number, split_word, take_name, text, whole};
use crate::{Control, NodeName, ServerOption, Setting};

const MAX_THREADS: u64 = 1024;
const MAX_TIMEOUT_MILLISECONDS: u64 = 24 * 3600 * 1000;

pub fn parse(directive: Directive, mut argument: &str) -> Result<Control, String> {
    match directive {
        Directive::Reloaddb => whole(argument, |_| Ok(Control::Reopen)),
        Directive::NewDatabase => whole(argument, |_| Ok(Control::Renew)),
        // The statement after it says what to import.
        Directive::ImportDatabase => Ok(Control::Renew),
        Directive::Parallelism => setting(&format!(":thread {argument}")).map(Control::Set),
        Directive::Command => setting(argument).map(Control::Set),
        Directive::DataFile => {
            let name = take_name(&mut argument)?;
            if !Control::is_file_name(&name) {
                return Err(expected("a file name of letters, digits, '.', '_' and '-'", &name));
            }
            Ok(Control::File { name, text: text(argument.trim())? })
        }
        Directive::Replicas => {
            let count = whole(argument, |text| take_number(text, NodeName::MOST_REPLICAS.into()))?;
            Ok(Control::Replicas(count as u8))
        }
        Directive::CheckStore => whole(argument, |_| Ok(Control::CheckStore)),
        Directive::Clients => {
            let word = whole(argument, take_name)?;
            word.parse().map(Control::Clients).map_err(|_| expected("interleaved or free", &word))
        }
        Directive::Effect => whole(argument, take_effect).map(Control::Effect),
        Directive::Heal => whole(argument, |_| Ok(Control::Heal)),
        _ => text(argument).map(Control::Log),
    }
}

fn setting(argument: &str) -> Result<Setting, String> {
    let (name, value) = split_word(argument);
    let up_to = |most: u64| match number(value)? {
        value if (1..=most).contains(&value) => Ok(value),
        _ => Err(format!("{name} takes a number from 1 to {most}")),
    };
    match name.to_ascii_lowercase().as_str() {
        ":thread" | ":threads" => Ok(Setting::Threads(up_to(MAX_THREADS)? as u32)),
        ":timeout" => Ok(Setting::Timeout(Duration::from_millis(up_to(MAX_TIMEOUT_MILLISECONDS)?))),
        ":buffer_pool" => Ok(Setting::BufferPool(number(value)?)),
        ":option" => option(value).map(Setting::Option),
        _ => Err(format!(
            "{}: -COMMAND changes a setting of the engine, and never runs a program",
            expected(":thread, :timeout, :buffer_pool or :option", argument)
        )),
    }
}

fn option(argument: &str) -> Result<ServerOption, String> {
    match argument.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if ServerOption::is_word(name) && ServerOption::is_word(value) => {
            Ok(ServerOption { name: name.into(), value: value.into() })
        }
        _ => Err(expected("NAME=VALUE, in letters, digits, '.', '_' and '-'", argument)),
    }
}

impl Display for Control {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Control::Reopen => writeln!(f, "-RELOADDB"),
            Control::Renew => writeln!(f, "-NEW_DATABASE"),
            Control::Set(Setting::Threads(count)) => writeln!(f, "-COMMAND :thread {count}"),
            Control::Set(Setting::Timeout(time)) => {
                writeln!(f, "-COMMAND :timeout {}", time.as_millis())
            }
            Control::Set(Setting::BufferPool(bytes)) => {
                writeln!(f, "-COMMAND :buffer_pool {bytes}")
            }
            Control::Set(Setting::Option(option)) => writeln!(f, "-COMMAND :option {option}"),
            Control::File { name, text } => {
                writeln!(f, "-DATA_FILE {} {}", Name(name), Quoted(text))
            }
            Control::Log(remark) => writeln!(f, "-LOG {}", Text(remark)),
            Control::Replicas(count) => writeln!(f, "-REPLICAS {count}"),
            Control::Effect(effect) => writeln!(f, "-EFFECT {effect}"),
            Control::CheckStore => writeln!(f, "-CHECK_STORE"),
            Control::Clients(pacing) => writeln!(f, "-CLIENTS {pacing}"),
            Control::Heal => writeln!(f, "-HEAL"),
        }
    }
}
