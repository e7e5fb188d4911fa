//! Finds the loops in which one thread gathers from shared memory while the next round overwrites it.
//!
//! Such a loop lacks a barrier. Under nvcc the gathering is usually over in time, so programs keep
//! the fault, and it shows with any compiler that makes that thread a little slower.

use std::collections::HashSet;

use cuport_compiler::ir::{BinaryOp, Effects, Expr, ExprKind, Space, Stmt, walk, walk_exprs};

use super::analysis::{Analysis, Object, is_volatile};
use crate::flow::Indexed;

/// The branches after which the block must wait, each in an instance.
pub fn find(analysis: &mut Analysis<'_>) -> HashSet<(usize, *const Stmt)> {
    let (module, mut found) = (analysis.module, HashSet::new());
    for instance in 0..analysis.instances.len() {
        walk(&module.functions[analysis.instances[instance].function.0].body, &mut |stmt| {
            if let Stmt::Loop(repeated) = stmt {
                let branch = overtaken(analysis, instance, &repeated.body);
                found.extend(branch.map(|branch| (instance, std::ptr::from_ref(branch))));
            }
        });
    }
    found
}

/// The branch right after a round's last barrier, if it reads what is stored before the first.
fn overtaken<'m>(
    analysis: &mut Analysis<'m>,
    instance: usize,
    round: &'m [Stmt],
) -> Option<&'m Stmt> {
    let is_barrier = |stmt: &Stmt| matches!(stmt, Stmt::Barrier(_));
    let head = &round[..round.iter().position(is_barrier)?];
    let tail = &round[round.iter().rposition(is_barrier)? + 1..];
    let branch = tail.first().filter(|stmt| picks_one_thread(analysis, instance, stmt))?;
    // Every thread must come out of it, and none may wait in it for another.
    let may_not_end = |stmt: &Stmt| match stmt {
        Stmt::Loop(inner) => inner.counter.is_none(),
        _ => matches!(stmt, Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(_)),
    };
    if branch.any(&may_not_end) || Effects::of(tail, &analysis.effects).barriers {
        return None;
    }

    let mut read: HashSet<Object> = HashSet::new();
    walk(std::slice::from_ref(branch), &mut |stmt| {
        let Stmt::Loop(inner) = stmt else { return };
        walk_exprs(&inner.body, &mut |expr| {
            if expr.is_place() && expr.root().is_none() && !is_volatile(expr) {
                read.extend(analysis.objects(instance, expr));
            }
        });
    });
    read.retain(|&object| analysis.space(object) == Some(Space::Shared));
    let mut is_stored = false;
    walk(head, &mut |stmt| {
        if let Stmt::Assign(place, _) = stmt {
            is_stored |= analysis.objects(instance, place).iter().any(|it| read.contains(it));
        }
    });
    is_stored.then_some(branch)
}

/// Whether it is a branch on `t == n`, of which only `t` is made from the thread's index.
fn picks_one_thread(analysis: &Analysis<'_>, instance: usize, stmt: &Stmt) -> bool {
    let Stmt::If(condition, ..) = stmt else { return false };
    let function = analysis.instances[instance].function;
    let indexed = Indexed::of(&analysis.module.functions[function.0].body);
    condition.any(&|node: &Expr| match &node.kind {
        ExprKind::Binary(BinaryOp::Eq, _, left, right) => {
            indexed.holds(left) != indexed.holds(right)
        }
        _ => false,
    })
}
