//! What kernels for Altera and Intel FPGAs are written with. All of it runs on every device.
//!
//! | Option of `#[kernel(...)]` | The kernel |
//! | --- | --- |
//! | `single` | Has one work-item, and is launched with `Grid::new(1, 1)` |
//! | `autorun` | The same, and repeats for as long as its channels bring items |
//! | `serial` | Is written for a grid, and on an FPGA becomes loops that one work-item runs |
//! | `block = (16, 16)` | Runs only in such blocks, which [`Grid::cover`](crate::Grid::cover) then takes |
//! | `shared_bytes = 4096` | Has at most so much in each `#[shared]` parameter on an FPGA |
//! | `simd = 4`, `compute_units = 2` | Gets so many lanes, and so many copies, on an FPGA |
//!
//! A loop takes `#[unroll]`, `#[ii(N)]` for the cycles between its rounds, and `#[unsafe(ivdep)]`,
//! which promises that no round uses an array element that another writes.
//!
//! ```
//! use cuport::fpga::{Channel, read_channel, write_channel};
//! use cuport::prelude::*;
//!
//! struct Sums;
//!
//! impl Channel for Sums {
//!     type Item = f32;
//!     const DEPTH: usize = 16;
//! }
//!
//! #[kernel(single)]
//! fn add(a: &[f32], b: &[f32]) {
//!     for i in 0..a.len() {
//!         write_channel::<Sums>(a[i] + b[i]);
//!     }
//! }
//!
//! #[kernel(single)]
//! fn multiply(c: &[f32], d: &mut [f32]) {
//!     for i in 0..d.len() {
//!         d[i] = read_channel::<Sums>() * c[i];
//!     }
//! }
//!
//! let stream = Device::open("reference")?.stream()?;
//! let (a, mut d) = (stream.upload(&[1.0, 2.0])?, stream.zeros(2)?);
//! stream.pipeline(2, |stages| {
//!     add::launch(stages, Grid::new(1, 1), &a, &a)?;
//!     multiply::launch(stages, Grid::new(1, 1), &a, &mut d)
//! })?;
//! assert_eq!(stream.download(&d)?, [2.0, 8.0]);
//! # cuport::Result::<()>::Ok(())
//! ```

use std::any::type_name;

pub use cuport_macros::instances;

use crate::expansion::syntax::{ChannelEnd, Slot};
use crate::expansion::{Called, Callee, Describe, DeviceType, Shareable, layout};
use crate::lang::needs_a_grid;
use crate::{DeviceValue, Element, device};

/// A queue from one kernel to another, for which the type stands.
///
/// Both kernels have one work-item, and are launched in one [`pipeline`](crate::Stream::pipeline).
/// The reader must take exactly the items that the writer sends; anything else is a failed check.
pub trait Channel: 'static {
    /// What it carries: a number, a vector or a struct.
    type Item: Element;
    /// The items that it holds on an FPGA before its writer has to wait.
    const DEPTH: usize;
}

/// Waits for the next item of a channel.
pub fn read_channel<C: Channel>() -> C::Item {
    needs_a_grid()
}

/// Sends an item, once the channel has room for it.
#[allow(unused_variables)]
pub fn write_channel<C: Channel>(item: C::Item) {
    needs_a_grid()
}

/// As [`shared`](fn@crate::shared), but an FPGA deals the elements out to `BANKS` memories, which
/// it can reach in the same cycle. `BANKS` is a power of two.
pub fn shared_in_banks<T: Shareable, const N: usize, const BANKS: usize>() -> &'static mut [T; N] {
    needs_a_grid()
}

/// Moves each element one place up, puts `value` first, and returns the element that drops out.
///
/// If the array is otherwise indexed only by constants or in unrolled loops, an FPGA makes a shift
/// register of it.
#[device]
pub fn shift<T: DeviceValue, const N: usize>(register: &mut [T; N], value: T) -> T {
    let oldest = register[N - 1];
    #[unroll]
    for i in (1..N).rev() {
        register[i] = register[i - 1];
    }
    register[0] = value;
    oldest
}

fn end<C: Channel>(is_written: bool) -> Slot {
    let (path, item) = (type_name::<C>(), layout::<C::Item>());
    Slot::Channel(ChannelEnd { path, item, depth: C::DEPTH as u64, is_written })
}

// What `#[intrinsic]` would write, if it passed on more than a name and a type.
#[doc(hidden)]
#[allow(non_camel_case_types)]
pub enum read_channel {}

#[doc(hidden)]
#[allow(non_camel_case_types)]
pub enum write_channel {}

#[doc(hidden)]
#[allow(non_camel_case_types)]
pub enum shared_in_banks {}

impl read_channel {
    #[doc(hidden)]
    pub fn __call<C: Channel>((): ()) -> Called<C::Item, impl Describe> {
        Called::new(|| Callee::free(&read_channel::<C>, end::<C>(false)))
    }
}

impl write_channel {
    #[doc(hidden)]
    pub fn __call<C: Channel>(_: (C::Item,)) -> Called<(), impl Describe, (C::Item,)> {
        Called::new(|| Callee::free(&write_channel::<C>, end::<C>(true)))
    }
}

impl shared_in_banks {
    #[doc(hidden)]
    pub fn __call<T: Shareable, const N: usize, const BANKS: usize>(
        (): (),
    ) -> Called<&'static mut [T; N], impl Describe> {
        Called::new(|| {
            let slot = Slot::Banked(BANKS as u64, <&mut [T; N]>::rust_type());
            Callee::free(&shared_in_banks::<T, N, BANKS>, slot)
        })
    }
}
