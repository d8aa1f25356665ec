mod semantics;
mod syntax;
