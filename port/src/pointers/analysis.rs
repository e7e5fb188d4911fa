//! What each value may point to. Each call is followed on its own; the order of statements is not.

use std::collections::{BTreeSet, HashMap, HashSet};

use cuport_compiler::ir::{
    BinaryOp, Effects, Expr, ExprKind, FunctionId, GlobalId, LocalId, Module, Scalar, Space, Stmt,
    Type, walk, walk_exprs,
};

use super::lockstep::Lockstep;
use crate::{Code, Diagnostic};

/// The most calls that pass pointers, counted as if all were inlined.
const MAX_INSTANCES: usize = 200_000;
/// The most words of one parameter that may be textures.
const MAX_WORDS: usize = 64;
const ANYWHERE: Bytes = (0, u64::MAX);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Object {
    Null,
    /// Global memory whose address the host made.
    Foreign,
    /// The same, in a kernel with textures, where the address is at this offset in a parameter.
    Word(LocalId, u64),
    /// What a parameter of the kernel points to.
    Parameter(LocalId),
    Global(GlobalId),
    /// A variable of an instance.
    Local(usize, LocalId),
}

impl Object {
    fn is_foreign(self) -> bool {
        matches!(self, Self::Foreign | Self::Word(..))
    }
}

/// The first and the last of some bytes.
type Bytes = (u64, u64);
/// An object, and the bytes of it at which a pointer may point.
type Target = (Object, Bytes);
/// Which bytes of a value may hold which address, or a part of it.
pub type Content = BTreeSet<(Bytes, Target)>;

/// A function as one chain of calls reaches it. The kernel is instance 0.
pub struct Instance {
    pub function: FunctionId,
    /// The instance that each call starts, by the address of the call.
    pub callees: HashMap<*const Expr, usize>,
    pub result: Content,
}

pub struct Analysis<'m> {
    pub module: &'m Module,
    pub effects: Vec<Effects>,
    pub instances: Vec<Instance>,
    /// Whether each function has nothing to do with pointers, and so needs no instances.
    pub is_plain: Vec<bool>,
    /// All of global memory shares the cell of `Foreign`.
    cells: HashMap<Object, Content>,
    /// What is written, or read as volatile.
    pub changing: HashSet<Object>,
    pub lockstep: Lockstep,
    /// The branches that a barrier must follow, each in an instance.
    pub gathers: HashSet<(usize, *const Stmt)>,
    pub uses_arenas: bool,
    /// Some pointer may be in more than one space.
    pub uses_tags: bool,
    is_changed: bool,
    /// All is known but for the pointers that are made of numbers alone, which are the host's.
    is_settled: bool,
}

fn whole(targets: impl IntoIterator<Item = Target>) -> Content {
    targets.into_iter().map(|target| (ANYWHERE, target)).collect()
}

fn targets(content: Content) -> Vec<Target> {
    content.into_iter().map(|(_, target)| target).collect()
}

/// How far into an array, or from a pointer, an index may lead. A row may run on into the next.
fn reach(base: &Expr, index: &Expr) -> Option<Bytes> {
    let size = base.ty.element()?.size();
    match index.as_integer().and_then(|at| u64::try_from(at).ok()?.checked_mul(size)) {
        Some(offset) if offset == 0 || base.ty.is_array() => Some((offset, offset)),
        _ if base.ty.is_array() && matches!(base.kind, ExprKind::Member(..)) => {
            Some((0, base.ty.size() - size))
        }
        _ => None,
    }
}

/// The same objects, at any offset.
fn blurred(content: Content) -> Content {
    whole(content.into_iter().map(|(_, (object, _))| (object, ANYWHERE)))
}

/// The content of `size` bytes at some offset of a value.
fn part(
    content: &Content,
    (first, last): Bytes,
    size: u64,
) -> impl Iterator<Item = (Bytes, Target)> {
    let overlaps = move |((start, end), _): &&(Bytes, Target)| {
        *end >= first && *start < last.saturating_add(size)
    };
    content.iter().filter(overlaps).map(move |&((start, end), target)| {
        (
            if first == last {
                (start.saturating_sub(first), (end - first).min(size - 1))
            } else {
                ANYWHERE
            },
            target,
        )
    })
}

/// A value of `size` bytes as the content of what it is put into at some offset.
fn placed(content: &Content, (first, last): Bytes, size: u64) -> Content {
    let moved = |&((start, end), target): &(Bytes, Target)| {
        ((first + start, last.saturating_add(end.min(size - 1))), target)
    };
    content.iter().map(moved).collect()
}

/// The bytes of a value that are wide enough for an address, or may be.
fn wide_words(ty: &Type, start: u64, found: &mut Vec<Bytes>) {
    match ty {
        _ if !may_be_address(ty) => {}
        Type::Struct(record) if record.is_union => found.push((start, start + ty.size() - 1)),
        Type::Scalar(_) => found.push((start, start + 7)),
        _ => ty.members().for_each(|(member, offset)| wide_words(&member, start + offset, found)),
    }
}

fn may_be_address(ty: &Type) -> bool {
    ty.size() >= 8 && *ty != Scalar::F64.into()
}

pub fn is_volatile(place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Deref(base) | ExprKind::Index(base, _) | ExprKind::Member(base, _) => {
            base.ty.as_pointer().map_or_else(|| is_volatile(base), |pointer| pointer.volatile)
        }
        _ => false,
    }
}

/// The pointer whose bits an expression is.
pub fn pointer_in(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Bitcast(inner) | ExprKind::Convert(_, inner)
            if expr.ty.size() == 8 && !expr.scalar().is_float() =>
        {
            if inner.ty.as_pointer().is_some() { Some(inner) } else { pointer_in(inner) }
        }
        _ => None,
    }
}

impl<'m> Analysis<'m> {
    pub fn of(module: &'m Module, patched: &[(LocalId, u64)]) -> Result<Self, Diagnostic> {
        let mut is_plain: Vec<bool> = Vec::new();
        for function in &module.functions {
            let mut plain =
                function.params.iter().all(|id| function.locals[id.0].ty.as_pointer().is_none());
            walk_exprs(&function.body, &mut |expr| {
                plain &= match expr.kind {
                    ExprKind::Global(id) => module.globals[id.0].space == Space::Constant,
                    ExprKind::Call(id, _) => is_plain[id.0],
                    ExprKind::Sample(..) => false,
                    _ => expr.ty.as_pointer().is_none(),
                }
            });
            // A struct may hold pointers, whose fields are worth telling apart.
            is_plain.push(plain && !matches!(function.result, Type::Struct(_) | Type::Pointer(_)));
        }
        let function = FunctionId(module.functions.len() - 1);
        let mut analysis = Self {
            module,
            effects: Effects::of_module(module),
            instances: vec![Instance { function, callees: HashMap::new(), result: Content::new() }],
            is_plain,
            cells: HashMap::from([(Object::Foreign, whole([(Object::Foreign, ANYWHERE)]))]),
            changing: HashSet::new(),
            lockstep: Lockstep::default(),
            gathers: HashSet::new(),
            uses_arenas: false,
            uses_tags: false,
            is_changed: true,
            is_settled: false,
        };
        let kernel = module.kernel();
        for &id in &kernel.params {
            let content = if kernel.locals[id.0].ty.as_pointer().is_some() {
                whole([(Object::Parameter(id), (0, 0))])
            } else {
                let mut words = Vec::new();
                wide_words(&kernel.locals[id.0].ty, 0, &mut words);
                words.retain(|&(start, _)| !patched.contains(&(id, start)));
                let tells_apart = !module.textures.is_empty() && words.len() <= MAX_WORDS;
                let target = |start: u64| match tells_apart {
                    true => (Object::Word(id, start), (0, 0)),
                    false => (Object::Foreign, ANYWHERE),
                };
                words.into_iter().map(|bytes| (bytes, target(bytes.0))).collect()
            };
            analysis.cells.insert(Object::Local(0, id), content);
        }
        while std::mem::take(&mut analysis.is_changed)
            || !std::mem::replace(&mut analysis.is_settled, true)
        {
            analysis.run(0);
            if analysis.instances.len() > MAX_INSTANCES {
                let message = format!(
                    "`{}` makes more than {MAX_INSTANCES} calls that pass pointers",
                    kernel.name
                );
                return Err(Diagnostic::new(Code::Limit, &kernel.span, message));
            }
        }
        let escapes = |(_, (object, _)): &(Bytes, Target)| {
            !object.is_foreign() && analysis.space(*object) == Some(Space::Global)
        };
        analysis.uses_arenas |= analysis.cells[&Object::Foreign].iter().any(escapes);
        Ok(analysis)
    }

    pub fn space(&self, object: Object) -> Option<Space> {
        Some(match object {
            Object::Null => return None,
            Object::Foreign | Object::Word(..) => Space::Global,
            Object::Parameter(id) => self.module.kernel().locals[id.0].ty.as_pointer()?.space,
            Object::Global(id) => self.module.globals[id.0].space,
            Object::Local(..) => Space::Private,
        })
    }

    /// The spaces that a pointer may be in. One that is always null counts as global.
    pub fn spaces(&self, content: &Content) -> Vec<Space> {
        let spaces: BTreeSet<Space> =
            content.iter().filter_map(|&(_, (object, _))| self.space(object)).collect();
        if spaces.is_empty() { vec![Space::Global] } else { spaces.into_iter().collect() }
    }

    /// Whether the address of one of the kernel's variables may be left in global memory.
    pub fn escapes(&self, id: LocalId) -> bool {
        self.cells[&Object::Foreign].iter().any(|(_, (object, _))| *object == Object::Local(0, id))
    }

    pub fn variable(&self, instance: usize, id: LocalId) -> Content {
        self.cells.get(&Object::Local(instance, id)).cloned().unwrap_or_default()
    }

    /// The cell that holds an object's content, and where in it some bytes are.
    fn cell(&self, (object, bytes): Target) -> Target {
        match self.space(object) {
            Some(Space::Global) => (Object::Foreign, ANYWHERE),
            _ => (object, bytes),
        }
    }

    fn load(&self, places: &[Target], size: u64) -> Content {
        let cells = places.iter().map(|&place| self.cell(place));
        cells
            .filter_map(|(object, at)| Some(part(self.cells.get(&object)?, at, size)))
            .flatten()
            .collect()
    }

    fn store(&mut self, places: &[Target], content: &Content, size: u64) {
        for &place in places.iter().filter(|(object, _)| *object != Object::Null) {
            self.changing.extend(matches!(place.0, Object::Parameter(_)).then_some(place.0));
            if !content.is_empty() {
                let (object, at) = self.cell(place);
                let cell = self.cells.entry(object).or_default();
                let before = cell.len();
                cell.extend(placed(content, at, size));
                self.is_changed |= cell.len() > before;
            }
        }
    }

    fn set(&mut self, instance: usize, id: LocalId, content: &Content, ty: &Type) {
        self.store(&[(Object::Local(instance, id), (0, 0))], content, ty.size());
    }

    fn run(&mut self, instance: usize) {
        let module = self.module;
        walk(&module.functions[self.instances[instance].function.0].body, &mut |stmt| match stmt {
            Stmt::Let(id, Some(value)) => {
                let content = self.content(instance, value, true);
                self.set(instance, *id, &content, &value.ty);
            }
            Stmt::Assign(place, value) => {
                let (places, content) =
                    (self.places(instance, place, true), self.content(instance, value, true));
                self.store(&places, &content, value.ty.size());
            }
            Stmt::Return(Some(value)) => {
                let content = self.content(instance, value, true);
                self.instances[instance].result.extend(content);
            }
            _ => {
                for (at, expr) in stmt.exprs().into_iter().enumerate() {
                    let content = self.content(instance, expr, true);
                    if let (Stmt::Loop(repeated), ..2) = (stmt, at) {
                        repeated.counter.iter().for_each(|counter| {
                            self.set(instance, counter.local, &content, &expr.ty)
                        });
                    }
                }
            }
        });
    }

    fn places(&mut self, instance: usize, place: &Expr, follows: bool) -> Vec<Target> {
        let mut inner = |base: &Expr| match base.ty {
            Type::Pointer(_) => targets(self.content(instance, base, follows)),
            _ => self.places(instance, base, follows),
        };
        let (start, step) = match &place.kind {
            ExprKind::Local(id) => return vec![(Object::Local(instance, *id), (0, 0))],
            ExprKind::Global(id) => return vec![(Object::Global(*id), (0, 0))],
            ExprKind::Member(base, at) => {
                (inner(base), base.ty.member(*at).map(|(_, offset)| (offset, offset)))
            }
            ExprKind::Index(base, index) => {
                let start = inner(base);
                self.content(instance, index, follows);
                (start, reach(base, index))
            }
            _ => return inner(place.operands()[0]),
        };
        self.moved(start, step)
    }

    /// The objects that a place may be in.
    pub fn objects(&mut self, instance: usize, place: &Expr) -> Vec<Object> {
        self.places(instance, place, false).into_iter().map(|(object, _)| object).collect()
    }

    /// Moves targets on by the least to the most of some bytes or, given none, by any number.
    fn moved(&self, mut targets: Vec<Target>, step: Option<Bytes>) -> Vec<Target> {
        for (object, bytes) in &mut targets {
            let size = match *object {
                Object::Local(owner, id) => {
                    self.module.functions[self.instances[owner].function.0].locals[id.0].ty.size()
                }
                Object::Global(id) => self.module.globals[id.0].ty.size(),
                _ => 0,
            };
            let moved = step
                .map(|(least, most)| (bytes.0.saturating_add(least), bytes.1.saturating_add(most)));
            *bytes = moved.filter(|&(_, last)| last < size).unwrap_or(ANYWHERE);
        }
        targets
    }

    /// What an expression may hold. Unless it `follows` calls, it takes their results as they are.
    pub fn content(&mut self, instance: usize, expr: &Expr, follows: bool) -> Content {
        let content = self.computed(instance, expr, follows);
        if expr.ty.as_pointer().is_some() {
            self.uses_tags |= self.spaces(&content).len() > 1;
        }
        content
    }

    fn computed(&mut self, instance: usize, expr: &Expr, follows: bool) -> Content {
        if expr.is_place() {
            let places = self.places(instance, expr, follows);
            self.changing
                .extend(places.iter().map(|&(object, _)| object).filter(|_| is_volatile(expr)));
            let mut content = self.load(&places, expr.ty.size());
            let is_global = |&(object, _): &Target| self.space(object) == Some(Space::Global);
            if !may_be_address(&expr.ty) && places.iter().any(is_global) {
                content.retain(|(_, (object, _))| !object.is_foreign());
            }
            return content;
        }
        if let ExprKind::AddressOf(place) = &expr.kind {
            return whole(self.places(instance, place, follows));
        }
        let operands = expr.operands();
        let mut contents: Vec<Content> =
            operands.iter().map(|operand| self.content(instance, operand, follows)).collect();
        let (is_pointer, scalar) = (expr.ty.as_pointer().is_some(), expr.ty.as_scalar());
        match &expr.kind {
            ExprKind::Literal(..) if is_pointer => whole([(Object::Null, (0, 0))]),
            ExprKind::Bitcast(bits) if is_pointer && bits.ty.as_pointer().is_none() => {
                if self.is_settled && contents[0].is_empty() && bits.constant().is_none() {
                    contents[0] = whole([(Object::Foreign, ANYWHERE)]);
                }
                self.uses_arenas |= contents[0].iter().any(|(_, (object, _))| object.is_foreign());
                whole(contents[0].iter().map(|&(_, target)| target).chain([(Object::Null, (0, 0))]))
            }
            ExprKind::Bitcast(_) => contents.swap_remove(0),
            ExprKind::Convert(_, from) if [expr, from].iter().all(|it| may_be_address(&it.ty)) => {
                contents.swap_remove(0)
            }
            ExprKind::Sample(..) => Content::new(),
            ExprKind::Offset(start, count) => {
                let step = reach(start.decayed_array().unwrap_or(start), count);
                whole(self.moved(targets(contents.swap_remove(0)), step))
            }
            ExprKind::Select(..) => contents.into_iter().skip(1).flatten().collect(),
            ExprKind::Member(base, at) => {
                let offset = base.ty.member(*at).map_or(0, |(_, offset)| offset);
                part(&contents[0], (offset, offset), expr.ty.size()).collect()
            }
            ExprKind::Construct(_) => {
                let members = contents.iter().zip(expr.ty.members());
                members
                    .flat_map(|(content, (ty, offset))| {
                        placed(content, (offset, offset), ty.size())
                    })
                    .collect()
            }
            ExprKind::Call(id, args) if !self.is_plain[id.0] => {
                self.call(instance, expr, *id, args.iter().zip(contents), follows)
            }
            ExprKind::Atomic(..) => {
                let places = targets(contents.remove(0));
                self.store(
                    &places,
                    &blurred(contents.into_iter().flatten().collect()),
                    expr.ty.size(),
                );
                self.load(&places, expr.ty.size())
            }
            _ if scalar.is_some_and(|ty| ty.is_float() || ty == Scalar::Bool)
                && !matches!(expr.kind, ExprKind::Call(..) | ExprKind::Ptx(..)) =>
            {
                Content::new()
            }
            // These give an offset or a distance, which is no address.
            ExprKind::Binary(BinaryOp::Rem, ..) => Content::new(),
            ExprKind::Binary(BinaryOp::BitAnd, _, _, mask)
                if mask.constant().is_some_and(|mask| mask < 255) =>
            {
                Content::new()
            }
            ExprKind::Binary(BinaryOp::Sub, _, _, right) if pointer_in(right).is_some() => {
                Content::new()
            }
            _ => blurred(contents.into_iter().flatten().collect()),
        }
    }

    fn call<'e>(
        &mut self,
        caller: usize,
        call: &Expr,
        function: FunctionId,
        args: impl Iterator<Item = (&'e Expr, Content)>,
        follows: bool,
    ) -> Content {
        let next = self.instances.len();
        if next > MAX_INSTANCES {
            return Content::new();
        }
        let instance = *self.instances[caller].callees.entry(call).or_insert(next);
        if instance == next {
            self.instances.push(Instance {
                function,
                callees: HashMap::new(),
                result: Content::new(),
            });
        }
        if follows {
            let module = self.module;
            for (&id, (arg, content)) in module.functions[function.0].params.iter().zip(args) {
                self.set(instance, id, &content, &arg.ty);
            }
            self.run(instance);
        }
        self.instances[instance].result.clone()
    }
}
