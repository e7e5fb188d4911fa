//! Atomics in a kernel with one work-item. The runtime runs no other kernel on its memory meanwhile.

use crate::ir::{AtomicOp, BinaryOp, Expr, ExprKind, Math, Module, Stmt, rewrite};

/// Turns each into a load and a store, and drops fences.
pub(crate) fn make_plain(module: &mut Module) {
    for function in &mut module.functions {
        let mut body = std::mem::take(&mut function.body);
        rewrite(&mut body, &mut |mut stmt, out| {
            if let Some(value) = stmt.standalone_mut()
                && let ExprKind::Atomic(op, args) = &value.kind
            {
                let cell = function.declare("cell", args[0].clone(), out).pointee();
                let old = function.declare("old", cell.clone(), out);
                out.extend(stored(*op, old.clone(), &args[1..]).map(|new| Stmt::Assign(cell, new)));
                *value = old;
                if matches!(stmt, Stmt::Eval(_)) {
                    return;
                }
            }
            out.extend((stmt != Stmt::Fence).then_some(stmt));
        });
        function.body = body;
    }
}

fn stored(op: AtomicOp, old: Expr, operands: &[Expr]) -> Option<Expr> {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Eq, Ge, Gt, Sub};
    let (value, ty) = (operands.last()?.clone(), old.scalar());
    let bits =
        |it: &Expr| if ty.is_float() { it.clone().bitcast(ty.unsigned()) } else { it.clone() };
    Some(match op {
        AtomicOp::Load | AtomicOp::Store | AtomicOp::Swap => value,
        AtomicOp::CompareAndSwap => bits(&old).binary(Eq, bits(&operands[0])).select(value, old),
        AtomicOp::Add => old.binary(Add, value),
        AtomicOp::Min => old.math(Math::Min, [value]),
        AtomicOp::Max => old.math(Math::Max, [value]),
        AtomicOp::And => old.binary(BitAnd, value),
        AtomicOp::Or => old.binary(BitOr, value),
        AtomicOp::Xor => old.binary(BitXor, value),
        AtomicOp::Increment => {
            old.clone().binary(Ge, value).select(Expr::number(ty, 0), old.with(Add, 1))
        }
        AtomicOp::Decrement => {
            let wraps = old.clone().with(Eq, 0).or(old.clone().binary(Gt, value.clone()));
            wraps.select(value, old.with(Sub, 1))
        }
    })
}
