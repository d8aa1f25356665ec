//! A replica's link to the primary is closed, and cannot be opened.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Failure;

use super::{Effect, Harm};
use crate::cluster::Node;
use crate::proxy::LinkState;

pub struct Cut;

#[async_trait(?Send)]
impl Effect for Cut {
    fn harm(&self) -> Harm {
        Harm::Lags
    }

    fn words(&self) -> [&'static str; 2] {
        ["is cut off", "has its link back"]
    }

    fn apply(&self, node: &Node) {
        node.set_link(LinkState::Cut);
    }

    async fn undo(&self, node: &Node, _: Duration) -> Result<(), Failure> {
        node.set_link(LinkState::Whole);
        Ok(())
    }
}
