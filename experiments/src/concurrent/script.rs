//! A case of several clients, as its setup, their transactions and the effects among them.

use std::collections::{BTreeMap, HashSet};

use gdbfuzz_case::{Case, Control, Pacing, Statement, Step, Strike, Transaction};

use super::operation::Operation;
use crate::script::{Flaw, statement};

const MOST_CLIENTS: usize = 64;

pub struct Script<'a> {
    pub steps: &'a [Step],
    /// The place of `-CLIENTS`. The steps before it are the setup, and the last one is `-HEAL`.
    pub start: usize,
    pub pacing: Pacing,
    pub replicas: u8,
    pub setup: Vec<Operation>,
    /// The names of their connections.
    pub clients: Vec<&'a str>,
    /// In the order in which the case begins them.
    pub transactions: Vec<Planned<'a>>,
    /// Each with its place.
    pub strikes: Vec<(usize, Strike)>,
}

pub struct Planned<'a> {
    pub client: usize,
    pub requests: Vec<Request<'a>>,
}

pub struct Request<'a> {
    pub place: usize,
    pub statement: &'a Statement,
    /// `None` if it begins or ends the transaction.
    pub operation: Option<Operation>,
}

impl Request<'_> {
    pub fn action(&self) -> Option<Transaction> {
        Transaction::of(&self.statement.text)
    }
}

impl<'a> Script<'a> {
    pub fn read(case: &'a Case) -> Result<Script<'a>, Flaw> {
        let steps = &case.steps[..];
        let start = steps.iter().enumerate().find_map(|(at, step)| Some((at, step.pacing()?)));
        let (start, pacing) = start.ok_or((0, "the case has no -CLIENTS".into()))?;
        if steps.last() != Some(&Control::Heal.into()) {
            return Err((start, "a case with -CLIENTS ends with -HEAL".into()));
        }
        let (replicas, setup, clients, transactions, strikes) = Default::default();
        let mut script =
            Script { steps, start, pacing, replicas, setup, clients, transactions, strikes };
        for (at, step) in steps[..start].iter().enumerate() {
            match (step, statement(step).and_then(Operation::of)) {
                (Step::Control(Control::Replicas(count)), _) if at == 0 => script.replicas = *count,
                (_, Some(operation)) => script.setup.push(operation),
                _ => {
                    return Err((
                        at,
                        "the setup of clients has only statements with an -OPERATION".into(),
                    ));
                }
            }
        }
        script.read_clients()?;
        Ok(script)
    }

    fn read_clients(&mut self) -> Result<(), Flaw> {
        // By its client, the transaction that is open.
        let (mut open, mut values) = (BTreeMap::new(), HashSet::new());
        for (place, step) in self.steps.iter().enumerate().take(self.heal()).skip(self.start + 1) {
            let flaw = |why: &str| Err((place, why.to_string()));
            if let Step::Control(Control::Effect(strike)) = step {
                if strike.node.0 > self.replicas {
                    return flaw("the case needs -REPLICAS, as its first step, for this node");
                }
                self.strikes.push((place, *strike));
                continue;
            }
            let Some(statement @ Statement { connection: Some(name), .. }) = statement(step) else {
                return flaw(
                    "after -CLIENTS there are only effects, and statements with a -CONNECTION",
                );
            };
            let client =
                self.clients.iter().position(|it| it == name).unwrap_or(self.clients.len());
            if client == MOST_CLIENTS {
                return flaw("there are more than 64 clients");
            }
            self.clients.extend((client == self.clients.len()).then_some(name.as_str()));
            let request = Request { place, statement, operation: Operation::of(statement) };
            let (was_open, next) = (open.get(&client).copied(), self.transactions.len());
            match (&request.operation, request.action(), was_open) {
                (None, Some(Transaction::Begin | Transaction::BeginReadOnly), None) => {
                    open.insert(client, next);
                }
                (None, Some(Transaction::Commit | Transaction::Rollback), Some(_)) => {
                    open.remove(&client);
                }
                (Some(operation), None, _) => {
                    if !self.setup.iter().any(|setup| operation.is_served_by(setup)) {
                        return flaw("the setup lacks what this operation needs");
                    } else if operation
                        .value()
                        .is_some_and(|value| value <= 0 || !values.insert(value))
                    {
                        return flaw("each operation needs a value of its own, above 0");
                    }
                }
                _ => {
                    return flaw(
                        "this has no -OPERATION, and neither begins nor ends a transaction",
                    );
                }
            }
            match was_open {
                Some(transaction) => self.transactions[transaction].requests.push(request),
                None => self.transactions.push(Planned { client, requests: vec![request] }),
            }
        }
        match open.into_values().next() {
            Some(at) => Err((
                self.transactions[at].requests[0].place,
                "this transaction is still open at -HEAL".into(),
            )),
            None => Ok(()),
        }
    }

    pub fn heal(&self) -> usize {
        self.steps.len() - 1
    }
}
