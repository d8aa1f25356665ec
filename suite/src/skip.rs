//! Why a case does not run.

use gdbfuzz_case::{Ability, Condition, EnginePattern, TestCase};
use gdbfuzz_connectors::{Server, Target};
use itertools::Itertools;

/// A reason that holds whatever the engine is.
pub fn on_any_engine(case: &TestCase, runs_slow: bool) -> Option<String> {
    let own_word = |condition: &Condition| match condition {
        Condition::Skip(directive) => Some(format!("the file says {directive}")),
        _ => None,
    };
    let other = |condition: &Condition| match condition {
        Condition::Unsupported(name) => Some(format!("gdbfuzz does not support {name}")),
        Condition::Slow if !runs_slow => Some("it is -SLOW, and --slow was not given".into()),
        _ => None,
    };
    case.conditions.iter().find_map(own_word).or_else(|| case.conditions.iter().find_map(other))
}

pub fn on_this_engine(case: &TestCase, target: &Target, server: &dyn Server) -> Option<String> {
    // A build of the user's, or an engine behind a driver, is known by its dialect: `name-version`.
    let (named, dialect) = (target.to_string(), server.dialect());
    let by_dialect = dialect.name().rsplit_once('-').unwrap_or((dialect.name(), ""));
    let is_version = |text: &&str| text.starts_with(|first: char| first.is_ascii_digit());
    let version =
        named.split('@').nth(1).filter(is_version).or(Some(by_dialect.1).filter(is_version));
    let mut names = vec![target.engine_name()];
    // The reference evaluator only speaks another engine's dialect.
    names.extend([by_dialect.0, dialect.name()].into_iter().filter(|_| !target.is_evaluator()));
    let is_among = |patterns: &[EnginePattern]| {
        patterns.iter().cartesian_product(&names).any(|(it, name)| it.matches(name, version))
    };
    let by_condition = |condition: &Condition| match condition {
        Condition::OnlyOn(list) if !is_among(list) => {
            Some(format!("the file says -ONLY_ON {}", list.iter().format(", ")))
        }
        Condition::SkipOn(list) if is_among(list) => {
            Some(format!("the file says -SKIP_ON {}", list.iter().format(", ")))
        }
        Condition::Needs(ability) => missing_ability([*ability], server),
        _ => None,
    };
    case.conditions
        .iter()
        .find_map(by_condition)
        .or_else(|| missing_ability(case.case.needs(), server))
}

pub fn missing_ability(
    needs: impl IntoIterator<Item = Ability>,
    server: &dyn Server,
) -> Option<String> {
    let lacking = needs.into_iter().find(|ability| !server.can(*ability))?;
    Some(format!("the engine has no {lacking}"))
}
