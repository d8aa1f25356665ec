//! Typed queries, grown a clause at a time.
//!
//! The evaluator runs each step on a sample graph. A step is taken back if it loses every row,
//! blows up, can fail, or leaves the answer open.

mod clauses;
mod expressions;
mod fitting;
mod functions;
mod hazards;
mod idioms;
mod lists;
mod mutations;
mod patterns;
mod predicates;
mod projections;
mod recursions;
mod sources;
mod subqueries;
mod temporal;
mod writes;

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Answer, Dialect, Feature, Options, Store, Type, evaluate, validate};
use gdbfuzz_graph::{Parameters, Value};
use gdbfuzz_language::Openness;

use crate::cypher::features::favourites;
use crate::cypher::{Meaning, Placeholder, Schema, W};
use crate::random::Way;
use crate::{Form, Parent, Preset, Random, Request};

const ATTEMPTS: usize = 6;
const MOST_ROWS: usize = 150;
const MOST_OF_MANY_ROWS: usize = 4200;
/// A favourite feature has so many times its share of a choice.
const FAVOURED_FACTOR: u32 = 8;

pub struct Generated {
    pub query: Query,
    pub placeholders: Vec<Placeholder>,
    /// The values with which it was grown on the sample graph.
    pub parameters: Parameters,
}

/// `None` if this attempt came to nothing; the next may not.
pub fn generate_query(
    random: &mut Random,
    request: Request<Dialect, Schema, Store>,
) -> Option<Generated> {
    let preset = request.preset;
    let mut builder = builder(random, request);
    let query = match (builder.form, preset) {
        (Form::Write, _) => builder.write_query()?,
        (Form::Rewritable, _) => builder.foreign_write()?,
        (Form::Hazard, _) => builder.hazard_query()?,
        (_, Some(Preset::Gdbmeter)) => builder.one_node_query()?,
        (_, None) => builder.read_query()?,
    };
    builder.finish(query)
}

/// A query that is made from the first parent, and perhaps from parts of the second.
pub fn mutate_query(
    random: &mut Random,
    request: Request<Dialect, Schema, Store>,
    parents: &[Parent<Query>; 2],
) -> Option<Generated> {
    let mut builder = builder(random, request);
    let query = builder.mutant(parents)?;
    builder.finish(query)
}

fn builder<'a>(
    random: &'a mut Random,
    Request { dialect, schema, sample, form, is_long, .. }: Request<'a, Dialect, Schema, Store>,
) -> Builder<'a> {
    let label_expressions =
        schema.has(Feature::LabelExpression) && random.chance(W::QueryUsesLabelExpressions);
    let quantifies =
        schema.has(Feature::QuantifiedPath) && random.chance(W::QueryUsesQuantifiedPaths);
    let calls_catalogue = schema.has(Feature::Catalogue)
        && match form {
            Form::Read | Form::Filtered | Form::Indexable => random.chance(W::QueryCallsCatalogue),
            Form::Rewritable => random.chance(W::RewrittenWriteCallsCatalogue),
            _ => false,
        };
    let form = if form == Form::Rewritable && !calls_catalogue { Form::Write } else { form };
    Builder {
        is_long,
        calls_catalogue,
        favourites: favourites(random, &schema.features),
        keeps_empty_clauses: matches!(form, Form::Read | Form::Write)
            && random.chance(W::KeepClauseWithoutRows),
        random,
        dialect,
        schema,
        sample,
        form,
        label_expressions,
        quantifies,
        merging: false,
        sought: Vec::new(),
        scope: Vec::new(),
        nullable: Vec::new(),
        placeholders: Vec::new(),
        parameters: Parameters::new(),
        names: 0,
        nesting: 0,
        dead: false,
        most_rows: MOST_ROWS,
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    of: Type,
}

impl Variable {
    fn expr(&self) -> Expr {
        Expr::variable(&self.name)
    }

    fn is_element(&self) -> bool {
        [Type::NODE, Type::RELATIONSHIP].contains(&self.of)
    }
}

struct Builder<'a> {
    random: &'a mut Random,
    dialect: &'a Dialect,
    schema: &'a Schema,
    sample: &'a Store,
    form: Form,
    is_long: bool,
    favourites: Vec<Feature>,
    /// Whether a clause that happens to match nothing is kept. Engines make rows up, too.
    keeps_empty_clauses: bool,
    /// `:A|B` and `:A:B` may not stand in one clause, so a query has only one of them.
    label_expressions: bool,
    /// Whether it has `{1,3}` in place of `*1..3`. Those may not stand in one clause either.
    quantifies: bool,
    /// Whether it may call the engine's own functions. It must then have one answer whatever the data.
    calls_catalogue: bool,
    /// Whether the builder is inside a MERGE, which takes no subqueries.
    merging: bool,
    /// The keys of the index that the filter in the making is for, if any.
    sought: Vec<String>,
    scope: Vec<Variable>,
    /// The names that an OPTIONAL MATCH has bound.
    nullable: Vec<String>,
    placeholders: Vec<Placeholder>,
    parameters: Parameters,
    /// How many variables have been named.
    names: usize,
    /// How many subqueries deep the builder is.
    nesting: usize,
    /// Whether every row has been taken away on purpose.
    dead: bool,
    most_rows: usize,
}

impl Builder<'_> {
    fn finish(self, query: Query) -> Option<Generated> {
        let Builder { dialect, form, mut placeholders, parameters, .. } = self;
        if !dialect.takes(&query) || (form != Form::Hazard && validate(&query).is_err()) {
            return None;
        }
        let parameters = query.used_parameters(&parameters);
        placeholders.retain(|placeholder| parameters.contains_key(&placeholder.name));
        Some(Generated { query, placeholders, parameters })
    }

    fn on(&self, feature: Feature) -> bool {
        use Feature::*;
        let allowed = match feature {
            LabelExpression => self.label_expressions,
            MultipleLabels => !self.label_expressions,
            VariableLength => !self.quantifies,
            Catalogue => self.calls_catalogue,
            Aggregation | Distinct | SkipLimit | ShortestPath | PathSelector | CountedSelector
            | PatternComprehension | CollectSubquery | Hint | Procedure | FullTextIndex
            | VectorIndex | LoadCsv | RecursivePattern
                if self.calls_catalogue =>
            {
                false
            }
            ExistsSubquery | CountSubquery | CollectSubquery if self.merging => false,
            OptionalMatch | Aggregation | SkipLimit | ShortestPath | PathSelector
            | PatternPredicate | PatternComprehension | ExistsSubquery | CountSubquery
            | CollectSubquery | CountedSelector | OptionalCall | Procedure | FullTextIndex
            | RecursivePattern => !matches!(self.form, Form::Monotone | Form::Empty),
            _ => true,
        };
        allowed && self.schema.has(feature)
    }

    fn has_tables(&self) -> bool {
        !self.schema.tables.is_empty()
    }

    /// Whether to use a feature here. It must be on, and a favourite has a better chance.
    fn maybe(&mut self, feature: Feature, chance: W) -> bool {
        let mut percent = self.random.weight(chance);
        if self.favourites.contains(&feature) {
            percent = percent.max(self.random.weight(W::UseFavouriteFeature));
        }
        self.on(feature) && self.random.percent(percent)
    }

    fn share(&self, share: W) -> u32 {
        self.random.weight(share)
    }

    /// The share of an alternative that needs a feature.
    fn weight(&self, feature: Feature, share: W) -> u32 {
        self.share(share) * self.factor(feature)
    }

    fn factor(&self, feature: Feature) -> u32 {
        let factor = if self.favourites.contains(&feature) { FAVOURED_FACTOR } else { 1 };
        if self.on(feature) { factor } else { 0 }
    }

    /// Takes one of the ways by weight, and another if that one has nothing to work with.
    fn one_of<T>(&mut self, ways: &[(u32, Way<Self, T>)]) -> Option<T> {
        (0..ATTEMPTS).find_map(|_| {
            let way = self.random.weighted(ways)?;
            self.or_undo(way)
        })
    }

    fn or_undo<T>(&mut self, build: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = (self.scope.clone(), self.nullable.clone(), self.names, self.dead);
        let built = build(self);
        if built.is_none() {
            (self.scope, self.nullable, self.names, self.dead) = before;
        }
        built
    }

    /// Builds something whose variables end with it.
    fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = self.scope.clone();
        let built = build(self);
        self.scope = outer;
        built
    }

    fn fresh(&mut self, of: Type) -> Variable {
        let letter = match of {
            Type::NODE => 'n',
            Type::RELATIONSHIP => 'r',
            Type::PATH => 'p',
            _ => 'x',
        };
        self.names += 1;
        Variable { name: format!("{letter}{}", self.names - 1), of }
    }

    fn declare(&mut self, of: Type) -> String {
        let variable = self.fresh(of);
        self.scope.push(variable.clone());
        variable.name
    }

    /// Prefers one that may be null, since every operator has a separate path for that.
    fn variable_where(&mut self, test: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let mut fitting: Vec<&Variable> = self.scope.iter().filter(|it| test(it)).collect();
        let may_be_null = |it: &&Variable| self.nullable.contains(&it.name);
        if fitting.iter().any(may_be_null) && self.random.chance(W::PreferNullableVariable) {
            fitting.retain(may_be_null);
        }
        self.random.choose(&fitting).map(|it| (*it).clone())
    }

    fn variable(&mut self, of: Type) -> Option<Variable> {
        self.variable_where(|variable| variable.of == of)
    }

    /// A parameter with this value, or a literal if there is to be no parameter.
    fn given(&mut self, value: Value, meaning: Meaning, chance: W) -> Expr {
        if !(self.maybe(Feature::Parameter, chance) && self.dialect.takes_parameter(&value)) {
            return Expr::of(value);
        }
        let name = format!("v{}", self.placeholders.len());
        self.placeholders.push(Placeholder { name: name.clone(), meaning });
        self.parameters.insert(name.clone(), value);
        Expr::Parameter(name)
    }

    fn drawn(&mut self, meaning: Meaning) -> Expr {
        let value = meaning.draw(self.random, self.schema, &self.sample.graph);
        self.given(value, meaning, W::Parameter)
    }

    /// The answer on the sample graph, if it has exactly one and is small.
    fn answer(&self, query: &Query) -> Option<Answer> {
        let options = Options {
            steps: 100 * self.most_rows as u64,
            rows: 4 * self.most_rows,
            ..Options::default()
        };
        let answer = evaluate(query, self.sample, &self.parameters, self.dialect, options).ok()?;
        let is_fixed = |why| why == Openness::STAND_IN && query.is_deterministic(self.dialect);
        let is_certain = answer.open.undetermined.is_none_or(is_fixed) && !answer.open.may_fail;
        (is_certain && answer.table.rows.len() <= self.most_rows).then_some(answer)
    }

    /// How many rows come out of `next` when it follows `clauses`.
    fn rows_after(&self, clauses: &[Clause], next: &Clause) -> Option<usize> {
        let mut clauses = [clauses, std::slice::from_ref(next)].concat();
        if !matches!(next, Clause::Return(_) | Clause::Finish) {
            let elements =
                self.scope.iter().filter(|variable| variable.of.kind == Type::RELATIONSHIP.kind);
            clauses.push(Clause::returning(elements.map(Variable::expr).chain([Expr::of(1)])));
        }
        Some(self.answer(&Query::of(clauses))?.table.rows.len())
    }

    /// Appends a clause from `build` that leaves rows, and says whether there was one.
    fn grow(
        &mut self,
        clauses: &mut Vec<Clause>,
        build: impl Fn(&mut Self, &[Clause]) -> Option<Clause>,
    ) -> bool {
        let next = (0..ATTEMPTS).find_map(|_| {
            self.or_undo(|builder| {
                let clause = build(builder, clauses)?;
                let rows = builder.rows_after(clauses, &clause)?;
                builder.dead |= rows == 0 && builder.keeps_empty_clauses;
                (rows > 0 || builder.dead).then_some(clause)
            })
        });
        let grew = next.is_some();
        clauses.extend(next);
        grew
    }
}
