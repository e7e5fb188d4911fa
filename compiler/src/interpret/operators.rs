//! Each operator of [`arith`] as a function of its own for each type, so that a running thread
//! looks at neither.

use crate::arith;
use crate::ir::{BinaryOp, Scalar, UnaryOp};

/// Gives the body's value with a constant in place of a variable of an enum.
macro_rules! each {
    ($value:expr, $name:ident: $enum:ident [$($variant:ident)*] => $body:expr) => {
        match $value {
            $($enum::$variant => {
                const $name: $enum = $enum::$variant;
                $body
            })*
        }
    };
}

macro_rules! each_scalar {
    ($value:expr, $name:ident => $body:expr) => {
        each!($value, $name: Scalar [Bool I8 I16 I32 I64 U8 U16 U32 U64 Usize F16 F32 F64] => $body)
    };
}

pub fn unary(op: UnaryOp, ty: Scalar) -> fn(u64) -> u64 {
    each!(op, OP: UnaryOp [Neg Not] => each_scalar!(ty, TY => |a| arith::unary(OP, TY, a)))
}

/// An integer division by zero gives 0.
pub fn binary(op: BinaryOp, ty: Scalar) -> fn(u64, u64) -> u64 {
    each!(op, OP: BinaryOp [Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Eq Ne Lt Le Gt Ge And Or]
        => each_scalar!(ty, TY => |a, b| arith::binary(OP, TY, a, b).unwrap_or(0)))
}

pub fn convert(from: Scalar, to: Scalar) -> fn(u64) -> u64 {
    each_scalar!(from, FROM => each_scalar!(to, TO => |a| arith::convert(FROM, TO, a)))
}
