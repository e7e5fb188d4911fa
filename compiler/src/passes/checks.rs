//! Turns checks into the statements that carry them out, or removes them.

use crate::ir::{
    BinaryOp, Block, Builtin, Effects, Expr, ExprKind, Function, LocalId, Loop, Module, Scalar,
    SiteId, Stmt, walk,
};

/// A loop that might never end after a failure looks up once in this many rounds.
pub(super) const POLL_ROUNDS: i128 = 1024;

pub(super) fn remove(block: &mut Block, is_waived: &dyn Fn(SiteId) -> bool) {
    block.retain_mut(|stmt| {
        stmt.blocks_mut().into_iter().for_each(|inner| remove(inner, is_waived));
        match stmt {
            Stmt::Check(_, site, _) if !is_waived(*site) => {}
            // What follows a `panic!` was never lowered, so control must not go on.
            Stmt::Check(condition, ..) if condition.as_integer() == Some(0) => {
                *stmt = Stmt::Abandon
            }
            Stmt::Check(..) => return false,
            _ => {}
        }
        true
    });
}

/// Where threads cannot simply exit, a failure is passed up from call to call.
pub(super) fn expand(module: &mut Module, threads_can_exit: bool) {
    if !Effects::of_module(module).last().is_some_and(|kernel| kernel.fails) {
        return;
    }
    let mut callees = Vec::new();
    for function in &mut module.functions {
        let body = std::mem::take(&mut function.body);
        function.body = Expander { function, callees: &callees, threads_can_exit }.block(body);
        callees.push(Effects::of_function(function, &callees));
    }
}

/// A counter of rounds: its declaration, its increment, and the test for a round to look up in.
pub(super) fn poll(function: &mut Function) -> (Stmt, Stmt, Expr) {
    let (id, rounds) = function.add_local("rounds", Scalar::U32.into());
    (
        Stmt::Let(id, Some(Expr::number(Scalar::U32, 0))),
        Stmt::Assign(rounds.clone(), rounds.clone().with(BinaryOp::Add, 1)),
        rounds.with(BinaryOp::Rem, POLL_ROUNDS).with(BinaryOp::Eq, 0),
    )
}

struct Expander<'a> {
    function: &'a mut Function,
    callees: &'a [Effects],
    threads_can_exit: bool,
}

impl Expander<'_> {
    fn block(&mut self, block: Block) -> Block {
        let mut out = Block::new();
        for mut stmt in block {
            let may_wait = matches!(&stmt, Stmt::Loop(repeated) if self.may_wait(repeated));
            for inner in stmt.blocks_mut() {
                *inner = self.block(std::mem::take(inner));
            }
            match stmt {
                Stmt::Check(condition, site, values) => {
                    let failure = vec![Stmt::Fail(Some(site), values), Stmt::Abandon];
                    match condition.as_integer() {
                        Some(0) => out.extend(failure),
                        _ => out.push(Stmt::when(condition.negated(), failure)),
                    }
                }
                Stmt::Loop(mut repeated) if may_wait => {
                    let (declare, count, is_due) = poll(self.function);
                    let give_up = Stmt::when(
                        is_due.and(Expr::builtin(Builtin::AnyFailed)),
                        vec![Stmt::Fail(None, Vec::new()), Stmt::Abandon],
                    );
                    repeated.body.splice(0..0, [count, give_up]);
                    out.extend([declare, Stmt::Loop(repeated)]);
                }
                _ => {
                    let calls_fallible = stmt
                        .standalone()
                        .is_some_and(|value| Effects::of_root(value, self.callees).fails);
                    out.push(stmt);
                    if calls_fallible && !self.threads_can_exit {
                        out.push(Stmt::when(
                            Expr::builtin(Builtin::ThreadFailed),
                            vec![Stmt::Abandon],
                        ));
                    }
                }
            }
        }
        out
    }

    /// Whether the loop could wait for ever on something that a failed thread was to do.
    fn may_wait(&self, repeated: &Loop) -> bool {
        let effects = Effects::of(&repeated.body, self.callees);
        repeated.counter.is_none()
            && (effects.atomics || effects.is_collective())
            && !counts_alone(repeated)
    }
}

/// Whether the loop's condition follows from variables that each round updates from one another.
fn counts_alone(repeated: &Loop) -> bool {
    let Some(condition) = &repeated.condition else { return false };
    let mut tested = Vec::new();
    condition.walk(&mut |node| tested.extend(node.as_local()));
    let mut changing: Vec<LocalId> = Vec::new();
    walk(&repeated.body, &mut |stmt| match stmt {
        Stmt::Let(id, _) => changing.push(*id),
        Stmt::Assign(place, _) => changing.extend(place.root()),
        _ => {}
    });
    let is_foreign = |node: &Expr| match node.kind {
        ExprKind::Local(id) => changing.contains(&id) && !tested.contains(&id),
        ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Call(..) | ExprKind::Global(_) => true,
        _ => node.is_effect(),
    };
    let updates = repeated.body.iter().filter(|stmt| {
        matches!(stmt, Stmt::Assign(place, value) if place.root().is_some_and(|id| tested.contains(&id)) && !value.any(&is_foreign))
    });
    let all_updates = changing.iter().filter(|id| tested.contains(id)).count();
    let may_skip = repeated
        .body
        .iter()
        .any(|stmt| stmt.any(&|inner| *inner == Stmt::Continue(repeated.label.clone())));
    !condition.any(&is_foreign) && !may_skip && all_updates > 0 && updates.count() == all_updates
}
