//! Cuts a kernel at its barriers into *stretches*, which each thread runs in turn.
//!
//! What is left around them runs once for a block: the branches and loops that hold barriers, and
//! the statements that compute a value which is the same for all threads.

use std::collections::{HashMap, HashSet};

use super::exits;
use super::indices::Indices;
use crate::ir::{
    BinaryOp, Block, Builtin, Expr, ExprKind, Function, LocalId, Scalar, Stmt, Usage, rewrite,
    walk, walk_exprs,
};
use crate::passes::uniformity::is_harmless;

/// A kernel's statements, in which each stretch is a labelled block.
pub(super) struct Parts {
    pub body: Block,
    /// The numbers of those labels.
    pub stretches: HashSet<usize>,
    /// The variables that the block has once.
    pub common: HashSet<LocalId>,
}

pub(super) fn apply(kernel: &mut Function, indices: &mut Indices) -> Parts {
    let tallies = lower_collectives(kernel);
    let common = common_variables(kernel, &tallies);
    let mut splitter = Splitter { indices, tallies, common, stretches: HashSet::new() };
    let body = splitter.block(std::mem::take(&mut kernel.body));
    Parts { body, stretches: splitter.stretches, common: splitter.common }
}

/// Leaves barriers as the only collectives. Returns the variables in which threads add up votes.
fn lower_collectives(kernel: &mut Function) -> HashSet<LocalId> {
    let (mut body, mut tallies) = (std::mem::take(&mut kernel.body), HashSet::new());
    rewrite(&mut body, &mut |mut stmt, out| {
        if let Some(value) = stmt.standalone_mut()
            && matches!(value.kind, ExprKind::BlockCount(_) | ExprKind::Warp(..))
        {
            let mut result = Expr::number(Scalar::U32, 0);
            if let ExprKind::BlockCount(vote) = &value.kind {
                result = kernel.declare("votes", result, out);
                let sum = result.clone().binary(BinaryOp::Add, vote.clone().convert(Scalar::U32));
                out.push(Stmt::Assign(result.clone(), sum));
                tallies.extend(result.as_local());
            }
            out.push(Stmt::BARRIER);
            *value = result;
            if matches!(stmt, Stmt::Eval(_)) {
                return;
            }
        }
        out.push(stmt);
    });
    kernel.body = body;
    tallies
}

fn waits(stmt: &Stmt) -> bool {
    stmt.any(&|inner| *inner == Stmt::BARRIER)
}

/// How many of a block's statements all threads reach together. After its last barrier, some may
/// jump away alone.
fn together(block: &[Stmt]) -> usize {
    let tail = block.iter().rposition(waits).map_or(0, |last| last + 1);
    let jumps = |at: &usize| !exits(&block[*at..=*at]).is_empty();
    (tail..block.len()).find(jumps).unwrap_or(block.len())
}

/// The variable that a statement gives a value to as a whole.
fn target(stmt: &Stmt) -> Option<LocalId> {
    match stmt {
        Stmt::Let(id, _) => Some(*id),
        Stmt::Assign(place, _) => place.as_local(),
        _ => None,
    }
}

/// Whether all threads get the same value, without reading memory.
fn is_common(value: &Expr, common: &HashSet<LocalId>) -> bool {
    let differs = |node: &Expr| match node.kind {
        ExprKind::Local(id) => !common.contains(&id),
        ExprKind::Builtin(Builtin::BlockIdx(_) | Builtin::BlockDim(_) | Builtin::GridDim(_)) => {
            false
        }
        _ => matches!(node.kind, ExprKind::Builtin(_)),
    };
    is_harmless(value) && !value.any(&differs)
}

/// The variables that get only common values, and only where all threads are together.
fn common_variables(kernel: &Function, tallies: &HashSet<LocalId>) -> HashSet<LocalId> {
    fn visit<'a>(block: &'a [Stmt], sets: &mut Vec<&'a Stmt>, counters: &mut HashSet<LocalId>) {
        for stmt in &block[..together(block)] {
            sets.extend(target(stmt).map(|_| stmt));
            if waits(stmt) {
                if let Stmt::Loop(repeated) = stmt {
                    counters.extend(repeated.counter.as_ref().map(|counter| counter.local));
                }
                stmt.blocks().into_iter().for_each(|inner| visit(inner, sets, counters));
            }
        }
    }
    let (mut sets, mut given) = (Vec::new(), tallies.clone());
    given.extend(&kernel.params);
    visit(&kernel.body, &mut sets, &mut given);

    let mut elsewhere = HashMap::<LocalId, usize>::new();
    walk(&kernel.body, &mut |stmt| {
        let root = if let Stmt::Assign(place, _) = stmt { place.root() } else { target(stmt) };
        root.into_iter().for_each(|id| *elsewhere.entry(id).or_default() += 1);
    });
    for id in sets.iter().filter_map(|stmt| target(stmt)) {
        elsewhere.entry(id).and_modify(|count| *count -= 1);
    }
    let usage = Usage::of(kernel);
    let is_candidate = |id: &LocalId| elsewhere[id] == 0 && !usage[id.0].address_taken;
    let mut common: HashSet<_> = elsewhere.keys().copied().filter(is_candidate).collect();
    common.extend(&given);
    loop {
        let before = common.len();
        for stmt in &sets {
            if !stmt.exprs().into_iter().all(|value| is_common(value, &common))
                && let Some(id) = target(stmt).filter(|id| !given.contains(id))
            {
                common.remove(&id);
            }
        }
        if common.len() == before {
            return common;
        }
    }
}

struct Splitter<'a> {
    indices: &'a mut Indices,
    tallies: HashSet<LocalId>,
    common: HashSet<LocalId>,
    stretches: HashSet<usize>,
}

impl Splitter<'_> {
    fn block(&mut self, block: Block) -> Block {
        let (together, mut out, mut stretch) = (together(&block), Block::new(), Block::new());
        for (at, mut stmt) in block.into_iter().enumerate() {
            let is_vote = |id| self.tallies.contains(&id) && matches!(stmt, Stmt::Assign(..));
            if let Some(id) = target(&stmt).filter(|&id| self.common.contains(&id) && !is_vote(id))
            {
                // It can go ahead of the open stretch, unless that needs the old value or may jump.
                let mut is_read = false;
                walk_exprs(&stretch, &mut |node| is_read |= node.as_local() == Some(id));
                if is_read || !exits(&stretch).is_empty() {
                    self.close(&mut stretch, &mut out);
                }
                out.push(stmt);
            } else if waits(&stmt) || at <= together && self.is_common_jump(&stmt) {
                self.close(&mut stretch, &mut out);
                if waits(&stmt) {
                    for inner in stmt.blocks_mut() {
                        *inner = self.block(std::mem::take(inner));
                    }
                }
                out.extend((stmt != Stmt::BARRIER).then_some(stmt));
            } else {
                stretch.push(stmt);
            }
        }
        self.close(&mut stretch, &mut out);
        out
    }

    fn is_common_jump(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::If(condition, yes, no) if no.is_empty() && is_common(condition, &self.common) => {
                matches!(&yes[..], [jump] if self.is_common_jump(jump))
            }
            _ => matches!(stmt, Stmt::Break(_) | Stmt::Continue(_)),
        }
    }

    fn close(&mut self, stretch: &mut Block, out: &mut Block) {
        if !stretch.is_empty() {
            let label = self.indices.label("thread");
            self.stretches.insert(label.id);
            out.push(Stmt::Labelled(label, std::mem::take(stretch)));
        }
    }
}
