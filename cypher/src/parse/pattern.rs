use super::lexer::Token;
use super::{Parsed, Parser, SUBQUERY_LEVELS};
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let named = self.is_name(self.position) && self.is(self.position + 1, "=");
        let variable = if named { Some(self.name()?) } else { None };
        self.position += usize::from(named);
        let shortest = self.shortest()?;
        let mut pattern = self.nested(1, Self::chain)?;
        if matches!(shortest, Some(Shortest::One | Shortest::All)) {
            self.expect(")")?;
        }
        (pattern.variable, pattern.shortest) = (variable, shortest);
        Ok(pattern)
    }

    fn shortest(&mut self) -> Parsed<Option<Shortest>> {
        Ok(Some(if self.eat_all(&["shortestPath", "("]) {
            Shortest::One
        } else if self.eat_all(&["allShortestPaths", "("]) {
            Shortest::All
        } else if self.eat_all(&["ANY", "SHORTEST"]) {
            Shortest::AnySelector
        } else if self.eat_all(&["ALL", "SHORTEST"]) {
            Shortest::AllSelector
        } else if self.eat("SHORTEST") {
            match (self.path_count()?, self.eat("GROUPS") || self.eat("GROUP")) {
                (count, true) => Shortest::Groups(count),
                (1, false) => Shortest::AnySelector,
                (count, false) => Shortest::Paths(count),
            }
        } else if self.eat("ANY") {
            Shortest::Any(self.path_count()?)
        } else if self.eat("ALL") {
            let _ = self.eat("PATHS") || self.eat("PATH");
            Shortest::Every
        } else {
            return Ok(None);
        }))
    }

    fn path_count(&mut self) -> Parsed<u32> {
        let count = self.bound()?.unwrap_or(1);
        let _ = self.eat("PATHS") || self.eat("PATH");
        if count == 0 || self.sees("$") {
            Err(self.unsupported("this number of paths"))
        } else {
            Ok(count)
        }
    }

    fn sees_group(&self) -> bool {
        self.sees_all(&["(", "("])
    }

    fn chain(&mut self) -> Parsed<Pattern> {
        let after_group = self.at_index(self.peek(0).last + 1).text;
        if self.sees_group() && !matches!(after_group, "{" | "+" | "*") {
            self.position += 1;
            let pattern = self.nested(1, Self::chain)?;
            return if self.eat(")") { Ok(pattern) } else { Err(self.unsupported("this path")) };
        }
        let mut pattern = Pattern::of(self.node_beside_group()?);
        loop {
            let (segment, node) = if self.sees_group() {
                let segment = self.nested(SUBQUERY_LEVELS, Self::group)?;
                (
                    segment,
                    if self.sees("(") { self.node_beside_group()? } else { Default::default() },
                )
            } else if self.starts_relationship(self.position) {
                (self.segment()?, self.node_beside_group()?)
            } else {
                return Ok(pattern);
            };
            pattern.hops.push(Hop { segment, node });
        }
    }

    fn node_beside_group(&mut self) -> Parsed<NodePattern> {
        if self.sees_group() { Ok(NodePattern::default()) } else { self.node() }
    }

    fn group(&mut self) -> Parsed<Segment> {
        self.expect("(")?;
        let pattern = Box::new(self.chain()?);
        let filter = self.after("WHERE", Self::expr)?;
        self.expect(")")?;
        let times = self.times()?.ok_or_else(|| self.expected("a quantifier"))?;
        Ok(Segment::Quantified { pattern, filter, times })
    }

    fn times(&mut self) -> Parsed<Option<Range>> {
        if self.eat("+") {
            return Ok(Some(Range { min: 1, max: None }));
        }
        if self.eat("*") {
            return Ok(Some(Range { min: 0, max: None }));
        }
        self.after("{", |parser| {
            let range = parser.range(",", 0)?;
            parser.expect("}").map(|()| range)
        })
    }

    fn range(&mut self, separator: &str, least: u32) -> Parsed<Range> {
        let min = self.bound()?;
        let max = if self.eat(separator) { self.bound()? } else { min };
        Ok(Range { min: min.unwrap_or(least), max })
    }

    pub(super) fn bound(&mut self) -> Parsed<Option<u32>> {
        if self.peek(0).token != Token::Number {
            return Ok(None);
        }
        let bound = self.peek(0).text.parse().map_err(|_| self.unsupported("this length"))?;
        self.position += 1;
        Ok(Some(bound))
    }

    fn node(&mut self) -> Parsed<NodePattern> {
        self.expect("(")?;
        let node = NodePattern {
            variable: self.element_variable()?,
            labels: self.after(":", Self::element_labels)?,
            properties: self.properties()?,
            filter: self.after("WHERE", Self::expr)?,
        };
        self.expect(")")?;
        Ok(node)
    }

    fn segment(&mut self) -> Parsed<Segment> {
        let left = self.eat("<");
        self.expect("-")?;
        let mut relationship = self.after("[", Self::relationship)?.unwrap_or_default();
        self.expect("-")?;
        relationship.direction = match (left, self.eat(">")) {
            (true, false) => Direction::Left,
            (false, true) => Direction::Right,
            _ => Direction::Either,
        };
        let Some(times) = self.times()? else { return Ok(Segment::Relationship(relationship)) };
        let pattern = Pattern::default().then(relationship, NodePattern::default());
        Ok(Segment::Quantified { pattern: Box::new(pattern), filter: None, times })
    }

    fn relationship(&mut self) -> Parsed<RelationshipPattern> {
        let (variable, types) = (self.element_variable()?, self.after(":", Self::element_labels)?);
        let (mut length, mut recursion) = (None, Recursion::default());
        if self.eat("*") {
            recursion.mode = self.recursion_mode();
            length = Some(self.range("..", 1)?);
            recursion.tests = self.after("(", Self::step_tests)?.unwrap_or_default();
        }
        let relationship = RelationshipPattern {
            variable,
            direction: Direction::Either,
            types,
            length,
            recursion,

            properties: self.properties()?,
            filter: self.after("WHERE", Self::expr)?,
        };
        self.expect("]")?;
        Ok(relationship)
    }

    fn element_variable(&mut self) -> Parsed<Option<String>> {
        let named = self.is_name(self.position) && !self.sees("WHERE");
        if named { self.name().map(Some) } else { Ok(None) }
    }

    fn properties(&mut self) -> Parsed<Option<Expr>> {
        let given = self.sees("{") || self.sees("$");
        if given { self.nested(1, Self::atom).map(Some) } else { Ok(None) }
    }

    pub(super) fn element_labels(&mut self) -> Parsed<LabelExpr> {
        if !self.eat("$") {
            return self.labels();
        }
        let any = !self.eat("all") && self.eat("any");
        self.expect("(")?;
        let names = Box::new(self.expr()?);
        self.expect(")")?;
        if [":", "&", "|"].iter().any(|symbol| self.sees(symbol)) {
            return Err(self.unsupported("a dynamic label beside others"));
        }
        Ok(LabelExpr::Dynamic { any, names })
    }

    /// What follows the first colon.
    pub(super) fn labels(&mut self) -> Parsed<LabelExpr> {
        self.nested(1, |parser| {
            let mut labels = parser.label_conjunction()?;
            while parser.bar != Some(parser.position) && parser.eat("|") {
                parser.eat(":");
                labels = LabelExpr::Or(Box::new(labels), Box::new(parser.label_conjunction()?));
                parser.deepen(1)?;
            }
            Ok(labels)
        })
    }

    fn label_conjunction(&mut self) -> Parsed<LabelExpr> {
        let mut labels = self.label()?;
        while self.eat("&") || self.eat(":") {
            labels = LabelExpr::And(Box::new(labels), Box::new(self.label()?));
            self.deepen(1)?;
        }
        Ok(labels)
    }

    fn label(&mut self) -> Parsed<LabelExpr> {
        if self.eat("!") {
            Ok(LabelExpr::Not(Box::new(self.nested(1, Self::label)?)))
        } else if self.eat("%") {
            Ok(LabelExpr::Any)
        } else if self.eat("(") {
            let labels = self.labels()?;
            self.expect(")").map(|()| labels)
        } else if self.sees("$") {
            Err(self.unsupported("a dynamic label in this place"))
        } else {
            self.name().map(LabelExpr::Name)
        }
    }

    /// Tells `(a)--(b)` from arithmetic in parentheses.
    pub(super) fn starts_pattern(&self, index: usize) -> bool {
        let link = self.at_index(index).last + 1;
        self.starts_node(index)
            && self.end_of_relationship(link).is_some_and(|next| {
                self.starts_node(next) || matches!(self.at_index(next).text, "{" | "+" | "*")
            })
    }

    fn starts_node(&self, index: usize) -> bool {
        let named = self.is_name(index + 1) && !self.is(index + 1, "WHERE");
        let next = index + 1 + usize::from(named);
        self.is(index, "(") && [")", ":", "{", "$", "WHERE"].iter().any(|text| self.is(next, text))
    }

    fn starts_relationship(&self, index: usize) -> bool {
        self.end_of_relationship(index).is_some()
    }

    /// The index that follows the relationship which starts at `index`.
    fn end_of_relationship(&self, index: usize) -> Option<usize> {
        let first = index + usize::from(self.is(index, "<"));
        let detail = self.at_index(first + 1);
        let second = if detail.text == "[" { detail.last + 1 } else { first + 1 };
        let end = second + 1 + usize::from(self.is(second + 1, ">"));
        (self.is(first, "-") && self.is(second, "-")).then_some(end)
    }
}
