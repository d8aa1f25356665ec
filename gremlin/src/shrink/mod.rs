//! Scripts that are one change smaller. They may be invalid, which the evaluator then says.

mod predicates;
mod steps;
mod values;

use gdbfuzz_language::without_runs;

use crate::ast::*;
pub use values::{
    allow_any_edges, as_integers, declare_as_integers, make_keys_single, simpler_values,
};

/// Variants of the script, in groups that each change one site.
pub type Sites = Vec<Vec<Script>>;

/// Without some of its lines or steps, or with plainer steps.
pub fn by_steps(script: &Script) -> Sites {
    let mut sites = vec![as_a_whole(script)];
    sites.extend(at_each_step(script, steps::smaller));
    sites
}

pub fn by_predicates(script: &Script) -> Sites {
    at_each_step(script, |steps, at, _| {
        let smaller = steps[at].predicate().map(predicates::smaller).unwrap_or_default();
        let with = |predicate| {
            let mut steps = steps.to_vec();
            steps[at].predicate_mut().into_iter().for_each(|old| old.clone_from(&predicate));
            steps
        };
        smaller.into_iter().map(with).collect()
    })
}

/// Without some of the changes that it makes to the schema, or with plainer indexes.
pub fn by_changes(script: &Script) -> Sites {
    let mut sites = Sites::new();
    for (at, line) in script.lines.iter().enumerate() {
        let Line::Manage(changes) = line else { continue };
        let with = |changes| with_line(script, at, Line::Manage(changes));
        let levels = (1..).map_while(|level| without_runs(changes, level));
        sites.extend(levels.map(|level| level.into_iter().map(with).collect()));
        for (place, change) in changes.iter().enumerate() {
            let Change::Index(index) = change else { continue };
            let plainer = plainer_indexes(index).into_iter().map(|index| {
                let mut changes = changes.clone();
                changes[place] = Change::Index(index);
                with(changes)
            });
            sites.push(plainer.collect());
        }
    }
    sites
}

fn plainer_indexes(index: &Index) -> Vec<Index> {
    let unmapped = || index.keys.iter().map(|(key, _)| (key.clone(), None)).collect();
    let mut plainer = vec![
        // A vertex-centric index cannot do without its label.
        Index { only: index.id().edge_label, ..index.clone() },
        Index { unique: false, ..index.clone() },
        Index { keys: unmapped(), ..index.clone() },
        Index { keys: unmapped(), backend: None, ..index.clone() },
    ];
    if let Some(order) = index.vertex_centric {
        let orders = [
            EdgeOrder { descending: false, ..order },
            EdgeOrder { direction: Direction::Both, ..order },
        ];
        plainer.extend(orders.map(|it| Index { vertex_centric: Some(it), ..index.clone() }));
    }
    let fewer = without_each(&index.keys).filter(|keys| !keys.is_empty());
    plainer.extend(fewer.map(|keys| Index { keys, ..index.clone() }));
    plainer.retain(|other| other != index);
    plainer
}

fn without_each<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).rev().map(|at| [&items[..at], &items[at + 1..]].concat())
}

fn with_line(script: &Script, at: usize, line: Line) -> Script {
    let mut script = script.clone();
    script.lines[at] = line;
    script
}

fn as_a_whole(script: &Script) -> Vec<Script> {
    let mut smaller = Vec::new();
    // A traversal by itself, and a write as the read that finds its elements.
    for run in script.runs() {
        let reading: Traversal = match run.steps.first() {
            Some(Step::Merge(merge)) => steps::search_of(merge),
            _ => run.steps.iter().take_while(|it| !it.writes()).cloned().collect(),
        };
        smaller.extend((!reading.is_empty()).then(|| Script::of(reading)));
    }
    smaller.reverse();
    smaller.extend(without_transaction(script));
    let answer = script.answer_at();
    let fewer = without_each(&script.lines).zip((0..script.lines.len()).rev());
    let is_spare = |at| {
        Some(at) != answer
            && matches!(script.lines[at], Line::Run(_) | Line::Commit | Line::Await { .. })
    };
    smaller.extend(
        fewer
            .filter(|(lines, at)| !lines.is_empty() && is_spare(*at))
            .map(|(lines, _)| Script { lines }),
    );
    for (at, line) in script.lines.iter().enumerate() {
        let Line::Run(run) = line else { continue };
        let fewer = without_each(&run.without).map(|without| Run { without, ..run.clone() });
        smaller.extend(fewer.map(|run| with_line(script, at, Line::Run(run))));
    }
    smaller.retain(|other| other != script);
    smaller
}

/// The script's answer, after only those of its lines that read.
pub fn without_transaction(script: &Script) -> Option<Script> {
    let (at, answer) = script.answer_at().zip(script.answer())?;
    let reads =
        script.lines[..at].iter().filter(|line| matches!(line, Line::Run(_)) && !line.writes());
    let last = Line::Run(Run { variable: None, ending: None, ..answer.clone() });
    Some(Script { lines: reads.cloned().chain([last]).collect() })
}

/// For each step at any depth, the scripts with its traversal replaced by each of `variants`. That
/// is told whether the traversal starts at `g`.
fn at_each_step(script: &Script, variants: fn(&[Step], usize, bool) -> Vec<Traversal>) -> Sites {
    /// Beyond this a script is a list of data, and the pass over the graph is the one for it.
    const MOST_STEPS: usize = 200;
    if script.steps().count() > MOST_STEPS {
        return Sites::new();
    }
    let mut sites = Sites::new();
    for (line, run) in script.lines.iter().enumerate().rev() {
        let Line::Run(run) = run else { continue };
        let mut traversals = Vec::new();
        each_traversal(&mut run.steps.clone(), &mut |steps| traversals.push(steps.clone()));
        for (place, steps) in traversals.iter().enumerate() {
            let with = |variant: Traversal| {
                let (mut run, mut seen) = (run.clone(), 0);
                each_traversal(&mut run.steps, &mut |steps| {
                    if seen == place {
                        steps.clone_from(&variant);
                    }
                    seen += 1;
                });
                kind_after(&run.steps).map(|_| with_line(script, line, Line::Run(run)))
            };
            let at_step =
                |at| variants(steps, at, place == 0).into_iter().filter_map(with).collect();
            sites.extend((0..steps.len()).rev().map(at_step));
        }
    }
    sites
}
