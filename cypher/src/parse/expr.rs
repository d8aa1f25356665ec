use super::lexer::{Lexeme, Token};
use super::{MAX_STATEMENT_BYTES, ParseErrorKind, Parsed, Parser, literal};
use crate::ast::*;
use crate::function::canonical_name;
use crate::operator::{BINARY_OPERATORS, Level, TYPE_NAMES};
use crate::{Kind, Type};

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parsed<Expr> {
        self.operand(Level::Or)
    }

    fn boxed(&mut self) -> Parsed<Box<Expr>> {
        self.expr().map(Box::new)
    }

    /// An expression with no operator outside brackets that binds more loosely than `least`.
    fn operand(&mut self, least: Level) -> Parsed<Expr> {
        self.nested(1, |parser| {
            let mut left = parser.prefixed(least)?;
            loop {
                left = if least <= Level::Predicate && parser.eat("IS") {
                    parser.test(left)?
                } else if let Some(operator) = parser.operator(|level| level >= least) {
                    parser.operation(left, operator)?
                } else {
                    return Ok(left);
                };
                parser.deepen(1)?;
            }
        })
    }

    fn operator(&mut self, wanted: impl Fn(Level) -> bool) -> Option<BinaryOp> {
        if matches!(self.peek(0).text, ")" | "," | "}" | "]" | "") {
            return None;
        }
        let mut operators = BINARY_OPERATORS.iter();
        let found = operators.find(|(each, words)| wanted(each.level()) && self.eat_all(words));
        found.map(|(operator, _)| *operator)
    }

    fn operation(&mut self, left: Expr, mut operator: BinaryOp) -> Parsed<Expr> {
        let mut right = self.operand(operator.level().tighter())?;
        if operator.level() != Level::Comparison {
            return Ok(left.binary(operator, right));
        }
        let (mut left, mut links) = (left, Vec::new());
        while let Some(next) = self.operator(|level| level == Level::Comparison) {
            // The middle operand appears twice, so nested chains double the tree at each level.
            self.repeated += right.parts().len();
            if self.repeated > MAX_STATEMENT_BYTES / 16 {
                return Err(self.error(ParseErrorKind::Limit, "too many chained comparisons"));
            }
            links.push(left.binary(operator, right.clone()));
            (left, operator, right) = (right, next, self.operand(Level::Predicate)?);
            self.deepen(1)?;
        }
        let last = left.binary(operator, right);
        Ok(match Expr::all(links) {
            Some(earlier) => earlier.binary(BinaryOp::And, last),
            None => last,
        })
    }

    /// What follows IS.
    fn test(&mut self, subject: Expr) -> Parsed<Expr> {
        let negated = self.eat("NOT");
        if self.eat("NULL") {
            return Ok(subject.unary(if negated { UnaryOp::IsNotNull } else { UnaryOp::IsNull }));
        }
        if !self.eat("::") && !self.eat("TYPED") {
            return Err(self.expected("NULL or `::`"));
        }
        let test = Expr::IsType(Box::new(subject), self.type_name()?);
        Ok(if negated { test.unary(UnaryOp::Not) } else { test })
    }

    fn type_name(&mut self) -> Parsed<Type> {
        if self.eat_all(&["LIST", "<"]) {
            let item = self.nested(1, Self::type_name)?;
            return self.expect(">").map(|()| item.list());
        }
        let named = TYPE_NAMES.iter().find(|(_, words)| self.eat_all(words));
        let is_union = self.sees("|") && self.bar != Some(self.position);
        let kind: Option<Kind> = named.map(|(kind, _)| *kind);
        let kind = kind.filter(|_| !is_union && !self.sees_all(&["NOT", "NULL"]));
        kind.map(Type::of).ok_or_else(|| self.unsupported("this type"))
    }

    fn prefixed(&mut self, least: Level) -> Parsed<Expr> {
        if least <= Level::Not && self.eat("NOT") {
            Ok(self.operand(Level::Not)?.unary(UnaryOp::Not))
        } else if self.peek(1).token != Token::Number && self.eat("-") {
            Ok(self.operand(Level::Sign)?.unary(UnaryOp::Minus))
        } else if self.eat("+") {
            Ok(self.operand(Level::Sign)?.unary(UnaryOp::Plus))
        } else {
            self.postfix()
        }
    }

    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let mut expr = self.atom()?;
        loop {
            expr = if self.eat(".") {
                Expr::Property(Box::new(expr), self.name()?)
            } else if self.eat("[") {
                self.subscript(Box::new(expr))?
            } else if self.eat(":") {
                Expr::HasLabels(Box::new(expr), self.labels()?)
            } else {
                return Ok(expr);
            };
            self.deepen(1)?;
        }
    }

    fn subscript(&mut self, list: Box<Expr>) -> Parsed<Expr> {
        let from = if self.sees("..") { None } else { Some(self.boxed()?) };
        let expr = match (self.eat(".."), from) {
            (false, Some(index)) => Expr::Subscript(list, index),
            (_, from) if self.sees("]") => Expr::Slice { list, from, to: None },
            (_, from) => Expr::Slice { list, from, to: Some(self.boxed()?) },
        };
        self.expect("]").map(|()| expr)
    }

    pub(super) fn atom(&mut self) -> Parsed<Expr> {
        let Lexeme { token, text, .. } = *self.peek(0);
        match (token, text) {
            (Token::Number | Token::String, _) | (_, "-") => self.literal(),
            (Token::Word | Token::QuotedName, _) => self.named(),
            (_, "(") if self.starts_pattern(self.position) => self.pattern_expr(),
            (_, "(") => {
                self.position += 1;
                let inner = self.expr()?;
                self.expect(")").map(|()| inner)
            }
            (_, "[") => self.bracketed(),
            (_, "{") => {
                self.position += 1;
                self.until("}", Self::entry).map(Expr::Map)
            }
            (_, "$") if self.peek(1).token == Token::Number => {
                let name = self.peek(1).text.into();
                self.position += 2;
                Ok(Expr::Parameter(name))
            }
            (_, "$") => {
                self.position += 1;
                self.name().map(Expr::Parameter)
            }
            _ => Err(self.expected("an expression")),
        }
    }

    fn literal(&mut self) -> Parsed<Expr> {
        let negative = self.eat("-");
        let value = match *self.peek(0) {
            Lexeme { token: Token::Number, text, .. } => literal::number(text, negative),
            Lexeme { token: Token::String, text, .. } if !negative => literal::string(text),
            _ => Err("expected a number"),
        };
        let value = value.map_err(|cause| self.error(ParseErrorKind::Syntax, cause))?;
        self.position += 1;
        Ok(Expr::Literal(value))
    }

    fn entry(&mut self) -> Parsed<(String, Expr)> {
        let key = self.name()?;
        self.expect(":")?;
        Ok((key, self.expr()?))
    }

    fn pattern_expr(&mut self) -> Parsed<Expr> {
        self.nested(2, |parser| Ok(Expr::Pattern(Box::new(parser.pattern()?))))
    }

    /// Whatever starts with a name or a keyword.
    fn named(&mut self) -> Parsed<Expr> {
        let next = self.peek(1).text;
        if self.eat("NULL") {
            return Ok(Expr::NULL);
        } else if self.sees("TRUE") || self.sees("FALSE") {
            let truth = self.sees("TRUE");
            self.position += 1;
            return Ok(Expr::of(truth));
        } else if self.eat("CASE") {
            return self.case();
        } else if next == "{" {
            return self.braced();
        } else if let Some(length) = self.function_name_length() {
            return self.call(length);
        }
        self.name().map(Expr::Variable)
    }

    /// How many tokens a name such as `point.distance` has, if a parenthesis follows it.
    fn function_name_length(&self) -> Option<usize> {
        let mut length = 1;
        while self.is(self.position + length, ".") && self.is_name(self.position + length + 1) {
            length += 2;
        }
        self.is(self.position + length, "(").then_some(length)
    }

    fn call(&mut self, name_length: usize) -> Parsed<Expr> {
        if self.eat_all(&["count", "(", "*", ")"]) {
            return Ok(Expr::CountStar);
        }
        if self.sees("shortestPath") || self.sees("allShortestPaths") {
            return self.pattern_expr();
        }
        if self.eat_all(&["reduce", "("]) {
            return self.reduce();
        }
        for quantifier in [Quantifier::All, Quantifier::Any, Quantifier::None, Quantifier::Single] {
            if self.eat_all(&[quantifier.name(), "("]) {
                return self.quantified(quantifier);
            }
        }
        let mut name = self.name()?;
        for _ in 0..name_length / 2 {
            self.position += 1;
            name = format!("{name}.{}", self.name()?);
        }
        self.expect("(")?;
        let name = canonical_name(&name).map_or(name, String::from);
        let distinct = self.eat("DISTINCT");
        let ends_in_keyword = crate::function::ends_in_keyword(&name);
        let arguments = self.until(")", |parser| {
            if ends_in_keyword
                && parser.peek(0).token == Token::Word
                && parser.is(parser.position + 1, ")")
            {
                parser.name().map(Expr::of)
            } else {
                parser.expr()
            }
        })?;
        Ok(Expr::Call { name, distinct, arguments })
    }

    /// `x IN list`, after the bracket that opens a comprehension or the like.
    pub(super) fn iteration(&mut self) -> Parsed<(String, Box<Expr>)> {
        let variable = self.name()?;
        self.expect("IN")?;
        Ok((variable, self.before_bar(Self::boxed)?))
    }

    /// Reads with the last `|` of the enclosing brackets kept from any label expression.
    fn before_bar<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let bar = self.level_from(self.position).filter(|&index| self.is(index, "|")).last();
        let outer = std::mem::replace(&mut self.bar, bar);
        let part = read(self);
        self.bar = outer;
        part
    }

    /// The indexes up to the end of the enclosing brackets, without those inside inner ones.
    fn level_from(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&index| Some(self.at_index(index).last + 1))
            .take_while(|&index| !matches!(self.at_index(index).text, ")" | "]" | "}" | ""))
    }

    fn quantified(&mut self, quantifier: Quantifier) -> Parsed<Expr> {
        let (variable, list) = self.iteration()?;
        self.expect("WHERE")?;
        let test = self.boxed()?;
        self.expect(")").map(|()| Expr::Quantified { quantifier, variable, list, test })
    }

    fn reduce(&mut self) -> Parsed<Expr> {
        let accumulator = self.name()?;
        self.expect("=")?;
        let initial = self.boxed()?;
        self.expect(",")?;
        let (variable, list) = self.iteration()?;
        self.expect("|")?;
        let step = self.boxed()?;
        self.expect(")").map(|()| Expr::Reduce { accumulator, initial, variable, list, step })
    }

    fn bracketed(&mut self) -> Parsed<Expr> {
        self.position += 1;
        let start = self.position;
        let holds = |text: &str| self.level_from(start).any(|index| self.is(index, text));
        let is_variable = self.is_name(start)
            && !["NULL", "TRUE", "FALSE", "NOT"].iter().any(|word| self.sees(word));
        let pattern = if is_variable && self.is(start + 1, "=") { start + 2 } else { start };
        let expr = if is_variable && self.is(start + 1, "IN") && !holds(",") {
            let (variable, list) = self.iteration()?;
            let filter = self.before_bar(|parser| parser.after("WHERE", Self::boxed))?;
            Expr::Comprehension { variable, list, filter, map: self.after("|", Self::boxed)? }
        } else if self.starts_pattern(pattern) && holds("|") {
            self.nested(2, Self::pattern_comprehension)?
        } else {
            return self.until("]", Self::expr).map(Expr::List);
        };
        self.expect("]").map(|()| expr)
    }

    fn pattern_comprehension(&mut self) -> Parsed<Expr> {
        let pattern = Box::new(self.pattern()?);
        let filter = self.before_bar(|parser| parser.after("WHERE", Self::boxed))?;
        self.expect("|")?;
        Ok(Expr::PatternComprehension { pattern, filter, map: self.boxed()? })
    }

    fn case(&mut self) -> Parsed<Expr> {
        let subject = if self.sees("WHEN") { None } else { Some(self.boxed()?) };
        let mut arms = Vec::new();
        while arms.is_empty() || self.sees("WHEN") {
            self.expect("WHEN")?;
            let when = self.expr()?;
            self.expect("THEN")?;
            arms.push((when, self.expr()?));
        }
        let otherwise = self.after("ELSE", Self::boxed)?;
        self.expect("END").map(|()| Expr::Case { subject, arms, otherwise })
    }

    /// A subquery or a map projection.
    fn braced(&mut self) -> Parsed<Expr> {
        for kind in [SubqueryKind::Exists, SubqueryKind::Count, SubqueryKind::Collect] {
            if self.eat_all(&[kind.name(), "{"]) {
                return self.subquery(kind);
            }
        }
        let variable = self.name()?;
        self.expect("{")?;
        Ok(Expr::MapProjection { variable, items: self.until("}", Self::map_item)? })
    }

    fn subquery(&mut self, kind: SubqueryKind) -> Parsed<Expr> {
        let selectors = ["(", "ANY", "ALL", "SHORTEST", "shortestPath", "allShortestPaths"];
        let bare = selectors.iter().any(|text| self.sees(text)) || self.is(self.position + 1, "=");
        let query = match bare {
            true => self.nested(super::SUBQUERY_LEVELS, |parser| {
                Ok(Query::of(vec![parser.match_body(false)?]))
            })?,
            false => self.query()?,
        };
        self.expect("}").map(|()| Expr::Subquery(kind, Box::new(query)))
    }

    fn map_item(&mut self) -> Parsed<MapItem> {
        if self.eat_all(&[".", "*"]) {
            return Ok(MapItem::AllProperties);
        }
        if self.eat(".") {
            return self.name().map(MapItem::Property);
        }
        let key = self.name()?;
        let value = self.after(":", Self::expr)?.unwrap_or_else(|| Expr::variable(&key));
        Ok(MapItem::Entry(key, value))
    }
}
