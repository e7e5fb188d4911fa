//! Evaluates both sides of `&&` and `||` where that is harmless.
//!
//! NVIDIA's OpenCL compiler gives each side a branch of its own. Its assembler then cannot
//! predicate the guarded loads, so it waits for each before it starts the next.

use super::uniformity::is_harmless;
use crate::ir::{BinaryOp, ExprKind, Module, walk_exprs_mut};

pub(super) fn apply(module: &mut Module) {
    for function in &mut module.functions {
        walk_exprs_mut(&mut function.body, &mut |expr| {
            if let ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), _, _, right) =
                &mut expr.kind
                && is_harmless(right)
            {
                *op = if *op == BinaryOp::And { BinaryOp::BitAnd } else { BinaryOp::BitOr };
            }
        });
    }
}
