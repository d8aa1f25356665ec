//! Rows from procedures and from files.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{CsvFormat, Feature, Job, Lookup, PROCEDURES, Procedure, Type};
use gdbfuzz_graph::{Entity, Index, IndexKind, KEY, Value};

use super::Builder;
use crate::cypher::schema::imports;
use crate::cypher::{Meaning, W};

impl Builder<'_> {
    /// Any of the dialect's procedures that does such a job.
    fn procedure(&mut self, test: impl Fn(Job) -> bool) -> Option<&'static Procedure> {
        let known = PROCEDURES.iter().filter(|it| self.dialect.procedures.contains(it.name));
        self.random.choose(&Vec::from_iter(known.filter(|it| test(it.job)))).copied()
    }

    /// Yields every column. Only the first few come into scope, as the rest are the engine's own.
    fn invoke(
        &mut self,
        procedure: &'static Procedure,
        arguments: Vec<Expr>,
        usable: usize,
    ) -> Clause {
        let yields = procedure.columns.iter().zip(0..).map(|(&(column, of), at)| {
            (column.to_string(), if at < usable { self.declare(of) } else { self.fresh(of).name })
        });
        let call = Invocation { procedure, arguments, yields: yields.collect() };
        Clause::Procedure { call, filter: None }
    }

    fn index_of(&mut self, kind: IndexKind) -> Option<Index> {
        let fitting = self.schema.indexes.iter().filter(|index| index.kind == kind);
        self.random.choose(&Vec::from_iter(fitting)).map(|index| (*index).clone())
    }

    pub(super) fn text_search(&mut self) -> Option<Clause> {
        let index = self.index_of(IndexKind::FullText)?;
        let procedure =
            self.procedure(|job| matches!(job, Job::TextSearch(of, _) if of == index.entity))?;
        let name = match procedure.job {
            Job::TextSearch(_, Lookup::ByName) => index.name?,
            _ => index.label,
        };
        let key = self.random.pick(&index.keys);
        let word = self.drawn(Meaning::Word(key));
        Some(self.invoke(procedure, vec![Expr::of(name), word], 1))
    }

    /// An engine may miss some of the nearest elements, so the query does no more than list them.
    pub(super) fn vector_query(&mut self) -> Option<Query> {
        let index = self.index_of(IndexKind::Vector)?;
        let procedure =
            self.procedure(|job| matches!(job, Job::VectorSearch(of, _) if of == index.entity))?;
        let names = match procedure.job {
            Job::VectorSearch(_, Lookup::ByName) => vec![index.name?],
            _ => vec![index.label, index.keys[0].clone()],
        };
        let mut arguments = Vec::from_iter(names.into_iter().map(Expr::of));
        arguments.push(Expr::of(self.random.pick(&[1, 3, 10, 100])));
        arguments.push(Expr::of(self.random.pick(&self.schema.embedding.as_ref()?.pool)));
        let search = self.invoke(procedure, arguments, 2);
        let [element, score] = [0, 1].map(|at| self.scope[at].expr());
        Some(Query::of(vec![search, Clause::returning([score, element.property(KEY)])]))
    }

    /// A procedure that lists something of the whole graph.
    pub(super) fn survey(&mut self) -> Option<Clause> {
        let procedure =
            self.procedure(|job| matches!(job, Job::Scores | Job::Ranks | Job::Names(_)))?;
        let arguments = match procedure.job {
            Job::Scores => {
                let lists =
                    [("nodeLabels", Entity::Node), ("relationshipTypes", Entity::Relationship)];
                let settings =
                    lists.map(|(key, entity)| Some((key.into(), self.some_names(entity)?)));
                vec![Expr::Map(settings.into_iter().flatten().collect())]
            }
            Job::Ranks => {
                vec![self.name_or_null(Entity::Node), self.name_or_null(Entity::Relationship)]
            }
            _ => Vec::new(),
        };
        Some(self.invoke(procedure, arguments, 1))
    }

    fn some_names(&mut self, entity: Entity) -> Option<Expr> {
        let count = self.random.count(0, 2);
        let names = self.random.some(self.schema.names(entity), count);
        (count > 0).then(|| Expr::of(Value::list(names.into_iter().map(Value::from))))
    }

    fn name_or_null(&mut self, entity: Entity) -> Expr {
        let name = self.random.pick(self.schema.names(entity));
        self.random.pick(&[Expr::of(name), Expr::NULL])
    }

    /// Finds one node, and has a procedure follow its relationships.
    pub(super) fn route_search(&mut self) -> Option<Vec<Clause>> {
        let procedure =
            self.procedure(|job| matches!(job, Job::LightestPaths { .. } | Job::Reach))?;
        let source = self.declare(Type::NODE);
        let key = self.random.between(0, 3).into();
        let key = self.given(key, Meaning::RowCount, W::Parameter);
        let has_key = Expr::variable(&source).property(KEY).binary(BinaryOp::Equal, key);
        let mut clauses =
            vec![Clause::matching([Pattern::of(NodePattern::named(&source))], Some(has_key))];
        let source = Expr::variable(&source);
        let Job::LightestPaths { has_target } = procedure.job else {
            let depth = Expr::of(self.random.between(1, 4));
            let arguments = vec![source, depth, self.name_or_null(Entity::Relationship)];
            clauses.push(self.invoke(procedure, arguments, 1));
            return Some(clauses);
        };
        let mut settings = vec![("sourceNode", source.clone())];
        if has_target {
            let target = self.declare(Type::NODE);
            let is_other = Expr::variable(&target).binary(BinaryOp::NotEqual, source);
            clauses
                .push(Clause::matching([Pattern::of(NodePattern::named(&target))], Some(is_other)));
            settings.push(("targetNode", Expr::variable(&target)));
        }
        settings.extend(self.route_settings());
        let settings = Expr::Map(settings.into_iter().map(|(key, it)| (key.into(), it)).collect());
        clauses.push(self.invoke(procedure, vec![settings], 3));
        Some(clauses)
    }

    fn route_settings(&mut self) -> Vec<(&'static str, Expr)> {
        let number = |it: &mut Self| {
            let of = it.random.pick(&[Type::INTEGER, Type::FLOAT]);
            let other = it.schema.keys.iter().find(|key| key.of == of);
            // Every relationship has a key, and that is positive.
            let other = other.filter(|_| it.random.chance(W::RouteWeighsOtherKey));
            Expr::of(other.map_or(KEY, |key| key.name.as_str()))
        };
        let mut settings = vec![
            ("pathCount", Expr::of(self.random.pick(&[0, 1, 2, 3, 5, 8, 13]))),
            ("relDirection", Expr::of(self.random.pick(&["outgoing", "incoming", "both", "both"]))),
            ("weightProp", number(self)),
        ];
        settings.retain(|_| self.random.chance(W::CommonRouteSetting));
        if self.random.chance(W::RareRouteSetting) {
            settings.extend(self.some_names(Entity::Relationship).map(|types| ("relTypes", types)));
        }
        if self.random.chance(W::RareRouteSetting) {
            settings.push(("maxLen", Expr::of(self.random.between(1, 4))));
        }
        if self.random.chance(W::RareRouteSetting) {
            settings.push(("costProp", number(self)));
            settings.push(("maxCost", Expr::of(self.random.between(5, 40))));
        }
        settings
    }

    /// With headers, only the fields come into scope, by the WITH that follows.
    pub(super) fn load_csv(&mut self, has_headers: bool) -> Clause {
        let variable = if has_headers {
            self.fresh(Type::MAP).name
        } else {
            self.declare(Type::STRING.list())
        };
        Clause::LoadCsv { has_headers, url: Expr::of(CsvFormat::url(imports::FILE)), variable }
    }

    pub(super) fn import(&mut self) -> Option<Vec<Clause>> {
        let load = self.load_csv(true);
        let Clause::LoadCsv { variable, .. } = &load else { return None };
        let [number, text] = imports::COLUMNS.map(|name| Expr::variable(variable).property(name));
        let number = Expr::call("toInteger", [number]).aliased(&self.declare(Type::INTEGER));
        let projection = Projection::of([number, text.aliased(&self.declare(Type::STRING))]);
        Some(vec![load, Clause::With { projection, filter: None }])
    }

    /// Now and then begins a query with one of the sources that take several clauses.
    pub(super) fn opening(&mut self) -> Vec<Clause> {
        let opening = self.or_undo(|it| {
            let clauses = if it.maybe(Feature::Procedure, W::OpensWithRoutes) {
                it.route_search()?
            } else if it.maybe(Feature::LoadCsv, W::OpensWithImport) {
                it.import()?
            } else {
                return None;
            };
            let (last, before) = clauses.split_last()?;
            (it.rows_after(before, last)? > 0).then_some(clauses)
        });
        opening.unwrap_or_default()
    }
}
