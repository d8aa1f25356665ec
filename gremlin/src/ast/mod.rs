//! The tree of a script. Spellings that mean the same have one form in it.

mod kind;
mod merge;
mod script;
mod step;
mod visit;

pub use gdbfuzz_graph::Entity;
pub use kind::{Kind, kind_after};
pub use merge::{Entry, Merge};
pub use script::{
    Action, Change, EdgeOrder, Ending, Index, IndexId, Line, Mapping, Multiplicity, Run, Script,
};
pub use step::{
    By, Cardinality, Direction, End, Getter, Hop, Key, Modulated, Nested, Operand, Plain,
    Predicate, Repeat, Step, Stop, Test, Traversal,
};
pub use visit::{Name, all_steps, any_step, each_traversal};
