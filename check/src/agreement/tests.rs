//! The evaluator stands for two right engines, which make each open choice in their own way.

use gdbfuzz_campaign::languages::standard_testers;
use gdbfuzz_case::Step;
use gdbfuzz_cypher::{Dialect, Options, Store};
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::Aim;

use super::*;

/// Such queries are never generated, since they have several right answers.
const OPEN: [&str; 15] = [
    "MATCH (n) RETURN n LIMIT 2",
    "UNWIND range(1, 9) AS x RETURN 1500000000.5 * x % cot(x)",
    "MATCH (n) RETURN * ORDER BY n.k % 2 SKIP 1 LIMIT 2",
    "MATCH (n) RETURN n.k % 2 AS n, count(*) AS c ORDER BY c DESC LIMIT 1",
    "MATCH (n) RETURN DISTINCT n.k % 3 AS r ORDER BY r % 2 LIMIT 1",
    "MATCH (n) WITH n ORDER BY n.k % 2 LIMIT 2 MATCH (n)--(m) RETURN m.k",
    "MATCH (n) WITH collect(n.k) AS ks RETURN ks[0], ks[1..3], last(ks), reverse(ks)",
    "MATCH (n) WITH collect(n) AS ns UNWIND ns[..2] AS n MATCH (n)--(m) RETURN m",
    "MATCH (n) WITH collect(n.k) AS ks RETURN reduce(s = '', k IN ks | s + toString(k))",
    "MATCH (n) WITH collect(n.k) AS ks RETURN reduce(s = 0, k IN ks | s * 2 % 1000 + k)",
    "MATCH (n) WITH head(collect(n)) AS n RETURN [(n)--(m) | m.k]",
    "MATCH (n) RETURN n.k, keys(n)[0] ORDER BY labels(n), keys(n) LIMIT 3",
    "MATCH (a), (b) WHERE a <> b MATCH p = shortestPath((a)-[*..3]-(b)) RETURN length(p), nodes(p)",
    "MATCH (n) CALL { WITH n MATCH (n)--(m) RETURN m LIMIT 1 } RETURN n.k, m.k",
    "MATCH (n) RETURN n.k AS k LIMIT 2 UNION MATCH (n) RETURN n.k AS k LIMIT 2",
];

/// The databases that the steps make, each as it is when it is deleted.
fn graphs(steps: &[Step], dialect: &Dialect) -> Vec<Store> {
    let (mut graphs, mut store) = (Vec::new(), Store::default());
    for step in steps {
        if let Step::Statement(it) = step {
            store.run(&it.text, &it.parameters, dialect, Options::default()).ok();
        } else if matches!(step, Step::Clear | Step::Reset) {
            graphs.push(std::mem::take(&mut store));
        }
    }
    graphs
}

#[test]
fn two_right_answers_are_never_taken_for_a_difference() {
    let (language, dialect) = (standard_testers().remove(0), Dialect::standard());
    let aim = Aim { oracles: vec!["model"], seed: 1, ..Aim::default() };
    let (model, mut lawful) = (language.model(), 0);
    for number in 1..=3 {
        let steps = language.iteration(&aim, number).steps;
        let checks = steps.iter().filter(|it| matches!(it, Step::Check(it) if it.source.is_some()));
        let generated = checks.flat_map(Step::subjects).unique_by(|it| it.text.clone());
        let open = OPEN.map(|text| Statement::read("", text.into(), Parameters::new()));
        let queries = generated.chain(open).collect_vec();
        for store in graphs(&steps, &dialect) {
            let answer = |query: &Statement, seed| {
                let options = Options { steps: 30_000, choices: Some(seed), ..Options::default() };
                let answer = store.clone().run(&query.text, &query.parameters, &dialect, options);
                answer.ok().map(|answer| answer.table)
            };
            for query in &queries {
                let (Some(first), Some(second)) = (answer(query, 1), answer(query, 2)) else {
                    continue;
                };
                let open_keys = &BTreeSet::new();
                let latitude = &model.latitude(query, open_keys);
                let comparison = Comparison { latitude, protocol: Tolerance::default(), open_keys };
                match comparison.of(&first, &second, &mut |it| Ok(answer(it, 3))).unwrap() {
                    Agreement::Different(found) => panic!("{}\n{found:?}", query.text),
                    Agreement::Lawful(_) => lawful += 1,
                    Agreement::Same | Agreement::Undecided(_) => {}
                }
            }
        }
    }
    assert!(lawful > 50, "only {lawful} answers differed");
}
