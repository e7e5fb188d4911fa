//! What a kernel is turned into: operations on registers for one thread, and a plan of where the
//! threads of a block meet.
//!
//! Nothing is recursive, so each variable of each function has one home for the whole launch.

use std::ops::Range;

use crate::ir::{AtomicOp, BinaryOp, Builtin, Line, Math, Scalar, SiteId, WarpOp};

/// A position among a thread's registers, each of which holds a scalar or an address.
pub type Register = u32;
/// A position in [`Code::ops`].
pub type Counter = u32;
/// Where a thread goes that leaves a part of the plan. 0 stands for nowhere, and then come the
/// returns of the functions in their order.
pub type Exit = u32;

/// The registers that come before all others.
pub const BUILTINS: usize = 17;

pub fn builtin(builtin: Builtin) -> Register {
    (match builtin {
        Builtin::ThreadIdx(axis) => axis,
        Builtin::BlockIdx(axis) => 3 + axis,
        Builtin::BlockDim(axis) | Builtin::PassedBlockDim(axis) => 6 + axis,
        Builtin::GridDim(axis) | Builtin::PassedGridDim(axis) => 9 + axis,
        Builtin::GlobalIdx(axis) => 12 + axis,
        Builtin::ThreadRank => 15,
        Builtin::ThreadFailed | Builtin::AnyFailed => 16,
    }) as Register
}

#[derive(Default)]
pub struct Code {
    pub ops: Vec<Op>,
    /// What each register starts as. Some are constants.
    pub registers: Vec<u64>,
    pub slots: Vec<Slot>,
    pub stack_bytes: usize,
    /// By function. It is empty for a helper that holds no collective.
    pub plans: Vec<Plan>,
    /// Those of the kernel.
    pub params: Vec<Home>,
    pub accesses: Vec<Access>,
    /// For each switch, its values in order, and where each leads.
    pub tables: Vec<Vec<(u64, Counter)>>,
    /// For each check and print, its site and its values.
    pub entries: Vec<(SiteId, Vec<Register>)>,
}

#[derive(Clone, Copy)]
pub enum Home {
    Register(Register),
    /// A position in [`Code::slots`].
    Slot(usize),
}

/// A variable in a thread's memory.
pub struct Slot {
    pub name: String,
    pub range: Range<usize>,
}

/// What is known of a load or a store before it runs.
#[derive(Clone, Copy)]
pub struct Access {
    pub bytes: usize,
    pub align: usize,
    pub is_volatile: bool,
    pub line: Line,
}

/// The address `base`, moved by `index` times some size.
#[derive(Clone, Copy)]
pub struct Element {
    pub base: Register,
    pub index: Register,
    /// The number of bits above the sign of a signed index.
    pub unused: u8,
}

impl Element {
    #[inline(always)]
    pub fn address(self, registers: &[u64], size: u64) -> u64 {
        let index = (registers[self.index as usize] << self.unused) as i64 >> self.unused;
        registers[self.base as usize].wrapping_add((index as u64).wrapping_mul(size))
    }
}

/// An `access` is a position in [`Code::accesses`], and an `entry` one in [`Code::entries`].
#[derive(Clone, Copy)]
pub enum Op {
    Move {
        to: Register,
        from: Register,
    },
    Unary {
        to: Register,
        a: Register,
        run: fn(u64) -> u64,
    },
    Binary {
        to: Register,
        a: Register,
        b: Register,
        run: fn(u64, u64) -> u64,
    },
    Divide {
        to: Register,
        a: Register,
        b: Register,
        op: BinaryOp,
        ty: Scalar,
        line: Line,
    },
    Math {
        to: Register,
        args: [Register; 3],
        function: Math,
        ty: Scalar,
    },
    /// `base + term * factor`, in an integer that leaves `unused` bits of a register.
    Sum {
        to: Register,
        base: Register,
        term: Register,
        factor: u64,
        unused: u8,
    },
    Index {
        to: Register,
        at: Element,
        size: u64,
    },
    /// Here and in a store, elements have the size of the access.
    Load {
        to: Register,
        at: Element,
        access: u32,
    },
    Store {
        at: Element,
        from: Register,
        access: u32,
    },
    /// Each side is an address and an access.
    Copy {
        to: (Register, u32),
        from: (Register, u32),
    },
    Clear {
        start: usize,
        end: usize,
    },
    Atomic {
        to: Register,
        args: [Register; 3],
        op: AtomicOp,
        ty: Scalar,
        access: u32,
    },
    Fence,
    Jump(Counter),
    JumpWhen {
        condition: Register,
        when: bool,
        to: Counter,
    },
    /// The condition is `a < b`. `sign` is the highest bit of a signed type, or else 0.
    JumpWhenLess {
        a: Register,
        b: Register,
        sign: u64,
        when: bool,
        to: Counter,
    },
    /// It goes on with the next operation if the table lacks the value.
    Switch {
        value: Register,
        table: u32,
    },
    Call(Counter, Line),
    Return,
    /// Ends a [`Node::Run`].
    Leave(Exit),
    Print {
        entry: u32,
    },
    Fail {
        entry: Option<u32>,
    },
}

pub type Plan = Vec<Node>;

/// A step that a group of threads takes together.
pub enum Node {
    /// Each runs from here until it leaves.
    Run(Counter),
    /// Each takes the first arm that lists its value, or else the last. With no lists, it is an `if`.
    Branch {
        value: Register,
        cases: Option<Vec<Vec<u64>>>,
        arms: Vec<Plan>,
    },
    Loop {
        leave: Exit,
        again: Exit,
        round: Plan,
        step: Plan,
    },
    Labelled(Exit, Plan),
    /// The plan of a function, whose arguments are in place.
    Call(usize, Line),
    /// It may count the threads for which a register holds, into another.
    Barrier {
        count: Option<[Register; 2]>,
        line: Line,
    },
    Warp {
        to: Register,
        args: [Register; 3],
        op: WarpOp,
        ty: Scalar,
        line: Line,
    },
}
