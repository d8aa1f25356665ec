//! Calls, made from the rows of the function table and from the engine's catalogue.

use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::{FUNCTIONS, Feature, Function, Hole, Kind, Signature, Type};

use super::Builder;
use super::projections::Column;
use crate::cypher::W;

impl Builder<'_> {
    /// A call of any function, with its type. Choosing the type first would favour the functions of
    /// rare types.
    pub(super) fn any_call(&mut self, depth: usize) -> Option<Column> {
        if self.maybe(Feature::Catalogue, W::QueryCallsAnyOfCatalogue) {
            let signature = self.random.choose(self.dialect.catalogue.signatures())?;
            return Some((self.filled(signature, depth)?, signature.result));
        }
        let gives_a_value =
            |it: &&Function| it.result.kind.is_plain() && self.may_call(it, it.result);
        let function =
            *self.random.choose(&Vec::from_iter(FUNCTIONS.iter().filter(gives_a_value)))?;
        let of = match function.result.kind {
            Kind::Any => Type { kind: Kind::Integer, ..function.result },
            _ => function.result,
        };
        Some((self.call_of(function, of, depth)?, of))
    }

    fn filled(&mut self, signature: &Signature, depth: usize) -> Option<Expr> {
        signature.call(|hole| match hole.of.item() {
            _ if hole == Hole::SMALL => Some(Expr::of(self.random.between(0, 4))),
            Some(item) => self.list(item, depth - 1),
            None => self.element_or_expr(hole.of, depth - 1),
        })
    }

    pub(super) fn call(&mut self, of: Type, depth: usize) -> Option<Expr> {
        if self.maybe(Feature::Catalogue, W::CallFromCatalogue) {
            let fitting = self.dialect.catalogue.signatures().iter().filter(|it| it.result == of);
            let signature = *self.random.choose(&Vec::from_iter(fitting))?;
            return self.filled(signature, depth);
        }
        let fitting: Vec<&Function> = FUNCTIONS.iter().filter(|it| self.may_call(it, of)).collect();
        let function = *self.random.choose(&fitting)?;
        self.call_of(function, of, depth)
    }

    fn call_of(&mut self, function: &Function, of: Type, depth: usize) -> Option<Expr> {
        // In a signature such as that of `head`, Any stands for one type throughout.
        let any = match function.result.kind {
            Kind::Any => Type { kind: of.kind, depth: of.depth - function.result.depth },
            _ => self.random.pick(&[Type::INTEGER, Type::FLOAT, Type::STRING]),
        };
        let arguments = function.parameters.iter().map(|parameter| {
            let of = match parameter.kind {
                Kind::Any => Type { kind: any.kind, depth: any.depth + parameter.depth },
                _ => *parameter,
            };
            self.argument(function, of, depth - 1)
        });
        Some(Expr::call(function.name, arguments.collect::<Option<Vec<_>>>()?))
    }

    fn may_call(&self, function: &Function, wanted: Type) -> bool {
        let feature = Feature::of_function(function.name);
        // Constructors fail on nearly every string and map. Constants cover them.
        let constructs = feature != Feature::Function
            && (function.parameters.is_empty()
                || function
                    .parameters
                    .iter()
                    .any(|of| [Type::STRING, Type::MAP, Type::ANY, Type::INTEGER].contains(of)));
        let gives = function.result == wanted
            || (function.result.kind == Kind::Any && function.result.depth <= wanted.depth);
        let has_kinds = || {
            let mut special = function
                .parameters
                .iter()
                .filter(|of| of.kind.is_temporal() || of.kind == Kind::Point);
            special.all(|of| self.schema.has_kind(self.dialect, of.kind))
        };
        gives
            && !constructs
            && !function.arbitrary
            && feature != Feature::VectorIndex
            && self.on(feature)
            && has_kinds()
            && self.dialect.functions.contains(function.name)
            && !self.dialect.lacks_overload(function)
    }

    fn argument(&mut self, function: &Function, of: Type, depth: usize) -> Option<Expr> {
        // A length, an offset or a bound that is null, negative or huge fails or blows up.
        if of == Type::INTEGER
            && function.parameters.len() > 1
            && (function.can_fail || function.result.depth > 0)
        {
            return Some(Expr::of(self.random.between(0, 4)));
        }
        match of.item() {
            Some(item) => self.list(item, depth),
            None => self.element_or_expr(of, depth),
        }
    }
}
