//! A texture as a kernel takes it [directly](crate::direct).

use std::sync::Arc;

use cuport::__raw::{Edge, Image, ImageLayout, ImageParameters, Sampler};
use cuport::DeviceKind;
use cuport_compiler::ir::{Scalar, Texture, TextureShape};

use super::{Described, Descriptor};
use crate::context::Context;
use crate::memory::{self, Region};

pub enum View {
    Linear {
        region: Arc<Region>,
        address: usize,
        length: [u8; 4],
    },
    Image(
        #[allow(dead_code, reason = "it keeps the parameters alive")] Arc<Image>,
        ImageParameters,
    ),
}

impl Descriptor {
    /// How a channel is stored.
    fn channel(&self) -> Option<Scalar> {
        use Scalar::*;
        let kinds = [[I8, I16, I32], [U8, U16, U32], [F16, F16, F32]];
        let kind = kinds.get(usize::try_from(self.kind).ok()?)?;
        kind.iter().copied().find(|ty| ty.bits() as i32 == self.bits)
    }

    /// The sampler that reads as CUDA does along so many axes, if there is one.
    fn sampler(&self, context: &Context, axes: usize) -> Option<Sampler> {
        let edge = [Edge::Wrap, Edge::Clamp, Edge::Mirror, Edge::Zero][self.modes[0] as usize];
        let is_uniform = self.modes[..axes].iter().all(|&mode| mode == self.modes[0]);
        // A GPU's weights have eight bits, and those of OpenCL's software have more.
        let may_blend = context.info().kind == DeviceKind::Gpu;
        let sampler =
            Sampler { is_normalized: self.normalized != 0, blends: self.filters != 0, edge };
        let has_border = edge == Edge::Zero && self.border != [0; 4];
        (is_uniform && !has_border && (may_blend || !sampler.blends)).then_some(sampler)
    }
}

impl Described {
    /// The image of its array, if it has one and the device can sample that in its way.
    pub(super) fn image(&self, context: &Context) -> Option<(Arc<Image>, Sampler)> {
        let (Self { descriptor, array }, map) = (self, memory::map());
        let ((shape, axes), region) = ((*array)?, map.holder(descriptor.data)?.clone());
        drop(map);
        let sampler = descriptor.sampler(context, axes)?;
        let layout = ImageLayout {
            shape,
            size: descriptor.size.map(|len| len as usize),
            channel: descriptor.channel()?,
            channels: descriptor.channels as u8,
            scales: descriptor.scales != 0,
        };
        Some((region.image(context, layout)?, sampler))
    }

    /// What to pass, if a kernel that reads it as `wanted` then gets the values that CUDA gives.
    pub fn view(&self, context: &Context, wanted: &Texture) -> Option<View> {
        let Descriptor { data: address, size, channels, scales, .. } = self.descriptor;
        let stored =
            self.descriptor.channel().filter(|_| channels == i32::from(wanted.channels))?;
        if wanted.shape == TextureShape::Linear {
            let region = memory::map().holder(address)?.clone();
            let fits = stored == wanted.channel && scales == 0 && !region.is_host();
            return fits.then(|| View::Linear { region, address, length: size[0].to_le_bytes() });
        }
        let read = if scales != 0 || stored.is_float() { Scalar::F32 } else { stored };
        let fits = read == wanted.channel && self.array?.0 == wanted.shape;
        let (image, sampler) = fits.then(|| self.image(context))??;
        let parameters = image.parameters(sampler)?;
        Some(View::Image(image, parameters))
    }
}
