//! The copy of a database that speaks Cypher.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gdbfuzz_case::{Check, Statement, Step, Tolerance};
use gdbfuzz_cypher::ast::{self, Clause};
use gdbfuzz_cypher::live::slices::{self, Clues};
use gdbfuzz_cypher::{
    Cypher, Dialect, EvalError, Store, due_error, dump, live, load, parse, parse_query, shrink,
};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::{Graph, Parameters, Properties, Row, Value};
use gdbfuzz_language::live::{
    Effect, Latitude, MOST_ELEMENTS, Model, Predicted, Prediction, Rules, mentions, words,
};
use gdbfuzz_language::{Dialects, Options};
use gdbfuzz_oracles::cypher::variants;
use gdbfuzz_oracles::{Oracle, Stage, derive_on};

use crate::tester::Testable;

/// What the evaluator may spend for each element of the graph, beyond its usual budget.
const STEPS_PER_ELEMENT: u64 = 40;
const COUNTING: [&str; 2] =
    ["MATCH (n) RETURN count(n) AS c0", "MATCH ()-[r]->() RETURN count(r) AS c0"];

#[derive(Clone)]
struct CypherModel {
    dialects: Dialects<Cypher>,
    declared: Arc<Dialect>,
    language: Arc<Dialect>,
    store: Arc<Store>,
    knows_graph: bool,
    knows_tables: bool,
    /// The keys whose values the protocol may have changed, when the graph was read back.
    blurred_keys: BTreeSet<String>,
}

impl Testable for Cypher {
    fn model(dialects: Dialects<Cypher>) -> Box<dyn Model> {
        Box::new(CypherModel::new(dialects))
    }
}

impl CypherModel {
    fn new(dialects: Dialects<Cypher>) -> CypherModel {
        let mut declared = Dialect::clone(&dialects.main);
        declared.departures.retain(|entry| entry.documented.is_some());
        let language = declared.without_departures();
        CypherModel {
            dialects,
            declared: declared.into(),
            language: language.into(),
            store: Arc::default(),
            knows_graph: true,
            knows_tables: true,
            blurred_keys: BTreeSet::new(),
        }
    }

    fn dialect(&self) -> &Dialect {
        &self.dialects.main
    }

    fn budget(&self) -> Options {
        let (usual, size) = (Options::default(), self.size().unwrap_or_default());
        Options {
            steps: usual.steps + STEPS_PER_ELEMENT * size as u64,
            rows: usual.rows + 2 * size,
            ..usual
        }
    }

    fn predict_in(&self, statement: &Statement, dialect: &Dialect) -> Prediction {
        let Statement { text, parameters, .. } = statement;
        let query = match parse(text) {
            Ok(ast::Statement::Query(query)) => Some(query),
            Ok(_) => None,
            Err(error) => return Prediction::Unknown(format!("gdbfuzz cannot parse it: {error}")),
        };
        if self.size().is_none() {
            return Prediction::Unknown("the reference evaluator does not have the graph".into());
        }
        let mut store = Store::clone(&self.store);
        let answer = match store.run(text, parameters, dialect, self.budget()) {
            Ok(answer) => answer,
            Err(error @ EvalError::Invalid { .. }) => {
                return Prediction::Invalid(error.to_string());
            }
            Err(error @ EvalError::Runtime { .. }) => {
                let due = |it| due_error(it, &self.store, parameters, dialect, self.budget());
                let is_due = query.as_ref().and_then(due).is_some();
                return Prediction::Error { why: error.to_string(), is_due };
            }
            Err(error) => return Prediction::Unknown(error.to_string()),
        };
        if let Some(why) = answer.open.undetermined {
            return Prediction::Open(why.into());
        }
        let last = query.as_ref().and_then(|query| query.branches.first()?.last());
        let after = CypherModel { store: store.into(), ..self.clone() };
        Prediction::Answer(Box::new(Predicted {
            judge: if answer.graph.is_some() { ["write", "graph"] } else { ["model", "rows"] },
            table: matches!(last, Some(Clause::Return(_))).then_some(answer.table),
            candidates: answer.open.uncut,
            is_ordered: answer.open.ordered,
            tolerance: answer.open.tolerance.or(dump::tolerance(dialect)),
            after: answer.graph.map(|_| Box::new(after) as Box<dyn Model>),
        }))
    }

    fn follow_statement(&mut self, Statement { text, parameters, .. }: &Statement) {
        let is_schema = live::is_about_the_schema(text);
        let mut is_followed = false;
        if self.knows_graph || is_schema {
            let (budget, store) = (self.budget(), Arc::make_mut(&mut self.store));
            let answer = store.run(text, parameters, &self.dialects.main, budget);
            is_followed = answer.is_ok_and(|answer| answer.open.undetermined.is_none());
        }
        if is_followed {
            return;
        }
        // An index that the evaluator does not know changes no answer, but a table does.
        let is_about_a_table = || words::has(&words::unquoted(text).to_lowercase(), "table");
        self.knows_tables &= !(self.dialect().declares_tables() && is_about_a_table());
        self.knows_graph &= is_schema;
        if is_schema && text.trim_start().to_lowercase().starts_with("drop") {
            Arc::make_mut(&mut self.store).indexes.clear();
        }
    }

    fn is_blurred(&self, value: &Value) -> bool {
        match value {
            Value::Float(_) | Value::Point(_) => self.dialect().float_digits.is_some(),
            Value::List(items) => items.iter().any(|item| self.is_blurred(item)),
            Value::Map(entries) => entries.values().any(|item| self.is_blurred(item)),
            other => matches!(other, Value::Opaque(_)),
        }
    }
}

impl Model for CypherModel {
    fn fork(&self) -> Box<dyn Model> {
        Box::new(self.clone())
    }

    fn size(&self) -> Option<usize> {
        let Graph { nodes, relationships, .. } = &self.store.graph;
        (self.knows_graph && self.knows_tables).then(|| nodes.len() + relationships.len())
    }

    fn follow(&mut self, step: &Step) {
        match step {
            Step::Statement(statement) => self.follow_statement(statement),
            Step::Reset => *self = CypherModel::new(self.dialects.clone()),
            Step::AwaitIndexes => {}
            Step::Clear | Step::Control(_) | Step::Check(_) => self.lose_graph(),
        }
    }

    fn lose_graph(&mut self) {
        self.knows_graph = false;
    }

    fn counting(&self) -> Vec<Statement> {
        COUNTING.map(|text| Statement::read("count", text.into(), Parameters::new())).into()
    }

    fn reading(&self) -> Vec<Statement> {
        let statements = dump::reading(self.dialect()).0.into_iter().flat_map(|it| it.subjects());
        let bounded = |it: Statement| Statement {
            text: format!("{} LIMIT {}", it.text, 2 * MOST_ELEMENTS),
            ..it
        };
        statements.map(bounded).collect()
    }

    fn graph_rows(&self) -> Option<Vec<Row>> {
        self.knows_graph.then(|| dump::rows(&self.store.graph, self.dialect()))
    }

    fn adopt(&mut self, rows: &[Row]) {
        let Some(graph) = graph_of(rows) else { return self.lose_graph() };
        let of_nodes = graph.nodes.values().flat_map(|node| &node.properties);
        let of_links = graph.relationships.values().flat_map(|link| &link.properties);
        let blurred = of_nodes.chain(of_links).filter(|(_, value)| self.is_blurred(value));
        self.blurred_keys = blurred.map(|(key, _)| key.clone()).collect();
        Arc::make_mut(&mut self.store).graph = graph;
        self.knows_graph = true;
    }

    fn tolerance(&self) -> Tolerance {
        let of_second = self.dialects.against.as_deref().map(dump::tolerance);
        dump::tolerance(self.dialect()).or(of_second.unwrap_or_default())
    }

    fn uses_blurred_values(&self, statement: &Statement) -> bool {
        mentions(statement, &self.blurred_keys)
    }

    fn effect(&self, statement: &Statement) -> Effect {
        match parse(&statement.text) {
            Ok(ast::Statement::Query(query)) if query.writes() => Effect::Writes,
            Ok(ast::Statement::Query(_)) => Effect::Reads,
            Ok(ast::Statement::Copy(_) | ast::Statement::AlterTable(..)) => Effect::Writes,
            Ok(_) => Effect::Schema,
            Err(_) if self.dialect().maintenance.contains(&statement.text) => Effect::Schema,
            Err(_) => live::effect_by_words(&statement.text),
        }
    }

    fn predict(&self, statement: &Statement, rules: Rules) -> Prediction {
        let dialect = match rules {
            Rules::Language => &self.language,
            Rules::Declared => &self.declared,
            Rules::Build => &self.dialects.main,
        };
        self.predict_in(statement, dialect)
    }

    fn is_in_dialect(&self, statement: &Statement) -> bool {
        match parse(&statement.text) {
            Ok(ast::Statement::Query(query)) => self.dialect().takes(&query),
            other => matches!(other, Ok(ast::Statement::Copy(_))),
        }
    }

    fn must_answer(&self, Statement { text, parameters, .. }: &Statement) -> bool {
        self.size().is_some() && self.store.must_answer(text, parameters, self.dialect())
    }

    fn departures_behind(&self, statement: &Statement) -> Vec<String> {
        let outcome = |dialect: &Dialect| match self.predict_in(statement, dialect) {
            Prediction::Answer(it) => Ok((it.table, it.after.and_then(|it| it.graph_rows()))),
            Prediction::Error { why, .. }
            | Prediction::Invalid(why)
            | Prediction::Open(why)
            | Prediction::Unknown(why) => Err(why),
        };
        let (declared, build) = (outcome(&self.declared), outcome(self.dialect()));
        if declared == build {
            return Vec::new();
        }
        let undeclared = self.dialect().departures.iter().filter(|it| it.documented.is_none());
        let matters = undeclared.filter(|entry| {
            let mut with = Dialect::clone(&self.declared);
            with.departures.push((*entry).clone());
            outcome(&with) != declared
        });
        matters.map(|entry| entry.name.to_string()).collect()
    }

    fn checks(&self, statement: &Statement, oracles: &[&str]) -> Vec<Check> {
        let Ok(query) = parse_query(&statement.text) else { return Vec::new() };
        // A user's statement is sent only once if it writes.
        let oracles = oracles.iter().filter_map(|name| Oracle::named(name));
        let oracles = Vec::from_iter(
            oracles.filter(|it| it.stage != Stage::Spoils && it.form != Form::Rewritable),
        );
        let store = self.size().map(|_| &*self.store);
        derive_on(&self.dialects, store, &query, &statement.parameters, &oracles, None)
    }

    fn bounded_checks(&self, statement: &Statement, oracles: &[&str]) -> Vec<Check> {
        let Ok(query) = parse_query(&statement.text) else { return Vec::new() };
        variants::bounded_checks(&query, &statement.parameters, self.dialect(), oracles)
    }

    fn variants(&self, statement: &Statement) -> Vec<(&'static str, Statement)> {
        let Ok(query) = parse_query(&statement.text) else { return Vec::new() };
        variants::equivalents(&query, &statement.parameters, self.dialect())
    }

    fn latitude(&self, statement: &Statement, open_keys: &BTreeSet<String>) -> Latitude {
        live::latitude(statement, open_keys, self.dialect())
    }

    fn slices(&self, statement: &Statement, rows: &[Row]) -> Vec<Statement> {
        let names = |name: &str| words::has(&statement.text, name);
        let literals =
            parse_query(&statement.text).map(|it| shrink::scalars(&it, &Parameters::new()));
        let mut clues = Clues { values: literals.unwrap_or_default(), names: &names };
        statement.parameters.values().for_each(|value| clues.add(value));
        clues.add_rows(rows);
        let slices = slices::of(&self.store.graph, &clues, !self.dialect().declares_tables());
        let write = |query| Statement::write(self.dialect().spell(query), Parameters::new());
        slices.iter().filter_map(load::literal).map(write).collect()
    }
}

/// This is `None` if a relationship refers to a node that is not among the rows.
fn graph_of(rows: &[Row]) -> Option<Graph> {
    let (mut graph, mut ids) = (Graph::default(), BTreeMap::new());
    let (nodes, links): (Vec<&Row>, Vec<&Row>) =
        rows.iter().partition(|row| row.last().is_some_and(Value::is_null));
    for row in nodes {
        let [id, labels, entries, _] = &row[..] else { return None };
        let labels = match labels {
            Value::List(labels) => labels.iter().map(name).collect::<Option<_>>()?,
            one => [name(one)?].into(),
        };
        ids.insert(id, graph.add_node(labels, properties(entries)?).id);
    }
    for row in links {
        let [start, kind, entries, end] = &row[..] else { return None };
        graph.add_relationship(*ids.get(start)?, name(kind)?, *ids.get(end)?, properties(entries)?);
    }
    Some(graph)
}

fn name(value: &Value) -> Option<String> {
    if let Value::String(name) = value { Some(name.to_string()) } else { None }
}

fn properties(value: &Value) -> Option<Properties> {
    let mut properties = match value {
        Value::Map(entries) => Properties::clone(entries),
        Value::Node(node) => node.properties.clone(),
        Value::Relationship(link) => link.properties.clone(),
        _ => return None,
    };
    properties.retain(|_, value| !value.is_null());
    Some(properties)
}
