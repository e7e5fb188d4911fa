//! Arithmetic on the value of `f++` or `f--`, where `f` is a narrow unsigned bit-field.
//!
//! nvcc promotes that value to `int`, and clang leaves it unsigned. clang's output does not tell this
//! from arithmetic that the source makes unsigned, so it cannot be corrected. The two agree while no
//! operand is negative, and the kernel checks that wherever the sign counts.

use std::collections::{HashMap, HashSet};

use cuport_compiler::ir::BinaryOp;

use super::Step;
use super::arithmetic::signed;
use super::function::Builder;
use crate::llvm::{Body, Instruction, Op, Operand, Ty};

const MESSAGE: &str = "this computes with a negative number and the value of `++` or `--` on an unsigned \
    bit-field, which nvcc may take for an `int`; give that value to a variable first";

/// Puts an [`Op::ExpectNoSign`] before each instruction that could tell the two apart.
pub fn guard(body: &mut Body) {
    let fields = stepped_fields(body);
    if fields.is_empty() {
        return;
    }
    let mut promoted = fields.clone();
    for block in &mut body.blocks {
        for own in std::mem::take(&mut block.instructions) {
            let (operands, reads_sign, passes_on) = match &own.op {
                Op::Arithmetic { name, is_loose: false } if !is_step(&body.names, &own) => {
                    let count = if ["shl", "lshr"].contains(&&**name) { 1 } else { 2 };
                    let is_signed = ["sdiv", "srem", "ashr"].contains(&&**name);
                    (count, ["udiv", "urem", "lshr"].contains(&&**name), !is_signed)
                }
                Op::Compare(predicate) => (2, predicate.starts_with('u'), false),
                Op::Cast(name) => (1, ["zext", "uitofp"].contains(&&**name), false),
                Op::Select | Op::Phi(_) => (own.args.len(), false, true),
                _ => (0, false, false),
            };
            let operands = own.args.iter().take(operands);
            if operands.clone().filter_map(Operand::register).any(|it| promoted.contains(&it)) {
                promoted.extend(own.result.filter(|_| passes_on));
                let may_be_negative = |arg: &&Operand| match arg.register() {
                    Some(register) => !fields.contains(&register),
                    None => arg.signed().is_none_or(|number| number < 0),
                };
                let checks = operands.filter(|_| reads_sign).filter(may_be_negative);
                block.instructions.extend(checks.map(|arg| Instruction {
                    result: None,
                    ty: Ty::Void,
                    op: Op::ExpectNoSign,
                    args: vec![arg.clone()],
                    align: 0,
                    location: own.location,
                }));
            }
            block.instructions.push(own);
        }
    }
}

/// The name that clang gave a register, without the number that sets it apart.
fn stem(names: &[String], register: Option<usize>) -> &str {
    register.map_or("", |own| names[own].trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// Whether it is the addition in `++` or `--` on an unsigned bit-field.
fn is_step(names: &[String], own: &Instruction) -> bool {
    matches!(own.op, Op::Arithmetic { is_loose: false, .. })
        && ["inc", "dec"].contains(&stem(names, own.result))
        && stem(names, own.args[0].register()).starts_with("bf.")
}

/// The registers that hold a field which fits an `int`, as it was before a step.
fn stepped_fields(body: &Body) -> HashSet<usize> {
    let (mut widths, mut fields) = (HashMap::new(), HashSet::new());
    for own in body.instructions() {
        let Ty::Int(bits) = own.ty else { continue };
        let source = own.args.first().and_then(Operand::register);
        let width = source.and_then(|it| widths.get(&it)).copied().unwrap_or(bits);
        let constant = own.args.get(1).and_then(Operand::bits).unwrap_or(0);
        let width = match stem(&body.names, own.result) {
            "bf.load" => bits,
            "bf.lshr" => width.saturating_sub(constant as u32),
            "bf.clear" => constant.count_ones(),
            "bf.cast" => width,
            _ => {
                let is_narrow = bits >= 32 && width < 32;
                fields.extend(source.filter(|_| is_narrow && is_step(&body.names, own)));
                continue;
            }
        };
        widths.extend(own.result.map(|result| (result, width)));
    }
    fields
}

impl Builder<'_, '_> {
    pub fn expect_no_sign(&mut self, operand: &Operand) -> Step<()> {
        let holds = signed(self.number(operand)?).with(BinaryOp::Ge, 0);
        let check = self.check(holds, MESSAGE);
        self.out.push(check);
        Ok(())
    }
}
