//! Arrays, and texture and surface objects and references.

use std::sync::Arc;

use super::memory::{Triple, free};
use crate::abi::{In, Out, api};
use crate::memory::Kind;
use crate::status::{Result, Status, require};
use crate::texture::{self, ARRAYS, Array, Format, Reference, Resource, Sampling};
use crate::{context, process, registry};

#[unsafe(no_mangle)]
extern "C" fn cudaCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: i32) -> Format {
    Format { bits: [x, y, z, w], kind }
}

fn allocate(out: Out<usize>, format: In<Format>, size: Triple, flags: u32) -> Result {
    out.set(0)?;
    out.set(Array::create(context::current()?, format.get()?, size.0, flags)?)
}

fn create(out: Out<usize>, resource: Resource, sampling: Option<Sampling>) -> Result {
    out.set(0)?;
    out.set(texture::create_object(context::current()?, resource, sampling)?)
}

fn reference(shadow: usize) -> Result<Arc<Reference>> {
    let context = context::current()?;
    let (symbol, _) = registry::symbol(shadow).ok_or(Status::InvalidTexture)?;
    context.variables.get(context, &symbol)?.1.ok_or(Status::InvalidTexture)
}

/// Memory is bound just where it starts, so no fetch needs an offset.
fn bind(offset: Out<usize>, shadow: usize, resource: &Resource) -> Result {
    offset.offer(0);
    reference(shadow)?.bind(context::current()?, resource, false)
}

api! {
    fn cudaMallocArray(out: Out<usize>, format: In<Format>, width: usize, height: usize, flags: u32) {
        allocate(out, format, Triple([width, height, 0]), flags)
    }
    fn cudaMalloc3DArray(out: Out<usize>, format: In<Format>, size: Triple, flags: u32) {
        allocate(out, format, size, flags)
    }
    fn cudaFreeArray(array: usize) {
        if array == 0 { Ok(()) } else { free(ARRAYS.remove(array)?.address, &[Kind::Array]) }
    }
    fn cudaArrayGetInfo(format: Out<Format>, size: Out<Triple>, flags: Out<u32>, array: usize) {
        let array = ARRAYS.get(array)?;
        format.offer(array.format);
        size.offer(Triple(array.size));
        flags.offer(array.flags);
        Ok(())
    }
    fn cudaGetChannelDesc(format: Out<Format>, array: usize) {
        format.set(ARRAYS.get(array)?.format)
    }

    fn cudaCreateTextureObject(
        out: Out<usize>, resource: In<Resource>, sampling: In<Sampling>, view: usize,
    ) {
        if view != 0 {
            return Err(process::unsupported("a texture with a resource view"));
        }
        create(out, resource.get()?, Some(sampling.get()?))
    }
    fn cudaDestroyTextureObject(handle: usize) { texture::destroy_object(handle) }
    fn cudaGetTextureObjectResourceDesc(out: Out<Resource>, handle: usize) {
        out.set(texture::object(handle)?.0)
    }
    fn cudaGetTextureObjectTextureDesc(out: Out<Sampling>, handle: usize) {
        out.set(texture::object(handle)?.1)
    }
    fn cudaCreateSurfaceObject(out: Out<usize>, resource: In<Resource>) {
        require(resource.get()?.kind == Resource::ARRAY)?;
        create(out, resource.get()?, None)
    }
    fn cudaDestroySurfaceObject(handle: usize) { texture::destroy_object(handle) }
    fn cudaGetSurfaceObjectResourceDesc(out: Out<Resource>, handle: usize) {
        out.set(texture::object(handle)?.0)
    }

    fn cudaBindTexture(
        offset: Out<usize>, shadow: usize, source: usize, format: In<Format>, bytes: usize,
    ) {
        let (format, sizes) = (format.get()?, [bytes, 0, 0]);
        bind(offset, shadow, &Resource { kind: Resource::LINEAR, source, format, sizes })
    }
    fn cudaBindTexture2D(
        offset: Out<usize>, shadow: usize, source: usize, format: In<Format>, width: usize,
        height: usize, pitch: usize,
    ) {
        let (format, sizes) = (format.get()?, [width, height, pitch]);
        bind(offset, shadow, &Resource { kind: Resource::PITCHED, source, format, sizes })
    }
    fn cudaBindTextureToArray(shadow: usize, array: usize, _format: In<Format>) {
        reference(shadow)?.bind(context::current()?, &Resource::array(array), false)
    }
    fn cudaBindSurfaceToArray(shadow: usize, array: usize, _format: In<Format>) {
        reference(shadow).or(Err(Status::InvalidSurface))?.bind(context::current()?, &Resource::array(array), true)
    }
    fn cudaUnbindTexture(shadow: usize) {
        if process::is_unloaded() { Ok(()) } else { reference(shadow).map(|it| it.unbind()) }
    }
    fn cudaGetTextureAlignmentOffset(offset: Out<usize>, shadow: usize) {
        reference(shadow).and_then(|_| offset.set(0))
    }
    fn cudaGetTextureReference(out: Out<usize>, shadow: usize) {
        reference(shadow).and_then(|_| out.set(shadow))
    }
}
