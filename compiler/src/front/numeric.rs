//! The methods of numbers.

use super::builder::Builder;
use super::syntax::RustType;
use super::value::Value;
use crate::ir::BinaryOp::{self, Add, Div, Eq, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub};
use crate::ir::{Expr, Math, Scalar, Type, UnaryOp};

/// The methods that are one operation of the IR.
fn direct(name: &str) -> Option<Math> {
    use Math::*;
    Some(match name {
        "abs" | "wrapping_abs" => Abs,
        "min" => Min,
        "max" => Max,
        "count_ones" => CountOnes,
        "leading_zeros" => LeadingZeros,
        "trailing_zeros" => TrailingZeros,
        "unbounded_shl" => UnboundedShl,
        "unbounded_shr" => UnboundedShr,
        "rotate_left" => RotateLeft,
        "rotate_right" => RotateRight,
        "reverse_bits" => ReverseBits,
        "swap_bytes" => SwapBytes,
        "saturating_add" => SaturatingAdd,
        "saturating_sub" => SaturatingSub,
        "saturating_mul" => SaturatingMul,
        "pow" | "wrapping_pow" => Pow,
        "sqrt" => Sqrt,
        "floor" => Floor,
        "ceil" => Ceil,
        "trunc" => Trunc,
        "round" => Round,
        "round_ties_even" => RoundTiesEven,
        "mul_add" => MulAdd,
        "copysign" => Copysign,
        "is_nan" => IsNan,
        "is_infinite" => IsInfinite,
        "is_finite" => IsFinite,
        "powi" => Powi,
        "powf" => Powf,
        "exp" => Exp,
        "exp2" => Exp2,
        "exp_m1" => ExpM1,
        "ln" => Ln,
        "ln_1p" => Ln1p,
        "log2" => Log2,
        "log10" => Log10,
        "cbrt" => Cbrt,
        "hypot" => Hypot,
        "sin" => Sin,
        "cos" => Cos,
        "tan" => Tan,
        "asin" => Asin,
        "acos" => Acos,
        "atan" => Atan,
        "atan2" => Atan2,
        "sinh" => Sinh,
        "cosh" => Cosh,
        "tanh" => Tanh,
        "asinh" => Asinh,
        "acosh" => Acosh,
        "atanh" => Atanh,
        _ => return None,
    })
}

fn operator(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "wrapping_add" => Add,
        "wrapping_sub" => Sub,
        "wrapping_mul" => Mul,
        "wrapping_shl" => Shl,
        "wrapping_shr" => Shr,
        _ => return None,
    })
}

impl Builder<'_> {
    pub fn numeric(&mut self, name: &str, args: Vec<Expr>, result: &RustType) -> Option<Value> {
        if let ("default", RustType::Data(ty)) = (name, result) {
            return Some(Value::Data(Expr::zero(ty)));
        }
        let mut args = args.into_iter();
        let x = args.next()?;
        let result = match result {
            RustType::Data(Type::Scalar(ty)) => *ty,
            _ => x.scalar(),
        };
        if let Some(function) = direct(name) {
            return Some(Value::Data(x.math(function, args)));
        }
        if let Some(op) = operator(name) {
            return Some(Value::Data(x.binary(op, args.next()?)));
        }
        Some(Value::Data(match name {
            "from" | "into" | "cast" | "from_f32" | "to_f32" | "cast_signed" | "cast_unsigned" => {
                x.convert(result)
            }
            "to_bits" | "from_bits" => x.bitcast(result),
            "wrapping_neg" => x.unary(UnaryOp::Neg),
            "unsigned_abs" => x.math(Math::Abs, []).convert(result),
            "count_zeros" => x.unary(UnaryOp::Not).math(Math::CountOnes, []),
            "leading_ones" => x.unary(UnaryOp::Not).math(Math::LeadingZeros, []),
            "trailing_ones" => x.unary(UnaryOp::Not).math(Math::TrailingZeros, []),
            "is_positive" => x.with(Gt, 0),
            "is_negative" => x.with(Lt, 0),
            "is_power_of_two" => x.math(Math::CountOnes, []).with(Eq, 1),
            _ => {
                let x = self.repeatable("x", x);
                let rest: Vec<Expr> = args.map(|arg| self.repeatable("y", arg)).collect();
                match (name, rest.as_slice()) {
                    ("clamp", [low, high]) => self.clamp(x, low.clone(), high.clone()),
                    ("sin_cos", []) => {
                        return Some(Value::Tuple(
                            [Math::Sin, Math::Cos]
                                .map(|f| Value::Data(x.clone().math(f, [])))
                                .into(),
                        ));
                    }
                    _ if x.scalar().is_float() => {
                        self.float_method(name, x, rest.first().cloned())?
                    }
                    _ => self.integer_method(name, x, rest.first().cloned())?,
                }
            }
        }))
    }

    fn clamp(&mut self, x: Expr, low: Expr, high: Expr) -> Expr {
        let ordered = low.clone().binary(Le, high.clone());
        self.check(
            ordered,
            "`clamp` needs min <= max, but min is {} and max is {}",
            [low.clone(), high.clone()],
        );
        if x.scalar().is_integer() {
            return x.math(Math::Max, [low]).math(Math::Min, [high]);
        }
        // NaN stays NaN, which `min` and `max` would not give.
        let upper = x.clone().binary(Gt, high.clone()).select(high, x.clone());
        x.binary(Lt, low.clone()).select(low, upper)
    }

    fn float_method(&mut self, name: &str, x: Expr, y: Option<Expr>) -> Option<Expr> {
        let ty = x.scalar();
        let one = Expr::number(ty, 1);
        let factor = |single: f32, double: f64| {
            Expr::literal(
                ty,
                if ty == Scalar::F32 { single.to_bits().into() } else { double.to_bits() },
            )
        };
        let sign = |x: Expr| {
            x.bitcast(ty.unsigned()).binary(Shr, Expr::number(Scalar::U32, (ty.bits() - 1).into()))
        };
        Some(match name {
            "recip" => one.binary(Div, x),
            "fract" => x.clone().binary(Sub, x.math(Math::Trunc, [])),
            "signum" => {
                x.clone().math(Math::IsNan, []).select(x.clone(), one.math(Math::Copysign, [x]))
            }
            "log" => x.math(Math::Ln, []).binary(Div, y?.math(Math::Ln, [])),
            "to_degrees" => x.binary(Mul, factor(1f32.to_degrees(), 1f64.to_degrees())),
            "to_radians" => x.binary(Mul, factor(1f32.to_radians(), 1f64.to_radians())),
            "is_sign_negative" => sign(x).with(Ne, 0),
            "is_sign_positive" => sign(x).with(Eq, 0),
            "rem_euclid" | "div_euclid" => self.euclid(name, x, y?),
            _ => return None,
        })
    }

    fn integer_method(&mut self, name: &str, x: Expr, y: Option<Expr>) -> Option<Expr> {
        let ty = x.scalar();
        let number = |value: i128| Expr::number(ty, value);
        let width = |less: i128| Expr::number(Scalar::U32, i128::from(ty.bits()) - less);
        Some(match (name, y) {
            ("signum", _) => {
                x.clone().with(Gt, 0).select(number(1), x.with(Lt, 0).select(number(-1), number(0)))
            }
            ("abs_diff", Some(y)) => {
                let (a, b) = (x.clone().convert(ty.unsigned()), y.clone().convert(ty.unsigned()));
                x.binary(Lt, y).select(b.clone().binary(Sub, a.clone()), a.binary(Sub, b))
            }
            ("div_ceil", Some(y)) => {
                let has_rest = x.clone().binary(Rem, y.clone()).with(Ne, 0);
                self.arithmetic(Div, x, y).binary(Add, has_rest.convert(ty))
            }
            ("next_multiple_of", Some(y)) => {
                let rest = self.arithmetic(Rem, x.clone(), y.clone());
                let rest = self.spill("rest", rest);
                rest.clone().with(Eq, 0).select(x.clone(), x.binary(Add, y.binary(Sub, rest)))
            }
            ("is_multiple_of", Some(y)) => {
                y.clone().with(Eq, 0).select(x.clone().with(Eq, 0), x.binary(Rem, y).with(Eq, 0))
            }
            ("next_power_of_two", _) => {
                // Past the greatest power it wraps to 0.
                let below =
                    number(-1).binary(Shr, x.clone().with(Sub, 1).math(Math::LeadingZeros, []));
                x.with(Le, 1).select(number(1), below.with(Add, 1))
            }
            ("ilog2", _) => {
                self.check(
                    x.clone().with(Gt, 0),
                    "`ilog2` needs a positive number, but was given {}",
                    [x.clone()],
                );
                width(1).binary(Sub, x.math(Math::LeadingZeros, []))
            }
            ("rem_euclid" | "div_euclid", Some(y)) => self.euclid(name, x, y),
            _ => return None,
        })
    }

    fn euclid(&mut self, name: &str, x: Expr, y: Expr) -> Expr {
        let ty = x.scalar();
        let op = if name == "div_euclid" { Div } else { Rem };
        let plain = self.arithmetic(op, x.clone(), y.clone());
        if ty.is_integer() && !ty.is_signed() {
            return plain;
        }
        if op == Rem {
            let rest = self.spill("rest", plain);
            return rest
                .clone()
                .with(Lt, 0)
                .select(rest.clone().binary(Add, y.math(Math::Abs, [])), rest);
        }
        let quotient =
            self.spill("quotient", if ty.is_float() { plain.math(Math::Trunc, []) } else { plain });
        let moved = y
            .clone()
            .with(Gt, 0)
            .select(quotient.clone().with(Sub, 1), quotient.clone().with(Add, 1));
        x.binary(Rem, y).with(Lt, 0).select(moved, quotient)
    }
}
