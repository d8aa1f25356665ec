//! Sends a node the lookups of its indexes, and the checks of the query oracles.

use std::time::Instant;

use gdbfuzz_case::{Check, Failure, FailureKind, Results, Verdict, judge};
use gdbfuzz_connectors::Connection;
use gdbfuzz_replay::Symptom;

use super::{Halt, POLL, Run};
use crate::cluster::Node;
use crate::history::Event;
use crate::script::Probe;
use crate::snapshot::says;

type Slot = Option<Box<dyn Connection>>;

impl<'a> Run<'a> {
    pub(super) async fn probe(
        &self,
        node: &Node<'_>,
        probes: impl IntoIterator<Item = &'a Probe>,
    ) -> Result<(), Halt> {
        let mut slot = None;
        for probe in probes.into_iter().filter(|probe| probe.flaw.get().is_none()) {
            probe.step.inspect(|step| self.history.step.set(*step));
            let symptom = match self.ask_once_loaded(node, &probe.check, &mut slot).await {
                Ok(Verdict::Holds { .. }) => Ok(None),
                Ok(Verdict::Fails { mismatches, .. }) => {
                    Ok(mismatches.into_iter().next().map(|it| Symptom::Mismatch(Box::new(it))))
                }
                Ok(Verdict::Void(void)) => Err(void.to_string()),
                Err(failure) => match failure.kind {
                    FailureKind::Timeout | FailureKind::ConnectionLost => {
                        return Err(self.fail(node, failure, "drops a connection").await);
                    }
                    FailureKind::Internal if !says(&failure, self.script.profile.no_graph) => {
                        Ok(Some(Symptom::InternalError(failure)))
                    }
                    // Whether an expected error shows is up to the plan.
                    _ => Err(failure.to_string()),
                },
            };
            match symptom {
                Ok(Some(symptom)) if self.is_calm => drop(probe.flaw.set(symptom.normalized())),
                Err(why) if self.is_calm => drop(probe.flaw.set(why)),
                Ok(symptom) => self.history.record(node.name, Event::Probed { probe, symptom }),
                Err(_) => {}
            }
        }
        self.history.step.set(self.history.step.get().min(self.script.heal));
        Ok(())
    }

    /// A replica that has caught up may still load the primary's graph afresh.
    async fn ask_once_loaded(
        &self,
        node: &Node<'_>,
        check: &Check,
        slot: &mut Slot,
    ) -> Result<Verdict, Failure> {
        let began = Instant::now();
        loop {
            match self.ask(node, check, slot).await {
                Err(failure)
                    if says(&failure, self.script.profile.loading)
                        && began.elapsed() < self.patience =>
                {
                    tokio::time::sleep(POLL).await;
                }
                verdict => return verdict,
            }
        }
    }

    async fn ask(
        &self,
        node: &Node<'_>,
        check: &Check,
        slot: &mut Slot,
    ) -> Result<Verdict, Failure> {
        let is_new = slot.is_none();
        let mut connection = self.connection(node, slot).await?;
        if is_new {
            connection.await_indexes(self.patience).await?;
        }
        let mut results = Results::new();
        for each in check.statements() {
            let table =
                connection.execute(&each.text, &each.parameters, false, self.patience).await?;
            results.extend(each.name.clone().map(|name| (name, table.rows)));
        }
        *slot = Some(connection);
        Ok(judge(check, &results))
    }
}
