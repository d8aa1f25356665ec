//! The way that an edge points, as seen from a vertex.

use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Direction {
    Out,
    In,
    Both,
}
