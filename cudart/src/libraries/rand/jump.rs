//! Skipping ahead in linear recurrences.
//!
//! A step is a linear map `T`. If `x^n` leaves the remainder `g` by the map's characteristic polynomial,
//! then `T^n` is `g(T)`, which takes only as many steps as the polynomial's degree (Haramoto and others,
//! 2008). `cudart/tests/jumps.rs` writes the tables of `curand_kernel.h` with this too.

/// Such a remainder.
pub trait Jump: Copy {
    const NONE: Self;
    const STEP: Self;

    fn then(self, other: Self) -> Self;

    fn repeated(self, times: u128) -> Self {
        (0..u128::BITS - times.leading_zeros()).rev().fold(Self::NONE, |sum, bit| {
            let twice = sum.then(sum);
            if times >> bit & 1 == 1 { twice.then(self) } else { twice }
        })
    }
}

/// For the five words of Marsaglia's xorshift. Bit `i` is the coefficient of `x^i`.
#[derive(Clone, Copy)]
pub struct Shifts(pub [u32; 5]);

const DEGREE: usize = 160;

fn shifted([a, b, c, d, e]: [u32; 5]) -> [u32; 5] {
    let t = a ^ (a >> 2);
    [b, c, d, e, e ^ (e << 4) ^ t ^ (t << 1)]
}

fn sum(a: [u32; 5], b: [u32; 5]) -> [u32; 5] {
    std::array::from_fn(|at| a[at] ^ b[at])
}

/// The remainder of `x^160`, by Berlekamp and Massey's algorithm on one bit of the states.
static OVERFLOW: std::sync::LazyLock<[u32; 5]> = std::sync::LazyLock::new(|| {
    let states = std::iter::successors(Some([1, 2, 3, 4, 5]), |&state| Some(shifted(state)));
    let bits: Vec<_> = states.take(2 * DEGREE).map(|state| state[0] & 1).collect();
    let mut taps = [0; 2 * DEGREE + 1];
    taps[0] = 1;
    let (mut former, mut len, mut age) = (taps, 0, 0);
    for at in 0..bits.len() {
        age += 1;
        if (0..=len).fold(0, |miss, back| miss ^ (taps[back] & bits[at - back])) == 1 {
            let old = taps;
            taps[age..].iter_mut().zip(former).for_each(|(tap, other)| *tap ^= other);
            if 2 * len <= at {
                (former, len, age) = (old, at + 1 - len, 0);
            }
        }
    }
    assert_eq!(len, DEGREE, "the period is full");
    std::array::from_fn(|word| (0..32).map(|bit| taps[DEGREE - 32 * word - bit] << bit).sum())
});

impl Shifts {
    /// Adds up those of `start`, `step(start)` and so on whose coefficient is 1.
    fn evaluate(self, mut start: [u32; 5], step: impl Fn([u32; 5]) -> [u32; 5]) -> [u32; 5] {
        let mut total = [0; 5];
        for bit in 0..DEGREE {
            if self.0[bit / 32] >> (bit % 32) & 1 == 1 {
                total = sum(total, start);
            }
            start = step(start);
        }
        total
    }

    pub fn apply(self, state: [u32; 5]) -> [u32; 5] {
        self.evaluate(state, shifted)
    }
}

impl Jump for Shifts {
    const NONE: Self = Self([1, 0, 0, 0, 0]);
    const STEP: Self = Self([2, 0, 0, 0, 0]);

    fn then(self, other: Self) -> Self {
        Self(self.evaluate(other.0, |old| {
            let new =
                std::array::from_fn(|at| old[at] << 1 | if at > 0 { old[at - 1] >> 31 } else { 0 });
            if old[4] >> 31 == 1 { sum(new, *OVERFLOW) } else { new }
        }))
    }
}

/// The moduli of the two halves of L'Ecuyer's MRG32k3a, and the factors of each one's last three terms.
pub const MODULI: [u64; 2] = [4_294_967_087, 4_294_944_443];
pub const FACTORS: [[u64; 3]; 2] =
    [[MODULI[0] - 810_728, 1_403_580, 0], [MODULI[1] - 1_370_589, 0, 527_612]];

/// For that generator: three coefficients for each half.
#[derive(Clone, Copy)]
pub struct Terms(pub [[u64; 3]; 2]);

impl Terms {
    fn evaluate(
        self,
        half: usize,
        mut start: [u64; 3],
        step: impl Fn([u64; 3]) -> [u64; 3],
    ) -> [u64; 3] {
        let mut total = [0; 3];
        for factor in self.0[half] {
            total = [0, 1, 2].map(|at| (total[at] + factor * start[at]) % MODULI[half]);
            start = step(start);
        }
        total
    }

    pub fn apply(self, state: [[u64; 3]; 2]) -> [[u64; 3]; 2] {
        [0, 1].map(|half| {
            self.evaluate(half, state[half], |old| {
                let add = |sum, at: usize| (sum + FACTORS[half][at] * old[at]) % MODULI[half];
                [old[1], old[2], (0..3).fold(0, add)]
            })
        })
    }
}

impl Jump for Terms {
    const NONE: Self = Self([[1, 0, 0]; 2]);
    const STEP: Self = Self([[0, 1, 0]; 2]);

    fn then(self, other: Self) -> Self {
        Self([0, 1].map(|half| {
            self.evaluate(half, other.0[half], |[a, b, c]| {
                [0, 1, 2].map(|at| ([0, a, b][at] + c * FACTORS[half][at]) % MODULI[half])
            })
        }))
    }
}
