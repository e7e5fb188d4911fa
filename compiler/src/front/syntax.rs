//! A Rust function as the macros describe it.
//!
//! The tree is static data and has no types. Whatever only rustc knows (the type of a literal, the
//! value of a constant, the target of a call) is a numbered [`Slot`] of an [`Instance`].

#![allow(missing_docs)]

use std::any::TypeId;

use crate::ir::Type;
pub use crate::ir::{BinaryOp, Pipelining, UnaryOp, Unroll};
pub use crate::report::{Align, Notation, Spec};

/// A position in [`Instance::slots`].
pub type SlotId = usize;
/// Numbers the bindings of a function.
pub type VariableId = usize;
/// Numbers the loops and labelled blocks of a function.
pub type TargetId = usize;
pub type Line = u32;
type Child = &'static Node;

/// A function with its generic parameters filled in.
#[derive(Debug)]
pub struct Instance {
    pub syntax: &'static Function,
    /// The generic arguments, as parts of a name.
    pub generics: Vec<String>,
    pub params: Vec<RustType>,
    pub result: RustType,
    pub slots: Vec<Slot>,
}

/// The type of a parameter or a variable.
#[derive(Clone, Debug)]
pub enum RustType {
    /// A value, which is [`Type::Void`] if it has no bytes.
    Data(Type),
    Reference {
        pointee: Type,
        writable: bool,
    },
    Slice {
        element: Type,
        writable: bool,
    },
}

/// A fact that rustc inferred.
#[derive(Debug)]
pub enum Slot {
    Type(RustType),
    /// A value and its bytes.
    Constant(Type, Vec<u8>),
    /// A `#[device]` function, and what tells it from all other instances.
    Function(TypeId, fn() -> Instance),
    /// A function that the compiler knows by this name, and the type of its result.
    Intrinsic(&'static str, RustType),
    /// `read_channel` or `write_channel`.
    Channel(ChannelEnd),
    /// `shared_in_banks`: the banks, and the type of its result.
    Banked(u64, RustType),
    /// An operator on numbers.
    Operator,
    /// One of several alternatives.
    Choice(usize),
    /// A call that must not be translated, and why.
    Refused(String),
}

#[derive(Debug)]
pub struct ChannelEnd {
    /// The path of the type that stands for the channel.
    pub path: &'static str,
    pub item: Type,
    pub depth: u64,
    pub is_written: bool,
}

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    pub file: &'static str,
    pub line: Line,
    pub params: &'static [Param],
    pub body: Node,
    pub fast_math: bool,
    /// Its checks are reported at the line that calls it.
    pub track_caller: bool,
}

#[derive(Debug)]
pub struct Param {
    pub pattern: Pattern,
    /// It is dynamic shared memory.
    pub shared: bool,
}

/// An expression or a statement.
#[derive(Debug)]
pub enum Node {
    Literal(Literal, Typing),
    /// A constant, and the name to keep for it.
    Constant(SlotId, Option<&'static str>),
    Variable(VariableId),
    /// A variable whose name is bound more than once. Macro hygiene decides which it is.
    Shadowed(SlotId),
    /// The slot is absent for an operator on a literal.
    Unary(UnaryOp, Child, Option<SlotId>, Line),
    /// The slot is absent for `&&` and `||`.
    Binary(BinaryOp, Child, Child, Option<SlotId>, Line),
    Assign(Child, Child, Line),
    /// `place op= value`. The slot `order` chooses 0 if the value is evaluated first.
    Update {
        op: BinaryOp,
        place: Child,
        value: Child,
        operator: SlotId,
        order: SlotId,
        line: Line,
    },
    /// `_` on the left of an assignment.
    Discard,
    Cast(Child, SlotId, Line),
    Borrow {
        place: Child,
        mutable: bool,
        line: Line,
    },
    Deref(Child, Line),
    Field(Child, &'static str, Line),
    Index(Child, Child, Line),
    SubSlice(Child, Range, Line),
    Tuple(&'static [Node]),
    Array(&'static [Node], SlotId, Line),
    Repeat(Child, SlotId, Line),
    Struct {
        ty: SlotId,
        fields: &'static [(&'static str, Node)],
        rest: Option<Child>,
        line: Line,
    },
    /// A method's receiver is its first argument.
    Call {
        callee: SlotId,
        args: &'static [Node],
        line: Line,
    },
    Let(Pattern, Child, Line),
    /// `let name;`
    Declare(Binding, SlotId),
    /// Statements, then the block's value.
    Block(&'static [Node], Option<Child>),
    Labelled(Target, Child),
    If(Child, Child, Option<Child>, Line),
    Match(Child, &'static [Arm], Line),
    /// `while`, or `loop` if there is no condition.
    While(Option<Child>, LoopBody),
    For(Pattern, Range, &'static [Adapter], LoopBody),
    Break(TargetId, Option<Child>, Line),
    Continue(TargetId),
    Return(Option<Child>, Line),
    /// `assert!`, or `panic!` if there is no condition.
    Assert(Option<Child>, Message),
    Print(Message),
}

impl Node {
    /// Its own line, if it may read or write memory.
    pub(super) fn line(&self) -> Option<Line> {
        match *self {
            Self::Unary(.., line)
            | Self::Binary(.., line)
            | Self::Assign(.., line)
            | Self::Update { line, .. }
            | Self::Cast(.., line)
            | Self::Deref(.., line)
            | Self::Field(.., line)
            | Self::Index(.., line)
            | Self::Array(.., line)
            | Self::Struct { line, .. }
            | Self::Call { line, .. }
            | Self::Let(.., line)
            | Self::Match(.., line)
            | Self::Return(.., line) => Some(line),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Bool(bool),
    Integer(i128),
    /// Decimal text, so that it is rounded once, to its own type.
    Float(&'static str),
}

/// Where a literal's type comes from.
#[derive(Clone, Copy, Debug)]
pub enum Typing {
    Slot(SlotId),
    /// A cast reaches it, so it has the cast's type if it is of that kind, else `i32` or `f64`.
    Cast(SlotId),
}

#[derive(Debug)]
pub struct Range {
    pub start: Option<Child>,
    pub end: Option<Child>,
    pub inclusive: bool,
}

#[derive(Debug)]
pub enum Adapter {
    Rev,
    StepBy(Node),
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub id: TargetId,
    pub name: &'static str,
}

#[derive(Debug)]
pub struct LoopBody {
    pub target: Target,
    pub body: Child,
    pub unroll: Option<Unroll>,
    pub pipelining: Pipelining,
    pub line: Line,
}

#[derive(Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub body: Node,
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub id: VariableId,
    pub name: &'static str,
    pub mutable: bool,
    pub by_reference: bool,
}

#[derive(Debug)]
pub enum Pattern {
    Wild,
    /// `name`, or `name @ pattern`.
    Bind(Binding, Option<&'static Pattern>),
    /// A tuple or a struct, by field name or position.
    Fields(&'static [(&'static str, Pattern)]),
    Array(&'static [Pattern]),
    Reference(&'static Pattern),
    Equal(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        inclusive: bool,
    },
    Or(&'static [Pattern]),
}

/// A value in a pattern, which has the type of what it is matched against.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Literal(Literal),
    Constant(SlotId, Option<&'static str>),
}

/// A format string and its arguments.
#[derive(Debug)]
pub struct Message {
    pub parts: &'static [Part],
    pub args: &'static [Node],
    pub line: Line,
}

#[derive(Debug)]
pub enum Part {
    Text(&'static str),
    Argument(usize, Spec),
}
