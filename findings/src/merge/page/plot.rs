//! A count over time, as the parts of a small chart.

use indicatif::HumanCount;
use itertools::Itertools;

use crate::merge::Report;
use crate::run::{Run, Timeline};
use crate::text::time;

const SAMPLES: u32 = 120;
/// The frame, in the units of the template's `viewBox`.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 456.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 150.0;
const TIME_STEPS: [f64; 18] = [
    0.1, 0.5, 1., 2., 5., 10., 20., 30., 60., 120., 300., 600., 900., 1800., 3600., 7200., 21600.,
    86400.,
];

pub(super) struct Plot {
    pub title: &'static str,
    pub line: String,
    /// Each at its place along its axis.
    pub times: Vec<(i32, String)>,
    pub levels: Vec<(i32, String)>,
}

/// Runs are laid over each other from their starts, as shards run side by side.
pub(super) fn plots(report: &Report) -> Vec<Plot> {
    let runs = || report.parts.iter().map(|part| &part.run);
    let end = runs().map(|run| run.total.seconds).fold(0.0, f64::max);
    if end <= 0.0 {
        return Vec::new();
    }
    let sums = |timeline: fn(&Run) -> &Timeline| {
        let times = (0..=SAMPLES).map(|sample| end * f64::from(sample) / f64::from(SAMPLES));
        times.map(|at| (at, runs().map(|run| timeline(run).count_at(at)).sum())).collect()
    };
    let findings = report.findings();
    let times = findings.iter().map(|it| it.entry.first_seen.min(end)).sorted_by(f64::total_cmp);
    let stairs = times.zip(0u32..).flat_map(|(at, n)| [(at, n.into()), (at, f64::from(n + 1))]);
    let stairs = [(0.0, 0.0)].into_iter().chain(stairs).chain([(end, findings.len() as f64)]);
    let mut plots = vec![Plot::new("Checks", sums(|run| &run.timeline), end)];
    if report.total.plans > 0 {
        plots.push(Plot::new("New plans", sums(|run| &run.plan_timeline), end));
    }
    plots.push(Plot::new("Distinct findings", stairs.collect(), end));
    plots
}

impl Plot {
    fn new(title: &'static str, points: Vec<(f64, f64)>, end: f64) -> Plot {
        let most = points.iter().map(|(_, value)| *value).fold(1.0, f64::max);
        let (step, time_step) =
            (round_step(most), TIME_STEPS.into_iter().find(|it| end / it <= 5.0));
        let time_step = time_step.unwrap_or_else(|| round_step(end / 86400.0) * 86400.0);
        let top = (most / step).ceil() * step;
        let x = |at: f64| LEFT + (RIGHT - LEFT) * at / end;
        let y = |value: f64| BOTTOM - (BOTTOM - TOP) * value / top;
        let multiples = |step: f64, last: f64| {
            (0..=5).map(move |n| f64::from(n) * step).filter(move |it| *it <= last)
        };
        Plot {
            title,
            line: points
                .iter()
                .map(|&(at, value)| format!("{:.1},{:.1}", x(at), y(value)))
                .join(" "),
            times: multiples(time_step, end).map(|at| (x(at) as i32, time(at))).collect(),
            levels: multiples(step, top).map(|it| (y(it) as i32, short(it))).collect(),
        }
    }
}

/// 1, 2 or 5 times a power of ten, of which at most four reach `most`.
fn round_step(most: f64) -> f64 {
    let power = 10f64.powf((most / 4.0).log10().floor()).max(1.0);
    [1.0, 2.0, 5.0]
        .map(|it| it * power)
        .into_iter()
        .find(|step| most / step <= 4.0)
        .unwrap_or(10.0 * power)
}

fn short(value: f64) -> String {
    if value >= 1e6 { format!("{} M", value / 1e6) } else { HumanCount(value as u64).to_string() }
}
