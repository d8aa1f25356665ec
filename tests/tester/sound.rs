//! On the reference evaluator, which makes every open choice from a seed, nothing is raised.

use std::collections::BTreeMap;
use std::path::Path;

use gdbfuzz_case::{Case, CaseFile, Header, Step};
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_cypher::{Cypher, Feature};
use gdbfuzz_oracles::{ORACLES, Oracle};
use gdbfuzz_planner::Plan;
use gdbfuzz_replay::{Alarm, Executor};
use itertools::Itertools;

use crate::planted::refereed;
use crate::{plan, verdicts};

/// A run of some oracles on the evaluator, under one dialect or against a second.
struct Campaign {
    header: Header,
    plan: Plan<Cypher>,
    executor: Executor,
    numbers: Box<dyn Iterator<Item = u64>>,
}

/// The evaluator under each built-in dialect of Cypher.
fn models() -> Vec<Target> {
    let standard = Target::parse("model", Settings::default()).unwrap();
    let models = standard.installable_versions().into_iter().chain([standard]);
    models.filter(|model| model.dialect().cypher().is_some()).collect()
}

impl Campaign {
    fn new(
        main: &Target,
        against: Option<&Target>,
        oracles: &[&'static Oracle],
        seed: u64,
    ) -> Self {
        let (engine, second) = (Some(main.to_string()), against.map(Target::to_string));
        Campaign {
            header: Header { engine, against: second, ..Header::default() },
            plan: plan(
                main.dialect().cypher().unwrap(),
                against.and_then(|it| it.dialect().cypher()),
                oracles.to_vec(),
                seed,
            ),
            executor: refereed(
                Executor::start(main, against, Default::default()).unwrap().unwrap(),
            ),
            numbers: Box::new(0..),
        }
    }

    /// One for each dialect, and one for each dialect against the standard one.
    fn for_each_dialect(oracles: &[&'static Oracle], seed: u64) -> Vec<Campaign> {
        let models = models();
        let pairs = [None, models.last()].into_iter().cartesian_product(&models).zip(seed..);
        pairs.map(|((against, main), seed)| Campaign::new(main, against, oracles, seed)).collect()
    }

    fn run_one(&mut self, tally: &mut Tally) {
        let case = self.plan.iteration(self.numbers.next().unwrap());
        let record = self.executor.run(&case).unwrap();
        for (oracle, _) in verdicts(&case, &record) {
            *tally.checks.entry(oracle.into()).or_default() += 1;
        }
        tally.false_alarms.extend(record.alarms.first().map(|alarm| self.save(case, alarm)));
    }

    /// Writes the case for `--replay`, without the other checks that only read.
    fn save(&self, mut case: Case, alarm: &Alarm) -> String {
        let source = match &case.steps[alarm.step] {
            Step::Check(check) => format!("{} {:?}", check.oracle, check.source),
            step => format!("{step:?}"),
        };
        let steps = case.steps.into_iter().enumerate().take(alarm.step + 1);
        let needed = steps.filter(|(at, step)| *at == alarm.step || !step.only_reads());
        case.steps = needed.map(|(_, step)| step).collect();
        let name = format!("false-alarm-{}-{}.test", self.plan.seed, case.name);
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let file = CaseFile { header: self.header.clone(), cases: vec![case] };
        std::fs::write(&path, file.to_string()).unwrap();
        format!("{}: {} in {source}", path.display(), alarm.symptom.name())
    }
}

#[derive(Default)]
struct Tally {
    /// Judged, by oracle.
    checks: BTreeMap<String, usize>,
    false_alarms: Vec<String>,
}

impl Tally {
    /// Runs the campaigns in turn until there are `total` checks, and `each` of every oracle.
    fn gather(mut campaigns: Vec<Campaign>, total: usize, each: usize) -> Tally {
        let oracles = campaigns.iter().flat_map(|it| it.plan.oracles.clone()).collect_vec();
        let mut tally = Tally::default();
        loop {
            let before = tally.total();
            campaigns.iter_mut().for_each(|campaign| campaign.run_one(&mut tally));
            assert!(tally.total() > before, "a whole round judged nothing");
            let fewest = oracles.iter().map(|it| tally.checks.get(it.name).unwrap_or(&0)).min();
            if tally.total() >= total && fewest >= Some(&each) {
                return tally;
            }
        }
    }

    fn total(&self) -> usize {
        self.checks.values().sum()
    }

    fn assert_silent(&self) {
        println!("{} judged checks: {:?}", self.total(), self.checks);
        assert!(self.false_alarms.is_empty(), "false alarms:\n{}", self.false_alarms.join("\n"));
    }
}

#[test]
fn every_oracle_is_silent_under_every_dialect() {
    let campaigns = Campaign::for_each_dialect(&ORACLES.iter().collect_vec(), 100);
    Tally::gather(campaigns, 10_000, 100).assert_silent();
}

fn is_silent_over_20_000_checks(oracle: &str) {
    let mut campaigns = Campaign::for_each_dialect(&[Oracle::named(oracle).unwrap()], 200);
    // Large graphs, few graphs and long queries would take most of the time. The other tests have them.
    for campaign in &mut campaigns {
        campaign.plan.without = [Feature::ManyRows].into();
        let plan = campaign.plan.clone();
        let is_quick = move |number: &u64| {
            let manner = &plan.ingredients(&[*number])[0].manner;
            ["many-graphs", "short-queries"].iter().all(|it| manner.contains(&it.to_string()))
        };
        campaign.numbers = Box::new((0..100_000).filter(is_quick));
    }
    Tally::gather(campaigns, 20_000, 20_000).assert_silent();
}

#[test]
fn partition_is_silent() {
    is_silent_over_20_000_checks("partition");
}

#[test]
fn empty_result_is_silent() {
    is_silent_over_20_000_checks("empty-result");
}

#[test]
fn non_empty_result_is_silent() {
    is_silent_over_20_000_checks("non-empty-result");
}

#[test]
fn refinement_is_silent() {
    is_silent_over_20_000_checks("refinement");
}

#[test]
#[ignore = "a benchmark: it takes about 20 minutes"]
fn benchmark_a_million_checks_raise_nothing() {
    let seed = std::env::var("GDBFUZZ_TEST_SEED").map_or(1000, |seed| seed.parse().unwrap());
    let campaigns = Campaign::for_each_dialect(&ORACLES.iter().collect_vec(), seed);
    Tally::gather(campaigns, 1_000_000, 20_000).assert_silent();
}
