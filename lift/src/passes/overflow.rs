//! Uses the `wrapping_` methods where arithmetic is meant to wrap, or where rustc can see that it does.
//!
//! In a kernel, the operators wrap too.

use std::collections::HashMap;

use crate::tree::{Binary, Expr, Function, Module, Op, VarId};
use crate::types::U32;
use crate::visit;

/// A factor or a term from here on is taken for a part of a hash.
const LARGE: i128 = 1 << 24;

pub fn wrap(function: &mut Function, module: &Module) {
    let mut known = HashMap::new();
    visit::rewrite(&mut function.body, &mut |expr| {
        operation(expr, module, &known);
        let value =
            |value: &Expr| value.value_with(&module.constants, &|id| known.get(&id).copied());
        let (id, value) = match (&expr.op, &expr.args[..]) {
            (Op::Let(id), [own]) => (Some(*id), value(own)),
            (Op::Assign(None), [place, own]) => (place.as_var(), value(own)),
            (Op::Assign(Some((op, _))), [place, own]) => {
                (place.as_var(), value(&place.clone().binary(*op, own.clone())))
            }
            _ => (None, None),
        };
        match (id, value) {
            (Some(id), Some(value)) => known.insert(id, value),
            (id, _) => id.and_then(|id| known.remove(&id)),
        };
    });
}

pub fn wrap_constant(value: &mut Expr, module: &Module) {
    value.rewrite(&mut |expr| operation(expr, module, &HashMap::new()));
}

fn operation(expr: &mut Expr, module: &Module, known: &HashMap<VarId, i128>) {
    let (Op::Binary(op) | Op::Assign(Some((op, _)))) = expr.op else { return };
    let Some(ty) = expr.args[0].ty.integer() else { return };
    let values =
        [0, 1].map(|at| expr.args[at].value_with(&module.constants, &|id| known.get(&id).copied()));
    let (method, wraps) = match (op, values) {
        (Binary::Shl, [_, Some(count)]) => {
            ("wrapping_shl", !(0..ty.bits().into()).contains(&count))
        }
        (Binary::Shr, [_, Some(count)]) => {
            ("wrapping_shr", !(0..ty.bits().into()).contains(&count))
        }
        (Binary::Add | Binary::Sub | Binary::Mul, _) => {
            let method = ["wrapping_add", "wrapping_sub", "wrapping_mul"][op as usize];
            let exact = values[0].zip(values[1]).and_then(|(a, b)| visit::exact(op, a, b));
            let is_large = |it: &Expr| {
                it.value(&module.constants).is_some_and(|it| {
                    it >= LARGE || op == Binary::Mul && it % 2 == 1 && it > 1 << 16
                })
            };
            let is_hash = !ty.is_signed() && expr.args.iter().any(is_large);
            (method, exact.map_or(is_hash, |exact| !ty.holds((exact, exact))))
        }
        _ => return,
    };
    if wraps && (expr.op == Op::Binary(op) || expr.is_part() || expr.args.iter().all(Expr::is_pure))
    {
        let (a, b) = (expr.args[0].take(), expr.args[1].take());
        let b = match b.literal() {
            Some(count) if op.shifts() => Expr::number(count & 63, U32, b.at),
            _ if op.shifts() => b.cast(U32),
            _ => b,
        };
        *expr = match expr.op {
            Op::Binary(_) => a.method(method, [b]),
            _ => Expr { ty: expr.ty.clone(), ..a.clone().assign(a.method(method, [b])) },
        };
    }
}
