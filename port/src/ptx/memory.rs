//! Loads, stores, atomics and fences.

use std::sync::Arc;

use cuport_compiler::ir::Scalar::{Bool, F32, F64, I32, I64, U8, U32, U64};
use cuport_compiler::ir::{AtomicOp, Expr, ExprKind, Pointer, Space, Stmt, Type};

use super::Result;
use super::machine::Machine;
use super::parse::{Instruction, Operand};

const SCOPES: &[&str] = &["cta", "cluster", "gpu", "gl", "sys"];

/// What `[base + offset]` points to. The pointer's own space is inferred, as for any other.
fn pointer(
    machine: &mut Machine<'_>,
    instruction: &mut Instruction,
    address: &Operand,
    pointee: Type,
    volatile: bool,
) -> Result<Expr> {
    instruction.take_one(&["global", "shared", "shared::cta", "local", "const"]);
    instruction.modifiers.retain(|hint| !hint.starts_with("L1::") && !hint.starts_with("L2::"));
    let Operand::Address(base, offset) = address else { return Err("it has no address".into()) };
    let mut base = machine.register(base)?;
    if base.ty.size() != 8 || base.scalar().is_float() {
        return Err("its address is not a 64-bit pointer".into());
    }
    let offset = machine.read(offset, I64)?;
    if offset.as_integer() != Some(0) {
        base = base.bitcast(Type::from(U8).pointer(Space::Unknown, true)).offset(offset);
    }
    let to = Pointer { pointee, space: Space::Unknown, writable: true, volatile };
    Ok(base.bitcast(Type::Pointer(Arc::new(to))))
}

fn order(machine: &mut Machine<'_>, scope: Option<&str>) {
    if !machine.is_native {
        return machine.push(Stmt::Fence);
    }
    let level = scope.filter(|scope| ["cta", "sys"].contains(scope)).unwrap_or("gl");
    machine.native_effect(&format!("membar.{level};"), Type::Void, Vec::new());
}

pub fn access(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ([ty], [first, second]) = (instruction.types()?, instruction.operands()?);
    let (ty, stores) = (ty.storage(), instruction.name == "st");
    let (address, data) = if stores { (first, second) } else { (second, first) };
    let lanes = match data {
        Operand::Vector(lanes) => lanes,
        one => vec![one],
    };
    let count =
        instruction.take_one(&["v2", "v4"]).map_or(1, |width| if width == "v2" { 2 } else { 4 });
    if lanes.len() != usize::from(count) || ty == Bool {
        return Err("its data do not match its type".into());
    }
    // Those that pass the nearest cache are how programs see other blocks' writes.
    let cache = instruction.take_one(&["ca", "cg", "cs", "lu", "cv", "wb", "wt"]);
    let strength =
        instruction.take_one(&["volatile", "relaxed", if stores { "release" } else { "acquire" }]);
    let is_cached = instruction.take_one(&["nc", "weak"]) == Some("nc");
    let volatile = strength.is_some() || !is_cached && matches!(cache, Some("cg" | "cv" | "wt"));
    let scope = instruction.take_one(SCOPES);

    let is_whole = count > 1 && !volatile;
    let pointee = if is_whole { Type::Vector(ty, count) } else { ty.into() };
    let pointer = pointer(machine, instruction, &address, pointee.clone(), volatile)?;
    let pointer = machine.bind(pointer);
    let element = |at: usize| pointer.clone().offset(Expr::number(I32, at as i128)).pointee();
    if strength == Some("release") {
        order(machine, scope);
    }
    if stores {
        let values = lanes.iter().map(|lane| machine.read(lane, ty));
        let mut values = values.collect::<Result<Vec<_>>>()?;
        if is_whole {
            values = vec![Expr::new(ExprKind::Construct(values), pointee)];
        }
        for (at, value) in values.into_iter().enumerate() {
            machine.push(Stmt::Assign(element(at), value));
        }
    } else {
        let whole = is_whole.then(|| machine.bind(element(0)));
        for (at, lane) in lanes.iter().enumerate() {
            machine
                .write(lane, whole.clone().map_or_else(|| element(at), |whole| whole.member(at)))?;
        }
    }
    if strength == Some("acquire") {
        order(machine, scope);
    }
    Ok(())
}

pub fn atomic(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let ty = instruction.scalar(&[I32, I64, U32, U64, F32, F64])?;
    let on_integers = &["add", "min", "max", "and", "or", "xor", "exch", "cas"];
    let op = match instruction.require(if ty.is_float() { &["add"] } else { on_integers })? {
        "add" => AtomicOp::Add,
        "min" => AtomicOp::Min,
        "max" => AtomicOp::Max,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "exch" => AtomicOp::Swap,
        _ => AtomicOp::CompareAndSwap,
    };
    let operands = instruction.operands.clone();
    let (target, address, values) = match (instruction.name.as_str(), &operands[..]) {
        ("atom", [target, address, values @ ..]) => (Some(target), address, values),
        ("red", [address, values @ ..]) => (None, address, values),
        _ => return Err("it has too few operands".into()),
    };
    if values.len() != 1 + usize::from(op == AtomicOp::CompareAndSwap) {
        return Err("it has the wrong number of operands".into());
    }
    let strength = instruction.take_one(&["relaxed", "acquire", "release", "acq_rel"]);
    let scope = instruction.take_one(SCOPES);
    let mut args = vec![pointer(machine, instruction, address, ty.into(), false)?];
    for value in values {
        args.push(machine.read(value, ty)?);
    }
    if matches!(strength, Some("release" | "acq_rel")) {
        order(machine, scope);
    }
    let old = machine.bind(Expr::new(ExprKind::Atomic(op, args), ty));
    if matches!(strength, Some("acquire" | "acq_rel")) {
        order(machine, scope);
    }
    target.map_or(Ok(()), |target| machine.write(target, old))
}

/// A global address is the same as its generic one.
pub fn address(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    instruction.take("to");
    instruction.require(&["global"])?;
    let (target, [address]) = machine.sources(instruction, [instruction.scalar(&[U64])?])?;
    machine.write(&target, address)
}

pub fn fence(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let [] = instruction.operands()?;
    instruction.take_one(&["sc", "acq_rel", "acquire", "release"]);
    order(machine, instruction.take_one(SCOPES));
    Ok(())
}

pub fn hint(_: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    instruction.modifiers.clear();
    Ok(())
}
