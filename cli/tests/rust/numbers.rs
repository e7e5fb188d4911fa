// The kernels of numbers.cu. As under `nvcc -fmad=false`, floats fuse only where that is written.

use cuport::prelude::*;

#[allow(non_camel_case_types)]
pub type real = f32;

pub const COUNT: i32 = 128;

/// Each thread has this many outputs of each type.
pub const SLOTS: i32 = 32;

/// a double, on purpose
pub const SCALE: f64 = 0.1;

pub const HALF_COUNT: i32 = COUNT / 2;

#[allow(non_upper_case_globals)]
pub const Keep: i32 = 0;

#[allow(non_upper_case_globals)]
pub const Flip: i32 = 4;

#[allow(non_upper_case_globals)]
pub const Clear: i32 = 5;

#[allow(non_upper_case_globals)]
pub const weights: [[i16; 3]; 2] = [[1, -2, 3], [400, 0, 0]];

/// Every promotion and conversion that C makes by itself.
#[kernel]
pub fn conversions(ints: &[i32], floats: &[real], out: &mut [i32], result: &mut [real], n: i32) {
    let i = global_idx().x as i32;
    let out_at = (i * SLOTS) as usize;
    let result_at = (i * SLOTS) as usize;
    let mut x = ints[i as usize];
    let mut u = x as u32;
    let mut byte = x as u8;
    let mut small = (x >> 3) as i16;
    let mut f = floats[i as usize];

    byte += 200;
    small *= small;
    out[out_at] = byte as i32 + small as i32;
    out[out_at + 1] = ((x as u32) < u / 2) as i32
        + (x < n) as i32 * 2
        + (x == 0) as i32 * 4
        + ((x > 0) as i32 & (u < 1000) as i32);
    out[out_at + 2] = (u.wrapping_neg() >> 7) as i32 ^ (!(byte as i32) << 3);
    out[out_at + 3] = ((x as i64 * x as i64) >> 20) as i32;
    out[out_at + 4] = ((thread_idx().x as u32 - 5) / 2) as i32;
    out[out_at + 5] = (thread_idx().x as u32 - 5 < 3) as i32 + (thread_idx().x as i32 - 5) / 2;
    out[out_at + 6] =
        ((thread_idx().x as u32 - 1) as usize % 1000 + (const { size_of::<f32>() })) as i32;
    out[out_at + 7] = ((f / 5.0) as i32 as i8 as u32 + f.abs() as u32 + (f != 0.0) as u32) as i32;
    out[out_at + 8] = x % 7 - x / 7
        + weights[(i % 2) as usize][(i % 3) as usize] as i32
        + (if i < HALF_COUNT { Flip } else { Clear });
    byte = (byte as i32 >> 2) as u8;
    byte = (byte as i32 / (-3 + 5 * (i % 2))) as u8;
    x = (x as f64 / 2.5) as i32;
    u %= n as u32;
    out[out_at + 9] = byte as i32 ^ x ^ u as i32;
    let mut flag = false;
    flag = flag as i32 | (i & 2) != 0;
    out[out_at + 10] = flag as i32 + b'a' as i32;

    result[result_at] = (f as f64 * SCALE) as f32;
    result[result_at + 1] = f * 0.1 + (1_i32 / 3) as f32 + (f + 1.0) * (f + 1.0);
    f = (f as f64 + 0.1) as f32;
    f /= (i + 1) as f32;
    f += 1.0;
    result[result_at + 2] = f;
    result[result_at + 3] = u as f32 + (x > 0) as i32 as f32 * 0.5 + (1_u64 << (i % 60)) as f32;
    result[result_at + 4] = if i % 2 != 0 { 1.0 } else { f };
    result[result_at + 5] = if i == 3 {
        f32::MIN
    } else if i == 4 {
        f32::INFINITY
    } else {
        -0.0
    };
}

#[device]
pub fn mix(mut h: u32) -> u32 {
    h ^= h >> 16;
    h = h.wrapping_mul(0x85ebca6b);
    h.wrapping_mul(16777619).wrapping_add(0x9e3779b9)
}

#[kernel]
#[allow(unused_assignments)]
pub fn intrinsics(ints: &[i32], floats: &[f32], out: &mut [i32], result: &mut [f32], n: i32) {
    let i = global_idx().x as i32;
    let mut o = (i * SLOTS) as usize;
    let mut r = (i * SLOTS) as usize;
    let x = ints[i as usize];
    let y = ints[(n - 1 - i) as usize];
    let f = floats[i as usize];
    let g = floats[(n - 1 - i) as usize];
    out[o] = mix(x as u32) as i32;
    o += 1;
    out[o] = (x as u32).count_ones() as i32
        + 100 * x.leading_zeros() as i32
        + 10000 * first_set((x << 3) as u32 as u64);
    o += 1;
    out[o] = ((x as u32).reverse_bits()
        ^ ((x as u32 as u64 * y as u32 as u64) >> 32) as u32
        ^ ((x as i64 * y as i64) >> 32) as u32) as i32;
    o += 1;
    out[o] = mul24(x, y) + umul24(x as u32, y as u32) as i32;
    o += 1;
    out[o] = (umul64hi(x as u64 * y as u64, (y as u64) << 20) >> 9) as i32;
    o += 1;
    out[o] = min(x, y) + max(x as u32, 7) as i32 + x.abs() + (x.abs_diff(y) + 3) as i32;
    o += 1;
    out[o] = f.round_ties_even() as i32 + f.floor() as i32 * 1000 + g.round() as i64 as i32;
    o += 1;
    out[o] = f.to_bits() as i32 ^ floats[(i / 2) as usize].to_bits() as i32;
    o += 1;
    out[o] = f.is_nan() as i32 + 2 * f.is_sign_negative() as i32;
    o += 1;
    result[r] = (f.abs().sqrt() as f64 + (2.0 + i as f64).sqrt()) as f32;
    r += 1;
    result[r] = f.mul_add(g, 1.0) + f * g;
    r += 1;
    result[r] = min(f, g)
        + ({
            let value = g * 2.0;
            if f < value { value } else { f }
        })
        + min(max(f / 100.0, 0.0), 1.0);
    r += 1;
    result[r] =
        f.floor() + g.ceil() + f.round_ties_even() + f % 3.0 + 2.0_f32.copysign(g) + f.powi(2);
    r += 1;
    result[r] = f32::from_bits((0x3f800000 | (x & 0xffff)) as u32);
    r += 1;
    let h = f16::from_f32(f);
    result[r] = f16::from_f32(h.to_f32() * f16::from_f32(0.3).to_f32()).to_f32();
    r += 1;
}

/// Loops and jumps of every kind.
#[kernel]
#[allow(non_upper_case_globals)]
pub fn control(ints: &[i32], floats: &[f32], out: &mut [i32], result: &mut [f32], n: i32) {
    let t = global_idx().x as i32;
    let mut sum: i32 = 0;

    for i in 0..t % 9 {
        for j in (i..=10).step_by(3) {
            sum += i * j;
        }
    }
    for i in (0..=t).rev().step_by(5) {
        sum ^= ints[i as usize];
    }
    for i in (t..n).rev() {
        sum += i;
    }
    for down in (1..=(t % 5) as u32).rev() {
        sum = sum * 3 + down as i32;
    }
    for wide in (t - 2) as usize..(const { size_of::<f64>() }) {
        sum += wide as i32;
    }
    // as old C declares them
    let mut k: i32 = 1;
    while k < t {
        if k == 4 {
            k *= 2;
            continue;
        }
        // the step still runs
        sum += k;
        k *= 2;
    }
    out[(t * SLOTS) as usize] = sum + k;

    // The bound changes, so this is not a range.
    let mut bound: i32 = 20;
    let mut i: i32 = 0;
    while i < bound {
        bound -= ints[i as usize] & 1;
        i += 1;
    }
    out[(t * SLOTS + 1) as usize] = bound;

    let mut last: i32;
    'switch: {
        match ints[t as usize] & 7 {
            Keep => {
                last = 5;
            }
            1 | 2 => {
                // falls through
                sum = 17;
                last = sum;
                if t % 3 == 0 {
                    break 'switch;
                }
                last += 1;
            }
            Flip => {
                last = sum;
                if t % 3 == 0 {
                    break 'switch;
                }
                last += 1;
            }
            _ => {
                last = -1;
            }
        }
    }
    out[(t * SLOTS + 2) as usize] = last;

    let mut j = t;
    loop {
        if j % 4 == 1 {
            j -= 1;
            if !(j > 0 && last < 900) {
                break;
            }
            continue;
        }
        last += j;
        j -= 1;
        if !(j > 0 && last < 900) {
            break;
        }
    }
    while ({
        let old = j;
        j += 1;
        old
    }) < 3
    {
        last *= 2;
    }
    out[(t * SLOTS + 3) as usize] = last + j;

    let mut total = if t & 1 != 0 { floats[t as usize] } else { 0.0 };
    'found: {
        #[unroll]
        for a in 0..4 {
            for b in 0..4 {
                if a * b == t % 7 {
                    break 'found;
                }
                total += (a - b) as f32;
            }
        }
        total = -total;
    }
    result[(t * SLOTS) as usize] = total;
    let t_2 = sum & 3; // hides the other
    let mut j = t_2;
    last = j;
    if t % 2 != 0 {
        last += 10;
        j -= 1;
    }
    out[(t * SLOTS + 4 + j % 2 * j % 2) as usize] += 1;
    out[(t * SLOTS + 7) as usize] = last;
    out[(t * SLOTS + 6) as usize] = last;
    // These may count down, and may shift everything out.
    let step: i32 = if t % 2 != 0 { -3 } else { 5 };
    let mut i = t;
    while i < n {
        if i < 0 {
            break;
        }
        out[(t * SLOTS + 8) as usize] += i;
        i += step;
    }
    let mut at = t as u32;
    while at < n as u32 {
        out[(t * SLOTS + 9) as usize] += at as i32;
        at += step as u32;
    }
    last = last.unbounded_shl((t % 64) as u32);
    out[(t * SLOTS + 10) as usize] = (1_i32.unbounded_shl(t as u32) - 1)
        ^ ints[t as usize].unbounded_shr(t as u32)
        ^ (1 << (t % 32))
        ^ last;
    assert!(t < n);
}

/// CUDA's `__ffs`.
#[device]
fn first_set(bits: u64) -> i32 {
    if bits == 0 { 0 } else { bits.trailing_zeros() as i32 + 1 }
}

/// CUDA's `__mul24`.
#[device]
fn mul24(left: i32, right: i32) -> i32 {
    ((left << 8) >> 8).wrapping_mul((right << 8) >> 8)
}

/// CUDA's `__umul24`.
#[device]
fn umul24(left: u32, right: u32) -> u32 {
    (left & 0xff_ffff).wrapping_mul(right & 0xff_ffff)
}

/// CUDA's `__umul64hi`.
#[device]
fn umul64hi(left: u64, right: u64) -> u64 {
    let (left_low, right_low) = (left & 0xffff_ffff, right & 0xffff_ffff);
    let middle = (left >> 32) * right_low + ((left_low * right_low) >> 32);
    let carried = left_low * (right >> 32) + (middle & 0xffff_ffff);
    (left >> 32) * (right >> 32) + (middle >> 32) + (carried >> 32)
}
