//! The verdict of `check` on one statement.

use indicatif::HumanCount;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::text::count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Judgement {
    Right,
    Wrong,
    Differs,
    #[strum(to_string = "not judged")]
    NotJudged,
}

impl Judgement {
    pub const ALL: [Judgement; 4] =
        [Judgement::Right, Judgement::Wrong, Judgement::Differs, Judgement::NotJudged];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Judged {
    pub file: String,
    /// 0 stands for the graph that a setup leaves.
    pub line: usize,
    pub statement: String,
    pub judgement: Judgement,
    pub checks: usize,
    /// The verdict in words, and then the evidence.
    pub verdict: String,
    /// The ids of the findings that it was reduced to.
    pub findings: Vec<String>,
}

impl Judged {
    pub fn place(&self) -> String {
        if self.line == 0 { self.file.clone() } else { format!("{}:{}", self.file, self.line) }
    }

    pub fn headline(&self) -> &str {
        self.verdict.lines().next().unwrap_or_default()
    }
}

/// Such as "5 statements: 3 right, 1 wrong, 0 differ, 1 not judged".
pub fn judgements<'a>(rows: impl IntoIterator<Item = &'a Judged>) -> String {
    let rows = rows.into_iter().collect_vec();
    let counts = Judgement::ALL.map(|judgement| {
        let number = rows.iter().filter(|row| row.judgement == judgement).count() as u64;
        match judgement {
            Judgement::Differs if number != 1 => format!("{} differ", HumanCount(number)),
            _ => format!("{} {judgement}", HumanCount(number)),
        }
    });
    format!("{}: {}", count(rows.len(), "statement"), counts.join(", "))
}
