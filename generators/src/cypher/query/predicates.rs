//! Boolean expressions.

use gdbfuzz_cypher::ast::{BinaryOp::*, *};
use gdbfuzz_cypher::{Feature, Kind, Type};

use super::{Builder, Form, Variable};
use crate::cypher::W;
use crate::cypher::values::{neighbour, twin};

const COMPARISONS: [BinaryOp; 7] =
    [Equal, Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual];
const STRING_MATCHES: [BinaryOp; 3] = [StartsWith, EndsWith, Contains];

/// Only what every flavour of regular expression reads alike.
const REGEXES: &[&str] = &[
    "a.*", ".*b", ".*a.*", "[a-c]+", "a|b", "(ab)*c?", "[0-9]+", "[^a]*", "(?i)a.*", ".", "",
    ".{2,}",
];

impl Builder<'_> {
    /// The test of a clause's WHERE, under whose AND, OR and NOT a pattern may stand.
    pub(super) fn filter(&mut self, depth: usize) -> Option<Expr> {
        let has_path = u32::from(self.scope.iter().any(|it| it.of == Type::PATH));
        let plain = self.share(if self.form == Form::Indexable {
            W::FilterByPropertyForIndex
        } else {
            W::FilterByProperty
        });
        self.one_of(&[
            (if depth > 0 { self.share(W::FilterByConnective) } else { 0 }, &|it| {
                it.connective(&[And, Or], depth, Self::filter)
            }),
            (if depth > 0 { plain / 8 } else { plain }, &Self::plain_test),
            (self.weight(Feature::PatternPredicate, W::FilterByPattern), &Self::pattern_test),
            (self.share(W::FilterByAnyTest), &|it| it.test(depth)),
            (self.weight(Feature::Quantifier, W::FilterByPath) * has_path, &Self::path_test),
        ])
    }

    pub(super) fn test(&mut self, depth: usize) -> Option<Expr> {
        let (below, deep) = (depth.saturating_sub(1), u32::from(depth > 0));
        let nested = self.weight(Feature::NestedPatternPredicate, W::NestedPatternTest)
            * self.factor(Feature::PatternPredicate);
        self.one_of(&[
            (self.share(W::PropertyTest), &Self::plain_test),
            (self.share(W::Comparison), &|it| it.comparison(depth)),
            (self.share(W::AndOr) * deep, &|it| it.connective(&[And, Or], depth, Self::test)),
            (self.weight(Feature::Xor, W::Xor) * deep, &|it| {
                it.connective(&[Xor], depth, Self::test)
            }),
            (self.share(W::NullTest), &|it| it.null_test(below)),
            (self.share(W::BooleanVariableOrProperty), &|it| it.leaf(Type::BOOLEAN)),
            (self.share(W::NullTestOfTest), &|it| Some(it.plain_test()?.unary(UnaryOp::IsNull))),
            (self.share(W::IdentityTest), &Self::identity_test),
            (self.weight(Feature::StringMatch, W::StringMatch), &|it| {
                let operator = it.random.pick(&STRING_MATCHES);
                Some(it.expr(Type::STRING, depth).binary(operator, it.expr(Type::STRING, below)))
            }),
            (self.weight(Feature::Regex, W::Regex), &|it| {
                Some(
                    it.expr(Type::STRING, below).binary(Matches, Expr::of(it.random.pick(REGEXES))),
                )
            }),
            (self.weight(Feature::In, W::InList), &|it| {
                let of = it.item_type();
                Some(it.element_or_expr(of, below)?.binary(In, it.list(of, depth)?))
            }),
            (self.weight(Feature::LabelPredicate, W::LabelTest), &|it| {
                Some(Expr::HasLabels(Box::new(it.variable(Type::NODE)?.expr()), it.labels()))
            }),
            (self.weight(Feature::TypePredicate, W::TypeTest), &Self::type_test),
            (self.weight(Feature::Quantifier, W::Quantifier), &|it| it.quantifier(below)),
            (self.weight(Feature::ExistsSubquery, W::ExistsSubquery), &|it| {
                it.subquery(SubqueryKind::Exists, Type::ANY)
            }),
            (self.weight(Feature::CountSubquery, W::CountComparison), &|it| {
                let count = it.subquery(SubqueryKind::Count, Type::ANY)?;
                Some(count.binary(it.random.pick(&COMPARISONS), Expr::of(it.random.between(0, 2))))
            }),
            (self.weight(Feature::Spatial, W::DistanceTest), &|it| {
                let place = it.property(Type::of(Kind::Point))?;
                it.distance_test(place)
            }),
            (nested, &|it| Some(it.pattern_test()?.unary(UnaryOp::Not))),
            (self.share(W::TestOfAnyForm) * deep, &|it| it.of_any_type(Type::BOOLEAN, depth)),
        ])
    }

    /// A property against a constant: what an index can answer.
    pub(super) fn plain_test(&mut self) -> Option<Expr> {
        let (element, key) = (self.variable_where(Variable::is_element)?, self.key()?);
        let property = element.expr().property(&key.name);
        let is_text = [Type::STRING, Type::ANY].contains(&key.of);
        let compare = |it: &mut Self, operators: &[BinaryOp]| {
            let (operator, constant) = (it.random.pick(operators), it.constant_for(&key));
            Some(property.clone().binary(operator, constant))
        };
        self.one_of(&[
            (self.share(W::PropertyAgainstConstant), &|it| compare(it, &COMPARISONS)),
            (self.share(W::ConstantAgainstProperty), &|it| {
                Some(it.constant_for(&key).binary(it.random.pick(&COMPARISONS), property.clone()))
            }),
            (self.share(W::PropertyInRange), &|it| {
                Expr::all([
                    compare(it, &[Greater, GreaterOrEqual])?,
                    compare(it, &[Less, LessOrEqual])?,
                ])
            }),
            (self.share(W::PropertyAgainstOtherNumberType), &|it| {
                let other = if key.of == Type::INTEGER { Type::FLOAT } else { Type::INTEGER };
                if !Type::NUMBER.holds(key.of) {
                    return None;
                }
                Some(property.clone().binary(it.random.pick(&COMPARISONS), it.constant(other)))
            }),
            (self.share(W::PropertyIsNull), &|it| {
                Some(property.clone().unary(it.random.pick(&[UnaryOp::IsNull, UnaryOp::IsNotNull])))
            }),
            (self.share(W::PropertyAgainstCloseValue), &|it| {
                let held = it.random.pick(&key.pool);
                let close = if it.random.chance(W::TwinRatherThanNeighbour) {
                    twin(&held)
                } else {
                    neighbour(it.random, &held)
                };
                let operator = if it.random.chance(W::EqualityWithCloseValue) {
                    Equal
                } else {
                    it.random.pick(&COMPARISONS)
                };
                Some(property.clone().binary(operator, Expr::of(close?)))
            }),
            (
                if key.of.kind == Kind::Point { self.share(W::PropertyWithinDistance) } else { 0 },
                &|it| it.distance_test(property.clone()),
            ),
            (self.weight(Feature::In, W::PropertyInList), &|it| {
                Some(property.clone().binary(In, it.constants_for(&key)))
            }),
            (
                self.weight(Feature::StringMatch, W::PropertyMatchesString) * u32::from(is_text),
                &|it| {
                    Some(
                        property
                            .clone()
                            .binary(it.random.pick(&STRING_MATCHES), it.constant(Type::STRING)),
                    )
                },
            ),
        ])
    }

    fn connective(
        &mut self,
        operators: &[BinaryOp],
        depth: usize,
        operand: fn(&mut Self, usize) -> Option<Expr>,
    ) -> Option<Expr> {
        let left = operand(self, depth - 1)?;
        if self.random.chance(W::Not) {
            return Some(left.unary(UnaryOp::Not));
        }
        let right = if self.maybe(Feature::DeadPart, W::ConstantInConnective) {
            Expr::of(self.random.pick(&[Some(true), Some(false), None]))
        } else {
            let depth = self.random.count(0, depth - 1);
            operand(self, depth)?
        };
        Some(left.binary(self.random.pick(operators), right))
    }

    fn comparison(&mut self, depth: usize) -> Option<Expr> {
        if self.maybe(Feature::Catalogue, W::CallFromCatalogue) {
            let (call, of) = self.any_call(1)?;
            return Some(call.binary(self.random.pick(&COMPARISONS), self.expr(of, 0)));
        }
        let of = self.value_type();
        let other = if Type::NUMBER.holds(of) && self.random.chance(W::CompareAcrossNumberTypes) {
            Type::NUMBER
        } else {
            of
        };
        let (left, right) =
            (self.expr(of, depth.max(1)), self.expr(other, depth.saturating_sub(1)));
        if left.is_constant() && !self.random.chance(W::CompareConstants) {
            return None;
        }
        Some(left.binary(self.random.pick(&COMPARISONS), right))
    }

    fn null_test(&mut self, depth: usize) -> Option<Expr> {
        let operand = if self.random.chance(W::NullTestOfVariable) {
            self.variable_where(|_| true)?.expr()
        } else {
            let of = self.value_type();
            self.expr(of, depth)
        };
        Some(operand.unary(self.random.pick(&[UnaryOp::IsNull, UnaryOp::IsNotNull])))
    }

    fn identity_test(&mut self) -> Option<Expr> {
        let left = self.variable_where(Variable::is_element)?;
        let right = self.variable_where(|it| it.of == left.of && it.name != left.name)?;
        Some(left.expr().binary(self.random.pick(&[Equal, NotEqual]), right.expr()))
    }

    fn type_test(&mut self) -> Option<Expr> {
        let actual = self.value_type();
        let asked = self.random.pick(&[actual, Type::INTEGER, Type::FLOAT, Type::STRING]);
        (asked.kind != Kind::Any).then(|| Expr::IsType(Box::new(self.expr(actual, 1)), asked))
    }

    fn pattern_test(&mut self) -> Option<Expr> {
        Some(Expr::Pattern(Box::new(self.anchored_pattern(false)?)))
    }

    fn distance_test(&mut self, place: Expr) -> Option<Expr> {
        let names = ["point.distance", "distance"];
        let name = names.into_iter().find(|name| self.dialect.functions.contains(*name))?;
        let mut ends = [place, self.constant(Type::of(Kind::Point))];
        self.random.shuffle(&mut ends);
        let distance = Expr::call(name, ends);
        let metres = self.random.pick(&[-1, 0, 1000, 500_000, 1_500_000, 30_000_000]);
        Some(distance.binary(self.random.pick(&[Less, LessOrEqual, Greater]), Expr::of(metres)))
    }

    /// A test of the nodes or the relationships of a path.
    fn path_test(&mut self) -> Option<Expr> {
        let (name, of) =
            self.random.pick(&[("nodes", Type::NODE), ("relationships", Type::RELATIONSHIP)]);
        let list = Expr::call(name, [self.variable(Type::PATH)?.expr()]);
        self.quantified_over(list, of, 0)
    }

    fn quantifier(&mut self, depth: usize) -> Option<Expr> {
        let of = self.item_type();
        let list = self.list(of, depth + 1)?;
        self.quantified_over(list, of, depth)
    }

    fn quantified_over(&mut self, list: Expr, of: Type, depth: usize) -> Option<Expr> {
        use Quantifier::{All, Any, None, Single};
        let list = Box::new(list);
        let quantifier = self.random.pick(&[All, Any, None, Single]);
        self.scoped(|it| {
            let variable = it.declare(of);
            let test = Box::new(it.test_of(&variable, of, depth)?);
            Some(Expr::Quantified { quantifier, variable, list, test })
        })
    }

    /// A test that mostly looks at one variable, as the test of a loop over a list should.
    pub(super) fn test_of(&mut self, variable: &str, of: Type, depth: usize) -> Option<Expr> {
        let variable = Variable { name: variable.into(), of };
        if self.random.chance(W::LoopTestIgnoresVariable) {
            return self.test(depth);
        }
        if variable.is_element() {
            return self.scoped(|it| {
                it.scope = vec![variable];
                it.plain_test()
            });
        }
        Some(variable.expr().binary(self.random.pick(&COMPARISONS), self.expr(of, depth)))
    }
}
