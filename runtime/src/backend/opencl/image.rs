//! OpenCL images, and their samplers.

use std::collections::HashMap;
use std::ptr::{null, null_mut};

use cl3::OpenCl;
use cuport_compiler::ir::{Scalar, TextureShape};
use opencl3::device::CL_DEVICE_IMAGE_SUPPORT;
use opencl3::memory::*;
use opencl3::types::{cl_image_desc, cl_image_format};
use parking_lot::Mutex;

use super::ClContext;
use super::api::{Owned, call, create, query};
use super::queue::ClQueue;
use crate::Result;
use crate::backend::image::{Edge, Image, ImageLayout, Sampler};
use crate::backend::{Address, Memory, Queue, own};

pub struct ClImage {
    context: ClContext,
    image: Object,
    samplers: Mutex<HashMap<Sampler, Object>>,
}

/// What keeps an object, and what a kernel is passed for it.
struct Object(Owned, Memory);

impl Object {
    fn new(owned: Owned) -> Self {
        let handle = Memory::new(owned.raw() as u64);
        Self(owned, handle)
    }
}

pub fn are_supported(&ClContext { api, device, .. }: &ClContext) -> bool {
    // SAFETY: this query gives a `cl_bool`.
    unsafe { query!(u32, api.clGetDeviceInfo(device.0, CL_DEVICE_IMAGE_SUPPORT)) }
        .is_ok_and(|it| it != 0)
}

fn format(layout: &ImageLayout) -> Option<cl_image_format> {
    let image_channel_data_type = match (layout.channel, layout.scales) {
        (Scalar::U8, true) => CL_UNORM_INT8,
        (Scalar::I8, true) => CL_SNORM_INT8,
        (Scalar::U16, true) => CL_UNORM_INT16,
        (Scalar::I16, true) => CL_SNORM_INT16,
        (Scalar::U8, false) => CL_UNSIGNED_INT8,
        (Scalar::I8, false) => CL_SIGNED_INT8,
        (Scalar::U16, false) => CL_UNSIGNED_INT16,
        (Scalar::I16, false) => CL_SIGNED_INT16,
        (Scalar::U32, false) => CL_UNSIGNED_INT32,
        (Scalar::I32, false) => CL_SIGNED_INT32,
        (Scalar::F16, false) => CL_HALF_FLOAT,
        (Scalar::F32, false) => CL_FLOAT,
        _ => return None,
    };
    let image_channel_order = match layout.channels {
        1 => CL_R,
        2 => CL_RG,
        _ => CL_RGBA,
    };
    Some(cl_image_format { image_channel_order, image_channel_data_type })
}

impl ClImage {
    /// `None` means that the driver lacks the format or the room, or takes no image this large.
    pub(super) fn new(context: &ClContext, layout: &ImageLayout) -> Option<Self> {
        let (api, format, [image_width, image_height, depth]) =
            (context.api, format(layout)?, layout.size);
        let (image_type, image_depth, image_array_size) = match layout.shape {
            TextureShape::Linear => return None,
            TextureShape::Flat => (CL_MEM_OBJECT_IMAGE2D, 0, 0),
            TextureShape::Layered => (CL_MEM_OBJECT_IMAGE2D_ARRAY, 0, depth),
            TextureShape::Volume => (CL_MEM_OBJECT_IMAGE3D, depth, 0),
        };
        let shape = cl_image_desc {
            image_type,
            image_width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        let (owner, flags) = (context.context.0, CL_MEM_READ_ONLY);
        // SAFETY: both descriptions are whole, and name no memory of the host's.
        let image =
            unsafe { create!(api.clCreateImage(owner, flags, &format, &shape, null_mut())) };
        let image = Object::new(Owned::new(api, image.ok()?, OpenCl::clReleaseMemObject));
        Some(Self { context: *context, image, samplers: Mutex::default() })
    }
}

impl Image for ClImage {
    unsafe fn load(
        &self,
        queue: &dyn Queue,
        from: Address,
        start: [usize; 3],
        size: [usize; 3],
    ) -> Result<()> {
        let (api, queue) = (self.context.api, own::<ClQueue>(queue).raw());
        let (buffer, image) = (from.memory.cl_mem(), self.image.0.raw());
        let (start, size) = (start.as_ptr(), size.as_ptr());
        // SAFETY: the trait's contract.
        unsafe {
            call!(api.clEnqueueCopyBufferToImage(
                queue,
                buffer,
                image,
                from.offset,
                start,
                size,
                0,
                null(),
                null_mut()
            ))
        }
    }

    fn arguments(&self, sampler: Sampler) -> Option<[Memory; 2]> {
        let ClContext { api, context, .. } = self.context;
        let mut samplers = self.samplers.lock();
        if let Some(known) = samplers.get(&sampler) {
            return Some([self.image.1, known.1]);
        }
        let edge = match sampler.edge {
            Edge::Wrap => CL_ADDRESS_REPEAT,
            Edge::Clamp => CL_ADDRESS_CLAMP_TO_EDGE,
            Edge::Mirror => CL_ADDRESS_MIRRORED_REPEAT,
            Edge::Zero => CL_ADDRESS_CLAMP,
        };
        let filter = if sampler.blends { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
        // SAFETY: the call takes only numbers.
        let made = unsafe {
            create!(api.clCreateSampler(context.0, sampler.is_normalized.into(), edge, filter))
        };
        let made = Object::new(Owned::new(api, made.ok()?, OpenCl::clReleaseSampler));
        Some([self.image.1, samplers.entry(sampler).or_insert(made).1])
    }
}
