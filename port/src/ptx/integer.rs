//! Arithmetic on integers.

use cuport_compiler::ir::BinaryOp::{Add, BitOr, Div, Eq, Gt, Lt, Mul, Rem, Shl, Shr, Sub};
use cuport_compiler::ir::Scalar::{self, Bool, I8, I16, I32, I64, U8, U16, U32, U64};
use cuport_compiler::ir::{Expr, Math, Stmt, UnaryOp};

use super::Result;
use super::machine::{Carry, Machine};
use super::parse::{Instruction, Ty};

pub const INTEGERS: &[Scalar] = &[I16, I32, I64, U16, U32, U64];

pub fn add(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ty = instruction.scalar(INTEGERS)?;
    let (target, [a, b]) = machine.sources(instruction, [ty; 2])?;
    let subtracts = instruction.name.starts_with("sub");
    let sum = if instruction.take("sat") {
        a.math(if subtracts { Math::SaturatingSub } else { Math::SaturatingAdd }, [b])
    } else {
        with_carry(machine, instruction, a, b, subtracts)?
    };
    machine.write(&target, sum)
}

/// `a + b` or `a - b`. It reads the carry if the name ends in `c`, and sets it under `.cc`.
fn with_carry(
    machine: &mut Machine<'_>,
    instruction: &mut Instruction,
    a: Expr,
    b: Expr,
    is_borrow: bool,
) -> Result<Expr> {
    let (op, ty) = (if is_borrow { Sub } else { Add }, a.scalar().unsigned());
    let mut terms = vec![b.convert(ty)];
    if instruction.name.ends_with('c') {
        let carry =
            machine.carry.as_ref().ok_or("nothing before it in this function sets the carry")?;
        if carry.is_borrow != is_borrow {
            return Err("its carry chain mixes sums and differences".into());
        }
        terms.push(carry.flag.clone().convert(ty));
    }
    let mut total = a.convert(ty);
    if !instruction.take("cc") {
        return Ok(terms.into_iter().fold(total, |total, term| total.binary(op, term)));
    }
    let mut wrapped = Expr::truth(false);
    total = machine.bind(total);
    for term in terms {
        let next = machine.bind(total.clone().binary(op, term));
        wrapped = wrapped.or(next.clone().binary(if is_borrow { Gt } else { Lt }, total));
        total = next;
    }
    let flag = match machine.carry.take() {
        Some(carry) => carry.flag,
        None => machine.variable("carry", Bool.into()),
    };
    machine.push(Stmt::Assign(flag.clone(), wrapped));
    *machine.carry = Some(Carry { flag, is_borrow });
    Ok(total)
}

pub fn multiply(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let is_24_bits = instruction.name.ends_with("24");
    let ty = instruction.scalar(if is_24_bits { &[I32, U32] } else { INTEGERS })?;
    let part =
        instruction.require(if is_24_bits { &["lo", "hi"] } else { &["lo", "hi", "wide"] })?;
    let wide = match ty {
        I16 => I32,
        U16 => U32,
        I32 => I64,
        U32 => U64,
        _ if part == "wide" => return Err("there is no wider type".into()),
        _ => ty,
    };
    let result = if part == "wide" { wide } else { ty };
    let (target, mut factors, added) = if instruction.name.starts_with("mad") {
        let (target, [a, b, c]) = machine.sources(instruction, [ty, ty, result])?;
        (target, [a, b], Some(c))
    } else {
        let (target, factors) = machine.sources(instruction, [ty; 2])?;
        (target, factors, None)
    };
    if is_24_bits {
        factors = factors.map(|factor| factor.with(Shl, 8).with(Shr, 8));
    }
    let [a, b] = factors;
    let product = match part {
        "hi" if is_24_bits || ty.size() == 2 => {
            a.convert(wide).binary(Mul, b.convert(wide)).with(Shr, 16).convert(ty)
        }
        "hi" => a.math(Math::MulHi, [b]),
        _ => a.convert(result).binary(Mul, b.convert(result)),
    };
    let value = match added {
        Some(added) => with_carry(machine, instruction, product, added, false)?,
        None => product,
    };
    machine.write(&target, value)
}

pub fn binary(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ty = instruction.scalar(INTEGERS)?;
    let (target, [a, b]) = machine.sources(instruction, [ty; 2])?;
    let value = match instruction.name.as_str() {
        "min" => a.math(Math::Min, [b]),
        "max" => a.math(Math::Max, [b]),
        name => {
            // PTX leaves these results open, but in the IR they must not arise.
            let mut is_open = b.clone().with(Eq, 0);
            if ty.is_signed() {
                is_open = is_open.or(a.clone().with(Eq, ty.limits().0).and(b.clone().with(Eq, -1)));
            }
            a.binary(if name == "div" { Div } else { Rem }, is_open.select(Expr::number(ty, 1), b))
        }
    };
    machine.write(&target, value)
}

pub fn unary(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let (target, [a]) = machine.sources(instruction, [instruction.scalar(&[I16, I32, I64])?])?;
    let value =
        if instruction.name == "abs" { a.math(Math::Abs, []) } else { a.unary(UnaryOp::Neg) };
    machine.write(&target, value)
}

pub fn distance(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let (target, [a, b, c]) = machine.sources(instruction, [instruction.scalar(INTEGERS)?; 3])?;
    let distance = a.clone().math(Math::Max, [b.clone()]).binary(Sub, a.math(Math::Min, [b]));
    machine.write(&target, c.binary(Add, distance))
}

pub fn dot(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let [Ty::Plain(first @ (I32 | U32)), Ty::Plain(second @ (I32 | U32))] = instruction.types()?
    else {
        return Err("its types are not supported".into());
    };
    let (target, sources) = machine.sources(instruction, [U32; 3])?;
    let (lanes, skipped) = match instruction.name.as_str() {
        "dp4a" => (4, 0),
        _ => (2, if instruction.require(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let lane = |word: &Expr, ty: Scalar, bits: i128, at: i128| {
        let lane = [[U8, I8], [U16, I16]][usize::from(bits == 16)][usize::from(ty.is_signed())];
        word.clone().with(Shr, bits * at).convert(lane).convert(U32)
    };
    let [a, b, c] = &sources;
    let sum = (0..lanes).fold(c.clone(), |sum, at| {
        sum.binary(
            Add,
            lane(a, first, 32 / lanes, at).binary(Mul, lane(b, second, 8, skipped + at)),
        )
    });
    let sum = machine.native_or(instruction, &sources, sum);
    machine.write(&target, sum)
}

/// Unsigned parts of one size as one number, with the first lowest.
pub fn joined(parts: impl IntoIterator<Item = Expr>, ty: Scalar) -> Expr {
    let placed = parts.into_iter().zip(0..).map(|(part, at)| match at * part.scalar().bits() {
        0 => part.convert(ty),
        shift => part.convert(ty).with(Shl, shift.into()),
    });
    placed.reduce(|low, high| low.binary(BitOr, high)).unwrap_or(Expr::number(ty, 0))
}
