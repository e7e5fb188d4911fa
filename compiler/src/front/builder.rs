//! The state of one function's lowering: its statements, variables and temporaries.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Context;
use super::control::Exit;
use super::syntax::{Binding, Instance, Line, RustType, Slot, SlotId, TargetId, VariableId};
use super::value::{Slice, Value};
use crate::error::CompileError;
use crate::ir::{Block, Expr, ExprKind, Function, LocalId, Scalar, Space, Span, Stmt, Type};

/// Why an expression has no value.
pub(super) enum Stop {
    /// Control has left it, so the rest of the block is dead.
    Diverged,
    Error(CompileError),
}

impl From<CompileError> for Stop {
    fn from(error: CompileError) -> Self {
        Self::Error(error)
    }
}

pub(super) type Flow<T> = Result<T, Stop>;

pub(super) struct Builder<'a> {
    pub context: &'a mut Context,
    pub instance: &'a Instance,
    pub function: Function,
    /// The block being filled.
    pub out: Block,
    /// Declarations for the top of the function.
    pub hoisted: Block,
    pub variables: HashMap<VariableId, Value>,
    pub exits: HashMap<TargetId, Exit>,
    /// Where a function that returns a slice stores its length.
    pub result_len: Option<Expr>,
    /// The line of the operation being lowered.
    pub line: Line,
    caller: Option<Span>,
    mutable: HashSet<LocalId>,
}

impl<'a> Builder<'a> {
    pub fn new(context: &'a mut Context, instance: &'a Instance, caller: Option<Span>) -> Self {
        let syntax = instance.syntax;
        let generics = instance.generics.iter().map(String::as_str);
        let function = Function {
            name: [syntax.name].into_iter().chain(generics).collect::<Vec<_>>().join("_"),
            docs: syntax.docs.iter().map(|&line| line.to_owned()).collect(),
            span: Span { file: Arc::from(syntax.file), line: syntax.line },
            params: Vec::new(),
            result: Type::Void,
            locals: Vec::new(),
            body: Block::new(),
        };
        Self {
            context,
            instance,
            function,
            out: Block::new(),
            hoisted: Block::new(),
            variables: HashMap::new(),
            exits: HashMap::new(),
            result_len: None,
            line: syntax.line,
            caller,
            mutable: HashSet::new(),
        }
    }

    pub fn span(&self) -> Span {
        self.span_at(self.line)
    }

    pub fn span_at(&self, line: Line) -> Span {
        let own = || Span { file: self.function.span.file.clone(), line };
        self.caller.clone().unwrap_or_else(own)
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Flow<T> {
        Err(CompileError::new(&self.span(), message).into())
    }

    pub fn slot(&self, id: SlotId) -> &'a Slot {
        &self.instance.slots[id]
    }

    pub fn slot_type(&self, id: SlotId) -> Flow<&'a RustType> {
        match self.slot(id) {
            Slot::Type(ty) => Ok(ty),
            _ => self.refuse("the macro and the compiler are of different versions"),
        }
    }

    pub fn data_type(&self, id: SlotId) -> Flow<&'a Type> {
        match self.slot_type(id)? {
            RustType::Data(ty) => Ok(ty),
            _ => self.refuse("a reference cannot be stored here; store an index"),
        }
    }

    /// Lowers into a block of its own. The value is absent if control does not reach the end.
    pub fn nested<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Block, Option<T>)> {
        let outer = std::mem::take(&mut self.out);
        let result = lower(self);
        let block = std::mem::replace(&mut self.out, outer);
        match result {
            Ok(value) => Ok((block, Some(value))),
            Err(Stop::Diverged) => Ok((block, None)),
            Err(error) => Err(error),
        }
    }

    /// Adds a variable without declaring it.
    pub fn local(&mut self, name: &str, ty: Type, temporary: bool) -> (LocalId, Expr) {
        let (id, place) = self.function.add_local(name, ty);
        self.function.locals[id.0].temporary = temporary;
        (id, place)
    }

    /// Evaluates now, into a temporary.
    pub fn spill(&mut self, name: &str, value: Expr) -> Expr {
        let (id, place) = self.local(name, value.ty.clone(), true);
        self.out.push(Stmt::Let(id, Some(value)));
        place
    }

    /// Makes an expression fit to be read more than once in a row.
    pub fn repeatable(&mut self, name: &str, value: Expr) -> Expr {
        fn is_plain(expr: &Expr) -> bool {
            match &expr.kind {
                ExprKind::Local(_) | ExprKind::Builtin(_) => true,
                ExprKind::Member(inner, _)
                | ExprKind::Convert(_, inner)
                | ExprKind::Repeat(inner) => is_plain(inner),
                ExprKind::Construct(members) => {
                    members.iter().all(|member| matches!(member.kind, ExprKind::Builtin(_)))
                }
                _ => expr.constant().is_some(),
            }
        }
        if is_plain(&value) { value } else { self.spill(name, value) }
    }

    /// Makes an expression keep its present value, whatever runs later.
    pub fn frozen(&mut self, name: &str, value: Expr) -> Expr {
        if self.is_frozen(&value) { self.repeatable(name, value) } else { self.spill(name, value) }
    }

    fn is_frozen(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Local(id) => !self.mutable.contains(id),
            ExprKind::Global(_) | ExprKind::Deref(_) | ExprKind::Index(..) => false,
            ExprKind::AddressOf(place) => self.is_pinned(place),
            _ => expr.operands().into_iter().all(|operand| self.is_frozen(operand)),
        }
    }

    /// Whether a place names the same memory, whatever runs later.
    fn is_pinned(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Local(_) | ExprKind::Global(_) => true,
            ExprKind::Member(base, _) => self.is_pinned(base),
            ExprKind::Index(base, index) if base.ty.is_array() => {
                self.is_pinned(base) && self.is_frozen(index)
            }
            _ => place.operands().into_iter().all(|operand| self.is_frozen(operand)),
        }
    }

    /// Reads a value now.
    pub fn freeze(&mut self, value: &mut Value) -> Flow<()> {
        match value {
            Value::Borrow(_) => {}
            Value::Tuple(members) => {
                members.iter_mut().try_for_each(|member| self.freeze(member))?
            }
            Value::Elements(_) => {
                *value = Value::Data(self.data(value).map(|array| self.spill("array", array))?)
            }
            _ => {
                for leaf in value.leaves() {
                    if !self.is_frozen(leaf) {
                        *leaf = self.spill("value", leaf.clone());
                    }
                }
            }
        }
        Ok(())
    }

    /// Fixes which memory a place names, without reading it.
    pub fn pin(&mut self, value: &mut Value) -> Flow<()> {
        match value {
            Value::Data(place) if place.is_place() => self.pin_place(place),
            Value::Elements(slice) => {
                slice.len = self.frozen("len", slice.len.clone());
                self.pin_pointer(&mut slice.pointer);
            }
            _ => self.freeze(value)?,
        }
        Ok(())
    }

    fn pin_place(&mut self, place: &mut Expr) {
        match &mut place.kind {
            ExprKind::Member(base, _) => self.pin_place(base),
            ExprKind::Deref(pointer) => self.pin_pointer(pointer),
            ExprKind::Index(base, index) => {
                match base.ty {
                    Type::Array(..) => self.pin_place(base),
                    _ => self.pin_pointer(base),
                }
                **index = self.frozen("index", Expr::clone(index));
            }
            _ => {}
        }
    }

    fn pin_pointer(&mut self, pointer: &mut Expr) {
        match &mut pointer.kind {
            ExprKind::AddressOf(place) => self.pin_place(place),
            _ => *pointer = self.frozen("pointer", pointer.clone()),
        }
    }

    /// Lowers `later`. If that changes anything, `protect` first runs on the `earlier` values.
    pub fn after<T>(
        &mut self,
        earlier: &mut [Value],
        protect: fn(&mut Self, &mut Value) -> Flow<()>,
        later: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let (block, value) = self.nested(later)?;
        let writes = |stmt: &Stmt| match stmt {
            Stmt::Let(_, Some(value)) => {
                matches!(value.kind, ExprKind::Call(..)) || value.is_effect()
            }
            Stmt::Let(..) | Stmt::Check(..) | Stmt::If(..) => false,
            _ => true,
        };
        if block.iter().any(|stmt| stmt.any(&writes)) {
            earlier.iter_mut().try_for_each(|value| protect(self, value))?;
        }
        self.out.extend(block);
        value.ok_or(Stop::Diverged)
    }

    /// The value as one expression.
    pub fn data(&self, value: &Value) -> Flow<Expr> {
        value.packed().map_or_else(|| self.refuse("a value with no references is needed here"), Ok)
    }

    /// The form in which a variable holds the value.
    pub fn storable(&self, value: Value) -> Flow<Value> {
        match (value.packed(), value) {
            (Some(expr), _) => Ok(Value::Data(expr)),
            (None, Value::Tuple(members)) => members
                .into_iter()
                .map(|member| self.storable(member))
                .collect::<Flow<_>>()
                .map(Value::Tuple),
            (None, Value::Borrow(_)) => {
                self.refuse("a reference to a reference cannot be kept; copy the reference itself")
            }
            (None, value) => Ok(value),
        }
    }

    /// Variables, not yet declared, in the shape of a storable value.
    pub fn variables_like(
        &mut self,
        name: &str,
        shape: &Value,
        temporary: bool,
    ) -> (Vec<LocalId>, Value) {
        let mut value = shape.clone();
        let mut ids = Vec::new();
        for (name, leaf, is_length) in value.named_leaves(name) {
            let (id, place) = self.local(&name, leaf.ty.clone(), temporary);
            self.function.locals[id.0].is_length = is_length;
            *leaf = place;
            ids.push(id);
        }
        (ids, value)
    }

    /// Variables, not yet declared, for a type.
    pub fn variables_for(
        &mut self,
        name: &str,
        ty: &RustType,
        space: Space,
    ) -> (Vec<LocalId>, Value) {
        let blank = |ty: Type| Expr::new(ExprKind::Literal(0, None), ty);
        let pointer = |ty: &Type, writable: bool| blank(ty.clone().pointer(space, writable));
        let (shape, len) = match ty {
            RustType::Data(Type::Void) | RustType::Reference { pointee: Type::Void, .. } => {
                (Value::UNIT, None)
            }
            RustType::Data(ty) => (Value::Data(blank(ty.clone())), None),
            RustType::Reference { pointee: Type::Array(element, len), writable } => {
                (Value::Reference(pointer(element, *writable)), Some(*len))
            }
            RustType::Reference { pointee, writable } => {
                (Value::Reference(pointer(pointee, *writable)), None)
            }
            RustType::Slice { element, writable } => (
                Value::Slice(Slice::new(pointer(element, *writable), blank(Scalar::Usize.into()))),
                None,
            ),
        };
        match (self.variables_like(name, &shape, false), len) {
            ((ids, Value::Reference(pointer)), Some(len)) => {
                (ids, Value::Slice(Slice::fixed(pointer, len)))
            }
            (variables, _) => variables,
        }
    }

    /// Makes the variables in `value` stand for a binding.
    pub fn define(&mut self, binding: Binding, mut value: Value) {
        if binding.mutable {
            self.mutable.extend(value.leaves().into_iter().filter_map(|leaf| leaf.root()));
        }
        self.variables.insert(binding.id, value);
    }

    /// Puts a value in memory that lasts as long as the function, so that it can be borrowed.
    pub fn materialize(&mut self, value: Expr) -> Expr {
        let (id, place) = self.local("value", value.ty.clone(), false);
        self.mutable.insert(id);
        self.hoisted.push(Stmt::Let(id, None));
        self.out.push(Stmt::Assign(place.clone(), value));
        place
    }

    /// `target = source`.
    pub fn store(&mut self, target: Value, source: Value) -> Flow<()> {
        let (mut target, mut source) = match (&target, source) {
            (Value::Slice(_) | Value::Reference(_), Value::Borrow(inner)) => {
                return self.store(target, *inner);
            }
            (_, source) => (self.storable(target)?, self.storable(source)?),
        };
        // The new value may be made of the old, so read all of it before writing any.
        let in_parts = match &source {
            Value::Data(expr) => matches!(expr.ty, Type::Array(..)) && !expr.is_place(),
            _ => true,
        };
        if in_parts {
            self.freeze(&mut source)?;
        }
        for (place, value) in target.leaves().into_iter().zip(source.leaves()) {
            // The length of a reference to an array is a literal, and stays as it is.
            if place.as_integer().is_none() {
                let place =
                    if place.is_place() { place.clone() } else { self.materialize(place.clone()) };
                self.out.push(Stmt::Assign(place, value.clone()));
            }
        }
        Ok(())
    }
}
