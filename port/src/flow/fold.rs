//! Last touches, once temporaries have been folded into the expressions that use them.

use cuport_compiler::ir::{Block, Expr, ExprKind, Function, Local, Stmt, Usage, walk_exprs_mut};

use crate::lower::resize;

pub fn apply(function: &mut Function) {
    let usage = Usage::of(function);
    drop_copies(&mut function.body, &function.locals, &usage);
    walk_exprs_mut(&mut function.body, &mut drop_casts);
}

/// Gives the result of a call with effects straight to the variable that it is copied to.
fn drop_copies(block: &mut Block, locals: &[Local], usage: &[Usage]) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().into_iter().for_each(|inner| drop_copies(inner, locals, usage));
        let copied = match &mut stmt {
            Stmt::Let(_, Some(value)) => Some(value),
            Stmt::Assign(place, value) if place.as_local().is_some() => Some(value),
            _ => None,
        };
        if let (Some(copied), Some(Stmt::Let(id, Some(value)))) = (copied, block.last())
            && copied.as_local() == Some(*id)
            && locals[id.0].temporary
            && usage[id.0].mentions == 1
        {
            *copied = value.clone();
            block.pop();
        }
        block.push(stmt);
    }
}

/// Drops changes of sign that cancel out. A literal has no sign in LLVM, and so gets the wrong one.
fn drop_casts(expr: &mut Expr) {
    let (ExprKind::Convert(_, inner), to) = (&expr.kind, expr.scalar()) else { return };
    if !to.is_integer() || !inner.scalar().is_integer() {
        return;
    }
    let undoes = |arm: &Expr| matches!(&arm.kind, ExprKind::Convert(_, own) if own.scalar() == to);
    *expr = match &inner.kind {
        ExprKind::Select(condition, first, second)
            if [first, second].into_iter().all(|arm| undoes(arm) || arm.as_integer().is_some()) =>
        {
            condition.clone().select(resize(*first.clone(), to), resize(*second.clone(), to))
        }
        _ => resize(*inner.clone(), to),
    };
}
