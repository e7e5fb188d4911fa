//! Warp operations in a kernel with one work-item. Each thread leaves its operands in arrays, and
//! after a barrier it takes its result from those.

use std::collections::BTreeMap;

use crate::ir::BinaryOp::{Add, BitOr, BitXor, Div, Eq, Lt, Mul, Rem, Shl, Sub};
use crate::ir::{
    Block, Builtin, Expr, ExprKind, Function, Math, Scalar, Stmt, Type, WarpOp, rewrite,
};

/// Replaces all but `Sync`, in a block of at most so many `threads`. Returns the declarations of
/// the arrays, which belong outside every loop over threads.
pub(super) fn lower(kernel: &mut Function, threads: u64) -> Block {
    let mut body = std::mem::take(&mut kernel.body);
    let mut lanes = Lanes { kernel, threads, arrays: BTreeMap::new() };
    rewrite(&mut body, &mut |mut stmt, out| {
        if let Some(value) = stmt.standalone_mut()
            && let ExprKind::Warp(op, args) = &value.kind
            && *op != WarpOp::Sync
        {
            let result = lanes.exchange(*op, args, out);
            *value = lanes.kernel.declare("result", result, out);
            out.push(Stmt::BARRIER);
            if matches!(stmt, Stmt::Eval(_)) {
                return;
            }
        }
        out.push(stmt);
    });
    lanes.kernel.body = body;
    lanes.arrays.values().filter_map(|array| Some(Stmt::Let(array.as_local()?, None))).collect()
}

struct Lanes<'a> {
    kernel: &'a mut Function,
    threads: u64,
    arrays: BTreeMap<Scalar, Expr>,
}

fn rank() -> Expr {
    Expr::builtin(Builtin::ThreadRank).convert(Scalar::U32)
}

fn lane() -> Expr {
    rank().with(Rem, 32)
}

impl Lanes<'_> {
    /// One element of the array for a type. That of `Bool` says which threads take part.
    fn slot(&mut self, ty: Scalar, thread: Expr) -> Expr {
        let name = if ty == Scalar::Bool { "lane_active" } else { "lane_values" };
        let new = || self.kernel.add_local(name, Type::from(ty).array(self.threads)).1;
        self.arrays.entry(ty).or_insert_with(new).clone().index(thread)
    }

    fn takes_part(&mut self, thread: Expr) -> Expr {
        let size = |axis| Expr::builtin(Builtin::BlockDim(axis)).convert(Scalar::U32);
        let threads = size(0).binary(Mul, size(1)).binary(Mul, size(2));
        thread.clone().binary(Lt, threads).and(self.slot(Scalar::Bool, thread))
    }

    /// Adds all that precedes the result, and gives that.
    fn exchange(&mut self, op: WarpOp, args: &[Expr], out: &mut Block) -> Expr {
        let first = rank().with(Div, 32).with(Mul, 32);
        if op == WarpOp::Ballot {
            // The threads come in order, so the first of a warp starts its votes.
            let votes = self.slot(Scalar::U32, first);
            let earlier = lane().with(Eq, 0).select(Expr::number(Scalar::U32, 0), votes.clone());
            let own = args[0].clone().convert(Scalar::U32).binary(Shl, lane());
            out.extend([Stmt::Assign(votes.clone(), earlier.binary(BitOr, own)), Stmt::BARRIER]);
            return votes;
        }
        let ty = args[1].scalar();
        let (own, is_active) = (self.slot(ty, rank()), self.slot(Scalar::Bool, rank()));
        out.push(Stmt::Assign(own.clone(), args[1].clone()));
        out.extend([Stmt::Assign(is_active.clone(), args[0].clone()), Stmt::BARRIER]);
        if let Some(distance) = args.get(2).cloned() {
            let source = match op {
                WarpOp::ShuffleUp => lane().binary(Sub, distance),
                WarpOp::ShuffleDown => lane().binary(Add, distance),
                WarpOp::ShuffleXor => lane().binary(BitXor, distance),
                _ => distance.with(Rem, 32),
            };
            let source = self.kernel.declare("source", source, out);
            let from = first.binary(Add, source.clone());
            let exists = source.with(Lt, 32).and(self.takes_part(from.clone()));
            return exists.select(self.slot(ty, from), own);
        }
        for apart in [1, 2, 4, 8, 16] {
            let from = rank().with(Add, apart);
            let other = self.slot(ty, from.clone());
            let both = match op {
                WarpOp::Min => own.clone().math(Math::Min, [other.clone()]),
                WarpOp::Max => own.clone().math(Math::Max, [other.clone()]),
                _ => own.clone().binary(Add, other.clone()),
            };
            let gather = vec![
                Stmt::Assign(own.clone(), is_active.clone().select(both, other)),
                Stmt::Assign(is_active.clone(), Expr::truth(true)),
            ];
            let gathers = rank().with(Rem, 2 * apart).with(Eq, 0).and(self.takes_part(from));
            out.extend([Stmt::when(gathers, gather), Stmt::BARRIER]);
        }
        self.slot(ty, first)
    }
}
