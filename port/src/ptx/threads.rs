//! A thread's place, and what threads do together.

use cuport_compiler::ir::BinaryOp::{
    Add, BitAnd, BitOr, BitXor, Div, Eq, Ge, Le, Ne, Rem, Shl, Shr, Sub,
};
use cuport_compiler::ir::Scalar::{Bool, I32, U32};
use cuport_compiler::ir::{Builtin, Expr, ExprKind, Stmt, Type, UnaryOp, WarpOp};

use super::Result;
use super::machine::Machine;
use super::parse::{Instruction, Operand};

fn lane() -> Expr {
    Expr::builtin(Builtin::ThreadRank).convert(U32).with(Rem, 32)
}

pub fn special_register(name: &str) -> Option<Expr> {
    if let Some((vector, axis)) = name.split_once('.') {
        let axis = ["x", "y", "z"].iter().position(|own| *own == axis)?;
        let builtin = match vector {
            "%tid" => Builtin::ThreadIdx(axis),
            "%ntid" => Builtin::BlockDim(axis),
            "%ctaid" => Builtin::BlockIdx(axis),
            "%nctaid" => Builtin::GridDim(axis),
            _ => return None,
        };
        return Some(Expr::builtin(builtin).convert(U32));
    }
    let from_lane = |bits| Expr::number(U32, bits).binary(Shl, lane());
    Some(match name {
        "WARP_SZ" => Expr::number(U32, 32),
        "%laneid" => lane(),
        "%warpid" => Expr::builtin(Builtin::ThreadRank).convert(U32).with(Div, 32),
        "%lanemask_eq" => from_lane(1),
        "%lanemask_ge" => from_lane(-1),
        "%lanemask_gt" => from_lane(-2),
        "%lanemask_lt" => from_lane(1).with(Sub, 1),
        "%lanemask_le" => from_lane(2).with(Sub, 1),
        _ => return None,
    })
}

fn collective(machine: &mut Machine<'_>, op: WarpOp, args: Vec<Expr>) -> Expr {
    machine.bind(Expr::new(ExprKind::Warp(op, args), U32))
}

fn active_lanes(machine: &mut Machine<'_>) -> Expr {
    match machine.is_native {
        true => machine.native_effect("activemask.b32 %0;", U32.into(), Vec::new()),
        false => collective(machine, WarpOp::Ballot, vec![Expr::truth(true)]),
    }
}

/// Takes the mask, which is the last operand of a `.sync` form.
fn take_mask(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result<Expr> {
    if instruction.take("sync") {
        return machine.read(&instruction.operands.pop().ok_or("it has no mask")?, U32);
    }
    Ok(if machine.is_native { active_lanes(machine) } else { Expr::number(U32, -1) })
}

fn ballot(machine: &mut Machine<'_>, holds: Expr, mask: &Expr) -> Expr {
    if !machine.is_native {
        return collective(machine, WarpOp::Ballot, vec![holds]).binary(BitAnd, mask.clone());
    }
    let text = "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }";
    machine.native_effect(text, U32.into(), vec![holds.convert(U32), mask.clone()])
}

pub fn vote(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    if instruction.name == "activemask" {
        let ([target], lanes) = (instruction.operands()?, active_lanes(machine));
        return machine.write(&target, lanes);
    }
    let mask = take_mask(machine, instruction)?;
    let (target, [holds]) = machine.sources(instruction, [Bool])?;
    let mut lanes = |holds: &Expr| ballot(machine, holds.clone(), &mask);
    let fails = holds.clone().negated();
    let value = match instruction.require(&["ballot", "any", "all", "uni"])? {
        "ballot" => lanes(&holds),
        "any" => lanes(&holds).with(Ne, 0),
        "all" => lanes(&fails).with(Eq, 0),
        _ => lanes(&holds).with(Eq, 0).or(lanes(&fails).with(Eq, 0)),
    };
    machine.write(&target, value)
}

pub fn shuffle(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    let mask = take_mask(machine, instruction)?;
    let mode = instruction.require(&["up", "down", "bfly", "idx"])?;
    let (target, [value, by, control]) =
        machine.sources(instruction, [instruction.scalar(&[U32])?; 3])?;

    // The control word holds the bits that a segment's lanes share, and the last lane to read.
    let five_bits = |word: Expr| word.with(BitAnd, 31).convert(I32);
    let (own, step) = (lane().convert(I32), five_bits(by.clone()));
    let segment = five_bits(control.clone().with(Shr, 8));
    let within = |low: Expr| {
        let low = low.binary(BitAnd, segment.clone().unary(UnaryOp::Not));
        own.clone().binary(BitAnd, segment.clone()).binary(BitOr, low)
    };
    let source = machine.bind(match mode {
        "up" => own.clone().binary(Sub, step),
        "down" => own.clone().binary(Add, step),
        "bfly" => own.clone().binary(BitXor, step),
        _ => within(step),
    });
    let bound = within(five_bits(control.clone()));
    let is_inside = machine.bind(source.clone().binary(if mode == "up" { Ge } else { Le }, bound));

    let got = if machine.is_native {
        let text = format!("shfl.sync.{mode}.b32 %0, %1, %2, %3, %4;");
        machine.native_effect(&text, U32.into(), vec![value, by, control, mask])
    } else {
        let source = is_inside.clone().select(source, own).convert(U32);
        collective(machine, WarpOp::Shuffle, vec![Expr::truth(true), value, source])
    };
    let Operand::Both(target, flag) = target else { return machine.write(&target, got) };
    machine.write(&target, got)?;
    machine.write(&flag, is_inside)
}

pub fn barrier(machine: &mut Machine<'_>, instruction: &mut Instruction) -> Result {
    instruction.require(&["sync"])?;
    let [operand] = instruction.operands().map_err(|_| "it waits for a part of the block")?;
    let operand = machine.read(&operand, U32)?;
    if !instruction.take("warp") {
        instruction.take("cta");
        instruction.take("aligned");
        machine.push(Stmt::BARRIER);
    } else if machine.is_native {
        machine.native_effect("bar.warp.sync %0;", Type::Void, vec![operand]);
    } else {
        collective(machine, WarpOp::Sync, vec![Expr::truth(true)]);
    }
    Ok(())
}

pub fn trap(machine: &mut Machine<'_>, _: &mut Instruction) -> Result {
    let stmt = (machine.trap)();
    machine.push(stmt);
    Ok(())
}
