//! The statements of a script.

use gdbfuzz_graph::Entity;
use strum::{Display, EnumString};

use super::{Cardinality, Direction, Step, Traversal, any_step};
use crate::Type;

/// Its value is that of its last line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    Run(Run),
    Variable(String),
    Commit,
    Rollback,
    /// One management transaction, from `openManagement` to its `commit`.
    Manage(Vec<Change>),
    /// Waits until the index has the status, such as `REGISTERED`.
    Await {
        index: IndexId,
        status: String,
    },
}

/// A traversal from `g`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub variable: Option<String>,
    /// The strategies that are switched off.
    pub without: Vec<String>,
    pub steps: Traversal,
    /// Without one, only the last line of a script is run.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Ending {
    ToList,
    Next,
    HasNext,
    Iterate,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    VertexLabel(String),
    EdgeLabel(String, Multiplicity),
    Key(String, Type, Cardinality),
    Index(Index),
    Update(IndexId, Action),
}

/// How many edges with one label a vertex, or a pair of them, may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Multiplicity {
    #[default]
    Multi,
    Simple,
    Many2One,
    One2Many,
    One2One,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Index {
    pub name: String,
    pub entity: Entity,
    pub keys: Vec<(String, Option<Mapping>)>,
    /// The one label that it covers, or none for all.
    pub only: Option<String>,
    /// A mixed index has one, and a composite index none.
    pub backend: Option<String>,
    pub unique: bool,
    /// Such an index sorts the edges with one label at each vertex.
    pub vertex_centric: Option<EdgeOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeOrder {
    pub direction: Direction,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexId {
    pub name: String,
    /// The name of a vertex-centric index counts only within its label.
    pub edge_label: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Mapping {
    Default,
    Text,
    String,
    TextString,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Action {
    RegisterIndex,
    Reindex,
    EnableIndex,
    DisableIndex,
}

impl Multiplicity {
    /// Whether a vertex has at most one such edge in this direction, or in each for `Both`.
    pub fn allows_one(self, direction: Direction) -> bool {
        matches!(
            (self, direction),
            (Multiplicity::One2One, _)
                | (Multiplicity::Many2One, Direction::Out)
                | (Multiplicity::One2Many, Direction::In)
        )
    }
}

impl Index {
    pub fn composite(name: &str, entity: Entity, keys: impl IntoIterator<Item = String>) -> Index {
        Index {
            name: name.into(),
            entity,
            keys: keys.into_iter().map(|key| (key, None)).collect(),
            only: None,
            backend: None,
            unique: false,
            vertex_centric: None,
        }
    }

    pub fn vertex_centric(name: &str, label: &str, keys: Vec<String>, order: EdgeOrder) -> Index {
        let composite = Index::composite(name, Entity::Relationship, keys);
        Index { only: Some(label.into()), vertex_centric: Some(order), ..composite }
    }

    pub fn id(&self) -> IndexId {
        IndexId { name: self.name.clone(), edge_label: self.vertex_centric.and(self.only.clone()) }
    }
}

impl Line {
    pub fn bound(variable: &str, steps: Traversal, ending: Ending) -> Line {
        let (variable, ending) = (Some(variable.into()), Some(ending));
        Line::Run(Run { variable, steps, ending, ..Run::default() })
    }

    pub fn iterated(steps: Traversal) -> Line {
        Line::Run(Run { steps, ending: Some(Ending::Iterate), ..Run::default() })
    }

    pub fn writes(&self) -> bool {
        matches!(self, Line::Run(run) if any_step(&run.steps, Step::writes))
    }
}

impl From<Line> for Script {
    fn from(line: Line) -> Script {
        Script { lines: vec![line] }
    }
}

impl Script {
    pub fn of(steps: Traversal) -> Script {
        Line::Run(Run { steps, ..Run::default() }).into()
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.lines.iter().filter_map(|line| match line {
            Line::Run(run) => Some(run),
            _ => None,
        })
    }

    pub fn runs_mut(&mut self) -> impl Iterator<Item = &mut Run> {
        self.lines.iter_mut().filter_map(|line| match line {
            Line::Run(run) => Some(run),
            _ => None,
        })
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.lines.iter().flat_map(|line| match line {
            Line::Manage(changes) => changes.as_slice(),
            _ => &[],
        })
    }

    pub fn changes_mut(&mut self) -> impl Iterator<Item = &mut Change> {
        self.lines.iter_mut().flat_map(|line| match line {
            Line::Manage(changes) => changes.as_mut_slice(),
            _ => &mut [],
        })
    }

    /// Whether it runs no traversal.
    pub fn is_schema(&self) -> bool {
        self.runs().next().is_none()
    }

    /// Whether it leaves anything behind. What it rolls back does not count.
    pub fn writes(&self) -> bool {
        let mut is_pending = false;
        for line in &self.lines {
            match line {
                Line::Manage(_) | Line::Await { .. } => return true,
                Line::Commit if is_pending => return true,
                Line::Rollback => is_pending = false,
                _ => is_pending |= line.writes(),
            }
        }
        is_pending
    }

    /// The line whose traversal gives the script's value.
    pub fn answer_at(&self) -> Option<usize> {
        let wanted = match self.lines.last()? {
            Line::Variable(name) => Some(name),
            Line::Run(_) => None,
            _ => return None,
        };
        let at = self.lines.iter().rposition(|line| {
            matches!(line, Line::Run(run) if wanted.is_none() || run.variable.as_ref() == wanted)
        })?;
        matches!(&self.lines[at], Line::Run(run) if run.ending != Some(Ending::Iterate))
            .then_some(at)
    }

    pub fn answer(&self) -> Option<&Run> {
        match &self.lines[self.answer_at()?] {
            Line::Run(run) => Some(run),
            _ => None,
        }
    }

    /// The script with all that `steps` give as its value, and with `before` just ahead of them.
    pub fn answering(&self, before: impl IntoIterator<Item = Line>, steps: Traversal) -> Script {
        let Some((at, run)) = self.answer_at().zip(self.answer()) else { return Script::of(steps) };
        let ending = run.variable.is_some().then_some(Ending::ToList);
        let run = Line::Run(Run { steps, ending, ..run.clone() });
        let mut script = self.clone();
        script.lines.splice(at..=at, before.into_iter().chain([run]));
        script
    }

    /// A variable that the script does not bind.
    pub fn fresh_variable(&self, stem: &str) -> String {
        let mut name = stem.to_string();
        while self.runs().any(|run| run.variable.as_ref() == Some(&name)) {
            name.push('_');
        }
        name
    }
}
