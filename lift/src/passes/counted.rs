//! Finds the loops that count, and makes each a `for` over a range.

use super::typing::Typing;
use super::usage;
use crate::tree::{Binary, Counter, Expr, Function, Header, Loop, Module, Op, Stmt, VarId};
use crate::types::{Bounds, Type, USIZE};
use crate::visit;

pub fn find(function: &mut Function, module: &Module, callees: &[Function]) {
    let (is_kernel, negative) = (function.is_kernel, usage::negatives(function, module));
    let is_doubtful = |by: &Expr| usage::may_be_negative(by, &negative, module);
    let (mut typing, body) = Typing::of(function, module, callees);
    typing.block(body);
    visit::each_block(body, &mut |block| {
        for position in (0..block.len()).rev() {
            let (before, rest) = block.split_at_mut(position);
            let ([Stmt::Loop(repeated), after @ ..], Some(last)) = (rest, visit::last_code(before))
            else {
                continue;
            };
            let Stmt::Do(Expr { op: Op::Let(var), args, .. }) = &before[last] else { continue };
            if let [start] = &args[..]
                && !after.iter().any(|stmt| stmt.mentions(*var))
                && !may_turn_back(repeated, *var, is_doubtful)
                && let Some(counter) =
                    counter(&mut typing, repeated, *var, start.clone(), is_kernel)
            {
                (repeated.header, repeated.step) = (Header::For(Box::new(counter)), Vec::new());
                block.remove(last);
                block.insert(last, Stmt::Note(crate::source::Note::Trailing(String::new())));
            }
        }
        block.retain(|stmt| !matches!(stmt, Stmt::Note(crate::source::Note::Trailing(text)) if text.is_empty()));
    });
}

/// The operator and the amount of `i += n` or `i = i + n`.
fn stride(step: &[Stmt], var: VarId) -> Option<(Binary, &Expr)> {
    let [Stmt::Do(Expr { op: Op::Assign(op), args, .. })] = step else { return None };
    (args[0].op == Op::Var(var)).then_some(())?;
    match (op, &args[1].op, &args[1].args[..]) {
        (Some((op, _)), ..) => Some((*op, &args[1])),
        (None, Op::Binary(op), [own, by]) if own.op == Op::Var(var) => Some((*op, by)),
        _ => None,
    }
}

/// Whether a loop may have a negative stride and still end: by a jump, or by wrapping around.
fn may_turn_back(repeated: &Loop, var: VarId, is_doubtful: impl Fn(&Expr) -> bool) -> bool {
    let is_signed = |it: &Expr| it.ty.integer().is_some_and(|ty| ty.is_signed());
    let can_wrap = match &repeated.header {
        Header::While(test) => {
            !test.args.iter().all(is_signed)
                || test.any(&|it| it.op == Op::Var(var) && !is_signed(it))
        }
        _ => false,
    };
    let can_leave = repeated
        .body
        .iter()
        .any(|stmt| stmt.holds(&|it| matches!(it, Stmt::Break(_) | Stmt::Return(_))));
    (can_wrap || can_leave) && stride(&repeated.step, var).is_some_and(|(_, by)| is_doubtful(by))
}

fn counter(
    typing: &mut Typing<'_>,
    repeated: &mut Loop,
    var: VarId,
    start: Expr,
    is_kernel: bool,
) -> Option<Counter> {
    let Header::While(Expr { op: Op::Binary(test), args, .. }) = repeated.header.clone() else {
        return None;
    };
    let (direction, by) = stride(&repeated.step, var)?;
    let (own, compared) = (start.ty.integer().filter(|ty| ty.bits() >= 32)?, args[0].ty.integer()?);
    let is_converted = args[0].op == Op::Cast
        && args[0].args[0].op == Op::Var(var)
        && compared.bits() >= own.bits();
    let body = &repeated.body;
    let changes = |id: VarId| visit::any(body, &|expr| expr.written().contains(&id));
    let waits =
        visit::any(body, &|expr| expr.meets() || matches!(expr.op, Op::Call(_) | Op::Atomic(_)));
    let is_fixed = |value: &Expr| {
        let may_change = |id: VarId| {
            let variable = &typing.variables[id];
            let is_memory = variable.kind == crate::tree::Kind::Shared
                || matches!(variable.ty, Type::Slice(_) | Type::Reference(_));
            let is_input = is_kernel && !variable.is_written;
            id == var || changes(id) || is_memory && waits && !is_input
        };
        value.is_pure() && !value.any(&|it| it.as_var().is_some_and(may_change))
    };
    // A range evaluates its stride even when it is empty.
    let may_fail = by.any(&|it| it.op == Op::Index);
    let is_counted = (args[0].op == Op::Var(var) || is_converted)
        && !changes(var)
        && is_fixed(&args[1])
        && is_fixed(by);
    let constant = by.value(typing.ranges.constants);
    (is_counted && !may_fail && constant.is_none_or(|by| by > 0 && by < 1 << 31)).then_some(())?;
    let by = (constant != Some(1) || by.literal().is_none()).then(|| by.clone());

    let ranges = &mut typing.ranges;
    let (mut start, mut end) = (start, args[1].clone());
    let is_reversed = match (test, direction) {
        (Binary::Lt | Binary::Le, Binary::Add) => false,
        (Binary::Gt | Binary::Ge, Binary::Sub) if !is_converted && own.is_signed() => true,
        (Binary::Gt, Binary::Sub) if !is_converted && by.is_none() => true,
        _ => return None,
    };
    let mut ty = own;
    if is_converted && ranges.of(&start).0 >= 0 && own.holds(ranges.of(&end)) {
        end = ranges.convert(end, &own.into());
    } else if is_converted {
        // It counts in the type of the comparison.
        if own.is_signed() && compared.is_signed()
            || !own.is_signed() && compared.bits() > own.bits()
        {
            ranges.variables.insert(var, own.limits());
        } else {
            ranges.variables.insert(var, (0, own.limits().1));
        }
        (start, ty) = (ranges.convert(start, &compared.into()), compared);
    }
    // No stride is negative, or the loop would not end: see `may_turn_back`.
    let stride = by.map(|by| match ranges.convert(by.clone(), &USIZE) {
        Expr { op: Op::Cast, mut args, .. }
            if args[0].op == Op::Cast && args[0].args[0].ty == USIZE =>
        {
            args.remove(0).args.remove(0)
        }
        stride => stride,
    });
    let mut is_inclusive = test == Binary::Le;
    if is_reversed {
        (start, end, is_inclusive) = (end, start, true);
        if test == Binary::Gt {
            start = match start.literal() {
                Some(value) => Expr::number(value + 1, ty, start.at),
                None => start.with(Binary::Add, 1),
            };
        }
        if ty.is_signed() && end.op == Op::Binary(Binary::Sub) && end.args[1].literal() == Some(1) {
            (end, is_inclusive) = (end.args.remove(0), false);
        }
    }
    typing.variables[var].is_written = false;
    if ty != own {
        typing.variables[var].ty = ty.into();
        typing.block(&mut repeated.body);
    }
    Some(Counter { var, start, end, is_inclusive, is_reversed, stride })
}
