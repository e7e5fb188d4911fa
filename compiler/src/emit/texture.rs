//! Textures: their parameters, and reading them.

use super::Emitter;
use super::code::{Code, list};
use crate::ir::{Expr, Scalar, Space, TextureId, TextureShape};

impl Emitter<'_> {
    /// The declarations of the two names that a function has for a texture.
    pub fn texture_parameters(&self, id: TextureId) -> [String; 2] {
        let (texture, [first, second]) = (&self.module.textures[id.0], &self.texture_names[id.0]);
        let image = match texture.shape {
            TextureShape::Linear => {
                let pointer = self.declare(&texture.sample().pointer(Space::Global, false), first);
                return [pointer, format!("{} {second}", self.scalar(Scalar::U32))];
            }
            TextureShape::Flat => "image2d_t",
            TextureShape::Layered => "image2d_array_t",
            TextureShape::Volume => "image3d_t",
        };
        [format!("read_only {image} {first}"), format!("sampler_t {second}")]
    }

    pub fn sample(&mut self, id: TextureId, coordinates: &[Expr]) -> Code {
        let (texture, names) = (&self.module.textures[id.0], self.texture_names[id.0].clone());
        let (ty, channel) = (texture.sample(), texture.channel);
        let mut at: Vec<String> = coordinates.iter().map(|it| self.expr(it).to_string()).collect();
        if texture.shape == TextureShape::Linear {
            let pointer = self.declare(&ty.clone().pointer(Space::Global, false), "elements");
            let (result, zero) = (self.type_name(&ty), self.expr(&Expr::zero(&ty)));
            let template = format!(
                "$FN {result} $NAME({pointer}, $U32 length, $U32 at) {{
    return at < length ? elements[at] : {zero};
}}"
            );
            let fetch = self.helper(&format!("fetch_{}", ty.label()), channel, &template);
            return Code::call(&fetch, names.into_iter().chain(at));
        }
        at.extend((at.len() == 3).then(|| "0.0f".to_owned()));
        let position = format!("(float{})({})", at.len(), list(at));
        let read = match channel {
            Scalar::F32 => "read_imagef",
            _ if channel.is_signed() => "read_imagei",
            _ => "read_imageui",
        };
        let lanes = ["", ".x", ".xy", "", ""][usize::from(texture.channels)];
        let sample = Code::atom(format!("{read}({}, {}, {position}){lanes}", names[0], names[1]));
        if channel.size() == 4 {
            return sample;
        }
        Code::call(&format!("convert_{}", self.type_name(&ty)), [sample])
    }
}
