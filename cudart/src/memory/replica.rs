//! Second copies of memory, for kernels that take it [directly](crate::direct): the host's copy of a
//! small variable, and the images of an array. Each copy and fill keeps them up to date.

use std::sync::Arc;

use cuport::__raw::{Extent, Image, ImageLayout};
use parking_lot::Mutex;

use super::{Block, Kind, Region, Storage};
use crate::context::Context;
use crate::status::Result;

/// No larger variable fits among a kernel's parameters.
const MAX_VARIABLE_BYTES: usize = 8 << 10;
/// A variable's copy is padded to a multiple of this, as its parameter may be.
const PADDING: usize = 256;

#[derive(Default)]
pub struct Replica(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    None,
    Bytes(Arc<Vec<u8>>),
    /// With the stream that last wrote to them.
    Images(Vec<Arc<Image>>, Option<usize>),
    /// The memory may change unseen, so it has no copy from now on.
    Barred,
}

impl Region {
    fn replica(&self) -> Option<(&Mutex<State>, &Block)> {
        match (&self.storage, self.kind) {
            (Storage::Device(block), Kind::Variable | Kind::Array) => {
                Some((&self.replica.0, block))
            }
            _ => None,
        }
    }

    /// Notes that kernels or graphs may write to it.
    pub fn bar_replicas(&self) {
        self.replica().into_iter().for_each(|(state, _)| *state.lock() = State::Barred);
    }

    /// Notes the first bytes of a variable whose others are zero.
    pub(super) fn note_contents(&self, bytes: &[u8]) {
        let Some((state, _)) = self.replica().filter(|_| self.bytes <= MAX_VARIABLE_BYTES) else {
            return;
        };
        let (mut state, mut padded) = (state.lock(), bytes.to_vec());
        if !matches!(*state, State::Barred) {
            padded.resize(self.bytes.next_multiple_of(PADDING), 0);
            *state = State::Bytes(Arc::new(padded));
        }
    }

    /// A variable's bytes after the work that has been queued, if the host knows them.
    #[inline]
    pub fn contents(&self) -> Option<Arc<Vec<u8>>> {
        match &*self.replica.0.lock() {
            State::Bytes(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }

    /// An array as an image, which is made if need be and if the device can.
    pub fn image(&self, context: &Context, layout: ImageLayout) -> Option<Arc<Image>> {
        let (state, block) = self.replica().filter(|_| self.ordinal == context.ordinal)?;
        let state = &mut *state.lock();
        if let State::None = state {
            *state = State::Images(Vec::new(), None);
        }
        let State::Images(images, _) = state else { return None };
        if let Some(known) = images.iter().find(|image| image.layout() == layout) {
            return Some(known.clone());
        }
        let load = |image: &Image| {
            context.serve(|queue| image.load(queue, block.place(0, [0; 2]), [0; 3], layout.size))
        };
        let image = Image::new(&context.device, layout).filter(|image| load(image).is_ok());
        let Some(image) = image.map(Arc::new) else {
            *state = State::Barred;
            return None;
        };
        images.push(image.clone());
        Some(image)
    }

    /// Follows a write of a box that has just been queued, on this queue if it is the device's.
    /// `bytes` are its values, if it is one row and the host knows them.
    #[inline]
    pub(super) fn note_write(
        &self,
        queue: Option<&cuport::Stream>,
        (offset, pitch, extent): (usize, [usize; 2], Extent),
        bytes: Option<&[u8]>,
    ) -> Result {
        let Some((state, block)) = self.replica() else { return Ok(()) };
        if let Some(all) = bytes.filter(|it| self.kind == Kind::Variable && it.len() == self.bytes)
        {
            self.note_contents(all);
            return Ok(());
        }
        let state = &mut *state.lock();
        match (&mut *state, bytes, queue) {
            (State::None | State::Barred, ..) => {}
            (State::Bytes(known), Some(new), _) => {
                Arc::make_mut(known)[offset..][..new.len()].copy_from_slice(new);
            }
            (State::Images(images, writer), _, Some(queue)) => {
                let (span, stream) = (span(pitch, extent), std::ptr::from_ref(queue) as usize);
                let is_rival = writer.replace(stream).is_some_and(|last| last != stream);
                for image in images.clone() {
                    let (first, start, size, bytes) = cover(image.layout(), offset, span);
                    // Loading more than was written could undo what another stream has loaded.
                    if is_rival && bytes != extent.iter().product::<usize>() {
                        *state = State::Barred;
                        break;
                    }
                    image.load(queue, block.place(first, [0; 2]), start, size)?;
                }
            }
            (State::Images(..), ..) => *state = State::Barred,
            (State::Bytes(_), ..) => *state = State::None,
        }
        Ok(())
    }
}

fn span([row, layer]: [usize; 2], [width, rows, layers]: Extent) -> usize {
    width + row * (rows - 1) + layer * (layers - 1)
}

/// The whole rows or layers that hold some bytes: their first byte, their box, and their bytes.
fn cover(layout: ImageLayout, offset: usize, span: usize) -> (usize, Extent, Extent, usize) {
    let [width, height, _] = layout.size;
    let row = width * layout.channel.size() as usize * usize::from(layout.channels);
    let (top, bottom) = (offset / row, (offset + span - 1) / row);
    let (front, back) = (top / height, bottom / height);
    let (y, rows) = if front == back { (top % height, bottom - top + 1) } else { (0, height) };
    let layers = back - front + 1;
    ((front * height + y) * row, [0, y, front], [width, rows, layers], row * rows * layers)
}
