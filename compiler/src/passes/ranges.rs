//! Removes the checks, masks and wrapping that the range of a value makes needless.

use super::facts::Facts;
use crate::ir::{
    BinaryOp, Block, Counter, Expr, ExprKind, Function, Loop, Math, Mode, Stmt, UnaryOp,
};

/// More rounds than a thread runs in a month. A counter that needs so many cannot overflow.
const ENDLESS_ROUNDS: i128 = 1 << 52;

pub(super) fn apply(function: &mut Function) {
    block(&mut Facts::new(function), &mut function.body);
}

fn block(facts: &mut Facts, statements: &mut Block) {
    facts.scoped(|facts| statements.retain_mut(|statement| is_needed(facts, statement)));
}

fn under(facts: &mut Facts, condition: &Expr, statements: &mut Block) {
    facts.scoped(|facts| {
        facts.assume(condition);
        block(facts, statements);
    });
}

/// Relaxes a statement and learns from it.
fn is_needed(facts: &mut Facts, statement: &mut Stmt) -> bool {
    if let Stmt::Loop(repeated) = statement {
        repetition(facts, repeated);
        return true;
    }
    statement.exprs_mut().into_iter().for_each(|expr| relax(facts, expr));
    match statement {
        Stmt::Let(id, Some(value)) => facts.define(*id, value),
        Stmt::Check(condition, ..) if facts.proves(condition) => return false,
        Stmt::Check(condition, ..) => facts.assume(condition),
        Stmt::If(condition, yes, no) => {
            let opposite = condition.clone().negated();
            under(facts, condition, yes);
            under(facts, &opposite, no);
            if yes.last().is_some_and(Stmt::diverges) {
                facts.assume(&opposite);
            } else if no.last().is_some_and(Stmt::diverges) {
                facts.assume(condition);
            }
        }
        _ => statement.blocks_mut().into_iter().for_each(|inner| block(facts, inner)),
    }
    true
}

fn repetition(facts: &mut Facts, repeated: &mut Loop) {
    let Loop { counter, condition, body, .. } = repeated;
    if let Some(counter) = counter {
        relax(facts, &mut counter.start);
        let direction = facts.scoped(|facts| {
            condition.iter().for_each(|condition| facts.assume(condition));
            relax(facts, &mut counter.next);
            direction(facts, counter)
        });
        let (start, limits) = (facts.interval(&counter.start), counter.start.scalar().limits());
        if let ExprKind::Math(Math::SaturatingAdd, args) = &counter.next.kind
            && (limits.1 - start.1) / facts.interval(&args[1]).1.max(1) >= ENDLESS_ROUNDS
            && direction.is_some()
        {
            let [current, step] = [0, 1].map(|at| Box::new(args[at].clone()));
            counter.next.kind = ExprKind::Binary(BinaryOp::Add, Mode::Loose, current, step);
        }
        match direction {
            Some(BinaryOp::Add) => facts.bound(counter.local, (start.0, limits.1)),
            Some(BinaryOp::Sub) => facts.bound(counter.local, (limits.0, start.1)),
            _ => {}
        }
    }
    condition.iter_mut().for_each(|condition| relax(facts, condition));
    under(facts, condition.as_ref().unwrap_or(&Expr::truth(true)), body);
}

/// `Add` if the counter never falls, and `Sub` if it never rises.
fn direction(facts: &Facts, counter: &Counter) -> Option<BinaryOp> {
    let (op, current, step) = match &counter.next.kind {
        ExprKind::Binary(op, _, current, step) if facts.exact(&counter.next).is_some() => {
            (*op, &**current, &**step)
        }
        ExprKind::Math(Math::SaturatingAdd, args) => (BinaryOp::Add, &args[0], &args[1]),
        _ => return None,
    };
    (current.as_local() == Some(counter.local) && facts.interval(step).0 >= 0).then_some(op)
}

fn relax(facts: &Facts, expr: &mut Expr) {
    expr.walk_mut(&mut |node| {
        if node.ty.as_scalar().is_some_and(|ty| ty.is_integer()) {
            relax_integer(facts, node);
        }
    });
}

fn relax_integer(facts: &Facts, node: &mut Expr) {
    let is_named = |part: &Expr| matches!(part.kind, ExprKind::Literal(_, Some(_)));
    if let Some(bits) = node.constant().filter(|_| !node.any(&is_named)) {
        *node = Expr::literal(node.scalar(), bits);
        return;
    }
    let (fits, width) = (facts.exact(node).is_some(), i128::from(node.scalar().bits()));
    match &mut node.kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, _, a, b)
            if b.as_integer() == Some(0) && !is_named(b) =>
        {
            *node = *a.clone()
        }
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, mode, ..)
        | ExprKind::Unary(UnaryOp::Neg, mode, _)
            if fits =>
        {
            *mode = Mode::Loose;
        }
        ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, mode, _, count) => {
            let (least, greatest) = facts.interval(count);
            if least >= 0 && greatest < width {
                *mode = Mode::Loose;
            }
        }
        ExprKind::Math(Math::SaturatingAdd, args) if fits => {
            node.kind = ExprKind::Binary(
                BinaryOp::Add,
                Mode::Loose,
                Box::new(args[0].clone()),
                Box::new(args[1].clone()),
            );
        }
        ExprKind::Math(function @ (Math::UnboundedShl | Math::UnboundedShr), args)
            if facts.interval(&args[1]).1 < width =>
        {
            let op = if *function == Math::UnboundedShl { BinaryOp::Shl } else { BinaryOp::Shr };
            let [value, count] = [0, 1].map(|at| Box::new(args[at].clone()));
            node.kind = ExprKind::Binary(op, Mode::Loose, value, count);
        }
        ExprKind::Math(Math::Min, args)
            if args[1].as_integer().is_some_and(|most| facts.interval(&args[0]).1 <= most) =>
        {
            *node = args[0].clone();
        }
        _ => {}
    }
}
