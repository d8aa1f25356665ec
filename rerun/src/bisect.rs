//! `gdbfuzz bisect`: names the versions of an engine that have a fault.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use gdbfuzz_campaign::artifacts::{Artifacts, Folder};
use gdbfuzz_campaign::event::{CaseName, Event};
use gdbfuzz_campaign::exit::{Exit, Usage};
use gdbfuzz_campaign::releases;
use gdbfuzz_campaign::session::Session;
use gdbfuzz_campaign::targets::{EngineChoice, Targets};
use gdbfuzz_case::{Header, Input};
use gdbfuzz_connectors::{Settings, Target};
use gdbfuzz_findings::releases::findings_in;
use gdbfuzz_findings::text::count;
use gdbfuzz_replay::{Executor, Standing};
use itertools::Itertools;

use crate::Script;
use crate::halving::{self, Span, Trial};

pub struct Bisection {
    script: Script,
    builds: Vec<Target>,
    /// If the builds are an engine's releases, the places of those that are likeliest to have the fault.
    likely: Option<Vec<usize>>,
}

impl Bisection {
    /// With no `versions`, it takes every release in the engine's registry.
    pub fn read(
        path: &Path,
        engines: &EngineChoice,
        versions: &[String],
    ) -> anyhow::Result<Bisection> {
        let input = Input::read_allowing(path, &engines.settings.allowed)?;
        let recorded = input.header().engine;
        let (targets, mut builds) = builds_for(input.header(), path, engines, versions)?;
        let mut likely = None;
        if versions.is_empty() {
            let tested = builds.iter().rev().map(ToString::to_string).collect_vec();
            match targets.main.releases() {
                Ok(releases) if !releases.is_empty() => builds = releases,
                Ok(_) => {}
                Err(error) => {
                    eprintln!("Trying only the releases that gdbfuzz knows, as it {error}")
                }
            }
            let names =
                recorded.into_iter().chain(builds.last().map(ToString::to_string)).chain(tested);
            let place = |name: String| builds.iter().position(|it| it.to_string() == name);
            likely = Some(names.filter_map(place).collect());
        }
        let script = Script::new(path, input, targets.with_main(builds[0].clone()))?;
        Ok(Bisection { script, builds, likely })
    }

    /// It halves its way through the releases, but tries every build that the user has named.
    pub fn run(&self, session: &Session, output_dir: Option<&Path>) -> anyhow::Result<Exit> {
        let (artifacts, mut standings) = (Artifacts::new(output_dir)?, BTreeMap::new());
        let mut attempt = |at: usize| {
            if session.stop.is_cancelled() {
                return Trial::Untried;
            }
            let (standing, trial) = self.try_build(session, &artifacts, &self.builds[at]);
            standings.insert(at, standing);
            trial
        };
        let span = match &self.likely {
            Some(likely) => halving::span(self.builds.len(), likely, &mut attempt),
            None => {
                (0..self.builds.len()).for_each(|at| _ = attempt(at));
                None
            }
        };
        let names = self.builds.iter().map(ToString::to_string).collect_vec();
        let with = |wanted| {
            standings.iter().filter(|it| *it.1 == wanted).map(|it| &*names[*it.0]).collect()
        };
        let [bad, good, unjudged]: [Vec<&str>; 3] =
            [Standing::Fails, Standing::Passes, Standing::Unjudged].map(with);
        let exit = exit_of(&bad, &good, session);
        let span = span.filter(|_| !session.stop.is_cancelled());
        let text = match (exit, &span) {
            (_, Some(span)) if names.len() > 1 => span_text(span, &names, &standings),
            (Exit::Found, _) => format!("The fault is in {}.", bad.iter().format(", ")),
            (Exit::NothingNew, _) => "No version that gave a verdict has the fault.".into(),
            _ => "No verdict.".into(),
        };
        let first_bad = span.as_ref().map(|it| &*names[it.first_bad]);
        let passes = |at: &usize| standings[at] == Standing::Passes;
        let fixed_in = span.and_then(|it| it.fixed_in).filter(passes).map(|at| &*names[at]);
        let event = Event::BisectSummary { bad, good, unjudged, first_bad, fixed_in, exit };
        session.output.report(&event, &format!("\n{text}"));
        Ok(exit)
    }

    fn try_build(
        &self,
        session: &Session,
        artifacts: &Artifacts,
        build: &Target,
    ) -> (Standing, Trial) {
        let (targets, name) = (self.script.targets.with_main(build.clone()), build.to_string());
        let verdict = session.start_quietly(&targets).and_then(|executor| {
            let mut executor = executor.context("stopped")?;
            let case = CaseName::in_file(&self.script.path, &name);
            let mut folder = artifacts.open(&case, &executor, &session.output)?;
            let verdict = verdict(&mut executor, &self.script, &mut folder);
            folder.close(&targets).and(verdict)
        });
        let (standing, trial, word, detail) = match verdict {
            Ok((Standing::Fails, detail)) => (Standing::Fails, Trial::Bad, "has it", detail),
            Ok((Standing::Passes, detail)) => (Standing::Passes, Trial::Good, "passes", detail),
            Ok((_, detail)) => (Standing::Unjudged, Trial::Good, "no verdict", detail),
            Err(error) => (Standing::Unjudged, Trial::Untried, "no verdict", format!("{error:#}")),
        };
        let event = Event::Version { engine: &name, standing, detail: &detail };
        session.output.report(&event, format!("{name:24} {word:10} {detail}").trim_end());
        (standing, trial)
    }
}

fn span_text(span: &Span, names: &[String], standings: &BTreeMap<usize, Standing>) -> String {
    let passes = |at: usize| standings.get(&at) == Some(&Standing::Passes);
    let before = match span.first_bad.checked_sub(1) {
        None => "It is the oldest that gdbfuzz can start.".into(),
        Some(at) if passes(at) => format!("The one before it, {}, passes.", names[at]),
        Some(at) => format!("The one before it, {}, gives no verdict.", names[at]),
    };
    let after = match span.fixed_in {
        Some(at) if passes(at) => format!("It is fixed in {}.", names[at]),
        Some(at) => format!("From {} on there is no verdict.", names[at]),
        None => "No later release that starts here has fixed it.".into(),
    };
    format!("The first bad release is {}. {before} {after}", names[span.first_bad])
}

/// Tries each finding in a folder on each version, and writes into its report which have it.
pub fn of_findings(
    session: &Session,
    folder: &Path,
    engines: &EngineChoice,
    versions: &[String],
) -> anyhow::Result<Exit> {
    let mut findings = findings_in(folder)?;
    let (targets, builds) = builds_for(findings[0].file.header.clone(), folder, engines, versions)?;
    let engine = targets.main.engine_name();
    let is_for =
        |it: &String| it.split('@').next().is_some_and(|it| it.eq_ignore_ascii_case(engine));
    findings.retain(|finding| finding.file.header.engine.as_ref().is_none_or(is_for));
    let mut having = vec![Vec::new(); findings.len()];
    let [mut bad, mut good, mut unjudged] = Default::default();
    let names = builds.iter().map(ToString::to_string).collect_vec();
    for (build, name) in builds.into_iter().zip(&names).take_while(|_| !session.stop.is_cancelled())
    {
        let standings = releases::standings(session, &targets.with_main(build), &findings, None);
        let (standings, trouble) = match standings {
            Ok(standings) => (standings, None),
            Err(error) => (Vec::new(), Some(format!("{error:#}"))),
        };
        for ((finding, having), standing) in findings.iter().zip(&mut having).zip(&standings) {
            finding.record(name, *standing)?;
            having.extend((*standing == Standing::Fails).then_some(name));
        }
        let failing = standings.iter().filter(|it| **it == Standing::Fails).count();
        let detail = trouble
            .unwrap_or_else(|| format!("has {failing} of {}", count(findings.len(), "finding")));
        let standing = standings.into_iter().max().unwrap_or(Standing::Unjudged);
        let list: &mut Vec<&str> = match standing {
            Standing::Fails => &mut bad,
            Standing::Passes => &mut good,
            Standing::Unjudged => &mut unjudged,
        };
        list.push(name);
        let event = Event::Version { engine: name, standing, detail: &detail };
        session.output.report(&event, &format!("{name:24} {detail}"));
    }
    let mut lines = findings.iter().zip(having).map(|(finding, builds)| {
        let name = finding.folder.file_name().unwrap_or_default().to_string_lossy();
        format!("\n{name:32} {}", builds.iter().format(", "))
    });
    let exit = exit_of(&bad, &good, session);
    session.output.report(
        &Event::BisectSummary { bad, good, unjudged, first_bad: None, fixed_in: None, exit },
        &lines.join(""),
    );
    Ok(exit)
}

fn exit_of(bad: &[&str], good: &[&str], session: &Session) -> Exit {
    match (bad, good) {
        ([_, ..], _) => Exit::Found,
        (_, [_, ..]) if !session.stop.is_cancelled() => Exit::NothingNew,
        _ => Exit::Incomplete,
    }
}

/// The engines for a file with this header, and the builds to try.
fn builds_for(
    header: Header,
    path: &Path,
    engines: &EngineChoice,
    versions: &[String],
) -> anyhow::Result<(Targets, Vec<Target>)> {
    let Settings { url, launch, driver, .. } = &engines.settings;
    ensure!(
        url.is_none() && launch.is_none(),
        Usage("bisect starts each version itself, so it takes neither --url nor --launch".into())
    );
    ensure!(
        driver.is_none() || versions.is_empty(),
        Usage("a driver serves one version, so --driver takes no --versions".into())
    );
    // Only the engine's name matters here: the build that the case was recorded on may be gone.
    let engine = header.engine.as_ref().and_then(|it| it.split('@').next()).map(String::from);
    let targets = engines.targets(&Header { engine, ..header })?.for_files([path]);
    let builds = builds(&targets.main, versions)?;
    Ok((targets, builds))
}

/// The builds to try, of which there is at least one.
fn builds(main: &Target, versions: &[String]) -> anyhow::Result<Vec<Target>> {
    let (name, settings) = (main.engine_name(), main.settings_for_another_build());
    let named = |version: &String| {
        let version = version.trim();
        let is_whole = gdbfuzz_connectors::engine_names().iter().any(|engine| {
            version.split('@').next().is_some_and(|it| it.eq_ignore_ascii_case(engine))
        });
        Target::parse(
            &if is_whole { version.into() } else { format!("{name}@{version}") },
            settings.clone(),
        )
    };
    let mut builds: Vec<Target> = versions.iter().map(named).try_collect()?;
    if builds.is_empty() {
        builds = main.installable_versions();
    }
    if builds.is_empty() {
        builds.push(main.clone());
    }
    Ok(builds)
}

/// The verdict comes with the symptom, since an old version may fail the same case for another reason.
fn verdict(
    executor: &mut Executor,
    script: &Script,
    folder: &mut Folder,
) -> anyhow::Result<(Standing, String)> {
    let mut verdict =
        (Standing::Unjudged, "it refuses a statement, or a check is void".to_string());
    for (at, case) in script.cases_for(executor).iter().enumerate() {
        folder.add_case(case);
        match script.failures(executor, case)? {
            (suspects, _) if !suspects.is_empty() => {
                let evidence = suspects[0].isolated();
                folder.add_alarm(&evidence.step, &evidence.alarm);
                return Ok((Standing::Fails, suspects[0].alarm.symptom.normalized()));
            }
            // Further cases of a finding only say the same in other words, which an old version may lack.
            (_, Standing::Passes) if at == 0 => verdict = (Standing::Passes, String::new()),
            _ => {}
        }
    }
    Ok(verdict)
}
