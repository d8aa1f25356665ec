//! What Gremlin adds to the plan.

mod generator;
mod lifecycle;
mod model;

use std::sync::Arc;

use gdbfuzz_gremlin::{Dialect, Gremlin};
use gdbfuzz_language::{Dialects, Language};

use crate::tester::Tester;

pub fn gremlin_tester(main: Arc<Dialect>, against: Option<Arc<Dialect>>) -> Arc<dyn Language> {
    Arc::new(Tester::<Gremlin>::new(Dialects { main, against }))
}
