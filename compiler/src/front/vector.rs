//! Vectors, whose operators act lane by lane.

use super::builder::Builder;
use super::syntax::RustType;
use super::value::Value;
use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

impl Builder<'_> {
    /// The lanes of a vector of this type, or a number once for each.
    fn lanes(&mut self, ty: &Type, value: Expr) -> Vec<Expr> {
        let count = ty.members().count();
        match value.kind {
            ExprKind::Construct(lanes) => lanes,
            _ if value.ty == *ty => {
                let vector = self.repeatable("vector", value);
                (0..count).map(|at| vector.clone().member(at)).collect()
            }
            _ => vec![self.repeatable("lane", value); count],
        }
    }

    /// `new` or `splat`.
    pub fn vector_of(&mut self, args: Vec<Expr>, result: &RustType) -> Option<Value> {
        let RustType::Data(ty) = result else { return None };
        let lanes = match <[Expr; 1]>::try_from(args) {
            Ok([value]) => self.lanes(ty, value),
            Err(lanes) => lanes,
        };
        Some(Value::Data(Expr::new(ExprKind::Construct(lanes), ty.clone())))
    }

    pub fn vector_unary(&mut self, op: UnaryOp, operand: Expr) -> Expr {
        let ty = operand.ty.clone();
        let lanes = self.lanes(&ty, operand).into_iter().map(|lane| lane.unary(op));
        Expr::new(ExprKind::Construct(lanes.collect()), ty)
    }

    pub fn vector_binary(&mut self, op: BinaryOp, ty: Type, left: Expr, right: Expr) -> Expr {
        let pairs = self.lanes(&ty, left).into_iter().zip(self.lanes(&ty, right));
        let mut lanes: Vec<Expr> = pairs.map(|(a, b)| self.arithmetic(op, a, b)).collect();
        let join = match op {
            BinaryOp::Eq => Expr::and,
            BinaryOp::Ne => Expr::or,
            _ => return Expr::new(ExprKind::Construct(lanes), ty),
        };
        let first = lanes.remove(0);
        lanes.into_iter().fold(first, join)
    }
}
