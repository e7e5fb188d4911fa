//! Gives every operand the type that Rust needs there.

use std::collections::HashMap;

use super::casts::zero;
use super::ranges::Ranges;
use crate::tree::{Binary, Block, Expr, Function, Module, Op, Stmt, Variable};
use crate::types::{BOOL, Bounds, Scalar, Type, USIZE};
use crate::visit;

pub struct Typing<'a> {
    pub ranges: Ranges<'a>,
    pub variables: &'a mut [Variable],
    module: &'a Module,
    callees: &'a [Function],
    result: Type,
}

pub fn settle(function: &mut Function, module: &Module, callees: &[Function]) {
    let (mut typing, body) = Typing::of(function, module, callees);
    typing.block(body);
}

pub fn settle_constant(value: &mut Expr, module: &Module) {
    let mut function = Function::default();
    *value = Typing::of(&mut function, module, &[]).0.value(value.take());
}

impl<'a> Typing<'a> {
    /// Also marks the variables that the body writes.
    pub fn of(
        function: &'a mut Function,
        module: &'a Module,
        callees: &'a [Function],
    ) -> (Self, &'a mut Block) {
        let Function { variables, body, result, .. } = function;
        variables.iter_mut().for_each(|variable| variable.is_written = false);
        visit::walk(body, &mut |expr| {
            expr.written().into_iter().for_each(|id| variables[id].is_written = true)
        });
        let ranges = Ranges { constants: &module.constants, variables: HashMap::new() };
        (
            Self {
                ranges,
                variables,
                module,
                callees,
                result: result.clone().unwrap_or(Type::Void),
            },
            body,
        )
    }

    pub fn block(&mut self, block: &mut Block) {
        for stmt in block {
            let wanted = match stmt {
                Stmt::If(..) => Some(BOOL),
                Stmt::Return(_) => Some(self.result.clone()),
                _ => None,
            };
            for expr in stmt.exprs_mut() {
                *expr = self.operand(expr.take(), &wanted.clone().unwrap_or(Type::Void));
            }
            stmt.blocks_mut().into_iter().for_each(|inner| self.block(inner));
        }
    }

    fn operand(&mut self, value: Expr, wanted: &Type) -> Expr {
        let value = self.value(value);
        self.ranges.convert(value, wanted)
    }

    /// Gives it the type that it has in memory.
    fn place(&mut self, mut place: Expr) -> Expr {
        match place.op {
            Op::Var(id) => place.ty = self.variables[id].ty.clone(),
            Op::Choose => place.args[0] = self.operand(place.args[0].take(), &USIZE),
            Op::Constant(_) => {}
            _ if place.is_part() => {
                place.args[0] = self.place(place.args[0].take());
                place.args[1..].iter_mut().for_each(|it| *it = self.operand(it.take(), &USIZE));
            }
            _ => return self.value(place),
        }
        place
    }

    /// Keeps its type.
    pub fn value(&mut self, expr: Expr) -> Expr {
        let ty = expr.ty.clone();
        let own = if expr.is_part() || expr.as_var().is_some() {
            self.place(expr)
        } else {
            self.operation(expr)
        };
        self.ranges.convert(own, &ty)
    }

    fn operation(&mut self, mut expr: Expr) -> Expr {
        let (ty, at) = (expr.ty.clone(), expr.at);
        let mut wanted = vec![Type::Void; expr.args.len()];
        match (&expr.op, &mut expr.args[..]) {
            (Op::Zero, _) => return ty.scalar().map_or(expr, |ty| zero(ty, at)),
            (Op::Cast, [value]) => return self.operand(value.take(), &ty),
            (Op::Not, [value]) if ty == BOOL => {
                let value = self.operand(value.take(), &ty);
                return self.ranges.negation(value);
            }
            (Op::Negate, [value]) => {
                *value = self.operand(value.take(), &ty);
                return match (&value.op, ty.integer()) {
                    (Op::Float(number), _) => Expr::new(Op::Float(-number), [], ty, at),
                    (Op::Integer(number, _), Some(own)) => Expr::number(own.wrap(-number), ty, at),
                    (_, Some(own)) if !own.is_signed() => value.take().method("wrapping_neg", []),
                    _ => expr,
                };
            }
            (&Op::Binary(op), [a, b]) => return self.binary(op, a.take(), b.take(), ty),
            (&Op::Assign(op), [place, value]) => {
                *place = self.place(place.take());
                let is_shift = op.is_some_and(|(op, _)| op.shifts());
                *value = self.operand(value.take(), if is_shift { &Type::Void } else { &place.ty });
                return expr;
            }
            (&Op::Let(id), [value]) => {
                let ty = self.variables[id].ty.clone();
                *value = self.operand(value.take(), &ty);
                if !self.variables[id].is_written && ty.integer().is_some() {
                    self.ranges.variables.insert(id, self.ranges.of(value));
                }
                return expr;
            }
            (Op::Borrow(_) | Op::Atomic(_), [place, rest @ ..]) => {
                *place = self.place(place.take());
                let wanted =
                    if matches!(expr.op, Op::Borrow(_)) { USIZE } else { place.ty.clone() };
                rest.iter_mut().for_each(|it| *it = self.operand(it.take(), &wanted));
                match &ty {
                    Type::Reference(own) => *place = self.ranges.convert(place.take(), own),
                    Type::Scalar(_) => expr.ty = wanted,
                    _ => {}
                }
                return expr;
            }
            (Op::Not, _) => wanted = vec![ty],
            (Op::Select, _) => wanted = vec![BOOL, ty.clone(), ty],
            (Op::Aggregate, _) => match &ty {
                Type::Struct(id) => {
                    wanted =
                        self.module.structs[*id].fields.iter().map(|it| it.ty.clone()).collect()
                }
                _ => wanted.fill(ty.element().cloned().unwrap_or(Type::Void)),
            },
            (&Op::Call(id), _) => {
                let callee = &self.callees[id];
                wanted =
                    callee.params.iter().map(|&param| callee.variables[param].ty.clone()).collect();
            }
            _ => {}
        }
        expr.args
            .iter_mut()
            .zip(wanted)
            .for_each(|(arg, wanted)| *arg = self.operand(arg.take(), &wanted));
        expr
    }

    fn binary(&mut self, op: Binary, a: Expr, b: Expr, mut ty: Type) -> Expr {
        if let Some(axis) =
            global_axis(op, &a, &b).filter(|_| ty.integer().is_some_and(|it| it.bits() >= 32))
        {
            return Expr::new(Op::Register("global_idx", axis), [], USIZE, a.at);
        }
        let (a, b) = (self.value(a), self.value(b));
        if op.compares() {
            return self.ranges.compare(op, a, b);
        }
        let is_size = |it: &Expr| it.ty == USIZE || it.op == Op::Cast && it.args[0].ty == USIZE;
        if ty == Scalar::U64.into() && (is_size(&a) || !op.shifts() && is_size(&b)) {
            ty = USIZE;
        }
        let b = match &b.args[..] {
            [count]
                if op.shifts()
                    && b.op == Op::Cast
                    && count.ty.integer().is_some()
                    && b.ty.integer().is_some_and(|it| it.holds(self.ranges.of(count))) =>
            {
                count.clone()
            }
            _ if op.shifts() => b,
            _ => self.ranges.convert(b, &ty),
        };
        match (op, b.literal()) {
            (Binary::Add | Binary::Sub, Some(0)) => self.ranges.convert(a, &ty),
            _ => self.ranges.convert(a, &ty).binary(op, b),
        }
    }
}

/// The axis of `blockIdx.x * blockDim.x + threadIdx.x`, in any order.
fn global_axis(op: Binary, a: &Expr, b: &Expr) -> Option<char> {
    fn register(value: &Expr) -> Option<(&'static str, char)> {
        match value.op {
            Op::Register(name, axis) => Some((name, axis)),
            Op::Cast if value.ty.integer()?.bits() >= 32 => register(&value.args[0]),
            _ => None,
        }
    }
    let (product, thread) = if a.op == Op::Binary(Binary::Mul) { (a, b) } else { (b, a) };
    (op == Binary::Add && product.op == Op::Binary(Binary::Mul)).then_some(())?;
    let mut parts = [register(&product.args[0])?, register(&product.args[1])?, register(thread)?];
    parts[..2].sort();
    let axis = parts[0].1;
    (parts == [("block_dim", axis), ("block_idx", axis), ("thread_idx", axis)]).then_some(axis)
}
