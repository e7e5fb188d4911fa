//! One thread, running code that holds no collective.

use super::memory::{self, PRIVATE, Value};
use super::{Halt, Machine, Trap};
use crate::ir::{
    AtomicOp, BinaryOp, Builtin, Case, Expr, ExprKind, FunctionId, LocalId, Loop, Math, SiteId,
    Stmt, Type,
};
use crate::{arith, report};

pub(super) type Step<T> = Result<T, Halt>;

/// How a statement ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Jump {
    Break(usize),
    Continue(usize),
    Return,
}

pub(super) struct Thread {
    pub rank: usize,
    position: [u64; 3],
    stack: Vec<u8>,
    /// The running function, and where its frame starts.
    frame: (usize, u64),
    callers: Vec<(usize, u64)>,
    /// What the last function to return gave.
    pub result: Value,
}

impl Thread {
    pub fn new(rank: usize, position: [u64; 3]) -> Self {
        Self {
            rank,
            position,
            stack: Vec::new(),
            frame: (0, 0),
            callers: Vec::new(),
            result: Value::Bits(0),
        }
    }

    pub fn leave(&mut self) {
        self.stack.truncate(self.frame.1 as usize);
        self.frame = self.callers.pop().unwrap_or_default();
    }
}

impl Machine<'_> {
    pub fn enter(&mut self, thread: &mut Thread, id: FunctionId, args: &[Value]) -> Step<()> {
        let function = &self.program.module.functions[id.0];
        thread
            .callers
            .push(std::mem::replace(&mut thread.frame, (id.0, thread.stack.len() as u64)));
        thread.stack.resize(thread.stack.len() + self.program.frames[id.0].size as usize, 0);
        thread.result = Value::read(&function.result, &vec![0; function.result.size() as usize]);
        function
            .params
            .iter()
            .zip(args)
            .try_for_each(|(&param, value)| self.set(thread, param, value))
    }

    fn local(&self, thread: &Thread, id: LocalId) -> u64 {
        memory::address(PRIVATE, thread.frame.1 + self.program.frames[thread.frame.0].offsets[id.0])
    }

    pub fn set(&mut self, thread: &mut Thread, id: LocalId, value: &Value) -> Step<()> {
        let (address, ty) = (
            self.local(thread, id),
            &self.program.module.functions[thread.frame.0].locals[id.0].ty,
        );
        Ok(self.memory.store(&mut thread.stack, address, ty, value)?)
    }

    pub fn assign(&mut self, thread: &mut Thread, id: LocalId, value: &Expr) -> Step<()> {
        let value = self.eval(thread, value)?;
        self.set(thread, id, &value)
    }

    pub fn run(&mut self, thread: &mut Thread, block: &[Stmt]) -> Step<Option<Jump>> {
        for stmt in block {
            if let Some(jump) = self.statement(thread, stmt)? {
                return Ok(Some(jump));
            }
        }
        Ok(None)
    }

    fn statement(&mut self, thread: &mut Thread, stmt: &Stmt) -> Step<Option<Jump>> {
        match stmt {
            Stmt::Let(id, Some(value)) => self.assign(thread, *id, value)?,
            Stmt::Let(_, None) | Stmt::Barrier | Stmt::Fence => {}
            Stmt::Assign(place, value) => {
                let (value, address) = (self.eval(thread, value)?, self.address(thread, place)?);
                self.memory.store(&mut thread.stack, address, &place.ty, &value)?;
            }
            Stmt::Eval(value) => drop(self.eval(thread, value)?),
            Stmt::If(condition, yes, no) => {
                let arm = if self.holds(thread, condition)? { yes } else { no };
                return self.run(thread, arm);
            }
            Stmt::Switch(value, cases, default) => {
                let chosen = self.choose(thread, value, cases)?;
                return self.run(thread, cases.get(chosen).map_or(default, |case| &case.body));
            }
            Stmt::Loop(repeated) => return self.repeat(thread, repeated),
            Stmt::Labelled(label, body) => {
                return Ok(self.run(thread, body)?.filter(|&jump| jump != Jump::Break(label.id)));
            }
            Stmt::Break(label) => return Ok(Some(Jump::Break(label.id))),
            Stmt::Continue(label) => return Ok(Some(Jump::Continue(label.id))),
            Stmt::Return(value) => {
                if let Some(value) = value {
                    thread.result = self.eval(thread, value)?;
                }
                return Ok(Some(Jump::Return));
            }
            Stmt::Check(condition, site, values) if self.program.checked => {
                if !self.holds(thread, condition)? {
                    let entry = self.entry(thread, *site, values)?;
                    report::write_failure(self.report, &entry);
                    return Err(Halt::Failed);
                }
            }
            Stmt::Check(condition, ..) => {
                return Ok((condition.as_integer() == Some(0)).then_some(Jump::Return));
            }
            Stmt::Print(site, values) => {
                let entry = self.entry(thread, *site, values)?;
                report::write_print(self.report, &entry);
            }
            Stmt::Fail(..) | Stmt::Abandon => return Err(Halt::Failed),
        }
        Ok(None)
    }

    fn repeat(&mut self, thread: &mut Thread, repeated: &Loop) -> Step<Option<Jump>> {
        if let Some(counter) = &repeated.counter {
            self.assign(thread, counter.local, &counter.start)?;
        }
        while repeated
            .condition
            .as_ref()
            .map_or(Ok(true), |condition| self.holds(thread, condition))?
        {
            match self.run(thread, &repeated.body)? {
                Some(Jump::Break(label)) if label == repeated.label.id => break,
                Some(jump) if jump != Jump::Continue(repeated.label.id) => return Ok(Some(jump)),
                _ => {}
            }
            if let Some(counter) = &repeated.counter {
                self.assign(thread, counter.local, &counter.next)?;
            }
        }
        Ok(None)
    }

    /// The position of the case that a value selects, or one past the last.
    pub fn choose(&mut self, thread: &mut Thread, value: &Expr, cases: &[Case]) -> Step<usize> {
        let bits = self.bits(thread, value)?;
        Ok(cases.iter().position(|case| case.values.contains(&bits)).unwrap_or(cases.len()))
    }

    fn entry(&mut self, thread: &mut Thread, site: SiteId, values: &[Expr]) -> Step<report::Entry> {
        let values = values.iter().map(|value| self.bits(thread, value)).collect::<Step<_>>()?;
        Ok(report::Entry { tag: self.tag, site: site.0, values })
    }

    pub fn holds(&mut self, thread: &mut Thread, condition: &Expr) -> Step<bool> {
        Ok(self.bits(thread, condition)? != 0)
    }

    fn bits(&mut self, thread: &mut Thread, expr: &Expr) -> Step<u64> {
        Ok(self.eval(thread, expr)?.bits())
    }

    pub fn eval_all(&mut self, thread: &mut Thread, exprs: &[Expr]) -> Step<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(thread, expr)).collect()
    }

    fn moved(
        &mut self,
        thread: &mut Thread,
        start: u64,
        count: &Expr,
        element: &Type,
    ) -> Step<u64> {
        let count = count.scalar().integer(self.bits(thread, count)?);
        Ok(start.wrapping_add((count as u64).wrapping_mul(element.size())))
    }

    fn address(&mut self, thread: &mut Thread, place: &Expr) -> Step<u64> {
        match &place.kind {
            ExprKind::Local(id) => Ok(self.local(thread, *id)),
            ExprKind::Global(id) => Ok(memory::address(id.0, 0)),
            ExprKind::Index(base, index) => {
                let start = if base.ty.is_array() {
                    self.address(thread, base)?
                } else {
                    self.bits(thread, base)?
                };
                self.moved(thread, start, index, &place.ty)
            }
            ExprKind::Member(base, at) => {
                Ok(self.address(thread, base)?.wrapping_add(offset_of(&base.ty, *at) as u64))
            }
            ExprKind::Deref(pointer) => self.bits(thread, pointer),
            _ => unreachable!("validation checks that this is a place"),
        }
    }

    fn eval(&mut self, thread: &mut Thread, expr: &Expr) -> Step<Value> {
        Ok(Value::Bits(match &expr.kind {
            ExprKind::Literal(bits, _) => *bits,
            ExprKind::Member(base, at) if !base.is_place() => {
                let mut bytes = vec![0; base.ty.size() as usize];
                self.eval(thread, base)?.write(&mut bytes);
                return Ok(Value::read(
                    &expr.ty,
                    &bytes[offset_of(&base.ty, *at)..][..expr.ty.size() as usize],
                ));
            }
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Deref(_)
            | ExprKind::Index(..)
            | ExprKind::Member(..) => {
                let address = self.address(thread, expr)?;
                return Ok(self.memory.load(&thread.stack, address, &expr.ty)?);
            }
            ExprKind::Builtin(builtin) => self.builtin(thread, *builtin),
            ExprKind::AddressOf(place) => self.address(thread, place)?,
            ExprKind::Offset(pointer, count) => {
                let start = self.bits(thread, pointer)?;
                self.moved(thread, start, count, expr.ty.element().unwrap_or(&Type::Void))?
            }
            ExprKind::Unary(op, _, a) => arith::unary(*op, a.scalar(), self.bits(thread, a)?),
            ExprKind::Binary(op, _, a, b) => match (op, self.bits(thread, a)?) {
                (BinaryOp::And, 0) => 0,
                (BinaryOp::Or, 1) => 1,
                (_, left) => arith::binary(*op, a.scalar(), left, self.bits(thread, b)?)
                    .ok_or(Trap::DivisionByZero)?,
            },
            ExprKind::Convert(_, a) => {
                arith::convert(a.scalar(), expr.scalar(), self.bits(thread, a)?)
            }
            ExprKind::Bitcast(a) => self.bits(thread, a)?,
            ExprKind::Select(condition, first, second) => {
                let chosen = if self.holds(thread, condition)? { first } else { second };
                return self.eval(thread, chosen);
            }
            ExprKind::Math(function, args) => {
                arith::math(*function, args[0].scalar(), self.operands(thread, args)?)
            }
            ExprKind::Construct(_) | ExprKind::Repeat(_) => return self.construct(thread, expr),
            ExprKind::Call(id, args) => {
                let args = self.eval_all(thread, args)?;
                self.enter(thread, *id, &args)?;
                self.run(thread, &self.program.module.functions[id.0].body)?;
                thread.leave();
                return Ok(thread.result.clone());
            }
            ExprKind::Atomic(op, args) => self.atomic(thread, *op, args)?,
            ExprKind::Ptx(..) | ExprKind::Sample(..) | ExprKind::Channel(..) => {
                unreachable!("such modules are refused")
            }
            ExprKind::Warp(..) | ExprKind::BlockCount(_) => {
                unreachable!("collectives run in lockstep")
            }
        }))
    }

    /// Up to three scalars or pointers.
    pub fn operands(&mut self, thread: &mut Thread, args: &[Expr]) -> Step<[u64; 3]> {
        let mut operands = [0; 3];
        for (operand, arg) in operands.iter_mut().zip(args) {
            *operand = self.bits(thread, arg)?;
        }
        Ok(operands)
    }

    fn construct(&mut self, thread: &mut Thread, expr: &Expr) -> Step<Value> {
        let mut bytes = vec![0; expr.ty.size() as usize];
        for ((ty, offset), member) in expr.ty.members().zip(expr.operands().into_iter().cycle()) {
            self.eval(thread, member)?.write(&mut bytes[offset as usize..][..ty.size() as usize]);
        }
        Ok(Value::Bytes(bytes))
    }

    fn builtin(&self, thread: &Thread, builtin: Builtin) -> u64 {
        match builtin {
            Builtin::ThreadIdx(axis) => thread.position[axis],
            Builtin::BlockIdx(axis) => self.block[axis],
            Builtin::BlockDim(axis) | Builtin::PassedBlockDim(axis) => self.shape[axis],
            Builtin::GridDim(axis) | Builtin::PassedGridDim(axis) => self.blocks[axis],
            Builtin::GlobalIdx(axis) => self.block[axis] * self.shape[axis] + thread.position[axis],
            Builtin::ThreadRank => thread.rank as u64,
            Builtin::ThreadFailed | Builtin::AnyFailed => 0,
        }
    }

    fn atomic(&mut self, thread: &mut Thread, op: AtomicOp, args: &[Expr]) -> Step<u64> {
        let [address, value, replacement] = self.operands(thread, args)?;
        let cell = args[0].ty.element().unwrap_or(&Type::Void);
        let old = self.memory.load(&thread.stack, address, cell)?.bits();
        let ty = args[args.len() - 1].scalar();
        let binary = |op: BinaryOp| arith::binary(op, ty, old, value).unwrap_or(old);
        let new = match op {
            AtomicOp::Load => old,
            AtomicOp::Store | AtomicOp::Swap => value,
            AtomicOp::CompareAndSwap => {
                if old == value {
                    replacement
                } else {
                    old
                }
            }
            AtomicOp::Increment if old >= value => 0,
            AtomicOp::Increment => old + 1,
            AtomicOp::Decrement if old == 0 || old > value => value,
            AtomicOp::Decrement => old - 1,
            AtomicOp::Add => binary(BinaryOp::Add),
            AtomicOp::And => binary(BinaryOp::BitAnd),
            AtomicOp::Or => binary(BinaryOp::BitOr),
            AtomicOp::Xor => binary(BinaryOp::BitXor),
            AtomicOp::Min => arith::math(Math::Min, ty, [old, value, 0]),
            AtomicOp::Max => arith::math(Math::Max, ty, [old, value, 0]),
        };
        self.memory.store(&mut thread.stack, address, cell, &Value::Bits(new))?;
        Ok(old)
    }
}

fn offset_of(ty: &Type, member: usize) -> usize {
    ty.member(member).map_or(0, |(_, offset)| offset as usize)
}
