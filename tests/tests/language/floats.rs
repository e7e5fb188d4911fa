//! `f32`, `f64` and `f16`.

use cuport::Result;
use cuport::prelude::*;

use crate::support::{floats, pairs};

#[device]
fn exact<T: Float>([a, b]: [T; 2]) -> [T; 22] {
    // Adding zero hides the one thing that `min` and `max` leave open.
    let (low, high) = (a.min(b) + T::ZERO, max(a, b) + T::ZERO);
    [
        a + b,
        a - b,
        a * b,
        -a,
        a * b + a,
        a - b * b,
        a.mul_add(b, a),
        a % b,
        a.abs(),
        a.signum(),
        a.copysign(if b.is_nan() { T::ONE } else { b }),
        low,
        high,
        a.clamp(-T::ONE, T::ONE),
        a.floor(),
        a.ceil(),
        a.trunc(),
        a.fract(),
        a.round(),
        a.round_ties_even(),
        a.to_degrees(),
        a.to_radians(),
    ]
}

#[device]
fn rounded<T: Float>([a, b]: [T; 2]) -> [T; 5] {
    [a / b, a.sqrt(), a.recip(), a.rem_euclid(b), a.div_euclid(b)]
}

#[device]
fn tests<T: Float>([a, b]: [T; 2]) -> [u8; 13] {
    let negative = !a.is_nan() && a.is_sign_negative();
    let positive = a.is_nan() || a.is_sign_positive();
    [
        (a < b) as u8,
        (a <= b) as u8,
        (a > b) as u8,
        (a >= b) as u8,
        (a == b) as u8,
        (a != b) as u8,
        !(a < b) as u8,
        !(a >= b) as u8,
        a.is_nan() as u8,
        a.is_infinite() as u8,
        a.is_finite() as u8,
        negative as u8,
        positive as u8,
    ]
}

#[device]
fn approximate<T: Float>(x: T) -> [T; 25] {
    let (y, (sin, cos)) = (x + T::ONE, x.sin_cos());
    [
        x.exp(),
        x.exp2(),
        x.exp_m1(),
        x.ln(),
        x.ln_1p(),
        x.log2(),
        x.log10(),
        x.log(y + y),
        x.cbrt(),
        x.hypot(y),
        x.powf(y),
        x.powi(-3),
        sin + x.sin(),
        cos + x.cos(),
        x.tan(),
        x.asin(),
        x.acos(),
        x.atan(),
        x.atan2(-y),
        x.sinh(),
        x.cosh(),
        x.tanh(),
        x.asinh(),
        y.acosh(),
        x.atanh(),
    ]
}

#[kernel]
fn approximations<T: Float>(inputs: &[T], outputs: &mut [[T; 25]]) {
    outputs[global_idx().x] = approximate(inputs[global_idx().x]);
}

#[kernel(fast_math)]
fn fast_approximations<T: Float>(inputs: &[T], outputs: &mut [[T; 25]]) {
    outputs[global_idx().x] = approximate(inputs[global_idx().x]);
}

#[track_caller]
fn assert_close<T: Float>(inputs: &[T], outputs: &[[T; 25]], tolerance: T) {
    for (&x, outputs) in inputs.iter().zip(outputs) {
        for (at, (&actual, expected)) in outputs.iter().zip(approximate(x)).enumerate() {
            let is_close = (actual - expected).abs() <= tolerance * expected.abs().max(T::ONE);
            assert!(is_close, "result {at} for {x} is {actual}, and should be {expected}");
        }
    }
}

macro_rules! widths {
    ($($name:ident: $T:ident;)*) => {$(
        mod $name {
            use super::*;

            #[dual_test]
            fn arithmetic_is_exact_and_never_fused(stream: &Stream) -> Result<()> {
                agree!(stream, pairs(floats()), exact: [$T; 2] => [$T; 22]);
                Ok(())
            }

            #[dual_test]
            fn division_and_roots_round_correctly(stream: &Stream) -> Result<()> {
                let mut random = fastrand::Rng::with_seed(2);
                let mut inputs = pairs(floats());
                inputs.extend((0..2000).map(|_| [random.f64() as $T * 99.0, random.f64() as $T]));
                agree!(stream, inputs, rounded: [$T; 2] => [$T; 5]);
                Ok(())
            }

            #[dual_test]
            fn comparisons_know_nan(stream: &Stream) -> Result<()> {
                agree!(stream, pairs(floats()), tests: [$T; 2] => [u8; 13]);
                Ok(())
            }

            #[dual_test]
            fn casts_saturate(stream: &Stream) -> Result<()> {
                agree!(stream, floats(), |a: $T| -> [u64; 15] {
                    let b = if a.is_nan() { $T::from_bits(1) } else { a };
                    [
                        a as i8 as u64, a as i16 as u64, a as i32 as u64, a as i64 as u64,
                        a as isize as u64, a as u8 as u64, a as u16 as u64, a as u32 as u64,
                        a as u64, a as usize as u64, (b as f32).to_bits() as u64, a.is_normal() as u64, a.is_subnormal() as u64,
                        f64::from(b).to_bits(), a.cast::<u8>() as u64,
                    ]
                });
                Ok(())
            }

            #[dual_test]
            fn literals_and_constants_keep_their_bits(stream: &Stream) -> Result<()> {
                agree!(stream, [1.0], |a: $T| -> [$T; 12] {
                    [
                        0.1, -0.0, 1e-45, 16777217.0, 1.00000005960464477539062500001, 3 as $T,
                        $T::NAN, $T::NEG_INFINITY, $T::MAX, $T::MIN_POSITIVE, std::$T::consts::PI,
                        a * 0.3 - -a,
                    ]
                });
                Ok(())
            }

            #[dual_test]
            fn transcendentals_are_close(stream: &Stream) -> Result<()> {
                let inputs = [0.01, 0.25, 0.5, 0.77, 0.9];
                let (there, mut outputs) = (stream.upload(&inputs)?, stream.zeros(5)?);
                approximations::launch::<$T>(stream, Grid::new(1, 5), &there, &mut outputs)?;
                assert_close(&inputs, &stream.download(&outputs)?, 16.0 * $T::EPSILON);
                fast_approximations::launch::<$T>(stream, Grid::new(1, 5), &there, &mut outputs)?;
                assert_close(&inputs, &stream.download(&outputs)?, 2e-3);
                Ok(())
            }
        }
    )*};
}

widths! {
    of_f32: f32;
    of_f64: f64;
}

#[dual_test]
fn every_half_widens_exactly(stream: &Stream) -> Result<()> {
    agree!(stream, (0..=u16::MAX).step_by(7).map(f16::from_bits), |h: f16| -> f32 { h.to_f32() });
    Ok(())
}

#[dual_test]
fn halves_round_to_nearest_even(stream: &Stream) -> Result<()> {
    let between =
        |bits: u16| (f16::from_bits(bits).to_f32() + f16::from_bits(bits + 1).to_f32()) / 2.0;
    let ties = (0..0x7bff).step_by(101).map(between);
    let near = ties.flat_map(|tie| [tie, tie.next_up(), -tie.next_down()]);
    agree!(stream, near.chain(floats()).chain([65519.0, 65520.0]), |x: f32| -> [f16; 3] {
        let h = f16::from_f32(x);
        [h, f16::from_bits(h.to_bits() ^ 0x8000), f16::ONE]
    });
    Ok(())
}
