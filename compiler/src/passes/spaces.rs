//! Infers where each pointer points and whether it may be written through.
//!
//! OpenCL C 1.2 has no generic pointers, so a helper is cloned for each combination of address
//! spaces that it is called with. CUDA needs no spaces, and so no clones. Functions that the
//! kernel does not reach are dropped.

use std::collections::HashMap;
use std::sync::Arc;

use crate::error::{CompileError, Result};
use crate::ir::{Expr, ExprKind, Function, FunctionId, Module, Pointer, Space, Stmt, Type};
use crate::target::Dialect;

pub(super) fn infer(module: &Module, dialect: Dialect) -> Result<Module> {
    let mut inference = Inference {
        source: module,
        generic: dialect == Dialect::Cuda,
        functions: Vec::new(),
        clones: HashMap::new(),
    };
    let kernel = inference.function(module.kernel().clone())?;
    let mut functions = inference.functions;
    functions.push(kernel);
    Ok(Module {
        functions,
        globals: module.globals.clone(),
        textures: module.textures.clone(),
        sites: module.sites.clone(),
        fast_math: module.fast_math,
        ported: module.ported,
        hardware: module.hardware,
        channels: module.channels.clone(),
        landmarks: module.landmarks.clone(),
        lines: module.lines.clone(),
    })
}

struct Inference<'a> {
    source: &'a Module,
    generic: bool,
    functions: Vec<Function>,
    clones: HashMap<(FunctionId, Vec<(Space, bool)>), FunctionId>,
}

fn edit(ty: &mut Type, change: impl FnOnce(&mut Pointer)) {
    if let Type::Pointer(pointer) = ty {
        change(Arc::make_mut(pointer));
    }
}

fn space_name(space: Space) -> &'static str {
    match space {
        Space::Private | Space::Unknown => "private",
        Space::Shared => "shared",
        Space::Global => "global",
        Space::Constant => "constant",
    }
}

impl Inference<'_> {
    fn function(&mut self, mut function: Function) -> Result<Function> {
        let mut body = std::mem::take(&mut function.body);
        loop {
            let types = |function: &Function| {
                function.locals.iter().map(|local| local.ty.clone()).collect::<Vec<_>>()
            };
            let before = types(&function);
            self.block(&mut function, &mut body, false)?;
            if before == types(&function) {
                break;
            }
        }
        self.block(&mut function, &mut body, true)?;
        function.body = body;
        Ok(function)
    }

    /// Calls are pointed at their clones only in the last round.
    fn block(&mut self, function: &mut Function, block: &mut [Stmt], is_last: bool) -> Result<()> {
        for stmt in block {
            for expr in stmt.exprs_mut() {
                self.expr(function, expr, is_last)?;
            }
            let flow = match &*stmt {
                Stmt::Let(id, Some(value)) => Some((Some(*id), value)),
                Stmt::Assign(place, value) => place.as_local().map(|id| (Some(id), value)),
                Stmt::Return(Some(value)) => Some((None, value)),
                _ => None,
            };
            if let Some((target, value)) = flow.filter(|(_, value)| value.ty.as_pointer().is_some())
            {
                let (mut ty, what) = match target {
                    Some(id) => (
                        function.locals[id.0].ty.clone(),
                        format!("`{}`", function.locals[id.0].name),
                    ),
                    None => (function.result.clone(), "the result".to_owned()),
                };
                self.join(function, &what, &mut ty, &value.ty)?;
                *target.map_or(&mut function.result, |id| &mut function.locals[id.0].ty) = ty;
            }
            for inner in stmt.blocks_mut() {
                self.block(function, inner, is_last)?;
            }
        }
        Ok(())
    }

    /// Widens the type of a pointer so that it can also hold `source`.
    fn join(&self, function: &Function, what: &str, ty: &mut Type, source: &Type) -> Result<()> {
        let (Some(old), Some(new)) = (ty.as_pointer(), source.as_pointer()) else { return Ok(()) };
        let space = match (old.space, new.space) {
            (Space::Unknown, space) | (space, Space::Unknown) => space,
            (a, b) if a == b || self.generic => a,
            (a, b) => {
                let message = format!(
                    "in `{}`, {what} refers to {} memory on one path and to {} memory on another, which OpenCL C 1.2 \
                     cannot express; choose between the values instead, or call a function on each path",
                    function.name,
                    space_name(a),
                    space_name(b)
                );
                return Err(CompileError::new(&function.span, message));
            }
        };
        edit(ty, |pointer| {
            (pointer.space, pointer.writable) = (space, pointer.writable && new.writable)
        });
        Ok(())
    }

    fn expr(&mut self, function: &Function, expr: &mut Expr, is_last: bool) -> Result<()> {
        for operand in expr.operands_mut() {
            self.expr(function, operand, is_last)?;
        }
        match &mut expr.kind {
            ExprKind::Local(id) => expr.ty = function.locals[id.0].ty.clone(),
            ExprKind::Offset(pointer, _) => expr.ty = pointer.ty.clone(),
            ExprKind::Bitcast(source) => {
                self.join(function, "a reference", &mut expr.ty, &source.ty)?
            }
            ExprKind::Select(_, first, second) => {
                self.join(function, "a reference", &mut expr.ty, &first.ty)?;
                self.join(function, "a reference", &mut expr.ty, &second.ty)?;
            }
            ExprKind::AddressOf(place) => {
                let (space, writable, volatile) = self.home(place);
                expr.ty = Type::Pointer(Arc::new(Pointer {
                    pointee: place.ty.clone(),
                    space,
                    writable,
                    volatile,
                }));
            }
            ExprKind::Call(id, args) => {
                let callee = &self.source.functions[id.0];
                let passed = args.iter().zip(&callee.params).filter_map(|(arg, param)| {
                    let (given, own) =
                        (arg.ty.as_pointer()?, callee.locals[param.0].ty.as_pointer()?);
                    let space = if self.generic { own.space } else { given.space };
                    Some((space, given.writable && own.writable))
                });
                let passed: Vec<(Space, bool)> = passed.collect();
                if is_last
                    || self.generic
                    || passed.iter().all(|&(space, _)| space != Space::Unknown)
                {
                    let clone = self.clone_for(*id, passed)?;
                    expr.ty = self.functions[clone.0].result.clone();
                    if is_last {
                        *id = clone;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The space of a place, and whether it is writable and volatile.
    fn home(&self, place: &Expr) -> (Space, bool, bool) {
        match &place.kind {
            ExprKind::Global(id) => {
                let space = self.source.globals[id.0].space;
                (space, space != Space::Constant, false)
            }
            ExprKind::Deref(base) | ExprKind::Index(base, _) | ExprKind::Member(base, _) => {
                match base.ty.as_pointer() {
                    Some(pointer) => (pointer.space, pointer.writable, pointer.volatile),
                    None => self.home(base),
                }
            }
            _ => (Space::Private, true, false),
        }
    }

    /// `spaces` has the space of each pointer that is passed, and whether it is writable.
    fn clone_for(&mut self, id: FunctionId, spaces: Vec<(Space, bool)>) -> Result<FunctionId> {
        if let Some(&clone) = self.clones.get(&(id, spaces.clone())) {
            return Ok(clone);
        }
        let mut function = self.source.functions[id.0].clone();
        let mut given = spaces.iter();
        for param in &function.params {
            edit(&mut function.locals[param.0].ty, |pointer| {
                (pointer.space, pointer.writable) =
                    given.next().copied().unwrap_or((pointer.space, pointer.writable))
            });
        }
        let differs = |own: &[(Space, bool)]| own.iter().zip(&spaces).any(|(a, b)| a.0 != b.0);
        if self.clones.keys().any(|(other, own)| *other == id && differs(own)) {
            function.name.extend(spaces.iter().flat_map(|&(space, _)| ["_", space_name(space)]));
        }
        let function = self.function(function)?;
        self.functions.push(function);
        let clone = FunctionId(self.functions.len() - 1);
        self.clones.insert((id, spaces), clone);
        Ok(clone)
    }
}
