//! Variables, branches, loops and jumps.

use cuport::Result;
use cuport::prelude::*;

use crate::support::{integers, pairs};

#[dual_test]
fn let_infers_and_shadows(stream: &Stream) -> Result<()> {
    agree!(stream, integers(), |a: i32| -> [f64; 4] {
        let b = a;
        let a = a as f64 + 0.5;
        let inner = {
            let a = b / 2;
            let a = a + a;
            a as f64
        };
        let later;
        if b > 3 {
            later = 1.0;
        } else {
            later = a;
        }
        let mut zero = 0.0;
        let _ = zero;
        zero += a;
        [a, inner, later, zero]
    });
    Ok(())
}

#[dual_test]
fn if_is_a_value(stream: &Stream) -> Result<()> {
    agree!(stream, pairs(integers()), |[a, b]: [i32; 2]| -> [i32; 3] {
        let sign = if a < 0 {
            -1
        } else if a == 0 {
            0
        } else {
            1
        };
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        let guarded = 1 + if b > 0 && a / b > 2 || b < -1 && a % b == 0 { high - low } else { 7 };
        if guarded == 8 {
            return [sign, 0, 0];
        }
        [sign, low, guarded]
    });
    Ok(())
}

const SEVEN: i32 = 7;

#[dual_test]
fn match_is_a_value(stream: &Stream) -> Result<()> {
    agree!(stream, pairs(integers()), |[a, b]: [i32; 2]| -> [i32; 5] {
        let plain = match a {
            0 => 10,
            1 | 2 | -1 => 11,
            SEVEN => 12,
            i32::MIN => 13,
            _ => 14,
        };
        let ranged = match a {
            ..0 => -1,
            n @ 0..=15 if n > b => n,
            16..32 | 100 => 2,
            other => other / 2,
        };
        let paired = match (a & 1 == 0, b as u8) {
            (true, 0) => 1,
            (false, n @ (1 | 255)) => n as i32,
            (_, n) if n > 64 => 3,
            _ => 4,
        };
        let mut steps = 0;
        for i in 0..6 {
            match (a + i) & 3 {
                0 => continue,
                1 if i > 2 => break,
                2 => steps += 10,
                _ => {}
            }
            steps += 1;
        }
        [plain, ranged, paired, steps, matches!(b, 1..=3 | 64 if a > 0) as i32]
    });
    Ok(())
}

#[dual_test]
fn a_switch_inside_a_loop_can_leave_it(stream: &Stream) -> Result<()> {
    agree!(stream, 0..40, |a: u32| -> u32 {
        let mut total = 0;
        for i in a..a + 9 {
            match i % 7 {
                0 => break,
                1 | 2 => continue,
                3 => total += 100,
                4 => return total + 5000,
                _ => total += 1,
            }
            total *= 2;
        }
        total
    });
    Ok(())
}

macro_rules! ranges {
    ($($name:ident: $T:ty;)*) => {$(
        #[dual_test]
        fn $name(stream: &Stream) -> Result<()> {
            let near = |&[a, b]: &[$T; 2]| b < a || b.abs_diff(a) as u64 <= 300;
            agree!(stream, pairs(integers()).into_iter().filter(near), |[a, b]: [$T; 2]| -> [u64; 11] {
                let step = (a as usize & 3) * 60 + 1;
                let mut sums = [0u64; 11];
                for i in a..b { sums[0] = sums[0] * 3 + i as u64 + 1; }
                for i in a..=b { sums[1] = sums[1] * 3 + i as u64 + 1; }
                for i in (a..b).rev() { sums[2] = sums[2] * 3 + i as u64 + 1; }
                for i in (a..=b).rev() { sums[3] = sums[3] * 3 + i as u64 + 1; }
                for i in (a..b).step_by(step) { sums[4] = sums[4] * 3 + i as u64 + 1; }
                for i in (a..=b).step_by(7) { sums[5] = sums[5] * 3 + i as u64 + 1; }
                for i in (a..b).rev().step_by(step) { sums[6] = sums[6] * 3 + i as u64 + 1; }
                for i in (a..=b).step_by(usize::MAX) { sums[7] = sums[7] * 3 + i as u64 + 1; }
                for i in (a as i32 as i16..b as i16 / 64).step_by(90).rev() { sums[8] = sums[8] * 3 + i as u64; }
                let mut end = b;
                for mut i in a..end {
                    end = a;
                    i += 1;
                    sums[9] += i as u64;
                }
                for _ in a..b { sums[10] += end as u64; }
                sums
            });
            Ok(())
        }
    )*};
}

ranges! {
    for_runs_over_any_range_of_u8: u8;
    for_runs_over_any_range_of_i8: i8;
    for_runs_over_any_range_of_i32: i32;
    for_runs_over_any_range_of_usize: usize;
}

#[dual_test]
fn while_and_loop(stream: &Stream) -> Result<()> {
    agree!(stream, 1..60, |start: u64| -> [u64; 3] {
        let (mut n, mut steps) = (start, 0);
        while n != 1 {
            steps += 1;
            if n % 2 == 0 {
                n /= 2;
                continue;
            }
            n = 3 * n + 1;
        }
        let root = loop {
            if n * n >= start {
                break n;
            }
            n += 1;
        };
        let mut tested = 0;
        while {
            tested += 1;
            tested < start % 5
        } {}
        [steps, root, tested]
    });
    Ok(())
}

#[dual_test]
fn labels(stream: &Stream) -> Result<()> {
    agree!(stream, 0..80, |a: u32| -> [u32; 3] {
        let mut trace = 0;
        'rows: for row in 0..6 {
            let mut column = 0;
            'columns: while column < 6 {
                column += 1;
                for depth in 0..3 {
                    match (a + row * 5 + column * 3 + depth) % 17 {
                        0 => continue 'rows,
                        1 => break 'columns,
                        2 if row > 2 => break 'rows,
                        3 => continue 'columns,
                        _ => trace = trace * 3 + depth,
                    }
                }
                trace += 1;
            }
            trace ^= row;
        }
        let found = 'search: {
            for i in 2..a {
                if a % i == 0 {
                    break 'search i;
                }
            }
            if a == 1 {
                break 'search 99;
            }
            0
        };
        let deep = 'outer: loop {
            loop {
                break 'outer found + 1;
            }
        };
        [trace, found, deep]
    });
    Ok(())
}

#[dual_test]
fn unroll_hints_change_nothing(stream: &Stream) -> Result<()> {
    agree!(stream, 0..20, |a: u32| -> u32 {
        let mut total = 1;
        #[unroll]
        for i in 0..8 {
            total = total * 3 + i;
        }
        #[unroll(4)]
        for i in 0..a {
            total ^= i << 3;
        }
        #[unroll(2)]
        while total > 1000 {
            total /= 3;
        }
        total
    });
    Ok(())
}

#[dual_test]
fn constants_of_every_kind(stream: &Stream) -> Result<()> {
    const fn cube(n: u32) -> u32 {
        n * n * n
    }
    const WEIGHTS: [[u32; 3]; 2] = [[1, 2, 3], [cube(2), cube(3), cube(4)]];
    static PRIMES: [u8; 4] = [2, 3, 5, 7];
    const PAIR: (u8, u32) = (4, 500);

    #[device]
    fn sum(values: &[u32]) -> u32 {
        let mut total = 0;
        for i in 0..values.len() {
            total += values[i];
        }
        total
    }

    agree!(stream, 0..12, |a: usize| -> [u32; 6] {
        const LOCAL: u32 = cube(5);
        let mut copy = WEIGHTS[1];
        copy[a % 3] = 0;
        let prime = PRIMES[a % 4] as u32 + PAIR.0 as u32 * PAIR.1;
        [WEIGHTS[a % 2][a % 3], prime, LOCAL, const { cube(6) }, sum(&WEIGHTS[a % 2]), sum(&copy)]
    });
    Ok(())
}

#[dual_test]
fn a_macro_keeps_its_own_variables(stream: &Stream) -> Result<()> {
    macro_rules! with_own_x {
        ($x:ident, $value:expr) => {
            agree!(stream, 0..4, |$x: u32| -> u32 {
                let x = 100;
                x + 2 * $value
            })
        };
    }
    with_own_x!(x, x + 1);
    Ok(())
}
