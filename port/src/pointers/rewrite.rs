//! Writes each instance of a function with the spaces that the analysis found for it.

use std::collections::HashMap;
use std::sync::Arc;

use cuport_compiler::ir::{
    BinaryOp, Block, Expr, ExprKind, Function, FunctionId, Line, LocalId, Module, Pointer, Scalar,
    Space, Stmt, Type, WarpOp,
};

use super::analysis::{Analysis, Object, is_volatile, pointer_in};
use super::arenas;
use super::encoding::{held, is_in};
use super::textures::Textures;
use crate::ARENAS;

/// The functions that have been written.
#[derive(Default)]
pub struct Output {
    functions: Vec<Function>,
    /// Those that come from each function of the input.
    copies: HashMap<Option<FunctionId>, Vec<FunctionId>>,
    is_punned: bool,
    textures: Textures,
}

impl Output {
    /// Adds a function, unless it is there.
    pub fn add(&mut self, source: Option<FunctionId>, function: Function) -> FunctionId {
        let copies = self.copies.entry(source).or_default();
        copies.iter().copied().find(|id| self.functions[id.0] == function).unwrap_or_else(|| {
            copies.push(FunctionId(self.functions.len()));
            self.functions.push(function);
            FunctionId(self.functions.len() - 1)
        })
    }
}

pub struct Rewriter<'r, 'm> {
    pub analysis: &'r mut Analysis<'m>,
    pub output: &'r mut Output,
    instance: usize,
    pub function: Function,
    /// The table of arenas, once the function needs it.
    pub table: Option<LocalId>,
}

enum Place {
    Direct(Expr),
    /// An address with a tag, the spaces that it may be in, and the type of a pointer to it.
    Tagged(Expr, Vec<Space>, Type),
}

pub fn apply(analysis: &mut Analysis<'_>) -> (Module, Textures) {
    let (source, mut output) = (analysis.module, Output::default());
    let id = analysis.instances[0].function;
    let (mut kernel, table) = write(analysis, &mut output, id, 0);
    for &id in &kernel.params {
        if let Type::Pointer(pointer) = &mut kernel.locals[id.0].ty {
            let is_written =
                analysis.uses_arenas || analysis.changing.contains(&Object::Parameter(id));
            Arc::make_mut(pointer).writable = is_written || pointer.space == Space::Shared;
        }
    }
    if analysis.uses_arenas {
        let mut members = Vec::new();
        for at in 0..=ARENAS {
            let (id, value) = match at {
                ARENAS => kernel.add_local("host_start", Scalar::U64.into()),
                _ => kernel.add_local(
                    &format!("arena_{at}"),
                    Type::from(Scalar::I8).pointer(Space::Global, true),
                ),
            };
            kernel.params.push(id);
            members.push(if at == ARENAS { value } else { value.bitcast(Scalar::U64) });
        }
        let value = Expr::new(ExprKind::Construct(members), arenas::table());
        kernel.body.splice(0..0, table.map(|table| Stmt::Let(table, Some(value))));
    }
    for copies in output
        .copies
        .iter()
        .filter(|(source, copies)| source.is_some() && copies.len() > 1)
        .flat_map(|(_, copies)| copies)
    {
        let Function { name, params, locals, result, .. } = &mut output.functions[copies.0];
        let spaces =
            params.iter().map(|id| &locals[id.0].ty).chain([&*result]).filter_map(space_of);
        name.extend(spaces.take(4).map(|space| format!("_{space:?}").to_lowercase()));
    }
    output.functions.push(kernel);
    let mut module = Module {
        functions: output.functions,
        globals: source.globals.clone(),
        textures: output.textures.all.iter().map(|(_, texture)| texture.clone()).collect(),
        sites: source.sites.clone(),
        channels: Vec::new(),
        landmarks: source.landmarks.clone(),
        lines: source.lines.clone(),
        ..*source
    };
    module.ported.iter_mut().for_each(|ported| ported.is_punned |= output.is_punned);
    (module, output.textures)
}

fn write(
    analysis: &mut Analysis<'_>,
    output: &mut Output,
    id: FunctionId,
    instance: usize,
) -> (Function, Option<LocalId>) {
    let source = &analysis.module.functions[id.0];
    let mut function = Function { body: Block::new(), ..source.clone() };
    for (at, local) in
        function.locals.iter_mut().enumerate().filter(|(_, local)| local.ty.as_pointer().is_some())
    {
        local.ty = held(&local.ty, &analysis.spaces(&analysis.variable(instance, LocalId(at))));
    }
    function.result = held(&source.result, &analysis.spaces(&analysis.instances[instance].result));
    let mut rewriter = Rewriter { analysis, output, instance, function, table: None };
    rewriter.function.body = rewriter.block(&source.body);
    (rewriter.function, rewriter.table)
}

/// What type-based alias analysis takes an access of this type for. `None` may alias anything.
fn alias_class(ty: &Type) -> Option<Type> {
    match ty {
        Type::Array(element, _) => alias_class(element),
        Type::Scalar(scalar) if scalar.is_integer() && ty.size() > 1 => {
            Some(scalar.unsigned().into())
        }
        _ => (ty.size() > 1 && !matches!(ty, Type::Vector(..))).then(|| ty.clone()),
    }
}

impl Rewriter<'_, '_> {
    fn spaces(&mut self, pointer: &Expr) -> Vec<Space> {
        let content = self.analysis.content(self.instance, pointer, false);
        self.analysis.spaces(&content)
    }

    fn block(&mut self, block: &[Stmt]) -> Block {
        let mut out = Block::new();
        for stmt in block {
            let first = out.len();
            self.statement(stmt, &mut out);
            let line = stmt.exprs().into_iter().fold(Line::NONE, |line, expr| line.or(expr.line));
            if line.number() > 0 && stmt.blocks().is_empty() {
                out[first..].iter_mut().for_each(|stmt| stmt.stamp(line));
            }
        }
        out
    }

    fn statement(&mut self, stmt: &Stmt, out: &mut Block) {
        match stmt {
            Stmt::Let(id, Some(value)) => {
                let start = out.len();
                self.assign(Place::Direct(self.function.local(*id)), value, out);
                match &mut out[start..] {
                    [Stmt::Assign(_, value)] => out[start] = Stmt::Let(*id, Some(value.clone())),
                    _ => out.insert(start, Stmt::Let(*id, None)),
                }
            }
            Stmt::Assign(target, value) => {
                let place = self.place(target);
                if self.needs_lockstep(target) && !value.ty.is_array() {
                    return self.assign_in_lockstep(place, value, out);
                }
                self.assign(place, value, out);
            }
            Stmt::Eval(value) => {
                let ty = held(&value.ty, &self.spaces(value));
                out.extend(self.each_value(value, &ty, &mut |_, value| vec![Stmt::Eval(value)]));
            }
            Stmt::Return(Some(value)) => {
                out.push(Stmt::Return(Some(self.value_as(value, &self.function.result.clone()))))
            }
            _ => {
                if self.analysis.lockstep.branches.contains(&(self.instance, stmt)) {
                    out.push(self.wait_for_warp());
                }
                let mut copy = shell(stmt);
                copy.exprs_mut()
                    .into_iter()
                    .zip(stmt.exprs())
                    .for_each(|(new, old)| *new = self.value(old));
                copy.blocks_mut()
                    .into_iter()
                    .zip(stmt.blocks())
                    .for_each(|(new, old)| *new = self.block(old));
                out.push(copy);
                if self.analysis.gathers.contains(&(self.instance, stmt)) {
                    out.push(Stmt::BARRIER);
                }
            }
        }
    }

    fn needs_lockstep(&mut self, target: &Expr) -> bool {
        if target.root().is_some()
            || self.analysis.module.ported.is_some_and(|ported| ported.is_native)
        {
            return false;
        }
        let mut objects = self.analysis.objects(self.instance, target);
        objects.retain(|&object| {
            self.analysis.lockstep.objects.contains(&object)
                || is_volatile(target) && self.analysis.space(object) == Some(Space::Shared)
        });
        self.analysis.lockstep.waited.extend(&objects);
        !objects.is_empty()
    }

    /// The checker, which has lines, must not take it for a `__syncwarp` of the program's.
    fn wait_for_warp(&self) -> Stmt {
        let op = if self.analysis.module.lines.is_empty() { WarpOp::Sync } else { WarpOp::Ballot };
        Stmt::Eval(Expr::new(ExprKind::Warp(op, vec![Expr::truth(true)]), Scalar::U32))
    }

    fn assign_in_lockstep(&mut self, place: Place, value: &Expr, out: &mut Block) {
        let (id, copy) = self.function.add_local("value", value.ty.clone());
        out.extend([Stmt::Let(id, Some(self.value(value))), self.wait_for_warp()]);
        out.extend(
            self.each_place(&place, true, &mut |_, place| vec![Stmt::Assign(place, copy.clone())]),
        );
        out.push(self.wait_for_warp());
    }

    fn assign(&mut self, place: Place, value: &Expr, out: &mut Block) {
        let ty =
            if let Place::Direct(place) = &place { place.ty.clone() } else { value.ty.clone() };
        out.extend(self.each_value(value, &ty, &mut |this, value| {
            this.each_place(&place, true, &mut |_, place| vec![Stmt::Assign(place, value.clone())])
        }));
    }

    /// Statements on a value that `?:` could not choose: an atomic or an array behind a tag.
    fn each_value(
        &mut self,
        value: &Expr,
        ty: &Type,
        make: &mut dyn FnMut(&mut Self, Expr) -> Block,
    ) -> Block {
        match &value.kind {
            ExprKind::Atomic(op, args) => {
                let (mut cell, rest) = (
                    self.through(&args[0]),
                    Vec::from_iter(args[1..].iter().map(|arg| self.value(arg))),
                );
                if let Place::Tagged(_, spaces, _) = &mut cell
                    && spaces.iter().any(|space| matches!(space, Space::Global | Space::Shared))
                {
                    spaces.retain(|space| matches!(space, Space::Global | Space::Shared));
                }
                self.each_place(&cell, true, &mut |this, cell| {
                    let args = [cell.address()].into_iter().chain(rest.clone()).collect();
                    make(this, Expr::new(ExprKind::Atomic(*op, args), ty.clone()))
                })
            }
            // A call may have to stand alone, and its result to be held in another way.
            ExprKind::Call(..) if value.ty.as_pointer().is_some() => {
                let call = self.value(value);
                if space_of(&call.ty) == space_of(ty) {
                    return make(self, call);
                }
                let (id, result) = self.function.add_local("result", call.ty.clone());
                let result = self.held_as(value, result, ty);
                [vec![Stmt::Let(id, Some(call))], make(self, result)].concat()
            }
            _ if value.ty.is_array() && value.is_place() => {
                let place = self.place(value);
                self.each_place(&place, false, make)
            }
            _ => {
                let value = self.value_as(value, ty);
                make(self, value)
            }
        }
    }

    /// The place in each space that it may be in, each with the test for that space.
    fn choices(&mut self, place: &Place, writes: bool) -> Vec<(Expr, Expr)> {
        match place {
            Place::Direct(place) => vec![(Expr::truth(true), place.clone())],
            Place::Tagged(address, spaces, ty) => {
                let spaces = spaces.iter().filter(|&&space| !writes || space != Space::Constant);
                spaces
                    .map(|&space| {
                        (is_in(address, space), self.decode(address.clone(), ty, space).pointee())
                    })
                    .collect()
            }
        }
    }

    fn each_place(
        &mut self,
        place: &Place,
        writes: bool,
        make: &mut dyn FnMut(&mut Self, Expr) -> Block,
    ) -> Block {
        let arms =
            self.choices(place, writes).into_iter().map(|(test, place)| (test, make(self, place)));
        let mut arms = Vec::from_iter(arms).into_iter().rev();
        let last = arms.next().map(|(_, body)| body).unwrap_or_default();
        arms.fold(last, |otherwise, (test, body)| vec![Stmt::If(test, body, otherwise)])
    }

    /// What a pointer points to.
    fn through(&mut self, pointer: &Expr) -> Place {
        let value = self.value(pointer);
        match value.ty {
            Type::Pointer(_) => Place::Direct(value.pointee()),
            _ => Place::Tagged(value, self.spaces(pointer), pointer.ty.clone()),
        }
    }

    fn place(&mut self, place: &Expr) -> Place {
        let (base, index) = match &place.kind {
            ExprKind::Local(id) => return Place::Direct(self.function.local(*id)),
            ExprKind::Deref(pointer) => return self.through(pointer),
            ExprKind::Index(base, index) => (base, self.value(index)),
            ExprKind::Member(base, at) => (base, Expr::literal(Scalar::U64, *at as u64)),
            _ => return Place::Direct(place.clone()),
        };
        let whole = match base.ty {
            Type::Pointer(_) => match self.value(base) {
                pointer if pointer.ty.as_pointer().is_some() => Place::Direct(pointer),
                address => Place::Tagged(address, self.spaces(base), base.ty.clone()),
            },
            _ => self.place(base),
        };
        match (whole, &place.kind) {
            (Place::Direct(whole), &ExprKind::Member(_, at)) => Place::Direct(whole.member(at)),
            (Place::Direct(whole), _) => Place::Direct(whole.index(index)),
            (Place::Tagged(address, spaces, _), kind) => {
                let address = match *kind {
                    ExprKind::Member(_, at) => address.with(
                        BinaryOp::Add,
                        base.ty.member(at).map_or(0, |(_, offset)| offset).into(),
                    ),
                    _ => moved(address, index, &place.ty),
                };
                let pointer = Pointer {
                    pointee: place.ty.clone(),
                    space: Space::Unknown,
                    writable: true,
                    volatile: is_volatile(place),
                };
                Place::Tagged(address, spaces, Type::Pointer(Arc::new(pointer)))
            }
        }
    }

    /// A value in a type that differs at most in how a pointer is held.
    fn value_as(&mut self, source: &Expr, ty: &Type) -> Expr {
        let value = self.value(source);
        self.held_as(source, value, ty)
    }

    fn held_as(&mut self, source: &Expr, value: Expr, ty: &Type) -> Expr {
        if source.ty.as_pointer().is_none() || space_of(&value.ty) == space_of(ty) {
            return value;
        }
        let address = self.address(source, value);
        match space_of(ty) {
            Some(space) => self.decode(address, ty, space),
            None => address,
        }
    }

    /// The integer for a pointer, given what that has been rewritten to.
    fn address(&mut self, source: &Expr, value: Expr) -> Expr {
        let Some(space) = value.ty.as_pointer().map(|pointer| pointer.space) else { return value };
        let content = self.analysis.content(self.instance, source, false);
        self.encode(value, space, content.iter().any(|(_, (object, _))| *object == Object::Null))
    }

    /// Whether two addresses can be compared or subtracted as the device has them.
    fn are_alike(&mut self, left: &Expr, right: &Expr) -> bool {
        let Some(spaces) = pointer_in(left).map(|left| self.spaces(left)) else { return false };
        spaces.len() == 1
            && (right.constant() == Some(0)
                || pointer_in(right).is_some_and(|right| self.spaces(right) == spaces))
    }

    fn raw(&mut self, bits: &Expr) -> Expr {
        pointer_in(bits).map_or(bits.clone(), |pointer| {
            self.value(pointer).bitcast(Scalar::U64).convert(bits.scalar())
        })
    }

    fn value(&mut self, expr: &Expr) -> Expr {
        let mut value = self.unstamped(expr);
        value.stamp(expr.line);
        value
    }

    fn unstamped(&mut self, expr: &Expr) -> Expr {
        if expr.is_place() {
            let place = self.place(expr);
            let mut choices = self.choices(&place, false).into_iter().rev();
            let last = choices.next().map_or(expr.clone(), |(_, place)| place);
            return choices.fold(last, |otherwise, (test, place)| test.select(place, otherwise));
        }
        let is_pointer = expr.ty.as_pointer().is_some();
        let ty = if is_pointer { held(&expr.ty, &self.spaces(expr)) } else { expr.ty.clone() };
        let kind = match &expr.kind {
            ExprKind::AddressOf(place) => match self.place(place) {
                Place::Direct(place) => ExprKind::AddressOf(Box::new(place)),
                Place::Tagged(address, ..) => return address,
            },
            ExprKind::Offset(start, count) if ty.as_pointer().is_none() => {
                return moved(
                    self.value(start),
                    self.value(count),
                    expr.ty.element().unwrap_or(&Type::Void),
                );
            }
            ExprKind::Bitcast(inner) if is_pointer || inner.ty.as_pointer().is_some() => {
                return self.cast(expr, inner, ty);
            }
            ExprKind::Select(condition, first, second) => {
                return self
                    .value(condition)
                    .select(self.value_as(first, &ty), self.value_as(second, &ty));
            }
            ExprKind::Binary(op, mode, left, right)
                if (op.compares() || *op == BinaryOp::Sub && pointer_in(right).is_some())
                    && self.are_alike(left, right) =>
            {
                ExprKind::Binary(*op, *mode, Box::new(self.raw(left)), Box::new(self.raw(right)))
            }
            ExprKind::Call(id, args) => self.call(expr, *id, args),
            ExprKind::Sample(id, args) => {
                let id =
                    self.output.textures.resolve(self.analysis, self.instance, (*id, &args[0]));
                ExprKind::Sample(id, args.iter().map(|arg| self.value(arg)).collect())
            }
            _ => {
                let mut copy = expr.clone();
                copy.operands_mut()
                    .into_iter()
                    .zip(expr.operands())
                    .for_each(|(new, old)| *new = self.value(old));
                copy.kind
            }
        };
        Expr::new(kind, ty)
    }

    fn cast(&mut self, whole: &Expr, inner: &Expr, ty: Type) -> Expr {
        let value = self.value(inner);
        if let (Some(from), Some(to)) = (inner.ty.as_pointer(), whole.ty.as_pointer()) {
            let [from, to] = [from, to].map(|pointer| alias_class(&pointer.pointee));
            self.output.is_punned |= to.is_some() && from != to;
            return if ty.as_pointer().is_some() { value.bitcast(ty) } else { value };
        }
        match ty.as_pointer() {
            Some(pointer) => self.decode(value, &ty, pointer.space),
            None if inner.ty.as_pointer().is_some() => {
                self.address(inner, value).convert(whole.scalar())
            }
            None => value,
        }
    }

    fn call(&mut self, call: &Expr, source: FunctionId, args: &[Expr]) -> ExprKind {
        let known =
            self.output.copies.get(&Some(source)).filter(|_| self.analysis.is_plain[source.0]);
        let id = known.map(|copies| copies[0]).unwrap_or_else(|| {
            let callees = &self.analysis.instances[self.instance].callees;
            let instance = callees.get(&std::ptr::from_ref(call)).copied().unwrap_or(self.instance);
            let (mut function, table) = write(self.analysis, self.output, source, instance);
            function.params.extend(table);
            self.output.add(Some(source), function)
        });
        let callee = &self.output.functions[id.0];
        let types: Vec<Type> =
            callee.params.iter().map(|id| callee.locals[id.0].ty.clone()).collect();
        let mut passed: Vec<Expr> =
            args.iter().zip(&types).map(|(arg, ty)| self.value_as(arg, ty)).collect();
        passed.extend((types.len() > args.len()).then(|| self.arenas()));
        ExprKind::Call(id, passed)
    }
}

fn space_of(ty: &Type) -> Option<Space> {
    ty.as_pointer().map(|pointer| pointer.space)
}

fn moved(address: Expr, count: Expr, element: &Type) -> Expr {
    address.binary(
        BinaryOp::Add,
        count.convert(Scalar::U64).with(BinaryOp::Mul, element.size().into()),
    )
}

/// A copy of a statement that is quick to make, as the commonest blocks are left empty.
fn shell(stmt: &Stmt) -> Stmt {
    match stmt {
        Stmt::If(condition, ..) => Stmt::when(condition.clone(), Block::new()),
        _ => stmt.clone(),
    }
}
