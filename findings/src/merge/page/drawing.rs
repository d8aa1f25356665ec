//! Lays out a small graph: the nodes on a ring, which grows until no text covers another.

use std::f64::consts::TAU;

use itertools::Itertools;

use crate::run::{Element, Picture, Relationship};
use crate::text::{clip, count, inert};

/// Of the style sheet's monospace font.
const CHARACTER_WIDTH: f64 = 7.3;
const LINE_HEIGHT: f64 = 15.0;
const LINE_CHARACTERS: usize = 26;
const PROPERTIES_SHOWN: usize = 4;
const GAP: f64 = 12.0;
const GROWTHS: i32 = 14;
/// The segments of a curve.
const SEGMENTS: u32 = 96;

type Point = [f64; 2];

pub(super) struct Drawing {
    /// Left, top, width and height.
    pub frame: [f64; 4],
    pub nodes: Vec<Label>,
    pub arrows: Vec<Arrow>,
}

#[derive(Clone)]
pub(super) struct Label {
    pub centre: Point,
    pub size: Point,
    lines: Vec<String>,
    /// Nothing is cut from it.
    pub tooltip: String,
}

pub(super) struct Arrow {
    curve: Vec<Point>,
    pub label: Label,
}

pub(super) fn caption(picture: &Picture) -> String {
    let Picture { nodes, relationships, node_count, relationship_count } = picture;
    let whole =
        format!("{}, {}", count(*node_count, "node"), count(*relationship_count, "relationship"));
    match (nodes.len(), relationships.len()) {
        drawn if drawn == (*node_count, *relationship_count) => whole,
        (nodes, relationships) => format!("{whole}; {nodes} and {relationships} are drawn"),
    }
}

impl Drawing {
    /// `None` for the empty graph.
    pub fn of(picture: &Picture) -> Option<Drawing> {
        let sizes =
            (0..=GROWTHS).map(|growth| Drawing::on_ring(picture, 56.0 * 1.16f64.powi(growth)));
        sizes.find_or_last(Drawing::is_clear).filter(|drawing| !drawing.nodes.is_empty())
    }

    fn on_ring(picture: &Picture, radius: f64) -> Drawing {
        let total = picture.nodes.len() as f64;
        let nodes = picture.nodes.iter().zip(0u32..).map(|(node, place)| {
            // The first is on the left, and the ring is wider than high, as text is.
            let angle = TAU * (0.25 + (f64::from(place) - 0.5) / total);
            let centre = [-1.3 * radius * angle.cos(), -0.8 * radius * angle.sin()];
            Label { centre, ..Label::new(node, 9.0) }
        });
        let mut drawing = Drawing { frame: [0.0; 4], nodes: nodes.collect(), arrows: Vec::new() };
        let is_drawn = |it: &&Relationship| it.ends.iter().all(|end| *end < picture.nodes.len());
        let relationships = picture.relationships.iter().filter(is_drawn);
        let pair = |it: &&Relationship| (it.ends[0].min(it.ends[1]), it.ends[0].max(it.ends[1]));
        for ((one, other), relationships) in &relationships.sorted_by_key(pair).chunk_by(pair) {
            if one == other {
                drawing.add_loops(one, relationships)
            } else {
                drawing.add_relationships([one, other], relationships)
            }
        }
        let curves = drawing.arrows.iter().flat_map(|arrow| arrow.curve.clone());
        let points = drawing.labels().flat_map(Label::corners).chain(curves).collect_vec();
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
            points.iter().map(|point| point[axis]).minmax().into_option().unwrap_or_default()
        });
        drawing.frame =
            [left - 4.0, top - 4.0, right - left + 8.0, bottom - top + 8.0].map(f64::round);
        drawing
    }

    /// Each loop goes round the one before it, on the outside of the ring.
    fn add_loops<'a>(
        &mut self,
        node: usize,
        relationships: impl Iterator<Item = &'a Relationship>,
    ) {
        let Label { centre: [x, y], size: [_, height], .. } = self.nodes[node];
        let outward = if y > 1.0 && self.nodes.len() > 1 { 1.0 } else { -1.0 };
        let (mut reach, mut width) = (height / 2.0 + 20.0, 0.0f64);
        for relationship in relationships {
            let mut label = Label::new(&relationship.element, 2.0);
            reach += label.size[1] / 2.0 + GAP;
            width = (width + 70.0).max(label.size[0] * 1.5 + 50.0);
            label.centre = [x, y + outward * reach];
            let controls =
                [-width, width].map(|aside| [x + aside, y + outward * reach * 4.0 / 3.0]);
            reach += label.size[1] / 2.0;
            self.arrows.push(Arrow { curve: self.curve([node, node], controls), label });
        }
    }

    /// Parallel relationships bow apart, far enough for their labels.
    fn add_relationships<'a>(
        &mut self,
        ends: [usize; 2],
        relationships: impl Iterator<Item = &'a Relationship>,
    ) {
        let [from, to] = ends.map(|end| self.nodes[end].centre);
        let along = direction(from, to);
        let across = [-along[1], along[0]];
        let relationships = relationships
            .map(|relationship| (relationship, Label::new(&relationship.element, 2.0)))
            .collect_vec();
        let breadth = |label: &Label| {
            let apart = [0, 1].map(|axis| (label.size[axis] + GAP + 1.0) / across[axis].abs());
            apart[0].min(apart[1])
        };
        let lane = relationships.iter().map(|(_, label)| breadth(label)).fold(0.0, f64::max);
        let middle = (relationships.len() as f64 - 1.0) / 2.0;
        for ((relationship, label), place) in relationships.into_iter().zip(0u32..) {
            let bow = (f64::from(place) - middle) * lane * 4.0 / 3.0;
            let mut controls = [0.25, 0.75].map(|share| {
                [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share + across[axis] * bow)
            });
            if relationship.ends != ends {
                controls.reverse();
            }
            let curve = self.curve(relationship.ends, controls);
            let places = [50, 36, 64, 24, 76].map(|percent| curve[curve.len() * percent / 100]);
            let label = (places.iter().map(|&centre| Label { centre, ..label.clone() }))
                .find_or_first(|label| !self.labels().any(|other| other.touches(label)));
            self.arrows.extend(label.map(|label| Arrow { curve, label }));
        }
    }

    /// The points of a Bézier curve between two nodes that lie outside both. There are at least two.
    fn curve(&self, ends: [usize; 2], [b, c]: [Point; 2]) -> Vec<Point> {
        let [start, end] = ends.map(|end| &self.nodes[end]);
        let points = (0..=SEGMENTS).map(|segment| {
            let t = f64::from(segment) / f64::from(SEGMENTS);
            let u = 1.0 - t;
            [0, 1].map(|it| {
                u * u * u * start.centre[it]
                    + 3.0 * u * t * (u * b[it] + t * c[it])
                    + t * t * t * end.centre[it]
            })
        });
        let outside =
            points.filter(|point| !start.holds(*point) && !end.holds(*point)).collect_vec();
        if outside.len() < 2 { vec![start.centre, end.centre] } else { outside }
    }

    fn labels(&self) -> impl Iterator<Item = &Label> + Clone {
        self.nodes.iter().chain(self.arrows.iter().map(|arrow| &arrow.label))
    }

    fn is_clear(&self) -> bool {
        let is_crossed =
            |node: &Label| self.arrows.iter().flat_map(|it| &it.curve).any(|it| node.holds(*it));
        let hides_its_head =
            |arrow: &Arrow| arrow.head().iter().any(|it| arrow.label.is_within(*it, [GAP; 2]));
        !self.labels().tuple_combinations().any(|(one, other)| one.touches(other))
            && !self.nodes.iter().any(is_crossed)
            && !self.arrows.iter().any(hides_its_head)
    }
}

impl Label {
    fn new(Element { labels, properties }: &Element, padding: f64) -> Label {
        let more = properties.len().checked_sub(PROPERTIES_SHOWN).filter(|more| *more > 1);
        let shown = if more.is_some() { &properties[..PROPERTIES_SHOWN] } else { properties };
        let lines = [labels].into_iter().filter(|it| !it.is_empty()).chain(shown);
        let lines = lines.map(|line| clip(&inert(line), LINE_CHARACTERS));
        let lines = lines.chain(more.map(|more| format!("and {more} more"))).collect_vec();
        // Most characters beyond the alphabets are twice as wide.
        let columns =
            |line: &String| line.chars().map(|it| 1 + usize::from(it >= '\u{1100}')).sum::<usize>();
        let width = lines.iter().map(columns).max().unwrap_or(0) as f64 * CHARACTER_WIDTH;
        let height = lines.len().max(1) as f64 * LINE_HEIGHT;
        let size = [width.max(LINE_HEIGHT), height].map(|it| (it + 2.0 * padding).round());
        Label {
            centre: [0.0; 2],
            size,
            lines,
            tooltip: [labels].into_iter().chain(properties).join("\n"),
        }
    }

    /// Each with the height of its baseline.
    pub fn lines(&self) -> impl Iterator<Item = (i32, &String)> {
        let first = self.centre[1] - (self.lines.len() as f64 - 1.0) * LINE_HEIGHT / 2.0 + 4.0;
        (0u32..)
            .map(move |line| (first + f64::from(line) * LINE_HEIGHT).round() as i32)
            .zip(&self.lines)
    }

    pub fn corners(&self) -> [Point; 2] {
        [-0.5, 0.5].map(|side| [0, 1].map(|it| (self.centre[it] + side * self.size[it]).round()))
    }

    pub fn corner_radius(&self) -> f64 {
        (self.size[1] / 2.0).min(16.0)
    }

    fn is_within(&self, point: Point, margin: Point) -> bool {
        (0..2).all(|it| (point[it] - self.centre[it]).abs() < self.size[it] / 2.0 + margin[it])
    }

    fn holds(&self, point: Point) -> bool {
        let radius = self.corner_radius();
        let [x, y] =
            [0, 1].map(|it| (point[it] - self.centre[it]).abs() - self.size[it] / 2.0 + radius);
        x.max(0.0).hypot(y.max(0.0)) < radius
    }

    fn touches(&self, other: &Label) -> bool {
        self.is_within(other.centre, other.size.map(|size| size / 2.0 + GAP - 1.0))
    }
}

impl Arrow {
    pub fn line(&self) -> String {
        written(self.curve.iter().step_by(3).chain(self.curve.last()))
    }

    pub fn head_points(&self) -> String {
        written(self.head().iter())
    }

    fn head(&self) -> [Point; 3] {
        let (before, tip) = (self.curve[self.curve.len() - 2], self.curve[self.curve.len() - 1]);
        let [x, y] = direction(before, tip);
        let wing = |side: f64| [tip[0] - 9.0 * x - side * y, tip[1] - 9.0 * y + side * x];
        [tip, wing(4.0), wing(-4.0)]
    }
}

fn direction(from: Point, to: Point) -> Point {
    let [x, y] = [to[0] - from[0], to[1] - from[1]];
    [x, y].map(|it| it / x.hypot(y))
}

fn written<'a>(points: impl Iterator<Item = &'a Point>) -> String {
    points.map(|[x, y]| format!("{x:.1},{y:.1}")).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(nodes: usize, relationships: &[[usize; 2]]) -> Picture {
        let element =
            Element { labels: ":Label".into(), properties: vec!["name: 'a value'".into(); 2] };
        Picture {
            nodes: vec![element.clone(); nodes],
            relationships: relationships
                .iter()
                .map(|&ends| Relationship { ends, element: element.clone() })
                .collect(),
            node_count: nodes,
            relationship_count: relationships.len(),
        }
    }

    #[test]
    fn loops_and_parallel_relationships_cover_no_text_and_point_at_their_ends() {
        let all_pairs = (0..4).tuple_combinations().map(|(a, b)| [a, b]).collect_vec();
        for (nodes, relationships) in [
            (1, &[[0, 0], [0, 0], [0, 0]][..]),
            (2, &[[0, 1], [0, 1], [1, 0], [1, 1]]),
            (3, &[[0, 1], [1, 0], [1, 2], [2, 0], [2, 2]]),
            (4, &all_pairs),
            (8, &[[0, 4], [2, 6], [7, 0]]),
        ] {
            let drawing = Drawing::of(&picture(nodes, relationships)).unwrap();
            assert!(drawing.is_clear(), "{relationships:?}");
            let is_tip = |node: &Label, arrow: &Arrow| node.is_within(arrow.head()[0], [GAP; 2]);
            let ends = drawing
                .arrows
                .iter()
                .flat_map(|it| drawing.nodes.iter().position(|node| is_tip(node, it)));
            assert_eq!(ends.counts(), relationships.iter().map(|[_, end]| *end).counts());
        }
        assert!(Drawing::of(&picture(0, &[])).is_none());
    }
}
