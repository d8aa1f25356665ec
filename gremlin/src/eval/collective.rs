//! The steps that work on all their traversers together.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use gdbfuzz_case::Tolerance;
use itertools::Itertools;

use super::aggregate::aggregate;
use super::compare::{are_ordered, compare};
use super::object::{Object, Stream, Traverser};
use super::{Evaluated, Machine, fails, unsupported};
use crate::ast::*;
use crate::{Scalar, Type};

/// A mean of floats may be worked out in single precision.
const MEAN_DIGITS: u8 = 6;

impl<'a> Machine<'a> {
    pub(super) fn collective(
        &mut self,
        step: &'a Step,
        stream: Stream<'a>,
    ) -> Evaluated<Stream<'a>> {
        let count = stream.traversers.len();
        let objects = || stream.traversers.iter().map(|each| each.object.clone());
        let reduced = match step {
            Step::Range(low, high) => {
                return Ok(self.range(stream, *low as usize, high.map_or(count, |it| it as usize)));
            }
            Step::Tail(last) => {
                return Ok(self.range(stream, count.saturating_sub(*last as usize), count));
            }
            Step::Modulated(Modulated::Order, _, by) => return self.order(by, stream),
            Step::Aggregate(name) => return Ok(aggregate(name, stream)),
            Step::Modulated(Modulated::Group, _, by) if by.len() <= 2 => {
                Some(self.group(by.first(), stream, |it, members| it.sum_up(by.get(1), members))?)
            }
            Step::Modulated(.., by) if by.len() > 1 => return unsupported("a second by() here"),
            Step::Modulated(Modulated::Dedup, _, by) => return self.dedup(by.first(), stream),
            Step::Modulated(.., by) => Some(self.group(by.first(), stream, |_, members| {
                Ok(Scalar::Long(members.len() as i64).into())
            })?),
            Step::Plain(Plain::Count) => Some(Scalar::Long(count as i64).into()),
            Step::Plain(Plain::Fold) => Some(Object::list(objects(), stream.is_ordered())),
            Step::Plain(plain) => {
                let values: Option<Vec<Scalar>> =
                    objects().map(|it| it.scalar().cloned()).collect();
                let Some(values) = values else { return fails("a reduction is handed no value") };
                self.reduce(*plain, &values)?.map(Object::from)
            }
            _ => None,
        };
        // A reduction starts a new path.
        let start = Traverser::new(Scalar::Null.into());
        Ok(Vec::from_iter(reduced.map(|object| self.moved(&start, object)).transpose()?).into())
    }

    pub(super) fn range(&mut self, stream: Stream<'a>, low: usize, high: usize) -> Stream<'a> {
        let Stream { traversers: mut all, mut candidates } = stream;
        let (low, high) = (low.min(all.len()), high.min(all.len()));
        for cut in [low, high].into_iter().filter(|cut| low < high && *cut > 0) {
            let Some(after) = all.get(cut).filter(|after| after.rank == all[cut - 1].rank).cloned()
            else {
                continue;
            };
            let tied = || all.iter().filter(|each| each.rank == after.rank);
            if tied().any(|each| each.object != after.object) {
                candidates.get_or_insert_with(|| all.clone());
            } else if !tied().all(|each| after.has_past_of(each)) {
                all.iter_mut()
                    .filter(|it| it.rank == after.rank)
                    .for_each(|it| it.has_open_past = true);
            }
        }
        Stream { traversers: all.drain(low..high).collect(), candidates }
    }

    fn order(&mut self, modulators: &'a [By], mut stream: Stream<'a>) -> Evaluated<Stream<'a>> {
        let modulators =
            if modulators.is_empty() { vec![None] } else { modulators.iter().map(Some).collect() };
        // Nothing says that the sort is stable.
        self.shuffle(&mut stream.traversers);
        let mut keyed = Vec::new();
        for traverser in stream.traversers {
            let keys = modulators.iter().map(|by| self.by(*by, &traverser));
            let keys = keys.collect::<Evaluated<Vec<_>>>()?.into_iter().collect::<Option<Vec<_>>>();
            keyed.extend(keys.map(|keys| (keys, traverser)));
        }
        let is_ordered = |column: usize| {
            let values: Option<Vec<_>> =
                keyed.iter().map(|(keys, _)| keys[column].scalar()).collect();
            values.is_some_and(|values| are_ordered(&values))
        };
        if !(0..modulators.len()).all(is_ordered) {
            self.leave_open("it sorts values that have no fixed order");
            return Ok(self.in_any_order(keyed.into_iter().map(|(_, each)| each).collect()));
        }
        let by_keys = |left: &[Object], right: &[Object]| {
            let orders =
                left.iter().zip(right).zip(&modulators).filter_map(|((left, right), by)| {
                    let order = compare(left.scalar()?, right.scalar()?)?;
                    Some(if by.is_some_and(|by| by.descending) { order.reverse() } else { order })
                });
            orders.fold(Ordering::Equal, Ordering::then)
        };
        keyed.sort_by(|left, right| by_keys(&left.0, &right.0));
        let ties = keyed.chunk_by(|left, right| by_keys(&left.0, &right.0).is_eq()).enumerate();
        let ranked = ties
            .flat_map(|(rank, tied)| tied.iter().map(move |it| Traverser { rank, ..it.1.clone() }));
        Ok(Vec::from_iter(ranked).into())
    }

    fn dedup(&mut self, by: Option<&'a By>, stream: Stream<'a>) -> Evaluated<Stream<'a>> {
        let mut places = BTreeMap::new();
        let (mut kept, mut all, mut is_open) = (Vec::<Traverser>::new(), Vec::new(), false);
        for traverser in stream.traversers {
            let Some(key) = self.by(by, &traverser)? else { continue };
            let place = *places.entry(key).or_insert(kept.len());
            match kept.get_mut(place) {
                None => kept.push(traverser.clone()),
                // An optimiser may move a dedup ahead of a sort, so even the first in order is open.
                Some(first) => {
                    is_open |= first.object != traverser.object;
                    first.has_open_past |=
                        !first.has_past_of(&traverser) || first.rank != traverser.rank;
                }
            }
            all.push(Traverser { rank: 0, ..traverser });
        }
        self.distinct(places.keys());
        Ok(Stream { traversers: kept, candidates: is_open.then_some(all) })
    }

    fn group(
        &mut self,
        by: Option<&'a By>,
        stream: Stream<'a>,
        value_of: impl Fn(&mut Self, Vec<Traverser<'a>>) -> Evaluated<Object>,
    ) -> Evaluated<Object> {
        let mut groups = BTreeMap::<Object, Vec<Traverser>>::new();
        for traverser in stream.traversers {
            if let Some(key) = self.by(by, &traverser)? {
                groups.entry(key).or_default().push(traverser);
            }
        }
        let types: Option<Vec<_>> = groups.keys().map(|key| key.scalar()?.type_of()).collect();
        if !types.is_some_and(|types| types.iter().all_equal()) {
            return unsupported("grouping by anything but values of one type");
        }
        self.distinct(groups.keys());
        let entries = groups.into_iter().map(|(key, members)| Ok((key, value_of(self, members)?)));
        Ok(Object::Map(entries.collect::<Evaluated<_>>()?))
    }

    /// What the second `by` of a `group` makes of one group. Versions differ if it finds nothing.
    fn sum_up(&mut self, by: Option<&'a By>, members: Vec<Traverser<'a>>) -> Evaluated<Object> {
        let value = match by.map(|by| &by.getter) {
            Some(Getter::Traversal(steps)) => {
                let first_collective = steps.iter().position(Step::is_collective);
                let ends_in_reduction = steps.last().is_some_and(Step::reduces);
                if !ends_in_reduction || first_collective != Some(steps.len() - 1) {
                    return unsupported("a by() of group() that does not end in its one reduction");
                }
                let members = self.in_any_order(members);
                self.traverse(steps, members)?.traversers.pop().map(|only| only.object)
            }
            _ => {
                let values = members.iter().map(|member| self.by(by, member));
                let values: Option<Vec<_>> = values.collect::<Evaluated<_>>()?;
                values.map(|values| Object::list(values, false))
            }
        };
        value.map_or(unsupported("a group for which by() finds no value"), Ok)
    }

    /// Over no values they give nothing.
    fn reduce(&mut self, reduction: Plain, values: &[Scalar]) -> Evaluated<Option<Scalar>> {
        let Some(first) = values.first() else { return Ok(None) };
        let of = first.type_of().filter(|of| values.iter().all(|it| it.type_of() == Some(*of)));
        let Some(of) = of.filter(|_| are_ordered(&Vec::from_iter(values))) else {
            return unsupported("a reduction of values that have no order or no common type");
        };
        if matches!(reduction, Plain::Min | Plain::Max) {
            let order =
                |left: &&Scalar, right: &&Scalar| compare(left, right).unwrap_or(Ordering::Equal);
            let all = values.iter();
            return Ok(if reduction == Plain::Min { all.min_by(order) } else { all.max_by(order) }
                .cloned());
        }
        let Some(sum) = exact_sum(of, values) else {
            return unsupported("a sum that may overflow or be rounded");
        };
        if reduction == Plain::Sum {
            return Ok(Some(sum));
        }
        let sum = sum.float().or(sum.integer().map(|it| it as f64)).unwrap_or_default();
        self.open.tolerance = self
            .open
            .tolerance
            .or(Tolerance { float_digits: Some(MEAN_DIGITS), ..Tolerance::default() });
        Ok(Some(Scalar::Double(sum / values.len() as f64)))
    }
}

/// The sum, if it is the same in whichever order and width the values are added.
fn exact_sum(of: Type, values: &[Scalar]) -> Option<Scalar> {
    /// Multiples of an eighth below this add up exactly, even as single-precision floats.
    const EXACT_FLOATS: f64 = 1e6;
    if let Some((_, greatest)) = of.limits() {
        let numbers = || values.iter().filter_map(Scalar::integer);
        let size: u128 = numbers().map(|number| u128::from(number.unsigned_abs())).sum();
        // Equal values are added as a product with their count, which must fit too.
        let fits = size.max(values.len() as u128) <= greatest as u128;
        return of.number(fits.then(|| numbers().sum())?);
    }
    let numbers: Vec<f64> = values.iter().map(Scalar::float).collect::<Option<_>>()?;
    let is_exact = numbers.iter().all(|it| (it * 8.0).fract() == 0.0 && it.to_bits() != 1 << 63)
        && numbers.iter().map(|number| number.abs()).sum::<f64>() < EXACT_FLOATS;
    Scalar::Double(is_exact.then(|| numbers.iter().sum())?).converted(of)
}
