//! The openCypher Technology Compatibility Kit, run on the reference evaluator.

mod example;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use example::{Example, Stop};
use gherkin::{Feature, GherkinEnv, Scenario, Step};
use itertools::Itertools;

/// These need procedures, the clock, or years beyond 262,000.
const PARTLY_MODELLED: [&str; 2] = ["clauses/call", "expressions/temporal"];

#[derive(Clone, Copy, Default)]
struct Tally {
    passed: usize,
    declined: usize,
    wrong: usize,
}

#[test]
#[ignore = "needs the openCypher TCK in GDBFUZZ_TCK_DIR"]
fn tck() {
    let root = std::env::var_os("GDBFUZZ_TCK_DIR").map(PathBuf::from);
    let root = root.expect("set GDBFUZZ_TCK_DIR to the folder that holds features/ and graphs/");
    let features = root.join("features");
    let mut areas: BTreeMap<String, Tally> = BTreeMap::new();
    for file in feature_files(&features) {
        let area = file.parent().unwrap().strip_prefix(&features).unwrap().iter();
        let tally = areas.entry(area.map(|part| part.to_string_lossy()).join("/")).or_default();
        // The gherkin crate refuses a scenario that opens with And. The keyword means nothing here.
        let text = std::fs::read_to_string(&file).unwrap().replace("\n    And ", "\n    Given ");
        let feature = Feature::parse(text, GherkinEnv::default())
            .unwrap_or_else(|error| panic!("{}: {error:?}", file.display()));
        for scenario in &feature.scenarios {
            for (number, steps) in examples(scenario).into_iter().enumerate() {
                let mut example = Example::new(&root);
                let background = feature.background.iter().flat_map(|each| &each.steps);
                let outcome = background.chain(&steps).try_for_each(|step| example.take(step));
                let name = format!(
                    "{} {} #{}",
                    file.file_stem().unwrap().display(),
                    scenario.name,
                    number + 1
                );
                match outcome {
                    Ok(()) => tally.passed += 1,
                    Err(Stop::Declined(why)) => {
                        tally.declined += 1;
                        println!("declined: {name}: {why}");
                    }
                    Err(Stop::Wrong(why)) => {
                        tally.wrong += 1;
                        println!("WRONG: {name}: {why}");
                    }
                }
            }
        }
    }
    println!("{:40} {:>7} {:>9} {:>6}", "area", "passed", "declined", "wrong");
    let print = |area: &str, Tally { passed, declined, wrong }| {
        println!("{area:40} {passed:7} {declined:9} {wrong:6}")
    };
    areas.iter().for_each(|(area, tally)| print(area, *tally));
    let core = total(areas.iter().filter(|(area, _)| !PARTLY_MODELLED.contains(&area.as_str())));
    let all = total(areas.iter());
    print("all but call and temporal", core);
    print("all", all);
    assert!(core.passed > 0, "{} holds no examples", features.display());
    assert_eq!(all.wrong, 0, "wrong answers");
    assert!(
        areas.get("expressions/temporal").is_none_or(|it| it.declined <= 22),
        "more about time is declined"
    );
    assert!(core.passed * 100 >= (core.passed + core.declined) * 97, "under 97% passed");
}

fn total<'a>(areas: impl Iterator<Item = (&'a String, &'a Tally)>) -> Tally {
    areas.fold(Tally::default(), |sum, (_, area)| Tally {
        passed: sum.passed + area.passed,
        declined: sum.declined + area.declined,
        wrong: sum.wrong + area.wrong,
    })
}

fn feature_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.unwrap().path()).sorted();
    let files =
        paths.flat_map(|path| if path.is_dir() { feature_files(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|extension| extension == "feature")).collect()
}

/// The steps of a scenario, or of an outline once for each row of its examples.
fn examples(scenario: &Scenario) -> Vec<Vec<Step>> {
    if scenario.examples.is_empty() {
        return vec![scenario.steps.clone()];
    }
    let tables =
        scenario.examples.iter().filter_map(|examples| examples.table.as_ref()?.rows.split_first());
    let rows = tables.flat_map(|(names, rows)| rows.iter().map(move |row| (names, row)));
    let filled = |step: &Step, names: &[String], row: &[String]| {
        let mut step = step.clone();
        let cells = step.table.iter_mut().flat_map(|table| table.rows.iter_mut().flatten());
        for text in cells.chain(&mut step.docstring).chain([&mut step.value]) {
            for (name, value) in names.iter().zip(row) {
                *text = text.replace(&format!("<{name}>"), value);
            }
        }
        step
    };
    rows.map(|(names, row)| scenario.steps.iter().map(|step| filled(step, names, row)).collect())
        .collect()
}
