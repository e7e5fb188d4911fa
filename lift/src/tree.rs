//! Device code, between C++ and Rust.
//!
//! The reader writes it with C's pointers and side effects. The passes leave only what Rust has.
//! Operands are evaluated in order, but for an assignment, whose value comes before its place.

use crate::source::{At, Note};
use crate::types::{Alias, Scalar, Spelling, Struct, Type, USIZE};

#[derive(Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub structs: Vec<Struct>,
    pub aliases: Vec<Alias>,
    pub constants: Vec<Constant>,
    /// Variables outside functions, which become parameters.
    pub globals: Vec<Global>,
}

/// A macro, an enumerator, or a variable that never changes.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub at: At,
    pub about: Vec<String>,
    pub value: Expr,
    pub spelling: Spelling,
    /// It is a template's parameter, or is declared in a function.
    pub is_local: bool,
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Its type is an array, of length 0 for dynamic shared memory.
    pub variable: Variable,
    /// The constant that it starts as.
    pub initial: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// What tells it from its overloads and from the other instances of its template.
    pub suffix: String,
    pub mangled: String,
    pub at: At,
    pub about: Vec<String>,
    pub is_kernel: bool,
    /// The struct that it is a member of.
    pub owner: Option<usize>,
    pub params: Vec<VarId>,
    pub result: Option<Type>,
    pub result_spelling: Spelling,
    pub variables: Vec<Variable>,
    pub body: Block,
}

pub type VarId = usize;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub at: At,
    pub ty: Type,
    pub spelling: Spelling,
    pub about: Vec<String>,
    pub kind: Kind,
    /// The global that a parameter stands for.
    pub global: Option<usize>,
    /// It, or the memory of a slice, changes after it has its first value.
    pub is_written: bool,
    pub is_atomic: bool,
    /// Lanes talk through its memory without a barrier.
    pub is_lockstep: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// A reference of C++, which is a pointer here.
    Reference,
    /// The `self` of a method.
    Receiver,
    /// An array in shared memory, or the slice of a kernel's dynamic shared memory.
    Shared,
    /// It is not in the source, so its name gives way to all others.
    Temporary,
}

impl Variable {
    pub fn new(name: &str, ty: Type, kind: Kind, at: At) -> Self {
        Self {
            name: name.to_owned(),
            at,
            ty,
            spelling: Spelling::default(),
            about: Vec::new(),
            kind,
            global: None,
            is_written: false,
            is_atomic: false,
            is_lockstep: false,
        }
    }
}

impl Function {
    pub fn add(&mut self, variable: Variable) -> VarId {
        self.variables.push(variable);
        self.variables.len() - 1
    }

    /// Reads a variable.
    pub fn var(&self, id: VarId, at: At) -> Expr {
        Expr::new(Op::Var(id), [], self.variables[id].ty.clone(), at)
    }

    /// A statement that gives a value to a new variable, and that variable.
    pub fn temporary(&mut self, name: &str, value: Expr) -> (Expr, Expr) {
        let at = value.at;
        let id = self.add(Variable::new(name, value.ty.clone(), Kind::Temporary, at));
        (Expr::new(Op::Let(id), [value], Type::Void, at), self.var(id, at))
    }
}

pub type Block = Vec<Stmt>;
/// Names a loop or a block that jumps leave.
pub type Label = usize;

#[derive(Clone, Debug)]
pub enum Stmt {
    Note(Note),
    Do(Expr),
    If(Expr, Block, Block),
    Loop(Loop),
    Match(Expr, Vec<Arm>),
    Labelled(Label, String, Block),
    Break(Label),
    Continue(Label),
    Return(Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub label: Label,
    pub header: Header,
    pub body: Block,
    /// What ends each round, also after `continue`.
    pub step: Block,
    /// `#[unroll]`, and its count.
    pub unroll: Option<Option<u64>>,
}

#[derive(Clone, Debug)]
pub enum Header {
    Forever,
    While(Expr),
    For(Box<Counter>),
}

/// `for var in (start..end).rev().step_by(stride)`.
#[derive(Clone, Debug)]
pub struct Counter {
    pub var: VarId,
    pub start: Expr,
    pub end: Expr,
    pub is_inclusive: bool,
    pub is_reversed: bool,
    pub stride: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Arm {
    /// Each value, and the constant that names it. The last arm has none, and takes the rest.
    pub cases: Vec<(i128, Option<usize>)>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    pub at: At,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Integer(i128, Notation),
    Float(f64),
    /// All of any type's bits are zero.
    Zero,
    Constant(usize),
    Var(VarId),
    /// `thread_idx().x` and its kin.
    Register(&'static str, char),
    /// A type, and its bytes.
    SizeOf(Type, u64),
    Negate,
    /// `!` and `~`.
    Not,
    Binary(Binary),
    Cast,
    Select,
    /// The fields of a struct, or the elements of an array.
    Aggregate,
    Field(usize),
    /// An array or a slice, and a position.
    Index,
    /// What a pointer or a reference points to.
    Deref,
    /// Declares a variable, with or without a value.
    Let(VarId),
    /// A place and a value, and for `+=` the operator and the type that it computes in.
    Assign(Option<(Binary, Scalar)>),
    /// Has the value of its last operand.
    Sequence,
    Call(usize),
    /// A method of its first operand.
    Method(&'static str),
    /// A function of the prelude, or a path.
    Library(String),
    /// A function that the output defines.
    Helper(&'static str),
    /// A method of the `Atomic` that is its first operand.
    Atomic(&'static str),
    /// A macro's name, and its format if it has one.
    Macro(&'static str, Option<String>),
    /// `&place`, or `&mut` if the flag is set. For a slice, an array and where to start in it.
    Borrow(bool),
    /// A number, and the arrays or slices that it chooses among.
    Choose,
    /// A vector made of an array's elements: the array, a position in it, and a count of vectors.
    Vector,

    // The passes remove the rest.
    Global(usize),
    Null,
    Address,
    /// A pointer and a number, which is subtracted if the flag is set.
    Offset(bool),
    /// A place, seen as another type of the same size.
    View,
    /// An array of arrays, seen as one array.
    Flat,
    /// `++` and `--`: the operator, and whether the value is the old one.
    Step(Binary, bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Decimal,
    Hexadecimal,
    Character,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Binary {
    #[rustfmt::skip]
    const SIGNS: [(Self, &str); 18] = [
        (Self::Add, "+"), (Self::Sub, "-"), (Self::Mul, "*"), (Self::Div, "/"), (Self::Rem, "%"),
        (Self::Shl, "<<"), (Self::Shr, ">>"), (Self::BitAnd, "&"), (Self::BitOr, "|"),
        (Self::BitXor, "^"), (Self::And, "&&"), (Self::Or, "||"), (Self::Eq, "=="), (Self::Ne, "!="),
        (Self::Lt, "<"), (Self::Le, "<="), (Self::Gt, ">"), (Self::Ge, ">="),
    ];

    pub fn parse(sign: &str) -> Option<Self> {
        Self::SIGNS.iter().find(|(_, own)| *own == sign).map(|(op, _)| *op)
    }

    pub fn sign(self) -> &'static str {
        Self::SIGNS[self as usize].1
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    /// Whether the low bits of an integer result follow from the low bits of the operands.
    pub fn is_modular(self) -> bool {
        use Binary::*;
        matches!(self, Add | Sub | Mul | BitAnd | BitOr | BitXor)
    }
}

/// Places in the source do not count.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op && self.ty == other.ty && self.args == other.args
    }
}

impl Expr {
    pub fn new(op: Op, args: impl Into<Vec<Self>>, ty: impl Into<Type>, at: At) -> Self {
        Self { op, args: args.into(), ty: ty.into(), at }
    }

    pub fn number(value: i128, ty: impl Into<Type>, at: At) -> Self {
        Self::new(Op::Integer(value, Notation::Decimal), [], ty, at)
    }

    /// A call of a function of the prelude.
    pub fn library(name: &str, args: impl Into<Vec<Self>>, ty: impl Into<Type>, at: At) -> Self {
        Self::new(Op::Library(name.into()), args, ty, at)
    }

    /// Makes it the only operand of another.
    pub fn under(self, op: Op, ty: impl Into<Type>) -> Self {
        let at = self.at;
        Self::new(op, [self], ty, at)
    }

    pub fn cast(self, ty: impl Into<Type>) -> Self {
        let ty = ty.into();
        if self.ty == ty { self } else { self.under(Op::Cast, ty) }
    }

    pub fn binary(self, op: Binary, right: Self) -> Self {
        let ty = if op.compares() { Scalar::Bool.into() } else { self.ty.clone() };
        let at = self.at;
        Self::new(Op::Binary(op), [self, right], ty, at)
    }

    /// The same with a number of its own type.
    pub fn with(self, op: Binary, right: i128) -> Self {
        let right = Self::number(right, self.ty.clone(), self.at);
        self.binary(op, right)
    }

    pub fn method(self, name: &'static str, args: impl Into<Vec<Self>>) -> Self {
        let mut call = self.clone().under(Op::Method(name), self.ty);
        call.args.extend(args.into());
        call
    }

    pub fn index(self, position: Self) -> Self {
        let (ty, at) = (self.ty.element().cloned().unwrap_or(Type::Void), self.at);
        Self::new(Op::Index, [self, position], ty, at)
    }

    pub fn first(self) -> Self {
        let zero = Self::number(0, USIZE, self.at);
        self.index(zero)
    }

    pub fn address(mut self) -> Self {
        if self.op == Op::Deref {
            return self.args.remove(0);
        }
        let ty = self.ty.clone().pointer();
        self.under(Op::Address, ty)
    }

    pub fn deref(mut self) -> Self {
        if self.op == Op::Address {
            return self.args.remove(0);
        }
        let ty = self.ty.element().cloned().unwrap_or(Type::Void);
        self.under(Op::Deref, ty)
    }

    pub fn assign(self, value: Self) -> Self {
        let (ty, at) = (self.ty.clone(), self.at);
        Self::new(Op::Assign(None), [self, value], ty, at)
    }

    /// Its value, after some statements.
    pub fn after(self, mut statements: Vec<Self>) -> Self {
        if statements.is_empty() {
            return self;
        }
        let (ty, at) = (self.ty.clone(), self.at);
        statements.push(self);
        Self::new(Op::Sequence, statements, ty, at)
    }

    /// Takes it, and leaves nothing of meaning.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(Op::Zero, [], Type::Void, self.at))
    }

    pub fn literal(&self) -> Option<i128> {
        match self.op {
            Op::Integer(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn as_var(&self) -> Option<VarId> {
        match self.op {
            Op::Var(id) => Some(id),
            _ => None,
        }
    }
}
