//! A replica's link to the primary carries a few bytes at a time.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Failure;

use super::{Effect, Harm};
use crate::cluster::Node;
use crate::proxy::LinkState;

pub struct Slow;

#[async_trait(?Send)]
impl Effect for Slow {
    fn harm(&self) -> Harm {
        Harm::Lags
    }

    fn words(&self) -> [&'static str; 2] {
        ["has a slow link", "has its full speed back"]
    }

    fn apply(&self, node: &Node) {
        node.set_link(LinkState::Slow);
    }

    async fn undo(&self, node: &Node, _: Duration) -> Result<(), Failure> {
        node.set_link(LinkState::Whole);
        Ok(())
    }
}
