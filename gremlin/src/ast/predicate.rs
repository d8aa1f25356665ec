//! Predicates and their operands.

use strum::{Display, EnumString};

use crate::Scalar;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Value(Scalar),
    Variable(String),
    /// `v.id()`
    IdOf(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Predicate {
    Test(Test, Vec<Operand>),
    Not(Box<Predicate>),
    And(Box<Predicate>, Box<Predicate>),
    Or(Box<Predicate>, Box<Predicate>),
}

/// The tests of `P`, of `TextP` and of JanusGraph's `Text`. The reducer takes an earlier one as
/// simpler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Test {
    Eq,
    Neq,
    Lt,
    Lte,
    Gt,
    Gte,
    Between,
    Inside,
    Outside,
    Within,
    Without,
    Containing,
    NotContaining,
    StartingWith,
    NotStartingWith,
    EndingWith,
    NotEndingWith,
    Regex,
    NotRegex,
    TextPrefix,
    TextNotPrefix,
    TextRegex,
    TextNotRegex,
    TextFuzzy,
    TextNotFuzzy,
    TextContains,
    TextNotContains,
    TextContainsPrefix,
    TextNotContainsPrefix,
    TextContainsRegex,
    TextNotContainsRegex,
    TextContainsFuzzy,
    TextNotContainsFuzzy,
    TextContainsPhrase,
    TextNotContainsPhrase,
}

impl Test {
    pub fn is_on_text(self) -> bool {
        use Test::*;
        !matches!(
            self,
            Eq | Neq | Lt | Lte | Gt | Gte | Between | Inside | Outside | Within | Without
        )
    }

    /// Whether it looks for words in a text, and not at the text as a whole.
    pub fn is_on_words(self) -> bool {
        use Test::*;
        matches!(
            self.denied().unwrap_or(self),
            TextContains
                | TextContainsPrefix
                | TextContainsRegex
                | TextContainsFuzzy
                | TextContainsPhrase
        )
    }

    /// `None` if it takes any number.
    pub fn operand_count(self) -> Option<usize> {
        match self {
            Test::Within | Test::Without => None,
            Test::Between | Test::Inside | Test::Outside => Some(2),
            _ => Some(1),
        }
    }

    /// The test of which this one is the denial by name.
    pub fn denied(self) -> Option<Test> {
        use Test::*;
        Some(match self {
            Neq => Eq,
            Without => Within,
            NotContaining => Containing,
            NotStartingWith => StartingWith,
            NotEndingWith => EndingWith,
            NotRegex => Regex,
            TextNotPrefix => TextPrefix,
            TextNotRegex => TextRegex,
            TextNotFuzzy => TextFuzzy,
            TextNotContains => TextContains,
            TextNotContainsPrefix => TextContainsPrefix,
            TextNotContainsRegex => TextContainsRegex,
            TextNotContainsFuzzy => TextContainsFuzzy,
            TextNotContainsPhrase => TextContainsPhrase,
            _ => return None,
        })
    }

    pub fn of(self, values: impl IntoIterator<Item = Scalar>) -> Predicate {
        Predicate::Test(self, values.into_iter().map(Operand::Value).collect())
    }

    pub fn of_variable(self, name: &str) -> Predicate {
        Predicate::Test(self, vec![Operand::Variable(name.into())])
    }
}

impl Predicate {
    pub fn negated(self) -> Predicate {
        Predicate::Not(Box::new(self))
    }

    /// Its tests, from left to right.
    pub fn tests(&self) -> Vec<(Test, &[Operand])> {
        match self {
            Predicate::Test(test, operands) => vec![(*test, operands)],
            Predicate::Not(inner) => inner.tests(),
            Predicate::And(left, right) | Predicate::Or(left, right) => {
                [left.tests(), right.tests()].concat()
            }
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Operand> {
        match self {
            Predicate::Test(_, operands) => operands.iter_mut().collect(),
            Predicate::Not(inner) => inner.operands_mut(),
            Predicate::And(left, right) | Predicate::Or(left, right) => {
                left.operands_mut().into_iter().chain(right.operands_mut()).collect()
            }
        }
    }
}
