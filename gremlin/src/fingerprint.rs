//! What a script or a database is made of, with names and values masked.
//!
//! A reduced case holds only what its fault needs, so its traits identify the fault. They are
//! coarse where one fault shows in several ways: `lt`, `between` and `neq` are one trait, since an
//! index answers them all as ranges.

use gdbfuzz_language::Traits;

use crate::ast::*;
use crate::{Feature, Graph, Scalar, features_of, features_of_index};

const INEQUALITY: &str = "inequality";
pub(crate) const FLOAT: &str = "float";
pub(crate) const MULTI_PROPERTY: &str = "multi-property";
pub(crate) const MULTIPLICITY: &str = "multiplicity";
pub(crate) const OPEN_TRANSACTION: &str = "open-transaction";

pub fn traits_of_script(script: &Script) -> Traits {
    let mut traits = Traits::default();
    traits.features.extend(features_of(script).iter().map(Feature::to_string));
    script.scalars().iter().for_each(|value| add_value(&mut traits, value));
    if script.lines.contains(&Line::Rollback) {
        traits.tell_outline(OPEN_TRANSACTION);
    }
    if traits.features.contains(&Feature::MultiProperties.to_string()) {
        traits.tell_special(MULTI_PROPERTY);
    }
    // A line that only fetches an id is a means, and so is a write that sets up a read.
    let subjects = script.answer().map_or_else(|| script.runs().collect(), |run| vec![run]);
    for run in subjects {
        for (at, step) in all_steps(&run.steps).into_iter().enumerate() {
            add_step(&mut traits, step, at);
            step.predicate().iter().for_each(|test| add_predicate(&mut traits, test, false));
        }
        if !run.without.is_empty() {
            traits.tell_means("without-strategies");
        }
    }
    for change in script.changes() {
        match change {
            Change::Index(index) => traits.extend(traits_of_index(index)),
            Change::Update(_, Action::DisableIndex) => traits.tell_outline("disabled-index"),
            Change::Update(_, action) => traits.note(&action.to_string()),
            Change::VertexLabel(_)
            | Change::EdgeLabel(_, Multiplicity::Multi)
            | Change::Key(..) => {}
            Change::EdgeLabel(..) => traits.tell_special(MULTIPLICITY),
        }
    }
    traits
}

/// How many parts of the script have a telling trait.
pub(crate) fn count_of(script: &Script, need: &str) -> usize {
    let has_it = |(at, step): &(usize, &Step)| {
        let mut traits = Traits::default();
        add_step(&mut traits, step, *at);
        step.predicate().iter().for_each(|test| add_predicate(&mut traits, test, false));
        traits.telling.contains(need)
    };
    let steps = script.runs().flat_map(|run| all_steps(&run.steps).into_iter().enumerate());
    match traits_of_script(script).telling.contains(need) {
        true => steps.filter(has_it).count().max(1),
        false => 0,
    }
}

pub fn traits_of_graph(graph: &Graph) -> Traits {
    let mut traits = Traits::default();
    for element in graph.elements.values() {
        element.properties.iter().for_each(|(_, value)| add_value(&mut traits, value));
        if element.properties.by_key().any(|(_, values)| values.len() > 1) {
            traits.tell_special(MULTI_PROPERTY);
            traits.features.insert(Feature::MultiProperties.to_string());
        }
        if element.ends.is_some_and(|(from, to)| from == to) {
            traits.note("loop");
        }
    }
    traits
}

pub(crate) fn traits_of_index(index: &Index) -> Traits {
    let mut traits = Traits::default();
    traits.features.extend(features_of_index(index).map(|it| it.to_string()));
    traits.tell_outline(match index {
        Index { vertex_centric: Some(_), .. } => "vertex-centric-index",
        Index { backend: Some(_), .. } => "mixed-index",
        Index { unique: true, only: Some(_), .. } => "unique-label-index",
        Index { unique: true, .. } => "unique-index",
        _ => "composite-index",
    });
    if index.keys.len() > 1 {
        traits.note("several-indexed-keys");
    }
    if index.only.is_some() {
        traits.note("indexed-label");
    }
    traits
}

fn add_step(traits: &mut Traits, step: &Step, at: usize) {
    use Plain::{BothV, CyclicPath, Id, Identity, InV, Label, OtherV, OutV, SimplePath};
    use Plain::{Max, Mean, Min, Sum};
    match step {
        Step::Scan(_, ids) if !ids.is_empty() => traits.tell_means("ids"),
        Step::Has(Key::Id, _) => traits.tell_means("ids"),
        Step::Scan(..) if at > 0 => traits.tell_means("second-scan"),
        Step::Scan(..) | Step::Inject(_) | Step::Constant(_) | Step::As(_) => {}
        Step::Has(Key::Label, _) | Step::Plain(Label) => {}
        Step::Has(Key::Value, _) => traits.tell_outline("step:hasValue"),
        Step::Has(..) | Step::HasKey(_) => traits.note("step:has"),
        Step::HasNot(_) => traits.note("step:hasNot"),
        Step::Is(_) => traits.note("step:is"),
        Step::Values(_) | Step::Properties(_) | Step::ValueMap(_) => {}
        Step::Plain(Id | Plain::Key | Plain::Value) => {}
        Step::Hop(..) | Step::Plain(OutV | InV | BothV | OtherV) => traits.note("hop"),
        Step::Plain(Identity) => {}
        Step::Plain(Min | Max | Sum | Mean) => traits.tell_outline("aggregate"),
        Step::Plain(SimplePath | CyclicPath) => traits.tell_means("step:simplePath"),
        Step::Plain(plain) => traits.tell_outline(&format!("step:{plain}")),
        Step::Nested(Nested::Where | Nested::Filter | Nested::And, _) => traits.note("step:where"),
        Step::Nested(nested, _) => traits.tell_outline(&format!("step:{nested}")),
        Step::WhereLabels(..) => traits.tell_outline("step:select"),
        Step::Modulated(modulated, ..) => traits.tell_outline(&format!("step:{modulated}")),
        Step::Range(..) | Step::Tail(_) => traits.tell_outline("range"),
        Step::Aggregate(_) => traits.tell_outline("step:aggregate"),
        Step::Repeat(_) => traits.tell_outline("step:repeat"),
        Step::AddVertex(_) => traits.tell_outline("step:addV"),
        Step::AddEdge { .. } => traits.tell_outline("step:addE"),
        Step::Property(..) => traits.tell_outline("step:property"),
        Step::Merge(merge) if merge.entity == Entity::Node => traits.tell_outline("step:mergeV"),
        Step::Merge(_) => traits.tell_outline("step:mergeE"),
    }
}

fn add_predicate(traits: &mut Traits, predicate: &Predicate, is_negated: bool) {
    let (test, operands) = match predicate {
        Predicate::Test(test, operands) => (*test, operands),
        Predicate::Not(inner) => return add_predicate(traits, inner, !is_negated),
        Predicate::And(left, right) | Predicate::Or(left, right) => {
            let is_either = matches!(predicate, Predicate::Or(..)) != is_negated;
            traits.tell_means(if is_either { "either-test" } else { "both-tests" });
            return [left, right].iter().for_each(|it| add_predicate(traits, it, is_negated));
        }
    };
    let is_negated = is_negated != test.denied().is_some();
    match test.denied().unwrap_or(test) {
        Test::Within if operands.is_empty() => traits.tell_means("empty-list"),
        Test::Eq | Test::Within if is_negated => traits.tell_means(INEQUALITY),
        Test::Eq => traits.note("equality"),
        Test::Within => traits.tell_means("within"),
        Test::Containing | Test::StartingWith | Test::EndingWith | Test::Regex => {
            traits.tell_means("text-test")
        }
        test if test.is_on_words() => traits.tell_means("word-search"),
        test if test.is_on_text() => traits.tell_means("string-search"),
        _ => traits.tell_means(INEQUALITY),
    }
}

pub(crate) fn add_value(traits: &mut Traits, value: &Scalar) {
    let mut at_edge = |name: &str| {
        traits.tell_special(name);
        traits.features.insert(Feature::BoundaryValues.to_string());
    };
    let is_limit = |number: i64| {
        let limits = value.type_of().and_then(|of| of.limits());
        limits.is_some_and(|(least, greatest)| number <= least + 1 || number >= greatest - 1)
    };
    match (value, value.integer(), value.float()) {
        (_, Some(number), _) if is_limit(number) || i32::try_from(number).is_err() => {
            at_edge("large-number")
        }
        (_, Some(number), _) if number < 0 => traits.note("negative-number"),
        (.., Some(number)) if !number.is_finite() => at_edge("infinity"),
        (.., Some(_)) => traits.tell_special(FLOAT),
        (Scalar::String(text), ..) if text.trim().is_empty() => at_edge("empty-string"),
        (Scalar::String(text), ..) if !text.is_ascii() => at_edge("non-ascii"),
        (Scalar::String(_), ..) => traits.note("string"),
        (Scalar::Boolean(_), ..) => traits.tell_special("boolean"),
        (Scalar::Character(_), ..) => traits.tell_special("character"),
        (Scalar::Date(_), ..) => traits.tell_special("temporal"),
        (Scalar::Uuid(_), ..) => traits.tell_special("uuid"),
        _ => {}
    }
}
