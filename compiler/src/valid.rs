//! The rules that emitters and the interpreter rely on.

use crate::error::{CompileError, Result};
use crate::ir::{
    AtomicOp, BinaryOp, ChannelOp, Effects, Expr, ExprKind, Form, Function, Label, LocalId, Module,
    Scalar, SiteId, Space, Span, Stmt, Type, WarpOp,
};
use crate::report::{MAX_PRINTED_VALUES, MAX_VALUES};

/// The most bytes of variables in one function.
const MAX_PRIVATE_BYTES: u64 = 64 << 10;
/// The same in a ported module, where it is CUDA's limit.
const MAX_PORTED_PRIVATE_BYTES: u64 = 512 << 10;
/// The same where one work-item holds the variables of a whole block.
pub(crate) const MAX_SERIAL_PRIVATE_BYTES: u64 = 2 << 20;
/// The most bytes of constant tables: what OpenCL guarantees.
const MAX_CONSTANT_BYTES: u64 = 64 << 10;
/// The most bytes of parameters. OpenCL guarantees 1024, and offsets and reports take some.
pub const MAX_PARAMETER_BYTES: u64 = 960;
/// The same on NVIDIA's GPUs.
const MAX_NVIDIA_PARAMETER_BYTES: u64 = 32764;
/// The deepest nesting of blocks, and of expressions. Device compilers stop at 256 brackets.
const MAX_DEPTH: usize = 200;

/// Checks the rules of the IR, and its limits.
pub fn validate(module: &Module) -> Result<()> {
    let Some(kernel) = module.functions.last() else {
        return Err(CompileError::new(
            &Span { file: "".into(), line: 0 },
            "the module has no kernel",
        ));
    };
    let effects = Effects::of_module(module);
    for (at, function) in module.functions.iter().enumerate() {
        let mut validator = Validator {
            module,
            function,
            callees: &effects[..at],
            declared: function.params.clone(),
            labels: Vec::new(),
        };
        validator.function().map_err(|message| {
            CompileError::new(&function.span, format!("in `{}`: {message}", function.name))
        })?;
    }
    limits(module, kernel).map_err(|message| CompileError::new(&kernel.span, message))
}

type Verdict = std::result::Result<(), String>;

fn require(holds: bool, rule: &str) -> Verdict {
    if holds { Ok(()) } else { Err(format!("malformed IR: {rule}")) }
}

fn at_most(bytes: u64, limit: u64, what: &str, advice: &str) -> Verdict {
    if bytes <= limit {
        Ok(())
    } else {
        Err(format!("{what} take {bytes} bytes, over the limit of {limit}; {advice}"))
    }
}

fn limits(module: &Module, kernel: &Function) -> Verdict {
    module.globals.iter().try_for_each(|global| has_bytes(&global.name, &global.ty))?;
    let tables = module.globals.iter().filter(|global| global.space == Space::Constant);
    at_most(
        tables.map(|table| table.ty.size()).sum(),
        MAX_CONSTANT_BYTES,
        "constant tables",
        "put them in a buffer",
    )?;
    let size = |id: &LocalId| match &kernel.locals[id.0].ty {
        Type::Pointer(_) => 16,
        ty => ty.size(),
    };
    at_most(
        kernel.params.iter().map(size).sum(),
        if module.ported.is_some_and(|ported| ported.is_native) {
            MAX_NVIDIA_PARAMETER_BYTES
        } else {
            MAX_PARAMETER_BYTES
        },
        "the kernel's parameters",
        "put the large ones in a buffer",
    )?;
    require(kernel.result == Type::Void, "a kernel returns nothing")
}

fn has_bytes(name: &str, ty: &Type) -> Verdict {
    if ty.any(&|part| part.size() == 0) {
        return Err(format!(
            "`{name}` has a part of size zero, which C cannot declare; give arrays at least one element"
        ));
    }
    Ok(())
}

/// Whether two types are equal but for what is inferred about pointers.
fn alike(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Pointer(a), Type::Pointer(b)) => alike(&a.pointee, &b.pointee),
        _ => a == b,
    }
}

fn all_alike<'a>(values: &[Expr], types: impl Iterator<Item = &'a Type>) -> bool {
    let types: Vec<&Type> = types.collect();
    values.len() == types.len() && values.iter().zip(types).all(|(value, ty)| alike(&value.ty, ty))
}

fn is_bool(expr: &Expr) -> bool {
    expr.ty == Scalar::Bool.into()
}

fn is_integer(expr: &Expr) -> bool {
    expr.ty.as_scalar().is_some_and(Scalar::is_integer)
}

fn is_operand(expr: &Expr) -> bool {
    expr.ty.as_scalar().is_some_and(|ty| ty != Scalar::F16)
}

struct Validator<'a> {
    module: &'a Module,
    function: &'a Function,
    callees: &'a [Effects],
    declared: Vec<LocalId>,
    /// The enclosing labels, and whether each is a loop's.
    labels: Vec<(&'a Label, bool)>,
}

impl<'a> Validator<'a> {
    fn function(&mut self) -> Verdict {
        let function = self.function;
        require(
            function.params.iter().all(|id| id.0 < function.locals.len()),
            "parameters are locals",
        )?;
        function.locals.iter().try_for_each(|local| has_bytes(&local.name, &local.ty))?;
        let bytes =
            function.locals.iter().fold(0u64, |sum, local| sum.saturating_add(local.ty.size()));
        let limit = match self.module.hardware.form {
            Form::Serial => MAX_SERIAL_PRIVATE_BYTES,
            _ => self.module.ported.map_or(MAX_PRIVATE_BYTES, |_| MAX_PORTED_PRIVATE_BYTES),
        };
        at_most(bytes, limit, "variables", "use shared memory or a buffer")?;
        let passed = function.params.iter().map(|id| &function.locals[id.0].ty);
        require(
            !passed.chain([&function.result]).any(Type::is_array),
            "arrays are not passed by value",
        )?;
        self.block(&function.body, 0)
    }

    fn block(&mut self, block: &'a [Stmt], depth: usize) -> Verdict {
        if depth > MAX_DEPTH {
            return Err(format!(
                "blocks nest more than {MAX_DEPTH} deep; move some into a function"
            ));
        }
        let outer = self.declared.len();
        block.iter().try_for_each(|stmt| self.stmt(stmt, depth))?;
        self.declared.truncate(outer);
        Ok(())
    }

    fn stmt(&mut self, stmt: &'a Stmt, depth: usize) -> Verdict {
        let (outer_locals, outer_labels) = (self.declared.len(), self.labels.len());
        match stmt {
            Stmt::Loop(repeated) => {
                self.declared.extend(repeated.counter.iter().map(|counter| counter.local));
                self.labels.push((&repeated.label, true));
            }
            Stmt::Labelled(label, _) => self.labels.push((label, false)),
            _ => {}
        }
        for expr in stmt.exprs() {
            let stands_alone = stmt.standalone().is_some_and(|value| std::ptr::eq(value, expr));
            self.expr(expr, stands_alone, 0)?;
        }
        require(self.fits(stmt), "a statement's operands have the types that it takes")?;
        stmt.blocks().into_iter().try_for_each(|block| self.block(block, depth + 1))?;
        self.declared.truncate(outer_locals);
        self.labels.truncate(outer_labels);
        if let Stmt::Let(id, _) = stmt {
            self.declared.push(*id);
        }
        Ok(())
    }

    fn fits(&self, stmt: &Stmt) -> bool {
        let holds = |id: LocalId, value: Option<&Expr>| {
            self.function
                .locals
                .get(id.0)
                .is_some_and(|local| value.is_none_or(|value| alike(&local.ty, &value.ty)))
        };
        let records = |site: Option<&SiteId>, values: &[Expr]| {
            site.is_none_or(|site| site.0 < self.module.sites.len())
                && values.len()
                    <= if matches!(stmt, Stmt::Print(..)) { MAX_PRINTED_VALUES } else { MAX_VALUES }
                && values.iter().all(|value| value.ty.as_scalar().is_some())
        };
        match stmt {
            Stmt::Let(id, value) => holds(*id, value.as_ref()),
            Stmt::Assign(place, value) => place.is_place() && alike(&place.ty, &value.ty),
            Stmt::If(condition, ..) => is_bool(condition),
            Stmt::Switch(value, ..) => is_integer(value),
            Stmt::Loop(repeated) => {
                repeated.condition.iter().all(is_bool)
                    && repeated
                        .counter
                        .iter()
                        .all(|c| holds(c.local, Some(&c.start)) && holds(c.local, Some(&c.next)))
            }
            Stmt::Break(label) => self.labels.iter().any(|(outer, _)| *outer == label),
            Stmt::Continue(label) => self.labels.contains(&(label, true)),
            Stmt::Return(value) => {
                alike(value.as_ref().map_or(&Type::Void, |value| &value.ty), &self.function.result)
            }
            Stmt::Check(condition, site, values) => {
                is_bool(condition) && records(Some(site), values)
            }
            Stmt::Print(site, values) => records(Some(site), values),
            Stmt::Fail(site, values) => records(site.as_ref(), values),
            Stmt::Eval(_) | Stmt::Labelled(..) | Stmt::Barrier(_) | Stmt::Fence | Stmt::Abandon => {
                true
            }
        }
    }

    fn expr(&self, expr: &Expr, stands_alone: bool, depth: usize) -> Verdict {
        if depth > MAX_DEPTH {
            return Err(format!(
                "an expression nests more than {MAX_DEPTH} deep; split it with `let`"
            ));
        }
        expr.operands().into_iter().try_for_each(|operand| self.expr(operand, false, depth + 1))?;
        require(
            stands_alone || Effects::of_root(expr, self.callees).is_pure(),
            "effects stand alone",
        )?;
        if self.typed(expr) {
            Ok(())
        } else {
            require(false, &format!("an expression is well typed: {expr:?}"))
        }
    }

    fn typed(&self, expr: &Expr) -> bool {
        let ty = &expr.ty;
        let is = |other: Option<&Type>| other.is_some_and(|other| alike(ty, other));
        match &expr.kind {
            ExprKind::Literal(bits, _) => {
                ty.as_scalar().is_some() || ty.as_pointer().is_some() && *bits == 0
            }
            ExprKind::Local(id) => {
                self.declared.contains(id)
                    && is(self.function.locals.get(id.0).map(|local| &local.ty))
            }
            ExprKind::Global(id) => is(self.module.globals.get(id.0).map(|global| &global.ty)),
            ExprKind::Builtin(builtin) => *ty == Expr::builtin(*builtin).ty,
            ExprKind::Deref(pointer) => is(pointer.ty.as_pointer().map(|pointer| &pointer.pointee)),
            ExprKind::Index(base, index) => {
                is(base.ty.element())
                    && is_integer(index)
                    && (base.is_place() || !base.ty.is_array())
            }
            ExprKind::Member(base, at) => {
                !base.ty.is_array() && is(base.ty.member(*at).as_ref().map(|(ty, _)| ty))
            }
            ExprKind::AddressOf(place) => {
                place.is_place() && ty.as_pointer().is_some_and(|to| alike(&to.pointee, &place.ty))
            }
            ExprKind::Offset(pointer, count) => {
                ty.as_pointer().is_some() && is(Some(&pointer.ty)) && is_integer(count)
            }
            ExprKind::Unary(_, _, a) => is_operand(a) && a.ty == *ty,
            ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, _, a, b) => {
                is_integer(a) && is_integer(b) && a.ty == *ty
            }
            ExprKind::Binary(op, _, a, b) => {
                is_operand(a)
                    && a.ty == b.ty
                    && if op.compares() { is_bool(expr) } else { a.ty == *ty }
            }
            ExprKind::Convert(_, a) => a.ty.as_scalar().is_some() && ty.as_scalar().is_some(),
            ExprKind::Bitcast(a) => {
                a.ty.size() == ty.size()
                    && [ty, &a.ty].iter().all(|ty| matches!(ty, Type::Scalar(_) | Type::Pointer(_)))
            }
            ExprKind::Select(condition, a, b) => {
                is_bool(condition) && is(Some(&a.ty)) && is(Some(&b.ty)) && !ty.is_array()
            }
            ExprKind::Math(function, args) => {
                args.len() == function.arity()
                    && args.iter().all(is_operand)
                    && *ty == function.result(args[0].scalar()).into()
            }
            ExprKind::Construct(members) => {
                all_alike(members, ty.members().map(|(ty, _)| ty).collect::<Vec<_>>().iter())
                    && !members.is_empty()
            }
            ExprKind::Repeat(element) => ty.is_array() && ty.element() == Some(&element.ty),
            ExprKind::Call(id, args) => {
                self.module.functions[..self.callees.len()].get(id.0).is_some_and(|callee| {
                    is(Some(&callee.result))
                        && all_alike(args, callee.params.iter().map(|id| &callee.locals[id.0].ty))
                })
            }
            ExprKind::Atomic(op, args) => args.split_first().is_some_and(|(pointer, values)| {
                let count = match op {
                    AtomicOp::Load => 0,
                    AtomicOp::CompareAndSwap => 2,
                    _ => 1,
                };
                pointer.ty.as_pointer().is_some_and(|pointer| {
                    let cell = &pointer.pointee;
                    cell.as_scalar().is_some_and(|cell| cell.size() >= 4)
                        && all_alike(values, std::iter::repeat_n(cell, count))
                })
            }),
            ExprKind::Warp(op, args) => {
                let types = [Scalar::Bool.into(), ty.clone(), Scalar::U32.into()];
                let count = match op {
                    WarpOp::Ballot | WarpOp::Sync => 1,
                    WarpOp::Sum | WarpOp::Min | WarpOp::Max => 2,
                    _ => 3,
                };
                ty.as_scalar().is_some() && all_alike(args, types[..count].iter())
            }
            ExprKind::BlockCount(vote) => is_bool(vote) && *ty == Scalar::U32.into(),
            ExprKind::Sample(id, args) => self.module.textures.get(id.0).is_some_and(|texture| {
                let types = [Scalar::U64].iter().chain(texture.shape.coordinates());
                *ty == texture.sample() && args.iter().map(Expr::scalar).eq(types.copied())
            }),
            ExprKind::Channel(op, id, args) => self.module.channels.get(id.0).is_some_and(|it| {
                let (result, is_write) = match op {
                    ChannelOp::Read => (it.item.clone(), false),
                    ChannelOp::Write => (Type::Void, true),
                    ChannelOp::TryWrite => (Scalar::Bool.into(), true),
                    ChannelOp::Poll => (Scalar::U8.into(), false),
                };
                let item = is_write.then_some(&it.item);
                *ty == result && is_write == it.is_written && all_alike(args, item.into_iter())
            }),
            ExprKind::Ptx(ptx, args) => {
                let outputs = ty.members().count().max(usize::from(*ty != Type::Void));
                self.module.ported.is_some_and(|ported| ported.is_native)
                    && ptx.constraints.len() == outputs + args.len()
                    && args.iter().all(is_operand)
            }
        }
    }
}
