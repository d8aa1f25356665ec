//! Gremlin as the rest of gdbfuzz sees it.

use gdbfuzz_case::{FailureKind, Statement, Step};
use gdbfuzz_graph::{Graph, Parameters};
use gdbfuzz_language::{
    Dialects, Evaluation, LONGEST_HISTORY, NoAnswer, OptionValues, Options, Pass, Reference,
    Scenario, Traits,
};

use crate::ast::{Run, Script};
use crate::reduce::{data, repair, statements, traits};
use crate::{Answer, Dialect, EvalError, Feature, Features, ROUNDING, Store, parse, store_after};

#[derive(Clone, Copy, Debug)]
pub struct Gremlin;

impl Reference for Gremlin {
    type Dialect = Dialect;
    type Feature = Feature;
    type Query = Script;
    type Store = Store;

    const NAME: &'static str = "groovy";
    const CLEAR_STATEMENT: &'static str = "g.V().drop().iterate()";

    fn dialect_name(dialect: &Dialect) -> &str {
        &dialect.name
    }

    fn dialect_features(dialect: &Dialect) -> &Features {
        &dialect.features
    }

    fn options(dialect: &Dialect) -> &[OptionValues] {
        &dialect.options
    }

    fn parse(text: &str) -> Option<Script> {
        parse(text).ok()
    }

    fn print(script: &Script, _: &Dialect) -> String {
        script.to_string()
    }

    fn writes(script: &Script) -> bool {
        script.writes()
    }

    fn features_of(script: &Script) -> Features {
        crate::features_of(script)
    }

    fn shape(script: &Script) -> u64 {
        crate::shape(script)
    }

    fn evaluate(
        script: &Script,
        store: &Store,
        _: &Parameters,
        dialect: &Dialect,
        options: Options,
    ) -> Result<Evaluation<Gremlin>, NoAnswer> {
        match crate::evaluate(script, store, dialect, options) {
            Ok(answer) => Ok(answer.into()),
            Err(EvalError::Budget) => Err(NoAnswer::TooCostly),
            Err(_) => Err(NoAnswer::Error),
        }
    }

    fn store_after(setup: &[Step], dialect: &Dialect) -> Option<Store> {
        store_after(setup, dialect)
    }

    fn graph(store: Store) -> Graph {
        store.graph.untyped()
    }

    fn statement_writes(statement: &Statement, _: &Dialect) -> Option<bool> {
        Some(Self::parse(&statement.text)?.writes())
    }

    fn statement_traits(statement: &Statement, _: &Dialect) -> Traits {
        traits::of_statement(statement)
    }

    fn setup_traits(setup: &[Step], dialect: &Dialect) -> Traits {
        traits::of_setup(setup, dialect)
    }

    fn is_well_behaved(scenario: &Scenario, dialect: &Dialect) -> bool {
        is_determined(&scenario.setup, &scenario.subject.text, dialect)
    }

    fn smaller(
        scenario: &Scenario,
        pass: Pass,
        site: usize,
        dialects: &Dialects<Gremlin>,
    ) -> Option<Vec<Scenario>> {
        let (dialect, side) = (&dialects.main, dialects.every_side());
        match pass {
            Pass::History => data::flattened(scenario, dialect, side, site),
            Pass::Graph => data::smaller_graphs(scenario, dialect, site),
            Pass::Clauses => statements::by_steps(scenario, side, site),
            Pass::Expressions => statements::by_predicates(scenario, site),
            Pass::Values => statements::simpler_values(scenario, dialect, site),
            Pass::Setup => statements::smaller_setups(scenario, site),
            Pass::Names => statements::standard_names(scenario, site),
        }
    }

    fn repaired(scenario: &Scenario, need: &str, dialects: &Dialects<Gremlin>) -> Option<Scenario> {
        repair::repaired(scenario, need, &dialects.main, dialects.every_side())
    }

    fn essence(statement: &Statement, _: &Dialect) -> String {
        let Some(Run { without, steps, .. }) =
            parse(&statement.text).ok().and_then(|it| it.answer().cloned())
        else {
            return statement.text.clone();
        };
        let classes = without.iter().filter_map(|name| name.rsplit('.').next());
        Run { without: classes.map(String::from).collect(), steps, ..Run::default() }.to_string()
    }

    /// The evaluator takes every traverser through every step, so it meets each error that a lazier
    /// engine could. Of the many ways to write a script, a dialect claims only the printer's.
    fn rules_out(
        kind: FailureKind,
        Statement { text, .. }: &Statement,
        history: Option<&[Step]>,
        dialect: &Dialect,
    ) -> bool {
        let (Ok(script), Some(history)) = (parse(text), history) else { return false };
        let plain = |text: &str| text.replace('"', "'").replace(char::is_whitespace, "");
        !script.is_schema()
            && crate::features_of(&script).is_subset(&dialect.features)
            && (kind != FailureKind::Refused || plain(text) == plain(&script.to_string()))
            && history.len() <= LONGEST_HISTORY
            && is_determined(history, text, dialect)
    }
}

/// Whether the evaluator can follow the setup, and then has one right answer to the text for
/// each way to round its numbers.
fn is_determined(setup: &[Step], text: &str, dialect: &Dialect) -> bool {
    let (Some(store), Ok(script)) = (store_after(setup, dialect), parse(text)) else {
        return false;
    };
    crate::evaluate(&script, &store, dialect, Options::GENEROUS)
        .is_ok_and(|answer| matches!(answer.open.undetermined, None | Some(ROUNDING)))
}

impl From<Answer> for Evaluation<Gremlin> {
    fn from(Answer { table, open, store }: Answer) -> Self {
        Evaluation { table, open, store }
    }
}
