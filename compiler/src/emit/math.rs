//! Numeric functions.

use super::Emitter;
use super::code::Code;
use crate::ir::{Expr, Math, Scalar};

/// The name in C's maths library.
fn library_name(function: Math) -> Option<&'static str> {
    use Math::*;
    Some(match function {
        Abs => "fabs",
        Min => "fmin",
        Max => "fmax",
        Sqrt => "sqrt",
        Floor => "floor",
        Ceil => "ceil",
        Trunc => "trunc",
        Round => "round",
        RoundTiesEven => "rint",
        MulAdd => "fma",
        Copysign => "copysign",
        Powf => "pow",
        Exp => "exp",
        Exp2 => "exp2",
        ExpM1 => "expm1",
        Ln => "log",
        Ln1p => "log1p",
        Log2 => "log2",
        Log10 => "log10",
        Cbrt => "cbrt",
        Hypot => "hypot",
        Sin => "sin",
        Cos => "cos",
        Tan => "tan",
        Asin => "asin",
        Acos => "acos",
        Atan => "atan",
        Atan2 => "atan2",
        Sinh => "sinh",
        Cosh => "cosh",
        Tanh => "tanh",
        Asinh => "asinh",
        Acosh => "acosh",
        Atanh => "atanh",
        Erf => "erf",
        Erfc => "erfc",
        Tgamma => "tgamma",
        Lgamma => "lgamma",
        Exp10 => "exp10",
        Sinpi => "sinpi",
        Cospi => "cospi",
        Rsqrt => "rsqrt",
        Remainder => "remainder",
        Nextafter => "nextafter",
        Fdim => "fdim",
        Logb => "logb",
        Ldexp => "ldexp",
        _ => return None,
    })
}

/// The names of an approximate function in CUDA and in OpenCL.
fn fast_names(function: Math) -> Option<(&'static str, &'static str)> {
    use Math::*;
    Some(match function {
        FastExp => ("__expf", "native_exp"),
        FastExp2 => ("exp2f", "native_exp2"),
        FastExp10 => ("__exp10f", "native_exp10"),
        FastLn => ("__logf", "native_log"),
        FastLog2 => ("__log2f", "native_log2"),
        FastLog10 => ("__log10f", "native_log10"),
        FastSin => ("__sinf", "native_sin"),
        FastCos => ("__cosf", "native_cos"),
        FastTan => ("__tanf", "native_tan"),
        FastPow => ("__powf", "native_powr"),
        FastDivide => ("__fdividef", "native_divide"),
        _ => return None,
    })
}

const UNBOUNDED_SHL: &str = "
$FN $T $NAME($T x, $U32 count) {
    return count < $BITS ? ($T)(($W)x << count) : 0;
}";

const UNBOUNDED_SHR: &str = "
$FN $T $NAME($T x, $U32 count) {
    return count < $BITS ? x >> count : x >> ($BITS - 1) >> 1;
}";

/// The `fma` keeps it from fusing with a sum, which a call of `pow` would not.
const SQUARE: &str = "
$FN $T $NAME($T x) {
    return fma(x, x, ($T)0);
}";

const POWI: &str = "
$FN $T $NAME($T x, int exponent) {
    $T result = 1;
    for ($U32 rest = exponent < 0 ? 0u - exponent : exponent; rest != 0; rest >>= 1) {
        if (rest & 1) result *= x;
        x *= x;
    }
    return exponent < 0 ? 1 / result : result;
}";

const POW: &str = "
$FN $T $NAME($T x, $U32 exponent) {
    $W result = 1;
    for ($W base = x; exponent != 0; exponent >>= 1, base *= base) {
        if (exponent & 1) result *= base;
    }
    return ($T)result;
}";

const ABS: &str = "
$FN $T $NAME($T x) {
    return x < 0 ? ($T)(0 - ($W)x) : x;
}";

const ROTATE_LEFT: &str = "
$FN $T $NAME($T x, $U32 count) {
    const $W bits = ($U)x;
    return ($T)((bits << (count % $BITS)) | (bits >> ((0u - count) % $BITS)));
}";

const ROTATE_RIGHT: &str = "
$FN $T $NAME($T x, $U32 count) {
    const $W bits = ($U)x;
    return ($T)((bits >> (count % $BITS)) | (bits << ((0u - count) % $BITS)));
}";

/// Reverses the order of groups of `$STEP` bits.
const REVERSE: &str = "
$FN $T $NAME($T x) {
    $W reversed = 0;
    for (int shift = 0; shift < $BITS; shift += $STEP) {
        reversed = (reversed << $STEP) | ((($W)x >> shift) & $MASK);
    }
    return ($T)reversed;
}";

impl Emitter<'_> {
    /// The name of a maths function for a float type.
    pub fn libm(&self, name: &str, ty: Scalar) -> String {
        let is_native =
            ["sqrt", "exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan"].contains(&name);
        match ty {
            Scalar::F32 if self.is_cuda() => format!("{name}f"),
            // Intel's native functions keep about 12 bits, far fewer than CUDA code counts on.
            Scalar::F32 if self.module.ported.is_some_and(|ported| !ported.is_native) => {
                name.to_owned()
            }
            Scalar::F32 if self.module.fast_math && is_native => format!("native_{name}"),
            _ => name.to_owned(),
        }
    }

    pub fn math(&mut self, function: Math, args: &[Expr]) -> Code {
        let ty = args[0].scalar();
        // A product is the best square, and also serves the negative numbers that `__powf` does not.
        if function == Math::Powf
            && self.module.ported.is_some()
            && args[1].constant() == Expr::number(ty, 2).constant()
        {
            let square = self.helper(&format!("square_{}", ty.name()), ty, SQUARE);
            return Code::call(&square, [self.expr(&args[0])]);
        }
        let args: Vec<Code> = args.iter().map(|arg| self.expr(arg)).collect();
        self.math_on(function, ty, args)
    }

    /// `args` have exactly the types that the function takes.
    pub fn math_on(&mut self, function: Math, ty: Scalar, args: Vec<Code>) -> Code {
        if let Some(code) = self.nvidia_math(function, ty, &args) {
            return code;
        }
        if let Some(name) = library_name(function).filter(|_| ty.is_float()) {
            return Code::call(&self.libm(name, ty), args);
        }
        if let Some((cuda, opencl)) = fast_names(function) {
            return Code::call(self.spelt(cuda, opencl), args);
        }
        let reverse =
            |step: &str, mask: &str| REVERSE.replace("$STEP", step).replace("$MASK", mask);
        let (name, template) = match function {
            Math::IsNan => return Code::call("isnan", args).cast("bool"),
            Math::IsInfinite => return Code::call("isinf", args).cast("bool"),
            Math::IsFinite => return Code::call("isfinite", args).cast("bool"),
            Math::Min | Math::Max => {
                let code = Code::call(if function == Math::Min { "min" } else { "max" }, args);
                return if self.is_cuda() { self.narrowed(code, &ty.into()) } else { code };
            }
            Math::CountOnes | Math::LeadingZeros | Math::TrailingZeros => {
                return self.bit_count(function, ty, &args[0]);
            }
            Math::MulHi => {
                let (sign, width) =
                    (if ty.is_signed() { "" } else { "u" }, if ty.size() == 8 { "64" } else { "" });
                return Code::call(
                    &self.spelt(format!("__{sign}mul{width}hi"), "mul_hi".to_owned()),
                    args,
                );
            }
            Math::UnboundedShl => ("shl", UNBOUNDED_SHL.to_owned()),
            Math::UnboundedShr => ("shr", UNBOUNDED_SHR.to_owned()),
            Math::Powi => ("powi", POWI.to_owned()),
            Math::Pow => ("pow", POW.to_owned()),
            Math::RotateLeft => ("rotate_left", ROTATE_LEFT.to_owned()),
            Math::RotateRight => ("rotate_right", ROTATE_RIGHT.to_owned()),
            Math::ReverseBits => ("reverse_bits", reverse("1", "1")),
            Math::SwapBytes => ("swap_bytes", reverse("8", "255")),
            Math::SaturatingAdd => ("saturating_add", self.saturating(function, ty)),
            Math::SaturatingSub => ("saturating_sub", self.saturating(function, ty)),
            Math::SaturatingMul => ("saturating_mul", self.saturating(function, ty)),
            _ => ("abs", ABS.to_owned()),
        };
        Code::call(&self.helper(&format!("{name}_{}", ty.name()), ty, &template), args)
    }

    fn bit_count(&mut self, function: Math, ty: Scalar, x: &Code) -> Code {
        let long = if ty.size() == 8 { "ll" } else { "" };
        let (ones, zeros) = self.spelt(
            (format!("__popc{long}"), format!("__clz{long}")),
            ("popcount".to_owned(), "clz".to_owned()),
        );
        let (name, count) = match function {
            Math::CountOnes => ("count_ones", format!("{ones}(bits)")),
            Math::LeadingZeros if ty.size() < 4 => {
                ("leading_zeros", format!("{zeros}(bits) - (32 - $BITS)"))
            }
            Math::LeadingZeros => ("leading_zeros", format!("{zeros}(bits)")),
            _ => ("trailing_zeros", format!("{ones}(($W)($U)(~bits & (bits - 1)))")),
        };
        let template =
            format!("$FN $U32 $NAME($T x) {{\n    const $W bits = ($U)x;\n    return {count};\n}}");
        Code::call(&self.helper(&format!("{name}_{}", ty.name()), ty, &template), [x])
    }

    fn saturating(&mut self, function: Math, ty: Scalar) -> String {
        let (least, greatest) = ty.limits();
        let [least, greatest] = [least, greatest]
            .map(|limit| self.expr(&Expr::number(ty, limit)).at(super::code::Rank::Prefix));
        let body = match (function, ty.is_signed()) {
            (Math::SaturatingAdd, false) => "return a > MAX - b ? MAX : a + b;",
            (Math::SaturatingSub, false) => "return a < b ? 0 : a - b;",
            (_, false) => "return b != 0 && a > MAX / b ? MAX : ($W)a * b;",
            (Math::SaturatingAdd, true) => {
                "if (b > 0) return a > MAX - b ? MAX : a + b;\n    return a < MIN - b ? MIN : a + b;"
            }
            (Math::SaturatingSub, true) => {
                "if (b < 0) return a > MAX + b ? MAX : a - b;\n    return a < MIN + b ? MIN : a - b;"
            }
            (_, true) => {
                "const bool negative = (a < 0) != (b < 0);
    const $W x = a < 0 ? 0 - ($W)a : ($W)a, y = b < 0 ? 0 - ($W)b : ($W)b;
    if (y != 0 && x > ($W)MAX / y) return negative ? MIN : MAX;
    return ($T)(negative ? 0 - x * y : x * y);"
            }
        };
        format!(
            "$FN $T $NAME($T a, $T b) {{\n    {}\n}}",
            body.replace("MIN", &least).replace("MAX", &greatest)
        )
    }
}
