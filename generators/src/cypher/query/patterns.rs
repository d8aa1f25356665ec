//! MATCH clauses and the patterns in them.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Departure, Feature, Restriction, Type};
use gdbfuzz_graph::{Entity, IndexKind, Value};

use super::{Builder, Form, Variable};
use crate::cypher::{Meaning, W};

/// What the patterns of one clause have in common.
struct Setting {
    /// The variables that were bound before the clause.
    outer: Vec<Variable>,
    /// Whether it may bind variables. A pattern predicate may not.
    binds: bool,
    /// Whether it may have quantified paths.
    quantifies: bool,
    repeats: bool,
    /// Whether its nodes may have dynamic labels.
    dynamic: bool,
}

impl Builder<'_> {
    fn setting(&mut self, binds: bool) -> Setting {
        let quantifies = binds && self.quantifies;
        Setting { outer: self.scope.clone(), binds, quantifies, repeats: true, dynamic: true }
    }

    pub(super) fn match_clause(&mut self, before: &[Clause], optional: bool) -> Option<Clause> {
        if !optional && !self.may_match(before) {
            return None;
        }
        let setting = self.setting(true);
        let count = if self.maybe(Feature::CommaPattern, W::SecondPattern) { 2 } else { 1 };
        let reuse = if self.nesting > 0 || optional { W::ReuseInnerStart } else { W::ReuseStart };
        let mut patterns = Vec::new();
        for _ in 0..count {
            let start = self.node(&setting, reuse);
            let hops =
                if self.on(Feature::Hop) { self.random.pick(&[0, 0, 1, 1, 1, 2, 3]) } else { 0 };
            patterns.push(self.extend(start, hops, &setting));
        }
        for pattern in &mut patterns {
            let may_be_named = !pattern.hops.is_empty() || self.on(Feature::SingleNodePath);
            if may_be_named && self.maybe(Feature::NamedPath, W::NamedPath) {
                pattern.variable = Some(self.declare(Type::PATH));
            }
        }
        if optional {
            let bound = &self.scope[setting.outer.len()..];
            self.nullable.extend(bound.iter().map(|it| it.name.clone()));
        }
        let mode = self.maybe(Feature::MatchMode, W::MatchMode).then(|| {
            match self.random.chance(W::RepeatableElements) {
                true => MatchMode::RepeatableElements,
                false => MatchMode::DifferentRelationships,
            }
        });
        let mut matching = Match { optional, mode, patterns, ..Match::default() };
        if optional && self.maybe(Feature::DeadPart, W::DeadOptionalMatch) {
            matching.filter = Some(Expr::of(false));
        } else if self.nesting == 0 && self.maybe(Feature::Hint, W::Hint) {
            self.add_hint(&mut matching, &setting);
        }
        Some(Clause::Match(matching))
    }

    pub(super) fn shortest_clause(
        &mut self,
        before: &[Clause],
        kinds: &[Shortest],
    ) -> Option<Clause> {
        if !self.may_match(before) {
            return None;
        }
        let setting = Setting { repeats: false, ..self.setting(true) };
        let (start, end) = (self.named_node(&setting), self.named_node(&setting));
        let [from, to] = [&start, &end].map(|node| node.variable.as_deref().map(Expr::variable));
        let (from, to) = from.zip(to).filter(|(from, to)| from != to)?;
        let min = u32::from(!self.maybe(Feature::ZeroLength, W::ShortestPathFromZero));
        let link = RelationshipPattern {
            direction: self.direction(),
            types: self
                .random
                .chance(W::ShortestPathWithType)
                .then(|| self.name(Entity::Relationship)),
            length: Some(Range { min, max: Some(self.random.count(2, 4) as u32) }),
            ..RelationshipPattern::default()
        };
        let kind = self.random.pick(kinds);
        let mut pattern = Pattern::of(start).then(link, end);
        pattern.shortest = Some(kind);
        pattern.variable = Some(self.declare(Type::PATH));
        // shortestPath fails on equal ends. Any other test here would steer its search.
        let apart = (!kind.is_selector() && min > 0).then(|| from.binary(BinaryOp::NotEqual, to));
        Some(Clause::matching([pattern], apart))
    }

    /// A pattern of one or two hops from a bound node, for use inside an expression.
    pub(super) fn anchored_pattern(&mut self, binds: bool) -> Option<Pattern> {
        if !self.on(Feature::Hop) {
            return None;
        }
        let start = NodePattern::named(&self.variable(Type::NODE)?.name);
        let setting = Setting { quantifies: false, ..self.setting(binds) };
        let hops = self.random.pick(&[1, 1, 1, 2]);
        Some(self.extend(start, hops, &setting))
    }

    pub(super) fn absent_node(&mut self) -> Pattern {
        let labels = Some(LabelExpr::Name(LabelExpr::ABSENT.into()));
        Pattern::of(NodePattern { labels, ..NodePattern::named(&self.declare(Type::NODE)) })
    }

    fn extend(&mut self, start: NodePattern, hops: usize, setting: &Setting) -> Pattern {
        let hops = (0..hops).map(|_| {
            let segment = if setting.quantifies && self.random.chance(W::QuantifiedHop) {
                self.quantified()
            } else {
                Segment::Relationship(self.relationship(setting))
            };
            Hop { segment, node: self.node(setting, W::ReuseLaterNode) }
        });
        Pattern { hops: hops.collect(), ..Pattern::of(start) }
    }

    fn quantified(&mut self) -> Segment {
        let outer = std::mem::take(&mut self.scope);
        self.nesting += 1;
        let dynamic = !self.dialect.restricts(Restriction::StaticLabelsInQuantifiedPaths);
        let setting =
            Setting { outer: Vec::new(), binds: true, quantifies: false, repeats: false, dynamic };
        let (start, link) = (self.node(&setting, W::ReuseInnerNode), self.relationship(&setting));
        let pattern =
            Box::new(Pattern::of(start).then(link, self.node(&setting, W::ReuseInnerNode)));
        let filter =
            self.random.chance(W::FilterInQuantifiedPath).then(|| self.plain_test()).flatten();
        self.nesting -= 1;
        let inner = std::mem::replace(&mut self.scope, outer);
        self.scope.extend(inner.into_iter().map(|it| Variable { of: it.of.list(), ..it }));
        Segment::Quantified { pattern, filter, times: self.length() }
    }

    fn named_node(&mut self, setting: &Setting) -> NodePattern {
        let mut node = self.node(setting, W::ReuseShortestPathEnd);
        node.variable = node.variable.or_else(|| Some(self.declare(Type::NODE)));
        NodePattern { filter: None, ..node }
    }

    fn node(&mut self, setting: &Setting, reuse: W) -> NodePattern {
        if self.maybe(Feature::ReusedVariable, reuse)
            && let Some(bound) = self.variable(Type::NODE)
        {
            let labels =
                self.random.chance(W::LabelOnReusedNode).then(|| self.pattern_labels(setting));
            return NodePattern { labels, ..NodePattern::named(&bound.name) };
        }
        // A relationship can be made only between nodes whose tables are known.
        let needs_table = self.form == Form::Write && self.has_tables();
        let labelled = if self.form == Form::Indexable || needs_table {
            W::LabelWhereNeeded
        } else {
            W::Label
        };
        let variable =
            (setting.binds && self.random.chance(W::NamedNode)).then(|| self.declare_node());
        NodePattern {
            labels: self.random.chance(labelled).then(|| self.pattern_labels(setting)),
            properties: self.inline_properties(setting),
            filter: self.inline_filter(variable.as_deref(), Type::NODE),
            variable,
        }
    }

    /// Now and then takes a name again whose first meaning has gone out of scope.
    pub(super) fn declare_node(&mut self) -> String {
        let name = format!("n{}", self.random.count(0, self.names));
        let is_free =
            name != format!("n{}", self.names) && self.scope.iter().all(|it| it.name != name);
        if !(self.nesting == 0 && is_free && self.random.chance(W::NodeTakesEarlierName)) {
            return self.declare(Type::NODE);
        }
        self.scope.push(Variable { name: name.clone(), of: Type::NODE });
        name
    }

    fn relationship(&mut self, setting: &Setting) -> RelationshipPattern {
        let varies = setting.repeats && self.maybe(Feature::VariableLength, W::VariableLength);
        let length = varies.then(|| self.length());
        let reuse = if self.on(Feature::ReusedRelationship) {
            W::ReuseRelationshipOften
        } else {
            W::ReuseRelationship
        };
        let folds = self.dialect.departs(Departure::UnreferencedRelationshipsFold);
        let named = if folds { W::NamedRelationshipWhereTheyFold } else { W::NamedRelationship };
        let of = if varies { Type::RELATIONSHIP.list() } else { Type::RELATIONSHIP };
        let bound: Vec<&Variable> =
            setting.outer.iter().filter(|it| it.of == Type::RELATIONSHIP).collect();
        let variable = if !varies && !bound.is_empty() && self.maybe(Feature::ReusedVariable, reuse)
        {
            Some(self.random.pick(&bound).name.clone())
        } else {
            (setting.binds && self.random.chance(named)).then(|| self.declare(of))
        };
        let typed = if self.form == Form::Indexable { W::TypeForIndex } else { W::Type };
        let modes = [RecursionMode::Walk, RecursionMode::Trail, RecursionMode::Acyclic];
        let recurses = varies && self.maybe(Feature::RecursivePattern, W::Recursion);
        RelationshipPattern {
            recursion: if recurses { self.recursion(&modes) } else { Recursion::default() },
            direction: self.direction(),
            types: self.random.chance(typed).then(|| self.types(varies)),
            length,
            properties: self.inline_properties(setting),
            filter: self
                .inline_filter(variable.as_deref().filter(|_| setting.binds && !varies), of),
            variable,
        }
    }

    pub(super) fn direction(&mut self) -> Direction {
        if self.maybe(Feature::Undirected, W::Undirected) {
            return Direction::Either;
        }
        self.random.pick(&[Direction::Right, Direction::Left])
    }

    fn length(&mut self) -> Range {
        let min = if self.maybe(Feature::ZeroLength, W::ZeroLength) {
            0
        } else {
            self.random.pick(&[1, 1, 2])
        };
        let max = (min + self.random.pick(&[0, 1, 1, 2])).max(1);
        // A walk round a cycle has no end.
        let is_open = self.random.chance(W::UnboundedLength)
            && !self.dialect.departs(Departure::VariableLengthWalks);
        Range { min, max: (!is_open).then_some(max) }
    }

    fn name(&mut self, entity: Entity) -> LabelExpr {
        let absent = self.maybe(Feature::DeadPart, W::AbsentLabel);
        let name = if absent {
            LabelExpr::ABSENT.into()
        } else {
            self.random.pick(self.schema.names(entity))
        };
        LabelExpr::Name(name)
    }

    /// Now and then, one name that the query works out as it runs.
    pub(super) fn dynamic_name(&mut self, entity: Entity) -> Option<LabelExpr> {
        let names = self
            .maybe(Feature::DynamicLabel, W::DynamicLabel)
            .then(|| self.drawn(Meaning::Name(entity)))?;
        Some(LabelExpr::Dynamic { any: false, names: names.into() })
    }

    fn dynamic_names(&mut self, entity: Entity) -> Option<LabelExpr> {
        let one = self.dynamic_name(entity)?;
        if !self.random.chance(W::DynamicLabelList) {
            return Some(one);
        }
        let names = self.random.some(self.schema.names(entity), 2).into_iter().map(Value::from);
        let any = entity == Entity::Relationship || self.label_expressions;
        Some(LabelExpr::Dynamic { any, names: Expr::of(Value::list(names)).into() })
    }

    fn pattern_labels(&mut self, setting: &Setting) -> LabelExpr {
        if !setting.dynamic {
            return self.labels();
        }
        self.dynamic_names(Entity::Node).unwrap_or_else(|| self.labels())
    }

    pub(super) fn labels(&mut self) -> LabelExpr {
        if self.maybe(Feature::LabelExpression, W::LabelExpression) {
            return self.label_expression(Entity::Node);
        }
        let count = if self.maybe(Feature::MultipleLabels, W::SeveralLabels) { 2 } else { 0 };
        LabelExpr::all(self.random.some(&self.schema.labels, count))
            .unwrap_or_else(|| self.name(Entity::Node))
    }

    fn types(&mut self, varies: bool) -> LabelExpr {
        if let Some(types) = self.dynamic_names(Entity::Relationship) {
            return types;
        }
        if !varies && self.maybe(Feature::LabelExpression, W::TypeExpression) {
            return self.label_expression(Entity::Relationship);
        }
        let first = self.name(Entity::Relationship);
        if !self.maybe(Feature::TypeAlternatives, W::TypeAlternatives) {
            return first;
        }
        LabelExpr::Or(Box::new(first), Box::new(self.name(Entity::Relationship)))
    }

    fn label_expression(&mut self, entity: Entity) -> LabelExpr {
        let [first, second] = [(); 2].map(|()| Box::new(self.name(entity)));
        match self.random.count(1, 6) {
            1 => LabelExpr::Any,
            2 => LabelExpr::Not(first),
            3 => LabelExpr::And(first, Box::new(LabelExpr::Not(second))),
            4 => LabelExpr::Not(Box::new(LabelExpr::Or(first, second))),
            _ => LabelExpr::Or(first, second),
        }
    }

    fn inline_properties(&mut self, setting: &Setting) -> Option<Expr> {
        if !self.maybe(Feature::InlineProperties, W::InlineProperties) {
            return None;
        }
        let key = self.key()?;
        // Engines differ on whether a pattern's properties see the pattern's own variables.
        let value = self.scoped(|it| {
            it.scope = setting.outer.clone();
            let joined = it
                .random
                .chance(W::InlinePropertyFromVariable)
                .then(|| it.property(key.of))
                .flatten();
            Some(joined.unwrap_or_else(|| it.constant_for(&key)))
        })?;
        Some(Expr::Map(vec![(key.name, value)]))
    }

    fn inline_filter(&mut self, variable: Option<&str>, of: Type) -> Option<Expr> {
        let name =
            variable.filter(|_| self.maybe(Feature::InlineFilter, W::InlineFilter))?.to_string();
        self.scoped(|it| {
            it.scope = vec![Variable { name, of }];
            it.plain_test()
        })
    }

    /// A hint must be one that the planner can follow: on a new variable, and for an index with
    /// a test that the index can answer.
    fn add_hint(&mut self, matching: &mut Match, setting: &Setting) -> Option<()> {
        let pattern = self.random.choose(&matching.patterns)?;
        let position = self.random.count(0, pattern.hops.len());
        let node = position.checked_sub(1).map_or(&pattern.start, |hop| &pattern.hops[hop].node);
        let variable = node.variable.clone()?;
        let all_new = !matching.patterns.iter().any(|pattern| {
            pattern.any(|part| {
                matches!(part, Part::Node(NodePattern { variable: Some(name), .. })
                if setting.outer.iter().any(|outer| outer.name == *name))
            })
        });
        if !all_new || setting.quantifies {
            return None;
        }
        let Some(LabelExpr::Name(label)) = node.labels.clone() else {
            let is_inside = position > 0 && position < pattern.hops.len();
            let names =
                pattern.hops.iter().filter(|hop| hop.node.variable == node.variable).count();
            let is_once = names == 1 && pattern.start.variable != node.variable;
            return (is_inside && is_once).then(|| matching.hints.push(Hint::Join { variable }));
        };
        let index = self.sample.indexes.iter().find(|index| {
            (index.kind, index.entity, index.keys.len()) == (IndexKind::Range, Entity::Node, 1)
                && index.label == label
        });
        let hint = match index.filter(|_| self.random.chance(W::IndexHint)) {
            Some(index) => {
                let property = Expr::variable(&variable).property(&index.keys[0]);
                matching.filter = Some(property.unary(UnaryOp::IsNotNull));
                Hint::Index { variable, label, keys: index.keys.clone() }
            }
            None => Hint::Scan { variable, label },
        };
        matching.hints.push(hint);
        Some(())
    }
}
