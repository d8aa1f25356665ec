//! Scripts that are meant to fail.

use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Scalar, Type};

/// No generated element has this key.
const UNIQUE_KEY: &str = "uq";

pub fn next_of_nothing() -> Script {
    let steps = vec![Step::Scan(Entity::Node, Vec::new()), Step::HasKey(UNIQUE_KEY.into())];
    Line::Run(Run { steps, ending: Some(Ending::Next), ..Run::default() }).into()
}

/// A unique index on a new key, and a write that it takes only once.
pub fn unique_vertex() -> (Script, Script) {
    let index = Index {
        name: "once".into(),
        entity: Entity::Node,
        keys: vec![(UNIQUE_KEY.into(), None)],
        only: None,
        backend: None,
        unique: true,
    };
    let changes = vec![Change::Key(UNIQUE_KEY.into(), Type::Integer), Change::Index(index)];
    let steps = vec![Step::AddVertex(None), Step::Property(UNIQUE_KEY.into(), Scalar::Integer(1))];
    (Line::Manage(changes).into(), Line::iterated(steps).into())
}
