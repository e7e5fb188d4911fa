//! What the checker finds.

use crate::ir::Span;

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An access to bytes that are not, or are no longer, allocated.
    OutOfRange,
    /// An access at an address that its type does not allow.
    Misaligned,
    /// A read of bytes of which none has been written.
    Unwritten,
    /// Two accesses that nothing orders, of which one writes.
    Race,
    /// The same within a warp, through `volatile`.
    Lockstep,
    /// The same for two writes of one value.
    SameValue,
    /// The same where programs seldom mind the order: `volatile` global memory, or a read before
    /// an atomic that only moves one way.
    Unordered,
    /// The launch touches more memory than the search for races can follow.
    Unwatched,
    /// Some threads of a block wait at a barrier that others pass by.
    DivergentBarrier,
    /// The same in Rust, which gives it a meaning.
    PartialBarrier,
    /// A warp function's mask does not fit the lanes that call it.
    BadMask,
    /// A shuffle up or down reads a lane that takes no part. Reductions often drop that value.
    AbsentLane,
    /// An integer division by zero.
    DivisionByZero,
}

/// One fault of a launch.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What sort it is.
    pub kind: Kind,
    /// The thread that was caught, and for some kinds another.
    pub witnesses: Vec<Witness>,
    /// The memory that it concerns.
    pub place: Option<Place>,
}

impl Finding {
    pub(super) fn new(kind: Kind, witnesses: Vec<Witness>) -> Self {
        Self { kind, witnesses, place: None }
    }
}

/// A thread's part in a fault.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The user's line.
    pub span: Span,
    /// The position of its block.
    pub block: [u64; 3],
    /// Its position in that.
    pub thread: [u64; 3],
    /// What it does, as in "reads 4 bytes".
    pub action: String,
}

/// Where an access starts.
#[derive(Clone, Debug)]
pub enum Place {
    /// In or near a buffer.
    Buffer {
        /// Its position among those of the launch.
        buffer: usize,
        /// In bytes.
        offset: i64,
        /// The first parameter that points into it.
        param: Option<String>,
    },
    /// In or near memory that the kernel declares.
    Variable {
        /// What it is, as in "the constant `weights`".
        description: String,
        /// In bytes.
        size: u64,
        /// In bytes.
        offset: i64,
    },
    /// At an address that comes from neither.
    Nowhere(u64),
}

pub(super) fn bytes(count: usize) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
