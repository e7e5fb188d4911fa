//! One thread, running code that holds no collective.

use super::check::{Actor, Touch};
use super::code::{self, Access, Code, Counter, Exit, Home, Op};
use super::memory::{self, Region, set_word, word};
use super::{Halt, Machine, Step, Trap, position};
use crate::ir::{AtomicOp, BinaryOp, Builtin, Line, Math, Scalar};
use crate::{arith, report};

/// A thread lets the others of its group run after so many polls of memory that does not change.
const POLLS_PER_TURN: u64 = 1 << 10;
/// With so many among them all, none is going to change it.
const MAX_POLLS: u64 = 1 << 26;

pub(super) struct Thread {
    pub rank: usize,
    pub registers: Vec<u64>,
    stack: Vec<u8>,
    /// For each call in progress, where it returns to and the caller's line.
    calls: Vec<(Counter, Line)>,
    /// The line of the innermost call that has one. Library code has no lines, and stands for this.
    pub line: Line,
    /// Where it is on its way to, while it sits out the plan.
    pub exit: Exit,
}

/// How a thread's turn ends.
pub(super) enum Turn {
    Left(Exit),
    /// It is to go on from here.
    Yielded(Counter),
}

impl Thread {
    pub fn new(code: &Code, rank: usize, [blocks, shape]: [[u64; 3]; 2]) -> Self {
        let mut registers = code.registers.clone();
        let mut set = |builtin, value| registers[code::builtin(builtin) as usize] = value;
        for (axis, index) in position(rank as u64, shape).into_iter().enumerate() {
            set(Builtin::ThreadIdx(axis), index);
            set(Builtin::BlockDim(axis), shape[axis]);
            set(Builtin::GridDim(axis), blocks[axis]);
        }
        set(Builtin::ThreadRank, rank as u64);
        let stack = vec![0; code.stack_bytes];
        Self { rank, registers, stack, calls: Vec::new(), line: Line::NONE, exit: 0 }
    }

    /// Gets ready to run in a block, with the bytes of each parameter.
    pub fn begin(&mut self, code: &Code, block: [u64; 3], values: &[Vec<u8>]) {
        let (registers, at) = (&mut self.registers, |builtin| code::builtin(builtin) as usize);
        for (axis, index) in block.into_iter().enumerate() {
            registers[at(Builtin::BlockIdx(axis))] = index;
            registers[at(Builtin::GlobalIdx(axis))] = index
                * registers[at(Builtin::BlockDim(axis))]
                + registers[at(Builtin::ThreadIdx(axis))];
        }
        for (home, bytes) in code.params.iter().zip(values) {
            match *home {
                Home::Register(register) => registers[register as usize] = word(bytes),
                Home::Slot(slot) => {
                    self.stack[code.slots[slot].range.clone()].copy_from_slice(bytes)
                }
            }
        }
        self.exit = 0;
    }

    /// The thread at a line, or at its caller's.
    #[inline(always)]
    pub fn at(&self, line: Line) -> Actor {
        Actor { rank: self.rank, line: line.or(self.line) }
    }
}

impl Machine<'_> {
    pub fn run(&mut self, thread: &mut Thread, start: Counter) -> Step<Turn> {
        // Apart from the thread, they are known not to move.
        let mut registers = std::mem::take(&mut thread.registers);
        let turn = self.run_with(thread, &mut registers, start);
        thread.registers = registers;
        turn
    }

    #[inline(always)]
    fn run_with(&mut self, thread: &mut Thread, all: &mut [u64], mut next: Counter) -> Step<Turn> {
        let (code, ops) = (self.code, self.code.ops.as_slice());
        macro_rules! register {
            ($register:expr) => {
                all[$register as usize]
            };
        }
        loop {
            let op = &ops[next as usize];
            next += 1;
            match *op {
                Op::Move { to, from } => register!(to) = register!(from),
                Op::Unary { to, a, run } => register!(to) = run(register!(a)),
                Op::Binary { to, a, b, run } => register!(to) = run(register!(a), register!(b)),
                Op::Divide { to, a, b, op, ty, line } => {
                    register!(to) = match divide(op, ty, register!(a), register!(b)) {
                        Some(value) => value,
                        None => self.divided_by_zero(thread.at(line))?,
                    };
                }
                Op::Math { to, args: [a, b, c], function, ty } => {
                    let args = [register!(a), register!(b), register!(c)];
                    register!(to) = arith::math(function, ty, args);
                }
                Op::Sum { to, base, term, factor, unused } => {
                    let sum = register!(base).wrapping_add(register!(term).wrapping_mul(factor));
                    register!(to) = sum << unused >> unused;
                }
                Op::Index { to, at, size } => register!(to) = at.address(all, size),
                Op::Load { to, at, access } => {
                    let access = &code.accesses[access as usize];
                    let address = at.address(all, access.bytes as u64);
                    register!(to) = self.read(thread, address, access)?.map_or(0, word);
                    if access.is_volatile && self.poll()? {
                        return Ok(Turn::Yielded(next));
                    }
                }
                Op::Store { at, from, access } => {
                    let (access, bits) = (&code.accesses[access as usize], register!(from));
                    let (touch, is_same) = (Touch::write(access), |old: &[u8]| word(old) == bits);
                    let address = at.address(all, access.bytes as u64);
                    if let Some(bytes) = self.reach(thread, address, access, touch, is_same)? {
                        set_word(bytes, bits);
                    }
                }
                Op::Copy { to, from } => {
                    let side = |(address, access): (u32, u32)| {
                        (register!(address), &code.accesses[access as usize])
                    };
                    self.copy(thread, side(to), side(from))?;
                }
                Op::Clear { start, end } => thread.stack[start..end].fill(0),
                Op::Atomic { to, args: [a, b, c], op, ty, access } => {
                    let args = [register!(a), register!(b), register!(c)];
                    register!(to) =
                        self.atomic(thread, op, ty, args, &code.accesses[access as usize])?;
                    if self.poll()? {
                        return Ok(Turn::Yielded(next));
                    }
                }
                Op::Fence => self.checker.iter_mut().for_each(|it| it.fence(thread.rank)),
                Op::Jump(to) => next = to,
                Op::JumpWhen { condition, when, to } => {
                    if (register!(condition) != 0) == when {
                        next = to;
                    }
                }
                Op::JumpWhenLess { a, b, sign, when, to } => {
                    if (register!(a) ^ sign < register!(b) ^ sign) == when {
                        next = to;
                    }
                }
                Op::Switch { value, table } => {
                    let (table, value) = (&code.tables[table as usize], register!(value));
                    next = table
                        .binary_search_by_key(&value, |it| it.0)
                        .map_or(next, |at| table[at].1);
                }
                Op::Call(start, line) => {
                    thread.calls.push((next, thread.line));
                    (next, thread.line) = (start, line.or(thread.line));
                }
                Op::Return => (next, thread.line) = thread.calls.pop().unwrap_or_default(),
                Op::Leave(exit) => return Ok(Turn::Left(exit)),
                Op::Print { entry } => {
                    let entry = self.entry(all, entry);
                    report::write_print(self.report, &entry);
                }
                Op::Fail { entry } => {
                    if let Some(entry) = entry.map(|entry| self.entry(all, entry)) {
                        report::write_failure(self.report, &entry);
                    }
                    return Err(Halt::Failed);
                }
            }
        }
    }

    fn entry(&self, registers: &[u64], entry: u32) -> report::Entry {
        let (site, values) = &self.code.entries[entry as usize];
        let values = values.iter().map(|&value| registers[value as usize]).collect();
        report::Entry { tag: self.tag, site: site.0, values }
    }

    /// Counts a read that may be waiting for another thread, and says whether to let others run.
    fn poll(&mut self) -> Step<bool> {
        self.polls += 1;
        if self.polls > MAX_POLLS {
            return Err(Trap::Stalled.into());
        }
        Ok(self.polls.is_multiple_of(POLLS_PER_TURN))
    }

    #[cold]
    fn divided_by_zero(&mut self, actor: Actor) -> Step<u64> {
        self.checker.as_mut().ok_or(Trap::DivisionByZero)?.divided_by_zero(actor);
        Ok(0)
    }

    /// The bytes of a load, unless the checker has refused it.
    #[inline(always)]
    fn read<'s>(
        &'s mut self,
        thread: &'s Thread,
        address: u64,
        access: &Access,
    ) -> Step<Option<&'s [u8]>> {
        let bytes = self.memory.get(&thread.stack, address, access.bytes);
        match &mut self.checker {
            None if bytes.is_some() => Ok(bytes),
            None => Err(out_of_bounds(&self.memory.regions, address, access)),
            Some(checker) => {
                let (actor, touch) = (thread.at(access.line), Touch::read(access));
                let is_allowed =
                    checker.access(actor, address, access, touch, bytes.map(|_| false))?;
                Ok(bytes.filter(|_| is_allowed))
            }
        }
    }

    /// The same for bytes that may change. `is_same` tells from them whether they will stay as they are.
    #[inline(always)]
    fn reach<'s>(
        &'s mut self,
        thread: &'s mut Thread,
        address: u64,
        access: &Access,
        touch: Touch,
        is_same: impl FnOnce(&[u8]) -> bool,
    ) -> Step<Option<&'s mut [u8]>> {
        let old = self.memory.get_mut(&mut thread.stack, address, access.bytes);
        let is_same = old.map(|old| is_same(old));
        if let Some(checker) = &mut self.checker {
            if !checker.access(thread.at(access.line), address, access, touch, is_same)? {
                return Ok(None);
            }
        } else if is_same.is_none() {
            return Err(out_of_bounds(&self.memory.regions, address, access));
        }
        if is_same == Some(false) {
            self.polls = 0;
        }
        Ok(self.memory.get_mut(&mut thread.stack, address, access.bytes))
    }

    fn copy(&mut self, thread: &mut Thread, to: (u64, &Access), from: (u64, &Access)) -> Step<()> {
        let mut value = std::mem::take(&mut self.scratch);
        value.clear();
        value.extend_from_slice(self.read(thread, from.0, from.1)?.unwrap_or_default());
        value.resize(to.1.bytes, 0);
        if let Some(bytes) =
            self.reach(thread, to.0, to.1, Touch::write(to.1), |old| old == value)?
        {
            bytes.copy_from_slice(&value);
        }
        self.scratch = value;
        Ok(())
    }

    fn atomic(
        &mut self,
        thread: &mut Thread,
        op: AtomicOp,
        ty: Scalar,
        [address, value, replacement]: [u64; 3],
        access: &Access,
    ) -> Step<u64> {
        let old = self.memory.get(&thread.stack, address, access.bytes).map_or(0, word);
        let binary = |op: BinaryOp| arith::binary(op, ty, old, value).unwrap_or(old);
        let new = match op {
            AtomicOp::Load => old,
            AtomicOp::Store | AtomicOp::Swap => value,
            AtomicOp::CompareAndSwap if old == value => replacement,
            AtomicOp::CompareAndSwap => old,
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
        let cell = self.reach(thread, address, access, Touch::atomic(op), |_| new == old)?;
        cell.into_iter().for_each(|cell| set_word(cell, new));
        Ok(old)
    }
}

#[inline(never)]
fn divide(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    arith::binary(op, ty, a, b)
}

#[cold]
fn out_of_bounds(regions: &[Region<'_>], address: u64, access: &Access) -> Halt {
    let (region, offset) = memory::split(address);
    let size = regions.get(region).map_or(0, Region::size) as u64;
    Trap::OutOfBounds { offset, bytes: access.bytes as u64, size }.into()
}
