//! Smaller histories of several clients, whose transactions stand among one another's steps.

use std::collections::{BTreeSet, HashMap};

use gdbfuzz_case::{Step, Transaction};
use gdbfuzz_language::without_runs;

/// The places of the steps of each transaction, and each other step alone. The start of the clients
/// is in none.
fn units(steps: &[Step]) -> Vec<Vec<usize>> {
    let (mut units, mut open) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (place, step) in steps.iter().enumerate().filter(|(_, step)| step.pacing().is_none()) {
        let Step::Statement(statement) = step else {
            units.push(vec![place]);
            continue;
        };
        let own = open.get(&statement.connection).copied().unwrap_or(units.len());
        units.resize(units.len().max(own + 1), Vec::new());
        units[own].push(place);
        match step.transaction() {
            Some(Transaction::Begin | Transaction::BeginReadOnly) => {
                open.insert(&statement.connection, own);
            }
            Some(_) => {
                open.remove(&statement.connection);
            }
            None => {}
        }
    }
    units
}

/// The first sites remove runs of the clients' transactions. Each later one takes from a single unit.
pub(super) fn shorter(steps: &[Step], site: usize) -> Option<Vec<Vec<Step>>> {
    let start = steps.iter().position(|step| step.pacing().is_some())?;
    let keeping = |is_kept: &dyn Fn(usize) -> bool| {
        let kept = steps.iter().enumerate().filter(|(place, _)| is_kept(*place));
        Vec::from_iter(kept.map(|(_, step)| step.clone()))
    };
    let (setup, own): (Vec<_>, Vec<_>) = units(steps).into_iter().partition(|it| it[0] < start);
    let levels = (0..).take_while(|level| without_runs(&own, *level).is_some()).count();
    let Some(unit) = site.checked_sub(levels) else {
        let with_only = |units: Vec<Vec<usize>>| {
            let kept = BTreeSet::from_iter(units.concat());
            keeping(&|place| place <= start || kept.contains(&place))
        };
        return Some(without_runs(&own, site)?.into_iter().map(with_only).collect());
    };
    let removals = match &own.iter().chain(&setup).nth(unit)?[..] {
        [begin, inside @ .., end] => {
            inside.iter().map(|place| vec![*place]).chain([vec![*begin, *end]]).collect()
        }
        alone => vec![alone.to_vec()],
    };
    Some(removals.iter().map(|gone| keeping(&|place| !gone.contains(&place))).collect())
}

#[cfg(test)]
mod tests {
    use gdbfuzz_case::{Control, Pacing, Statement};
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_transaction_goes_whole_from_among_the_steps_of_another_client() {
        let step = |(client, text): (&str, &str)| {
            let statement = Statement::write(text.into(), Default::default());
            Step::from(Statement { connection: Some(client.into()), ..statement })
        };
        let sent = [("a", "BEGIN TRANSACTION"), ("b", "read"), ("a", "write"), ("a", "COMMIT")];
        let steps = [&[Control::Clients(Pacing::Interleaved).into()], &sent.map(step)[..]].concat();
        let text =
            |steps: Vec<Step>| steps.iter().flat_map(Step::subjects).map(|it| it.text).join(" ");
        let all = (0..).map_while(|site| shorter(&steps, site)).flatten().map(text).collect_vec();
        let whole = "BEGIN TRANSACTION write COMMIT";
        assert_eq!(all, ["", whole, "read", "BEGIN TRANSACTION read COMMIT", "read write", whole]);
    }
}
