//! Declares each variable where it gets its value, and not at the top of its block as old C does.

use crate::source::Note;
use crate::tree::{Block, Expr, Function, Kind, Op, Stmt, VarId, Variable};
use crate::types::Type;
use crate::visit;

/// Moves the declarations of the variables that are `wanted`.
pub fn narrow(function: &mut Function, wanted: impl Fn(&Variable) -> bool) {
    let Function { body, variables, .. } = function;
    visit::each_block(body, &mut |block| {
        for position in (0..block.len()).rev() {
            let Stmt::Do(Expr { op: Op::Let(id), args, .. }) = &block[position] else { continue };
            let (id, is_blank) = (*id, args.first().is_none_or(is_placeholder));
            if !is_blank || variables[id].kind == Kind::Shared || !wanted(&variables[id]) {
                continue;
            }
            let mut rest = block.split_off(position + 1);
            let is_used = rest.iter().any(|stmt| stmt.mentions(id));
            let mut note = None;
            if is_used && is_dead_at_start(&rest, id)
                || !is_used && block[position].exprs()[0].args.is_empty()
            {
                block.pop();
                if let Some(Stmt::Note(Note::Trailing(text))) = rest.first().cloned() {
                    rest.remove(0);
                    note = Some(text);
                }
                split(&mut rest, id, variables, &mut note);
            } else if block[position].exprs()[0].args.is_empty() {
                // Its first use is in a branch, so it stands just before that.
                let is_noted = matches!(rest.first(), Some(Stmt::Note(Note::Trailing(_))));
                let first = rest.iter().position(|stmt| stmt.mentions(id)).unwrap_or_default();
                let has_counter = matches!(rest[..=first], [.., Stmt::Do(_), Stmt::Loop(_)]);
                let first = rest[..first - usize::from(has_counter)]
                    .iter()
                    .rposition(|it| !matches!(it, Stmt::Note(Note::Comment(_))))
                    .map_or(0, |it| it + 1);
                let moved: Vec<_> =
                    block.pop().into_iter().chain(rest.drain(..usize::from(is_noted))).collect();
                let first = first.saturating_sub(usize::from(is_noted));
                rest.splice(first..first, moved);
            }
            block.extend(note.map(|text| Stmt::Note(Note::Comment(text))));
            block.append(&mut rest);
        }
    });
}

/// Whether a first value may be there only to quiet a compiler.
pub fn is_placeholder(value: &Expr) -> bool {
    !value.any(&|it| {
        !matches!(
            it.op,
            Op::Zero | Op::Null | Op::Integer(..) | Op::Float(_) | Op::Cast | Op::Negate
        )
    })
}

/// Whether a statement gives the variable a value that owes nothing to its last.
fn defines(stmt: &Stmt, id: VarId) -> bool {
    let starts =
        |arm: &Block| arm.iter().find(|it| it.mentions(id)).is_some_and(|it| defines(it, id));
    match stmt {
        Stmt::Do(Expr { op: Op::Assign(None), args, .. }) => {
            args[0].op == Op::Var(id) && !args[1].mentions(id)
        }
        Stmt::If(test, yes, no) => !test.mentions(id) && starts(yes) && starts(no),
        _ => false,
    }
}

/// Whether the blocks of a statement could each have a variable of their own.
fn is_self_contained(stmt: &Stmt, id: VarId) -> bool {
    let is_in_step =
        matches!(stmt, Stmt::Loop(repeated) if repeated.step.iter().any(|it| it.mentions(id)));
    !is_in_step
        && !stmt.exprs().iter().any(|expr| expr.mentions(id))
        && stmt.blocks().iter().all(|block| is_dead_at_start(block, id))
}

fn is_dead_at_start(block: &[Stmt], id: VarId) -> bool {
    let uses = block.iter().rev().filter(|stmt| stmt.mentions(id));
    uses.fold(true, |is_dead, stmt| defines(stmt, id) || is_dead && is_self_contained(stmt, id))
}

/// Makes a new variable of each value in a block where the variable is dead at both ends.
fn split(block: &mut Block, id: VarId, variables: &mut Vec<Variable>, note: &mut Option<String>) {
    let (mut end, mut is_dead, mut starts) = (block.len(), true, Vec::new());
    for position in (0..block.len()).rev().filter(|&it| block[it].mentions(id)).collect::<Vec<_>>()
    {
        if is_dead && is_self_contained(&block[position], id) {
            starts.push((position, position));
            end = position;
        } else if defines(&block[position], id) {
            starts.push((position, end));
            (end, is_dead) = (position, true);
        } else {
            is_dead = false;
        }
    }
    let mut added = Vec::new();
    for (start, end) in starts.into_iter().rev() {
        if start == end {
            block[start]
                .blocks_mut()
                .into_iter()
                .for_each(|inner| split(inner, id, variables, note));
            continue;
        }
        let (own, at) = (variables.len(), variables[id].at);
        variables.push(variables[id].clone());
        visit::rewrite(&mut block[start..end], &mut |expr| {
            if expr.op == Op::Var(id) {
                expr.op = Op::Var(own);
            }
        });
        added.extend(note.take().map(|text| (start, Stmt::Note(Note::Comment(text)))));
        match &mut block[start] {
            Stmt::Do(expr) => *expr = expr.args.remove(1).under(Op::Let(own), Type::Void),
            _ => added.push((start, Stmt::Do(Expr::new(Op::Let(own), [], Type::Void, at)))),
        }
    }
    added.into_iter().rev().for_each(|(position, stmt)| block.insert(position, stmt));
}
