//! Cypher as the rest of gdbfuzz sees it.

use std::collections::BTreeSet;

use gdbfuzz_case::{Failure, FailureKind, Statement, Step};
use gdbfuzz_graph::{Graph, Parameters, Row};
use gdbfuzz_language::{
    Dialects, Evaluation, NoAnswer, OptionValues, Options, Pass, Reference, Scenario, Traits,
    UnstoredNames,
};

use crate::ast::{Clause, Expr, Part, Query, Walk};
use crate::fingerprint::add_value;
use crate::reduce::script::{Line, Script};
use crate::reduce::{data, names, rejections, repair, statements, tables, traits};
use crate::{
    Answer, Departure, Dialect, EvalError, FUNCTIONS, Feature, Features, Store, shrink, store_after,
};

#[derive(Clone, Copy, Debug)]
pub struct Cypher;

impl Reference for Cypher {
    type Dialect = Dialect;
    type Feature = Feature;
    type Query = Query;
    type Store = Store;

    const NAME: &'static str = "cypher";
    const CLEAR_STATEMENT: &'static str = "MATCH (n) DETACH DELETE n";

    fn dialect_name(dialect: &Dialect) -> &str {
        &dialect.name
    }

    fn dialect_features(dialect: &Dialect) -> &Features {
        &dialect.features
    }

    fn options(dialect: &Dialect) -> &[OptionValues] {
        &dialect.options
    }

    fn parse(text: &str) -> Option<Query> {
        crate::parse_query(text).ok()
    }

    fn parse_prefixed(text: &str, dialect: &Dialect) -> Option<(String, Query)> {
        let statement = Statement { text: text.into(), ..Statement::default() };
        match Line::of_statement(&statement, dialect) {
            Line::Query(line) => Some((line.prefix, line.query)),
            _ => None,
        }
    }

    fn print(query: &Query, dialect: &Dialect) -> String {
        dialect.spell(query)
    }

    fn writes(query: &Query) -> bool {
        query.writes()
    }

    fn features_of(query: &Query) -> Features {
        crate::features_of(query)
    }

    fn shape(query: &Query) -> u64 {
        crate::shape(query)
    }

    fn used_parameters(query: &Query, all: &Parameters) -> Parameters {
        query.used_parameters(all)
    }

    fn evaluate(
        query: &Query,
        store: &Store,
        parameters: &Parameters,
        dialect: &Dialect,
        options: Options,
    ) -> Result<Evaluation<Cypher>, NoAnswer> {
        let with_graph = |graph| Store {
            graph,
            indexes: store.indexes.clone(),
            tables: store.tables.clone(),
            files: store.files.clone(),
        };
        match crate::evaluate(query, store, parameters, dialect, options) {
            Ok(Answer { table, graph, open, .. }) => {
                Ok(Evaluation { table, open, store: graph.map(with_graph) })
            }
            Err(EvalError::Budget) => Err(NoAnswer::TooCostly),
            Err(_) => Err(NoAnswer::Error),
        }
    }

    fn store_after(setup: &[Step], dialect: &Dialect) -> Option<Store> {
        store_after(setup, dialect)
    }

    fn graph(store: Store) -> Graph {
        store.graph
    }

    fn statement_writes(statement: &Statement, dialect: &Dialect) -> Option<bool> {
        match Line::of_statement(statement, dialect) {
            Line::Query(line) => Some(line.query.writes()),
            Line::Other(step) if step.transaction().is_some() => Some(true),
            Line::Other(_) if !dialect.maintenance.contains(&statement.text) => None,
            _ => Some(statement.writes),
        }
    }

    fn statement_traits(statement: &Statement, dialect: &Dialect) -> Traits {
        traits::of_line(&Line::of_statement(statement, dialect))
    }

    fn setup_traits(setup: &[Step], dialect: &Dialect) -> Traits {
        traits::of_setup(&Line::read_all(setup, dialect), dialect)
    }

    fn computed_values(
        Scenario { setup, subject }: &Scenario,
        dialect: &Dialect,
    ) -> BTreeSet<String> {
        let mut store = store_after(setup, dialect).unwrap_or_default();
        let answer = store.run(&subject.text, &subject.parameters, dialect, Options::default());
        let mut traits = Traits::default();
        for value in answer.unwrap_or_default().non_finite {
            add_value(&mut traits, &value);
        }
        traits.special
    }

    /// Departures do not count here. An engine that answers null to `NOT 1` is still not asked
    /// about such nonsense.
    fn is_well_behaved(scenario: &Scenario, dialect: &Dialect) -> bool {
        let Statement { text, parameters, .. } = &scenario.subject;
        let strict = &dialect.without_departures();
        store_after(&scenario.setup, strict).is_some_and(|mut store| {
            store.run(text, parameters, strict, Options::default()).is_ok()
                && !(strict.declares_tables() && tables::lacks_any_for(text, &store))
        })
    }

    fn smaller(
        scenario: &Scenario,
        pass: Pass,
        site: usize,
        dialects: &Dialects<Cypher>,
    ) -> Option<Vec<Scenario>> {
        if site > 0 && matches!(pass, Pass::Clauses | Pass::Expressions) {
            let expressions = pass == Pass::Expressions;
            return statements::smaller_subjects(scenario, &dialects.main, site - 1, expressions);
        }
        let script = Script::read(scenario, &dialects.main);
        let scripts = match pass {
            Pass::History => data::flattened(&script, site),
            Pass::Graph => data::smaller_graphs(&script, site),
            Pass::Clauses | Pass::Expressions => Some(statements::plainer_subjects(&script)),
            Pass::Values => statements::simpler_values(&script, site),
            Pass::Setup => match site.checked_sub(tables::site_count(&script)) {
                None => Some(tables::smaller(&script, site)),
                Some(site) => statements::smaller_setups(&script, site),
            },
            Pass::Names => names::standard(&script, site),
        };
        Some(scripts?.iter().filter_map(Script::scenario).collect())
    }

    fn repaired(scenario: &Scenario, need: &str, dialects: &Dialects<Cypher>) -> Option<Scenario> {
        repair::repaired(&Script::read(scenario, &dialects.main), need)?.scenario()
    }

    fn essence(statement: &Statement, _: &Dialect) -> String {
        let text = statement.text.strip_suffix(" RETURN 1 AS c0").unwrap_or(&statement.text);
        let text =
            (0..10).fold(text.to_string(), |text, at| text.replace(&format!(" AS c{at}"), ""));
        // An alias that is used again must stay.
        let is_used = |word: &str| word.len() == 2 && word.starts_with('c');
        match text.split(|each: char| !each.is_alphanumeric()).any(is_used) {
            true => statement.text.clone(),
            false => text,
        }
    }

    fn rules_out(
        kind: FailureKind,
        statement: &Statement,
        history: Option<&[Step]>,
        dialect: &Dialect,
    ) -> bool {
        rejections::rules_out(kind, statement, history, dialect)
    }

    fn excuses(
        failure: &Failure,
        statement: &Statement,
        history: Option<&[Step]>,
        dialect: &Dialect,
    ) -> bool {
        rejections::excuses(failure, statement, history, dialect)
    }

    fn unstored_names(scenario: &Scenario, dialect: &Dialect) -> Option<UnstoredNames> {
        if dialect.declares_tables() {
            None
        } else {
            names::unstored(&Script::read(scenario, dialect))
        }
    }

    fn may_be_slow(statement: &Statement, history: &[Step], dialect: &Dialect) -> bool {
        rejections::may_be_slow(statement, history, dialect)
    }

    fn functions(dialect: &Dialect) -> BTreeSet<String> {
        let is_arbitrary =
            |name: &&String| FUNCTIONS.iter().any(|it| it.name == *name && it.arbitrary);
        dialect
            .functions
            .iter()
            .filter(|it| !is_arbitrary(it))
            .chain(dialect.catalogue.names())
            .chain(&dialect.procedures)
            .cloned()
            .collect()
    }

    fn functions_called(query: &Query) -> BTreeSet<String> {
        let name = |part| match part {
            Part::Expr(Expr::Call { name, .. }) => Some(name.clone()),
            Part::Clause(Clause::Procedure { call, .. }) => Some(call.procedure.name.into()),
            _ => None,
        };
        query.parts().into_iter().filter_map(name).collect()
    }

    fn rests_on_a_departure(scenario: &Scenario, dialect: &Dialect) -> bool {
        if dialect.departures.is_empty() {
            return false;
        }
        let answer_under = answers_to(scenario, dialect);
        answer_under(&dialect.without_departures()) != answer_under(dialect)
    }

    fn departures_behind(scenario: &Scenario, dialect: &Dialect) -> Vec<String> {
        let answer_under = answers_to(scenario, dialect);
        let expected = answer_under(dialect);
        let departures = dialect.departures.iter().map(|entry| entry.name);
        let matters = |name: &Departure| {
            let mut without = dialect.clone();
            without.departures.retain(|entry| entry.name != *name);
            answer_under(&without) != expected
        };
        departures.filter(matters).map(|name| name.to_string()).collect()
    }

    fn without_parameters(statement: &Statement, dialect: &Dialect) -> String {
        match Line::of_statement(statement, dialect) {
            Line::Query(line) if !statement.parameters.is_empty() => {
                let query = shrink::inline_parameters(&line.query, &statement.parameters);
                format!("{}{}", line.prefix, dialect.spell(query))
            }
            _ => statement.text.clone(),
        }
    }
}

/// The subject's rows and the graph that it leaves, under any dialect.
fn answers_to(
    Scenario { setup, subject }: &Scenario,
    dialect: &Dialect,
) -> impl Fn(&Dialect) -> Option<(Vec<Row>, Option<Graph>)> {
    let store = store_after(setup, dialect).unwrap_or_default();
    move |dialect| {
        let answer =
            store.clone().run(&subject.text, &subject.parameters, dialect, Options::default());
        answer.ok().map(|answer| (answer.table.rows, answer.graph))
    }
}
