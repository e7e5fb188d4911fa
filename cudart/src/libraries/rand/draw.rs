//! The generators' steps and distributions, for the host and for devices.
//!
//! A generator has *lanes*, which are subsequences, and those give an *item* each in turn. An item is
//! four values for Philox, and else one value or a pair of normal ones.

use cuport::prelude::*;
use cuport_kernels::__cudart::store;
use cuport_kernels::Scalar;

use super::jump::{FACTORS, MODULI};

// The engines, as `curandRngType_t` numbers them.
pub const XORWOW: u32 = 101;
pub const MRG: u32 = 121;
pub const PHILOX: u32 = 161;

// The distributions.
pub const UNIFORM: u32 = 0;
pub const NORMAL: u32 = 1;
pub const LOG_NORMAL: u32 = 2;

pub const XORWOW_INCREMENT: u32 = 362_437;
pub const THREADS: usize = 64;

/// Five words and a counter; or three terms of each half; or a counter and a key.
pub type State = [u32; 6];

/// The values of an item.
#[device]
pub fn width(engine: u32, shape: u32) -> usize {
    if engine == PHILOX {
        4
    } else if shape == UNIFORM {
        1
    } else {
        2
    }
}

#[device]
fn xorwow(s: &mut State) -> u32 {
    let t = s[0] ^ (s[0] >> 2);
    *s = [
        s[1],
        s[2],
        s[3],
        s[4],
        s[4] ^ (s[4] << 4) ^ t ^ (t << 1),
        s[5].wrapping_add(XORWOW_INCREMENT),
    ];
    s[4].wrapping_add(s[5])
}

/// From 1 to the first modulus.
#[device]
fn mrg(s: &mut State) -> u32 {
    let (m, n) = (const { MODULI[0] }, const { MODULI[1] });
    let p = (const { FACTORS[0][1] } * s[1] as u64
        + const { MODULI[0] - FACTORS[0][0] } * (m - s[0] as u64))
        % m;
    let q = (const { FACTORS[1][2] } * s[5] as u64
        + const { MODULI[1] - FACTORS[1][0] } * (n - s[3] as u64))
        % n;
    *s = [s[1], s[2], p as u32, s[4], s[5], q as u32];
    (if p > q { p - q } else { p + m - q }) as u32
}

/// Philox4x32-10, of Salmon and others.
#[device]
fn philox(s: &mut State) -> [u32; 4] {
    let (mut x, mut key) = ([s[0], s[1], s[2], s[3]], [s[4], s[5]]);
    #[unroll]
    for _ in 0..10 {
        let (p, q) = (0xd251_1f53 * x[0] as u64, 0xcd9e_8d57 * x[2] as u64);
        x = [
            (q >> 32) as u32 ^ x[1] ^ key[0],
            q as u32,
            (p >> 32) as u32 ^ x[3] ^ key[1],
            p as u32,
        ];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    s[0] = s[0].wrapping_add(1);
    s[1] = s[1].wrapping_add((s[0] == 0) as u32);
    x
}

/// What is generated.
#[device]
pub trait Sample {
    /// The words that make one, but for MRG32k3a.
    const WORDS: usize;

    /// Floats are above 0 and up to 1.
    fn uniform(engine: u32, first: u32, second: u32) -> Self;
    /// Makes two values of a distribution from two uniform ones.
    fn shaped(shape: u32, pair: [Self; 2], mean: Self, deviation: Self) -> [Self; 2]
    where
        Self: Sized;
}

const MRG_UNIT: f64 = 1.0 / MODULI[0] as f64;

/// Box and Muller's transform.
#[device]
fn normals<T: Float>(shape: u32, pair: [T; 2], turn: T, mean: T, deviation: T) -> [T; 2] {
    let (radius, angle) = ((pair[0].ln() * (T::ZERO - T::ONE - T::ONE)).sqrt(), pair[1] * turn);
    let x = (radius * angle.sin()).mul_add(deviation, mean);
    let y = (radius * angle.cos()).mul_add(deviation, mean);
    if shape == LOG_NORMAL { [x.exp(), y.exp()] } else { [x, y] }
}

#[device]
impl Sample for u32 {
    const WORDS: usize = 1;

    fn uniform(engine: u32, first: u32, _: u32) -> Self {
        if engine == MRG { (first as f64 * 1.000_000_048_662) as u32 } else { first }
    }
    fn shaped(_: u32, pair: [Self; 2], _: Self, _: Self) -> [Self; 2] {
        pair
    }
}

#[device]
impl Sample for f32 {
    const WORDS: usize = 1;

    fn uniform(engine: u32, first: u32, _: u32) -> Self {
        if engine == MRG {
            (first as f64 * MRG_UNIT) as f32
        } else {
            (first as f32 + 0.5) * const { 1.0 / (1u64 << 32) as f32 }
        }
    }
    fn shaped(shape: u32, pair: [Self; 2], mean: Self, deviation: Self) -> [Self; 2] {
        normals(shape, pair, std::f32::consts::TAU, mean, deviation)
    }
}

#[device]
impl Sample for f64 {
    const WORDS: usize = 2;

    fn uniform(engine: u32, first: u32, second: u32) -> Self {
        let bits = first as u64 ^ (second as u64) << 21;
        if engine == MRG {
            first as f64 * MRG_UNIT
        } else {
            (bits as f64 + 0.5) * const { 1.0 / (1u64 << 53) as f64 }
        }
    }
    fn shaped(shape: u32, pair: [Self; 2], mean: Self, deviation: Self) -> [Self; 2] {
        normals(shape, pair, std::f64::consts::TAU, mean, deviation)
    }
}

/// One call's values.
#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
pub struct Plan<T> {
    pub mean: T,
    pub deviation: T,
    /// The lane of the first item.
    pub first: usize,
    /// The values of that item that earlier calls have taken.
    pub taken: usize,
}

#[device]
fn item<T: Sample + Scalar>(plan: Plan<T>, engine: u32, shape: u32, state: &mut State) -> [T; 4] {
    let (len, each) = (width(engine, shape), if engine == MRG { 1 } else { T::WORDS });
    let (mut words, mut values) = ([0u32; 8], [T::ZERO; 4]);
    #[unroll]
    for i in 0..8 {
        if i < len * each {
            if engine == XORWOW {
                words[i] = xorwow(state);
            } else if engine == MRG {
                words[i] = mrg(state);
            } else if i % 4 == 0 {
                [words[i], words[i + 1], words[i + 2], words[i + 3]] = philox(state);
            }
        }
    }
    #[unroll]
    for i in 0..4 {
        if i < len {
            values[i] = T::uniform(engine, words[i * each], words[i * each + 1]);
        }
    }
    #[unroll]
    for i in 0..2 {
        if shape != UNIFORM && 2 * i < len {
            let pair = [values[2 * i], values[2 * i + 1]];
            [values[2 * i], values[2 * i + 1]] = T::shaped(shape, pair, plan.mean, plan.deviation);
        }
    }
    values
}

/// Writes item `index` and every later one of the same lane. One that is not used up comes again.
#[device]
#[allow(clippy::needless_range_loop, reason = "device code has no iterators")]
pub fn fill_lane<T: Sample + Scalar>(
    plan: Plan<T>,
    (engine, shape, is_wide): (u32, u32, bool),
    index: usize,
    states: &mut [State],
    out: &mut [T],
) {
    let (len, lane) = (width(engine, shape), (plan.first + index) % states.len());
    let (mut state, end) = (states[lane], plan.taken + out.len());
    for start in (index * len..end).step_by(states.len() * len) {
        let mut next = state;
        let values = item(plan, engine, shape, &mut next);
        if is_wide && start + len <= end {
            store(out, start, values, true);
        } else {
            #[unroll]
            for i in 0..4 {
                if i < len && start + i >= plan.taken && start + i < end {
                    out[start + i - plan.taken] = values[i];
                }
            }
        }
        if start + len <= end {
            state = next;
        }
    }
    states[lane] = state;
}

/// `is_wide` is for Philox, where each item is a wide quad of the output.
#[kernel(block = THREADS)]
pub fn generate<T: Sample + Scalar>(
    plan: Plan<T>,
    #[specialize] engine: u32,
    #[specialize] shape: u32,
    #[specialize] is_wide: bool,
    states: &mut [State],
    out: &mut [T],
) {
    fill_lane(plan, (engine, shape, is_wide), global_idx().x, states, out);
}
