/// What must hold between bags of rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    /// The same rows, each as often.
    Equal(Term, Term),
    /// Every row on the left is on the right, at least as often.
    Within(Term, Term),
    /// The same rows in the same order.
    Sequence(Term, Term),
    /// The rows ascend or descend by these columns, with null as the largest value. Neighbours
    /// whose values are not both numbers, strings, booleans or of one temporal type are not judged.
    Sorted(Term, Vec<SortKey>),
    /// The same graph, up to a renaming of its nodes. A row is either a node, `id, labels,
    /// properties, null`, or a relationship, `start id, type, properties, end id`. Labels are a
    /// list in any order.
    SameGraph(Term, Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortKey {
    /// Counted from 0.
    pub column: usize,
    pub descending: bool,
}

/// A bag of rows, made from a check's results and tables.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Named(String),
    /// All the rows of two or more terms.
    Sum(Vec<Term>),
    /// Each row once, with 1 and 1.0 as the same value.
    Distinct(Box<Term>),
    /// One row that holds the number of rows.
    Count(Box<Term>),
    /// The rows whose last column is true, without that column.
    True(Box<Term>),
    /// The other rows, without their last column.
    NotTrue(Box<Term>),
    /// Only these columns, counted from 0.
    Columns(Box<Term>, Vec<usize>),
}

impl Relation {
    pub fn is_of_graphs(&self) -> bool {
        matches!(self, Relation::SameGraph(..))
    }

    pub fn sides(&self) -> (&Term, Option<&Term>) {
        match self {
            Relation::Equal(left, right)
            | Relation::Within(left, right)
            | Relation::Sequence(left, right)
            | Relation::SameGraph(left, right) => (left, Some(right)),
            Relation::Sorted(rows, _) => (rows, None),
        }
    }

    /// Every term in it, at any depth.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let (left, right) = self.sides();
        left.terms().chain(right.into_iter().flat_map(Term::terms))
    }
}

impl Term {
    /// This term and every term in it, from left to right.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let term = pending.pop()?;
            match term {
                Term::Named(_) => {}
                Term::Sum(parts) => pending.extend(parts.iter().rev()),
                Term::Distinct(inner)
                | Term::Count(inner)
                | Term::True(inner)
                | Term::NotTrue(inner)
                | Term::Columns(inner, _) => pending.push(inner),
            }
            Some(term)
        })
    }
}

impl From<&str> for Term {
    fn from(name: &str) -> Term {
        Term::Named(name.into())
    }
}

/// Differences that the language or the engine's protocol allows, and that a check overlooks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tolerance {
    /// Lists compare as bags, as `collect` and `labels` promise no order.
    pub list_order: bool,
    /// 1 is 1.0 and 0.0 is -0.0, as DISTINCT, grouping, min and max may return either.
    pub number_form: bool,
    /// Floats are equal if they agree to this many significant digits. Those below 1 may differ
    /// by as much as 1 may.
    pub float_digits: Option<u8>,
}

impl Tolerance {
    /// Allows what either allows.
    pub fn or(self, other: Tolerance) -> Tolerance {
        Tolerance {
            list_order: self.list_order || other.list_order,
            number_form: self.number_form || other.number_form,
            float_digits: self.float_digits.into_iter().chain(other.float_digits).min(),
        }
    }
}
