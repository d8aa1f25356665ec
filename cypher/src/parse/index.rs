//! Index and constraint statements, in the spellings of several engines.

use gdbfuzz_graph::{Entity, Index, IndexKind};

use super::{Parsed, Parser};
use crate::ast::{Pattern, Segment, Statement};

const KINDS: &[(&[&str], IndexKind)] = &[
    (&["INDEX"], IndexKind::Range),
    (&["RANGE", "INDEX"], IndexKind::Range),
    (&["BTREE", "INDEX"], IndexKind::Range),
    (&["TEXT", "INDEX"], IndexKind::Text),
    (&["FULLTEXT", "INDEX"], IndexKind::FullText),
    (&["POINT", "INDEX"], IndexKind::Point),
    (&["CONSTRAINT"], IndexKind::Unique),
];

impl Parser<'_> {
    pub(super) fn index_statement(&mut self) -> Parsed<Option<Statement>> {
        let start = self.position;
        let create = self.eat("CREATE");
        // `CREATE index = (a)` names a path.
        let possible = (create || self.eat("DROP")) && !self.is(self.position + 1, "=");
        if possible && self.is(self.position + 1, "INDEX") && self.sees_foreign_index() {
            return Err(self.unsupported("this kind of index"));
        }
        let Some(&(_, kind)) = KINDS.iter().find(|(words, _)| possible && self.eat_all(words))
        else {
            self.position = start;
            return Ok(None);
        };
        let unnamed = ["FOR", "ON", "IF"].iter().any(|word| self.sees(word));
        let name = if unnamed { None } else { Some(self.name()?) };
        self.eat_all(if create { &["IF", "NOT", "EXISTS"] } else { &["IF", "EXISTS"] });
        Ok(Some(match name {
            _ if create => Statement::CreateIndex(self.index(name, kind)?),
            Some(name) if !self.sees("FOR") && !self.sees("ON") => Statement::DropIndexNamed(name),
            _ => Statement::DropIndex(self.index(name, kind)?),
        }))
    }

    fn sees_foreign_index(&self) -> bool {
        self.is_name(self.position) && !KINDS.iter().any(|(words, _)| self.sees_all(words))
    }

    fn index(&mut self, name: Option<String>, kind: IndexKind) -> Parsed<Index> {
        if !self.eat("ON") {
            self.expect("FOR")?;
        }
        if self.eat(":") {
            let label = self.name()?;
            self.expect("(")?;
            let keys = self.several(Self::name)?;
            self.expect(")")?;
            return Ok(Index { name, kind, entity: Entity::Node, label, keys });
        }
        let (entity, label) = indexed(&self.pattern()?)
            .ok_or_else(|| self.unsupported("an index on this pattern"))?;
        if !self.eat("REQUIRE") && !self.eat("ASSERT") {
            self.expect("ON")?;
        }
        let close =
            if self.eat("(") { Some(")") } else { self.eat_all(&["EACH", "["]).then_some("]") };
        let keys = self.several(Self::indexed_key)?;
        close.into_iter().try_for_each(|close| self.expect(close))?;
        if kind == IndexKind::Unique && !self.eat_all(&["IS", "UNIQUE"]) {
            return Err(self.unsupported("this kind of constraint"));
        }
        if self.sees("OPTIONS") {
            return Err(self.unsupported("OPTIONS"));
        }
        Ok(Index { name, kind, entity, label, keys })
    }

    fn indexed_key(&mut self) -> Parsed<String> {
        self.name()?;
        self.expect(".")?;
        self.name()
    }
}

fn indexed(pattern: &Pattern) -> Option<(Entity, String)> {
    let (entity, labels) = match pattern.hops.first().map(|hop| &hop.segment) {
        None => (Entity::Node, &pattern.start.labels),
        Some(Segment::Relationship(relationship)) => (Entity::Relationship, &relationship.types),
        Some(Segment::Quantified { .. }) => return None,
    };
    match labels.as_ref()?.conjunction()?[..] {
        [label] => Some((entity, label.into())),
        _ => None,
    }
}
