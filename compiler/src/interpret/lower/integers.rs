//! Sums and comparisons of integers. Indices and loops are made of them, so each has an operation
//! that takes one step where the general ones take several.

use super::super::code::{Counter, Op, Register};
use super::Lowerer;
use crate::ir::{BinaryOp, Expr, ExprKind, Scalar};

fn literal(expr: &Expr) -> Option<u64> {
    match expr.kind {
        ExprKind::Literal(bits, _) => Some(bits),
        _ => None,
    }
}

/// An integer as another times a number.
fn scaled(expr: &Expr) -> Option<(&Expr, u64)> {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul, _, a, b) => {
            literal(b).map(|factor| (&**a, factor)).or_else(|| Some((b, literal(a)?)))
        }
        _ => None,
    }
}

fn unused_bits(ty: Scalar) -> u8 {
    64 - ty.bits() as u8
}

impl Lowerer<'_> {
    /// The last operation of a sum, a difference or a multiple of integers. It emits the earlier ones.
    pub(super) fn sum(&mut self, to: Register, expr: &Expr) -> Option<Op> {
        let ExprKind::Binary(op, _, a, b) = &expr.kind else { return None };
        let ty = Some(a.scalar()).filter(|ty| ty.is_integer())?;
        let (base, term, factor) = match (op, scaled(a), scaled(b).unwrap_or((b, 1))) {
            (BinaryOp::Add, Some((a, factor)), _) => {
                let term = self.value(a);
                (self.value(b), term, factor)
            }
            (BinaryOp::Add, _, (b, factor)) => (self.value(a), self.value(b), factor),
            (BinaryOp::Sub, _, (b, factor)) => {
                (self.value(a), self.value(b), factor.wrapping_neg())
            }
            _ => {
                let (term, factor) = scaled(expr)?;
                (self.constant(0), self.value(term), factor)
            }
        };
        Some(Op::Sum { to, base, term, factor, unused: unused_bits(ty) })
    }

    /// A jump that is taken if a condition has the value `when`.
    pub(super) fn jump_when(&mut self, when: bool, condition: &Expr, to: Counter) -> Counter {
        use BinaryOp::{Ge, Gt, Le, Lt};
        let op = match &condition.kind {
            ExprKind::Binary(op @ (Lt | Le | Gt | Ge), _, a, b) if a.scalar().is_integer() => {
                let (ty, first, second) = (a.scalar(), self.value(a), self.value(b));
                let [a, b] = if matches!(op, Lt | Ge) { [first, second] } else { [second, first] };
                let sign = u64::from(ty.is_signed()) << (ty.bits() - 1);
                Op::JumpWhenLess { a, b, sign, when: when == matches!(op, Lt | Gt), to }
            }
            _ => Op::JumpWhen { condition: self.value(condition), when, to },
        };
        self.emit(op)
    }
}
