//! Reading a texture that the kernel is passed [directly](crate::Direct).

use cuport_compiler::ir::{Expr, ExprKind, Scalar, Stmt, Texture, TextureId, TextureShape};

use super::arithmetic::unsigned;
use super::function::Builder;
use super::{Step, refuse};
use crate::Code;
use crate::llvm::Operand;

impl Builder<'_, '_> {
    /// `__cuport_sample` of `cuport/primitives.h`. Each call gets a texture of its own, until
    /// [`crate::pointers`] finds where the handle is from.
    pub fn sample(&mut self, args: &[Operand]) -> Step<()> {
        use {Scalar::*, TextureShape::*};
        let described = || {
            let [out, handle, shape, kind, bits, channels, index, position @ ..] = args else {
                return None;
            };
            let shape = *[Linear, Flat, Layered, Volume].get(shape.bits()? as usize)?;
            let kinds: &[Scalar] = match kind.bits()? {
                0 => &[I8, I16, I32],
                1 => &[U8, U16, U32],
                _ => &[F32],
            };
            let channel = *kinds.iter().find(|ty| Some(ty.bits().into()) == bits.bits())?;
            let channels = *[1, 2, 4].iter().find(|&&it| Some(it.into()) == channels.bits())?;
            let coordinates = match shape {
                Linear => std::slice::from_ref(index),
                _ => position.get(..shape.coordinates().len())?,
            };
            Some((
                out,
                handle,
                coordinates,
                Texture { name: String::new(), shape, channel, channels },
            ))
        };
        let Some((out, handle, coordinates, texture)) = described() else {
            return refuse(Code::Intrinsic, "this texture's format is not known");
        };
        let mut operands = vec![unsigned(self.number(handle)?)];
        for coordinate in coordinates {
            let value = self.number(coordinate)?;
            operands.push(if texture.shape == Linear { unsigned(value) } else { value });
        }
        let (ty, textures) = (texture.sample(), &mut self.lowerer.module.textures);
        let sample = Expr::new(ExprKind::Sample(TextureId(textures.len()), operands), ty.clone());
        textures.push(texture);
        let mut pointer = self.operand(out)?.expr;
        if let Some(space) =
            pointer.ty.as_pointer().filter(|it| it.pointee != ty).map(|it| it.space)
        {
            pointer = pointer.bitcast(ty.pointer(space, true));
        }
        self.effect(Stmt::Assign(pointer.pointee(), sample));
        Ok(())
    }
}
