//! The exact result of each scalar operation, on bits. The interpreter and the passes share it.

use half::f16;

use crate::ir::{BinaryOp, Math, Scalar, UnaryOp};

/// Binds each operand as an `f32` or an `f64`, and gives the bits of the body's value.
macro_rules! on_floats {
    ($ty:expr, |$($operand:ident),*| $body:expr) => {
        if $ty == Scalar::F32 {
            $(let $operand = f32::from_bits($operand as u32);)*
            Bits::bits($body)
        } else {
            $(let $operand = f64::from_bits($operand);)*
            Bits::bits($body)
        }
    };
}

trait Bits {
    fn bits(self) -> u64;
}

impl Bits for f32 {
    fn bits(self) -> u64 {
        self.to_bits().into()
    }
}

impl Bits for f64 {
    fn bits(self) -> u64 {
        self.to_bits()
    }
}

impl Bits for bool {
    fn bits(self) -> u64 {
        self.into()
    }
}

#[inline(always)]
pub(crate) fn unary(op: UnaryOp, ty: Scalar, a: u64) -> u64 {
    match op {
        UnaryOp::Neg if ty.is_float() => a ^ 1 << (ty.bits() - 1),
        UnaryOp::Neg => ty.truncate(a.wrapping_neg()),
        UnaryOp::Not if ty == Scalar::Bool => a ^ 1,
        UnaryOp::Not => ty.truncate(!a),
    }
}

/// `ty` is the type of `a`. Gives `None` for an integer division by zero.
#[inline(always)]
pub(crate) fn binary(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    use BinaryOp::*;
    if ty.is_float() {
        return Some(match op {
            Add => on_floats!(ty, |a, b| a + b),
            Sub => on_floats!(ty, |a, b| a - b),
            Mul => on_floats!(ty, |a, b| a * b),
            Div => on_floats!(ty, |a, b| a / b),
            Rem => on_floats!(ty, |a, b| a % b),
            _ => on_floats!(ty, |a, b| compare(op, a, b)),
        });
    }
    let count = b as u32 % ty.bits();
    Some(ty.truncate(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Div if !ty.is_signed() => a.checked_div(b)?,
        Rem if !ty.is_signed() => a.checked_rem(b)?,
        Div => ty.integer(a).checked_div(ty.integer(b))? as u64,
        Rem => ty.integer(a).checked_rem(ty.integer(b))? as u64,
        BitAnd | And => a & b,
        BitOr | Or => a | b,
        BitXor => a ^ b,
        Shl => a << count,
        Shr => (ty.integer(a) >> count) as u64,
        _ => compare(op, ty.integer(a), ty.integer(b)).into(),
    }))
}

#[inline(always)]
fn compare<T: PartialOrd>(op: BinaryOp, a: T, b: T) -> bool {
    match op {
        BinaryOp::Eq => a == b,
        BinaryOp::Lt => a < b,
        BinaryOp::Le => a <= b,
        BinaryOp::Gt => a > b,
        BinaryOp::Ge => a >= b,
        _ => a != b,
    }
}

/// Rust's `as`. A conversion to `Bool` tests for non-zero.
#[inline(always)]
pub(crate) fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    let float = match from {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        Scalar::F64 => f64::from_bits(bits),
        _ => {
            let value = from.integer(bits);
            return match to {
                Scalar::Bool => (value != 0).into(),
                Scalar::F16 => f16::from_f32(value as f32).to_bits().into(),
                Scalar::F32 => (value as f32).bits(),
                Scalar::F64 => (value as f64).bits(),
                _ => to.truncate(value as u64),
            };
        }
    };
    match to {
        Scalar::Bool => (float != 0.0).into(),
        Scalar::F16 => f16::from_f32(float as f32).to_bits().into(),
        Scalar::F32 => (float as f32).bits(),
        Scalar::F64 => float.bits(),
        _ => saturate(to, float as i128),
    }
}

fn saturate(ty: Scalar, value: i128) -> u64 {
    let (least, greatest) = ty.limits();
    ty.truncate(value.clamp(least, greatest) as u64)
}

/// `ty` is the type of the first operand. Operands that the function does not take are ignored.
pub(crate) fn math(function: Math, ty: Scalar, [a, b, c]: [u64; 3]) -> u64 {
    if ty.is_float() { float_math(function, ty, a, b, c) } else { integer_math(function, ty, a, b) }
}

fn integer_math(function: Math, ty: Scalar, a: u64, b: u64) -> u64 {
    let (x, y) = (ty.integer(a), ty.integer(b));
    let (width, unused) = (ty.bits(), 64 - ty.bits());
    let rotate = |left: u32| a << left | a.checked_shr(width - left).unwrap_or(0);
    ty.truncate(match function {
        Math::Min => x.min(y) as u64,
        Math::Max => x.max(y) as u64,
        Math::CountOnes => a.count_ones().into(),
        Math::LeadingZeros => (a.leading_zeros() - unused).into(),
        Math::TrailingZeros => a.trailing_zeros().min(width).into(),
        Math::RotateLeft => rotate(b as u32 % width),
        Math::RotateRight => rotate((b as u32).wrapping_neg() % width),
        Math::ReverseBits => a.reverse_bits() >> unused,
        Math::SwapBytes => a.swap_bytes() >> unused,
        Math::SaturatingAdd => saturate(ty, x + y),
        Math::SaturatingSub => saturate(ty, x - y),
        Math::SaturatingMul => saturate(ty, x.saturating_mul(y)),
        Math::Pow => a.wrapping_pow(b as u32),
        Math::MulHi => (x.wrapping_mul(y) >> width) as u64,
        Math::UnboundedShl => a.unbounded_shl(b as u32),
        Math::UnboundedShr => x.unbounded_shr(b as u32) as u64,
        _ => x.unsigned_abs() as u64,
    })
}

fn float_math(function: Math, ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
    macro_rules! methods {
        ($($name:ident => $method:ident($($operand:ident),*),)*) => {
            match function {
                $(Math::$name => on_floats!(ty, |a $(, $operand)*| a.$method($($operand),*)),)*
                Math::Powi => powi(ty, a, b as i32),
                _ => library_math(function, ty, a, b),
            }
        };
    }
    methods! {
        Abs => abs(), Min => min(b), Max => max(b), Sqrt => sqrt(), Floor => floor(),
        Ceil => ceil(), Trunc => trunc(), Round => round(), RoundTiesEven => round_ties_even(),
        MulAdd => mul_add(b, c), Copysign => copysign(b), IsNan => is_nan(),
        IsInfinite => is_infinite(), IsFinite => is_finite(), Powf => powf(b), Exp => exp(),
        Exp2 => exp2(), ExpM1 => exp_m1(), Ln => ln(), Ln1p => ln_1p(), Log2 => log2(),
        Log10 => log10(), Cbrt => cbrt(), Hypot => hypot(b), Sin => sin(), Cos => cos(),
        Tan => tan(), Asin => asin(), Acos => acos(), Atan => atan(), Atan2 => atan2(b),
        Sinh => sinh(), Cosh => cosh(), Tanh => tanh(), Asinh => asinh(), Acosh => acosh(),
        Atanh => atanh(), FastExp => exp(), FastExp2 => exp2(), FastLn => ln(), FastLog2 => log2(),
        FastLog10 => log10(), FastSin => sin(), FastCos => cos(), FastTan => tan(),
        FastPow => powf(b),
    }
}

/// The functions that Rust's floats lack, computed as `f64`.
fn library_math(function: Math, ty: Scalar, a: u64, b: u64) -> u64 {
    let [x, y] = [a, b].map(|bits| f64::from_bits(convert(ty, Scalar::F64, bits)));
    let value = match function {
        Math::Nextafter if ty == Scalar::F32 => libm::nextafterf(x as f32, y as f32).into(),
        Math::Nextafter => libm::nextafter(x, y),
        Math::Erf => libm::erf(x),
        Math::Erfc => libm::erfc(x),
        Math::Tgamma => libm::tgamma(x),
        Math::Lgamma => libm::lgamma(x),
        Math::Exp10 | Math::FastExp10 => 10f64.powf(x),
        Math::Sinpi => sinpi(x),
        Math::Cospi => sinpi(0.5 - libm::remainder(x, 2.0).abs()),
        Math::Rsqrt => 1.0 / x.sqrt(),
        Math::Remainder => libm::remainder(x, y),
        Math::Fdim => libm::fdim(x, y),
        Math::Logb if x == 0.0 => f64::NEG_INFINITY,
        Math::Logb if x.is_finite() => libm::ilogb(x).into(),
        Math::Logb => x.abs(),
        Math::Ldexp => libm::ldexp(x, b as i32),
        _ => x / y,
    };
    convert(Scalar::F64, ty, value.to_bits())
}

fn sinpi(x: f64) -> f64 {
    let turn = libm::remainder(x, 2.0);
    match turn.abs().min(1.0 - turn.abs()) {
        0.0 => 0f64.copysign(x),
        near => (near * std::f64::consts::PI).sin().copysign(turn),
    }
}

fn powi(ty: Scalar, mut base: u64, exponent: i32) -> u64 {
    let mut result = convert(Scalar::U8, ty, 1);
    let mut rest = exponent.unsigned_abs();
    while rest != 0 {
        if rest & 1 == 1 {
            result = on_floats!(ty, |result, base| result * base);
        }
        base = on_floats!(ty, |base| base * base);
        rest >>= 1;
    }
    if exponent < 0 { on_floats!(ty, |result| 1.0 / result) } else { result }
}
