//! A query's shape: its text with literals, parameters and names masked.

use gdbfuzz_language::stable_hash;

use crate::ast::*;

const MASK: &str = "x";

/// A hash of the shape, the same on every machine and build.
pub fn shape(query: &Query) -> u64 {
    let mut masked = query.clone();
    masked.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && expr.is_constant()
        {
            *expr = Expr::NULL;
        }
    });
    rename(&mut masked, &mut |_, name| MASK.clone_into(name));
    stable_hash(&masked.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse_query;

    fn of(text: &str) -> u64 {
        shape(&parse_query(text).unwrap())
    }

    #[test]
    fn names_and_values_make_no_difference() {
        let first = of("MATCH (n:A) WHERE n.p IN [1, 2] RETURN n.k AS a");
        assert_eq!(first, of("MATCH (m:B) WHERE m.q IN $list RETURN m.p AS b"));
        assert_eq!(first, of("MATCH (m:B) WHERE m.q IN [date('2020-01-01')] RETURN m.p AS b"));
    }

    #[test]
    fn an_operator_makes_a_difference() {
        assert_ne!(of("MATCH (n) RETURN n.p < 1"), of("MATCH (n) RETURN n.p > 1"));
    }
}
