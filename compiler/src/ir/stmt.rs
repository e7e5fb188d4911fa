//! Statements.

use super::{Expr, Line, LocalId, Pipelining, SiteId, Span};

/// Statements in order, and the scope of the locals that they declare.
pub type Block = Vec<Stmt>;

/// Names a loop or a labelled block. Unique within its function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// Tells it from others of the same name.
    pub id: usize,
    /// The name to emit, should a jump need one.
    pub name: String,
}

/// A statement.
#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// Declares a local.
    Let(LocalId, Option<Expr>),
    /// Stores to a place. An array's new value reads no part of the place but the same element.
    Assign(Expr, Expr),
    /// Evaluates for the effect alone.
    Eval(Expr),
    /// Runs the first block if the condition holds, else the second.
    If(Expr, Block, Block),
    /// Runs the case that lists the value, else the last block. Nothing falls through.
    Switch(Expr, Vec<Case>, Block),
    /// Repeats.
    Loop(Box<Loop>),
    /// A block that [`Stmt::Break`] can leave.
    Labelled(Label, Block),
    /// Leaves a loop or a labelled block.
    Break(Label),
    /// Starts a loop's next round.
    Continue(Label),
    /// Leaves the function.
    Return(Option<Expr>),
    /// Waits for the block, and orders shared and global memory within it.
    Barrier(Line),
    /// Orders this thread's accesses to shared and global memory, as other threads see them.
    Fence,
    /// Unless the condition holds, records the values and ends the thread's work.
    Check(Expr, SiteId, Vec<Expr>),
    /// Records the values for the host to print.
    Print(SiteId, Vec<Expr>),
    /// Marks the thread as failed, and records the site if there is one. Only passes produce it.
    Fail(Option<SiteId>, Vec<Expr>),
    /// Leaves the function after a failed check, with any result. Only passes produce it.
    Abandon,
}

/// An arm of a [`Stmt::Switch`].
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The bits of the integers that select it.
    pub values: Vec<u64>,
    /// What it runs.
    pub body: Block,
}

/// A loop in the shape of C's `for`.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// What jumps call it.
    pub label: Label,
    /// A local that only the loop itself assigns.
    pub counter: Option<Counter>,
    /// Tested before each round.
    pub condition: Option<Expr>,
    /// One round.
    pub body: Block,
    /// A hint for the device compiler.
    pub unroll: Option<Unroll>,
    /// Hints for an FPGA's compiler.
    pub pipelining: Pipelining,
    /// Where the user wrote it.
    pub span: Option<Span>,
}

impl Loop {
    /// A loop without hints, which the user did not write.
    pub fn new(
        label: Label,
        counter: Option<Counter>,
        condition: Option<Expr>,
        body: Block,
    ) -> Self {
        let pipelining = Pipelining::default();
        Self { label, counter, condition, body, unroll: None, pipelining, span: None }
    }
}

/// The variable of a counted [`Loop`].
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    /// The variable, which the loop declares.
    pub local: LocalId,
    /// Its first value.
    pub start: Expr,
    /// Its value after a round.
    pub next: Expr,
}

/// How far to unroll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// Wholly.
    Full,
    /// This many rounds at a time.
    By(u32),
}

impl Stmt {
    /// A barrier without a line. It is equal to every other.
    pub const BARRIER: Self = Self::Barrier(Line::NONE);

    /// `if condition { body }`.
    pub fn when(condition: Expr, body: Block) -> Self {
        Self::If(condition, body, Block::new())
    }

    /// The label of a loop or a labelled block.
    pub fn label(&self) -> Option<&Label> {
        match self {
            Self::Loop(repeated) => Some(&repeated.label),
            Self::Labelled(label, _) => Some(label),
            _ => None,
        }
    }

    /// The value that stands alone in it, and so may have an effect.
    pub fn standalone(&self) -> Option<&Expr> {
        match self {
            Self::Let(_, Some(value)) | Self::Eval(value) => Some(value),
            Self::Assign(place, value) if place.as_local().is_some() => Some(value),
            _ => None,
        }
    }

    /// The same, to be changed.
    pub fn standalone_mut(&mut self) -> Option<&mut Expr> {
        self.standalone()?;
        self.exprs_mut().pop()
    }

    /// Whether the statement after it is certain not to run next.
    pub fn diverges(&self) -> bool {
        let ends = |block: &Block| block.last().is_some_and(Self::diverges);
        match self {
            Self::Break(_) | Self::Continue(_) | Self::Return(_) | Self::Abandon => true,
            Self::If(_, yes, no) => ends(yes) && ends(no),
            _ => false,
        }
    }
}
