use gdbfuzz_findings::run::Run as Record;
use itertools::Itertools;
use serde_json::{Value, json};

use super::browser::Browser;
use crate::support::{Folder, number};

const FUZZ: &str =
    "-o model,partition --without variable-length --seed 1 --iterations 50 --fail-fast";
/// Markup for HTML, XML, Markdown, a shell and a terminal.
const MARKUP: &str = "\"'></code></pre></title></svg></script><img id=markup src=markup.png \
    onerror=\"document.title='run'\">&amp;]]>\n```\n# [link](x) | $(id) \u{1b}[2J\u{9b}\u{0}\r\u{202e}\u{ffff}";

#[test]
fn a_run_writes_its_record_and_its_reports() {
    let folder = Folder::new();
    let run = folder.run(&format!("{FUZZ} --json --junit ci/junit.xml --markdown summary.md"));
    let summary = run.exits(1).summary();
    let record: Record = serde_json::from_str(&folder.read("logs/run.json")).unwrap();
    assert_eq!(
        (record.exit, record.seed, record.total.checks),
        (Some(1), 1, number(&summary["Checks"]))
    );
    let [id, query] = ["Id", "Query"].map(|key| summary["List"][0][key].as_str().unwrap());
    assert!(record.findings.iter().any(|it| it.exhibits[0].statements.contains(query)));
    for file in ["logs/report.html", "ci/junit.xml", "summary.md"] {
        let text = folder.read(file);
        assert!(text.contains(&format!("logs/findings/{id}/case.test")), "{file}: {text}");
    }
    let summary = folder.read("summary.md");
    assert!(summary.starts_with("## gdbfuzz. Failed"), "{summary}");
    let command = summary.lines().find_map(|line| line.strip_prefix("gdbfuzz ")).unwrap();
    folder.run(command).exits(1);
}

/// Merges a record that has markup in every text into the folder `it's`, and gives what was printed.
fn report_with_markup(folder: &Folder) -> String {
    let m = MARKUP;
    let element = json!({"Labels": m, "Properties": ["<b>", m]});
    let side = json!({"Name": m, "Count": 1, "Lines": [{"Text": m, "Differs": true}]});
    let exhibit = |text| json!({"Statements": text, "Why": m, "Relation": m, "Sides": [side]});
    let entry = |id, novelty, text| {
        json!({
            "Id": id, "Title": m, "Rank": "crash", "Novelty": novelty, "Fails": novelty == "new",
            "Count": 1, "FirstSeen": 1, "Folder": id, "Issue": m, "IsMinimal": true,
            "Exhibits": [exhibit(text), exhibit(m)], "Remarks": [m], "Log": m,
            "Events": [{"Seconds": 1, "Text": m}],
            "Variants": [{"Id": m, "Title": m, "Exhibit": exhibit(m)}],
            "Graph": {
                "Nodes": [element, element], "NodeCount": 9, "LinkCount": 3,
                "Links": ([[0, 0], [0, 1], [1, 0]].map(|it| json!({"Ends": it, "Element": element}))),
            },
        })
    };
    let issue = |name, standing| {
        let link = format!("javascript:{m}");
        json!({"Name": name, "Title": m, "Status": "open", "Link": link, "Note": m, "Case": "a b", "Standing": standing})
    };
    let record = json!({
        "Format": 1, "Id": "1", "Gdbfuzz": m, "Engine": m, "Build": m, "Seed": "1", "Exit": 3,
        "Error": m, "Total": {"Seconds": 2, "Checks": 5}, "Timeline": [[2, 5]],
        "Oracles": {m: {"Checks": 5}}, "Features": {m: {"Checks": 5}},
        "Rejections": [{"Count": 1, "Error": m, "Statement": m}],
        "Findings": [entry("a", "new", m), entry("b", "new", PLAIN), entry(m, "known", m)],
        "Known": [issue(m, "fails"), issue(&format!("{m}2"), "passes")],
        "Departures": [{"Name": m, "Probe": [m], "Fails": true}],
    });
    folder.write("logs/run.json", record.to_string());
    folder.write("logs/findings/a/case.test", "");
    let run =
        folder.run(r#"report logs --output-dir "it's" --junit junit.xml --markdown summary.md"#);
    run.exits(1).stdout
}

const PLAIN: &str = "\nRETURN  '<b>&lt;é',\t1;\n";

#[test]
fn markup_stays_text_on_the_terminal_and_in_every_file() {
    let folder = Folder::new();
    let printed = report_with_markup(&folder);
    let [html, xml, markdown] =
        ["it's/report.html", "junit.xml", "summary.md"].map(|it| folder.read(it));
    let events = folder.run("report logs --json").exits(1);
    assert_eq!(events.summary()["List"][0]["Title"], MARKUP);
    for text in [&printed, &html, &xml, &markdown, &events.stdout] {
        assert!(text.contains("markup.png"));
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\0', '\r', '\u{202e}', '\u{ffff}']), "{text}");
    }
    assert!(!html.contains("<img") && !xml.contains("<img") && !xml.contains("]]>"));
    let prose = markdown.split("````").step_by(2).join("");
    assert_eq!(prose.matches("<img").count(), prose.matches("\\<img").count(), "{prose}");
    assert!(
        !prose.contains("\n# ") && !prose.contains("```") && !prose.contains(" [link]"),
        "{prose}"
    );
    assert!(markdown.contains(r#"/it's/findings/a/case.test""#), "{markdown}");
}

#[test]
#[ignore = "needs chromium"]
fn the_page_works_in_chromium() {
    let (folder, mut browser) = (Folder::new(), Browser::start());
    report_with_markup(&folder);
    std::fs::rename(folder.path("it's"), folder.path("it's moved")).unwrap();
    let page = folder.path("it's moved/report.html");
    browser.open(&page);

    // Markup is text, and is shown.
    let count = |selector| format!("document.querySelectorAll({selector:?}).length");
    assert_eq!(browser.eval(&count("img, #markup, a[href^=javascript], svg b")), 0);
    assert_eq!(browser.eval(&count("script")), 1);
    assert_eq!(browser.eval("document.title"), "Failed: 2 new findings · gdbfuzz");
    for part in [
        "header",
        ".finding b",
        ".code",
        ".rows",
        ".events",
        "#fixed",
        "#oracles",
        "#features",
        "#rejections",
    ] {
        let text = browser.eval(&format!("document.querySelector({part:?}).innerText"));
        assert!(text.as_str().unwrap().contains("</script><img id=markup"), "{part}: {text}");
    }
    let sections =
        browser.eval("[...document.querySelectorAll('section')].map(it => it.id).join(' ')");
    assert_eq!(sections, "new known fixed departures progress oracles features rejections runs");
    assert_eq!(browser.eval(&count(".finding:first-of-type figure polyline")), 2 * 3);

    // The buttons copy the exact text, and the command follows the folder.
    assert_eq!(browser.copied_by("#new .finding .copy"), MARKUP);
    assert_eq!(browser.copied_by("#new .finding + .finding .copy"), PLAIN);
    let case = format!(r"'{}it'\''s moved/findings/a/case.test'", folder.path("").display());
    assert_eq!(browser.copied_by(".code:has(.replay) .copy"), format!("gdbfuzz --replay {case}"));

    // Nothing else was asked for, and the policy had nothing to stop.
    let requests = browser.events("Network.requestWillBeSent");
    let urls = requests.iter().map(|it| it["request"]["url"].as_str().unwrap());
    assert_eq!(urls.filter(|url| !url.starts_with("data:")).count(), 1, "{requests:?}");
    for trouble in ["Log.entryAdded", "Runtime.exceptionThrown"] {
        assert_eq!(browser.events(trouble), [] as [&Value; 0]);
    }
    let inject = "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'})); window.ran";
    assert_eq!(browser.eval(inject), Value::Null);

    // A real run's page, on a phone, with scripts off.
    folder.run(&format!("{FUZZ} --output-dir real")).exits(1);
    let phone = json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    browser.open(&folder.path("real/report.html"));
    let text = browser.eval("document.body.innerText");
    let text = text.as_str().unwrap();
    for words in ["Failed: ", "RETURN", "gdbfuzz --replay /", "Distinct findings", "partition"] {
        assert!(text.contains(words), "{words}: {text}");
    }
    assert!(!text.contains("Copy"));
    assert!(number(&browser.eval("document.documentElement.scrollWidth")) <= 360);
}

#[test]
fn no_command_passes_an_escape_sequence_on() {
    let folder = Folder::new();
    let statement = "RETURN '\u{1b}[2J\u{202e}' AS c";
    folder.write(
        "a.test",
        format!("-FORMAT gdbfuzz 1\n--\n-CASE c\n-STATEMENT {statement}\n---- 1\n1\n"),
    );
    let commands = ["--replay a.test", "test a.test --junit junit.xml", "reduce a.test"];
    let printed =
        commands.map(|command| folder.run(&format!("{command} -db model -v")).exits(1).stdout);
    let finding = &folder.list("logs/findings", "")[0];
    let files =
        ["junit.xml", &format!("logs/findings/{finding}/report.md")].map(|it| folder.read(it));
    let error = folder.run("report \u{1b}[2J").exits(2).stderr;
    for text in printed.iter().chain(&files).chain([&error]) {
        assert!(text.contains("[2J") && !text.contains(['\u{1b}', '\u{202e}']), "{text:?}");
    }
}
