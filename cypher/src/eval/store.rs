//! A graph with its indexes and tables, and the statements that are not queries.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gdbfuzz_graph::{Entity, Graph, Index, IndexKind, Parameters, Properties};
use itertools::Itertools;
use regex::Regex;

use super::compare::order_all;
use super::{Answer, ErrorKind, Eval, EvalError, Options, Val, evaluate, failure, unsupported};
use crate::ast::{Query, Statement, TableDefinition};
use crate::{Dialect, IndexTemplate, ParseError, ParseErrorKind, parse};

#[derive(Clone, Debug, Default)]
pub struct Store {
    pub graph: Graph,
    pub indexes: Vec<Index>,
    pub tables: Vec<TableDefinition>,
    /// The text of the files that COPY and LOAD CSV can read, by name.
    pub files: BTreeMap<String, String>,
}

impl From<ParseError> for EvalError {
    fn from(error: ParseError) -> EvalError {
        match error.kind {
            ParseErrorKind::Syntax => {
                EvalError::Invalid { kind: ErrorKind::SyntaxError, message: error.to_string() }
            }
            ParseErrorKind::Unsupported | ParseErrorKind::Limit => {
                EvalError::Unsupported(format!("this statement: {error}"))
            }
        }
    }
}

impl Store {
    /// Each label with a key whose values its nodes do not share, by a constraint or a primary key.
    pub fn unique_keys(&self) -> Vec<(&str, &str)> {
        let constraints = self.indexes.iter().filter(|it| {
            (it.kind, it.entity, it.keys.len()) == (IndexKind::Unique, Entity::Node, 1)
        });
        let primary_keys = self.tables.iter().filter_map(|it| Some((&*it.name, it.primary_key()?)));
        constraints.map(|index| (&*index.label, &*index.keys[0])).chain(primary_keys).collect()
    }

    /// Whether the statement may give the engine an input that it is right to reject in its own words.
    pub fn may_be_given_bad_input(
        &self,
        query: &Query,
        parameters: &Parameters,
        dialect: &Dialect,
    ) -> bool {
        match evaluate(query, self, parameters, dialect, Options::default()) {
            Ok(answer) => answer.open.undetermined.is_some() || answer.open.may_fail,
            Err(error) => error != EvalError::Budget,
        }
    }

    /// Runs any statement of the dialect. One that fails changes nothing.
    pub fn run(
        &mut self,
        text: &str,
        parameters: &Parameters,
        dialect: &Dialect,
        options: Options,
    ) -> Result<Answer, EvalError> {
        if dialect.maintenance.iter().any(|statement| statement == text.trim()) {
            return Ok(Answer::default());
        }
        match dialect.read(text)? {
            Statement::Query(query) => {
                let answer = evaluate(&query, self, parameters, dialect, options)?;
                if let Some(graph) = &answer.graph {
                    self.graph = graph.clone();
                }
                return Ok(answer);
            }
            Statement::CreateTable(_) | Statement::AlterTable(..) | Statement::Copy(_)
                if !dialect.declares_tables() =>
            {
                return unsupported("tables in this dialect");
            }
            Statement::CreateTable(table) => self.declare(table)?,
            Statement::AlterTable(table, change) => self.alter(&table, &change, dialect)?,
            Statement::Copy(copy) => {
                self.graph = self.copied(&copy, dialect)?;
                return Ok(Answer { graph: Some(self.graph.clone()), ..Answer::default() });
            }
            Statement::CreateIndex(index) if !dialect.can_index(&index, &self.tables) => {
                return unsupported("an index on this column");
            }
            Statement::CreateIndex(index) => {
                check_unique(&self.graph, &index)?;
                if !self.indexes.contains(&index) {
                    self.indexes.push(index);
                }
            }
            Statement::DropIndex(dropped) => self.indexes.retain(|index| {
                (index.kind, index.entity, &index.label, &index.keys)
                    != (dropped.kind, dropped.entity, &dropped.label, &dropped.keys)
            }),
            Statement::DropIndexNamed(name) => {
                self.indexes.retain(|index| index.name.as_ref() != Some(&name))
            }
        }
        Ok(Answer::default())
    }
}

impl Dialect {
    /// The statement that `text` is to this engine.
    pub fn read(&self, text: &str) -> Result<Statement, ParseError> {
        let text = &*self.understood(text.trim());
        parse(self.unprefixed(text)).or_else(|error| {
            self.indexes.iter().find_map(|template| template.read(text)).ok_or(error)
        })
    }

    /// Without the words that choose a runtime or a version of the language.
    pub(super) fn unprefixed<'a>(&self, text: &'a str) -> &'a str {
        let text = &text[self.prefix_of(text).map_or(0, String::len)..];
        text.trim_start().strip_prefix(&self.prefixed.words).unwrap_or(text)
    }
}

impl IndexTemplate {
    /// The statement that `text` is, if it was made from this template.
    fn read(&self, text: &str) -> Option<Statement> {
        let index = |template: &str| {
            let mut index = Index {
                name: None,
                kind: self.kind,
                entity: self.entity,
                label: String::new(),
                keys: Vec::new(),
            };
            for (hole, filling) in fillings(template, text)? {
                let words = filling.split([',', ' ']).filter(|word| !word.is_empty());
                match hole {
                    "name" => index.name = Some(filling.into()),
                    "label" => index.label = filling.into(),
                    "count" => {}
                    _ => {
                        index.keys = words.map(|key| key.trim_start_matches("x.").into()).collect()
                    }
                }
            }
            Some(index)
        };
        let dropped = |index: Index| match index.name {
            Some(name) if index.keys.is_empty() => Statement::DropIndexNamed(name),
            _ => Statement::DropIndex(index),
        };
        index(&self.create).map(Statement::CreateIndex).or_else(|| index(&self.drop).map(dropped))
    }
}

/// What stands in `text` for each `{hole}` of `template`.
fn fillings<'a>(template: &'a str, text: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    static HOLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{[a-z]+\}").expect("a fixed pattern"));
    let mut pieces = HOLE.split(template);
    let mut rest = text.strip_prefix(pieces.next()?)?;
    let mut found = Vec::new();
    for (hole, fixed) in HOLE.find_iter(template).zip(pieces) {
        let hole = hole.as_str().trim_matches(['{', '}']);
        let (filling, after) = if fixed.is_empty() { (rest, "") } else { rest.split_once(fixed)? };
        found.push((hole, filling));
        rest = after;
    }
    rest.is_empty().then_some(found)
}

pub(super) fn check_unique(graph: &Graph, index: &Index) -> Eval<()> {
    if index.kind != IndexKind::Unique {
        return Ok(());
    }
    let covered: Vec<&Properties> = match index.entity {
        Entity::Node => (graph.nodes.values())
            .filter(|node| node.labels.contains(&index.label))
            .map(|node| &node.properties)
            .collect(),
        Entity::Relationship => (graph.relationships.values())
            .filter(|relationship| relationship.kind == index.label)
            .map(|relationship| &relationship.properties)
            .collect(),
    };
    let key = |properties: &Properties| -> Option<Vec<Val>> {
        index.keys.iter().map(|key| properties.get(key).map(Val::from)).collect()
    };
    let compare = |left: &Vec<Val>, right: &Vec<Val>| order_all(left.iter(), right.iter());
    let keys = covered.into_iter().filter_map(key).sorted_by(compare).collect_vec();
    if keys.windows(2).any(|pair| compare(&pair[0], &pair[1]).is_eq()) {
        let message = format!("two of {:?} have the same {:?}", index.label, index.keys);
        return failure(ErrorKind::ConstraintVerificationFailed, message);
    }
    Ok(())
}
