//! Predicates whose operands have the type of their key.

use gdbfuzz_gremlin::ast::{Predicate, Test};
use gdbfuzz_gremlin::{Feature, Scalar, Type};

use super::W;
use super::schema::{Key, Schema};
use super::values::{boundary, neighbour};
use crate::Random;

const TESTS: [(W, Test); 31] = {
    use Test::*;
    [
        (W::TestEq, Eq),
        (W::TestNeq, Neq),
        (W::TestLt, Lt),
        (W::TestLte, Lte),
        (W::TestGt, Gt),
        (W::TestGte, Gte),
        (W::TestBetween, Between),
        (W::TestInside, Inside),
        (W::TestOutside, Outside),
        (W::TestWithin, Within),
        (W::TestWithout, Without),
        (W::TestContaining, Containing),
        (W::TestNotContaining, NotContaining),
        (W::TestStartingWith, StartingWith),
        (W::TestNotStartingWith, NotStartingWith),
        (W::TestEndingWith, EndingWith),
        (W::TestNotEndingWith, NotEndingWith),
        (W::TestRegex, Regex),
        (W::TestNotRegex, NotRegex),
        (W::TestTextPrefix, TextPrefix),
        (W::TestTextNotPrefix, TextNotPrefix),
        (W::TestTextRegex, TextRegex),
        (W::TestTextNotRegex, TextNotRegex),
        (W::TestTextContains, TextContains),
        (W::TestTextNotContains, TextNotContains),
        (W::TestTextContainsPrefix, TextContainsPrefix),
        (W::TestTextNotContainsPrefix, TextNotContainsPrefix),
        (W::TestTextContainsRegex, TextContainsRegex),
        (W::TestTextNotContainsRegex, TextNotContainsRegex),
        (W::TestTextContainsPhrase, TextContainsPhrase),
        (W::TestTextNotContainsPhrase, TextNotContainsPhrase),
    ]
};

pub fn predicate_on(random: &mut Random, schema: &Schema, key: &Key, depth: usize) -> Predicate {
    if depth > 0 && schema.has(Feature::CompoundPredicate) && random.chance(W::CompoundPredicate) {
        let join = random.count(0, 2);
        let mut part = || predicate_on(random, schema, key, depth - 1);
        return match join {
            0 => part().negated(),
            1 => Predicate::And(part().into(), part().into()),
            _ => Predicate::Or(part().into(), part().into()),
        };
    }
    let fits = |test: Test| {
        test.feature().is_none_or(|feature| schema.has(feature))
            && (!test.is_on_text() || key.of == Type::String)
    };
    let test =
        random.among(TESTS.map(|(share, test)| (fits(test), share, test))).unwrap_or(Test::Eq);
    if test.is_on_text() {
        let text = random.pick(&key.pool);
        return test.of([term(random, test, text.text().unwrap_or_default()).as_str().into()]);
    }
    let count = test.operand_count().unwrap_or_else(|| random.pick(&[0, 1, 2, 2, 2, 2, 3, 3]));
    let mut operands: Vec<Scalar> = (0..count).map(|_| operand(random, schema, key)).collect();
    if random.chance(W::SortedOperands) {
        operands.sort();
    }
    test.of(operands)
}

/// A boundary value is a useful operand even if the data has none.
fn operand(random: &mut Random, schema: &Schema, key: &Key) -> Scalar {
    if schema.has(Feature::BoundaryValues) && random.chance(W::BoundaryOperand) {
        return boundary(random, key.of);
    }
    let value = random.pick(&key.pool);
    random
        .chance(W::OperandBesideStoredValue)
        .then(|| neighbour(random, &value))
        .flatten()
        .unwrap_or(value)
}

/// A term or a pattern that `text` is likely to match.
fn term(random: &mut Random, test: Test, text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let cut = random.count(0, characters.len());
    let words: Vec<&str> =
        text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| it.len() > 1).collect();
    let word = random.choose(&words).copied().unwrap_or("ab");
    let pattern = |random: &mut Random, word: &str| match random.count(0, 4) {
        0 => format!("{}.*", &word[..1]),
        1 => format!(".*{}", &word[1..]),
        2 => format!("{word}|cd"),
        3 => format!(".{}c?", &word[1..]),
        _ => ".+".into(),
    };
    match test.denied().unwrap_or(test) {
        Test::Containing => characters[random.count(0, cut)..cut].iter().collect(),
        Test::StartingWith => characters[..cut].iter().collect(),
        Test::EndingWith => characters[cut..].iter().collect(),
        Test::Regex | Test::TextRegex => pattern(random, word),
        Test::TextContainsRegex => pattern(random, &word.to_lowercase()),
        Test::TextPrefix => word[..random.count(1, word.len())].into(),
        Test::TextContainsPrefix => word[..2].into(),
        Test::TextContainsPhrase if words.len() > 1 => words[..2].join(" "),
        _ if random.chance(W::UpperCaseTerm) => word.to_uppercase(),
        _ => word.into(),
    }
}
