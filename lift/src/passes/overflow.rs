//! Uses the `wrapping_` methods where arithmetic is meant to wrap, or where rustc can see that it does.
//!
//! In a kernel, the operators wrap too. They also mask a shift's count, which CUDA does not, so a
//! count that may reach the width takes an `unbounded_` method.

use std::collections::HashMap;

use super::ranges::Ranges;
use crate::tree::{Binary, Expr, Function, Kind, Module, Op, VarId};
use crate::types::{Bounds, Type, U32};
use crate::visit;

/// A factor or a term from here on is taken for a part of a hash.
const LARGE: i128 = 1 << 24;

/// A variable, and the fields and the indices that lead to a part of it.
type Path = (VarId, Vec<i128>);

/// The values that rustc may know. Branches are ignored, as a needless `wrapping_` does no harm.
struct Known<'a> {
    ranges: Ranges<'a>,
    /// An entry for an array or a struct is for the parts that have none.
    values: HashMap<Path, Option<i128>>,
}

impl Known<'_> {
    fn path(&self, place: &Expr) -> Option<Path> {
        let step = match place.op {
            Op::Var(id) => return Some((id, Vec::new())),
            Op::Field(field) => field as i128,
            Op::Index => self.value(&place.args[1])?,
            _ => return None,
        };
        let (id, steps) = self.path(&place.args[0])?;
        Some((id, [steps, vec![step]].concat()))
    }

    fn value(&self, value: &Expr) -> Option<i128> {
        value.value_with(self.ranges.constants, &|place| {
            let (id, steps) = self.path(place)?;
            *(0..=steps.len()).rev().find_map(|len| self.values.get(&(id, steps[..len].into())))?
        })
    }

    fn set(&mut self, (id, steps): Path, value: &Expr) {
        let is_within =
            |path: &Path, (id, steps): &Path| path.0 == *id && path.1.starts_with(steps);
        let own = (id, steps.clone());
        let number = if value.op == Op::Zero { Some(0) } else { self.value(value) };
        if value.ty.scalar().is_none() {
            let source = self.path(value);
            let copied = self.values.iter().filter_map(|(path, number)| {
                let source = source.as_ref().filter(|source| is_within(path, source))?;
                Some(((id, [&steps, &path.1[source.1.len()..]].concat()), *number))
            });
            let copied: Vec<_> = copied.collect();
            self.values.retain(|path, _| !is_within(path, &own));
            self.values.extend([(own, number)].into_iter().chain(copied));
        } else {
            self.values.insert(own, number);
        }
        for (step, part) in (0..).zip(&value.args).filter(|_| value.op == Op::Aggregate) {
            self.set((id, [&steps[..], &[step]].concat()), part);
        }
    }
}

pub fn wrap(function: &mut Function, module: &Module) {
    let mut known = Known { ranges: Ranges::within(function, module), values: HashMap::new() };
    let is_own = |(id, _): &Path| {
        let variable = &function.variables[*id];
        variable.kind != Kind::Shared && !matches!(variable.ty, Type::Slice(_))
    };
    visit::rewrite(&mut function.body, &mut |expr| {
        operation(expr, &known);
        let (path, value) = match (&expr.op, &expr.args[..]) {
            (Op::Let(id), [value]) => (Some((*id, Vec::new())), value.clone()),
            (Op::Assign(None), [place, value]) => (known.path(place), value.clone()),
            (Op::Assign(Some((op, _))), [place, value]) => {
                (known.path(place), place.clone().binary(*op, value.clone()))
            }
            _ => return,
        };
        if let Some(path) = path.filter(is_own) {
            known.set(path, &value);
        }
    });
}

pub fn wrap_constant(value: &mut Expr, module: &Module) {
    let known =
        Known { ranges: Ranges::within(&Function::default(), module), values: HashMap::new() };
    value.rewrite(&mut |expr| operation(expr, &known));
}

fn operation(expr: &mut Expr, known: &Known) {
    let (Op::Binary(op) | Op::Assign(Some((op, _)))) = expr.op else { return };
    let Some(ty) = expr.args[0].ty.integer() else { return };
    let values = [0, 1].map(|at| known.value(&expr.args[at]));
    let (method, wraps) = match (op, values) {
        (Binary::Shl | Binary::Shr, [_, count]) => {
            let greatest = known.ranges.of(&expr.args[1]).1;
            let is_wide = greatest >= ty.bits().into() || count.is_some_and(|count| count < 0);
            (if op == Binary::Shl { "unbounded_shl" } else { "unbounded_shr" }, is_wide)
        }
        (Binary::Add | Binary::Sub | Binary::Mul, _) => {
            let method = ["wrapping_add", "wrapping_sub", "wrapping_mul"][op as usize];
            let exact = values[0].zip(values[1]).and_then(|(a, b)| visit::exact(op, a, b));
            let is_large = |it: &Expr| {
                it.value(known.ranges.constants).is_some_and(|it| {
                    it >= LARGE || op == Binary::Mul && it % 2 == 1 && it > 1 << 16
                })
            };
            let is_hash = !ty.is_signed() && expr.args.iter().any(is_large);
            (method, exact.map_or(is_hash, |exact| !ty.holds((exact, exact))))
        }
        _ => return,
    };
    let is_repeatable = expr.args[0].is_pure() && (op.shifts() || expr.args[1].is_pure());
    if wraps && (expr.op == Op::Binary(op) || is_repeatable) {
        let (a, b) = (expr.args[0].take(), expr.args[1].take());
        let b = if op.shifts() { known.ranges.convert(b, &U32) } else { b };
        *expr = match expr.op {
            Op::Binary(_) => a.method(method, [b]),
            _ => Expr { ty: expr.ty.clone(), ..a.clone().assign(a.method(method, [b])) },
        };
    }
}
