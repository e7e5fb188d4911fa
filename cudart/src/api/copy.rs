//! Copies and fills, of memory, symbols and arrays.

use std::sync::Arc;

use cuport::__raw::Extent;

use super::memory::{Pitched, Triple};
use crate::abi::{In, Out, api};
use crate::graph::Operation;
use crate::memory::{Direction, Fill, Region, Rows, Transfer, mirror};
use crate::registry::{self, ShadowKind};
use crate::status::{Result, Status, require};
use crate::texture::ARRAYS;
use crate::{context, stream};

/// A `cudaMemcpy3DParms`. Each side is an array, a position in it, or pitched memory instead.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy3d {
    from: Side3d,
    to: Side3d,
    extent: Triple,
    direction: Direction,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Side3d {
    array: usize,
    start: Triple,
    memory: Pitched,
}

impl Copy3d {
    pub fn transfer(&self) -> Result<Transfer> {
        let Self { to, from, direction, .. } = *self;
        let array = |side: Side3d| {
            require((side.array == 0) != (side.memory.address == 0))?;
            (side.array != 0).then(|| ARRAYS.get(side.array)).transpose()
        };
        let (to_array, from_array) = (array(to)?, array(from)?);
        // With an array on either side, the width counts its elements.
        let mut sizes = to_array.iter().chain(&from_array).map(|array| array.element_bytes);
        let (element, [width, height, depth]) = (sizes.next().unwrap_or(1), self.extent.0);
        require(sizes.all(|size| size == element))?;
        let extent = [width.saturating_mul(element), height, depth];
        let rows = |side: Side3d, array: &Option<Arc<crate::texture::Array>>| {
            let [x, y, z] = side.start.0;
            match array {
                Some(array) => array.rows([x.saturating_mul(element), y, z], extent),
                None => pitched(&side.memory, side.start.0, extent),
            }
        };
        direction.check([to_array.is_some(), from_array.is_some()])?;
        Ok(Transfer { to: rows(to, &to_array)?, from: rows(from, &from_array)?, extent, direction })
    }
}

/// The start of a box in pitched memory.
fn pitched(memory: &Pitched, [x, y, z]: Extent, extent: Extent) -> Result<Rows> {
    if x.saturating_add(extent[0]) > memory.pitch {
        return Err(Status::InvalidPitchValue);
    }
    let Rows { address, pitch } = Rows::flat(memory.address, memory.pitch, memory.height);
    let steps = [x, y.saturating_mul(pitch[0]), z.saturating_mul(pitch[1])];
    let address = steps.into_iter().try_fold(address, usize::checked_add);
    Ok(Rows { address: address.ok_or(Status::InvalidValue)?, pitch })
}

/// An address and a pitch.
fn plane((address, pitch): (usize, usize), [width, height]: [usize; 2]) -> Result<Rows> {
    if width > pitch {
        Err(Status::InvalidPitchValue)
    } else {
        Ok(Rows::flat(address, pitch, height))
    }
}

fn copy_2d(
    to: (usize, usize),
    from: (usize, usize),
    size: [usize; 2],
    direction: Direction,
) -> Result<Transfer> {
    let (to, from) = (plane(to, size)?, plane(from, size)?);
    Ok(Transfer { to, from, extent: [size[0], size[1], 1], direction })
}

/// The address and pitch of a rectangle that lies within an array.
fn in_array(array: usize, [x, y]: [usize; 2], size: [usize; 2]) -> Result<(usize, usize)> {
    let rows = ARRAYS.get(array)?.rows([x, y, 0], [size[0], size[1], 1])?;
    Ok((rows.address, rows.pitch[0]))
}

fn along_array(array: usize, start: [usize; 2], bytes: usize) -> Result<usize> {
    ARRAYS.get(array)?.run(start, bytes)
}

fn variable(shadow: usize) -> Result<Arc<Region>> {
    let context = context::current()?;
    let symbol = registry::symbol(shadow).filter(|(_, kind)| *kind != ShadowKind::Reference);
    Ok(context.variables.get(context, &symbol.ok_or(Status::InvalidSymbol)?.0)?.0)
}

/// The address of some bytes that lie within a variable.
fn in_symbol(shadow: usize, offset: usize, bytes: usize) -> Result<usize> {
    let region = variable(shadow)?;
    require(offset.saturating_add(bytes) <= region.bytes).map(|()| region.start + offset)
}

/// For a copy whose target is sure to be the device's.
fn inward(direction: Direction) -> Result<Direction> {
    direction.check([true, false])
}

/// For a copy whose source is sure to be the device's.
fn outward(direction: Direction) -> Result<Direction> {
    direction.check([false, true])
}

/// Queues a copy.
fn later(stream: usize, transfer: Transfer) -> Result {
    stream::enqueue(stream, &Operation::Copy(transfer))
}

/// Makes a copy in the default stream, and waits unless it stays on the device.
pub fn now(transfer: Transfer) -> Result {
    let (context, stream) = stream::find(0)?;
    stream.refuse_capture()?;
    if stream.is_legacy() && transfer.is_small_upload() {
        return stream.upload_after_all(context, || transfer.run(context, &stream, false));
    }
    transfer.run(context, &stream, true)?;
    if transfer.is_on_device() { Ok(()) } else { stream.synchronize(context) }
}

/// Makes a fill in the default stream, and waits if the host can see it.
pub fn fill_now(fill: Fill) -> Result {
    let (context, stream) = stream::find(0)?;
    stream.refuse_capture()?;
    fill.run(context, &stream)?;
    if fill.is_on_host() { stream.synchronize(context) } else { Ok(()) }
}

fn fill_later(stream: usize, fill: Fill) -> Result {
    stream::enqueue(stream, &Operation::Fill(fill))
}

fn fill_2d(to: (usize, usize), value: i32, size: [usize; 2]) -> Result<Fill> {
    let to = plane(to, size).or(Err(Status::InvalidValue))?;
    Ok(Fill::bytes(to, [size[0], size[1], 1], value))
}

fn fill_3d(to: &Pitched, value: i32, Triple(extent): Triple) -> Result<Fill> {
    Ok(Fill::bytes(pitched(to, [0; 3], extent).or(Err(Status::InvalidValue))?, extent, value))
}

fn between(to: (usize, i32), from: (usize, i32), bytes: usize) -> Result<Transfer> {
    context::slot(to.1).and(context::slot(from.1))?;
    Ok(Transfer::linear(to.0, from.0, bytes, Direction::ON_DEVICE))
}

api! {
    fn cudaMemcpy(to: usize, from: usize, bytes: usize, way: Direction) {
        now(Transfer::linear(to, from, bytes, way))
    }
    fn cudaMemcpyAsync(to: usize, from: usize, bytes: usize, way: Direction, stream: usize) {
        later(stream, Transfer::linear(to, from, bytes, way))
    }
    fn cudaMemcpy2D(
        to: usize, to_pitch: usize, from: usize, from_pitch: usize, width: usize, height: usize,
        way: Direction,
    ) {
        now(copy_2d((to, to_pitch), (from, from_pitch), [width, height], way)?)
    }
    fn cudaMemcpy2DAsync(
        to: usize, to_pitch: usize, from: usize, from_pitch: usize, width: usize, height: usize,
        way: Direction, stream: usize,
    ) {
        later(stream, copy_2d((to, to_pitch), (from, from_pitch), [width, height], way)?)
    }
    fn cudaMemcpy3D(copy: In<Copy3d>) { now(copy.get()?.transfer()?) }
    fn cudaMemcpy3DAsync(copy: In<Copy3d>, stream: usize) { later(stream, copy.get()?.transfer()?) }
    fn cudaMemcpyPeer(to: usize, to_device: i32, from: usize, from_device: i32, bytes: usize) {
        now(between((to, to_device), (from, from_device), bytes)?)
    }
    fn cudaMemcpyPeerAsync(
        to: usize, to_device: i32, from: usize, from_device: i32, bytes: usize, stream: usize,
    ) {
        later(stream, between((to, to_device), (from, from_device), bytes)?)
    }

    fn cudaMemset(to: usize, value: i32, bytes: usize) {
        fill_now(fill_2d((to, bytes), value, [bytes, 1])?)
    }
    fn cudaMemsetAsync(to: usize, value: i32, bytes: usize, stream: usize) {
        fill_later(stream, fill_2d((to, bytes), value, [bytes, 1])?)
    }
    fn cudaMemset2D(to: usize, pitch: usize, value: i32, width: usize, height: usize) {
        fill_now(fill_2d((to, pitch), value, [width, height])?)
    }
    fn cudaMemset2DAsync(
        to: usize, pitch: usize, value: i32, width: usize, height: usize, stream: usize,
    ) {
        fill_later(stream, fill_2d((to, pitch), value, [width, height])?)
    }
    fn cudaMemset3D(to: Pitched, value: i32, extent: Triple) {
        fill_now(fill_3d(&to, value, extent)?)
    }
    fn cudaMemset3DAsync(to: Pitched, value: i32, extent: Triple, stream: usize) {
        fill_later(stream, fill_3d(&to, value, extent)?)
    }

    fn cudaMemcpyToSymbol(symbol: usize, from: usize, bytes: usize, offset: usize, way: Direction) {
        now(Transfer::linear(in_symbol(symbol, offset, bytes)?, from, bytes, inward(way)?))
    }
    fn cudaMemcpyToSymbolAsync(
        symbol: usize, from: usize, bytes: usize, offset: usize, way: Direction, stream: usize,
    ) {
        later(stream, Transfer::linear(in_symbol(symbol, offset, bytes)?, from, bytes, inward(way)?))
    }
    fn cudaMemcpyFromSymbol(to: usize, symbol: usize, bytes: usize, offset: usize, way: Direction) {
        now(Transfer::linear(to, in_symbol(symbol, offset, bytes)?, bytes, outward(way)?))
    }
    fn cudaMemcpyFromSymbolAsync(
        to: usize, symbol: usize, bytes: usize, offset: usize, way: Direction, stream: usize,
    ) {
        later(stream, Transfer::linear(to, in_symbol(symbol, offset, bytes)?, bytes, outward(way)?))
    }
    fn cudaGetSymbolAddress(address: Out<usize>, symbol: usize) {
        let region = variable(symbol)?;
        region.bar_replicas();
        address.set(mirror::device_address(&region, region.start))
    }
    fn cudaGetSymbolSize(bytes: Out<usize>, symbol: usize) { bytes.set(variable(symbol)?.bytes) }

    fn cudaMemcpyToArray(to: usize, x: usize, y: usize, from: usize, bytes: usize, way: Direction) {
        now(Transfer::linear(along_array(to, [x, y], bytes)?, from, bytes, inward(way)?))
    }
    fn cudaMemcpyToArrayAsync(
        to: usize, x: usize, y: usize, from: usize, bytes: usize, way: Direction, stream: usize,
    ) {
        later(stream, Transfer::linear(along_array(to, [x, y], bytes)?, from, bytes, inward(way)?))
    }
    fn cudaMemcpyFromArray(
        to: usize, from: usize, x: usize, y: usize, bytes: usize, way: Direction,
    ) {
        now(Transfer::linear(to, along_array(from, [x, y], bytes)?, bytes, outward(way)?))
    }
    fn cudaMemcpyFromArrayAsync(
        to: usize, from: usize, x: usize, y: usize, bytes: usize, way: Direction, stream: usize,
    ) {
        later(stream, Transfer::linear(to, along_array(from, [x, y], bytes)?, bytes, outward(way)?))
    }
    fn cudaMemcpyArrayToArray(
        to: usize, to_x: usize, to_y: usize, from: usize, x: usize, y: usize, bytes: usize,
        way: Direction,
    ) {
        let (to, from) = (along_array(to, [to_x, to_y], bytes)?, along_array(from, [x, y], bytes)?);
        now(Transfer::linear(to, from, bytes, way.check([true; 2])?))
    }
    fn cudaMemcpy2DToArray(
        to: usize, x: usize, y: usize, from: usize, pitch: usize, width: usize, height: usize,
        way: Direction,
    ) {
        let size = [width, height];
        now(copy_2d(in_array(to, [x, y], size)?, (from, pitch), size, inward(way)?)?)
    }
    fn cudaMemcpy2DToArrayAsync(
        to: usize, x: usize, y: usize, from: usize, pitch: usize, width: usize, height: usize,
        way: Direction, stream: usize,
    ) {
        let size = [width, height];
        later(stream, copy_2d(in_array(to, [x, y], size)?, (from, pitch), size, inward(way)?)?)
    }
    fn cudaMemcpy2DFromArray(
        to: usize, pitch: usize, from: usize, x: usize, y: usize, width: usize, height: usize,
        way: Direction,
    ) {
        let size = [width, height];
        now(copy_2d((to, pitch), in_array(from, [x, y], size)?, size, outward(way)?)?)
    }
    fn cudaMemcpy2DFromArrayAsync(
        to: usize, pitch: usize, from: usize, x: usize, y: usize, width: usize, height: usize,
        way: Direction, stream: usize,
    ) {
        let size = [width, height];
        later(stream, copy_2d((to, pitch), in_array(from, [x, y], size)?, size, outward(way)?)?)
    }
    fn cudaMemcpy2DArrayToArray(
        to: usize, to_x: usize, to_y: usize, from: usize, x: usize, y: usize, width: usize,
        height: usize, way: Direction,
    ) {
        let size = [width, height];
        let (to, from) = (in_array(to, [to_x, to_y], size)?, in_array(from, [x, y], size)?);
        now(copy_2d(to, from, size, way.check([true; 2])?)?)
    }
}
