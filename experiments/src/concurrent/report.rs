//! An anomaly as a violation: who did what and when, and the cases that may show it with less.

use std::collections::BTreeSet;

use gdbfuzz_case::{Control, Mismatch, Pacing, Relation, Step};
use gdbfuzz_connectors::AnyDialect;
use gdbfuzz_replay::{Moment, Symptom, Violation};
use itertools::Itertools;

use super::conductor::Conductor;
use super::history::{Exchange, Tick};
use super::judge::{Anomaly, name};
use super::operation::Operation;
use super::script::Script;
use super::spelling::Spelling;
use crate::effects::{self, Harm};
use crate::script::statement;

/// A timeline and a row of it have at most so many.
const MOST_TRANSACTIONS: usize = 12;
const MOST_CHARACTERS: usize = 160;

pub struct Report<'r, 'a, 'n> {
    pub script: &'r Script<'a>,
    pub conductor: &'r Conductor<'a, 'n>,
    pub dialect: &'r AnyDialect,
}

/// The cause of a violation that lies in no one answer.
pub fn wrong_data() -> Symptom {
    let (left, right, only_left, only_right) = Default::default();
    let relation = Relation::Equal("actual".into(), "expected".into());
    Symptom::Mismatch(Box::new(Mismatch { relation, left, right, only_left, only_right }))
}

impl Report<'_, '_, '_> {
    pub fn violation(&self, anomaly: Anomaly, promise: &str, cause: Symptom) -> Violation {
        let Anomaly { check, words, mut transactions, reasons } = anomaly;
        transactions = transactions.into_iter().unique().take(MOST_TRANSACTIONS).collect();
        let client = |at: &usize| {
            let planned = &self.script.transactions[*at];
            let client = self.script.clients[planned.client];
            format!(
                "{} is the transaction of {client} from step {}",
                name(*at),
                planned.requests[0].place + 1
            )
        };
        let names =
            (!transactions.is_empty()).then(|| transactions.iter().map(client).join("; ") + ".");
        // A fault of recovery is another one than a fault of isolation, though it looks the same.
        let after = if self.has_restarted() { " after a restart" } else { "" };
        Violation {
            check: check.into(),
            promise: promise.into(),
            summary: format!("{words}{after}"),
            detail: reasons.into_iter().chain(names).join("\n"),
            why: "Each value is written once, so what the clients saw shows who came before whom. \
                The timeline has what the named transactions sent, and what they were answered."
                .into(),
            cause,
            smaller: self.smaller(&transactions),
            timeline: self.timeline(&transactions),
            logs: Vec::new(),
        }
    }

    fn has_restarted(&self) -> bool {
        let mut landed = self.script.strikes.iter().take(self.conductor.landed.len());
        landed.any(|(_, strike)| effects::of(strike.kind).harm() == Harm::Ends)
    }

    fn timeline(&self, transactions: &[usize]) -> Vec<Moment> {
        let mut moments = self.conductor.moments.clone();
        for &at in transactions {
            let (planned, attempt) =
                (&self.script.transactions[at], &self.conductor.history.attempts[at]);
            for (request, exchange) in planned.requests.iter().zip(&attempt.exchanges) {
                let parameters = request.statement.parameters.iter();
                let given = parameters.map(|(name, value)| format!(", ${name} = {value}")).join("");
                let answer = match &exchange.answer {
                    Ok(rows) if rows.is_empty() => String::new(),
                    Ok(rows) => format!(
                        " gives {}",
                        rows.iter().map(|row| row.iter().join(" | ")).join("; ")
                    ),
                    Err(failure) => {
                        format!(" fails: {}", failure.message.lines().next().unwrap_or_default())
                    }
                };
                let mut text = format!("{}: {}{given}", name(at), request.statement.text);
                if exchange.answered > exchange.sent + 1 {
                    moments.push(Moment { at: exchange.time.start, text: text + " is sent" });
                    text = format!(
                        "{}: it{}",
                        name(at),
                        if answer.is_empty() { " is done" } else { "" }
                    );
                }
                let text = format!("{text}{answer:.MOST_CHARACTERS$}");
                moments.push(Moment { at: exchange.time.end, text });
            }
        }
        moments.sort_by_key(|moment| moment.at);
        moments
    }

    /// The named transactions, and then all on their keys, one step at a time in an order in which
    /// they were seen. That replays exactly, if the fault is no race inside a statement.
    fn smaller(&self, named: &[usize]) -> Vec<Vec<Step>> {
        let attempts = &self.conductor.history.attempts;
        let keys = BTreeSet::from_iter(
            named.iter().flat_map(|at| attempts[*at].operations()).flat_map(|it| it.keys()),
        );
        let shares_a_key = |at: &usize| {
            attempts[*at].operations().flat_map(|it| it.keys()).any(|it| keys.contains(it))
        };
        let near =
            Vec::from_iter((0..attempts.len()).filter(|at| named.contains(at) || shares_a_key(at)));
        let mut cases = Vec::new();
        for transactions in [named, &near] {
            cases.push(self.keeping(transactions, Pacing::Interleaved, |it| it.sent));
            cases.push(self.keeping(transactions, Pacing::Interleaved, |it| it.answered));
        }
        cases.push(self.keeping(&near, self.script.pacing, |it| it.sent));
        cases.insert(0, self.with_less_data(&cases[0]));
        let is_plainer = |steps: &Vec<Step>| {
            steps.len() < self.script.heal()
                || steps[..self.script.start] != self.script.steps[..self.script.start]
                || steps[self.script.start].pacing() != Some(self.script.pacing)
        };
        cases.into_iter().dedup().filter(is_plainer).collect()
    }

    /// The same steps, with a setup that makes no more nodes than they name.
    fn with_less_data(&self, steps: &[Step]) -> Vec<Step> {
        let operation = |step: &Step| statement(step).and_then(Operation::of);
        let named = steps.iter().filter_map(operation).flat_map(|it| it.keys().to_vec());
        let count = named
            .map(|key| if key < 0 { key.saturating_neg() } else { key.saturating_add(1) })
            .max()
            .unwrap_or(1);
        let spelling = Spelling { dialect: self.dialect, has_parameters: false };
        let with_less = |step: &Step| {
            let less = match operation(step)? {
                Operation::Lists(_) => Operation::Lists(count),
                Operation::Nodes(_) => Operation::Nodes(count),
                Operation::Ballast(all) => Operation::Ballast(count.min(all)),
                _ => return None,
            };
            spelling.statement(&less).map(Step::from)
        };
        steps.iter().map(|step| with_less(step).unwrap_or_else(|| step.clone())).collect()
    }

    fn keeping(
        &self,
        transactions: &[usize],
        pacing: Pacing,
        tick_of: fn(&Exchange) -> Tick,
    ) -> Vec<Step> {
        let mut places = self.conductor.landed.clone();
        for &at in transactions {
            let exchanges = &self.conductor.history.attempts[at].exchanges;
            for (sent, request) in self.script.transactions[at].requests.iter().enumerate() {
                // What was never sent stays beside the last statement that was.
                let exchange = exchanges.get(sent).or(exchanges.last());
                places.push((exchange.map_or(Tick::MAX, tick_of), request.place));
            }
        }
        let steps = places.into_iter().sorted().map(|(_, place)| self.script.steps[place].clone());
        let setup = self.script.steps[..self.script.start].iter().cloned();
        setup.chain([Control::Clients(pacing).into()]).chain(steps).collect()
    }
}
