//! Lanes that meet in a warp function from different branches.
//!
//! NVIDIA's GPUs let them. Elsewhere one branch runs after the other, which would give another
//! answer. So a kernel in which that could happen is lowered with a check of each mask, which
//! `expect_lanes` in `cuport/warp.h` makes.

use cuport_compiler::MAX_BLOCK_THREADS;
use cuport_compiler::ir::{
    Builtin, Effects, Expr, ExprKind, Global, GlobalId, Module, Scalar, Space, Stmt, Type,
};

use super::Lowerer;

/// Whether two branches hold warp functions, with no barrier between them.
pub fn are_possible(module: &Module, effects: &[Effects]) -> bool {
    let mut functions = module.functions.iter().zip(effects);
    functions.any(|(function, own)| own.warp_ops && has_rivals(&function.body, effects))
}

fn has_rivals(block: &[Stmt], effects: &[Effects]) -> bool {
    let mut branches = 0;
    for (at, stmt) in block.iter().enumerate() {
        let arms = stmt.blocks();
        if arms.iter().any(|arm| has_rivals(arm, effects)) {
            return true;
        }
        if matches!(stmt, Stmt::If(..) | Stmt::Switch(..)) {
            for arm in arms.iter().filter(|arm| Effects::of(arm, effects).warp_ops) {
                // All that follows an arm which jumps away is the other branch.
                let leaves = arm.last().is_some_and(Stmt::diverges);
                branches +=
                    1 + usize::from(leaves && Effects::of(&block[at + 1..], effects).warp_ops);
            }
        }
        if branches > 1 {
            return true;
        } else if arms.is_empty() && Effects::of_stmt(stmt, effects).barriers {
            branches = 0;
        }
    }
    false
}

impl Lowerer<'_> {
    /// For each thread, the lanes that its last warp function named and went without.
    pub(super) fn missed_lanes(&mut self) -> Expr {
        let (ty, all) =
            (Type::from(Scalar::U32).array(MAX_BLOCK_THREADS), &mut self.module.globals);
        let id = *self.missed_lanes.get_or_insert_with(|| {
            let (name, space) = ("missed_lanes".to_owned(), Space::Shared);
            all.push(Global { name, ty: ty.clone(), space, bytes: Vec::new(), banks: None });
            GlobalId(all.len() - 1)
        });
        Expr::new(ExprKind::Global(id), ty)
    }

    /// The first lines of a kernel that checks its masks.
    pub(super) fn clear_missed_lanes(&mut self) -> Vec<Stmt> {
        if self.missed_lanes.is_none() {
            return Vec::new();
        }
        let own = self.missed_lanes().index(Expr::builtin(Builtin::ThreadRank));
        vec![Stmt::Assign(own, Expr::number(Scalar::U32, 0)), Stmt::BARRIER]
    }
}
