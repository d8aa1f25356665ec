use super::{Checked, Context, Scope, declare, invalid, lookup, require};
use crate::ast::*;
use crate::{EvalError, Type};

impl Pattern {
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &NodePattern> {
        std::iter::once(&self.start).chain(self.hops.iter().map(|hop| &hop.node))
    }

    /// Calls `each` on every variable that it names, with its type outside the pattern.
    pub(crate) fn variables<'a>(&'a self, each: &mut dyn FnMut(&'a str, Type)) {
        self.start.variable.iter().for_each(|name| each(name, Type::NODE));
        for Hop { segment, node } in &self.hops {
            match segment {
                Segment::Relationship(RelationshipPattern { variable, length, .. }) => {
                    let one = Type::RELATIONSHIP;
                    let of = if length.is_some() { one.list() } else { one };
                    variable.iter().for_each(|name| each(name, of));
                }
                Segment::Quantified { pattern, .. } => {
                    pattern.variables(&mut |name, of| each(name, of.list()))
                }
            }
            node.variable.iter().for_each(|name| each(name, Type::NODE));
        }
        self.variable.iter().for_each(|name| each(name, Type::PATH));
    }

    fn variable_list(&self) -> Vec<(&str, Type)> {
        let mut variables = Vec::new();
        self.variables(&mut |name, of| variables.push((name, of)));
        variables
    }
}

pub(super) fn match_clause(clause: &Match, scope: &mut Scope) -> Checked<()> {
    let is_endless = |part: Part| match part {
        Part::Relationship(link) => link.length.is_some_and(|it| it.max.is_none()),
        Part::Pattern(pattern) => pattern.hops.iter().any(|hop| {
            matches!(hop.segment, Segment::Quantified { times: Range { max: None, .. }, .. })
        }),
        _ => false,
    };
    let has = |test: &dyn Fn(&Pattern) -> bool| clause.patterns.iter().any(test);
    if clause.mode == Some(MatchMode::RepeatableElements) && has(&|it| it.any(is_endless)) {
        return invalid("a pattern that may repeat its elements needs an upper bound");
    } else if clause.mode.is_some() && has(&|it| it.shortest.is_some_and(|it| !it.is_selector())) {
        return invalid("shortestPath takes no match mode");
    }
    matched(&clause.patterns, scope)?;
    for hint in &clause.hints {
        let (Hint::Index { variable, .. } | Hint::Scan { variable, .. } | Hint::Join { variable }) =
            hint;
        lookup(scope, variable)?;
    }
    clause.filter.iter().try_for_each(|filter| Context::of(scope).test(filter))
}

/// Neo4j holds a CALL to this with all that is inside it.
pub(super) fn one_kind_of_shortest(clause: &Clause) -> Checked<()> {
    let has = |is_selector: bool| {
        clause.any(|part| match part {
            Part::Pattern(Pattern { shortest: Some(it), .. }) => it.is_selector() == is_selector,
            _ => false,
        })
    };
    let has_mode =
        || clause.any(|part| matches!(part, Part::Clause(Clause::Match(it)) if it.mode.is_some()));
    if has(false) && (has(true) || has_mode()) {
        return Err(EvalError::Unsupported(
            "shortestPath beside a selector or a match mode".into(),
        ));
    }
    Ok(())
}

/// Brings the variables of the patterns of one MATCH into scope.
pub(super) fn matched(patterns: &[Pattern], scope: &mut Scope) -> Checked<()> {
    let selects = |pattern: &Pattern| pattern.shortest.is_some_and(Shortest::is_selector);
    if patterns.is_empty() || (patterns.len() > 1 && patterns.iter().any(selects)) {
        return invalid("MATCH takes a pattern, and only one where there is a selector");
    }
    patterns.iter().try_for_each(|pattern| dynamic_names(pattern, scope))?;
    let mut relationships = Vec::new();
    for (name, of) in patterns.iter().flat_map(Pattern::variable_list) {
        if of.kind == Type::RELATIONSHIP.kind {
            if relationships.contains(&name) {
                return invalid(format!("`{name}` stands for two relationships of one MATCH"));
            }
            relationships.push(name);
        }
        match scope.get_mut(name) {
            Some(known) if of == Type::NODE || of.kind == Type::RELATIONSHIP.kind => {
                require(*known, &[of])?;
                *known = of;
            }
            // A variable may come twice inside one quantified pattern.
            Some(known) if of == Type::NODE.list() && *known == of => {
                return Err(EvalError::Unsupported("a repeated group variable".into()));
            }
            _ => declare(scope, name, of)?,
        }
    }
    patterns.iter().try_for_each(|pattern| conditions(pattern, scope))
}

/// They are worked out before the pattern binds any variable.
fn dynamic_names(pattern: &Pattern, scope: &Scope) -> Checked<()> {
    let of_nodes = pattern.nodes().map(|node| &node.labels);
    let mut all = Vec::from_iter(of_nodes);
    for hop in &pattern.hops {
        match &hop.segment {
            Segment::Relationship(link) => all.push(&link.types),
            Segment::Quantified { pattern, .. } => dynamic_names(pattern, scope)?,
        }
    }
    for labels in all {
        if let Some(LabelExpr::Dynamic { names, .. }) = labels {
            require(Context::of(scope).expr(names)?, &[Type::STRING, Type::STRING.list()])?;
        }
    }
    Ok(())
}

fn conditions(pattern: &Pattern, scope: &Scope) -> Checked<()> {
    if let Some(Shortest::One | Shortest::All) = pattern.shortest {
        match &pattern.hops[..] {
            [Hop { segment: Segment::Relationship(only), .. }]
                if only.length.is_none_or(|length| length.min <= 1) => {}
            _ => {
                return invalid(
                    "shortestPath takes one relationship with a least length of 0 or 1",
                );
            }
        }
    }
    for node in pattern.nodes() {
        element(&node.properties, &node.filter, scope)?;
    }
    for hop in &pattern.hops {
        match &hop.segment {
            Segment::Relationship(relationship) => {
                if relationship.length.is_some() && relationship.filter.is_some() {
                    return invalid("a variable-length relationship takes no WHERE");
                }
                recursion(relationship, pattern.hops.len())?;
                element(&relationship.properties, &relationship.filter, scope)?
            }
            Segment::Quantified { pattern, filter, times } => {
                group(pattern, filter, *times, scope)?
            }
        }
    }
    Ok(())
}

fn recursion(link: &RelationshipPattern, hops: usize) -> Checked<()> {
    let Recursion { mode, tests } = &link.recursion;
    if mode.selector().is_some() && link.length.is_some_and(|it| it.min != 1 || hops > 1) {
        return Err(EvalError::Unsupported("this shortest recursive pattern".into()));
    }
    for StepTest { on_node, variable, test } in tests {
        let of = if *on_node { Type::NODE } else { Type::RELATIONSHIP };
        // The engine sorts the tests, and the parts of an AND, by the variable that they use.
        if link.length.is_none()
            || !test.mentions(|name| name == variable)
            || matches!(test, Expr::Binary(BinaryOp::And, ..))
        {
            return Err(EvalError::Unsupported("this test in a recursive pattern".into()));
        }
        Context::of(&Scope::from([(variable.clone(), of)])).test(test)?;
    }
    Ok(())
}

fn group(pattern: &Pattern, filter: &Option<Expr>, times: Range, scope: &Scope) -> Checked<()> {
    let is_single =
        |hop: &Hop| matches!(&hop.segment, Segment::Relationship(one) if one.length.is_none());
    if pattern.hops.is_empty() || !pattern.hops.iter().all(is_single) {
        return invalid("a quantified pattern takes one or more single relationships");
    }
    if times.max.is_some_and(|max| max < times.min.max(1)) {
        return invalid("this quantifier allows no repetition");
    }
    let mut inner = scope.clone();
    inner.extend(pattern.variable_list().into_iter().map(|(name, of)| (name.into(), of)));
    conditions(pattern, &inner)?;
    element(&None, filter, &inner)
}

fn element(properties: &Option<Expr>, filter: &Option<Expr>, scope: &Scope) -> Checked<()> {
    match properties {
        Some(map @ Expr::Map(_)) => drop(Context::of(scope).expr(map)?),
        Some(_) => {
            return invalid("the properties of a pattern that matches must be a map literal");
        }
        None => {}
    }
    filter.iter().try_for_each(|filter| Context::of(scope).test(filter))
}

/// A pattern of CREATE or, with `merges`, of MERGE.
pub(super) fn created(pattern: &Pattern, merges: bool, scope: &mut Scope) -> Checked<()> {
    let properties = |properties: &Option<Expr>, filter: &Option<Expr>, scope: &Scope| match (
        properties, filter,
    ) {
        (_, Some(_)) => invalid("a pattern that creates takes no WHERE"),
        (Some(Expr::Parameter(_)), _) if !merges => Ok(()),
        _ => element(properties, &None, scope),
    };
    if pattern.shortest.is_some() {
        return invalid("a shortest path cannot be created");
    }
    dynamic_names(pattern, scope)?;
    let names_all = |labels: &LabelExpr| {
        matches!(labels, LabelExpr::Dynamic { any: false, .. }) || labels.conjunction().is_some()
    };
    for node in pattern.nodes() {
        properties(&node.properties, &node.filter, scope)?;
        if node.labels.as_ref().is_some_and(|labels| !names_all(labels)) {
            return invalid("a label expression cannot be created");
        }
        let only_refers =
            !pattern.hops.is_empty() && node.labels.is_none() && node.properties.is_none();
        match &node.variable {
            Some(name) if only_refers && scope.contains_key(name) => {
                require(lookup(scope, name)?, &[Type::NODE])?
            }
            Some(name) => declare(scope, name, Type::NODE)?,
            None => {}
        }
    }
    for hop in &pattern.hops {
        let Segment::Relationship(
            relationship @ RelationshipPattern {
                types: Some(LabelExpr::Name(_) | LabelExpr::Dynamic { any: false, .. }),
                length: None,
                ..
            },
        ) = &hop.segment
        else {
            return invalid("only a single relationship of one type can be created");
        };
        if relationship.direction == Direction::Either && !merges {
            return invalid("a new relationship needs a direction");
        }
        properties(&relationship.properties, &relationship.filter, scope)?;
        relationship
            .variable
            .iter()
            .try_for_each(|name| declare(scope, name, Type::RELATIONSHIP))?;
    }
    pattern.variable.iter().try_for_each(|name| declare(scope, name, Type::PATH))
}

/// A pattern as an expression, which cannot bring in variables.
pub(super) fn predicate(pattern: &Pattern, scope: &Scope) -> Checked<()> {
    let is_group = |hop: &Hop| matches!(hop.segment, Segment::Quantified { .. });
    if pattern.hops.is_empty() || pattern.hops.iter().any(is_group) {
        return invalid("a pattern as an expression needs a relationship, and no quantifier");
    }
    for (name, of) in pattern.variable_list() {
        require(lookup(scope, name)?, &[of])?;
    }
    dynamic_names(pattern, scope)?;
    conditions(pattern, scope)
}
