//! What the order of a kernel's atomics may change in its results.

use cuport_compiler::ir::{AtomicOp, ExprKind, Module, Stmt, walk};

use super::tolerance::Floats;

/// The ways in which two right runs of a kernel may differ.
#[derive(Clone, Copy, Default)]
pub struct Order {
    /// It adds floats atomically, or may do so with a compare-and-swap.
    pub sums: bool,
    /// It uses what an atomic gives, as for a place in a list.
    pub places: bool,
    /// The most terms that one sum is taken to have.
    pub terms: u64,
    /// The size of the largest term, as far as that is known.
    pub scale: f64,
}

impl Order {
    /// That of a kernel, as yet with no terms.
    pub fn of(module: &Module) -> Self {
        let mut order = Self::default();
        for function in &module.functions {
            walk(&function.body, &mut |stmt| {
                let Some(value) = stmt.standalone() else { return };
                let (sums, is_update) = match &value.kind {
                    ExprKind::Atomic(AtomicOp::Load | AtomicOp::Store, _) => return,
                    ExprKind::Atomic(AtomicOp::Add, _) if value.scalar().is_float() => {
                        (true, false)
                    }
                    ExprKind::Atomic(op, _) => (*op == AtomicOp::CompareAndSwap, true),
                    ExprKind::Ptx(ptx, _)
                        if ptx.text.contains("atom.") || ptx.text.contains("red.") =>
                    {
                        let is_float = [".f16", ".bf16", ".f32", ".f64"]
                            .iter()
                            .any(|it| ptx.text.contains(it));
                        (is_float, !is_float)
                    }
                    _ => return,
                };
                order.sums |= sums;
                order.places |= is_update && !matches!(stmt, Stmt::Eval(_));
            });
        }
        order
    }

    /// Whether adding the same terms in another order may give this pair. Each addition is off by up
    /// to half a step of the sum so far, in either direction. Where the terms cancel, that sum is
    /// larger than the result, and grows with the root of their number.
    pub(super) fn allows(&self, pair: Floats) -> bool {
        let ([a, b], root) = (pair.values(), (self.terms as f64).sqrt());
        let size = 8.0 * a.abs().max(b.abs()) + root * self.scale;
        self.sums && size.is_finite() && (a - b).abs() <= pair.epsilon() * root * size
    }
}
