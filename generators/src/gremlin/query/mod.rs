//! Grows a traversal on a sample graph, a few steps at a time. They are taken back if they lose
//! every traverser or leave the answer open. A filter must keep some traversers and drop others.

mod endings;
mod filters;
mod indexed;
mod moves;
mod mutations;
mod properties;

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Dialect, Feature, Options, ROUNDING, Store, evaluate, evaluate_rounded};

use super::schema::{Key as SchemaKey, Schema};
use super::{W, history, values};
use crate::random::Way;
use crate::{Form, Parent, Preset, Random, Request};

const BUDGET: Options = Options { steps: 20_000, rows: 200, choices: None };
const ATTEMPTS: usize = 4;

/// What the traversers hold.
#[derive(Clone)]
enum Flow {
    Elements(Entity),
    /// Values that are like those of this key.
    Values(SchemaKey),
    /// Paths, maps and the outcomes of reductions.
    Other,
}

/// Steps, and what flows out of them.
type Piece = (Traversal, Flow);

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Any,
    /// Keeps some traversers and drops others.
    Splits,
    Empties,
}

struct Grower<'a> {
    random: &'a mut Random,
    dialect: &'a Dialect,
    schema: &'a Schema,
    /// The sample, with the writes of the script's open transaction.
    store: Store,
    is_monotone: bool,
    /// The lines that fetch ids and elements.
    fetches: Vec<Line>,
    steps: Traversal,
    flow: Flow,
    rows: usize,
    /// The names given by `as` that can still be selected.
    labels: Vec<(String, Entity)>,
}

pub fn generate_query(
    random: &mut Random,
    request: Request<Dialect, Schema, Store>,
) -> Option<Script> {
    let Request { form, preset, is_long, .. } = request;
    let mut grower = Grower::new(random, request);
    let writes = grower.open_transaction();
    match (preset, form) {
        (Some(Preset::Gdbmeter), _) => grower.on_one_label(form)?,
        (None, Form::Indexable) => grower.indexable()?,
        (None, _) => grower.free(form, is_long)?,
    }
    Some(grower.finish(writes))
}

/// A traversal that is made from the first parent, and perhaps from parts of the second.
pub fn mutate_query(
    random: &mut Random,
    request: Request<Dialect, Schema, Store>,
    parents: &[Parent<Script>; 2],
) -> Option<Script> {
    let mut grower = Grower::new(random, request);
    let writes = grower.open_transaction();
    grower.mutant(parents)?;
    Some(grower.finish(writes))
}

impl<'a> Grower<'a> {
    fn new(
        random: &'a mut Random,
        Request { dialect, schema, sample, form, .. }: Request<'a, Dialect, Schema, Store>,
    ) -> Grower<'a> {
        Grower {
            random,
            dialect,
            schema,
            store: sample.clone(),
            is_monotone: matches!(form, Form::Monotone | Form::Empty),
            fetches: Vec::new(),
            steps: Vec::new(),
            flow: Flow::Other,
            rows: 0,
            labels: Vec::new(),
        }
    }

    /// `writes` are those of the script's open transaction.
    fn finish(mut self, writes: Vec<Line>) -> Script {
        if matches!(self.flow, Flow::Elements(_)) {
            let is_shown = writes.is_empty()
                && !self.dialect.bare_elements
                && self.random.chance(W::ReturnElements);
            if !is_shown && self.schema.has(Feature::Values) {
                self.steps.push(Step::Values(vec![KEY.into()]));
            }
        }
        let ending = match writes.is_empty() {
            true => Script::of(self.steps).lines,
            false => vec![
                Line::bound("r", self.steps, Ending::ToList),
                Line::Rollback,
                Line::Variable("r".into()),
            ],
        };
        Script { lines: [writes, self.fetches, ending].concat() }
    }

    fn open_transaction(&mut self) -> Vec<Line> {
        let is_open = self.on(Feature::Transaction)
            && self.on(Feature::Values)
            && !self.is_monotone
            && self.random.chance(W::OpenTransaction);
        let mut writes = Vec::new();
        for _ in 0..if is_open { self.random.count(1, 3) } else { 0 } {
            let Some(script) = history::update(self.random, self.schema, &self.store.graph) else {
                break;
            };
            let answer = evaluate(&script, &self.store, self.dialect, BUDGET).ok();
            if let Some(store) = answer.filter(|it| it.is_certain()).and_then(|it| it.store) {
                self.store = store;
                writes.extend(script.lines);
            }
        }
        writes
    }

    fn on_one_label(&mut self, form: Form) -> Option<()> {
        let label = Step::has_label(&self.schema.label(self.random, Entity::Node));
        self.add(Effect::Any, |_| {
            Some((vec![Step::scan(Entity::Node), label.clone()], Flow::Elements(Entity::Node)))
        })?;
        let effect = if form == Form::Empty { Effect::Empties } else { Effect::Splits };
        self.add(effect, |it| Some((vec![it.has_value()], it.flow.clone())))?;
        if form == Form::Read {
            self.end();
        }
        Some(())
    }

    fn free(&mut self, form: Form, is_long: bool) -> Option<()> {
        self.add(Effect::Any, Self::start)?;
        let count = if is_long { self.random.count(4, 8) } else { self.random.count(1, 4) };
        let filter_at = self.random.count(0, count - 1);
        for at in 0..count {
            match form {
                Form::Empty if at == filter_at => self.add(Effect::Empties, Self::filtering)?,
                Form::Filtered | Form::Monotone if at == filter_at => {
                    self.add(Effect::Splits, Self::filtering)?
                }
                _ if self.random.chance(W::FilterRatherThanMove) => {
                    self.add(Effect::Splits, Self::filtering);
                }
                _ => drop(self.add(Effect::Any, Self::moving)),
            }
        }
        if !self.is_monotone {
            self.end();
        }
        Some(())
    }

    /// Tries a few times to make steps that have this effect, and appends them.
    fn add(
        &mut self,
        effect: Effect,
        mut make: impl FnMut(&mut Self) -> Option<Piece>,
    ) -> Option<()> {
        let was_empty = self.rows == 0 && !self.steps.is_empty();
        for _ in 0..ATTEMPTS {
            let (fetched, labels) = (self.fetches.len(), self.labels.clone());
            let grown = make(self).and_then(|(mut steps, flow)| {
                if self.schema.has(Feature::MixedNumbers) {
                    self.mix_numbers(&mut steps);
                }
                let steps = [self.steps.clone(), steps].concat();
                Some((self.count(&steps)?, steps, flow))
            });
            // Engines get the traversals that give all or nothing wrong too.
            let is_lenient = was_empty
                || (effect != Effect::Empties && self.random.chance(W::KeepStepsWithoutEffect));
            let fits = |rows: usize| match effect {
                Effect::Any => rows > 0,
                Effect::Splits => rows > 0 && rows < self.rows,
                Effect::Empties => rows == 0,
            };
            if let Some(grown) = grown.filter(|(rows, ..)| is_lenient || fits(*rows)) {
                (self.rows, self.steps, self.flow) = grown;
                return Some(());
            }
            self.fetches.truncate(fetched);
            self.labels = labels;
        }
        None
    }

    fn mix_numbers(&mut self, steps: &mut Traversal) {
        each_traversal(steps, &mut |steps| {
            let tests = steps.iter_mut().filter(|step| matches!(step, Step::Has(Key::Name(_), _)));
            for operand in tests.flat_map(Step::scalars_mut) {
                if self.random.chance(W::OperandOfAnotherType)
                    && let Some(other) = values::in_another_type(self.random, operand)
                {
                    *operand = other;
                }
            }
        });
    }

    fn count(&self, steps: &[Step]) -> Option<usize> {
        let script =
            Script { lines: [self.fetches.clone(), Script::of(steps.to_vec()).lines].concat() };
        let mut answer = evaluate(&script, &self.store, self.dialect, BUDGET).ok()?;
        // An engine must still agree with itself about such a traversal.
        if answer.open.undetermined == Some(ROUNDING) {
            answer = evaluate_rounded(&script, &self.store, self.dialect, BUDGET)?;
        }
        answer.open.undetermined.is_none().then_some(answer.table.rows.len())
    }

    /// Whether the feature is on, and fit for the form.
    fn on(&self, feature: Feature) -> bool {
        use Feature::*;
        let can_gain_rows = matches!(
            feature,
            Coalesce
                | Optional
                | Choose
                | Range
                | Order
                | Count
                | Reductions
                | Map
                | Group
                | Aggregate
        );
        self.schema.has(feature) && !(self.is_monotone && can_gain_rows)
    }

    /// The share of an alternative, or zero unless all the features that it needs are on.
    fn share(&self, needs: &[Feature], share: W) -> u32 {
        if needs.iter().all(|feature| self.on(*feature)) { self.random.weight(share) } else { 0 }
    }

    fn one_of<T>(&mut self, ways: &[(u32, Way<Self, T>)]) -> Option<T> {
        self.random.weighted(ways)?(self)
    }

    /// Adds a line that binds a variable to one element, or to its id.
    fn fetch(&mut self, entity: Entity, as_id: bool) -> Option<String> {
        if entity == Entity::Relationship && !self.schema.has(Feature::EdgeScan) {
            return None;
        }
        let mut steps = history::one(self.random, &self.store.graph, entity)?;
        steps.extend(as_id.then_some(Plain::Id.into()));
        let variable = format!("x{}", self.fetches.len() + 1);
        self.fetches.push(Line::bound(&variable, steps, Ending::Next));
        Some(variable)
    }
}
