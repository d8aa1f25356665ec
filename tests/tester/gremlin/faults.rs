//! Faults of the kinds that optimisers, indexes and transactions have.

use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Feature, features_of, with_operands_as_stored};

use super::engine::Request;

pub struct Fault {
    pub name: &'static str,
    pub summary: &'static str,
    pub plant: fn(&mut Request),
}

pub fn fault(name: &str) -> &'static Fault {
    FAULTS.iter().find(|fault| fault.name == name).unwrap()
}

pub static FAULTS: &[Fault] = &[
    Fault {
        name: "unique-index-ignored",
        summary: "A unique index takes a value twice",
        plant: |it| {
            let schema = std::sync::Arc::make_mut(&mut it.store.schema);
            schema.indexes.iter_mut().for_each(|index| index.unique = false);
        },
    },
    Fault {
        name: "multiplicity-ignored",
        summary: "A label takes any number of edges, whatever its multiplicity",
        plant: |it| std::sync::Arc::make_mut(&mut it.store.schema).multiplicities.clear(),
    },
    Fault {
        name: "merge-forgets-on-match",
        summary: "A merge leaves its matches as they are",
        plant: |it| {
            for run in it.script.runs_mut() {
                if let [Step::Merge(merge), ..] = &mut run.steps[..] {
                    merge.on_match = None;
                }
            }
        },
    },
    Fault {
        name: "single-appends",
        summary: "property(single, ..) keeps the other values of its key",
        plant: |it| {
            it.script.each_step(|step| {
                if let Step::Property(.., cardinality @ Some(Cardinality::Single)) = step {
                    *cardinality = None;
                }
            })
        },
    },
    Fault {
        name: "only-scans-round",
        summary: "A decimal is rounded to the Float of its key, except in a script that uses ids",
        plant: |it| {
            if !features_of(&it.script).contains(&Feature::Ids) {
                with_operands_as_stored(&mut it.script, &it.store.schema.keys);
            }
        },
    },
    Fault {
        name: "or-loses-a-branch",
        summary: "or() forgets its last branch",
        plant: |it| {
            it.script.each_step(|step| match step {
                Step::Nested(Nested::Or, children) if children.len() > 1 => drop(children.pop()),
                _ => {}
            })
        },
    },
    Fault {
        name: "neq-without-the-key",
        summary: "has(key, neq(..)) keeps the elements that lack the key",
        plant: |it| {
            it.script.each_step(|step| {
                if let Step::Has(key @ Key::Name(_), Predicate::Test(Test::Neq, operands)) = step {
                    let equal = Step::Has(key.clone(), Predicate::Test(Test::Eq, operands.clone()));
                    *step = Nested::Not.of([vec![equal]]);
                }
            })
        },
    },
    Fault {
        name: "mixed-index-open-bound",
        summary: "lte() on a key in a mixed index leaves out the bound",
        plant: |it| {
            let mixed = it.store.schema.indexes.iter().filter(|index| index.backend.is_some());
            let keys: Vec<&String> =
                mixed.flat_map(|index| &index.keys).map(|(key, _)| key).collect();
            it.script.each_step(|step| match step {
                Step::Has(Key::Name(key), Predicate::Test(test @ Test::Lte, _))
                    if keys.contains(&&*key) =>
                {
                    *test = Test::Lt
                }
                _ => {}
            })
        },
    },
    Fault {
        name: "index-not-backfilled",
        summary: "A filter after the scan misses the elements that are older than its key's index",
        plant: |it| {
            let Some([Step::Scan(..), Step::Has(Key::Name(key), _), ..]) = read(&it.script) else {
                return;
            };
            if it.store.schema.indexes.iter().any(|index| index.keys[0].0 == *key) {
                let old = it
                    .store
                    .graph
                    .elements_mut()
                    .filter(|(id, _)| it.history.backfilled.contains(id));
                old.for_each(|(_, element)| element.properties.remove(key));
            }
        },
    },
    Fault {
        name: "count-of-committed",
        summary: "count() does not see the writes of its own transaction",
        plant: |it| {
            if read(&it.script).is_some_and(|steps| steps.last() == Some(&Plain::Count.into())) {
                it.script.lines.retain(|line| !line.writes());
            }
        },
    },
    Fault {
        name: "both-forgets-labels",
        summary: "both() follows edges of every label",
        plant: |it| {
            it.script.each_step(|step| {
                if let Step::Hop(Hop::Both, labels) = step {
                    labels.clear();
                }
            })
        },
    },
    Fault {
        name: "range-as-length",
        summary: "range(low, high) takes high as a length",
        plant: |it| {
            it.script.each_step(|step| {
                if let Step::Range(low, Some(high)) = step {
                    *high += *low;
                }
            })
        },
    },
    Fault {
        name: "second-sort-key-ascends",
        summary: "order() ignores desc in its second by()",
        plant: |it| {
            it.script.each_step(|step| {
                if let Step::Modulated(Modulated::Order, _, modulators) = step {
                    modulators.iter_mut().skip(1).for_each(|by| by.descending = false);
                }
            })
        },
    },
    Fault {
        name: "emit-comes-late",
        summary: "emit() before repeat() acts as if it stood after",
        plant: |it| {
            it.script.each_step(|step| {
                if let Step::Repeat(repeat) = step {
                    repeat.emits_first = false;
                }
            })
        },
    },
    Fault {
        name: "ids-as-a-set",
        summary: "V(ids) gives an element once, however often its id is there",
        plant: |it| {
            for run in it.script.runs_mut() {
                if matches!(&run.steps[0], Step::Scan(_, ids) if !ids.is_empty()) {
                    run.steps.insert(1, Modulated::Dedup.by([]));
                }
            }
        },
    },
    Fault {
        name: "coalesce-goes-on",
        summary: "coalesce() takes all its branches",
        plant: |it| {
            it.script.each_step(|step| {
                if let Step::Nested(nested @ Nested::Coalesce, _) = step {
                    *nested = Nested::Union;
                }
            })
        },
    },
    Fault {
        name: "count-strategy-off-by-one",
        summary: "CountStrategy stops counting at one",
        plant: |it| {
            for run in it
                .script
                .runs_mut()
                .filter(|run| !run.without.iter().any(|it| it == "CountStrategy"))
            {
                each_traversal(&mut run.steps, &mut |steps| {
                    if let [.., Step::Plain(Plain::Count), Step::Is(_)] = steps.as_slice() {
                        steps.insert(steps.len() - 2, Step::Range(0, Some(1)));
                    }
                });
            }
        },
    },
    Fault {
        name: "two-equalities",
        summary: "Of two equalities side by side, the second is turned round",
        plant: |it| {
            for run in it.script.runs_mut() {
                for at in 1..run.steps.len() {
                    if let [
                        Step::Has(Key::Name(_), Predicate::Test(Test::Eq, _)),
                        Step::Has(Key::Name(_), Predicate::Test(test @ Test::Eq, _)),
                    ] = &mut run.steps[at - 1..=at]
                    {
                        *test = Test::Neq;
                    }
                }
            }
        },
    },
    Fault {
        name: "filter-lost-after-drop",
        summary: "Once an element has been dropped, has(key, value) only asks for the key",
        plant: |it| {
            let is_due = it.history.has_dropped && read(&it.script).is_some();
            it.script.each_step(|step| match step {
                Step::Has(Key::Name(key), _) if is_due && key != "k" => {
                    *step = Step::HasKey(key.clone())
                }
                _ => {}
            })
        },
    },
    Fault {
        name: "drop-takes-neighbours",
        summary: "Dropping a vertex drops those that it points to",
        plant: |it| {
            for run in it.script.runs_mut() {
                let Some((Step::Plain(Plain::Drop), before)) = run.steps.split_last() else {
                    continue;
                };
                if kind_after(before) == Some(Kind::Element(Entity::Node)) {
                    let both =
                        [vec![Plain::Identity.into()], vec![Step::Hop(Hop::Out, Vec::new())]];
                    run.steps.insert(before.len(), Nested::Union.of(both));
                }
            }
        },
    },
];

/// The traversal of a script that leaves nothing behind.
fn read(script: &Script) -> Option<&[Step]> {
    script.answer().filter(|_| !script.writes()).map(|run| run.steps.as_slice())
}
