//! Expressions that give lists.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Feature, Type};

use super::Builder;
use crate::cypher::W;

impl Builder<'_> {
    /// What a list that is about to be looped over should hold.
    pub(super) fn item_type(&mut self) -> Type {
        let at_hand = self.variable_where(|it| it.of.depth > 0 || it.of == Type::PATH);
        match at_hand.filter(|_| self.random.chance(W::LoopOverBoundList)) {
            Some(variable) => (variable.of.item())
                .unwrap_or_else(|| self.random.pick(&[Type::NODE, Type::RELATIONSHIP])),
            None if self.random.chance(W::LoopOverNodes) && self.variable(Type::NODE).is_some() => {
                Type::NODE
            }
            None => Type::of(self.value_type().kind),
        }
    }

    pub(super) fn list(&mut self, item: Type, depth: usize) -> Option<Expr> {
        let (of, below, deep) = (item.list(), depth.saturating_sub(1), u32::from(depth > 0));
        let plain = u32::from(item.kind.is_plain());
        self.one_of(&[
            (self.share(W::ListVariableOrProperty), &|it| it.leaf(of)),
            (self.share(W::ListConstant) * plain * u32::from(item.depth == 0), &|it| {
                Some(it.constant(of))
            }),
            (self.share(W::ListOfExpressions), &|it| {
                let items = (0..it.random.count(1, 3)).map(|_| it.element_or_expr(item, below));
                Some(Expr::List(items.collect::<Option<_>>()?))
            }),
            (self.share(W::ListFromFunction) * deep, &|it| it.call(of, depth)),
            (self.weight(Feature::Arithmetic, W::ListConcatenation) * deep, &|it| {
                Some(it.list(item, below)?.binary(it.joining(), it.list(item, below)?))
            }),
            (self.weight(Feature::Slice, W::Slice) * deep, &|it| {
                let list = Box::new(it.list(item, below)?);
                let [from, to] = [(); 2]
                    .map(|()| it.random.chance(W::SliceBound).then(|| Box::new(it.position())));
                (from.is_some() || to.is_some()).then_some(Expr::Slice { list, from, to })
            }),
            (self.weight(Feature::ListComprehension, W::ListComprehension) * deep, &|it| {
                it.comprehension(item, below)
            }),
            (self.weight(Feature::PatternComprehension, W::PatternComprehension) * deep, &|it| {
                it.pattern_comprehension(item)
            }),
            (self.weight(Feature::CollectSubquery, W::CollectSubquery) * deep, &|it| {
                it.subquery(SubqueryKind::Collect, item)
            }),
        ])
    }

    /// A place in a list, mostly near one of its ends.
    pub(super) fn position(&mut self) -> Expr {
        if self.random.chance(W::ComputedPosition) {
            return self.expr(Type::INTEGER, 0);
        }
        Expr::of(self.random.between(-2, 3))
    }

    fn comprehension(&mut self, item: Type, depth: usize) -> Option<Expr> {
        let source =
            if self.random.chance(W::ComprehensionOverOwnType) { item } else { self.item_type() };
        let list = Box::new(self.list(source, depth)?);
        self.scoped(|it| {
            let variable = it.declare(source);
            let maps = source != item || it.random.chance(W::ComprehensionMaps);
            let filters = !maps || it.random.chance(W::ComprehensionFilters);
            let filter =
                if filters { Some(Box::new(it.test_of(&variable, source, depth)?)) } else { None };
            let map =
                if maps { Some(Box::new(it.element_or_expr(item, depth.max(1))?)) } else { None };
            Some(Expr::Comprehension { variable, list, filter, map })
        })
    }

    fn pattern_comprehension(&mut self, item: Type) -> Option<Expr> {
        self.nested(|it| {
            let pattern = Box::new(it.anchored_pattern(true)?);
            let filter = it
                .random
                .chance(W::PatternComprehensionFilters)
                .then(|| it.test(0))
                .flatten()
                .map(Box::new);
            let map = Box::new(it.element_or_expr(item, 0)?);
            Some(Expr::PatternComprehension { pattern, filter, map })
        })
    }
}
