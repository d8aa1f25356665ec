//! The Bolt client hands over each row as a hash map, so the order of the columns has to be read
//! from the statement. This works on tokens, since the statement may be outside gdbfuzz's grammar.

use std::sync::LazyLock;

use regex::{Match, Regex};

/// Comments, strings, quoted names, words with any sigil before them, and single characters.
const TOKEN: &str =
    r#"(?s)//[^\n]*|/\*.*?\*/|'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|(?:`[^`]*`)+|[.$:]?\w+|\S"#;

/// Sorts `names`, which are the keys of a row if there is one, as the statement lists them.
pub(super) fn column_order(text: &str, names: Option<Vec<String>>) -> Vec<String> {
    let listed = listed_names(text);
    let Some(mut names) = names else {
        return listed.into_iter().filter(|name| name != "*").collect();
    };
    // What `*` stands for comes first, by name.
    names.sort_by_cached_key(|name| (listed.iter().position(|it| it == name), name.clone()));
    names
}

fn is(token: &Match, words: &[&str]) -> bool {
    words.iter().any(|word| token.as_str().eq_ignore_ascii_case(word))
}

/// The items of the last RETURN that is not inside a subquery, or else of the last YIELD.
fn listed_names(text: &str) -> Vec<String> {
    let tokens = outer_tokens(text);
    let is_keyword = |at: usize, words: &[&str]| {
        is(&tokens[at], words) && (at == 0 || !is(&tokens[at - 1], &["AS", ",", "DISTINCT"]))
    };
    let last = |word| (0..tokens.len()).rfind(|at| is_keyword(*at, &[word]));
    let Some(mut start) = last("RETURN").or_else(|| last("YIELD")).map(|at| at + 1) else {
        return Vec::new();
    };
    start += usize::from(tokens.get(start).is_some_and(|token| is(token, &["DISTINCT"])));
    let endings = ["ORDER", "SKIP", "OFFSET", "LIMIT", "WHERE", ";"];
    let end = (start + 1..tokens.len()).find(|at| is_keyword(*at, &endings));
    let items = tokens[start..end.unwrap_or(tokens.len())].split(|token| token.as_str() == ",");
    let name = |item: &[Match]| match item {
        [.., keyword, alias] if is(keyword, &["AS"]) => Some(unquote(alias.as_str())),
        [variable] => Some(unquote(variable.as_str())),
        _ => Some(text[item.first()?.start()..item.last()?.end()].to_owned()),
    };
    items.filter_map(name).collect()
}

/// The tokens outside all brackets, with the outermost brackets themselves.
fn outer_tokens(text: &str) -> Vec<Match<'_>> {
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| Regex::new(TOKEN).expect("a fixed pattern"));
    let mut depth = 0_usize;
    let is_outer = |token: &Match| match token.as_str() {
        "(" | "[" | "{" => {
            depth += 1;
            depth == 1
        }
        ")" | "]" | "}" => {
            depth = depth.saturating_sub(1);
            depth == 0
        }
        other => depth == 0 && !other.starts_with("//") && !other.starts_with("/*"),
    };
    TOKENS.find_iter(text).filter(is_outer).collect()
}

fn unquote(name: &str) -> String {
    match name.strip_prefix('`').and_then(|name| name.strip_suffix('`')) {
        Some(inner) => inner.replace("``", "`"),
        None => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_follow_the_final_return() {
        for (text, expected) in [
            ("RETURN 1 AS z, 2 AS a ORDER BY a, z LIMIT 1", &["z", "a"][..]),
            ("match (n) return distinct n.limit, count( * ), n;", &["n.limit", "count( * )", "n"]),
            ("RETURN 'a, RETURN' AS `x, ``y`, [1, 2] // , b", &["x, `y", "[1, 2]"]),
            ("RETURN COUNT { RETURN 1 AS a } AS skip, 1 AS order", &["skip", "order"]),
            ("WITH 1 AS b, 2 AS c RETURN *, 3 AS a", &["b", "c", "a"]),
            ("SHOW INDEXES YIELD state, name WHERE name = 'a'", &["state", "name"]),
        ] {
            let names = expected.iter().rev().map(|name| name.to_string()).collect();
            assert_eq!(column_order(text, Some(names)), expected, "{text}");
        }
    }

    #[test]
    fn a_result_without_rows_still_has_columns() {
        assert_eq!(column_order("UNWIND [] AS x RETURN x AS b, x", None), ["b", "x"]);
        assert!(column_order("CREATE ()", None).is_empty());
    }

    #[test]
    fn any_part_of_a_statement_is_read_without_a_panic() {
        let text = "RETURN DISTINCT , é AS, ) `a` /* ' */ (\"\\\" AS LIMIT ; ` RETURN";
        let cuts = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
        for (from, to) in cuts().flat_map(|from| cuts().map(move |to| (from, to))) {
            let part = text.get(from..to).unwrap_or_default();
            assert_eq!(column_order(part, Some(vec!["a".into()])), ["a"]);
        }
    }
}
