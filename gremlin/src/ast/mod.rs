//! The tree of a script. Spellings that mean the same have one form in it.

mod direction;
mod kind;
mod merge;
mod predicate;
mod script;
mod step;
mod visit;

pub use direction::Direction;
pub use gdbfuzz_graph::Entity;
pub use kind::{Kind, kind_after};
pub use merge::{Entry, Merge};
pub use predicate::{Operand, Predicate, Test};
pub use script::{
    Action, Change, EdgeOrder, Ending, Index, IndexId, Line, Mapping, Multiplicity, Run, Script,
};
pub use step::{
    By, Cardinality, End, Getter, Hop, Key, Modulated, Nested, Plain, Repeat, Step, Stop, Traversal,
};
pub use visit::{Name, all_steps, any_step, each_traversal};
