//! Declares each variable in the innermost block that can hold it.

use std::collections::{BTreeMap, HashSet};

use cuport_compiler::ir::{Block, Expr, Function, LocalId, Stmt, walk};

pub fn apply(function: &mut Function) {
    let mut totals = vec![0; function.locals.len()];
    walk(&function.body, &mut |stmt| mentions(stmt, &mut |id| totals[id.0] += 1));
    let mut declarer = Declarer { totals, declared: function.params.iter().copied().collect() };
    declarer.block(&mut function.body, false);
}

/// Visits the variables that a statement names outside its blocks.
fn mentions(stmt: &Stmt, visit: &mut impl FnMut(LocalId)) {
    if let Stmt::Let(id, _) = stmt {
        visit(*id);
    }
    for expr in stmt.exprs() {
        expr.walk(&mut |node| node.as_local().into_iter().for_each(&mut *visit));
    }
}

/// How a block uses a variable that is not yet declared.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: usize,
    /// The position of the first statement that is more than a mark.
    first: Option<usize>,
    /// The source declares it before that, in this very block.
    is_marked: bool,
}

struct Declarer {
    totals: Vec<usize>,
    declared: HashSet<LocalId>,
}

impl Declarer {
    /// Returns how often the block names each variable that is left for an outer one to declare.
    fn block(&mut self, block: &mut Block, is_repeated: bool) -> BTreeMap<LocalId, Uses> {
        let mut open: BTreeMap<LocalId, Uses> = BTreeMap::new();
        for (at, stmt) in block.iter_mut().enumerate() {
            if let Stmt::Let(id, _) = stmt {
                let uses = open.entry(*id).or_default();
                uses.count += 1;
                uses.is_marked |= uses.first.is_none();
                continue;
            }
            let mut note = |id: LocalId, count: usize| {
                let uses = open.entry(id).or_default();
                uses.count += count;
                uses.first.get_or_insert(at);
            };
            mentions(stmt, &mut |id| note(id, 1));
            let is_repeated = is_repeated || matches!(stmt, Stmt::Loop(_));
            for inner in stmt.blocks_mut() {
                let left = self.block(inner, is_repeated);
                left.into_iter().for_each(|(id, uses)| note(id, uses.count));
            }
        }

        let (mut before, mut initialised) =
            (vec![Vec::new(); block.len()], vec![None; block.len()]);
        open.retain(|&id, uses| {
            if self.declared.contains(&id) {
                return false;
            }
            if uses.count < self.totals[id.0] {
                return true;
            }
            let Some(first) = uses.first else { return false };
            let is_own = |expr: &Expr| expr.as_local() == Some(id);
            match &block[first] {
                Stmt::Assign(place, value) if is_own(place) && !value.any(&is_own) => {
                    initialised[first] = Some(id);
                }
                // It might carry a value from one round to the next.
                _ if is_repeated && !uses.is_marked => return true,
                // A counter's first value stays next to its loop.
                Stmt::Loop(_) => before[first.saturating_sub(1)].push(Stmt::Let(id, None)),
                _ => before[first].push(Stmt::Let(id, None)),
            }
            false
        });
        for ((stmt, before), own) in std::mem::take(block).into_iter().zip(before).zip(initialised)
        {
            block.extend(before);
            match (stmt, own) {
                (Stmt::Let(..), _) => {}
                (Stmt::Assign(_, value), Some(id)) => block.push(Stmt::Let(id, Some(value))),
                (stmt, _) => block.push(stmt),
            }
        }
        open
    }
}
