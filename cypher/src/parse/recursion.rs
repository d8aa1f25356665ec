//! What Kuzu and Ladybug write after the star of a variable-length relationship.

use super::{Parsed, Parser};
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn recursion_mode(&mut self) -> RecursionMode {
        let mut modes = RecursionMode::WORDS.into_iter();
        let found = modes.find(|(_, words)| self.eat_all(&Vec::from_iter(words.split(' '))));
        found.map_or(RecursionMode::Walk, |(mode, _)| mode)
    }

    /// `(r, n | WHERE r.p > 1 AND n.p > 1)`, after its opening parenthesis.
    pub(super) fn step_tests(&mut self) -> Parsed<Vec<StepTest>> {
        let link = self.name()?;
        self.expect(",")?;
        let node = self.name()?;
        self.expect("|")?;
        let whole = self.after("WHERE", Self::expr)?;
        let Some(whole) = whole.filter(|_| self.eat(")")) else {
            return Err(self.unsupported("a projection in a recursive pattern"));
        };
        let mut tests = Vec::new();
        for test in conjuncts(whole) {
            let (on_node, variable) =
                match [&link, &node].map(|it| test.mentions(|name| name == it)) {
                    [true, false] => (false, link.clone()),
                    [false, true] => (true, node.clone()),
                    _ => return Err(self.unsupported("this test in a recursive pattern")),
                };
            tests.push(StepTest { on_node, variable, test });
        }
        Ok(tests)
    }
}

fn conjuncts(test: Expr) -> Vec<Expr> {
    match test {
        Expr::Binary(BinaryOp::And, left, right) => [conjuncts(*left), conjuncts(*right)].concat(),
        other => vec![other],
    }
}
