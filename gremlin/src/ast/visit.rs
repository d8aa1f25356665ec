//! The walks over a script that the oracles, the reducer and the fingerprint share.

use super::*;
use crate::Scalar;

/// What a name in a script stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    /// Of a vertex or an edge.
    Label,
    Key,
    Index,
    /// Given by `as`, `aggregate` or `project`.
    Step,
    Variable,
}

/// The body of `children` and of `children_mut`.
macro_rules! children {
    ($step:expr, $($borrow:tt)+) => {{
        let mut children = Vec::new();
        match $step {
            Step::Nested(_, nested) => children.extend(nested),
            Step::Modulated(_, _, modulators) => {
                for by in modulators {
                    if let Getter::Traversal(child) = $($borrow)+ by.getter {
                        children.push(child);
                    }
                }
            }
            Step::Repeat(repeat) => {
                let Repeat { body, stop, emit, .. } = $($borrow)+ **repeat;
                children.push(body);
                if let Some(Stop::Until(test)) = stop {
                    children.push(test);
                }
                children.extend(emit);
            }
            Step::AddEdge { from, to, .. } => {
                for end in [from, to] {
                    if let Some(End::Traversal(child)) = end {
                        children.push(child);
                    }
                }
            }
            _ => {}
        }
        children
    }};
}

impl Step {
    pub fn children(&self) -> Vec<&Traversal> {
        children!(self, &)
    }

    pub fn children_mut(&mut self) -> Vec<&mut Traversal> {
        children!(self, &mut)
    }

    pub fn predicate(&self) -> Option<&Predicate> {
        match self {
            Step::Has(_, test) | Step::Is(test) | Step::WhereLabels(_, test, _) => Some(test),
            _ => None,
        }
    }

    pub fn predicate_mut(&mut self) -> Option<&mut Predicate> {
        match self {
            Step::Has(_, test) | Step::Is(test) | Step::WhereLabels(_, test, _) => Some(test),
            _ => None,
        }
    }

    /// Its own literals, without those that are names.
    pub fn scalars_mut(&mut self) -> Vec<&mut Scalar> {
        let operands = match self {
            Step::Constant(value) | Step::Property(_, value, _) => return vec![value],
            Step::Inject(values) => return values.iter_mut().collect(),
            Step::Merge(merge) => {
                let values = merge.entries_mut().filter_map(|entry| match entry {
                    Entry::Property(_, value) => Some(value),
                    _ => None,
                });
                return values.collect();
            }
            Step::Has(Key::Name(_) | Key::Value, test) | Step::Is(test) => test.operands_mut(),
            _ => Vec::new(),
        };
        let values = operands.into_iter().filter_map(|operand| match operand {
            Operand::Value(value) => Some(value),
            _ => None,
        });
        values.collect()
    }

    fn rename(&mut self, visit: &mut impl FnMut(Name, &mut String)) {
        let mut each = |kind, names: &mut [String]| names.iter_mut().for_each(|it| visit(kind, it));
        let one = std::slice::from_mut;
        let mut in_text = None;
        match self {
            Step::Has(Key::Name(key), _)
            | Step::HasKey(key)
            | Step::HasNot(key)
            | Step::Property(key, ..) => each(Name::Key, one(key)),
            Step::Has(Key::Label, _) => in_text = Some(Name::Label),
            Step::Values(keys) | Step::Properties(keys) | Step::ValueMap(keys) => {
                each(Name::Key, keys)
            }
            Step::Hop(_, labels) => each(Name::Label, labels),
            Step::AddVertex(label) => each(Name::Label, label.as_mut_slice()),
            Step::As(name) | Step::Aggregate(name) => each(Name::Step, one(name)),
            Step::WhereLabels(name, _, key) => {
                each(Name::Key, key.as_mut_slice());
                each(Name::Step, name.as_mut_slice());
                in_text = Some(Name::Step);
            }
            Step::Modulated(_, names, modulators) => {
                each(Name::Step, names);
                for by in modulators {
                    if let Getter::Key(Key::Name(key)) = &mut by.getter {
                        each(Name::Key, one(key));
                    }
                }
            }
            Step::AddEdge { label, from, to } => {
                each(Name::Label, one(label));
                for end in [from, to].into_iter().flatten() {
                    match end {
                        End::Label(name) => each(Name::Step, one(name)),
                        End::Variable(name) => each(Name::Variable, one(name)),
                        End::Traversal(_) => {}
                    }
                }
            }
            Step::Merge(merge) => {
                for entry in merge.entries_mut() {
                    match entry {
                        Entry::Label(label) => each(Name::Label, one(label)),
                        Entry::Property(key, _) => each(Name::Key, one(key)),
                        Entry::End(_, Operand::Variable(name) | Operand::IdOf(name)) => {
                            each(Name::Variable, one(name))
                        }
                        Entry::End(_, Operand::Value(_)) => {}
                    }
                }
            }
            _ => {}
        }
        let operands = match self {
            Step::Scan(_, ids) => ids.iter_mut().collect(),
            step => step.predicate_mut().map(Predicate::operands_mut).unwrap_or_default(),
        };
        for operand in operands {
            match (operand, in_text) {
                (Operand::Variable(name) | Operand::IdOf(name), _) => visit(Name::Variable, name),
                (Operand::Value(Scalar::String(text)), Some(kind)) => {
                    let mut name = text.to_string();
                    visit(kind, &mut name);
                    *text = name.into();
                }
                (Operand::Value(_), _) => {}
            }
        }
    }
}

/// Each step at any depth, with a step before those in it.
pub fn all_steps(steps: &[Step]) -> Vec<&Step> {
    let (mut all, mut pending) = (Vec::new(), Vec::from_iter(steps.iter().rev()));
    while let Some(step) = pending.pop() {
        all.push(step);
        pending.extend(step.children().into_iter().flatten().rev());
    }
    all
}

pub fn any_step(steps: &[Step], test: impl Fn(&Step) -> bool) -> bool {
    all_steps(steps).into_iter().any(test)
}

/// Visits a traversal, and then those that are in it afterwards.
pub fn each_traversal(steps: &mut Traversal, visit: &mut impl FnMut(&mut Traversal)) {
    visit(steps);
    steps.iter_mut().flat_map(Step::children_mut).for_each(|child| each_traversal(child, visit));
}

impl Script {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.runs().flat_map(|run| all_steps(&run.steps))
    }

    pub fn each_step(&mut self, mut visit: impl FnMut(&mut Step)) {
        for run in self.runs_mut() {
            each_traversal(&mut run.steps, &mut |steps| steps.iter_mut().for_each(&mut visit));
        }
    }

    pub fn each_scalar(&mut self, mut visit: impl FnMut(&mut Scalar)) {
        self.each_step(|step| step.scalars_mut().into_iter().for_each(&mut visit));
    }

    pub fn scalars(&self) -> Vec<Scalar> {
        let mut scalars = Vec::new();
        self.clone().each_scalar(|scalar| scalars.push(scalar.clone()));
        scalars
    }

    pub fn each_name(&mut self, mut visit: impl FnMut(Name, &mut String)) {
        for line in &mut self.lines {
            match line {
                Line::Run(Run { variable, steps, .. }) => {
                    variable.iter_mut().for_each(|name| visit(Name::Variable, name));
                    each_traversal(steps, &mut |steps| {
                        steps.iter_mut().for_each(|step| step.rename(&mut visit))
                    });
                }
                Line::Variable(name) => visit(Name::Variable, name),
                Line::Await { index, .. } => index.rename(&mut visit),
                Line::Manage(changes) => changes.iter_mut().for_each(|it| it.rename(&mut visit)),
                Line::Commit | Line::Rollback => {}
            }
        }
    }

    /// The names of one kind, in order and as often as they stand.
    pub fn names(&self, wanted: Name) -> Vec<String> {
        let mut names = Vec::new();
        self.clone().each_name(|kind, name| names.extend((kind == wanted).then(|| name.clone())));
        names
    }
}

impl IndexId {
    fn rename(&mut self, visit: &mut impl FnMut(Name, &mut String)) {
        visit(Name::Index, &mut self.name);
        if let Some(label) = &mut self.edge_label {
            visit(Name::Label, label);
        }
    }
}

impl Change {
    fn rename(&mut self, visit: &mut impl FnMut(Name, &mut String)) {
        match self {
            Change::VertexLabel(label) | Change::EdgeLabel(label, _) => visit(Name::Label, label),
            Change::Key(key, ..) => visit(Name::Key, key),
            Change::Update(index, _) => index.rename(visit),
            Change::Index(index) => {
                visit(Name::Index, &mut index.name);
                index.keys.iter_mut().for_each(|(key, _)| visit(Name::Key, key));
                index.only.iter_mut().for_each(|label| visit(Name::Label, label));
            }
        }
    }
}
