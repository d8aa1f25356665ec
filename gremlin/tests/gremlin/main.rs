mod schema;
mod semantics;
mod syntax;
