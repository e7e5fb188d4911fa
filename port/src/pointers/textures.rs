//! Finds which word of the kernel's parameters each sample's handle is.

use cuport_compiler::ir::{Expr, LocalId, Texture, TextureId};

use super::analysis::{Analysis, Object};

/// A parameter, and where in it a handle is.
pub type Origin = (LocalId, u64);

/// The textures that the kernel is passed.
#[derive(Default)]
pub struct Textures {
    pub all: Vec<(Origin, Texture)>,
    /// Some handle is read from memory, computed, or chosen as the kernel runs.
    pub has_unknown: bool,
}

impl Textures {
    /// The texture that one instance of a sample reads.
    pub fn resolve(
        &mut self,
        analysis: &mut Analysis<'_>,
        instance: usize,
        (id, handle): (TextureId, &Expr),
    ) -> TextureId {
        let mut texture = analysis.module.textures[id.0].clone();
        let content = Vec::from_iter(analysis.content(instance, handle, false));
        let origin = match content[..] {
            [((0, 7), (Object::Word(parameter, offset), (0, 0)))] => {
                let name = &analysis.module.kernel().locals[parameter.0].name;
                texture.name = format!("{name}_texels");
                (parameter, offset)
            }
            _ => {
                self.has_unknown = true;
                (LocalId(0), 0)
            }
        };
        let wanted = (origin, texture);
        TextureId(self.all.iter().position(|known| *known == wanted).unwrap_or_else(|| {
            self.all.push(wanted);
            self.all.len() - 1
        }))
    }
}
