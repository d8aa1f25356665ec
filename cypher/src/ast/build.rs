//! Short ways to build trees and to ask simple things of them.

use gdbfuzz_graph::{Id, Point, Properties, Relationship, Value};

use super::*;
use crate::Job;

const CONSTRUCTORS: [&str; 8] =
    ["date", "localtime", "time", "localdatetime", "datetime", "duration", "point", "vecf32"];

impl Expr {
    pub const NULL: Expr = Expr::Literal(Value::Null);

    /// An expression that gives `value`. Graph elements have none, and become null.
    pub fn of(value: impl Into<Value>) -> Expr {
        let parsed = |function: &str, text: String| Expr::call(function, [Expr::of(text)]);
        match value.into() {
            Value::Float(float) if !float.is_finite() => {
                let dividend = if float.is_nan() { 0.0 } else { float.signum() };
                Expr::of(dividend).binary(BinaryOp::Divide, Expr::of(0.0))
            }
            // Engines read the literal -0.0 as 0 - 0.0, which loses the sign.
            Value::Float(float) if float == 0.0 && float.is_sign_negative() => {
                parsed("toFloat", "-0.0".into())
            }
            Value::List(items) => Expr::List(items.iter().cloned().map(Expr::of).collect()),
            Value::Map(entries) => Expr::of_properties(&entries),
            Value::Date(date) => parsed("date", date.to_string()),
            Value::LocalTime(time) => parsed("localtime", time.to_string()),
            Value::Time(time) => parsed("time", time.to_string()),
            Value::LocalDateTime(at) => {
                parsed("localdatetime", format!("{}T{}", at.date(), at.time()))
            }
            Value::DateTime(at) => parsed("datetime", at.to_string()),
            Value::Duration(duration) => parsed("duration", duration.to_string()),
            Value::Point(point) => Expr::of_point(point),
            Value::Vector(items) => Expr::call("vecf32", [Expr::of(Value::floats(&items))]),
            Value::Node(_) | Value::Relationship(_) | Value::Path(_) | Value::Opaque(_) => {
                Expr::NULL
            }
            scalar => Expr::Literal(scalar),
        }
    }

    pub fn of_properties(properties: &Properties) -> Expr {
        let entries = properties.iter().map(|(key, value)| (key.clone(), Expr::of(value.clone())));
        Expr::Map(entries.collect())
    }

    fn of_point(point: Point) -> Expr {
        let geographic = point.is_geographic();
        let keys = if geographic { ["longitude", "latitude", "height"] } else { ["x", "y", "z"] };
        let coordinates = [point.x, point.y].into_iter().chain(point.z).map(Expr::of);
        Expr::call(
            "point",
            [Expr::Map(keys.map(String::from).into_iter().zip(coordinates).collect())],
        )
    }

    /// Whether this is how `of` writes NaN, an infinity or -0.0.
    pub fn is_boundary_float(&self) -> bool {
        let floats = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0];
        let could_be = match self {
            Expr::Binary(BinaryOp::Divide, ..) => true,
            Expr::Call { name, .. } => name == "toFloat",
            _ => false,
        };
        could_be && floats.into_iter().any(|float| *self == Expr::of(float))
    }

    /// Whether this only spells a value: a parameter, or something that `of` writes.
    pub fn is_constant(&self) -> bool {
        match self {
            Expr::Literal(_) | Expr::Parameter(_) => true,
            Expr::List(items) => items.iter().all(Expr::is_constant),
            Expr::Call { name, arguments, .. } if CONSTRUCTORS.contains(&name.as_str()) => {
                match arguments.as_slice() {
                    [Expr::Map(entries)] => entries.iter().all(|(_, value)| value.is_constant()),
                    [argument] => argument.is_constant(),
                    _ => false,
                }
            }
            _ => self.is_boundary_float(),
        }
    }

    /// Whether it matches a pattern of its own, and so depends on more than its row.
    pub fn searches_graph(&self) -> bool {
        matches!(self, Expr::Pattern(_) | Expr::PatternComprehension { .. } | Expr::Subquery(..))
    }

    pub fn variable(name: &str) -> Expr {
        Expr::Variable(name.into())
    }

    pub fn call(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Call { name: name.into(), distinct: false, arguments: Vec::from_iter(arguments) }
    }

    pub fn property(self, key: &str) -> Expr {
        Expr::Property(Box::new(self), key.into())
    }

    pub fn unary(self, operator: UnaryOp) -> Expr {
        Expr::Unary(operator, Box::new(self))
    }

    pub fn binary(self, operator: BinaryOp, right: Expr) -> Expr {
        Expr::Binary(operator, Box::new(self), Box::new(right))
    }

    /// The conjunction of `tests`, if there are any.
    pub fn all(tests: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        tests.into_iter().reduce(|left, right| left.binary(BinaryOp::And, right))
    }

    pub fn aliased(self, alias: &str) -> Item {
        let alias = (self != Expr::variable(alias)).then(|| alias.into());
        Item { expr: self, alias }
    }
}

impl Item {
    /// The name that the item has for later clauses, if it has one.
    pub fn name(&self) -> Option<&str> {
        match (&self.alias, &self.expr) {
            (Some(name), _) | (None, Expr::Variable(name)) => Some(name),
            _ => None,
        }
    }
}

impl Projection {
    pub fn of(items: impl IntoIterator<Item = Item>) -> Projection {
        Projection { items: Vec::from_iter(items), ..Projection::default() }
    }

    pub fn star() -> Projection {
        Projection { star: true, ..Projection::default() }
    }

    /// Whether it has SKIP or LIMIT.
    pub fn cuts(&self) -> bool {
        self.skip.is_some() || self.limit.is_some()
    }
}

impl Clause {
    pub fn matching(patterns: impl IntoIterator<Item = Pattern>, filter: Option<Expr>) -> Clause {
        Clause::Match(Match { patterns: Vec::from_iter(patterns), filter, ..Match::default() })
    }

    /// `RETURN a AS c0, b AS c1, ...`
    pub fn returning(columns: impl IntoIterator<Item = Expr>) -> Clause {
        let items = columns.into_iter().zip(0..).map(|(expr, at)| expr.aliased(&format!("c{at}")));
        Clause::Return(Projection::of(items))
    }

    /// Whether there is an OPTIONAL MATCH since the last WITH.
    pub fn end_in_optional(clauses: &[Clause]) -> bool {
        let mut since = clauses.iter().rev().take_while(|it| !matches!(it, Clause::With { .. }));
        since.any(|clause| matches!(clause, Clause::Match(it) if it.optional))
    }

    /// The WHERE of a MATCH, a WITH or a YIELD.
    pub fn filter(&self) -> Option<&Expr> {
        match self {
            Clause::Match(Match { filter, .. })
            | Clause::With { filter, .. }
            | Clause::Procedure { filter, .. } => filter.as_ref(),
            _ => None,
        }
    }

    /// A copy with another WHERE, if it is a clause that has one.
    pub fn filtered(&self, test: Option<Expr>) -> Clause {
        let mut copy = self.clone();
        if let Clause::Match(Match { filter, .. })
        | Clause::With { filter, .. }
        | Clause::Procedure { filter, .. } = &mut copy
        {
            *filter = test;
        }
        copy
    }

    pub fn projection(&self) -> Option<&Projection> {
        match self {
            Clause::With { projection, .. } | Clause::Return(projection) => Some(projection),
            _ => None,
        }
    }

    /// How a WITH is written. One that an edit has taken beyond its spelling is a plain WITH.
    pub fn spelling(&self) -> Spelling {
        let Clause::With { projection, filter } = self else { return Spelling::With };
        let Projection { distinct, star, items, order, spelling, .. } = projection;
        let keeps_rows = *star && !distinct && order.is_empty() && !projection.cuts();
        let fits = match spelling {
            Spelling::With => true,
            Spelling::Let => {
                keeps_rows
                    && filter.is_none()
                    && !items.is_empty()
                    && items.iter().all(|it| it.alias.is_some())
            }
            Spelling::Filter => keeps_rows && filter.is_some() && items.is_empty(),
            Spelling::Next => filter.is_none(),
        };
        if fits { *spelling } else { Spelling::With }
    }

    pub fn letting(items: Vec<Item>) -> Clause {
        let projection = Projection { items, spelling: Spelling::Let, ..Projection::star() };
        Clause::With { projection, filter: None }
    }

    /// Whether it sets or removes labels that it works out.
    pub fn has_dynamic_labels(&self) -> bool {
        let is_dynamic = |item: &SetItem| matches!(item, SetItem::DynamicLabels { .. });
        match self {
            Clause::Set(items) => items.iter().any(is_dynamic),
            Clause::Merge { on_create, on_match, .. } => {
                on_create.iter().chain(on_match).any(is_dynamic)
            }
            Clause::Remove(items) => {
                items.iter().any(|it| matches!(it, RemoveItem::DynamicLabels { .. }))
            }
            _ => false,
        }
    }

    pub fn searches_vectors(&self) -> bool {
        matches!(self, Clause::Procedure { call, .. } if matches!(call.procedure.job, Job::VectorSearch(..)))
    }

    /// The queries of a WHEN, or none.
    pub fn arms(&self) -> Vec<&Query> {
        let Clause::When { arms, otherwise } = self else { return Vec::new() };
        arms.iter().map(|(_, body)| body).chain(otherwise).collect()
    }

    /// Whether this clause itself is a write. A CALL is not, whatever its body does.
    pub fn is_update(&self) -> bool {
        use Clause::*;
        match self {
            Match(_) | Unwind { .. } | With { .. } | Return(_) => false,
            Call { .. } | When { .. } | Finish | Procedure { .. } | LoadCsv { .. } => false,
            Create(_) | Merge { .. } | Set(_) | Remove(_) | Delete { .. } | Foreach { .. } => true,
        }
    }
}

impl Query {
    pub fn of(clauses: Vec<Clause>) -> Query {
        Query { branches: vec![clauses], union_all: false }
    }

    /// Whether it commits a part of its writes before it ends.
    pub fn commits_midway(&self) -> bool {
        self.any(|part| {
            matches!(part, Part::Clause(Clause::Call { mode: CallMode::InTransactions { .. }, .. }))
        })
    }

    /// The table, its columns and the subquery, if this is written as `COPY table(...) FROM (...)`.
    pub fn as_copy(&self) -> Option<(&str, Vec<&str>, Query)> {
        let [clauses] = &self.branches[..] else { return None };
        let (Clause::Create(patterns), before) = clauses.split_last()? else { return None };
        let [Pattern { is_copied: true, variable: None, start, hops, .. }] = &patterns[..] else {
            return None;
        };
        let NodePattern {
            labels: Some(LabelExpr::Name(table)),
            properties: Some(Expr::Map(entries)),
            ..
        } = start
        else {
            return None;
        };
        let (columns, values): (Vec<&str>, Vec<Expr>) =
            entries.iter().map(|(key, value)| (key.as_str(), value.clone())).unzip();
        let source = Query::of([before, &[Clause::returning(values)]].concat());
        let fits =
            hops.is_empty() && start.variable.is_none() && !columns.is_empty() && !source.writes();
        fits.then_some((table, columns, source))
    }

    pub fn writes(&self) -> bool {
        self.any(|part| matches!(part, Part::Clause(clause) if clause.is_update()))
    }
}

impl Shortest {
    /// Whether it is written before a pattern, and not as a function.
    pub fn is_selector(self) -> bool {
        !matches!(self, Shortest::One | Shortest::All)
    }

    /// Whether it may keep paths that are longer than the shortest.
    pub fn keeps_longer(self) -> bool {
        matches!(
            self,
            Shortest::Paths(_) | Shortest::Groups(_) | Shortest::Any(_) | Shortest::Every
        )
    }

    /// Whether an engine is free to choose among paths.
    pub fn picks(self) -> bool {
        matches!(
            self,
            Shortest::One | Shortest::AnySelector | Shortest::Paths(_) | Shortest::Any(_)
        )
    }
}

impl RecursionMode {
    pub const WORDS: [(RecursionMode, &str); 4] = [
        (RecursionMode::Trail, "TRAIL"),
        (RecursionMode::Acyclic, "ACYCLIC"),
        (RecursionMode::Shortest, "SHORTEST"),
        (RecursionMode::AllShortest, "ALL SHORTEST"),
    ];

    /// The selector that keeps the same paths.
    pub fn selector(self) -> Option<Shortest> {
        match self {
            RecursionMode::Shortest => Some(Shortest::AnySelector),
            RecursionMode::AllShortest => Some(Shortest::AllSelector),
            _ => None,
        }
    }
}

impl Direction {
    /// The node that `link` leads to, if it leaves `from` in this direction.
    pub fn far_end(self, link: &Relationship, from: Id) -> Option<Id> {
        match self {
            Direction::Right | Direction::Either if link.start == from => Some(link.end),
            Direction::Left | Direction::Either if link.end == from => Some(link.start),
            _ => None,
        }
    }
}

impl NodePattern {
    pub fn named(variable: &str) -> NodePattern {
        NodePattern { variable: Some(variable.into()), ..NodePattern::default() }
    }
}

impl Pattern {
    pub fn of(start: NodePattern) -> Pattern {
        Pattern { start, ..Pattern::default() }
    }

    /// Its own selector, or the one that a recursive pattern in it amounts to.
    pub fn selector(&self) -> Option<Shortest> {
        let inner = |hop: &Hop| match &hop.segment {
            Segment::Relationship(link) => link.length.and(link.recursion.mode.selector()),
            Segment::Quantified { .. } => None,
        };
        self.shortest.or_else(|| self.hops.iter().find_map(inner))
    }

    pub fn then(mut self, relationship: RelationshipPattern, node: NodePattern) -> Pattern {
        self.hops.push(Hop { segment: Segment::Relationship(relationship), node });
        self
    }
}

impl LabelExpr {
    /// The label and relationship type that no generated element has.
    pub const ABSENT: &str = "Absent";

    /// `:A:B`, if there are any names.
    pub fn all(names: impl IntoIterator<Item = String>) -> Option<LabelExpr> {
        let names = names.into_iter().map(LabelExpr::Name);
        names.reduce(|left, right| LabelExpr::And(Box::new(left), Box::new(right)))
    }

    /// The names, if this is only names joined by `And`.
    pub fn conjunction(&self) -> Option<Vec<&str>> {
        match self {
            LabelExpr::Name(name) => Some(vec![name]),
            LabelExpr::And(left, right) => {
                Some([left.conjunction()?, right.conjunction()?].concat())
            }
            _ => None,
        }
    }
}
