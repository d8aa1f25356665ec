use super::without_each;
use crate::ast::*;

/// Variants of a traversal that change the step `at`, the boldest first.
pub fn smaller(steps: &[Step], at: usize, is_root: bool) -> Vec<Traversal> {
    let (before, after) = (&steps[..at], &steps[at + 1..]);
    let with = |middle: &[Step]| [before, middle, after].concat();
    let mut variants = vec![before.to_vec(), with(&[])];
    // Steps that go together, such as outE().inV() or fold().unfold().
    variants.extend(after.split_first().map(|(_, rest)| [before, rest].concat()));
    let scanned = |steps: &[Step]| match kind_after(steps).filter(|_| is_root) {
        Some(Kind::Element(entity)) => Some([Step::scan(entity)]),
        _ => None,
    };
    variants.extend(scanned(&steps[..=at]).map(|scan| [&scan, after].concat()));
    for child in steps[at].children() {
        variants.push(with(child));
        variants.push([before, child].concat());
    }
    variants.extend(plainer(&steps[at]).into_iter().map(|step| with(&[step])));
    if let (Step::Hop(hop, labels), Some((Step::Plain(end), rest))) =
        (&steps[at], after.split_first())
    {
        let direct = [Hop::Out, Hop::In, Hop::Both]
            .into_iter()
            .find(|it| it.by_edges() == Some((*hop, *end)));
        variants
            .extend(direct.map(|hop| [before, &[Step::Hop(hop, labels.clone())], rest].concat()));
    }
    variants.retain(|variant| !variant.is_empty() && variant != steps);
    variants
}

/// Steps that do less, or that stand first among their like.
fn plainer(step: &Step) -> Vec<Step> {
    match step {
        Step::Scan(entity, ids) => without_each(ids).map(|ids| Step::Scan(*entity, ids)).collect(),
        Step::Has(Key::Name(key), _) => vec![Step::HasKey(key.clone())],
        Step::Hop(hop, labels) => {
            let one_way: &[Hop] = match hop {
                Hop::Both => &[Hop::Out, Hop::In],
                Hop::BothE => &[Hop::Out, Hop::In, Hop::OutE, Hop::InE, Hop::Both],
                Hop::InE => &[Hop::Out, Hop::In, Hop::OutE],
                Hop::In | Hop::OutE => &[Hop::Out],
                Hop::Out => &[],
            };
            let fewer = without_each(labels).map(|labels| Step::Hop(*hop, labels));
            fewer.chain(one_way.iter().map(|hop| Step::Hop(*hop, labels.clone()))).collect()
        }
        Step::Plain(Plain::BothV | Plain::OtherV) => vec![Plain::InV.into(), Plain::OutV.into()],
        Step::Values(keys) if keys.len() > 1 => without_each(keys).map(Step::Values).collect(),
        Step::Properties(keys) => {
            let fewer = without_each(keys).filter(|keys| !keys.is_empty()).map(Step::Properties);
            [Step::Values(keys.clone())].into_iter().chain(fewer).collect()
        }
        Step::ValueMap(keys) => {
            let fewer = without_each(keys).filter(|keys| !keys.is_empty()).map(Step::ValueMap);
            [Step::Values(keys.clone())].into_iter().chain(fewer).collect()
        }
        Step::Plain(Plain::Count) => Vec::new(),
        Step::Plain(_) if step.reduces() => vec![Plain::Count.into()],
        Step::Nested(nested, children) => {
            let fewer = without_each(children).filter(|it| nested.arity().contains(&it.len()));
            let as_test = children.iter().filter(|_| *nested != Nested::Where);
            let as_test = as_test.map(|child| Nested::Where.of([child.clone()]));
            as_test.chain(fewer.map(|children| Step::Nested(*nested, children))).collect()
        }
        Step::Modulated(modulated, names, modulators) => {
            plainer_modulated(*modulated, names, modulators)
        }
        Step::Range(low, high) => {
            let ranges = [
                (0, *high),
                (0, high.map(|high| high - low)),
                (*low, None),
                (0, Some(1)),
                (1, None),
            ];
            let weight = |(low, high): (u32, Option<u32>)| (low > 0, low, high.is_some(), high);
            let lighter = ranges.into_iter().filter(|range| weight(*range) < weight((*low, *high)));
            lighter.map(|(low, high)| Step::Range(low, high)).collect()
        }
        Step::WhereLabels(name, test, Some(_)) => {
            vec![Step::WhereLabels(name.clone(), test.clone(), None)]
        }
        Step::Tail(count) => vec![Step::Range(0, Some(*count))],
        Step::Repeat(repeat) => {
            let repeat = &**repeat;
            let plainer = [
                Repeat { emit: None, emits_first: false, ..repeat.clone() },
                Repeat { stop: Some(Stop::Times(1)), stops_first: false, ..repeat.clone() },
                Repeat { emit: repeat.emit.as_ref().map(|_| Vec::new()), ..repeat.clone() },
                Repeat { stops_first: false, emits_first: false, ..repeat.clone() },
            ];
            plainer.into_iter().map(|repeat| Step::Repeat(repeat.into())).collect()
        }
        Step::AddVertex(Some(_)) => vec![Step::AddVertex(None)],
        Step::Merge(merge) => plainer_merges(merge),
        _ => Vec::new(),
    }
}

fn plainer_merges(merge: &Merge) -> Vec<Step> {
    let smaller = |option: &Option<Vec<Entry>>| match option {
        Some(entries) => [None].into_iter().chain(without_each(entries).map(Some)).collect(),
        None => Vec::new(),
    };
    let mut merges = Vec::new();
    merges.extend(
        smaller(&merge.on_match).into_iter().map(|on_match| Merge { on_match, ..merge.clone() }),
    );
    merges.extend(
        smaller(&merge.on_create).into_iter().map(|on_create| Merge { on_create, ..merge.clone() }),
    );
    merges.extend(without_each(&merge.search).map(|search| Merge { search, ..merge.clone() }));
    merges.into_iter().map(|merge| Step::Merge(merge.into())).collect()
}

/// The read that finds what the merge matches, apart from the ends of an edge.
pub fn search_of(merge: &Merge) -> Traversal {
    let filters = merge.search.iter().filter_map(|entry| match entry {
        Entry::Label(label) => Some(Step::has_label(label)),
        Entry::Property(key, value) => Some(Step::has(key, value.clone())),
        Entry::End(..) => None,
    });
    [Step::scan(merge.entity)].into_iter().chain(filters).collect()
}

fn plainer_modulated(modulated: Modulated, names: &[String], modulators: &[By]) -> Vec<Step> {
    let with = |names: &[String], by: Vec<By>| Step::Modulated(modulated, names.to_vec(), by);
    let mut steps = Vec::from_iter(
        matches!(modulated, Modulated::GroupCount | Modulated::Group)
            .then_some(Plain::Count.into()),
    );
    steps.extend(without_each(modulators).map(|fewer| with(names, fewer)));
    let fewer_names = without_each(names).filter(|fewer| !fewer.is_empty());
    steps.extend(fewer_names.map(|fewer| with(&fewer, modulators.to_vec())));
    for (at, by) in modulators.iter().enumerate() {
        let getter = match &by.getter {
            Getter::Traversal(steps) if let [Step::Values(keys)] = steps.as_slice() => {
                keys.first().map(|key| Getter::Key(Key::Name(key.clone())))
            }
            _ => None,
        };
        let plainer = [By { descending: false, ..by.clone() }].into_iter();
        for plain in plainer.chain(getter.map(|getter| By { getter, ..*by })) {
            steps.push(with(names, [&modulators[..at], &[plain], &modulators[at + 1..]].concat()));
        }
    }
    steps
}
