//! The failures that a fault experiment brings about.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

/// One effect on one node, with when it lands and how long it lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strike {
    pub kind: EffectKind,
    pub node: NodeName,
    /// It lands while the next step is in flight, after this percentage of the time that the step
    /// took with no effects. Otherwise it lands before that step is sent.
    pub at: Option<u8>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum EffectKind {
    Kill,
    Restart,
    Pause,
    /// The link from a replica to the primary, as with `Slow`.
    Cut,
    Slow,
}

/// The primary is 0, and its replicas count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeName(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// The writer sends nothing new meanwhile.
    Time(Duration),
    /// The writer goes on meanwhile, so the node is a replica.
    Transactions(u32),
}

impl EffectKind {
    pub fn acts_on_a_link(self) -> bool {
        matches!(self, EffectKind::Cut | EffectKind::Slow)
    }
}

impl NodeName {
    pub const PRIMARY: NodeName = NodeName(0);
    pub const MOST_REPLICAS: u8 = 8;

    pub fn is_primary(self) -> bool {
        self == NodeName::PRIMARY
    }
}

impl Display for NodeName {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.is_primary() { f.write_str("primary") } else { write!(f, "replica-{}", self.0) }
    }
}

impl Strike {
    /// It is undone as soon as it has landed.
    pub fn brief(kind: EffectKind, node: NodeName) -> Strike {
        Strike { kind, node, at: None, span: Span::Time(Duration::ZERO) }
    }

    pub(crate) fn description(&self) -> String {
        let node = self.node;
        let what = match self.kind {
            EffectKind::Kill => format!("kill -9 {node} and start it again"),
            EffectKind::Restart => format!("shut {node} down and start it again"),
            EffectKind::Pause => format!("stop {node} with SIGSTOP and let it go on"),
            EffectKind::Cut => format!("cut the link of {node} and mend it"),
            EffectKind::Slow => format!("slow the link of {node} and mend it"),
        };
        let span = match self.span {
            Span::Time(Duration::ZERO) => String::new(),
            Span::Time(time) => format!(" after {time:?}"),
            Span::Transactions(count) => format!(" after {count} more transactions"),
        };
        let at = self.at.map(|percent| format!("{percent}% into the next step, "));
        format!("{}{what}{span}", at.unwrap_or_default())
    }
}
