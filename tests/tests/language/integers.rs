//! Integers of every width.

use cuport::Result;
use cuport::prelude::*;

use crate::support::{integers, pairs};

macro_rules! widths {
    ($($name:ident: $T:ident, $sign:ident;)*) => {$(
        mod $name {
            use super::*;

            #[dual_test]
            fn operators(stream: &Stream) -> Result<()> {
                agree!(stream, pairs(integers()), |[a, b]: [$T; 2]| -> [$T; 22] {
                    let divides = b != 0 && !(a == $T::MIN && b == !0);
                    let mut c = a;
                    c += b; c *= a; c -= 3; c ^= b; c <<= b; c |= 5; c >>= 1; c &= !2; c /= 3; c %= 77;
                    [
                        a + b, a - b, a * b, a & b, a | b, a ^ b, !a, a << b, a >> b,
                        a << (b as u64), a >> (b as i8), (a + b) / 2, (a * b) >> 3, (a << 3) >> 3,
                        if divides { a / b } else { 0 },
                        if divides { a % b } else { 0 },
                        (a + 1 > a) as $T, (a * b < a) as $T, (!a == b) as $T,
                        (a < b) as $T + 2 * (a <= b) as $T + 4 * (a > b) as $T + 8 * (a >= b) as $T,
                        a - (b - a * (a + b)), c,
                    ]
                });
                Ok(())
            }

            #[dual_test]
            fn methods(stream: &Stream) -> Result<()> {
                agree!(stream, pairs(integers()), |[a, b]: [$T; 2]| -> ([[u64; 28]; 2]) {
                    let (n, divides) = (b as u32, b != 0 && !(a == $T::MIN && b == !0));
                    let common = [
                        a.min(b), a.max(b), a.clamp(min(b, 9), max(b, 9)), a.rotate_left(n),
                        a.rotate_right(n), a.reverse_bits(), a.swap_bytes(), a.wrapping_add(b),
                        a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(), a.wrapping_shl(n),
                        a.wrapping_shr(n), a.saturating_add(b), a.saturating_sub(b),
                        a.saturating_mul(b), a.wrapping_pow(n), (a % 3).pow(n % 6),
                        if divides { a.div_euclid(b) } else { 0 },
                        if divides { a.rem_euclid(b) } else { 0 },
                        a.count_ones() as $T, a.count_zeros() as $T, a.leading_zeros() as $T,
                        a.trailing_zeros() as $T, a.leading_ones() as $T, a.trailing_ones() as $T,
                        if a > 0 { a.ilog2() as $T } else { 0 }, a.abs_diff(b) as $T,
                    ];
                    let own = $sign(a, b);
                    let mut all = [[0; 28]; 2];
                    for i in 0..28 {
                        all[0][i] = common[i] as u64;
                        all[1][i] = own[i % own.len()];
                    }
                    all
                });
                Ok(())
            }

            #[dual_test]
            fn more_methods(stream: &Stream) -> Result<()> {
                agree!(stream, pairs(integers()), |[a, b]: [$T; 2]| -> [$T; 15] {
                    let (sum, difference, product) = (a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b));
                    let (mut x, mut y) = (std::cmp::min(a, b), core::cmp::max(a, $T::default()));
                    std::mem::swap(&mut x, &mut y);
                    [
                        sum.0, sum.1 as $T, difference.0, difference.1 as $T, product.0, product.1 as $T,
                        if b == 0 { 0 } else { a.wrapping_div(b) }, if b == 0 { 0 } else { a.wrapping_rem(b) },
                        $T::midpoint(a, b), x.isqrt(), a.max(1).ilog10() as $T, x, y,
                        a.unbounded_shl(b as u32), a.unbounded_shr(b as u32),
                    ]
                });
                Ok(())
            }

            #[dual_test]
            fn casts(stream: &Stream) -> Result<()> {
                agree!(stream, integers(), |a: $T| -> [u64; 14] {
                    [
                        a as i8 as u64, a as i16 as u64, a as i32 as u64, a as i64 as u64,
                        a as isize as u64, a as u8 as u64, a as u16 as u64, a as u32 as u64,
                        a as u64, a as usize as u64, (a as f32).to_bits() as u64,
                        (a as f64).to_bits(), a.cast::<i16>() as u64, a.cast::<f32>() as u64,
                    ]
                });
                Ok(())
            }

            widths!(@$sign $T);
        }
    )*};
    (@signed $T:ident) => {
        #[device]
        fn signed(a: $T, _: $T) -> [u64; 9] {
            let sign = a.is_positive() as u64 + 2 * a.is_negative() as u64;
            let (abs, unsigned) = (a.max(-$T::MAX).abs(), a.cast_unsigned());
            [-a as u64, abs as u64, a.wrapping_abs() as u64, a.unsigned_abs() as u64, a.signum() as u64, sign, unsigned as u64, a.saturating_neg() as u64, a.saturating_abs() as u64]
        }
    };
    (@unsigned $T:ident) => {
        #[device]
        fn unsigned(a: $T, b: $T) -> [u64; 8] {
            let (up, multiple) = (a.div_ceil(b.max(1)), (a / 2).next_multiple_of((b / 2).max(1)));
            let (power, signed) = ((a / 2).next_power_of_two(), a.cast_signed());
            [up as u64, multiple as u64, power as u64, signed as u64, a.is_power_of_two() as u64, a.is_multiple_of(b) as u64, a.wrapping_add_signed(b.cast_signed()) as u64, a.saturating_add_signed(b.cast_signed()) as u64]
        }
    };
}

widths! {
    of_i8: i8, signed;
    of_i16: i16, signed;
    of_i32: i32, signed;
    of_i64: i64, signed;
    of_u8: u8, unsigned;
    of_u16: u16, unsigned;
    of_u32: u32, unsigned;
    of_u64: u64, unsigned;
    of_usize: usize, unsigned;
}

#[dual_test]
fn literals_take_the_type_that_rustc_gives_them(stream: &Stream) -> Result<()> {
    agree!(stream, [0, 1, 200], |a: u8| -> [i64; 12] {
        let mut late = 1;
        late += a;
        let wide = 1 << 40;
        [
            3_000_000_000 as u64 as i64,
            (late * 2) as i64,
            wide,
            i64::MIN,
            -2147483648 as i64,
            !0 as u8 as i64,
            -128i8 as i64,
            b'a' as i64,
            0xffff_ffff_ffff_ffffu64 as i64,
            (0b101 + 0o17) as i64,
            i64::from(a) + isize::MAX as i64,
            u16::from(a > 0).into(),
        ]
    });
    Ok(())
}

#[dual_test]
fn the_least_i16_is_its_own_negation_however_that_is_written(stream: &Stream) -> Result<()> {
    agree!(stream, integers(), |a: i16| -> [i64; 9] {
        let mut b = a;
        b *= -1;
        [
            -a as i64,
            (0 - a) as i32 as i64,
            (!a + 1) as i64,
            b as i64,
            (-a < 0) as i64,
            -(a as i32) as i16 as i64,
            (0 - a as u16) as i16 as i64,
            -a as f32 as i64,
            (-a / 3) as i64,
        ]
    });
    Ok(())
}

#[dual_test]
fn truth_values(stream: &Stream) -> Result<()> {
    agree!(stream, pairs(vec![0, 1]), |[x, y]: [u8; 2]| -> [u8; 10] {
        let (a, b) = (x == 1, y != 0);
        let mut c = a;
        c ^= b;
        c |= !a;
        c &= true;
        let all = [a & b, a | b, a ^ b, !a, a && b, a || b, a == b, a < b, !(a >= b), c];
        let mut bytes = [0; 10];
        for i in 0..all.len() {
            bytes[i] = all[i] as u8;
        }
        bytes
    });
    Ok(())
}
