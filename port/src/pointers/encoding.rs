//! Pointers as integers, and back.

use std::sync::Arc;

use cuport_compiler::ir::{
    BinaryOp, Expr, ExprKind, Function, FunctionId, Scalar, Space, Span, Type,
};

use super::arenas;
use super::rewrite::Rewriter;

const TAG_SHIFT: i128 = 61;

pub fn tag(space: Space) -> i128 {
    match space {
        Space::Shared => 1,
        Space::Private => 2,
        Space::Constant => 3,
        _ => 0,
    }
}

pub fn is_in(address: &Expr, space: Space) -> Expr {
    address.clone().with(BinaryOp::Shr, TAG_SHIFT).with(BinaryOp::Eq, tag(space))
}

/// How a pointer that may be in these spaces is held.
pub fn held(ty: &Type, spaces: &[Space]) -> Type {
    match (ty, spaces) {
        (Type::Pointer(pointer), &[space]) => {
            let mut pointer = pointer.clone();
            Arc::make_mut(&mut pointer).space = space;
            Type::Pointer(pointer)
        }
        (Type::Pointer(_), _) => Scalar::U64.into(),
        _ => ty.clone(),
    }
}

impl Rewriter<'_, '_> {
    /// The function's copy of the table of arenas.
    pub fn arenas(&mut self) -> Expr {
        let function = &mut self.function;
        let id = *self.table.get_or_insert_with(|| function.add_local("arenas", arenas::table()).0);
        self.function.local(id)
    }

    fn translated(&mut self, address: Expr, make: fn(&Span) -> Function) -> Expr {
        if !self.analysis.uses_arenas {
            return address;
        }
        let id: FunctionId = self.output.add(None, make(&self.analysis.module.kernel().span));
        Expr::new(ExprKind::Call(id, vec![address, self.arenas()]), Scalar::U64)
    }

    /// The integer for a pointer into one space.
    pub fn encode(&mut self, pointer: Expr, space: Space, may_be_null: bool) -> Expr {
        if matches!(pointer.kind, ExprKind::Literal(..)) {
            return Expr::literal(Scalar::U64, 0);
        }
        let bits = pointer.bitcast(Scalar::U64);
        if space == Space::Global {
            return self.translated(bits, arenas::to_host);
        }
        if !self.analysis.uses_tags {
            return bits;
        }
        let tagged = bits.clone().with(BinaryOp::Add, tag(space) << TAG_SHIFT);
        if may_be_null {
            bits.with(BinaryOp::Eq, 0).select(Expr::literal(Scalar::U64, 0), tagged)
        } else {
            tagged
        }
    }

    /// The pointer for an integer that is known to lie in a space.
    pub fn decode(&mut self, address: Expr, ty: &Type, space: Space) -> Expr {
        let ty = held(ty, &[space]);
        match space {
            _ if address.constant() == Some(0) => Expr::zero(&ty),
            Space::Global => self.translated(address, arenas::to_device).bitcast(ty),
            _ if self.analysis.uses_tags => {
                address.with(BinaryOp::BitAnd, (1 << TAG_SHIFT) - 1).bitcast(ty)
            }
            _ => address.bitcast(ty),
        }
    }
}
