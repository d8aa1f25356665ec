//! The tables of weights are valid, and the generators follow them.

use gdbfuzz_language::{Weight, Weights};

use crate::cypher::{self, CypherWeight};
use crate::gremlin::{self, GremlinWeight};
use crate::{Form, Random, Request, SwarmWeight};

/// The random sources of twenty iterations, with some weights changed.
fn tuned<W: Weight>(changes: &[(W, u32)]) -> impl Iterator<Item = Random> {
    let mut weights = Weights::default();
    for (weight, value) in changes {
        weights.set(*weight, *value).unwrap();
    }
    (0..20).map(move |iteration| Random::new(1, iteration).with_weights(weights.clone()))
}

#[test]
fn the_defaults_are_valid() {
    let mut weights = Weights::default();
    assert_eq!(weights.set_table::<CypherWeight>(&weights.table::<CypherWeight>()), Ok(()));
    assert_eq!(weights.set_table::<GremlinWeight>(&weights.table::<GremlinWeight>()), Ok(()));
    assert_eq!(weights.set_table::<SwarmWeight>(&weights.table::<SwarmWeight>()), Ok(()));
}

#[test]
fn a_chance_decides_how_often_a_query_has_a_union() {
    use gdbfuzz_cypher::{Dialect, Feature, Store};
    let dialect = Dialect::standard();
    let query = |mut random: Random| {
        let schema = cypher::Schema::generate(&mut random, &dialect, [Feature::Union].into());
        let graph = cypher::graphs::small(&mut random, &schema);
        let sample = &Store { graph, ..Store::default() };
        let (dialect, schema) = (&dialect, &schema);
        let request =
            Request { dialect, schema, sample, form: Form::Read, preset: None, is_long: false };
        cypher::generate_query(&mut random, request)
    };
    for (chance, branches) in [(0, 1), (100, 2)] {
        let changes = [
            (CypherWeight::Union, chance),
            (CypherWeight::UseFavouriteFeature, 0),
            (CypherWeight::ReturnStar, 0),
        ];
        let queries: Vec<_> = tuned(&changes).filter_map(query).collect();
        assert!(!queries.is_empty());
        assert!(queries.iter().all(|it| it.query.branches.len() == branches));
    }
}

#[test]
fn an_alternative_without_a_share_is_never_taken() {
    use GremlinWeight::{AddEdge, AddVertex, SetProperty};
    use gdbfuzz_gremlin::{Dialect, Feature};
    let update = |mut random: Random| {
        let features = [Feature::Update].into();
        let schema = gremlin::generate_schema(&mut random, &Dialect::standard(), features);
        let graph = gremlin::generate_graph(&mut random, &schema);
        gremlin::history::update(&mut random, &schema, &graph).unwrap().to_string()
    };
    assert!(tuned(&[(AddEdge, 0), (SetProperty, 0)]).map(update).all(|it| it.contains("addV")));
    assert!(tuned(&[(AddVertex, 0)]).map(update).all(|it| !it.contains("addV")));
}
