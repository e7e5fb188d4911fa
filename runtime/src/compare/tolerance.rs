//! How far apart two floats may be.

use cuport_compiler::ir::Scalar;

/// What [`Tolerance::ROUNDING`] allows, in units of the type's epsilon.
const ROUNDING_EPSILONS: f64 = 256.0;

/// How far the floats of two devices may differ. A pair agrees if it is within any one allowance.
///
/// Integers must be equal. A NaN agrees with any NaN, an infinity with itself, and 0 with -0.
///
/// ```
/// let tolerance = cuport::Tolerance::EXACT.ulps(4).absolute(1e-9);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    ulps: u64,
    relative: f64,
    absolute: f64,
    is_rounding: bool,
}

impl Tolerance {
    /// No allowance.
    pub const EXACT: Self = Self { ulps: 0, relative: 0.0, absolute: 0.0, is_rounding: false };

    /// What fused operations and the maths library may bring about: 256 times the type's epsilon,
    /// of the larger value or of the median size of all values.
    pub const ROUNDING: Self = Self { is_rounding: true, ..Self::EXACT };

    /// Also allows so many steps from one float to the next.
    pub const fn ulps(self, ulps: u64) -> Self {
        Self { ulps, ..self }
    }

    /// Also allows this share of the larger value.
    pub const fn relative(self, relative: f64) -> Self {
        Self { relative, ..self }
    }

    /// Also allows this distance.
    pub const fn absolute(self, absolute: f64) -> Self {
        Self { absolute, ..self }
    }

    /// `typical` gives the median size of the values.
    pub(super) fn allows(&self, pair: Floats, typical: impl FnOnce() -> f64) -> bool {
        let [a, b] = pair.values();
        if !a.is_finite() || !b.is_finite() {
            return a == b || a.is_nan() && b.is_nan();
        }
        let (distance, size) = ((a - b).abs(), a.abs().max(b.abs()));
        pair.ulps() <= self.ulps
            || distance <= self.absolute.max(self.relative * size)
            || self.is_rounding && distance <= pair.rounding() * size.max(typical())
    }
}

/// The bits of two floats of a type.
#[derive(Clone, Copy)]
pub struct Floats(pub Scalar, pub [u64; 2]);

pub fn value(ty: Scalar, bits: u64) -> f64 {
    match ty {
        Scalar::F16 => half::f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

impl Floats {
    pub fn values(self) -> [f64; 2] {
        self.1.map(|bits| value(self.0, bits))
    }

    pub fn epsilon(self) -> f64 {
        match self.0 {
            Scalar::F16 => half::f16::EPSILON.into(),
            Scalar::F32 => f32::EPSILON.into(),
            _ => f64::EPSILON,
        }
    }

    /// A half is rounded once, from a wider result.
    fn rounding(self) -> f64 {
        self.epsilon() * if self.0 == Scalar::F16 { 2.0 } else { ROUNDING_EPSILONS }
    }

    /// The steps from one to the other.
    pub fn ulps(self) -> u64 {
        let sign = 1 << (self.0.bits() - 1);
        let [a, b] =
            self.1.map(|bits| (bits & !sign) as i64 * if bits & sign == 0 { 1 } else { -1 });
        a.abs_diff(b)
    }
}
