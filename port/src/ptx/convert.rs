//! Copies, conversions, comparisons and choices.

use cuport_compiler::ir::BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne, Shr};
use cuport_compiler::ir::Scalar::{self, Bool, F32, F64, I32, U8, U16, U32};
use cuport_compiler::ir::{Expr, Math};

use super::Result;
use super::bits::combined;
use super::float::{flushed, narrowed, saturated, widened};
use super::integer::joined;
use super::machine::Machine;
use super::parse::{Instruction, Operand, Ty};

pub fn copy(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ([ty], [target, source]) = (instruction.types()?, instruction.operands()?);
    let ty = ty.storage();
    let part = |parts: &[Operand]| {
        let fits = |part: &Scalar| part.size() * parts.len() as u64 == ty.size();
        [U8, U16, U32].into_iter().find(fits).ok_or("its parts do not make up its type")
    };
    let value = match &source {
        Operand::Vector(parts) => {
            let part = part(parts)?;
            let parts = parts.iter().map(|operand| machine.read(operand, part));
            joined(parts.collect::<Result<Vec<_>>>()?, ty.unsigned())
        }
        _ if matches!(target, Operand::Vector(_)) => machine.read(&source, ty.unsigned())?,
        _ => machine.read(&source, ty)?,
    };
    let Operand::Vector(parts) = &target else { return machine.write(&target, value) };
    let (part, value) = (part(parts)?, machine.bind(value));
    parts.iter().zip(0..).try_for_each(|(target, at)| {
        machine.write(target, value.clone().with(Shr, i128::from(at * part.bits())).convert(part))
    })
}

pub fn convert(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let [to, from] = instruction.types()?;
    if let (Ty::Narrow { is_bfloat, is_pair: true }, Ty::Plain(F32)) = (to, from) {
        instruction.require(&["rn"])?;
        let (target, [high, low]) = machine.sources(instruction, [F32; 2])?;
        let lanes = [low, high].map(|lane| narrowed(machine, lane, is_bfloat));
        return machine.write(&target, joined(lanes, U32));
    }
    let (target, [mut value]) = machine.sources(instruction, [from.storage()])?;
    let flushes = instruction.take("ftz");
    match from {
        Ty::Narrow { is_bfloat, is_pair: false } => value = widened(value, is_bfloat),
        Ty::Narrow { .. } | Ty::Plain(Bool) => {
            return Err("its source type is not supported".into());
        }
        Ty::Plain(F32) if flushes => value = flushed(machine, value),
        Ty::Plain(_) => {}
    }
    let whole =
        if from.is_float() { instruction.take_one(&["rni", "rzi", "rmi", "rpi"]) } else { None };
    value = match whole {
        Some("rni") => value.math(Math::RoundTiesEven, []),
        Some("rzi") => value.math(Math::Trunc, []),
        Some("rmi") => value.math(Math::Floor, []),
        Some(_) => value.math(Math::Ceil, []),
        None => value,
    };
    let saturates = instruction.take("sat");
    let limited = |value| if saturates { saturated(value) } else { value };
    if to.is_float() {
        instruction.take("rn");
    }
    let value = match to {
        Ty::Plain(F32) if flushes => limited(flushed(machine, value.convert(F32))),
        Ty::Plain(ty @ (F32 | F64)) => limited(value.convert(ty)),
        Ty::Plain(ty) if ty.is_integer() && from.is_float() => to_integer(machine, value, ty),
        Ty::Plain(ty) if ty.is_integer() && saturates => clamped(value, ty),
        Ty::Plain(ty) if ty.is_integer() => value.convert(ty),
        // An integer that an `F32` would round is beyond the range of a half.
        Ty::Narrow { is_bfloat, is_pair: false }
            if value.scalar() == F32 || !is_bfloat && !from.is_float() =>
        {
            narrowed(machine, limited(value.convert(F32)), is_bfloat)
        }
        _ => return Err("this pair of types is not supported".into()),
    };
    machine.write(&target, value)
}

/// NaN gives 0, or the highest bit alone if either type has 64 bits.
fn to_integer(machine: &mut Machine<'_>, value: Expr, ty: Scalar) -> Expr {
    if value.scalar() != F64 && ty.size() < 8 {
        return value.convert(ty);
    }
    let value = machine.bind(value);
    value
        .clone()
        .math(Math::IsNan, [])
        .select(Expr::literal(ty, 1 << (ty.bits() - 1)), value.convert(ty))
}

fn clamped(value: Expr, ty: Scalar) -> Expr {
    let own = value.scalar();
    let least = Expr::number(own, ty.limits().0.max(own.limits().0));
    let most = Expr::number(own, ty.limits().1.min(own.limits().1));
    value.math(Math::Max, [least]).math(Math::Min, [most]).convert(ty)
}

pub fn compare(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let (result, ty) = match (instruction.name.as_str(), &instruction.types[..]) {
        ("setp", &[Ty::Plain(ty)]) if ty != Bool => (Bool, ty),
        ("set", &[Ty::Plain(result @ (U32 | I32 | F32)), Ty::Plain(ty)]) if ty != Bool => {
            (result, ty)
        }
        _ => return Err("its types are not supported".into()),
    };
    let (target, mut sides, joining) = match instruction.take_one(&["and", "or", "xor"]) {
        Some(op) => {
            let (target, [a, b, c]) = machine.sources(instruction, [ty, ty, Bool])?;
            (target, [a, b], Some((op, machine.bind(c))))
        }
        None => {
            machine.sources(instruction, [ty; 2]).map(|(target, sides)| (target, sides, None))?
        }
    };
    if ty == F32 && instruction.take("ftz") {
        sides = sides.map(|side| flushed(machine, side));
    }
    let holds = machine.bind(relation(instruction, sides)?);
    let (first, second) = match target {
        Operand::Both(first, second) => (*first, Some((*second, holds.clone().negated()))),
        _ => (target, None),
    };
    [(first, holds)].into_iter().chain(second).try_for_each(|(target, mut holds)| {
        if let Some((op, other)) = &joining {
            holds = combined(op, holds, other.clone());
        }
        let truth = Expr::number(result, if result == F32 { 1 } else { -1 });
        machine.write(
            &target,
            if result == Bool { holds } else { holds.select(truth, Expr::number(result, 0)) },
        )
    })
}

fn relation(instruction: &mut Instruction, [a, b]: [Expr; 2]) -> Result<Expr> {
    let ty = a.scalar();
    let choices: &[&str] = match ty.is_float() {
        true => &[
            "eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num",
            "nan",
        ],
        false if ty.is_signed() => &["eq", "ne", "lt", "le", "gt", "ge"],
        false => &["eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"],
    };
    let is = |op| a.clone().binary(op, b.clone());
    let has_nan = || a.clone().math(Math::IsNan, []).or(b.clone().math(Math::IsNan, []));
    Ok(match instruction.require(choices)? {
        "eq" => is(Eq),
        "ne" if ty.is_float() => is(Lt).or(is(Gt)),
        "ne" | "neu" => is(Ne),
        "lt" | "lo" => is(Lt),
        "le" | "ls" => is(Le),
        "gt" | "hi" => is(Gt),
        "ge" | "hs" => is(Ge),
        "equ" => is(Eq).or(has_nan()),
        "ltu" => is(Ge).negated(),
        "leu" => is(Gt).negated(),
        "gtu" => is(Le).negated(),
        "geu" => is(Lt).negated(),
        "nan" => has_nan(),
        _ => has_nan().negated(),
    })
}

pub fn select(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let (ty, chooser) = match (instruction.name.as_str(), &instruction.types[..]) {
        ("selp", &[ty]) => (ty.storage(), Bool),
        ("slct", &[ty, Ty::Plain(chooser @ (I32 | F32))]) => (ty.storage(), chooser),
        _ => return Err("its types are not supported".into()),
    };
    let (target, [a, b, mut c]) = machine.sources(instruction, [ty, ty, chooser])?;
    if chooser == F32 && instruction.take("ftz") {
        c = flushed(machine, c);
    }
    machine.write(&target, if chooser == Bool { c } else { c.with(Ge, 0) }.select(a, b))
}
