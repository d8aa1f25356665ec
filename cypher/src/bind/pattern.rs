//! The tables that a pattern's elements come from, or go into.

use gdbfuzz_graph::Entity;
use itertools::Itertools;

use super::types::{Element, Origin, Static};
use super::{Binder, Bound, Scope, refused, require, unmodelled};
use crate::Restriction;
use crate::ast::*;

impl<'a> Binder<'a> {
    pub(super) fn matching(&self, matching: &'a Match, scope: &mut Scope<'a>) -> Bound<()> {
        matching.patterns.iter().try_for_each(|pattern| self.matched(pattern, scope))?;
        self.test(matching.filter.as_ref(), scope)
    }

    pub(super) fn matched(&self, pattern: &'a Pattern, scope: &mut Scope<'a>) -> Bound<()> {
        if pattern.shortest.is_some() {
            return unmodelled("a shortest path");
        }
        self.matched_node(&pattern.start, scope)?;
        for hop in &pattern.hops {
            self.matched_relationship(relationship_of(hop)?, scope)?;
            self.matched_node(&hop.node, scope)?;
        }
        scope.extend(pattern.variable.as_deref().map(|name| (name, Static::Path)));
        Ok(())
    }

    fn matched_node(&self, node: &'a NodePattern, scope: &mut Scope<'a>) -> Bound<()> {
        let new = self.element(Entity::Node, node.labels.as_ref(), Origin::Pattern)?;
        let element = bound_node(node, scope)?.unwrap_or(new);
        self.wanted(&element, node.properties.as_ref(), scope)?;
        scope.extend(node.variable.as_deref().map(|name| (name, Static::Element(element))));
        self.test(node.filter.as_ref(), scope)
    }

    fn matched_relationship(
        &self,
        link: &'a RelationshipPattern,
        scope: &mut Scope<'a>,
    ) -> Bound<()> {
        let is_bound = link.variable.as_deref().is_some_and(|name| scope.contains_key(name));
        let what = "a relationship's variable stands in one pattern only";
        self.unless(Restriction::RelationshipsBindOnce, is_bound, what)?;
        let origin =
            if link.direction == Direction::Either { Origin::Undirected } else { Origin::Pattern };
        let element = self.element(Entity::Relationship, link.types.as_ref(), origin)?;
        if element.tables.is_empty() && link.length.is_some_and(|length| length.min == 0) {
            return unmodelled("a length of zero without any table of relationships");
        }
        // A repetition is searched for by itself, before the rows that it will be joined to.
        let nothing = Scope::new();
        let visible = if link.length.is_some() { &nothing } else { &*scope };
        self.wanted(&element, link.properties.as_ref(), visible)?;
        for StepTest { on_node, variable, test } in &link.recursion.tests {
            let tested = if *on_node {
                self.element(Entity::Node, None, Origin::Pattern)?
            } else {
                element.clone()
            };
            self.test(Some(test), &Scope::from([(variable.as_str(), Static::Element(tested))]))?;
        }
        let walk = Static::Walk { is_directed: origin == Origin::Pattern };
        let of = if link.length.is_some() { walk } else { Static::Element(element) };
        scope.extend(link.variable.as_deref().map(|name| (name, of)));
        self.test(link.filter.as_ref(), scope)
    }

    fn wanted(
        &self,
        element: &Element<'a>,
        properties: Option<&'a Expr>,
        scope: &Scope<'a>,
    ) -> Bound<()> {
        for (key, value) in entries(properties)? {
            if !self.property_of(element, key)?.equates(&self.expr(value, scope)?) {
                return unmodelled("comparing values of different types");
            }
        }
        Ok(())
    }

    /// An element of any of the tables that `labels` names, or of any table at all.
    pub(super) fn element(
        &self,
        entity: Entity,
        labels: Option<&LabelExpr>,
        origin: Origin,
    ) -> Bound<Element<'a>> {
        let mut tables = self.tables.iter().filter(|table| table.entity() == entity).collect_vec();
        if let Some(labels) = labels {
            let names = names_in(labels)?;
            if let Some(name) = names.iter().find(|name| tables.iter().all(|it| it.name != **name))
            {
                return refused(format!("there is no table {name:?} of this kind"));
            }
            tables.retain(|table| names.contains(&table.name.as_str()));
        }
        Ok(Element { entity, tables, origin })
    }

    /// A column that only some of the element's tables have is null in the others.
    pub(super) fn property_of(&self, element: &Element<'a>, key: &str) -> Bound<Static<'a>> {
        let columns = element.tables.iter().filter_map(|table| table.column(key)).collect_vec();
        let Some(first) = columns.first() else {
            return refused(format!("none of the element's tables has a column {key:?}"));
        };
        if columns.iter().any(|other| !other.type_name.eq_ignore_ascii_case(&first.type_name))
            || (element.origin == Origin::Path && columns.len() < element.tables.len())
        {
            return unmodelled("a column that the element's tables differ on");
        }
        self.column(first)
    }

    /// A pattern of CREATE or MERGE.
    pub(super) fn created(&self, pattern: &'a Pattern, scope: &mut Scope<'a>) -> Bound<()> {
        if pattern.variable.is_some() {
            return unmodelled("a named path in a write");
        }
        let mut here = self.created_node(&pattern.start, scope)?;
        for hop in &pattern.hops {
            let (link, next) = (relationship_of(hop)?, self.created_node(&hop.node, scope)?);
            let element =
                self.element(Entity::Relationship, link.types.as_ref(), Origin::Pattern)?;
            let table = only_table(&element)?;
            let joins = match link.direction {
                Direction::Right => table.joins(&here.name, &next.name),
                Direction::Left => table.joins(&next.name, &here.name),
                Direction::Either => false,
            };
            require(joins, "the relationship's table does not join these tables this way round")?;
            self.filled(table, link.properties.as_ref(), scope)?;
            scope.extend(link.variable.as_deref().map(|name| (name, Static::Element(element))));
            here = next;
        }
        Ok(())
    }

    fn created_node(
        &self,
        node: &'a NodePattern,
        scope: &mut Scope<'a>,
    ) -> Bound<&'a TableDefinition> {
        if let Some(bound) = bound_node(node, scope)? {
            return only_table(&bound);
        }
        if node.labels.is_none() {
            return unmodelled("a new node without a label");
        }
        let element = self.element(Entity::Node, node.labels.as_ref(), Origin::Pattern)?;
        let table = only_table(&element)?;
        self.filled(table, node.properties.as_ref(), scope)?;
        scope.extend(node.variable.as_deref().map(|name| (name, Static::Element(element))));
        Ok(table)
    }

    fn filled(
        &self,
        table: &TableDefinition,
        properties: Option<&'a Expr>,
        scope: &Scope<'a>,
    ) -> Bound<()> {
        let entries = entries(properties)?;
        let keys = || entries.iter().map(|(key, _)| key.as_str());
        require(keys().all_unique(), "a key is given twice")?;
        for column in &table.columns {
            let counts = self.dialect.column_type(column).is_some_and(|(_, entry)| entry.counts);
            if counts && table.entity() == Entity::Relationship {
                return unmodelled("numbered relationships");
            }
            let is_needed = table.primary_key() == Some(&column.name) && !counts;
            require(
                !is_needed || keys().contains(&&*column.name),
                "a new node needs its primary key",
            )?;
        }
        entries.iter().try_for_each(|(key, value)| self.assigned(table, key, value, scope))
    }
}

fn relationship_of(hop: &Hop) -> Bound<&RelationshipPattern> {
    match &hop.segment {
        Segment::Relationship(link) => Ok(link),
        Segment::Quantified { .. } => unmodelled("a quantified path"),
    }
}

fn bound_node<'a>(node: &NodePattern, scope: &Scope<'a>) -> Bound<Option<Element<'a>>> {
    match node.variable.as_deref().and_then(|name| scope.get(name)) {
        None => Ok(None),
        Some(Static::Element(element)) if element.origin.is_pattern() => Ok(Some(element.clone())),
        Some(_) => unmodelled("a pattern on a node that no pattern has bound"),
    }
}

fn only_table<'a>(element: &Element<'a>) -> Bound<&'a TableDefinition> {
    match element.tables[..] {
        [only] => Ok(only),
        _ => unmodelled("a write to an element that may be of several tables"),
    }
}

fn entries(properties: Option<&Expr>) -> Bound<&[(String, Expr)]> {
    match properties {
        None => Ok(&[]),
        Some(Expr::Map(entries)) => Ok(entries),
        Some(_) => unmodelled("a parameter for all of a pattern's properties"),
    }
}

fn names_in(labels: &LabelExpr) -> Bound<Vec<&str>> {
    match labels {
        LabelExpr::Name(name) => Ok(vec![name]),
        LabelExpr::And(left, right) | LabelExpr::Or(left, right) => {
            Ok([names_in(left)?, names_in(right)?].concat())
        }
        LabelExpr::Any | LabelExpr::Not(_) | LabelExpr::Dynamic { .. } => {
            unmodelled("this label expression")
        }
    }
}
