//! String functions. They count characters, not bytes.

use super::misfit;
use crate::Departure;
use crate::eval::{ErrorKind, Eval, Run, Val, failure};

fn mapped(arguments: &[Val], map: impl FnOnce(&str) -> String) -> Eval<Val> {
    match arguments {
        [Val::Str(text), ..] => Ok(map(text).into()),
        _ => misfit(),
    }
}

fn recased(run: &mut Run, arguments: &[Val], recase: fn(&str) -> String) -> Eval<Val> {
    mapped(arguments, |text| {
        let recased = recase(text);
        let is_one_to_one = recased.chars().count() == text.chars().count() && !text.contains('Σ');
        if !is_one_to_one && run.departs(Departure::CaseMapsOneToOne) {
            run.undetermined("the engine has its own case for this character");
        }
        recased
    })
}

pub(crate) fn to_lower(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    recased(run, arguments, str::to_lowercase)
}

pub(crate) fn to_upper(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    recased(run, arguments, str::to_uppercase)
}

fn trimmed(run: &mut Run, arguments: &[Val], start: bool, end: bool) -> Eval<Val> {
    let without = |text: &str, is_space: &dyn Fn(char) -> bool| {
        let text = if start { text.trim_start_matches(is_space) } else { text };
        String::from(if end { text.trim_end_matches(is_space) } else { text })
    };
    mapped(arguments, |text| {
        if run.departs(Departure::TrimsOnlySpaces) {
            return without(text, &|character| character == ' ');
        }
        let trimmed = without(text, &|character| character.is_ascii_whitespace());
        if trimmed
            != without(text, &|character| character.is_whitespace() || character.is_control())
        {
            run.undetermined("engines differ on what white space is");
        }
        trimmed
    })
}

pub(crate) fn trim(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    trimmed(run, arguments, true, true)
}

pub(crate) fn ltrim(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    trimmed(run, arguments, true, false)
}

pub(crate) fn rtrim(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    trimmed(run, arguments, false, true)
}

fn count(run: &mut Run, count: Option<&Val>) -> Eval<usize> {
    match count {
        None => Ok(usize::MAX),
        Some(Val::Int(count @ 0..)) => {
            run.open.may_fail |= i32::try_from(*count).is_err();
            Ok(usize::try_from(*count).unwrap_or(usize::MAX))
        }
        Some(_) => failure(ErrorKind::ArgumentError, "a position or length cannot be negative"),
    }
}

pub(crate) fn left(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let length = count(run, arguments.get(1))?;
    mapped(arguments, |text| text.chars().take(length).collect())
}

pub(crate) fn right(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let length = count(run, arguments.get(1))?;
    mapped(arguments, |text| {
        text.chars().skip(text.chars().count().saturating_sub(length)).collect()
    })
}

pub(crate) fn substring(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let (mut start, length) = (count(run, arguments.get(1))?, count(run, arguments.get(2))?);
    if run.departs(Departure::SubstringsStartAtOne) {
        if start == 0 {
            run.undetermined("the engine has no character 0");
        }
        start = start.saturating_sub(1);
    }
    mapped(arguments, |text| text.chars().skip(start).take(length).collect())
}

pub(crate) fn replace(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Str(text), Val::Str(old), Val::Str(new)] = arguments else { return misfit() };
    if old.is_empty() && !new.is_empty() {
        run.undetermined("engines differ on where the empty string occurs");
    }
    run.spend(text.matches(&**old).count().saturating_mul(new.len()) / 16)?;
    Ok(text.replace(&**old, new).into())
}

pub(crate) fn split(run: &mut Run, arguments: &[Val]) -> Eval<Val> {
    let [Val::Str(text), Val::Str(separator)] = arguments else { return misfit() };
    if separator.is_empty() {
        run.undetermined("engines differ on where the empty string occurs");
        return Ok(Val::list(text.chars().map(|character| character.to_string().into())));
    }
    Ok(Val::list(text.split(&**separator).map(Val::from)))
}

pub(crate) fn reverse(_: &mut Run, arguments: &[Val]) -> Eval<Val> {
    mapped(arguments, |text| text.chars().rev().collect())
}

/// Whether several code points make one grapheme: a line end, or a letter and its accent.
pub(super) fn has_clusters(text: &str) -> bool {
    text.contains("\r\n") || text.contains(|it| ('\u{300}'..='\u{36f}').contains(&it))
}
