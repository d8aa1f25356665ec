//! A random graph that is the same on every engine and in every version of gdbfuzz, as written-out
//! results need. The fuzzer's own graphs follow the dialect, and change with the generators.

use itertools::Itertools;

use super::Flavour;
use crate::random::Random;

const LABELS: [&str; 2] = ["A", "B"];
const TYPES: [&str; 2] = ["R", "S"];
const WORDS: [&str; 6] = ["''", "'a'", "'ab'", "'b'", "'B'", "'graph'"];
const RELATIONSHIPS_PER_NODE: u32 = 2;

/// A node or a relationship. Each value is a literal that both languages read.
struct Element {
    label: &'static str,
    properties: Vec<(&'static str, String)>,
}

impl Element {
    fn draw(random: &mut Random, labels: [&'static str; 2], key: u32) -> Element {
        let label = labels[random.below(2) as usize];
        let mut properties = vec![
            ("i", (i64::from(random.below(21)) - 10).to_string()),
            ("s", WORDS[random.below(WORDS.len() as u32) as usize].into()),
            ("b", (random.below(2) == 1).to_string()),
        ];
        properties.retain(|_| random.below(5) > 0);
        properties.insert(0, ("k", key.to_string()));
        Element { label, properties }
    }

    fn cypher(&self) -> String {
        let entries = self.properties.iter().map(|(key, value)| format!("{key}: {value}"));
        format!(":{} {{{}}}", self.label, entries.format(", "))
    }

    fn gremlin(&self) -> String {
        self.properties.iter().map(|(key, value)| format!(".property('{key}', {value})")).join("")
    }
}

pub fn statements(seed: u64, count: u32, flavour: Flavour) -> Vec<String> {
    let mut random = Random::new(seed);
    let mut statements = if flavour == Flavour::Tables { tables() } else { Vec::new() };
    let nodes = (0..count).map(|key| Element::draw(&mut random, LABELS, key)).collect_vec();
    statements.extend(nodes.iter().map(|node| match flavour {
        Flavour::Gremlin => format!("g.addV('{}'){}.iterate()", node.label, node.gremlin()),
        Flavour::Cypher | Flavour::Tables => format!("CREATE ({})", node.cypher()),
    }));
    for key in count..count * (1 + RELATIONSHIPS_PER_NODE) {
        let via = Element::draw(&mut random, TYPES, key);
        let (start, end) = (random.below(count), random.below(count));
        let [from, to] = [start, end].map(|key| nodes[key as usize].label);
        statements.push(match flavour {
            Flavour::Gremlin => format!(
                "g.V().has('k', {start}).as('a').V().has('k', {end}).addE('{}').from('a'){}.iterate()",
                via.label,
                via.gremlin()
            ),
            Flavour::Cypher | Flavour::Tables => format!(
                "MATCH (a:{from} {{k: {start}}}), (b:{to} {{k: {end}}}) CREATE (a)-[{}]->(b)",
                via.cypher()
            ),
        });
    }
    statements
}

fn tables() -> Vec<String> {
    const COLUMNS: &str = "k INT64, i INT64, s STRING, b BOOLEAN";
    let ends = LABELS.iter().cartesian_product(LABELS);
    let ends = ends.map(|(from, to)| format!("FROM {from} TO {to}")).join(", ");
    let nodes = LABELS.map(|label| format!("CREATE NODE TABLE {label}({COLUMNS}, PRIMARY KEY(k))"));
    let relationships = TYPES.map(|kind| format!("CREATE REL TABLE {kind}({ends}, {COLUMNS})"));
    [nodes, relationships].concat()
}
