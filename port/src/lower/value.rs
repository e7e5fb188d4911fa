//! Registers. A value stays an expression until it is used, unless something could change it first.

use cuport_compiler::ir::{Expr, ExprKind, LocalId, Scalar, Stmt, Type};

use super::arithmetic::recast;
use super::function::Builder;
use super::types::{Pointee, TypeId, scalar_of};
use super::{Step, globals, refuse};
use crate::Code;
use crate::llvm::{self, Body, Instruction, Op, Operand, Ty};

/// An expression this deep is cut, as device compilers limit nesting.
const MAX_DEPTH: usize = 48;

#[derive(Clone)]
pub struct Value {
    pub expr: Expr,
    /// Its type or, for a pointer, what it points to.
    pub ty: TypeId,
}

impl Value {
    pub fn is_pointer(&self) -> bool {
        self.expr.ty.as_pointer().is_some()
    }

    pub fn is_volatile(&self) -> bool {
        self.expr.ty.as_pointer().is_some_and(|pointer| pointer.volatile)
    }
}

#[derive(Clone, Default)]
pub struct Register<'l> {
    pub value: Option<Value>,
    /// The uses that are still to come.
    uses: usize,
    /// All of its uses.
    total: usize,
    /// It is used in another block than the one that computes it.
    travels: bool,
    /// It is used as something else than the `bool` that a byte holds.
    pub is_number: bool,
    pub alloca: Option<&'l Instruction>,
    /// The `DILocalVariable` that is at this address.
    pub variable: Option<u32>,
}

impl<'l> Register<'l> {
    pub fn all(body: &'l Body) -> Vec<Self> {
        let (mut all, mut homes) =
            (vec![Self::default(); body.names.len()], vec![0; body.names.len()]);
        let numbered = || {
            let blocks = body.blocks.iter().enumerate();
            blocks.flat_map(|(at, block)| block.instructions.iter().map(move |own| (at, own)))
        };
        for (block, instruction) in numbered() {
            if let Some(result) = instruction.result {
                homes[result] = block;
                all[result].alloca = matches!(instruction.op, Op::Alloca(_)).then_some(instruction);
            }
        }
        for (block, Instruction { op, args, ty, .. }) in numbered() {
            for (at, register) in
                args.iter().enumerate().filter_map(|(at, arg)| Some((at, arg.register()?)))
            {
                let own = &mut all[register];
                own.uses += 1;
                own.total += 1;
                own.travels |=
                    homes[register] != if let Op::Phi(sources) = op { sources[at] } else { block };
                own.is_number |= !matches!((op, ty), (Op::Cast(_), Ty::Int(1)));
                if let Op::Declare(variable) = op {
                    own.variable = Some(*variable);
                }
            }
        }
        all
    }

    pub fn is_used(&self) -> bool {
        self.uses > 0
    }
}

fn depth(expr: &Expr) -> usize {
    1 + expr.operands().into_iter().map(depth).max().unwrap_or(0)
}

/// Whether computing it reads a variable that passes the test or, where that gets `None`, memory.
pub fn reads(expr: &Expr, test: &impl Fn(Option<LocalId>) -> bool) -> bool {
    fn locates(place: &Expr, test: &impl Fn(Option<LocalId>) -> bool) -> bool {
        match &place.kind {
            ExprKind::Member(base, _) => locates(base, test),
            ExprKind::Index(base, index) if base.ty.is_array() => {
                locates(base, test) || reads(index, test)
            }
            _ => place.operands().into_iter().any(|operand| reads(operand, test)),
        }
    }
    match &expr.kind {
        ExprKind::AddressOf(place) => locates(place, test),
        ExprKind::Local(id) => test(Some(*id)),
        ExprKind::Global(_) | ExprKind::Deref(_) | ExprKind::Index(..) | ExprKind::Call(..)
            if test(None) =>
        {
            true
        }
        _ => expr.operands().into_iter().any(|operand| reads(operand, test)),
    }
}

impl Builder<'_, '_> {
    /// An expression that has a type, as it is passed.
    pub fn value_of(&mut self, expr: Expr, ty: TypeId) -> Value {
        Value { expr, ty: self.lowerer.types.pointee(ty).map_or(ty, |(pointee, _)| pointee) }
    }

    pub fn scalar_value(&mut self, expr: Expr) -> Value {
        Value { ty: self.lowerer.types.scalar(expr.scalar()), expr }
    }

    pub fn type_of(&mut self, value: &Value) -> TypeId {
        if value.is_pointer() {
            self.lowerer.types.pointer(Pointee::Known(value.ty))
        } else {
            value.ty
        }
    }

    pub fn temporary(&mut self, name: &str, ty: Type) -> Expr {
        let (id, place) = self.function.add_local(name, ty);
        self.function.locals[id.0].temporary = true;
        self.fixed.insert(id);
        place
    }

    /// Computes a value now.
    pub fn spill(&mut self, name: &str, value: Value) -> Value {
        let expr = self.temporary(name, value.expr.ty.clone());
        self.out.push(Stmt::Assign(expr.clone(), value.expr));
        Value { expr, ty: value.ty }
    }

    fn is_stable(&self, expr: &Expr) -> bool {
        !reads(expr, &|read| read.is_none_or(|id| !self.fixed.contains(&id)))
    }

    /// The value, in a form that is cheap to repeat and that no store changes.
    pub fn settled(&mut self, name: &str, value: Value) -> Value {
        let is_cheap = depth(&value.expr) <= 2 || value.is_pointer() && depth(&value.expr) <= 6;
        if is_cheap && self.is_stable(&value.expr) { value } else { self.spill(name, value) }
    }

    pub fn define(&mut self, register: usize, mut value: Value) {
        let Register { uses, travels, .. } = self.registers[register];
        let depth = depth(&value.expr);
        // `a[i] += b` names its place twice.
        let may_repeat = depth == 1 || uses == 2 && value.is_pointer();
        if depth > MAX_DEPTH {
            value = self.spill("part", value);
            let id = value.expr.as_local().into_iter();
            id.for_each(|id| self.function.locals[id.0].temporary = false);
        } else if travels || uses > 1 && !may_repeat {
            let before = self.out.len();
            value = self.settled(self.name_for(register), value);
            self.last_spilled = (self.out.len() > before).then_some(register);
        } else {
            self.pending.push(register);
        }
        self.registers[register].value = Some(value);
    }

    /// Turns `value = i + 1; i = value;` into `i = i + 1;`, and has later uses of the register read `i`.
    pub fn read_back(&mut self, register: usize) {
        let Register { value: Some(Value { expr, ty }), travels: false, uses, total, .. } =
            &self.registers[register]
        else {
            return;
        };
        if let [.., Stmt::Assign(temporary, computed), Stmt::Assign(variable, copy)] = &self.out[..]
            && [temporary, copy] == [expr; 2]
            && self.last_spilled == Some(register)
            && uses + 1 == *total
        {
            let (value, direct) = (
                Value { expr: variable.clone(), ty: *ty },
                Stmt::Assign(variable.clone(), computed.clone()),
            );
            self.out.splice(self.out.len() - 2.., [direct]);
            self.registers[register].value = Some(value);
            self.pending.push(register);
        }
    }

    fn name_for(&self, register: usize) -> &'static str {
        let name = &self.source.names[register];
        if name.starts_with("array") || name.contains("ptr") { "address" } else { "value" }
    }

    /// Computes the pending values that would change with a variable or, given none, with memory.
    pub fn flush(&mut self, written: Option<LocalId>) {
        for register in std::mem::take(&mut self.pending) {
            let Register { value: Some(value), uses: 1.., .. } = &self.registers[register] else {
                continue;
            };
            let changes = |read: Option<LocalId>| match written {
                Some(_) => read == written,
                None => read.is_none_or(|id| self.exposed.contains(&id)),
            };
            if reads(&value.expr, &changes) {
                let value = self.spill(self.name_for(register), value.clone());
                self.registers[register].value = Some(value);
            } else {
                self.pending.push(register);
            }
        }
    }

    /// Adds a statement that may change memory.
    pub fn effect(&mut self, stmt: Stmt) {
        self.flush(None);
        self.out.push(stmt);
    }

    /// Computes a value that has effects, and keeps it if the instruction's result is used.
    pub fn standalone(&mut self, instruction: &Instruction, value: Value) -> Option<Value> {
        self.flush(None);
        if instruction.result.is_some_and(|result| self.registers[result].is_used()) {
            return Some(self.spill("result", value));
        }
        self.out.push(Stmt::Eval(value.expr));
        None
    }

    pub fn operand(&mut self, Operand { ty, value }: &Operand) -> Step<Value> {
        let scalar = scalar_of(ty);
        if scalar.is_none() && *ty != Ty::Ptr && !ty.is_aggregate() {
            let name = match ty {
                Ty::Int(bits) => format!("an integer of {bits} bits"),
                Ty::Other(name, _) => format!("a `{name}`"),
                _ => "`void`".to_owned(),
            };
            return refuse(Code::Type, format!("this computes with {name}"));
        }
        let value = match (value, scalar) {
            (&llvm::Value::Register(register), _) => {
                let own = &mut self.registers[register];
                own.uses = own.uses.saturating_sub(1);
                match own.value.clone() {
                    Some(value) => value,
                    None => self.slot(register, None)?,
                }
            }
            (llvm::Value::Symbol(name, offset), _) => self.symbol(name, *offset)?,
            (llvm::Value::Computed(instruction), _) => match self.operation(instruction)? {
                Some(value) => value,
                None => return refuse(Code::Internal, "a constant has no value"),
            },
            (&llvm::Value::Bits(bits), _) if !ty.is_aggregate() => {
                self.scalar_value(Expr::literal(scalar.unwrap_or(Scalar::U64), bits))
            }
            _ => {
                let operand = Operand { ty: ty.clone(), value: value.clone() };
                let image = globals::image(self.lowerer.program, self.unit, &operand);
                let Some(image) = image.filter(|image| image.addresses.is_empty()) else {
                    return refuse(Code::Internal, "a constant struct holds an address");
                };
                let ty = self.lowerer.types.guess(self.unit, ty);
                Value { expr: Expr::from_bytes(self.lowerer.types.stored(ty), &image.bytes), ty }
            }
        };
        Ok(match scalar {
            Some(_) if value.is_pointer() => self.scalar_value(bits_of(value.expr)),
            None if *ty == Ty::Ptr && !value.is_pointer() => {
                let byte = self.lowerer.types.byte();
                self.pointer_from(value.expr, byte, false)
            }
            _ => value,
        })
    }

    /// An operand as a scalar. A pointer gives its bits.
    pub fn number(&mut self, operand: &Operand) -> Step<Expr> {
        Ok(bits_of(self.operand(operand)?.expr))
    }

    pub fn pointer_from(&mut self, bits: Expr, pointee: TypeId, is_volatile: bool) -> Value {
        let ty = self.lowerer.types.address_type(pointee, is_volatile);
        let expr = match bits.constant() {
            Some(0) => Expr::zero(&ty),
            _ => recast(bits, Scalar::U64).bitcast(ty),
        };
        Value { expr, ty: pointee }
    }

    /// A value as another type of the same size, as that is passed.
    pub fn coerce(&mut self, value: Value, ty: TypeId) -> Expr {
        let expr = Expr::zero(&self.lowerer.types.passed(ty));
        let model = self.value_of(expr, ty);
        self.like(value, &model)
    }

    /// A value in the type of another.
    pub fn like(&mut self, value: Value, model: &Value) -> Expr {
        match &model.expr.ty {
            Type::Pointer(pointer) if value.is_pointer() => {
                self.repoint(value, model.ty, pointer.volatile).expr
            }
            Type::Pointer(pointer) => {
                self.pointer_from(value.expr, model.ty, pointer.volatile).expr
            }
            &Type::Scalar(scalar) => recast(bits_of(value.expr), scalar),
            ty if *ty == value.expr.ty => value.expr,
            _ => {
                let copy = self.addressable(value);
                self.repoint(copy, model.ty, false).expr.pointee()
            }
        }
    }

    /// A pointer to a copy of a struct.
    pub fn addressable(&mut self, value: Value) -> Value {
        let Value { expr, ty } = self.settled("value", value);
        let expr =
            if expr.is_place() { expr } else { self.spill("value", Value { expr, ty }).expr };
        Value { expr: expr.address(), ty }
    }
}

/// A scalar as it is, and a pointer as its address.
pub fn bits_of(expr: Expr) -> Expr {
    match expr.kind {
        _ if expr.ty.as_pointer().is_none() => expr,
        ExprKind::Literal(..) => Expr::literal(Scalar::U64, 0),
        ExprKind::Bitcast(inner) => bits_of(*inner),
        _ => expr.bitcast(Scalar::U64),
    }
}
