//! Makes statements of the side effects that C writes inside expressions, where the order allows.

use std::collections::HashSet;

use crate::tree::{Binary, Block, Expr, Function, Op, Stmt, VarId};
use crate::types::{BOOL, Type};
use crate::visit;

pub fn separate(function: &mut Function) {
    let mut exposed = HashSet::new();
    visit::walk(&function.body, &mut |expr| {
        if expr.op == Op::Address {
            exposed.extend(expr.args[0].roots());
        }
    });
    visit::each_block(&mut function.body, &mut |block| {
        for stmt in std::mem::take(block) {
            statement(stmt, &exposed, block);
        }
    });
}

/// Drops each `sync_warp` that stands beside another wait.
pub fn merge_waits(function: &mut Function) {
    let is = |stmt: &Stmt, name: &str| matches!(stmt, Stmt::Do(Expr { op: Op::Library(own), .. }) if own == name);
    visit::each_block(&mut function.body, &mut |block| {
        for stmt in std::mem::take(block) {
            let last = visit::last_code(block);
            let follows = |name: &str| last.is_some_and(|last| is(&block[last], name));
            if is(&stmt, "sync_warp") && (follows("sync_warp") || follows("sync_threads")) {
                continue;
            }
            if let Some(last) = last.filter(|_| is(&stmt, "sync_threads") && follows("sync_warp")) {
                block.remove(last);
            }
            block.push(stmt);
        }
    });
}

fn statement(mut stmt: Stmt, exposed: &HashSet<VarId>, out: &mut Block) {
    match &mut stmt {
        Stmt::Do(expr) => return effect(expr.take(), exposed, out),
        Stmt::If(value, ..) | Stmt::Match(value, _) | Stmt::Return(Some(value)) => {
            lead(value, exposed, out);
            steps(value, exposed, false).0.into_iter().for_each(|step| out.push(Stmt::Do(step)));
        }
        _ => {}
    }
    out.push(stmt);
}

fn effect(mut expr: Expr, exposed: &HashSet<VarId>, out: &mut Block) {
    let block = |expr: Expr| {
        let mut block = Vec::new();
        effect(expr, exposed, &mut block);
        block
    };
    let is_pure = expr.is_pure();
    match (&expr.op, &mut expr.args[..]) {
        (Op::Sequence, parts) => {
            return parts.iter_mut().for_each(|it| effect(it.take(), exposed, out));
        }
        (Op::Cast, [value]) => return effect(value.take(), exposed, out),
        (Op::Select, [test, yes, no]) => {
            return statement(
                Stmt::If(test.take(), block(yes.take()), block(no.take())),
                exposed,
                out,
            );
        }
        (&Op::Binary(op @ (Binary::And | Binary::Or)), [test, then]) => {
            let test =
                if op == Binary::Or { test.take().under(Op::Not, BOOL) } else { test.take() };
            return statement(Stmt::If(test, block(then.take()), Vec::new()), exposed, out);
        }
        (Op::Assign(_), [_, value]) | (Op::Let(_), [value]) => lead(value, exposed, out),
        (Op::Let(_) | Op::Step(..), _) => {}
        _ if is_pure => return,
        _ => {}
    }
    let (before, after) = steps(&mut expr, exposed, true);
    out.extend(before.into_iter().chain([expr]).chain(after).map(Stmt::Do));
}

/// Moves out what a value does first, and leaves what reads the result.
fn lead(value: &mut Expr, exposed: &HashSet<VarId>, out: &mut Block) {
    match (&value.op, &mut value.args[..]) {
        (Op::Sequence, [first @ .., last]) => {
            first.iter_mut().for_each(|part| effect(part.take(), exposed, out));
            *value = last.take();
            lead(value, exposed, out);
        }
        (Op::Cast | Op::Not, [inner]) => lead(inner, exposed, out),
        (Op::Binary(op), [left, right]) if op.compares() && right.is_pure() => {
            lead(left, exposed, out)
        }
        (Op::Assign(_), [place, _]) if place.as_var().is_some() => {
            let place = place.clone();
            effect(std::mem::replace(value, place), exposed, out);
        }
        (Op::Assign(None), [place, source]) => {
            lead(source, exposed, out);
            let is_steady = |part: &Expr| match part.op {
                Op::Var(id) => !exposed.contains(&id) && !place.mentions(id),
                _ => matches!(part.op, Op::Cast | Op::Integer(..) | Op::Float(_) | Op::Constant(_)),
            };
            if !source.any(&|part| !is_steady(part)) {
                let source = source.clone().cast(place.ty.clone());
                effect(std::mem::replace(value, source), exposed, out);
            }
        }
        _ => {}
    }
}

/// Takes out each `++` of a variable that stands once in an expression and is always evaluated.
fn steps(expr: &mut Expr, exposed: &HashSet<VarId>, may_follow: bool) -> (Vec<Expr>, Vec<Expr>) {
    let mut uses = Vec::new();
    expr.walk(&mut |part| uses.extend(part.as_var()));
    let is_free =
        |id: VarId| !exposed.contains(&id) && uses.iter().filter(|&&own| own == id).count() == 1;
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut open = match expr.op {
        Op::Step(..) if may_follow => expr.args.iter_mut().collect(),
        _ => vec![expr],
    };
    while let Some(part) = open.pop() {
        match part.op {
            Op::Step(_, is_late)
                if part.args[0].as_var().is_some_and(is_free) && (may_follow || !is_late) =>
            {
                let var = part.args[0].clone();
                let step = std::mem::replace(part, var);
                if is_late { &mut after } else { &mut before }.push(step);
            }
            Op::Select | Op::Binary(Binary::And | Binary::Or) => open.push(&mut part.args[0]),
            _ if part.ty == Type::Void && part.op == Op::Sequence => {}
            _ => open.extend(part.args.iter_mut().rev()),
        }
    }
    (before, after)
}
