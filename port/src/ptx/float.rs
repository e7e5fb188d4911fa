//! Arithmetic on floats. Those of 16 bits are computed in `F32`, and rounded again.

use cuport_compiler::ir::BinaryOp::{Add, BitAnd, Div, Eq, Gt, Lt, Mul, Ne, Shl, Shr, Sub};
use cuport_compiler::ir::Scalar::{F16, F32, U16, U32};
use cuport_compiler::ir::{Expr, Math, UnaryOp};

use super::Result;
use super::integer::joined;
use super::machine::Machine;
use super::parse::{Instruction, Ty};

/// The value of a 16-bit float's bits.
pub fn widened(bits: Expr, is_bfloat: bool) -> Expr {
    match is_bfloat {
        true => bits.convert(U32).with(Shl, 16).bitcast(F32),
        false => bits.bitcast(F16).convert(F32),
    }
}

/// The bits of the nearest 16-bit float.
pub fn narrowed(machine: &mut Machine<'_>, value: Expr, is_bfloat: bool) -> Expr {
    let value = machine.bind(value);
    let rounded = if is_bfloat {
        let bits = value.clone().bitcast(U32);
        let last = bits.clone().with(Shr, 16).with(BitAnd, 1);
        bits.with(Add, 0x7fff).binary(Add, last).with(Shr, 16).convert(U16)
    } else {
        value.clone().convert(F16).bitcast(U16)
    };
    value.math(Math::IsNan, []).select(Expr::number(U16, 0x7fff), rounded)
}

/// Makes a denormal zero.
pub fn flushed(machine: &mut Machine<'_>, value: Expr) -> Expr {
    let (ty, value) = (value.scalar(), machine.bind(value));
    let least = Expr::literal(ty, if ty == F32 { 1 << 23 } else { 1 << 52 });
    let zero = Expr::number(ty, 0).math(Math::Copysign, [value.clone()]);
    value.clone().math(Math::Abs, []).binary(Lt, least).select(zero, value)
}

/// Limits a number to between 0 and 1. NaN gives 0.
pub fn saturated(value: Expr) -> Expr {
    let ty = value.scalar();
    value.math(Math::Max, [Expr::number(ty, 0)]).math(Math::Min, [Expr::number(ty, 1)])
}

pub fn arithmetic(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let [ty] = instruction.types()?;
    let (target, rest) = instruction.operands.split_first().ok_or("it has no operands")?;
    let sources = rest.iter().map(|operand| machine.read(operand, ty.storage()));
    let (target, sources) = (target.clone(), sources.collect::<Result<Vec<_>>>()?);
    let is_approximate =
        instruction.take_one(&["rn", "approx", "full"]).is_some_and(|how| how != "rn");
    let (saturates, spreads_nan) = (instruction.take("sat"), instruction.take("NaN"));
    // `ex2.approx.ftz.bf16` has the range of an `F32`, and a half has a range of its own.
    let is_half = matches!(ty, Ty::Narrow { is_bfloat: false, .. });
    let flushes = !is_half && instruction.take("ftz");

    let compute = |machine: &mut Machine<'_>, mut inputs: Vec<Expr>| -> Result<Expr> {
        if flushes {
            inputs = inputs.into_iter().map(|input| flushed(machine, input)).collect();
        }
        let mut value = match (instruction.name.as_str(), &inputs[..], ty) {
            ("fma", [a, b, c], Ty::Narrow { .. }) => sticky_fma(machine, a, b, c),
            (name, ..) => operation(name, &inputs)?,
        };
        if spreads_nan {
            for input in inputs {
                value = input.clone().math(Math::IsNan, []).select(input, value);
            }
        }
        let value = if flushes { flushed(machine, value) } else { value };
        Ok(if saturates { saturated(value) } else { value })
    };
    let value = match ty {
        Ty::Plain(_) => compute(machine, sources.clone())?,
        Ty::Narrow { is_bfloat, is_pair } => {
            let mut lanes = Vec::new();
            for at in 0..=i128::from(is_pair) {
                let lane =
                    |word: &Expr| widened(word.clone().with(Shr, 16 * at).convert(U16), is_bfloat);
                let value = compute(machine, sources.iter().map(lane).collect())?;
                lanes.push(narrowed(machine, value, is_bfloat));
            }
            joined(lanes, ty.storage())
        }
    };
    // What only later GPUs have must not be asked of NVIDIA's compilers.
    let is_everywhere = match instruction.name.as_str() {
        "add" | "sub" | "mul" | "fma" => is_half,
        "tanh" => false,
        _ => is_approximate && matches!(ty, Ty::Plain(_)),
    };
    let value = if is_everywhere { machine.native_or(instruction, &sources, value) } else { value };
    machine.write(&target, value)
}

fn operation(name: &str, inputs: &[Expr]) -> Result<Expr> {
    let Some((a, rest)) = inputs.split_first() else { return Err("it has no sources".into()) };
    let a = a.clone();
    let function = match (name, rest) {
        ("add", [b]) => return Ok(a.binary(Add, b.clone())),
        ("sub", [b]) => return Ok(a.binary(Sub, b.clone())),
        ("mul", [b]) => return Ok(a.binary(Mul, b.clone())),
        ("div", [b]) => return Ok(a.binary(Div, b.clone())),
        ("copysign", [b]) => return Ok(b.clone().math(Math::Copysign, [a])),
        ("rcp", []) => return Ok(Expr::number(a.scalar(), 1).binary(Div, a)),
        ("neg", []) => return Ok(a.unary(UnaryOp::Neg)),
        ("fma" | "mad", [_, _]) => Math::MulAdd,
        ("min", [_]) => Math::Min,
        ("max", [_]) => Math::Max,
        ("abs", []) => Math::Abs,
        ("sqrt", []) => Math::Sqrt,
        ("rsqrt", []) => Math::Rsqrt,
        ("ex2", []) => Math::Exp2,
        ("lg2", []) => Math::Log2,
        ("sin", []) => Math::Sin,
        ("cos", []) => Math::Cos,
        ("tanh", []) => Math::Tanh,
        _ => return Err(format!("it does not take {} sources", inputs.len())),
    };
    Ok(a.math(function, rest.to_vec()))
}

/// `a * b + c` for 16-bit floats. An inexact result is made odd, so that a second rounding is right.
fn sticky_fma(machine: &mut Machine<'_>, a: &Expr, b: &Expr, c: &Expr) -> Expr {
    let less = |a: &Expr, b: &Expr| a.clone().binary(Sub, b.clone());
    let product = machine.bind(a.clone().binary(Mul, b.clone()));
    let sum = machine.bind(a.clone().math(Math::MulAdd, [b.clone(), c.clone()]));
    let added = machine.bind(less(&sum, &product));
    let error = machine.bind(less(&product, &less(&sum, &added)).binary(Add, less(c, &added)));
    let bits = machine.bind(sum.clone().bitcast(U32));
    let is_inexact = error.clone().math(Math::IsFinite, []).and(error.clone().with(Ne, 0));
    let grows = error.with(Gt, 0).binary(Eq, sum.with(Gt, 0));
    let odd = grows.select(bits.clone().with(Add, 1), bits.clone().with(Sub, 1));
    is_inexact.and(bits.clone().with(BitAnd, 1).with(Eq, 0)).select(odd, bits).bitcast(F32)
}
