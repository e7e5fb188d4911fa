//! Textures and surfaces. Device code samples them by arithmetic on a [`Descriptor`] in device
//! memory, whose address is the handle, unless the kernel is passed a [`View`].

mod array;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use cuport::__raw as raw;
use cuport_compiler::ir::TextureShape;
use parking_lot::Mutex;

pub use array::{ARRAYS, Array, Format, MAX_SIDE};
pub use view::View;

use crate::context::Context;
use crate::memory::{self, Block, mirror};
use crate::process;
use crate::status::{Result, Status, require};

/// The `__cuport::texture_view` of `cuport/texel.h`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Descriptor {
    data: usize,
    pitch: [usize; 2],
    size: [i32; 3],
    kind: i32,
    bits: i32,
    channels: i32,
    scales: i32,
    filters: i32,
    normalized: i32,
    modes: [i32; 3],
    border: [u32; 4],
}

/// A descriptor, with the [shape](Array::shape) of its array if it has one.
#[derive(Clone, Copy)]
pub struct Described {
    descriptor: Descriptor,
    array: Option<(TextureShape, usize)>,
}

/// A `cudaResourceDesc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Resource {
    pub kind: i32,
    /// The array's handle, or the memory's address.
    pub source: usize,
    pub format: Format,
    /// The size in bytes; or the width, the height and the pitch.
    pub sizes: [usize; 3],
}

/// A `cudaTextureDesc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Sampling {
    modes: [i32; 3],
    filter: i32,
    read_mode: i32,
    srgb: i32,
    border: [u32; 4],
    normalized: i32,
    mipmaps: [u32; 7],
}

/// A `textureReference`.
#[derive(Clone, Copy)]
#[repr(C)]
struct HostReference {
    normalized: i32,
    filter: i32,
    modes: [i32; 3],
    format: Format,
    srgb: i32,
    read_mode: i32,
}

impl Resource {
    pub const ARRAY: i32 = 0;
    pub const LINEAR: i32 = 2;
    pub const PITCHED: i32 = 3;

    pub fn array(handle: usize) -> Self {
        Self { kind: Self::ARRAY, source: handle, format: Format::default(), sizes: [0; 3] }
    }

    fn shape(&self) -> Option<(TextureShape, usize)> {
        (self.kind == Self::ARRAY).then(|| ARRAYS.get(self.source).ok())?.map(|array| array.shape())
    }

    /// Where its elements are, and what they are.
    fn describe(&self) -> Result<Descriptor> {
        let (address, format, size, row) = match (self.kind, self.sizes) {
            (Self::ARRAY, _) => {
                let array = ARRAYS.get(self.source)?;
                (array.address, array.format, array.size.map(|len| len.max(1)), array.extent()[0])
            }
            (Self::LINEAR, [bytes, ..]) => {
                (self.source, self.format, [bytes / self.format.bytes()?, 1, 1], bytes)
            }
            (Self::PITCHED, [width, height, pitch]) => {
                require([width, height].iter().all(|len| (1..=MAX_SIDE).contains(len)))?;
                require(width <= pitch / self.format.bytes()?)?;
                (self.source, self.format, [width, height, 1], pitch)
            }
            (1, _) => return Err(process::unsupported("a mipmapped array")),
            _ => return Err(Status::InvalidValue),
        };
        let region = memory::map().holder(address).cloned().ok_or(Status::InvalidValue)?;
        let (element, room) = (format.bytes()?, region.start + region.bytes - address);
        require(address.is_multiple_of(element) && (size[1] == 1 || row.is_multiple_of(element)))?;
        // Programs bind all that may follow an address, as CUDA's own default size does.
        let width = if self.kind == Self::LINEAR { size[0].min(room / element) } else { size[0] };
        let rows = row.saturating_mul(size[1] * size[2] - 1);
        require(rows.saturating_add(width * element) <= room)?;
        Ok(Descriptor {
            data: mirror::device_address(&region, address),
            pitch: [row, row.saturating_mul(size[1])],
            size: [width, size[1], size[2]].map(|len| len.min(i32::MAX as usize) as i32),
            kind: format.kind,
            bits: format.bits[0],
            channels: format.channels() as i32,
            ..Descriptor::default()
        })
    }
}

impl Descriptor {
    fn sampled(self, sampling: &Sampling) -> Result<Self> {
        const CLAMP: i32 = 1;
        const BORDER: i32 = 3;
        let &Sampling { modes, filter, read_mode, srgb, border, normalized, .. } = sampling;
        require(modes.iter().all(|mode| (0..=BORDER).contains(mode)))?;
        let is_float = self.kind == array::FLOAT;
        let scales = read_mode != 0 && !is_float;
        if scales && self.bits == 32 {
            return Err(Status::InvalidNormSetting);
        } else if filter != 0 && !is_float && !scales {
            return Err(Status::InvalidFilterSetting);
        } else if srgb != 0 && self.bits == 8 {
            return Err(process::unsupported("a texture with sRGB conversion"));
        }
        // Only normalised coordinates wrap or mirror.
        let modes = modes.map(|mode| if normalized != 0 || mode == BORDER { mode } else { CLAMP });
        Ok(Self { scales: scales.into(), filters: filter, normalized, modes, border, ..self })
    }

    /// Notes that kernels may write to its elements.
    fn open_as_surface(&self) {
        let region = memory::map().holder(self.data).cloned();
        region.inspect(|region| region.bar_replicas());
    }

    fn bytes(&self) -> &[u8] {
        const { assert!(size_of::<Self>() == 3 * 8 + 16 * 4) };
        // SAFETY: it is all integers, and its size shows that it has no padding.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), size_of::<Self>()) }
    }
}

impl Described {
    /// Makes a texture's image now, so that a launch need not.
    fn prepare(&self, context: &Context, is_surface: bool) {
        if is_surface {
            self.descriptor.open_as_surface();
        } else {
            self.image(context);
        }
    }
}

/// The texture and surface objects, by handle.
static OBJECTS: Mutex<BTreeMap<usize, Object>> = Mutex::new(BTreeMap::new());

struct Object {
    block: Block,
    resource: Resource,
    sampling: Sampling,
    described: Described,
}

/// Makes a texture or, given no sampling, a surface.
pub fn create_object(
    context: &Context,
    resource: Resource,
    sampling: Option<Sampling>,
) -> Result<usize> {
    let (is_surface, sampling) = (sampling.is_none(), sampling.unwrap_or_default());
    let mut used = sampling;
    if resource.kind == Resource::LINEAR {
        used.filter = 0;
    }
    let descriptor = resource.describe()?.sampled(&used)?;
    let block = Block::new(context, size_of::<Descriptor>())?;
    mirror::expose(descriptor.bytes(), 0);
    context.serve(|queue| block.write(queue, 0, descriptor.bytes()))?;
    let (handle, described) = (block.address, Described { descriptor, array: resource.shape() });
    described.prepare(context, is_surface);
    OBJECTS.lock().insert(handle, Object { block, resource, sampling, described });
    Ok(handle)
}

pub fn object(handle: usize) -> Result<(Resource, Sampling)> {
    let objects = OBJECTS.lock();
    objects
        .get(&handle)
        .map(|object| (object.resource, object.sampling))
        .ok_or(Status::InvalidValue)
}

pub fn described(handle: usize) -> Option<Described> {
    OBJECTS.lock().get(&handle).map(|object| object.described)
}

pub fn destroy_object(handle: usize) -> Result {
    require(handle == 0 || process::is_unloaded() || OBJECTS.lock().remove(&handle).is_some())
}

/// Forgets the arrays and objects of a device.
pub fn clear(ordinal: usize) {
    OBJECTS.lock().retain(|_, object| object.block.ordinal != ordinal);
    ARRAYS.retain(|array| array.ordinal != ordinal);
}

/// A texture or surface reference on one device. Its variable holds the handle of this descriptor.
pub struct Reference {
    block: Block,
    /// The host's object, whose settings count as they are at a launch.
    host: usize,
    state: Mutex<Binding>,
}

#[derive(Default)]
struct Binding {
    /// Its elements, of which there are none while it is unbound.
    elements: Descriptor,
    /// What takes the place of the host's settings, for a surface or an unbound texture.
    fixed: Option<Sampling>,
    is_linear: bool,
    array: Option<(TextureShape, usize)>,
    /// What the block holds.
    sent: Descriptor,
}

impl Reference {
    pub fn new(context: &Context, host: usize) -> Result<Arc<Self>> {
        let block = Block::new(context, size_of::<Descriptor>())?;
        Ok(Arc::new(Self { block, host, state: Mutex::default() }))
    }

    pub fn handle(&self) -> usize {
        self.block.address
    }

    pub fn bind(&self, context: &Context, resource: &Resource, is_surface: bool) -> Result {
        let elements = resource.describe()?;
        mirror::expose(elements.bytes(), 0);
        let mut state = self.state.lock();
        let (fixed, is_linear) =
            (is_surface.then(Sampling::default), resource.kind == Resource::LINEAR);
        let array = resource.shape();
        let binding = Binding { elements, fixed, is_linear, array, sent: state.sent };
        Described { descriptor: self.describe(&binding)?, array }.prepare(context, is_surface);
        *state = binding;
        Ok(())
    }

    pub fn unbind(&self) {
        let mut state = self.state.lock();
        // Every coordinate is beyond the border, so every fetch gives zero.
        let fixed = Some(Sampling { modes: [3; 3], ..Sampling::default() });
        *state = Binding { fixed, sent: state.sent, ..Binding::default() };
    }

    fn describe(&self, binding: &Binding) -> Result<Descriptor> {
        binding.elements.sampled(&binding.fixed.unwrap_or_else(|| {
            // SAFETY: it was bound as a texture, so the host's object is a `textureReference`.
            let host = unsafe { *(self.host as *const HostReference) };
            let HostReference { normalized, filter, modes, srgb, read_mode, .. } = host;
            let filter = if binding.is_linear { 0 } else { filter };
            Sampling { normalized, filter, modes, srgb, read_mode, ..Sampling::default() }
        }))
    }

    pub fn described(&self) -> Option<Described> {
        let state = self.state.lock();
        Some(Described { descriptor: self.describe(&state).ok()?, array: state.array })
    }

    /// Brings the descriptor up to date before a launch, by fills, for which the host need not wait.
    pub fn refresh(&self, queue: &cuport::Stream) -> Result {
        let mut state = self.state.lock();
        let now = self.describe(&state)?;
        let words = now.bytes().chunks(4).zip(state.sent.bytes().chunks(4));
        for (at, (new, _)) in words.enumerate().filter(|(_, (new, old))| new != old) {
            raw::fill(queue, self.block.place(4 * at, [4; 2]), [4, 1, 1], new)?;
        }
        state.sent = now;
        Ok(())
    }
}
