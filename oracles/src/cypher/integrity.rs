//! A write whose outcome the language leaves open, or calls an error, still leaves a whole graph.
//!
//! Any rows and any proper error will do. Afterwards each relationship is found from both of its
//! ends, both ends are nodes, and the engine's counts are those of its scans.

use gdbfuzz_case::{Check, Relation, Statement, Term};
use gdbfuzz_cypher::Cypher;
use gdbfuzz_generators::Form;
use gdbfuzz_graph::Parameters;
use gdbfuzz_language::NoAnswer;

use crate::draft::{Draft, Subject};
use crate::oracle::{Need, Oracle, PLAIN, Stage};
use crate::rule::{Rule, RuleSet, Sites};

/// This is robustness testing, with the graph's invariants as the judge.
pub const ORACLE: Oracle = Oracle {
    name: Check::INTEGRITY,
    summary: "A write whose outcome is open gives no internal error, and leaves a whole graph",
    needs: Some(Need::Dump),
    form: Form::Hazard,
    stage: Stage::Spoils,
    ..PLAIN
};

pub const RULES: RuleSet<Cypher> =
    RuleSet::new(&ORACLE, &[Rule::new("whole", Sites::Whole, whole)]);

const READS: [(&str, &str); 5] = [
    ("nodes", "MATCH (n) RETURN id(n) AS c0"),
    ("outward", "MATCH (a)-[r]->(b) RETURN id(a) AS c0, id(r) AS c1, id(b) AS c2"),
    ("inward", "MATCH (b)<-[r]-(a) RETURN id(a) AS c0, id(r) AS c1, id(b) AS c2"),
    ("node_count", "MATCH (n) RETURN count(*) AS c0"),
    ("relationship_count", "MATCH ()-[r]->() RETURN count(r) AS c0"),
];

fn whole(draft: &mut Draft<Cypher>, _: usize) -> Option<()> {
    let Subject { original, parameters, .. } = draft.subject;
    let is_hazard = match draft.evaluate(original, parameters)? {
        Ok(answer) => answer.open.undetermined.is_some() || answer.open.may_fail,
        Err(why) => why == NoAnswer::Error,
    };
    if !is_hazard {
        return None;
    }
    draft.step(Statement { name: None, ..draft.statement("", original, parameters) });
    for (name, text) in READS {
        draft.step(Statement::read(name, text.into(), Parameters::new()));
    }
    let count = |name: &str| Term::Count(Box::new(name.into()));
    draft.expect(Relation::Equal("outward".into(), "inward".into()));
    draft.expect(Relation::Equal(count("nodes"), "node_count".into()));
    draft.expect(Relation::Equal(count("outward"), "relationship_count".into()));
    for end in [0, 2] {
        let ends = Term::Columns(Box::new("outward".into()), vec![end]);
        draft.expect(Relation::Within(Term::Distinct(ends.into()), "nodes".into()));
    }
    let sent = draft.table("sent", vec![vec![true.into()]]);
    draft.witness(sent);
    Some(())
}
