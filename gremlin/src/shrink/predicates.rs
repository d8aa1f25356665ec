use super::without_each;
use crate::ast::{Predicate, Test};

/// Predicates with fewer parts, or with a test that stands earlier in the list of tests.
pub fn smaller(predicate: &Predicate) -> Vec<Predicate> {
    match predicate {
        Predicate::Test(test, operands) => {
            let single = |test: &Test| {
                operands
                    .iter()
                    .map(|it| Predicate::Test(*test, vec![it.clone()]))
                    .collect::<Vec<_>>()
            };
            let plainer = [Test::Eq, Test::Neq, Test::Lt, Test::Lte, Test::Gt, Test::Gte];
            let mut smaller: Vec<_> =
                plainer.iter().filter(|it| *it < test).flat_map(single).collect();
            smaller.extend(
                test.denied()
                    .filter(|it| *it != Test::Eq)
                    .map(|it| Predicate::Test(it, operands.clone())),
            );
            if test.operand_count().is_none() {
                smaller.extend(without_each(operands).map(|fewer| Predicate::Test(*test, fewer)));
            }
            smaller
        }
        Predicate::Not(inner) => {
            let within = smaller(inner).into_iter().map(Predicate::negated);
            [(**inner).clone()].into_iter().chain(opposite(inner)).chain(within).collect()
        }
        Predicate::And(left, right) | Predicate::Or(left, right) => {
            let join = if matches!(predicate, Predicate::And(..)) {
                Predicate::And
            } else {
                Predicate::Or
            };
            let mut all = vec![(**left).clone(), (**right).clone()];
            all.extend(smaller(left).into_iter().map(|left| join(left.into(), right.clone())));
            all.extend(smaller(right).into_iter().map(|right| join(left.clone(), right.into())));
            all
        }
    }
}

/// What `P.not` makes of it, with the negation moved inwards or gone.
fn opposite(predicate: &Predicate) -> Option<Predicate> {
    let not = |it: &Predicate| Box::new(opposite(it).unwrap_or_else(|| it.clone().negated()));
    let (test, operands) = match predicate {
        Predicate::Test(test, operands) => (*test, operands),
        Predicate::Not(inner) => return Some((**inner).clone()),
        Predicate::And(left, right) => return Some(Predicate::Or(not(left), not(right))),
        Predicate::Or(left, right) => return Some(Predicate::And(not(left), not(right))),
    };
    let pairs = [
        (Test::Eq, Test::Neq),
        (Test::Lt, Test::Gte),
        (Test::Gt, Test::Lte),
        (Test::Within, Test::Without),
        (Test::Between, Test::Outside),
        (Test::Inside, Test::Outside),
    ];
    let paired = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == test);
    Some(Predicate::Test(paired.map(|pair| pair.1).or(test.denied())?, operands.clone()))
}
