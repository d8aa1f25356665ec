mod errors;
mod openness;
mod round_trip;
mod semantics;
mod support;
mod syntax;
mod tables;
mod tck;
