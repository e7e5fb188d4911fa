//! Expressions.

use super::super::code::{self, Access, Element, Home, Op, Register};
use super::super::{memory, operators};
use super::{Callee, Lowerer, is_scalar};
use crate::ir::{BinaryOp, Expr, ExprKind, FunctionId, Line, Type};

/// A value that has been worked out.
#[derive(Clone, Copy)]
pub enum Operand {
    Scalar(Register),
    /// An address, and the access that reads it.
    Bytes(Register, u32),
}

fn is_volatile(place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Deref(base) | ExprKind::Index(base, _) | ExprKind::Member(base, _) => {
            base.ty.as_pointer().map_or_else(|| is_volatile(base), |pointer| pointer.volatile)
        }
        _ => false,
    }
}

impl Lowerer<'_> {
    fn access(&mut self, ty: &Type, is_volatile: bool, line: Line) -> u32 {
        let (bytes, align) = (ty.size() as usize, ty.align() as usize);
        self.code.accesses.push(Access { bytes, align, is_volatile, line });
        self.code.accesses.len() as u32 - 1
    }

    fn access_to(&mut self, place: &Expr) -> u32 {
        self.access(&place.ty, is_volatile(place), place.line)
    }

    pub(super) fn operand(&mut self, expr: &Expr) -> Operand {
        match is_scalar(&expr.ty) {
            true => Operand::Scalar(self.value(expr)),
            false => Operand::Bytes(self.address(expr), self.access_to(expr)),
        }
    }

    /// What a function has returned.
    pub(super) fn held(&mut self, home: Home, ty: &Type) -> Operand {
        match home {
            Home::Register(register) => Operand::Scalar(register),
            Home::Slot(slot) => {
                Operand::Bytes(self.slot_address(slot), self.access(ty, false, Line::NONE))
            }
        }
    }

    fn write(&mut self, address: Register, access: u32, value: Operand) {
        let at = self.first_at(address);
        self.emit(match value {
            Operand::Scalar(from) => Op::Store { at, from, access },
            Operand::Bytes(from, read) => Op::Copy { to: (address, access), from: (from, read) },
        });
    }

    pub(super) fn put(&mut self, place: &Expr, value: Operand) {
        let access = self.access_to(place);
        if let Operand::Scalar(from) = value {
            let at = self.element(place);
            self.emit(Op::Store { at, from, access });
        } else {
            let address = self.address(place);
            self.write(address, access, value);
        }
    }

    pub(super) fn deliver(&mut self, home: Home, ty: &Type, value: Operand) {
        match (home, value) {
            (Home::Register(to), Operand::Scalar(from)) => _ = self.emit(Op::Move { to, from }),
            (Home::Register(_), _) => unreachable!("only scalars are in registers"),
            (Home::Slot(slot), _) => {
                let (address, access) =
                    (self.slot_address(slot), self.access(ty, false, Line::NONE));
                self.write(address, access, value);
            }
        }
    }

    pub(super) fn assign(&mut self, home: Home, value: &Expr) {
        match home {
            Home::Register(to) => self.compute(to, value),
            Home::Slot(_) => {
                let operand = self.operand(value);
                self.deliver(home, &value.ty, operand);
            }
        }
    }

    /// Puts the arguments in place, once all are known: working one out may call the same function.
    pub(super) fn pass(&mut self, id: FunctionId, args: &[Expr]) -> Callee {
        let callee = self.callees[id.0].clone();
        let operands: Vec<_> = args.iter().map(|arg| self.operand(arg)).collect();
        for ((&home, arg), operand) in callee.params.iter().zip(args).zip(operands) {
            self.deliver(home, &arg.ty, operand);
        }
        callee
    }

    fn call(&mut self, call: &Expr, id: FunctionId, args: &[Expr], to: Home) {
        let Callee { start, result, .. } = self.pass(id, args);
        self.emit(Op::Call(start, call.line));
        let result = self.held(result, &call.ty);
        self.deliver(to, &call.ty, result);
    }

    /// Up to three scalars or pointers.
    pub(super) fn operands(&mut self, args: &[Expr]) -> [Register; 3] {
        std::array::from_fn(|at| match args.get(at) {
            Some(arg) => self.value(arg),
            None => self.constant(0),
        })
    }

    /// The register that holds a scalar as it is, if there is one.
    fn existing(&mut self, expr: &Expr) -> Option<Register> {
        match &expr.kind {
            ExprKind::Literal(bits, _) => Some(self.constant(*bits)),
            ExprKind::Builtin(builtin) => Some(code::builtin(*builtin)),
            ExprKind::Local(id) => match self.frame.homes[id.0] {
                Home::Register(register) => Some(register),
                Home::Slot(_) => None,
            },
            ExprKind::Bitcast(inner) => Some(self.value(inner)),
            ExprKind::AddressOf(place) => Some(self.address(place)),
            ExprKind::Offset(pointer, count) => {
                let at = self.indexed(pointer, count);
                Some(self.moved(at, expr.ty.element().map_or(0, Type::size)))
            }
            _ => None,
        }
    }

    /// A scalar or a pointer.
    pub(super) fn value(&mut self, expr: &Expr) -> Register {
        self.existing(expr).unwrap_or_else(|| {
            let to = self.temporary();
            self.compute(to, expr);
            to
        })
    }

    /// The same into a register, which it may read: only the last operation writes it.
    fn compute(&mut self, to: Register, expr: &Expr) {
        if let Some(from) = self.existing(expr) {
            self.emit(Op::Move { to, from });
            return;
        }
        if let Some(op) = self.sum(to, expr) {
            self.emit(op);
            return;
        }
        let op = match &expr.kind {
            ExprKind::Unary(op, _, a) => {
                Op::Unary { to, a: self.value(a), run: operators::unary(*op, a.scalar()) }
            }
            ExprKind::Convert(_, a) => {
                let run = operators::convert(a.scalar(), expr.scalar());
                Op::Unary { to, a: self.value(a), run }
            }
            ExprKind::Binary(BinaryOp::And, _, a, b) => {
                return self.select(Home::Register(to), a, b, &Expr::truth(false));
            }
            ExprKind::Binary(BinaryOp::Or, _, a, b) => {
                return self.select(Home::Register(to), a, &Expr::truth(true), b);
            }
            &ExprKind::Binary(op, _, ref a, ref b) => {
                let ty = a.scalar();
                let may_trap = matches!(op, BinaryOp::Div | BinaryOp::Rem)
                    && !ty.is_float()
                    && b.constant().is_none_or(|bits| bits == 0);
                let (a, b) = (self.value(a), self.value(b));
                match may_trap {
                    true => Op::Divide { to, a, b, op, ty, line: expr.line },
                    false => Op::Binary { to, a, b, run: operators::binary(op, ty) },
                }
            }
            ExprKind::Select(condition, first, second) => {
                return self.select(Home::Register(to), condition, first, second);
            }
            &ExprKind::Math(function, ref args) => {
                Op::Math { to, args: self.operands(args), function, ty: args[0].scalar() }
            }
            ExprKind::Call(id, args) => return self.call(expr, *id, args, Home::Register(to)),
            &ExprKind::Atomic(op, ref args) => {
                let cell = args[0].ty.element().unwrap_or(&Type::Void);
                let (ty, access) =
                    (args[args.len() - 1].scalar(), self.access(cell, false, expr.line));
                Op::Atomic { to, args: self.operands(args), op, ty, access }
            }
            _ => Op::Load { to, at: self.element(expr), access: self.access_to(expr) },
        };
        self.emit(op);
    }

    fn select(&mut self, to: Home, condition: &Expr, first: &Expr, second: &Expr) {
        let skip = self.jump_when(false, condition, 0);
        self.assign(to, first);
        let end = self.emit(Op::Jump(0));
        self.land(skip);
        self.assign(to, second);
        self.land(end);
    }

    fn first_at(&mut self, base: Register) -> Element {
        Element { base, index: self.constant(0), unused: 0 }
    }

    /// An element of an array, or of what a pointer leads to.
    fn indexed(&mut self, base: &Expr, index: &Expr) -> Element {
        let base = if base.ty.is_array() { self.address(base) } else { self.value(base) };
        let ty = index.scalar();
        let unused = if ty.is_signed() { 64 - ty.bits() as u8 } else { 0 };
        Element { base, index: self.value(index), unused }
    }

    /// A place, among elements of its own size.
    fn element(&mut self, place: &Expr) -> Element {
        if let ExprKind::Index(base, index) = &place.kind {
            return self.indexed(base, index);
        }
        let address = self.address(place);
        self.first_at(address)
    }

    fn moved(&mut self, at: Element, size: u64) -> Register {
        let to = self.temporary();
        self.emit(Op::Index { to, at, size });
        to
    }

    fn plus(&mut self, base: Register, bytes: u64) -> Register {
        if bytes == 0 {
            return base;
        }
        let index = self.constant(1);
        self.moved(Element { base, index, unused: 0 }, bytes)
    }

    /// The address of a place, or of a copy of any other value that is no scalar.
    pub(super) fn address(&mut self, expr: &Expr) -> Register {
        match &expr.kind {
            ExprKind::Local(id) => match self.frame.homes[id.0] {
                Home::Slot(slot) => self.slot_address(slot),
                Home::Register(_) => unreachable!("a variable that is pointed to is in memory"),
            },
            ExprKind::Global(id) => self.constant(memory::address(id.0, 0)),
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Index(base, index) => {
                let at = self.indexed(base, index);
                self.moved(at, expr.ty.size())
            }
            ExprKind::Member(base, at) => {
                let start = self.address(base);
                self.plus(start, base.ty.member(*at).map_or(0, |(_, offset)| offset))
            }
            _ => {
                let slot = self.slot("value", &expr.ty);
                self.build(slot, expr);
                self.slot_address(slot)
            }
        }
    }

    /// Fills a slot that nothing else writes, so that its padding stays zero.
    fn build(&mut self, slot: usize, expr: &Expr) {
        let (home, start) = (Home::Slot(slot), self.slot_address(slot));
        match &expr.kind {
            ExprKind::Select(condition, first, second) => {
                self.select(home, condition, first, second)
            }
            ExprKind::Call(id, args) => self.call(expr, *id, args, home),
            ExprKind::Construct(members) => {
                for ((ty, offset), member) in expr.ty.members().zip(members) {
                    let used = self.frame.used;
                    let (value, access) =
                        (self.operand(member), self.access(&ty, false, Line::NONE));
                    let address = self.plus(start, offset);
                    self.write(address, access, value);
                    self.frame.used = used;
                }
            }
            ExprKind::Repeat(element) if expr.ty.size() > 0 => {
                let value = self.operand(element);
                let access = self.access(&element.ty, false, Line::NONE);
                self.write(start, access, value);
                // Each copy doubles what is there.
                let mut done = element.ty.size();
                while done < expr.ty.size() {
                    let bytes =
                        Type::from(crate::ir::Scalar::U8).array(done.min(expr.ty.size() - done));
                    let (to, access) =
                        (self.plus(start, done), self.access(&bytes, false, Line::NONE));
                    self.write(to, access, Operand::Bytes(start, access));
                    done *= 2;
                }
            }
            ExprKind::Repeat(_) | ExprKind::Literal(..) => {}
            _ => unreachable!("collectives stand alone, and PTX, images and channels are refused"),
        }
    }
}
