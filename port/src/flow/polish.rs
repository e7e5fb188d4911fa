//! Removes the jumps and labels that nesting leaves and that the source did not have.

use cuport_compiler::ir::{Block, Stmt};

pub fn apply(body: &mut Block) {
    trim(body, &[]);
    flatten(body);
    if body.last() == Some(&Stmt::Return(None)) {
        body.pop();
    }
}

pub fn replace(block: &mut Block, old: &[Stmt], new: &Stmt) {
    for stmt in block {
        if old.contains(stmt) {
            *stmt = new.clone();
        }
        stmt.blocks_mut().into_iter().for_each(|inner| replace(inner, old, new));
    }
}

fn is_jump(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(None))
}

/// `needless` has the jumps that go where the end of the block goes.
fn trim(block: &mut Block, needless: &[Stmt]) {
    if block.last().is_some_and(|last| needless.contains(last)) {
        block.pop();
    }
    let mut rest = std::mem::take(block).into_iter().peekable();
    while let Some(mut stmt) = rest.next() {
        let next = rest.peek();
        let mut onward = if next.is_none() { needless.to_vec() } else { Vec::new() };
        match &mut stmt {
            Stmt::Labelled(label, body) => {
                let leave = Stmt::Break(label.clone());
                let instead = next.filter(|next| is_jump(next)).or(onward.first()).cloned();
                onward.push(leave.clone());
                trim(body, &onward);
                if let Some(instead) = instead {
                    replace(body, std::slice::from_ref(&leave), &instead);
                }
                if !body.iter().any(|inner| inner.any(&|inner| *inner == leave)) {
                    block.append(body);
                    continue;
                }
            }
            Stmt::Loop(repeated) => {
                replace(&mut repeated.body, &onward, &Stmt::Break(repeated.label.clone()));
                trim(&mut repeated.body, &[Stmt::Continue(repeated.label.clone())]);
            }
            _ => stmt.blocks_mut().into_iter().for_each(|arm| trim(arm, &onward)),
        }
        block.push(stmt);
    }
}

/// Moves the other arm out of each `if` that has an arm which leaves.
fn flatten(block: &mut Block) {
    let mut rest: Block = block.drain(..).rev().collect();
    while let Some(mut stmt) = rest.pop() {
        if let Stmt::If(condition, yes, no) = &mut stmt {
            let leaves = |arm: &Block| arm.last().is_some_and(Stmt::diverges);
            let is_short = |arm: &Block| matches!(&arm[..], [_] | [Stmt::Check(..), _] if arm.iter().all(|stmt| stmt.blocks().is_empty()));
            if leaves(no) && (!leaves(yes) || is_short(no) && !is_short(yes)) {
                *condition = condition.clone().negated();
                std::mem::swap(yes, no);
            }
            if leaves(yes) {
                rest.extend(no.drain(..).rev());
            }
            if let ([Stmt::Check(never, site, values), Stmt::Return(_)], []) = (&yes[..], &no[..])
                && never.as_integer() == Some(0)
            {
                stmt = Stmt::Check(condition.clone().negated(), *site, values.clone());
            }
        }
        stmt.blocks_mut().into_iter().for_each(flatten);
        block.push(stmt);
    }
}
