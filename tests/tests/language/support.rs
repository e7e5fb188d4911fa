//! Inputs, and the comparison of a device with the host.

use std::fmt::Debug;

use cuport::prelude::*;

/// Runs a function on each input, checked and unchecked, and compares with the host's results.
macro_rules! agree {
    ($stream:expr, $inputs:expr, |$input:tt: $In:ty| -> $Out:ty $body:block) => {{
        #[device]
        fn function($input: $In) -> $Out $body
        agree!($stream, $inputs, function: $In => $Out)
    }};
    ($stream:expr, $inputs:expr, $function:path: $In:ty => $Out:ty) => {{
        #[kernel]
        fn apply(inputs: &[$In], outputs: &mut [$Out]) {
            let i = global_idx().x;
            if i < inputs.len() && i < outputs.len() {
                outputs[i] = $function(inputs[i]);
            }
        }

        let inputs: Vec<$In> = $inputs.into_iter().collect();
        let expected: Vec<$Out> = inputs.iter().map(|&input| $function(input)).collect();
        let (there, grid) = ($stream.upload(&inputs)?, Grid::cover(inputs.len()));
        let mut outputs = $stream.zeros::<$Out>(inputs.len())?;
        apply::launch($stream, grid, &there, &mut outputs)?;
        $crate::support::compare(&inputs, &$stream.download(&outputs)?, &expected);

        let mut outputs = $stream.zeros::<$Out>(inputs.len())?;
        // SAFETY: the same launch has just passed its checks.
        unsafe { apply::launch_unchecked($stream, grid, &there, &mut outputs)? };
        $crate::support::compare(&inputs, &$stream.download(&outputs)?, &expected);
    }};
}

/// Compares by `Debug` text, which tells the zeros apart and makes all NaNs alike.
#[track_caller]
pub fn compare<I: Debug, T: Debug>(inputs: &[I], actual: &[T], expected: &[T]) {
    assert!(!inputs.is_empty() && actual.len() == inputs.len() && expected.len() == inputs.len());
    for ((input, actual), expected) in inputs.iter().zip(actual).zip(expected) {
        assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "for {input:?}");
    }
}

pub fn zeros_like<T: Element>(stream: &Stream, values: &[T]) -> Buffer<T> {
    stream.zeros(values.len()).unwrap()
}

/// The values at which integer operations tend to go wrong, and a few others.
pub fn integers<T: Integer>() -> Vec<T> {
    let small = [0i64, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 100, 255, -1, -2, -7, -128];
    let mut random = fastrand::Rng::with_seed(1);
    let mut values: Vec<T> = small.map(Number::cast).into();
    values.extend([T::MIN, T::MIN + T::ONE, T::MAX, T::MAX - T::ONE, T::ONE << (T::BITS - 2)]);
    values.extend((0..4).map(|_| random.u64(..).cast::<T>()));
    values
}

/// Likewise for floats, denormals included.
pub fn floats<T: Float>() -> Vec<T> {
    let sizes = [
        0.0,
        0.1,
        0.49999997,
        0.5,
        1.0,
        1.5,
        2.5,
        3.0,
        255.9,
        256.0,
        65536.5,
        16777217.0,
        2147483648.0,
        4294967296.0,
        9.3e18,
        1.9e19,
        1e-40,
        1e-310,
        f64::INFINITY,
    ];
    let signed = sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]);
    signed.map(Number::cast).chain([T::MIN, T::MAX, T::EPSILON]).collect()
}

pub fn pairs<T: Copy>(values: Vec<T>) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

/// The outcome of a test with 64-bit atomics, which a device that lacks them must refuse by name.
pub fn unless_refused(stream: &Stream, outcome: cuport::Result<()>) -> cuport::Result<()> {
    match outcome {
        Err(error) if error.to_string().contains("uses 64-bit atomics") => {
            assert!(!stream.device().info().atomics_64, "{error}");
            Ok(())
        }
        outcome => outcome,
    }
}
