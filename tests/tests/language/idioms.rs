//! Rust as people write it, where inference and coercion are easily disturbed.

use std::cmp::min;

use cuport::Result;
use cuport::prelude::*;

type Real = f32;

#[derive(Clone, Copy, Debug, DeviceStruct)]
#[repr(C)]
struct Matrix<T: Number, const N: usize> {
    rows: [[T; N]; N],
}

#[device]
impl<T: Number, const N: usize> Matrix<T, N> {
    const SIZE: usize = N * N;

    fn identity() -> Self {
        let mut rows = [[T::default(); N]; N];
        for i in 0..N {
            rows[i][i] = T::ONE;
        }
        Matrix { rows }
    }

    fn row(&self, at: usize) -> &[T; N] {
        &self.rows[at]
    }

    fn trace<U: Number>(&self) -> U {
        let mut sum = U::ZERO;
        for i in 0..Self::SIZE / N {
            sum += self.row(i)[i].cast::<U>();
        }
        sum
    }
}

#[device]
const fn hash(mut x: u32) -> u32 {
    x ^= x >> 16;
    x = x.wrapping_mul(0x7feb_352d);
    x ^ (x >> 15)
}

#[device]
#[inline]
fn lerp<T>(a: T, b: T, t: T) -> T
where
    T: Float,
{
    a + (b - a) * t
}

#[device]
fn first_above(values: &[i32], limit: i32) -> usize {
    let mut i = 0;
    loop {
        if i == values.len() || values[i] > limit {
            return i;
        }
        i += 1;
    }
}

#[device]
fn nothing(_: u32, (): ()) {}

#[dual_test]
fn inference_is_rustcs(stream: &Stream) -> Result<()> {
    agree!(stream, 0..40, |n: u32| -> [Real; 14] {
        const SEED: u32 = hash(7);
        let mut matrix = Matrix::<i16, 3>::identity();
        matrix.rows[1][1] = n as _;
        let trace: Real = matrix.trace();
        let mut total = 0.0;
        let mut count = 0;
        for i in 0..3 {
            total += i as Real * 0.5;
            count += 1;
        }
        let wide = 1 << n;
        let _: u64 = wide;
        let half = 0.5_f32.max(n as f32 / 80.0);
        let sign = if n % 2 == 0 { 1.0 } else { -1.0 };
        let picked = [10, 20, 30][min(n as usize, 2)];
        let [a, b]: [u8; 2] = [200, n as u8];
        let unit = nothing(n, ());
        let () = unit;
        let shifted = (n as i32 - 20) >> 2;
        let negated = -(n as i64).pow(2);
        [
            trace,
            total,
            count as Real,
            wide as Real,
            half * sign,
            picked as Real,
            (a + b) as Real,
            (hash(n) ^ SEED) as Real,
            lerp(1.0, 3.0, half),
            f32::max(f32::abs(sign), 0.5),
            first_above(&[1, 5, 25], n as i32) as Real,
            shifted as Real,
            negated as Real,
            <Real>::from(a) + Real::from(true) + (1.0 / 3.0f64) as Real,
        ]
    });
    Ok(())
}

#[dual_test]
fn diverging_expressions_have_any_type(stream: &Stream) -> Result<()> {
    agree!(stream, 0..12, |n: u32| -> u32 {
        let mut sum = 0;
        for i in 0..n {
            let step = if i == 2 {
                continue;
            } else if i == 9 {
                break;
            } else {
                i
            };
            let more: u32 = match step {
                7 if n == 8 => return 1000,
                100 => unreachable!("{step}"),
                _ => 1,
            };
            sum += step + more;
        }
        let _ = n > 10 && { return sum + 500 };
        return sum;
    });
    Ok(())
}

#[dual_test]
fn array_references_coerce_to_slices(stream: &Stream) -> Result<()> {
    #[device]
    fn fill(target: &mut [u32], value: u32) {
        for i in 0..target.len() {
            target[i] = value + i as u32;
        }
    }

    agree!(stream, 0..2, |n: u32| -> [u32; 6] {
        let (mut short, mut long) = ([0; 2], [0; 4]);
        let chosen: &mut [u32] = if n == 0 { &mut short } else { &mut long };
        fill(chosen, 10);
        fill(&mut chosen[1..], 20);
        let mut view: &[u32] = &short;
        if n == 1 {
            view = &long;
        }
        [short[0], short[1], long[0], long[3], view.len() as u32, view[view.len() - 1]]
    });
    Ok(())
}
