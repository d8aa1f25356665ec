//! The rows in which two bags differ.

use gdbfuzz_graph::Row;

use super::Likeness;

pub struct Difference {
    pub only_left: Vec<Row>,
    pub only_right: Vec<Row>,
}

impl Difference {
    pub fn if_any(self) -> Option<Difference> {
        (!self.only_left.is_empty() || !self.only_right.is_empty()).then_some(self)
    }
}

pub fn difference(left: &[Row], right: &[Row], likeness: &Likeness) -> Difference {
    let (only_left, only_right) = likeness.unpaired(left, right);
    Difference {
        only_left: only_left.into_iter().map(|index| left[index].clone()).collect(),
        only_right: only_right.into_iter().map(|index| right[index].clone()).collect(),
    }
}
