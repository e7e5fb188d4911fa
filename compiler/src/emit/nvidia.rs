//! What takes the place of the built-in functions in which NVIDIA's OpenCL is slower than CUDA.
//!
//! The polynomials are minimax fits. Rare arguments go to the driver's own function, out of line.

use super::Emitter;
use super::code::Code;
use crate::ir::{Builtin, Math, Scalar, Type};

/// OpenCL's indices have 64 bits, and then so has much of the arithmetic that follows from them.
const INDEX: &str = "
$FN uint $NAME(void) {
#if __has_builtin(__nvvm_read_ptx_sreg_$REGISTER)
    return __nvvm_read_ptx_sreg_$REGISTER();
#else
    return $OPENCL;
#endif
}";

const REVERSE_BITS: &str = r#"
$FN $T $NAME($T x) {
    asm("brev.b$BITS %0, %0;" : "+$CONSTRAINT"(x));
    return x;
}"#;

/// It has no branch, which the driver's takes at 0.6.
const TANH: &str = r#"
$FN float $NAME(float x) {
    float power, inverse;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(fabs(x) * 2.88539f));
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(power + 1.0f));
    const float far = copysign(fma(inverse, -2.0f, 1.0f), x), t = x * x;
    const float p = fma(fma(fma(0.01564088f, t, -0.0522314f), t, 0.13313527f), t, -0.33332622f);
    return fabs(x) >= 0.6f ? far : fma(fma(p, t, 0.0f), x, x);
}"#;

const RARE_POW: &str = "
__attribute__((noinline, const)) $FN float $NAME(float x, float y) {
    return pow(x, y);
}";

/// 2 to the power of y log₂ |x|. The logarithm is a sum of two floats, from the series of atanh.
const POW: &str = r#"
$FN float $NAME(float x, float y) {
    const int bits = as_int(fabs(x)), exponent = (bits - 0x3f3504f3) >> 23;
    const float m = as_float(bits - exponent * 0x800000), a = m - 1.0f, e = exponent;
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(m + 1.0f));
    const float s = a * inverse, s_low = inverse * fma(-s, a, fma(s, -2.0f, a)), t = s * s;
    const float p = t * fma(fma(fma(0.33714202f, t, 0.4118962f), t, 0.5770792f), t, 0.9617967f);
    const float high = fma(s, 2.88539f, e);
    float low = fma(s, 3.851926e-8f, fma(s, 2.88539f, e - high));
    low = fma(s, p, fma(s_low, fma(p, 3.0f, 2.88539f), low));
    const float logarithm = high + low, whole = rint(logarithm * y);
    const float f = fma(high - logarithm + low, y, fma(logarithm, y, -whole));
    float q = fma(fma(fma(1.5330658e-4f, f, 1.3391309e-3f), f, 9.6184965e-3f), f, 0.05550359f);
    q = fma(fma(fma(q, f, 0.24022648f), f, 0.6931472f), f, 1.0f);
    const bool is_normal = (uint)(bits - 0x800000) < 0x7f000000u;
    const bool is_whole = y == rint(y) & fabs(y) < 1e9f;
    if (!(is_normal & fabs(whole) < 126.0f & (x > 0 | is_whole))) return cuport_rare_pow_f32(x, y);
    return as_float((as_int(q) + (int)whole * 0x800000) | (as_uint(x) & (uint)(int)y << 31));
}"#;

const RARE_TURN: &str = "
__attribute__((noinline, const)) $FN double2 $NAME(double x) {
    return (double2)(sin(x), cos(x));
}";

/// The sine and the cosine, so that a kernel which needs both reduces the angle once.
const TURN: &str = "
$FN double2 $NAME(double x) {
    if (!(fabs(x) < 1e9)) return cuport_rare_turn_f64(x);
    const double shifted = fma(x, 0.6366197723675814, 0x1.8p52), quarters = shifted - 0x1.8p52;
    double r = fma(-quarters, 6.123233995736765e-17, fma(-quarters, 1.5707963267948966, x));
    r = fma(-quarters, 1.082856673921914e-32, r);
    const double t = r * r;
    double s = fma(fma(1.5896897019145613e-10, t, -2.5050760081741766e-8), t, 2.7557313706331332e-6);
    s = fma(fma(fma(s, t, -1.98412698298569e-4), t, 8.33333333332249e-3), t, -0.16666666666666632);
    s = copysign(fma(s * t, r, r), r);
    double c = fma(fma(-1.1359950394912866e-11, t, 2.0875729609073737e-9), t, -2.7557314403446757e-7);
    c = fma(fma(fma(c, t, 2.480158728967917e-5), t, -1.3888888888874483e-3), t, 0.0416666666666666);
    c = fma(fma(c, t, -0.5), t, 1.0);
    const ulong quarter = as_ulong(shifted), sign = 1ul << 63;
    const bool is_odd = (uint)quarter & 1;
    return (double2)(as_double(as_ulong(is_odd ? c : s) ^ (quarter << 62 & sign)),
                     as_double(as_ulong(is_odd ? s : c) ^ ((ulong)((uint)quarter + 1) << 62 & sign)));
}";

impl Emitter<'_> {
    /// Whether it must do itself what nvcc's `-use_fast_math` does.
    pub fn is_fast_on_nvidia(&self) -> bool {
        self.is_nvidia_opencl() && self.module.fast_math && self.module.ported.is_some()
    }

    /// One of CUDA's indices, in 32 bits. `opencl` is the function that gives it.
    pub fn nvidia_index(&mut self, builtin: Builtin, opencl: &str, axis: usize) -> Code {
        let register = match builtin {
            Builtin::ThreadIdx(_) => "tid",
            Builtin::BlockIdx(_) => "ctaid",
            Builtin::BlockDim(_) => "ntid",
            _ => "nctaid",
        };
        let register = format!("{register}_{}", Type::LANES[axis]);
        let template =
            INDEX.replace("$REGISTER", &register).replace("$OPENCL", &format!("{opencl}({axis})"));
        Code::atom(format!("{}()", self.helper(&register, Scalar::U32, &template)))
    }

    /// A call of cuport's own form of a function, if it has one for this dialect.
    pub fn nvidia_math(&mut self, function: Math, ty: Scalar, args: &[Code]) -> Option<Code> {
        if !self.is_nvidia_opencl() {
            return None;
        }
        let is_fast = self.is_fast_on_nvidia();
        let mut call =
            |name: &str, template: &str| Code::call(&self.helper(name, ty, template), args);
        Some(match (function, ty) {
            (Math::ReverseBits, _) if ty.size() >= 4 => {
                let template =
                    REVERSE_BITS.replace("$CONSTRAINT", if ty.size() == 8 { "l" } else { "r" });
                call(&format!("reverse_bits_{}", ty.name()), &template)
            }
            (Math::Powf, Scalar::F32) if is_fast => Code::call("native_powr", args),
            (Math::Exp10, Scalar::F32) if is_fast => Code::call("native_exp10", args),
            (Math::Tanh, Scalar::F32) => call("tanh_f32", TANH),
            (Math::Powf, Scalar::F32) => {
                call("rare_pow_f32", RARE_POW);
                call("pow_f32", POW)
            }
            (Math::Sin | Math::Cos, Scalar::F64) => {
                call("rare_turn_f64", RARE_TURN);
                let lane = if function == Math::Sin { "x" } else { "y" };
                Code::atom(format!("{}.{lane}", call("turn_f64", TURN)))
            }
            _ => return None,
        })
    }
}
