//! Logic, shifts and bit fields.

use cuport_compiler::ir::BinaryOp::{BitAnd, BitOr, BitXor, Eq, Mul, Ne, Shl, Shr, Sub};
use cuport_compiler::ir::Scalar::{Bool, I8, I32, I64, U8, U16, U32, U64};
use cuport_compiler::ir::{Expr, Math, UnaryOp};

use super::Result;
use super::integer::{INTEGERS, joined};
use super::machine::Machine;
use super::parse::Instruction;

fn not(value: Expr) -> Expr {
    value.unary(UnaryOp::Not)
}

pub fn logic(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ty = instruction.scalar(&[Bool, U16, U32, U64])?;
    let name = instruction.name.as_str();
    if name.ends_with("not") {
        let (target, [a]) = machine.sources(instruction, [ty])?;
        return machine
            .write(&target, if name == "not" { not(a) } else { a.with(Eq, 0).convert(ty) });
    }
    let (target, [a, b]) = machine.sources(instruction, [ty; 2])?;
    machine.write(&target, combined(name, a, b))
}

/// `and`, `or` or `xor`, of bits or of predicates.
pub fn combined(name: &str, a: Expr, b: Expr) -> Expr {
    match (name, a.scalar() == Bool) {
        ("and", true) => a.and(b),
        ("or", true) => a.or(b),
        (_, true) => a.binary(Ne, b),
        ("and", false) => a.binary(BitAnd, b),
        ("or", false) => a.binary(BitOr, b),
        (_, false) => a.binary(BitXor, b),
    }
}

pub fn lookup(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let (target, sources) = machine.sources(instruction, [instruction.scalar(&[U32])?; 4])?;
    let table = sources[3].as_integer().ok_or("its table is not a constant")?;
    let value = machine.native_or(instruction, &sources, from_table(table & 0xff, &sources[..3]));
    machine.write(&target, value)
}

/// The function with this truth table, in which the first input is the highest bit of a row's number.
fn from_table(table: i128, inputs: &[Expr]) -> Expr {
    let Some((first, rest)) = inputs.split_first() else { return Expr::number(U32, -table) };
    let rows = 1 << rest.len();
    let all = (1 << rows) - 1;
    let (clear, set, first) = (table & all, table >> rows, first.clone());
    let both = |input: Expr, table| match table == all {
        true => input,
        false => input.binary(BitAnd, from_table(table, rest)),
    };
    match (clear, set) {
        _ if clear == set => from_table(set, rest),
        (0, _) => both(first, set),
        (_, 0) => both(not(first), clear),
        _ if clear ^ set == all => first.binary(BitXor, from_table(clear, rest)),
        _ => both(first.clone(), set).binary(BitOr, both(not(first), clear)),
    }
}

pub fn shift(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ty = instruction.scalar(INTEGERS)?;
    let (target, [a, count]) = machine.sources(instruction, [ty, U32])?;
    let (plain, clamping) = if instruction.name == "shl" {
        (Shl, Math::UnboundedShl)
    } else {
        (Shr, Math::UnboundedShr)
    };
    let is_short = count.as_integer().is_some_and(|count| count < ty.bits().into());
    machine
        .write(&target, if is_short { a.binary(plain, count) } else { a.math(clamping, [count]) })
}

pub fn funnel(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let (target, sources) = machine.sources(instruction, [instruction.scalar(&[U32])?; 3])?;
    let [low, high, count] = sources.clone();
    let count = match instruction.require(&["wrap", "clamp"])? {
        "wrap" => count.with(BitAnd, 31),
        _ => count.math(Math::Min, [Expr::number(U32, 32)]),
    };
    let both = joined([low, high], U64);
    let moved = match instruction.require(&["l", "r"])? {
        "l" => both.binary(Shl, count).with(Shr, 32),
        _ => both.binary(Shr, count),
    };
    let value = machine.native_or(instruction, &sources, moved.convert(U32));
    machine.write(&target, value)
}

pub fn count(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ty = instruction.scalar(&[I32, I64, U32, U64])?;
    let (target, [a]) = machine.sources(instruction, [ty])?;
    let value = match instruction.name.as_str() {
        "popc" => a.math(Math::CountOnes, []),
        "clz" => a.math(Math::LeadingZeros, []),
        "brev" => a.math(Math::ReverseBits, []),
        _ => {
            // In a negative number it finds the highest zero.
            let top = i128::from(ty.bits() - 1);
            let a = if ty.is_signed() { a.clone().binary(BitXor, a.with(Shr, top)) } else { a };
            let zeros = a.clone().math(Math::LeadingZeros, []);
            match instruction.take("shiftamt") {
                true => a.with(Eq, 0).select(Expr::number(U32, -1), zeros),
                false => Expr::number(U32, top).binary(Sub, zeros),
            }
        }
    };
    machine.write(&target, value)
}

pub fn field(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ty = instruction.scalar(&[I32, I64, U32, U64])?;
    let left = |value: Expr, count: &Expr| value.math(Math::UnboundedShl, [count.clone()]);
    let right = |value: Expr, count: &Expr| value.math(Math::UnboundedShr, [count.clone()]);
    let byte = |value: &Expr| value.clone().convert(U8).convert(U32);
    if instruction.name == "bfe" {
        let (target, sources) = machine.sources(instruction, [ty, U32, U32])?;
        let [a, start, length] = &sources;
        let unused = Expr::number(U32, ty.bits().into()).math(Math::SaturatingSub, [byte(length)]);
        let value = right(left(right(a.clone(), &byte(start)), &unused), &unused);
        let value = machine.native_or(instruction, &sources, value);
        return machine.write(&target, value);
    }
    let (target, sources) = machine.sources(instruction, [ty, ty, U32, U32])?;
    let [inserted, base, start, length] = &sources;
    let mask = left(not(left(Expr::number(ty, -1), &byte(length))), &byte(start));
    let changed =
        left(inserted.clone(), &byte(start)).binary(BitXor, base.clone()).binary(BitAnd, mask);
    let value = machine.native_or(instruction, &sources, changed.binary(BitXor, base.clone()));
    machine.write(&target, value)
}

pub fn permute(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let (target, sources) = machine.sources(instruction, [instruction.scalar(&[U32])?; 3])?;
    let [low, high, selector] = &sources;
    let both = joined([low.clone(), high.clone()], U64);
    // The fourth bit of a selector asks for copies of the byte's sign.
    let sign = |byte: Expr| byte.convert(I8).with(Shr, 7).convert(U8);
    let bytes = (0..4).map(|at| match selector.as_integer().map(|selector| selector >> (4 * at)) {
        Some(own) => {
            let byte = both.clone().with(Shr, 8 * (own & 7)).convert(U8);
            if own & 8 == 0 { byte } else { sign(byte) }
        }
        None => {
            let own = selector.clone().with(Shr, 4 * at);
            let byte =
                both.clone().binary(Shr, own.clone().with(BitAnd, 7).with(Mul, 8)).convert(U8);
            own.with(BitAnd, 8).with(Eq, 0).select(byte.clone(), sign(byte))
        }
    });
    let value = machine.native_or(instruction, &sources, joined(bytes, U32));
    machine.write(&target, value)
}
