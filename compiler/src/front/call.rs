//! Functions, and the convention by which they are called.
//!
//! A slice is a pointer and a length, and a returned slice's length goes through a last parameter.
//! C passes no arrays by value, so an array travels in a struct.

use super::Context;
use super::builder::{Builder, Flow, Stop};
use super::syntax::{Instance, Line, Node, Param, Pattern, RustType, Slot, SlotId};
use super::value::{Slice, Value};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Function, Scalar, Space, Span, Stmt, Type};

impl Builder<'_> {
    pub fn function(
        context: &mut Context,
        instance: &Instance,
        caller: Option<Span>,
        is_kernel: bool,
    ) -> Result<Function> {
        let mut builder = Builder::new(context, instance, caller);
        if let Err(Stop::Error(error)) = builder.body(is_kernel) {
            return Err(error);
        }
        builder.function.body = builder.hoisted;
        builder.function.body.append(&mut builder.out);
        Ok(builder.function)
    }

    fn body(&mut self, is_kernel: bool) -> Flow<()> {
        let instance = self.instance;
        for (param, ty) in instance.syntax.params.iter().zip(&instance.params) {
            let space = match (is_kernel, param.shared) {
                (false, _) => Space::Unknown,
                (true, false) => Space::Global,
                (true, true) => Space::Shared,
            };
            self.parameter(param, ty, space)?;
        }
        self.function.result = result_type(&instance.result);
        if let RustType::Slice { .. } = instance.result {
            let (id, pointer) = self.local(
                "result_len",
                Type::from(Scalar::Usize).pointer(Space::Unknown, true),
                false,
            );
            self.function.params.push(id);
            self.result_len = Some(pointer.pointee());
        }
        let value = self.lower(&instance.syntax.body)?;
        match self.function.result {
            Type::Void => Ok(()),
            _ => self.return_value(value),
        }
    }

    fn parameter(&mut self, param: &Param, ty: &RustType, space: Space) -> Flow<()> {
        let binding = match param.pattern {
            Pattern::Bind(binding, None) if !binding.by_reference => Some(binding),
            _ => None,
        };
        let name = binding.map_or("argument", |binding| binding.name);
        let (ids, value) = match ty {
            RustType::Data(array @ Type::Array(..)) => {
                let (id, place) = self.local(name, wrapper(array), false);
                (vec![id], Value::Data(place.member(0)))
            }
            _ => self.variables_for(name, ty, space),
        };
        self.function.params.extend(ids);
        match binding {
            Some(binding) => self.define(binding, value),
            None => self.bind(&param.pattern, value)?,
        }
        Ok(())
    }

    pub fn return_value(&mut self, value: Value) -> Flow<()> {
        let ty = &self.instance.result;
        let value = self.coerce(value, ty);
        let mut parts = self.pass(&value, ty)?.into_iter();
        let result = parts.next();
        if let (Some(place), Some(len)) = (self.result_len.clone(), parts.next()) {
            self.out.push(Stmt::Assign(place, len));
        }
        self.out.push(Stmt::Return(result));
        Ok(())
    }

    pub fn call<'n>(
        &mut self,
        slot: SlotId,
        args: impl IntoIterator<Item = &'n Node>,
        line: Line,
    ) -> Flow<Value> {
        self.line = line;
        let callee = match self.slot(slot) {
            Slot::Function(key, describe) => {
                let span = self.span();
                self.context.callee(*key, *describe, &span)?
            }
            Slot::Intrinsic(name, result) => return self.intrinsic(name, result, args, line),
            Slot::Channel(end) => return self.channel(end, args, line),
            Slot::Banked(banks, result) => return self.banked(*banks, result),
            Slot::Refused(reason) => return self.refuse(reason),
            _ => return self.refuse("this is not a function"),
        };
        let values =
            self.operands(args, |this, at, value| Ok(this.coerce(value, &callee.params[at])))?;
        self.line = line;
        let mut args = Vec::new();
        for (value, ty) in values.iter().zip(&callee.params) {
            args.extend(self.pass(value, ty)?);
        }

        let len = matches!(callee.result, RustType::Slice { .. }).then(|| {
            let (id, len) = self.local("len", Scalar::Usize.into(), true);
            self.out.push(Stmt::Let(id, None));
            args.push(len.clone().address());
            len
        });
        let call = Expr::new(ExprKind::Call(callee.id, args), result_type(&callee.result));
        if call.ty == Type::Void {
            self.out.push(Stmt::Eval(call));
            return Ok(Value::UNIT);
        }
        let result = self.spill("result", call);
        Ok(match (&callee.result, len) {
            (_, Some(len)) => Value::Slice(Slice::new(result, len)),
            (RustType::Data(Type::Array(..)), _) => Value::Data(result.member(0)),
            (RustType::Data(_), _) => Value::Data(result),
            (RustType::Reference { pointee: Type::Array(_, len), .. }, _) => {
                Value::Slice(Slice::fixed(result, *len))
            }
            _ => Value::Reference(result),
        })
    }

    /// Borrows or dereferences as Rust does for an argument or a receiver of this type.
    fn coerce(&mut self, value: Value, ty: &RustType) -> Value {
        match ty {
            RustType::Data(_) => value.peeled(),
            RustType::Reference { writable, .. } | RustType::Slice { writable, .. } => {
                self.borrow(value.peeled(), *writable)
            }
        }
    }

    /// The expressions that carry a coerced value across a call.
    fn pass(&self, value: &Value, ty: &RustType) -> Flow<Vec<Expr>> {
        Ok(match (ty, value) {
            (RustType::Data(Type::Void) | RustType::Reference { pointee: Type::Void, .. }, _) => {
                Vec::new()
            }
            (RustType::Data(array @ Type::Array(..)), _) => {
                vec![Expr::new(ExprKind::Construct(vec![self.data(value)?]), wrapper(array))]
            }
            (RustType::Data(_), _) => vec![self.data(value)?],
            (RustType::Slice { .. }, Value::Slice(slice)) => {
                vec![slice.pointer.clone(), slice.len.clone()]
            }
            (_, Value::Slice(Slice { pointer, .. }) | Value::Reference(pointer)) => {
                vec![pointer.clone()]
            }
            _ => return self.refuse("this reference cannot be passed to a function"),
        })
    }
}

fn wrapper(array: &Type) -> Type {
    Type::record(format!("array_{}", array.label()), [("items".to_owned(), array.clone())])
}

fn result_type(ty: &RustType) -> Type {
    match ty {
        RustType::Data(array @ Type::Array(..)) => wrapper(array),
        RustType::Data(ty) | RustType::Reference { pointee: ty @ Type::Void, .. } => ty.clone(),
        RustType::Reference { pointee: Type::Array(element, _), writable } => {
            Type::clone(element).pointer(Space::Unknown, *writable)
        }
        RustType::Reference { pointee: ty, writable }
        | RustType::Slice { element: ty, writable } => {
            ty.clone().pointer(Space::Unknown, *writable)
        }
    }
}
