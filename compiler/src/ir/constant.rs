//! Expressions whose value is known without running anything.

use super::{Expr, ExprKind, Type};
use crate::arith;

impl Expr {
    /// The bits of a scalar that is made of literals alone.
    pub fn constant(&self) -> Option<u64> {
        match &self.kind {
            ExprKind::Literal(bits, _) => Some(*bits),
            ExprKind::Unary(op, _, a) => Some(arith::unary(*op, a.scalar(), a.constant()?)),
            ExprKind::Binary(op, _, a, b) => {
                arith::binary(*op, a.scalar(), a.constant()?, b.constant()?)
            }
            ExprKind::Convert(_, a) => {
                Some(arith::convert(a.scalar(), self.scalar(), a.constant()?))
            }
            _ => None,
        }
    }

    /// The bytes of a value that is made of literals alone.
    pub fn constant_bytes(&self) -> Option<Vec<u8>> {
        let size = self.ty.size() as usize;
        match &self.kind {
            ExprKind::Repeat(element) => {
                Some(element.constant_bytes()?.into_iter().cycle().take(size).collect())
            }
            ExprKind::Construct(members) => {
                let mut bytes = vec![0; size];
                for (at, member) in members.iter().enumerate() {
                    let member = member.constant_bytes()?;
                    bytes[self.ty.member(at)?.1 as usize..][..member.len()]
                        .copy_from_slice(&member);
                }
                Some(bytes)
            }
            _ => Some(self.constant()?.to_le_bytes()[..size].to_vec()),
        }
    }

    /// The value whose bytes are all zero.
    pub fn zero(ty: &Type) -> Self {
        let kind = match ty {
            Type::Void | Type::Scalar(_) | Type::Pointer(_) => ExprKind::Literal(0, None),
            Type::Array(element, _) => ExprKind::Repeat(Box::new(Self::zero(element))),
            _ => ExprKind::Construct(ty.members().map(|(member, _)| Self::zero(&member)).collect()),
        };
        Self::new(kind, ty.clone())
    }

    /// The value that these bytes hold. A union is read as its first member.
    pub fn from_bytes(ty: &Type, bytes: &[u8]) -> Self {
        if let Type::Scalar(scalar) = ty {
            let bits = bytes
                .iter()
                .take(scalar.size() as usize)
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            return Self::literal(*scalar, bits);
        }
        let members = ty.members().map(|(member, offset)| {
            Self::from_bytes(&member, bytes.get(offset as usize..).unwrap_or(&[]))
        });
        Self::new(ExprKind::Construct(members.collect()), ty.clone())
    }
}
