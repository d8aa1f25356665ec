//! Grouping, DISTINCT and the aggregates.

use std::cmp::Ordering;

use gdbfuzz_graph::Value;
use itertools::Itertools;

use super::arithmetic::EXACT_INTEGERS;
use super::compare::{cost_to_match, firmly_ordered, identical, may_coincide, order, order_all};
use super::doubt::merged;
use super::val::{Doubt, Order, Val};
use super::{ErrorKind, Eval, Row, Run, failure, unsupported, wrong_type};
use crate::Departure;
use crate::ast::{BinaryOp, Expr, Projection};
use crate::check::{aggregates_in, reused_items};

/// Equivalent keys as one, and the places where they stood.
type Group = (Vec<Val>, Vec<usize>);

impl<'q> Run<'q> {
    /// The groups come in the order of their first keys.
    fn groups(&mut self, keys: &[Vec<Val>]) -> Eval<Vec<Group>> {
        self.check_grouping(keys)?;
        let compare = |&a: &usize, &b: &usize| order_all(keys[a].iter(), keys[b].iter());
        let sorted = (0..keys.len()).sorted_by(compare).collect_vec();
        let group = |members: &[usize]| {
            let mut key = keys[members[0]].clone();
            for &member in &members[1..] {
                key.iter_mut()
                    .zip(&keys[member])
                    .for_each(|(own, other)| *own = merged(own, other));
            }
            (key, members.to_vec())
        };
        let groups = sorted.chunk_by(|a, b| compare(a, b).is_eq()).map(group);
        let groups = groups.sorted_by_key(|(_, members)| members[0]).collect_vec();
        let has_two_forms = |(key, _): &Group| {
            key.iter().any(|value| value.holds(&|part| part.doubt() == Some(Doubt::Form)))
        };
        if self.departs(Departure::NumberFormsStayDistinct)
            && keys.len() > 1
            && groups.iter().any(has_two_forms)
        {
            self.undetermined("the engine keeps 1 and 1.0 apart");
        }
        let joins_nans = |(key, members): &Group| {
            members.len() > 1 && key.iter().any(|value| value.holds(&Val::is_nan))
        };
        if self.departs(Departure::NansStayDistinct) && groups.iter().any(joins_nans) {
            self.undetermined("the engine keeps NaNs apart");
        }
        Ok(groups)
    }

    /// Notices keys that an engine could group in another way.
    fn check_grouping(&mut self, keys: &[Vec<Val>]) -> Eval<()> {
        let ignores_offsets = self.departs(Departure::OffsetsDoNotCount);
        let is_shaky = |part: &Val| match part {
            Val::List(_, Order::Any) => true,
            Val::Atom(atom) => {
                ignores_offsets && matches!(**atom, Value::Time(_) | Value::DateTime(_))
            }
            _ => part.error() > 0.0,
        };
        for (index, key) in keys.iter().enumerate() {
            self.spend(key.iter().map(Val::weight).sum())?;
            if self.open.undetermined.is_some() || !key.iter().any(|value| value.holds(&is_shaky)) {
                continue;
            }
            self.spend(
                keys.len().saturating_mul(1 + key.iter().map(cost_to_match).sum::<usize>()),
            )?;
            let is_open = |other: &Vec<Val>| {
                !key.iter().zip(other).all(|(a, b)| identical(a, b))
                    && key.iter().zip(other).all(|(a, b)| may_coincide(a, b))
            };
            if keys[..index].iter().chain(&keys[index + 1..]).any(is_open) {
                self.undetermined("rows are grouped on values that may or may not be the same");
            }
        }
        Ok(())
    }

    pub(super) fn distinct(&mut self, rows: Vec<Row<'q>>) -> Eval<Vec<Row<'q>>> {
        let values = |row: &Row| row.iter().map(|(_, value)| self.revealed(value)).collect();
        let keys: Vec<Vec<Val>> = rows.iter().map(values).collect();
        let named = |(key, _): Group| rows[0].iter().map(|(name, _)| *name).zip(key).collect();
        Ok(self.groups(&keys)?.into_iter().map(named).collect())
    }

    /// One row of columns for each group.
    pub(super) fn aggregate_rows(
        &mut self,
        projection: &'q Projection,
        starred: &[&'q str],
        mut rows: Vec<Row<'q>>,
        kept: &Row<'q>,
    ) -> Eval<Vec<Row<'q>>> {
        let items = &projection.items;
        let is_key = items.iter().map(|item| !item.expr.aggregates()).collect_vec();
        let mut keys = Vec::with_capacity(rows.len());
        for row in &mut rows {
            let mut key: Vec<Val> =
                starred.iter().map(|name| self.variable(name, row)).try_collect()?;
            for (item, is_key) in items.iter().zip(&is_key) {
                key.push(if *is_key { self.eval(&item.expr, row)? } else { Val::Null });
            }
            keys.push(key);
        }
        let mut groups = self.groups(&keys)?;
        if groups.is_empty() && !projection.star && !is_key.contains(&true) {
            groups.push((vec![Val::Null; items.len()], Vec::new()));
            self.empty_groups += 1;
        }
        let names = items.iter().map(|item| item.name().unwrap_or_default());
        let names = starred.iter().copied().chain(names).collect_vec();
        let mut output = Vec::with_capacity(groups.len());
        for (mut columns, members) in groups {
            let mut members = members.iter().map(|&at| std::mem::take(&mut rows[at])).collect_vec();
            let mut sample = members.first().unwrap_or(kept).clone();
            sample.extend(starred.iter().copied().zip(columns.iter().cloned()));
            for (index, item) in items.iter().enumerate().filter(|(index, _)| !is_key[*index]) {
                let mut aggregates = Vec::new();
                aggregates_in(&item.expr, &mut aggregates);
                let mut known = Vec::new();
                for aggregate in aggregates {
                    known.push((aggregate, self.aggregate(aggregate, &mut members)?));
                }
                for (part, key) in reused_items(&item.expr, items, false) {
                    known.push((part, columns[starred.len() + key].clone()));
                }
                let outer = self.known.len();
                self.known.extend(known);
                let value = self.eval(&item.expr, &mut sample);
                self.known.truncate(outer);
                columns[starred.len() + index] = value?;
            }
            output.push(names.iter().copied().zip(columns).collect());
        }
        Ok(output)
    }

    fn aggregate(&mut self, aggregate: &'q Expr, rows: &mut [Row<'q>]) -> Eval<Val> {
        let Expr::Call { name, distinct, arguments } = aggregate else {
            return Ok(Val::Int(rows.len() as i64));
        };
        let mut values: Vec<Val> =
            rows.iter_mut().map(|row| self.eval(&arguments[0], row)).try_collect()?;
        values.retain(|value| !value.is_null());
        if *distinct {
            let keys = values.into_iter().map(|value| vec![value]).collect_vec();
            values = self.groups(&keys)?.into_iter().flat_map(|(key, _)| key).collect();
        }
        match name.as_str() {
            "count" => Ok(Val::Int(values.len() as i64)),
            "collect" if values.is_empty() && self.departs(Departure::EmptyCollectIsNull) => {
                Ok(Val::Null)
            }
            "collect" => {
                let list = self.bag(values);
                self.built(list)
            }
            "min" => Ok(self.extreme(&values, Ordering::Less)),
            "max" => Ok(self.extreme(&values, Ordering::Greater)),
            "sum" | "stDev"
                if values.len() <= usize::from(name == "stDev")
                    && self.departs(Departure::TooFewValuesGiveNull) =>
            {
                if *distinct && name == "stDev" {
                    self.undetermined("the engine may keep to the language under DISTINCT");
                }
                Ok(Val::Null)
            }
            "sum" if values.is_empty() && self.departs(Departure::EmptySumIsNull) => Ok(Val::Null),
            "sum" => self.sum(&values),
            "avg" => self.average(&values),
            "stDev" => self.deviation(&values, 1.0),
            "stDevP" => self.deviation(&values, 0.0),
            _ => {
                let shares: Vec<Val> =
                    rows.iter_mut().map(|row| self.eval(&arguments[1], row)).try_collect()?;
                self.percentile(values, &shares, name == "percentileCont")
            }
        }
    }

    fn extreme(&mut self, values: &[Val], wanted: Ordering) -> Val {
        let better = |best: usize, next: usize| {
            if order(&values[next], &values[best]) == wanted { next } else { best }
        };
        let Some(best) = (0..values.len()).reduce(better) else { return Val::Null };
        let spells_number =
            |value: &Val| matches!(value, Val::Str(text) if text.parse::<f64>().is_ok());
        if values.len() > 1
            && self.departs(Departure::NumericStringsAreNumbers)
            && values.iter().any(spells_number)
        {
            self.undetermined("the engine may read a string as a number");
        }
        let mut result = values[best].clone();
        for other in values[..best].iter().chain(&values[best + 1..]) {
            if !firmly_ordered(&values[best], other) && !identical(&values[best], other) {
                self.undetermined("min or max is taken of values with no defined order");
            } else if order(&result, other).is_eq() {
                result = merged(&result, other);
            }
        }
        result
    }

    fn sum(&mut self, values: &[Val]) -> Eval<Val> {
        if values.first().is_some_and(is_duration) && values.iter().all(is_duration) {
            let add = |total, next: &Val| self.arithmetic(BinaryOp::Add, total, next.clone());
            return values[1..].iter().try_fold(values[0].clone(), add);
        }
        let floats = floats(values)?;
        let size: f64 = floats.iter().filter(|each| each.is_finite()).map(|each| each.abs()).sum();
        let integers = values.iter().filter_map(|value| match value.plain() {
            Val::Int(integer) => Some(i128::from(*integer)),
            _ => None,
        });
        let (gains, losses): (Vec<i128>, Vec<i128>) = integers.partition(|integer| *integer > 0);
        let is_whole =
            gains.len() + losses.len() == values.len() && !self.departs(Departure::SumIsFloat);
        let parts: [i128; 2] = [gains.iter().sum(), losses.iter().sum()];
        if size.is_infinite() || parts.iter().any(|part| i64::try_from(*part).is_err()) {
            self.undetermined("a sum may overflow");
        }
        let has_open_form = values.iter().any(|value| value.doubt() == Some(Doubt::Form));
        let total = floats.iter().fold(0.0, |total, next| total + next);
        let sum = if is_whole && (!has_open_form || size < EXACT_INTEGERS) {
            self.integer(parts[0] + parts[1])?
        } else {
            let is_exact = values.len() < 2 || adds_exactly(&floats, size);
            let rounding = if is_exact { 0.0 } else { size * f64::EPSILON * values.len() as f64 };
            self.inexact(total, rounding + values.iter().map(Val::error).sum::<f64>())
        };
        let may_be_negative_zero =
            !values.is_empty() && floats.iter().all(|each| each.is_sign_negative());
        let is_open = has_open_form || (total == 0.0 && may_be_negative_zero);
        if has_open_form && sum.error() > 0.0 {
            self.observed(&sum);
        }
        Ok(if is_open && sum.doubt().is_none() { sum.doubted(Doubt::Form) } else { sum })
    }

    /// Engines keep either a sum or a running mean, so all but the plainest mean is inexact.
    fn average(&mut self, values: &[Val]) -> Eval<Val> {
        if values.iter().any(is_duration) {
            return unsupported("the average of durations");
        }
        let floats = floats(values)?;
        let count = floats.len() as f64;
        let size: f64 = floats.iter().map(|each| each.abs()).sum();
        let carried = values.iter().map(Val::error).fold(0.0, f64::max);
        if size.is_infinite() {
            self.undetermined("an average may overflow");
        }
        Ok(match floats[..] {
            [] => Val::Null,
            _ if size == 0.0 && carried == 0.0 => Val::Float(0.0).doubted(Doubt::Form),
            [only] => self.inexact(only, carried),
            _ => self
                .inexact(floats.iter().sum::<f64>() / count, carried + 4.0 * size * f64::EPSILON),
        })
    }

    /// `lost` is 1 for a sample and 0 for a population.
    fn deviation(&mut self, values: &[Val], lost: f64) -> Eval<Val> {
        let floats = floats(values)?;
        let count = floats.len() as f64;
        let size: f64 = floats.iter().map(|each| each.abs()).sum();
        if floats.is_empty() || !(size * size).is_finite() {
            self.undetermined("engines differ on the deviation of no values, or of huge ones");
        }
        if floats.len() < 2 {
            return Ok(Val::Float(0.0));
        }
        let mean = floats.iter().sum::<f64>() / count;
        let squares: f64 = floats.iter().map(|each| (each - mean).powi(2)).sum();
        let variance = squares / (count - lost);
        // An engine may subtract two sums of squares, which loses half the digits of a small deviation.
        let cancelled = match squares == 0.0 && adds_exactly(&floats, size) {
            true => 0.0,
            false => 4.0 * f64::EPSILON * floats.iter().map(|each| each * each).sum::<f64>(),
        };
        let error = 8.0 * size * f64::EPSILON + values.iter().map(Val::error).sum::<f64>();
        Ok(self.inexact(variance.sqrt(), error + ((variance + cancelled).sqrt() - variance.sqrt())))
    }

    fn percentile(&mut self, mut values: Vec<Val>, shares: &[Val], continuous: bool) -> Eval<Val> {
        let shares = floats(shares)?;
        if shares.iter().any(|share| !(0.0..=1.0).contains(share)) {
            return failure(ErrorKind::ArgumentError, "a percentile is from 0 to 1");
        }
        let Some(&share) = shares.first().filter(|_| !values.is_empty()) else {
            return Ok(Val::Null);
        };
        values.sort_by(order);
        let floats = floats(&values)?;
        let is_plain =
            values.iter().all(Val::is_certain) && floats.iter().all(|each| each.is_finite());
        // An engine may give such an integer as it is, or as the nearest float.
        let is_rounded =
            |it: &Val| matches!(it, Val::Int(it) if it.unsigned_abs() > EXACT_INTEGERS as u64);
        if values.iter().any(is_rounded) {
            self.undetermined("a percentile is taken of integers that no float holds");
        }
        if !is_plain || !shares.iter().all_equal() {
            self.undetermined("a percentile is taken of open or infinite values");
        }
        let place = match continuous {
            true => share * (values.len() - 1) as f64,
            false => ((share * values.len() as f64).ceil() - 1.0).max(0.0),
        };
        let (low, high) = (floats[place as usize], floats[place.ceil() as usize]);
        Ok(match continuous {
            true if place.fract() > 0.0 => {
                let error = 4.0 * (low.abs() + high.abs()) * f64::EPSILON * values.len() as f64;
                self.inexact(low + (high - low) * place.fract(), error + f64::MIN_POSITIVE)
            }
            true => Val::Float(low).doubted(Doubt::Form),
            false => values[place as usize].plain().clone().doubted(Doubt::Form),
        })
    }
}

fn is_duration(value: &Val) -> bool {
    matches!(value, Val::Atom(atom) if matches!(**atom, Value::Duration(_)))
}

fn floats(values: &[Val]) -> Eval<Vec<f64>> {
    values
        .iter()
        .map(|value| value.float().map_or_else(|| wrong_type("a number", value), Ok))
        .collect()
}

/// Whether no partial sum is rounded, whatever the order: all the terms are multiples of a power
/// of two, and their sizes add up to fewer than 2^53 of it.
fn adds_exactly(floats: &[f64], size: f64) -> bool {
    let unit = (2.0 * size / EXACT_INTEGERS).log2().ceil().exp2();
    size == 0.0 || floats.iter().all(|each| each % unit == 0.0)
}
