//! Keeps a script to Gremlin. The server would run any Groovy, and a file may come from anyone.
//!
//! A script may hold literals, lists, maps, variables of its own, arithmetic, plain `for` loops, and
//! calls by the names listed here.
//! That leaves out closures, interpolation, subscripts, properties and computed names, which are
//! Groovy's ways to reach a method without naming it. This is wider than gdbfuzz's own grammar, so
//! that steps which the evaluator lacks can still be watched for errors.

use std::sync::LazyLock;

use regex::Regex;

/// Left out on purpose: `io`, `program`, `withComputer`, and whatever opens or configures.
const METHODS: &str = "\
    E V addE addV aggregate all and any as asDate asString barrier both bothE bothV branch by cap \
    choose coalesce coin combine concat conjoin constant count cyclicPath dateAdd dateDiff dedup \
    difference disjunct drop element elementMap emit fail filter flatMap fold format from group \
    groupCount has hasId hasKey hasLabel hasNot hasValue id identity in inE inV index inject \
    intersect is key lTrim label length limit local loops map match math max mean merge mergeE \
    mergeV min none not option optional or order otherV out outE outV path product project \
    properties property propertyMap rTrim range repeat replace reverse sack sample select \
    sideEffect simplePath skip split store substring sum tail times to toE toLower toUpper toV \
    tree trim unfold union until value valueMap values where with withBulk withPath withSack \
    withSideEffect withStrategies withoutStrategies instance \
    explain hasNext iterate next profile toBulkSet toList toSet tryNext \
    between containing endingWith eq gt gte inside lt lte negate neq notContaining notEndingWith \
    notRegex notStartingWith outside regex startingWith within without \
    addEdge addVertex commit edges remove rollback traversal tx vertices \
    addKey addIndexKey asParameter awaitGraphIndexStatus awaitRelationIndexStatus \
    buildCompositeIndex buildEdgeIndex buildIndex buildMixedIndex buildPropertyIndex cardinality \
    changeName dataType directed getEdgeLabel getGraphIndex getIndexStatus getOrCreateEdgeLabel \
    getOrCreatePropertyKey getOrCreateVertexLabel getPropertyKey getRelationIndex getRelationType \
    getVertexLabel indexOnly make makeEdgeLabel makePropertyKey makeVertexLabel multiplicity \
    openManagement printSchema setConsistency signature status unidirected unique updateIndex \
    box circle datetime fromString get isPresent point size toString";
/// JanusGraph's predicates, such as `textContainsPrefix` and `geoWithin`.
const PREDICATES: &str = r"^(?:text|geo)[A-Z][A-Za-z]+$";
const CLASSES: &str = "\
    __ Boolean Byte Cardinality Character Column ConsistencyModifier Date Direction Double Edge \
    Float Geo Geoshape Integer Long ManagementSystem Mapping Merge Multiplicity Object Operator \
    Order P Pick Pop SchemaAction SchemaStatus Scope Short String T Text TextP UUID Vertex \
    VertexProperty WithOptions";
/// With every word in capitals, what may stand without a call, alone or after a dot.
const CONSTANTS: &str = "\
    Cardinality NaN addAll all any asc assign class desc div false first from global id key keys \
    label last list local max min minus mixed mult none null onCreate onMatch set shuffle single \
    sum to tokens true value values";

const TOKEN: &str = r#"(?x)^(?:
    (?<space>[\x20\t\r\n]+)
  | (?<literal>'(?:[^'\\\r\n]|\\[^\r\n])*' | "(?:[^"\\$\r\n]|\\[^\r\n])*"
      | \[:\] | 0x[0-9a-fA-F]+L? | [0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?[dDfFgGiIlL]?)
  | (?<class>(?:org(?:\.[a-z]+)+\.)?[A-Z][A-Za-z]+Strategy\b
      | org\.janusgraph\.core\.Cardinality\b | java\.(?:lang\.String|util\.(?:Date|UUID))\b)
  | (?<cast>\((?:byte|char|double|float|int|long|short)\))
  | (?<conversion>as\x20(?:byte|char|double|float|int|long|short)\b)
  | (?<constructor>new\x20(?:BigDecimal|BigInteger|Date|UUID)\b)
  | (?<def>(?:def|int|long|Edge|EdgeLabel|JanusGraphManagement|PropertyKey|String|Vertex|VertexLabel)
      \x20)
  | (?<loop>for\x20\([a-z]\x20in\x20)
  | (?<operator>\.\. | == | [%*] | \?\x20null\x20:)
  | (?<word>[A-Za-z_][A-Za-z0-9_]*)
  | (?<mark>[(){}\[\],.;=:+-])
)"#;
/// Groovy 2 reads these as the quote, backslash, dollar or line end itself, wherever they stand.
const HIDDEN_MARK: &str = r"(?i)\\u+00(?:0a|0d|22|24|27|5c)";

#[derive(Debug, thiserror::Error)]
#[error(
    "gdbfuzz did not send it, as {0:?} is not plain Gremlin and a script can run any code: \
     if you trust the file, pass --allow-groovy"
)]
pub(super) struct Unsafe(String);

/// What the tokens so far end in, which decides what may follow.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Statement,
    /// An opening bracket, a comma, a sign or a cast.
    Operator,
    Operand,
    Dot,
    Method,
    /// The variable that is about to be assigned.
    Target,
    /// The head of a loop, which only its block may follow.
    Head,
}

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

pub(super) fn admit(script: &str) -> Result<(), Unsafe> {
    static PATTERNS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [TOKEN, HIDDEN_MARK].map(|it| Regex::new(it).expect("a fixed pattern")));
    let [token, hidden_mark] = &*PATTERNS;
    let refusal = |rest: &str| Unsafe(rest.chars().take(24).collect());
    if let Some(found) = hidden_mark.find(script) {
        return Err(refusal(found.as_str()));
    }
    let mut scan = Scan {
        variables: vec!["g", "graph"],
        after: After::Statement,
        depth: 0,
        is_in_head: false,
        blocks: 0,
    };
    let mut rest = script;
    while !rest.is_empty() {
        let found = token.captures(rest).ok_or_else(|| refusal(rest))?;
        let kind = token.capture_names().flatten().find(|name| found.name(name).is_some());
        let (text, next) = rest.split_at(found.get_match().end());
        scan.after =
            scan.take(kind.unwrap_or_default(), text, next).ok_or_else(|| refusal(rest))?;
        rest = next;
    }
    Ok(())
}

struct Scan<'a> {
    variables: Vec<&'a str>,
    after: After,
    depth: usize,
    is_in_head: bool,
    blocks: usize,
}

impl<'a> Scan<'a> {
    /// Two operands never meet: Groovy would take one for the name of a method.
    fn take(&mut self, kind: &str, text: &'a str, next: &str) -> Option<After> {
        use After::*;
        let next = next.trim_start_matches([' ', '\t']);
        let starts_line =
            || self.depth == 0 && text.contains('\n') && next.starts_with(char::is_alphabetic);
        Some(match (self.after, kind, text) {
            (Operand, "space", _) if starts_line() => Statement,
            (after, "space", _) => after,
            (Statement, "def", _) => Statement,
            (Operator, "def", _) => Operand,
            (Statement | Operator, "literal" | "class", _) | (Operand, "conversion", _) => Operand,
            (Statement | Operator, "cast", _) => Operator,
            (Statement | Operator, "constructor", _) if next.starts_with('(') => Method,
            (Statement | Operator | Dot, "word", _) => return self.word(text, next),
            (Statement | Operator | Method, _, "(") | (Statement | Operator, _, "[") => {
                self.depth += 1;
                Operator
            }
            (Statement, "loop", _) if self.depth == 0 => {
                self.variables.extend(text.split(['(', ' ']).nth(2));
                (self.depth, self.is_in_head) = (1, true);
                Operator
            }
            (Operand, _, ")") if self.is_in_head && self.depth == 1 => {
                (self.depth, self.is_in_head) = (0, false);
                Head
            }
            (Head, _, "{") => {
                self.blocks += 1;
                Statement
            }
            (Operand | Statement, _, "}") if self.depth == 0 => {
                self.blocks = self.blocks.checked_sub(1)?;
                Statement
            }
            (Operand, "operator", _) => Operator,
            (Operand | Operator, _, ")" | "]") => {
                self.depth = self.depth.checked_sub(1)?;
                Operand
            }
            (Operand, _, ".") => Dot,
            (Operand | Statement, _, ";") => Statement,
            (Operand, _, "," | ":") | (Target, _, "=") => Operator,
            (Statement | Operator | Operand, _, "-" | "+") => Operator,
            _ => return None,
        })
    }

    fn word(&mut self, word: &'a str, next: &str) -> Option<After> {
        static PREDICATE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(PREDICATES).expect("a fixed pattern"));
        let is_member = self.after == After::Dot;
        let is_variable = !is_member && self.variables.contains(&word);
        if next.starts_with('(') {
            // With arguments, `call` is the step that reaches services.
            let starts_waiting = word == "call" && next.starts_with("()");
            let is_listed = lists(METHODS, word) || PREDICATE.is_match(word) || starts_waiting;
            return (is_listed && !is_variable).then_some(After::Method);
        }
        if self.after == After::Statement && next.starts_with('=') {
            self.variables.push(word);
            return (!lists("java org", word)).then_some(After::Target);
        }
        let is_constant = lists(CONSTANTS, word) || !word.contains(char::is_lowercase);
        let is_map_key = self.depth > 0 && next.starts_with(':');
        let is_named = !is_member && (lists(CLASSES, word) || is_map_key);
        (is_variable || is_constant || is_named).then_some(After::Operand)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reproducers_are_admitted() {
        for script in [
            "g.V().hasLabel('A').has('p', not(gte(new Date(-5L)))).property(single, 'q', (byte) -3)",
            r#"g.addV('A').property('s', "a\$b\\").property('t', 'it\'s ${x} \u00e9').next()"#,
            "x = g.V().id().next(); g.V().has(T.id, x).or(__.out(), has('n', Long.MAX_VALUE)).count()",
            "def m = graph.openManagement()\nm.makePropertyKey('p').dataType(String.class).make()",
            "m=graph.openManagement();m.updateIndex(m.getGraphIndex('i'),SchemaAction.REINDEX).get()",
            "ManagementSystem.awaitGraphIndexStatus(graph, 'i').status(ENABLED).call()",
            "g.withoutStrategies(org.janusgraph.a.JanusGraphStepStrategy, CountStrategy).V()",
            "g.V()\n  .has('s', textContainsPrefix('a')).\n  order().by('n', desc)",
            "g.inject([1, 2.5e-3d], [name: 'x' as char, (T.label): 'A']).unfold();",
            "for (n in 0L..9L) { g.addV('A').property('f', n % 3L == 0L ? null : n * 0.25d).iterate() }",
            "g.mergeE([(Direction.from): 1, (Direction.to): 2]).option(Merge.onMatch, [:])",
        ] {
            assert!(admit(script).is_ok(), "{script}: {:?}", admit(script));
        }
    }

    #[test]
    fn other_groovy_is_refused() {
        for script in [
            "'true'.execute()",
            "System.exit(0)",
            "new File('x').text",
            "evaluate('1')",
            "'evaluate'('1')",
            "g.'getClass'()",
            "g.V() getClass()",
            "g.inject(1) 'getClass' 1",
            "g['class']",
            "g.class.classLoader",
            "g.properties",
            "g.metaClass = 1",
            "g.\nlabel = 1",
            "g.V().map { it }",
            "for (n in g.V()) { g.V().map { it } }",
            "for (n in g.V().map() { 1 }) { 1 }",
            "for (n in [1]) { 1 } { 2 }",
            "g?['class']",
            "g.V()*.getClass()",
            r#"g.inject("${1}")"#,
            r"g.inject('\u0027 + evaluate(\u00271\u0027) + \u0027')",
            "g.inject('''a' + 'b''')",
            "g.inject(/a/)",
            "g.inject(System::exit)",
            "g.inject(System.&exit)",
            "g.io('x').write()",
            "g.call('x')",
            "commit = g; commit('x')",
            "x = binding",
            "import java.io.File",
            "@Grab('x') def y = 1",
            "graph.openManagement().set('a', 'b')",
            "g.inject(1) // \u{2028}",
            "['x'] as File",
            "(File) ['x']",
        ] {
            assert!(admit(script).is_err(), "{script}");
        }
    }
}
