//! Functions of numbers.

use super::library::half_operator;
use crate::source::At;
use crate::tree::{Binary, Expr, Notation, Op};
use crate::types::{BOOL, F32, Scalar, U32};
use crate::{Step, refuse};

/// The functions of floats that are one method, without the `f` of their `float` forms.
#[rustfmt::skip]
const METHODS: [(&str, &str); 35] = [
    ("fabs", "abs"), ("abs", "abs"), ("copysign", "copysign"), ("floor", "floor"), ("ceil", "ceil"),
    ("trunc", "trunc"), ("round", "round"), ("rint", "round_ties_even"), ("nearbyint", "round_ties_even"),
    ("fma", "mul_add"), ("sqrt", "sqrt"), ("cbrt", "cbrt"), ("hypot", "hypot"), ("pow", "powf"),
    ("exp", "exp"), ("exp2", "exp2"), ("expm1", "exp_m1"), ("log", "ln"), ("log1p", "ln_1p"),
    ("log2", "log2"), ("log10", "log10"), ("sin", "sin"), ("cos", "cos"), ("tan", "tan"), ("asin", "asin"),
    ("acos", "acos"), ("atan", "atan"), ("atan2", "atan2"), ("sinh", "sinh"), ("cosh", "cosh"),
    ("tanh", "tanh"), ("asinh", "asinh"), ("acosh", "acosh"), ("atanh", "atanh"), ("rcp", "recip"),
];
#[rustfmt::skip]
const OPERATORS: [(&str, &str); 11] = [
    ("add", "+"), ("sub", "-"), ("mul", "*"), ("div", "/"), ("neg", "-"),
    ("eq", "=="), ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("dividef", "/"),
];

/// A number as a 16-bit float.
pub fn half(value: Expr) -> Step<Expr> {
    let is_exact =
        |it: &Expr| matches!(it.op, Op::Float(value) if f64::from(value as f32) == value);
    match value.ty.scalar() {
        Some(Scalar::F16) => Ok(value),
        Some(Scalar::F64) if !is_exact(&value) => {
            refuse(value.at, "a Rust kernel rounds to 16 bits only from `float`")
        }
        _ => Ok(value.cast(F32).cast(Scalar::F16)),
    }
}

/// A call of a function whose arguments and result are numbers.
pub fn call(name: &str, args: Vec<Expr>, ty: Scalar, at: At) -> Option<Expr> {
    let name = name.trim_start_matches("__builtin_").trim_start_matches("__");
    args.iter().all(|arg| arg.ty.scalar().is_some()).then_some(())?;
    let value = match &args[..] {
        [] => limit(name, ty, at),
        _ if args.iter().any(|arg| arg.ty == Scalar::F16.into()) => of_halves(name, args, ty),
        _ => {
            let known = of_bits(name, &args, ty).or_else(|| conversion(name, &args, ty));
            known.or_else(|| {
                if ty.is_float() { of_floats(name, args, ty) } else { of_integers(name, args, ty) }
            })
        }
    };
    value.map(|value| Expr { at, ..value.cast(ty) })
}

/// `std::numeric_limits`, and what `INFINITY` stands for.
fn limit(name: &str, ty: Scalar, at: At) -> Option<Expr> {
    let is_single = ty == Scalar::F32;
    let pick = |single: f32, double: f64| Op::Float(if is_single { single.into() } else { double });
    let op = match name {
        _ if ty == Scalar::F16 => return None,
        "max" if ty.is_integer() => Op::Integer(ty.limits().1, Notation::Decimal),
        "min" | "lowest" if ty.is_integer() => Op::Integer(ty.limits().0, Notation::Decimal),
        _ if !ty.is_float() => return None,
        "max" => pick(f32::MAX, f64::MAX),
        "min" => pick(f32::MIN_POSITIVE, f64::MIN_POSITIVE),
        "lowest" => pick(f32::MIN, f64::MIN),
        "epsilon" => pick(f32::EPSILON, f64::EPSILON),
        "infinity" | "inf" | "inff" | "huge_val" | "huge_valf" => Op::Float(f64::INFINITY),
        "quiet_NaN" | "nan" | "nanf" => Op::Float(f64::NAN),
        _ => return None,
    };
    Some(Expr::new(op, [], ty, at))
}

fn of_halves(name: &str, args: Vec<Expr>, ty: Scalar) -> Option<Expr> {
    if name == "half2float" {
        return args.into_iter().next();
    }
    let (_, sign) = OPERATORS.iter().find(|(own, _)| name.strip_prefix('h') == Some(own))?;
    half_operator(sign, args, ty.into())
}

/// `__float_as_int` and its kin.
fn of_bits(name: &str, args: &[Expr], ty: Scalar) -> Option<Expr> {
    match args {
        [value] if name.contains("_as_") && value.ty.scalar()?.bits() == ty.bits() => {
            Some(value.clone().under(Op::View, ty))
        }
        _ => None,
    }
}

/// `__float2int_rn` and its kin, and `lround`.
fn conversion(name: &str, args: &[Expr], ty: Scalar) -> Option<Expr> {
    let [value] = args else { return None };
    let is_whole = value.ty.is_float() && ty.is_integer();
    let (stem, mode) = name.split_once("_r").unwrap_or((name, "n"));
    let is_named = stem.split_once('2').is_some_and(|(from, to)| {
        let kinds = ["float", "double", "int", "uint", "ll", "ull"];
        kinds.contains(&from) && (kinds.contains(&to) || (from, to) == ("float", "half"))
    });
    let method = match (name.trim_start_matches('l').trim_end_matches('f'), mode) {
        ("round", _) if is_whole => "round",
        ("rint", _) if is_whole => "round_ties_even",
        _ if !is_named => return None,
        (_, "n") if is_whole => "round_ties_even",
        (_, "d") if is_whole => "floor",
        (_, "u") if is_whole => "ceil",
        (_, "z") if is_whole => return Some(value.clone()),
        (_, "n") => return Some(value.clone()),
        _ => return None,
    };
    Some(value.clone().method(method, []))
}

fn of_floats(name: &str, args: Vec<Expr>, ty: Scalar) -> Option<Expr> {
    // `__fadd_rn` and `__dadd_rn` are what Rust's operators are.
    let name = match name.strip_suffix("_rn") {
        Some("fma" | "fmaf") => "fma",
        Some(name) => name.get(1..)?,
        None => name,
    };
    let mut args: Vec<_> = args.into_iter().map(|arg| arg.cast(ty)).collect();
    let (at, is) = (args[0].at, |own: &str| name == own || name.strip_suffix('f') == Some(own));
    let number = |value: f64| Expr::new(Op::Float(value), [], ty, at);
    let first = args.remove(0);
    if let Some((_, method)) = METHODS.iter().find(|(own, _)| is(own)) {
        let is_square = |power: &Expr| {
            !power.any(&|it| !matches!(it.op, Op::Cast | Op::Integer(2, _) | Op::Float(2.0)))
        };
        return Some(match &args[..] {
            [power] if *method == "powf" && is_square(power) => {
                first.method("powi", [Expr::number(2, Scalar::I32, at)])
            }
            [_, _] if *method != "mul_add" => return None,
            _ => first.method(method, args),
        });
    }
    let sign =
        OPERATORS.iter().find(|(own, _)| name == *own || name.strip_prefix('f') == Some(own));
    Some(match args.pop() {
        None if is("rsqrt") => first.method("sqrt", []).method("recip", []),
        None if is("exp10") => number(10.0).method("powf", [first]),
        None if is("saturate") => {
            let low = Expr::library("max", [first, number(0.0)], ty, at);
            Expr::library("min", [low, number(1.0)], ty, at)
        }
        Some(second) if is("fmin") || is("min") => Expr::library("min", [first, second], ty, at),
        Some(second) if is("fmax") || is("max") => Expr::library("max", [first, second], ty, at),
        Some(second) if is("fmod") => first.binary(Binary::Rem, second),
        Some(second) => first.binary(Binary::parse(sign?.1)?, second),
        None => return None,
    })
}

fn of_integers(name: &str, mut args: Vec<Expr>, ty: Scalar) -> Option<Expr> {
    let at = args[0].at;
    let test = |value: &mut Expr, method| Expr { ty: BOOL, ..value.take().method(method, []) };
    let count = |value: &mut Expr, method| Expr { ty: U32, ..value.take().method(method, []) };
    let is_float = args[0].ty.is_float();
    Some(match (name, &mut args[..]) {
        ("isnan" | "isnanf", [value]) if is_float => test(value, "is_nan"),
        ("isinf" | "isinff", [value]) if is_float => test(value, "is_infinite"),
        ("isfinite", [value]) if is_float => test(value, "is_finite"),
        ("signbit", [value]) if is_float => test(value, "is_sign_negative"),
        _ if is_float => return None,
        ("abs" | "labs" | "llabs", [value]) => value.take().cast(ty).method("abs", []),
        ("min" | "max" | "umin" | "umax" | "llmin" | "llmax" | "ullmin" | "ullmax", [a, b]) => {
            Expr::library(&name[name.len() - 3..], [a.take().cast(ty), b.take().cast(ty)], ty, at)
        }
        ("popc" | "popcll" | "popcount", [value]) => count(value, "count_ones"),
        ("clz" | "clzll", [value]) => count(value, "leading_zeros"),
        ("brev" | "brevll", [value]) => value.take().method("reverse_bits", []),
        ("ffs" | "ffsll", [value]) => {
            let bits = value.ty.scalar()?.unsigned();
            Expr::new(Op::Helper("first_set"), [value.take().cast(bits).cast(Scalar::U64)], ty, at)
        }
        ("mul24", [_, _]) => Expr::new(Op::Helper("mul24"), args, ty, at),
        ("umul24", [_, _]) => Expr::new(Op::Helper("umul24"), args, ty, at),
        ("umul64hi", [_, _]) => Expr::new(Op::Helper("umul64hi"), args, ty, at),
        ("mulhi" | "umulhi", [a, b]) => {
            let wide = if ty.is_signed() { Scalar::I64 } else { Scalar::U64 };
            a.take().cast(wide).binary(Binary::Mul, b.take().cast(wide)).with(Binary::Shr, 32)
        }
        ("sad" | "usad", [a, b, sum]) => {
            Expr { ty: U32, ..a.take().method("abs_diff", [b.take()]) }
                .binary(Binary::Add, sum.take())
        }
        _ => return None,
    })
}
