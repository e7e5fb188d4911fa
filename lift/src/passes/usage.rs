//! What a function and its callees do with each of its arrays.

use std::collections::HashSet;

use crate::tree::{Binary, Expr, Function, Module, Op, VarId};
use crate::types::Type;
use crate::{Step, visit};

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The slices that are used for more than their first element.
    pub indexed: HashSet<VarId>,
    /// Those that may be read before their first element.
    pub looked_behind: HashSet<VarId>,
}

/// Each argument that is an address, and the parameter that takes it.
pub fn passed<'a>(call: &'a Expr, callee: &'a Function) -> impl Iterator<Item = (&'a Expr, VarId)> {
    let pairs = call.args.iter().zip(&callee.params);
    pairs.filter(|(arg, _)| arg.op == Op::Address).map(|(arg, &param)| (&arg.args[0], param))
}

/// Also marks the variables that are written, and those that atomic functions use.
pub fn of(function: &mut Function, module: &Module, callees: &[Step<Usage>]) -> Usage {
    let (negative, mut usage) = (negatives(function, module), Usage::default());
    let Function { body, variables, .. } = &mut *function;
    visit::walk(body, &mut |expr| {
        expr.written().into_iter().for_each(|id| variables[id].is_written = true);
        match (&expr.op, &expr.args[..]) {
            (Op::Atomic(_), [place, ..]) => {
                place.roots().into_iter().for_each(|id| variables[id].is_atomic = true)
            }
            (Op::Index, [array, position])
                if position.literal() == Some(0) && array.as_var().is_some() => {}
            (Op::Index | Op::Vector, [array, position, ..])
                if matches!(array.ty, Type::Slice(_)) =>
            {
                usage.indexed.extend(array.roots());
                if may_be_negative(position, &negative, module) {
                    usage.looked_behind.extend(array.roots());
                }
            }
            (Op::Method("is_empty"), [slice]) => usage.indexed.extend(slice.roots()),
            (&Op::Call(id), _) => {
                let (callee, Ok(theirs)) = (&module.functions[id], &callees[id]) else { return };
                for (place, param) in passed(expr, callee) {
                    for root in place.roots() {
                        variables[root].is_written |= callee.variables[param].is_written;
                        variables[root].is_atomic |= callee.variables[param].is_atomic;
                    }
                    let slice =
                        place.args.first().filter(|_| place.op == Op::Index).and_then(Expr::as_var);
                    usage.indexed.extend(slice.filter(|_| theirs.indexed.contains(&param)));
                    usage
                        .looked_behind
                        .extend(slice.filter(|_| theirs.looked_behind.contains(&param)));
                }
            }
            _ => {}
        }
    });
    spread(function);
    usage
}

/// Makes the arrays that a pointer chooses among alike.
pub fn spread(function: &mut Function) {
    let (Function { body, variables, .. }, mut is_changed) = (function, true);
    while std::mem::take(&mut is_changed) {
        visit::walk(body, &mut |expr| {
            let roots = if expr.op == Op::Choose { expr.roots() } else { Vec::new() };
            if roots.iter().any(|&id| variables[id].is_atomic) {
                roots.iter().for_each(|&id| {
                    is_changed |= !std::mem::replace(&mut variables[id].is_atomic, true)
                });
            }
        });
    }
}

/// The variables that may be negative.
pub fn negatives(Function { body, params, .. }: &Function, module: &Module) -> HashSet<VarId> {
    let mut negative: HashSet<_> = params.iter().copied().collect();
    let mut count = usize::MAX;
    while std::mem::replace(&mut count, negative.len()) != negative.len() {
        visit::walk(body, &mut |expr| {
            let is_negative = |value: &Expr| may_be_negative(value, &negative, module);
            let changed = match (&expr.op, &expr.args[..]) {
                (Op::Let(id), [value]) if is_negative(value) => vec![*id],
                (Op::Assign(None), [_, value]) if !is_negative(value) => Vec::new(),
                (Op::Assign(Some((op, _))), [_, value])
                    if *op != Binary::Sub && !is_negative(value) =>
                {
                    Vec::new()
                }
                (Op::Step(Binary::Add, _), _) => Vec::new(),
                (Op::Address, [place]) => place.roots(),
                _ => expr.written(),
            };
            negative.extend(changed);
        });
    }
    negative
}

/// Overflow aside. A `usize` may be a position before the start.
pub fn may_be_negative(value: &Expr, negative: &HashSet<VarId>, module: &Module) -> bool {
    let any = |args: &[Expr]| args.iter().any(|arg| may_be_negative(arg, negative, module));
    match (&value.op, value.ty.integer(), value.value(&module.constants)) {
        (.., Some(number)) => !(0..1 << 62).contains(&number),
        (Op::Cast | Op::Binary(_), ..)
            if value.ty.integer().is_some() && value.op != Op::Binary(Binary::Sub) =>
        {
            any(&value.args)
        }
        (Op::Var(id), Some(ty), _) => negative.contains(id) && (ty.is_signed() || ty.bits() == 64),
        (Op::Register(..), ..) => false,
        (Op::Select, ..) => any(&value.args[1..]),
        (Op::Binary(_), ..) | (_, None, _) => true,
        (_, Some(ty), _) => ty.is_signed() || ty.bits() == 64,
    }
}
