//! The directives that may keep a case from running.

use super::directive::Directive;
use super::lines::{expected, whole};
use super::source::Lines;
use crate::{Ability, Condition, EnginePattern, Place};

/// `None` for a directive that is about a special build of Kuzu, or about its own test runner.
pub fn parse(directive: Directive, argument: &str) -> Result<Option<Condition>, String> {
    use Directive::*;
    Ok(Some(match directive {
        Skip => match argument.trim_start_matches(['#', '/']).trim() {
            "" => Condition::Skip("-SKIP".into()),
            reason => Condition::Skip(format!("-SKIP {reason}")),
        },
        WasmOnly => Condition::Skip("-WASM_ONLY".into()),
        Slow => whole(argument, |_| Ok(Condition::Slow))?,
        OnlyOn => Condition::OnlyOn(engines(argument)?),
        SkipOn => Condition::SkipOn(engines(argument)?),
        SkipInMem => Condition::Needs(Ability::Reopening),
        BeginConcurrentExecution
        | EndConcurrentExecution
        | InsertDatasetByRow
        | MultiCopyRandom
        | LoadDynamicExtension
        | RemoveFile
        | SetEnv
        | SkipLine
        | EncodedJoin
        | Enumerate => Condition::Unsupported(format!("-{directive}")),
        _ => return Ok(None),
    }))
}

/// The engines that the condition on the last line names without quotes.
pub fn engine_names(condition: &Condition, lines: &Lines) -> Vec<(String, Place)> {
    let (Condition::OnlyOn(list) | Condition::SkipOn(list)) = condition else { return Vec::new() };
    let bare = list.iter().filter(|pattern| !pattern.name.starts_with('\''));
    bare.map(|pattern| (pattern.name.clone(), lines.place())).collect()
}

fn engines(argument: &str) -> Result<Vec<EnginePattern>, String> {
    let list = argument.split('#').next().unwrap_or_default();
    let pattern = |text: &str| {
        engine(text)
            .ok_or_else(|| expected("an engine such as neo4j, neo4j@5 or neo4j>=5.26", text))
    };
    list.split(',').map(pattern).collect()
}

fn engine(text: &str) -> Option<EnginePattern> {
    let is_bound = |each: char| "@<>=".contains(each);
    let (name, rest) = text.split_at(text.find(is_bound).unwrap_or(text.len()));
    let (bound, version) = rest.split_at(rest.find(|each| !is_bound(each)).unwrap_or(rest.len()));
    let (name, version) = (name.trim(), version.trim());
    let is_version = version.split('.').all(|part| part.parse::<u64>().is_ok());
    let version = match bound {
        "" => None,
        bound => Some((bound.parse().ok().filter(|_| is_version)?, version.into())),
    };
    let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
    is_name.then(|| EnginePattern { name: name.into(), version })
}
