//! The assertion that all devices give the same result.

use std::cell::Cell;

use cuport_compiler::front::syntax::RustType;
use cuport_compiler::ir::Module;

use super::{PLAN, Plan, run_on};
use crate::compare::{Difference, Elements, Order, Verdict};
use crate::{Device, DeviceValue, Result, Stream, Tolerance, check};

thread_local! {
    /// What the kernels of the running assertion may do in any order.
    static ORDER: Cell<Option<Order>> = const { Cell::new(None) };
}

/// Notes a launch of so many threads, on the reference device.
#[cold]
pub fn note_launch(module: &Module, threads: u64) {
    if let Some(mut all) = ORDER.get() {
        let own = Order::of(module);
        (all.sums, all.places) = (all.sums || own.sums, all.places || own.places);
        all.terms = all.terms.saturating_add(if own.sums { threads } else { 0 });
        ORDER.set(Some(all));
    }
}

/// Runs a closure on each device that a [`dual_test`](crate::dual_test) would use, and compares what
/// it returns with what it returns on the checked reference device. It gives that back.
///
/// Where its kernels add floats atomically, sums may also differ by what another order brings
/// about. Where they use what an atomic gives, the same elements in another order agree.
///
/// # Panics
///
/// If the closure fails on any device, or its results differ by more than the tolerance.
///
/// ```
/// use cuport::prelude::*;
///
/// #[kernel]
/// fn sines(x: &mut [f32]) {
///     let i = global_idx().x;
///     if i < x.len() {
///         x[i] = x[i].sin();
///     }
/// }
///
/// cuport::assert_devices_agree(cuport::Tolerance::EXACT.ulps(4), |stream| {
///     let mut x = stream.upload(&[0.5, 1.0, 1.5])?;
///     sines::launch(stream, Grid::cover(3), &mut x)?;
///     stream.download(&x)
/// });
/// ```
#[track_caller]
pub fn assert_devices_agree<T: DeviceValue>(
    tolerance: Tolerance,
    run: impl Fn(&Stream) -> Result<Vec<T>>,
) -> Vec<T> {
    let plan = PLAN.get_or_init(Plan::from_environment);
    let results = |device: &Device| {
        let values = Cell::new(Vec::new());
        let keep =
            |stream: &Stream| run(stream).map(|it| values.set(it)).map_err(|it| it.to_string());
        check::with_leaks(|| run_on(device, &keep)).map(|()| values.take())
    };
    let outer = ORDER.replace(Some(Order::default()));
    let reference = Device::open(check::SELECTOR).map_err(|error| error.to_string());
    let (expected, order) = (reference.and_then(|it| results(&it)), ORDER.replace(outer));
    let expected = match expected {
        Ok(expected) => expected,
        Err(cause) => panic!("on the reference device: {cause}"),
    };

    let RustType::Data(ty) = T::rust_type() else { unreachable!("a device value is data") };
    let elements = Elements::of(Some(&ty));
    let encoded = |values: &[T]| {
        let mut bytes = vec![0; values.len() * elements.size()];
        let places = bytes.chunks_mut(elements.size()).map(|it| &mut it[..ty.size() as usize]);
        values.iter().zip(places).for_each(|(value, place)| value.encode(place));
        bytes
    };
    let (bytes, total) = (encoded(&expected), expected.len());
    // The terms are not known here, so they are taken to be no larger than the results or 1.
    let order = Order { scale: elements.largest(&bytes).min(1.0), ..order.unwrap_or_default() };
    let compare = |got: Vec<T>| {
        if got.len() != total {
            return Err(format!(
                "there are {} elements, and {total} on the reference device",
                got.len()
            ));
        }
        let Verdict { first, count, .. } =
            elements.compare([&bytes, &encoded(&got)], &tolerance, &order);
        first.map_or(Ok(()), |Difference { element, field, values: [a, b], ulps }| {
            let apart = ulps.map_or(String::new(), |ulps| format!(" ({ulps} ULP apart)"));
            Err(format!(
                "[{element}]{field} is {b}, and {a} on the reference device{apart}; \
                 {count} of {total} elements differ"
            ))
        })
    };
    let mut failures = plan.missing.clone();
    for device in plan.devices.iter().filter(|device| !device.is_checked()) {
        failures
            .extend(results(device).and_then(compare).err().map(|it| format!("on {device}: {it}")));
    }
    assert!(failures.is_empty(), "the devices do not agree\n  {}", failures.join("\n  "));
    expected
}
