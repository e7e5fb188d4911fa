//! Makes a loop over the threads of each stretch, and keeps their variables from one to the next.
//!
//! A variable that follows from the thread's indices is computed again wherever it is needed. Any
//! other that outlasts its stretch becomes an array with an element for each thread.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::exits;
use super::indices::Indices;
use super::split::Parts;
use crate::ir::{
    Block, Builtin, Expr, ExprKind, Function, Label, LocalId, Scalar, Stmt, Usage, rewrite,
    walk_exprs, walk_exprs_mut,
};
use crate::passes::tidy;
use crate::passes::uniformity::is_harmless;

/// The statements for one block of at most so many `threads`, which a jump to `end` leaves.
pub(super) fn apply(
    kernel: &mut Function,
    indices: &mut Indices,
    parts: Parts,
    threads: u64,
    end: &Label,
) -> Block {
    kernel.body = parts.body;
    let (stretches, usage) = (&parts.stretches, Usage::of(kernel));
    let mut found =
        Survey { stretches, usage: &usage, lasting: Vec::new(), outside: HashSet::new() };
    found.block(&kernel.body);
    let Survey { lasting, outside, .. } = found;

    let (mut out, mut again, mut arrays) = (Block::new(), Vec::new(), BTreeMap::new());
    let mut known: HashSet<_> =
        parts.common.into_iter().filter(|id| usage[id.0].is_fixed()).collect();
    for (id, value, lasts) in lasting {
        let changes = |node: &Expr| match node.kind {
            ExprKind::Local(id) => !known.contains(&id),
            _ => matches!(node.kind, ExprKind::Builtin(Builtin::ThreadFailed | Builtin::AnyFailed)),
        };
        let is_steady = usage[id.0].is_fixed() && !outside.contains(&id);
        if let Some(value) = value.filter(|it| is_steady && is_harmless(it) && !it.any(&changes)) {
            known.insert(id);
            again.push((id, value));
        } else if lasts {
            let local = kernel.locals[id.0].clone();
            let (array, place) = kernel.add_local(&local.name, local.ty.array(threads));
            out.push(Stmt::Let(array, None));
            arrays.insert(id, place);
        }
    }
    let body = std::mem::take(&mut kernel.body);
    let mut carrier = Carrier { kernel, indices, stretches, again, arrays };
    out.extend(carrier.block(body, Some(Stmt::Break(end.clone()))));
    out
}

struct Survey<'a> {
    stretches: &'a HashSet<usize>,
    usage: &'a [Usage],
    /// The variables that a stretch declares at its top level, in order, with their first values
    /// and whether they are needed after it.
    lasting: Vec<(LocalId, Option<Expr>, bool)>,
    /// The variables that are read between stretches.
    outside: HashSet<LocalId>,
}

impl Survey<'_> {
    fn block(&mut self, block: &[Stmt]) {
        for (at, stmt) in block.iter().enumerate() {
            match stmt {
                Stmt::Labelled(label, body) if self.stretches.contains(&label.id) => {
                    let (rest, mut later) = (&block[at + 1..], HashSet::new());
                    walk_exprs(rest, &mut |node| later.extend(node.as_local()));
                    for stmt in body {
                        if let Stmt::Let(id, value) = stmt {
                            let may_be_reached = self.usage[id.0].address_taken && !rest.is_empty();
                            let lasts = later.contains(id) || may_be_reached;
                            self.lasting.push((*id, value.clone(), lasts));
                        }
                    }
                }
                _ => {
                    for expr in stmt.exprs() {
                        expr.walk(&mut |node| self.outside.extend(node.as_local()));
                    }
                    stmt.blocks().into_iter().for_each(|inner| self.block(inner));
                }
            }
        }
    }
}

struct Carrier<'a> {
    kernel: &'a mut Function,
    indices: &'a mut Indices,
    stretches: &'a HashSet<usize>,
    /// The variables that are computed again, each after those that it reads.
    again: Vec<(LocalId, Expr)>,
    arrays: BTreeMap<LocalId, Expr>,
}

impl Carrier<'_> {
    /// `end` is the jump that goes where the block's end leads anyway.
    fn block(&mut self, block: Block, end: Option<Stmt>) -> Block {
        let (count, mut out) = (block.len(), Block::new());
        for (at, mut stmt) in block.into_iter().enumerate() {
            let end = end.clone().filter(|_| at + 1 == count);
            match stmt {
                Stmt::Labelled(label, body) if self.stretches.contains(&label.id) => {
                    self.stretch(body, &label, end, &mut out);
                }
                Stmt::Labelled(label, body) => {
                    let body = self.block(body, Some(Stmt::Break(label.clone())));
                    out.extend(tidy::labelled(label, body));
                }
                _ => {
                    // The threads agree here, so the first speaks for all.
                    let first = Expr::number(Scalar::U32, 0);
                    for expr in stmt.exprs_mut() {
                        expr.walk_mut(&mut |node| self.select(node, &first));
                    }
                    for inner in stmt.blocks_mut() {
                        *inner = self.block(std::mem::take(inner), None);
                    }
                    out.push(stmt);
                }
            }
        }
        out
    }

    fn select(&self, node: &mut Expr, thread: &Expr) {
        if let Some(array) = node.as_local().and_then(|id| self.arrays.get(&id)) {
            *node = array.clone().index(thread.clone());
        }
    }

    fn stretch(&mut self, mut body: Block, next: &Label, end: Option<Stmt>, out: &mut Block) {
        self.compute_again(&mut body);
        self.use_arrays(&mut body);
        if body.is_empty() {
            return;
        }
        // Every thread takes such a jump, so the block takes it once all have.
        let jumps = exits(&body);
        let flags: Vec<Option<Expr>> = (jumps.iter())
            .map(|jump| {
                let leads_elsewhere = end.as_ref() != Some(jump);
                leads_elsewhere.then(|| self.kernel.declare("leaves", Expr::truth(false), out))
            })
            .collect();
        rewrite(&mut body, &mut |stmt, out| match jumps.iter().position(|jump| *jump == stmt) {
            Some(at) => {
                out.extend(flags[at].clone().map(|flag| Stmt::Assign(flag, Expr::truth(true))));
                out.push(Stmt::Continue(next.clone()));
            }
            None => out.push(stmt),
        });
        out.extend(self.indices.over_threads(body, next));
        let taken = |(jump, flag): (Stmt, Option<Expr>)| Some(Stmt::when(flag?, vec![jump]));
        out.extend(jumps.into_iter().zip(flags).filter_map(taken));
    }

    fn compute_again(&self, body: &mut Block) {
        let all: BTreeSet<LocalId> = self.again.iter().map(|&(id, _)| id).collect();
        body.retain(|stmt| !matches!(stmt, Stmt::Let(id, _) if all.contains(id)));
        let mut needed = HashSet::new();
        walk_exprs(body, &mut |node| needed.extend(node.as_local()));
        for (id, value) in self.again.iter().rev() {
            if needed.contains(id) {
                value.walk(&mut |node| needed.extend(node.as_local()));
                body.insert(0, Stmt::Let(*id, Some(value.clone())));
            }
        }
    }

    fn use_arrays(&mut self, body: &mut Block) {
        rewrite(body, &mut |stmt, out| {
            let (place, value) = match stmt {
                Stmt::Let(id, value) if self.arrays.contains_key(&id) => {
                    (self.kernel.local(id), value)
                }
                Stmt::Assign(place, value) => (place, Some(value)),
                _ => return out.push(stmt),
            };
            let Some(mut value) = value else { return };
            // A call with effects can be stored only in a whole variable.
            let is_kept = place.as_local().is_some_and(|id| self.arrays.contains_key(&id));
            if is_kept && matches!(value.kind, ExprKind::Call(..)) {
                value = self.kernel.declare("value", value, out);
            }
            out.push(Stmt::Assign(place, value));
        });
        let rank = self.indices.rank();
        walk_exprs_mut(body, &mut |node| self.select(node, &rank));
    }
}
