//! Finds sanitizer, assertion and panic reports in a server's log.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

use crate::Crash;

const TAIL_LINES: usize = 25;
const LINE_BYTES: usize = 2000;
const REPORT_LINES: usize = 200;

/// How each kind of report begins. The groups `what` and `detail` make its message, and `place`
/// stands in for a function where no stack follows. All are anchored, since a log quotes queries.
const OPENINGS: &[&str] = &[
    // AddressSanitizer and its kin
    r"^(?:==\d+==\s*)?(?:ERROR|WARNING): (?<what>\w+Sanitizer: .+?)(?: on (?:unknown )?(?:address|0x).*| \(p[ci].*|:? (?:memory ranges|0x).*)?$",
    // UndefinedBehaviorSanitizer
    r"^(?:\S*/)?(?<place>[^\s/:]+):\d+:\d+: (?<what>runtime error: .*)$",
    // assert() of glibc and macOS
    r"^\S+: \S+:\d+: (?:.*?(?<place>[\w:~]+)(?:\(.*)?: )(?<what>Assertion .* failed)\.$",
    r"^(?<what>Assertion failed: .*), function (?<place>\w+), file .*$",
    // C++ and glibc's allocator
    r"^(?<what>terminate called after throwing .*|\*\*\* stack smashing detected|double free or corruption|(?:free|malloc|realloc)\(\): .*)",
    // Rust
    r"^thread '.*'(?: \(\d+\))? (?<what>panicked) at (?:\S*/)?(?<place>[^\s/:]+):\d+:\d+:\n(?<detail>.*)$",
    r"^thread '.*'(?: \(\d+\))? has (?<what>overflowed its stack)$",
    r"^(?<what>memory allocation) of \d+ bytes (?<detail>failed)$",
    // Java
    r#"^(?:Exception in thread ".*" |Caused by: |Terminating due to )?(?<what>java\.lang\.(?:Assertion|OutOfMemory)Error.*)$"#,
    r"^# (?<what>A fatal error has been detected by the Java Runtime Environment)",
    // PostgreSQL
    r"^LOG:  [a-z ]+ \(PID \d+\) was (?<what>terminated by signal (?:[4-8]|11): .*)$",
    r"^(?<what>PANIC:  .*)$",
    r#"^TRAP: (?<what>failed Assert.*), File: "(?:\S*/)?(?<place>[^"]+)".*$"#,
    // Redis, and its modules
    r"^\d+:\w [^#\n]*# ==> (?:\S*/)?(?<place>[^\s/:]+):\d+ (?<what>'.*' is not true)$",
    r"^\d+:\w [^#\n]*# (?<what>Guru Meditation: [^#\n]*?)(?: \d+ bytes!)?(?: #.*)?$",
    r"^\d+:\w [^#\n]*# Redis \S+ (?<what>crashed by signal: \d+)",
];

/// A function's name in a stack frame of a sanitizer, Redis, Rust or Java.
const FRAMES: &[&str] = &[
    r"^\s+#\d+ (?:0x\w+ in )?([A-Za-z_][\w:~]*)",
    r"^(?:\S+/)?(?:[^l/\s]|l[^i])[^/\s]*\.so\((\w+)\+0x",
    r"^\s+\d+: ([<A-Za-z_].*)$",
    r"^\s+at ([\w.$]+)\(",
];

/// Frames of the runtime, which every crash of a kind shares.
const RUNTIME: &str = r"^(?:__|<?(?:std|core|alloc)::|<[^:]* as |rust_|java\.|operator$|(?:[mc]|re)alloc$|(?:free|abort|raise)$|(?:mem|str)[a-z]+$|_?(?:RedisModule|RM)_)";

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).multi_line(true).crlf(true).build().expect("a fixed pattern")
}

/// Every report in `log`, in order.
pub(super) fn faults(log: &str) -> Vec<Crash> {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| OPENINGS.iter().copied().map(compile).collect());
    if log.is_empty() {
        return Vec::new();
    }
    let openings = PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(log));
    let openings = openings.sorted_by_key(|opening| opening.get_match().start()).collect_vec();
    let ends = openings.iter().skip(1).map(|next| next.get_match().start()).chain([log.len()]);
    let reports = openings.iter().zip(ends).map(|(opening, end)| {
        let report = &log[opening.get_match().start()..end];
        let parts = ["what", "detail"].into_iter().filter_map(|name| opening.name(name));
        let place = opening.name("place").map(|place| place.as_str().to_owned());
        Crash {
            message: parts.map(|part| part.as_str()).join(": "),
            function: functions(report).next().map(String::from).or(place),
            log: report.lines().take(REPORT_LINES).join("\n"),
            outside: false,
        }
    });
    reports.unique_by(|crash| (crash.message.clone(), crash.function.clone())).collect()
}

/// The first report explains a death: a failed assertion is followed by the signal of its abort.
pub(super) fn crash(log: &str, summary: String, outside: bool) -> Crash {
    let reports = faults(log);
    let Some(first) = reports.first() else {
        return Crash { message: summary, function: None, log: tail(log), outside };
    };
    Crash {
        message: first.message.clone(),
        function: reports.iter().find_map(|report| report.function.clone()),
        log: reports.iter().map(|report| &report.log).chain([&summary]).join("\n"),
        outside: false,
    }
}

pub(super) fn tail(log: &str) -> String {
    log.lines()
        .tail(TAIL_LINES)
        .map(|line| &line[..line.floor_char_boundary(LINE_BYTES)])
        .join("\n")
}

impl Crash {
    /// The engine's functions that led to the one which crashed, the innermost first.
    pub fn callers(&self) -> impl Iterator<Item = &str> {
        functions(&self.log).skip(1)
    }
}

fn functions(report: &str) -> impl Iterator<Item = &str> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| compile(&FRAMES.join("|")));
    static IS_RUNTIME: LazyLock<Regex> = LazyLock::new(|| compile(RUNTIME));
    // Redis prints every thread's stack, and stars the one that crashed.
    static STARRED: LazyLock<Regex> = LazyLock::new(|| compile(r"^\d+ .* \*\n(?:.+\n)*"));
    let stack = STARRED.find(report).map_or(report, |stack| stack.as_str());
    let frames = FRAME.captures_iter(stack);
    let names = frames.filter_map(|frame| Some(frame.iter().skip(1).flatten().next()?.as_str()));
    names.filter(|name| !IS_RUNTIME.is_match(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summarise(log: &str) -> (String, Option<String>) {
        let crash = crash(log, "exited".into(), false);
        (crash.message, crash.function)
    }

    #[test]
    fn a_redis_crash_names_the_module_function_of_the_starred_thread() {
        let log = "\
7:M 01 Jan 2026 10:00:00.000 # Redis 8.8.0 crashed by signal: 11, si_code: 1

8 thread-pool-0
/m/graph.so(Idle+0x1)[0x7f]

9 thread-pool-1 *
/lib/libc.so.6(strcmp_avx2+0x3c)[0x7f]
/m/graph.so(+0x32899f)[0x7f]
/m/graph.so(Schema_Find+0x8f)[0x7f]
";
        assert_eq!(summarise(log), ("crashed by signal: 11".into(), Some("Schema_Find".into())));
    }

    #[test]
    fn a_rust_panic_keeps_its_message_and_drops_its_line() {
        let log = "\
thread 'main' (12) panicked at /src/engine/filter.rs:10:5:
index out of bounds
stack backtrace:
   0: __rustc::rust_begin_unwind
   1: core::panicking::panic_fmt
   2: engine::filter::evaluate
";
        let function = Some("engine::filter::evaluate".into());
        assert_eq!(summarise(log), ("panicked: index out of bounds".into(), function));
    }

    #[test]
    fn a_java_assertion_names_its_method() {
        let log = "java.lang.AssertionError: no\n\tat org.db.Pipe.next(Pipe.java:3)\n";
        let function = Some("org.db.Pipe.next".into());
        assert_eq!(summarise(log), ("java.lang.AssertionError: no".into(), function));
    }

    #[test]
    fn a_quoted_query_is_no_report() {
        let log = "INFO ran RETURN 'ERROR: AddressSanitizer: x', 'java.lang.AssertionError'\n";
        assert_eq!(faults(log), []);
        assert_eq!(summarise(log), ("exited".into(), None));
    }
}
