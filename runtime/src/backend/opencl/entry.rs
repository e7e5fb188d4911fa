//! A kernel object of the driver: setting its arguments, and queuing it.

use std::ffi::{CString, c_void};
use std::ptr::null;

use cl3::OpenCl;
use cuport_compiler::{Argument, SHARED_ALIGN};
use parking_lot::Mutex;

use super::api::{Api, Owned, call, create};
use super::queue::ClQueue;
use crate::Result;
use crate::backend::{Launch, Memory, word_of};

pub struct Entry {
    api: Api,
    pub kernel: Owned,
    arguments: Vec<Argument>,
    /// What each argument was last set to, if a word tells. A kernel object keeps its arguments, so
    /// this lock is held from setting them until the launch is queued.
    current: Mutex<Vec<Option<u64>>>,
}

/// The number that an argument is, for those that the runtime works out.
#[inline]
pub fn word_for(argument: Argument, launch: &Launch<'_>) -> u64 {
    match argument {
        Argument::Offset(param) => launch.pointer(param).offset as u64,
        Argument::BlockDim(axis) => launch.threads[axis],
        Argument::GridDim(axis) => launch.blocks[axis],
        _ => launch.tag.into(),
    }
}

impl Entry {
    /// The kernel of this name in a built program, which it keeps alive.
    pub fn new(api: Api, program: &Owned, name: &str, arguments: Vec<Argument>) -> Result<Self> {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the program exists, and the name is a C string.
        let kernel = unsafe { create!(api.clCreateKernel(program.raw(), name.as_ptr())) }?;
        let current = Mutex::new(vec![None; arguments.len()]);
        Ok(Self {
            api,
            kernel: Owned::new(api, kernel, OpenCl::clReleaseKernel),
            arguments,
            current,
        })
    }

    /// Queues it with a global and a local size. `packed` is for [`Argument::Packed`].
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`](crate::backend::Kernel::launch).
    #[inline]
    pub unsafe fn launch(
        &self,
        queue: &ClQueue,
        launch: &Launch<'_>,
        sizes: [[u64; 3]; 2],
        packed: Memory,
    ) -> Result<()> {
        let [global, local] = sizes.map(|size| size.map(|items| items as usize));
        let (api, kernel, mut current) = (self.api, self.kernel.raw(), self.current.lock());
        // SAFETY: the caller's contract. Both sizes have three dimensions.
        unsafe {
            self.set_arguments(&mut current, launch, packed)?;
            let (global, local) = (global.as_ptr(), local.as_ptr());
            queue.submit(|queue, event| {
                let (no_offset, no_events) = (null(), null());
                call!(api.clEnqueueNDRangeKernel(
                    queue, kernel, 3, no_offset, global, local, 0, no_events, event
                ))
            })
        }
    }

    /// Sets the arguments that differ from the last launch's.
    #[inline]
    unsafe fn set_arguments(
        &self,
        current: &mut [Option<u64>],
        launch: &Launch<'_>,
        packed: Memory,
    ) -> Result<()> {
        let (api, kernel) = (self.api, self.kernel.raw());
        for (index, (argument, current)) in (0..).zip(self.arguments.iter().zip(current)) {
            let (word, handle);
            // `identity` differs whenever the meaning of the `size` bytes at `value` does.
            let (identity, size, value): (Option<u64>, usize, *const c_void) = match *argument {
                Argument::Value(param) => {
                    let bytes = launch.value(param);
                    ((bytes.len() <= 8).then(|| word_of(bytes)), bytes.len(), bytes.as_ptr().cast())
                }
                // The host is little-endian, so a `u32` is at the start of its word.
                Argument::Offset(_)
                | Argument::Tag
                | Argument::BlockDim(_)
                | Argument::GridDim(_) => {
                    word = word_for(*argument, launch);
                    let size = if matches!(argument, Argument::Offset(_)) { 8 } else { 4 };
                    (Some(word), size, (&raw const word).cast())
                }
                Argument::Base(_) | Argument::Object(_) | Argument::Report | Argument::Packed => {
                    let memory: Memory = match *argument {
                        Argument::Base(param) | Argument::Object(param) => {
                            launch.pointer(param).memory
                        }
                        Argument::Packed => packed,
                        _ => launch.report,
                    };
                    handle = memory.cl_mem();
                    (Some(memory.serial), size_of_val(&handle), (&raw const handle).cast())
                }
                Argument::LocalMemory(param) => {
                    let size = launch.shared_bytes(param).max(1).next_multiple_of(SHARED_ALIGN);
                    (Some(size), size as usize, null())
                }
                Argument::Address(_) | Argument::SharedOffset(_) => {
                    unreachable!("{argument:?} is for CUDA")
                }
            };
            if identity.is_none() || identity != *current {
                *current = None;
                // SAFETY: the list is the one that the kernel's signature was written from.
                unsafe { call!(api.clSetKernelArg(kernel, index, size, value)) }?;
                *current = identity;
            }
        }
        Ok(())
    }
}
