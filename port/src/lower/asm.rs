//! Inline PTX: the headers' own, which stays as it is, and the user's, which is translated.

use std::sync::Arc;

use cuport_compiler::ir::{Expr, ExprKind, Ptx, Scalar, Stmt, Type};

use super::arithmetic::recast;
use super::function::Builder;
use super::types::scalar_of;
use super::value::{Value, bits_of};
use super::{Refusal, Step, refuse};
use crate::llvm::{Instruction, Ty};
use crate::ptx::Hardware;
use crate::{Code, ptx};

/// What the headers' PTX starts with.
const NATIVE: &str = "/*native*/";

impl Builder<'_, '_> {
    pub fn asm(
        &mut self,
        call: &Instruction,
        text: &str,
        constraints: &str,
        has_effects: bool,
    ) -> Step<Option<Value>> {
        let mut orders_memory = constraints.contains("~{memory}");
        let constraints: Vec<&str> =
            constraints.split(',').filter(|own| !own.is_empty() && !own.starts_with('~')).collect();
        let results: Vec<&Ty> = match &call.ty {
            Ty::Void => Vec::new(),
            Ty::Struct(record) => record.fields.iter().map(|(ty, _)| ty).collect(),
            ty => vec![ty],
        };
        let is_scalar = |ty: &&Ty| scalar_of(ty).is_some() || **ty == Ty::Ptr;
        if constraints.len() != results.len() + call.args.len()
            || constraints.iter().any(|own| own.contains('*'))
            || !results
                .iter()
                .copied()
                .chain(call.args.iter().map(|arg| &arg.ty))
                .all(|ty| is_scalar(&ty))
        {
            return refuse(
                Code::InlinePtx,
                "an operand of this `asm` is not a number in a register",
            );
        }
        let (inputs, ty) =
            (self.operands(&call.args)?, self.lowerer.types.guess(self.unit, &call.ty));
        let stored =
            if results.is_empty() { Type::Void } else { self.lowerer.types.stored(ty).clone() };
        let is_nvidia = self.lowerer.flavor.is_nvidia();
        let result = |this: &mut Self, expr: Expr| {
            if expr.ty.as_scalar().is_some() { this.scalar_value(expr) } else { Value { expr, ty } }
        };

        let has_pointers = call.args.iter().any(|arg| arg.ty == Ty::Ptr);
        let own = text.trim_start().strip_prefix(NATIVE);
        let hardware = ptx::hardware_only(text, has_pointers)
            .filter(|_| own.is_none() && !results.contains(&&Ty::Ptr));
        if let Some(Hardware { need, touches_memory, reads_global, .. }) = &hardware {
            if !is_nvidia {
                return refuse(Code::NvidiaOnly, format!("OpenCL has nothing like PTX's `{need}`"));
            }
            orders_memory |= touches_memory;
            self.lowerer.has_bare_addresses |= reads_global;
        }
        let native = own.or(hardware.as_ref().map(|it| it.text.as_str()));
        if let Some(text) = native.filter(|_| is_nvidia) {
            let inputs: Vec<Expr> = inputs.into_iter().map(|input| bits_of(input.expr)).collect();
            let immediate = |at: usize| {
                inputs
                    .get(at.checked_sub(results.len())?)?
                    .as_integer()
                    .filter(|_| constraints[at] == "n")
            };
            let text = c_template(text, immediate);
            let constraints = constraints.iter().map(|own| own.replace('n', "r")).collect();
            let has_effects = has_effects || orders_memory;
            let ptx = Arc::new(Ptx { text, constraints, has_effects, orders_memory });
            let value = result(self, Expr::new(ExprKind::Ptx(ptx, inputs), stored));
            return Ok(if has_effects { self.standalone(call, value) } else { Some(value) });
        }

        let output =
            |ty: &&Ty| self.temporary("output", scalar_of(ty).unwrap_or(Scalar::U64).into());
        let mut operands: Vec<Expr> = results.iter().map(output).collect();
        for (input, constraint) in inputs.into_iter().zip(&constraints[results.len()..]) {
            let is_literal = matches!(input.expr.kind, ExprKind::Literal(..));
            let input = if is_literal { input } else { self.spill("input", input) }.expr;
            let tied = constraint.parse().ok().and_then(|at: usize| operands.get(at)).cloned();
            if let Some(output) = &tied {
                self.out.push(Stmt::Assign(
                    output.clone(),
                    recast(bits_of(input.clone()), output.scalar()),
                ));
            }
            operands.push(tied.unwrap_or(input));
        }
        let trap = self.trap(crate::TRAPPED, Vec::new());
        let block = self.ptx.translate(&mut self.function, text, &operands, &mut || trap.clone());
        for stmt in block.map_err(|cause| Refusal(Code::InlinePtx, cause))? {
            self.effect(stmt);
        }
        operands.truncate(results.len());
        let whole = if operands.len() > 1 {
            Some(Expr::new(ExprKind::Construct(operands), stored))
        } else {
            operands.pop()
        };
        Ok(whole.map(|expr| result(self, expr)))
    }
}

/// LLVM's template as C writes it, with the values of constant operands in place.
fn c_template(text: &str, immediate: impl Fn(usize) -> Option<i128>) -> String {
    let text = text.replace('%', "%%").replace("$(", "{").replace("$)", "}").replace("$|", "|");
    let mut parts = text.split('$');
    let mut out = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (digits, rest) =
            part.split_at(part.find(|c: char| !c.is_ascii_digit()).unwrap_or(part.len()));
        match digits.parse().ok().and_then(&immediate) {
            Some(value) => out += &format!("{value}{rest}"),
            None => out += &format!("%{part}"),
        }
    }
    out
}
