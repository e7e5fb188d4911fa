//! Expressions.

use std::sync::Arc;

use super::{
    ChannelId, ChannelOp, FunctionId, GlobalId, Line, LocalId, Scalar, Space, TextureId, Type,
};

/// A value, or a place that holds one.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// The operation.
    pub kind: ExprKind,
    /// The type of the result.
    pub ty: Type,
    /// Where the user wrote it, as far as the checker needs that.
    pub line: Line,
}

/// An operation.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A scalar's bits, and the name of the constant that they came from.
    Literal(u64, Option<Arc<str>>),
    /// A place: a variable.
    Local(LocalId),
    /// A place: a shared array or a constant table.
    Global(GlobalId),
    /// A fact about the thread.
    Builtin(Builtin),
    /// A place: what a pointer points to.
    Deref(Box<Expr>),
    /// A place: an element of an array or of what a pointer points into. The index may be signed.
    Index(Box<Expr>, Box<Expr>),
    /// A field or a lane, which is a place if the operand is one.
    Member(Box<Expr>, usize),
    /// A pointer to a place.
    AddressOf(Box<Expr>),
    /// A pointer moved by a number of elements, which may be signed.
    Offset(Box<Expr>, Box<Expr>),
    /// An operator on one scalar.
    Unary(UnaryOp, Mode, Box<Expr>),
    /// An operator on two scalars, of one type unless it is a shift.
    Binary(BinaryOp, Mode, Box<Expr>, Box<Expr>),
    /// A scalar's value in another type. Integers are cut or extended.
    Convert(Mode, Box<Expr>),
    /// The same bits in another type: among scalars, or among pointers and `U64`.
    Bitcast(Box<Expr>),
    /// `condition ? first : second`, which reads only the chosen one.
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    /// A numeric function.
    Math(Math, Vec<Expr>),
    /// A struct, vector or array from all its members, or a union from its first.
    Construct(Vec<Expr>),
    /// An array with one value in every element.
    Repeat(Box<Expr>),
    /// A call.
    Call(FunctionId, Vec<Expr>),
    /// A relaxed atomic on the first operand, a pointer. It gives the old value.
    Atomic(AtomicOp, Vec<Expr>),
    /// A collective of the warp. The first operand says whether this thread takes part.
    Warp(WarpOp, Vec<Expr>),
    /// A barrier that counts, as a `U32`, the threads for which the operand holds.
    BlockCount(Box<Expr>),
    /// Inline PTX on scalars, in a native module. Several outputs come as a struct.
    Ptx(Arc<Ptx>, Vec<Expr>),
    /// A texture's value. The operands are the program's handle for it, which only the port reads,
    /// and the coordinates.
    Sample(TextureId, Vec<Expr>),
    /// An operation on a channel.
    Channel(ChannelOp, ChannelId, Vec<Expr>),
}

/// A piece of inline PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ptx {
    /// The template, as C writes it.
    pub text: String,
    /// Those of the outputs, then those of the inputs.
    pub constraints: Vec<String>,
    /// It is `volatile`, and so stands alone.
    pub has_effects: bool,
    /// Accesses to memory do not move past it.
    pub orders_memory: bool,
}

/// Whether an operation has one exact result, or leaves the freedom that C leaves.
///
/// | Operation | `Exact` | `Loose` |
/// | --- | --- | --- |
/// | Signed `+`, `-`, `*` | Wraps | Does not overflow |
/// | Shift | Masks the count | The count is in range |
/// | Float to integer | Saturates, and NaN gives 0 | The value is in range |
/// | Float `+`, `-`, `*` | Rounds on its own | May fuse with a neighbour |
///
/// Unsigned arithmetic wraps in both. Integer division never divides by zero or overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// As in Rust.
    Exact,
    /// As in C.
    Loose,
}

/// A fact about the thread. The number is an axis, and the type is `Usize` unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The thread's position in its block.
    ThreadIdx(usize),
    /// The block's position in the grid.
    BlockIdx(usize),
    /// The number of threads in a block.
    BlockDim(usize),
    /// The number of blocks.
    GridDim(usize),
    /// The thread's position in the grid.
    GlobalIdx(usize),
    /// The thread's position in its block, counted along x, then y, then z.
    ThreadRank,
    /// `Bool`: this thread has failed a check. Only passes produce it.
    ThreadFailed,
    /// `Bool`: some thread has failed a check. Only passes produce it.
    AnyFailed,
    /// `BlockDim` as an argument of the kernel. Only passes produce it.
    PassedBlockDim(usize),
    /// `GridDim` as an argument of the kernel. Only passes produce it.
    PassedGridDim(usize),
}

impl Builtin {
    /// Whether it tells one thread from another.
    pub fn is_index(self) -> bool {
        matches!(
            self,
            Self::ThreadIdx(_) | Self::BlockIdx(_) | Self::GlobalIdx(_) | Self::ThreadRank
        )
    }
}

/// An operator on one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// `-`.
    Neg,
    /// Logical on `Bool`, bitwise on integers.
    Not,
}

/// An operator on two scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Reads its second operand only if the first holds.
    And,
    /// Reads its second operand only if the first does not hold.
    Or,
}

impl BinaryOp {
    /// Whether it compares, and so gives a `Bool`.
    pub fn compares(self) -> bool {
        self.opposite().is_some()
    }

    /// The comparison that holds between integers when this one does not.
    pub fn opposite(self) -> Option<Self> {
        Some(match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
            _ => return None,
        })
    }
}

/// A numeric function, with the meaning of Rust's method of that name in a release build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Math {
    // Integers and floats.
    Abs,
    Min,
    Max,
    // Integers.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    RotateLeft,
    RotateRight,
    ReverseBits,
    SwapBytes,
    SaturatingAdd,
    SaturatingSub,
    SaturatingMul,
    Pow,
    /// The upper half of the whole product, for 32 and 64 bits.
    MulHi,
    UnboundedShl,
    UnboundedShr,
    // Floats, with exact results.
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    MulAdd,
    Copysign,
    IsNan,
    IsInfinite,
    IsFinite,
    /// By repeated squaring from the exponent's lowest bit, then a reciprocal if it is negative.
    Powi,
    // Floats, to the device's own accuracy.
    Powf,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Cbrt,
    Hypot,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    // Floats, as in C's library.
    Erf,
    Erfc,
    Tgamma,
    Lgamma,
    Exp10,
    Sinpi,
    Cospi,
    Rsqrt,
    Remainder,
    Nextafter,
    Fdim,
    Logb,
    Ldexp,
    // `F32`, by the device's quickest way.
    FastExp,
    FastExp2,
    FastExp10,
    FastLn,
    FastLog2,
    FastLog10,
    FastSin,
    FastCos,
    FastTan,
    FastPow,
    FastDivide,
}

impl Math {
    /// The number of operands.
    pub fn arity(self) -> usize {
        use Math::*;
        match self {
            MulAdd => 3,
            Min | Max | RotateLeft | RotateRight | SaturatingAdd | SaturatingSub
            | SaturatingMul | Pow | Copysign | Powi | Powf | Hypot | Atan2 | MulHi
            | UnboundedShl | UnboundedShr | Remainder | Nextafter | Fdim | Ldexp | FastPow
            | FastDivide => 2,
            _ => 1,
        }
    }

    /// The type of the result, given that of the first operand.
    pub fn result(self, operand: Scalar) -> Scalar {
        match self {
            Self::CountOnes | Self::LeadingZeros | Self::TrailingZeros => Scalar::U32,
            Self::IsNan | Self::IsInfinite | Self::IsFinite => Scalar::Bool,
            _ => operand,
        }
    }
}

/// An atomic operation on a 32-bit or 64-bit number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AtomicOp {
    Load,
    /// Gives no value.
    Store,
    Swap,
    /// Takes the expected value, then the new one, and compares bits.
    CompareAndSwap,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// On a `U32`: adds 1, or gives 0 once the cell has reached the operand.
    Increment,
    /// On a `U32`: subtracts 1, or gives the operand if the cell is 0 or above it.
    Decrement,
}

/// A collective of the 32 threads with the same `ThreadRank / 32`.
///
/// A shuffle takes a value and a `U32`. A lane whose source does not take part, or lies outside
/// the warp, gets its own value. A reduction combines neighbours first: lanes 1 apart, then 2, 4,
/// 8 and 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WarpOp {
    /// A `U32` with a bit for each lane that takes part. It has no further operand.
    Ballot,
    /// Orders memory among the lanes, and gives a `U32` of no meaning. It has no further operand.
    Sync,
    /// Reads the given lane, modulo 32.
    Shuffle,
    /// Reads the lane that many below.
    ShuffleUp,
    /// Reads the lane that many above.
    ShuffleDown,
    /// Reads the lane whose number differs in the given bits.
    ShuffleXor,
    /// Adds.
    Sum,
    /// Takes the least.
    Min,
    /// Takes the greatest.
    Max,
    /// For the checker alone: states a CUDA warp function's mask, and the lane that it reads. A
    /// shuffle up or down adds 32 to that.
    Expect,
}

impl Expr {
    /// An expression as given.
    pub fn new(kind: ExprKind, ty: impl Into<Type>) -> Self {
        Self { kind, ty: ty.into(), line: Line::NONE }
    }

    /// The scalar with these bits.
    pub fn literal(ty: Scalar, bits: u64) -> Self {
        Self::new(ExprKind::Literal(ty.truncate(bits), None), ty)
    }

    /// The number in a type. Integers wrap.
    pub fn number(ty: Scalar, value: i128) -> Self {
        match ty {
            Scalar::F32 => Self::literal(ty, (value as f32).to_bits().into()),
            Scalar::F64 => Self::literal(ty, (value as f64).to_bits()),
            _ => Self::literal(ty, value as u64),
        }
    }

    /// `true` or `false`.
    pub fn truth(value: bool) -> Self {
        Self::literal(Scalar::Bool, value.into())
    }

    /// A fact about the thread.
    pub fn builtin(builtin: Builtin) -> Self {
        let is_flag = matches!(builtin, Builtin::ThreadFailed | Builtin::AnyFailed);
        Self::new(ExprKind::Builtin(builtin), if is_flag { Scalar::Bool } else { Scalar::Usize })
    }

    /// The scalar type of a scalar expression, and `U64` for the bits of anything else.
    pub fn scalar(&self) -> Scalar {
        self.ty.as_scalar().unwrap_or(Scalar::U64)
    }

    /// The value of an integer or `Bool` literal.
    pub fn as_integer(&self) -> Option<i128> {
        match self.kind {
            ExprKind::Literal(bits, _) if !self.scalar().is_float() => {
                Some(self.scalar().integer(bits))
            }
            _ => None,
        }
    }

    /// The variable that it is.
    pub fn as_local(&self) -> Option<LocalId> {
        match self.kind {
            ExprKind::Local(id) => Some(id),
            _ => None,
        }
    }

    /// `self op other`, in [`Mode::Exact`].
    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        let ty = if op.compares() { Scalar::Bool.into() } else { self.ty.clone() };
        Self::new(ExprKind::Binary(op, Mode::Exact, Box::new(self), Box::new(other)), ty)
    }

    /// `self op number`, with the number in the type of `self`.
    pub fn with(self, op: BinaryOp, number: i128) -> Self {
        let other = Self::number(self.scalar(), number);
        self.binary(op, other)
    }

    /// `op self`, in [`Mode::Exact`].
    pub fn unary(self, op: UnaryOp) -> Self {
        let ty = self.ty.clone();
        Self::new(ExprKind::Unary(op, Mode::Exact, Box::new(self)), ty)
    }

    /// `self && other`, without an operand that is plainly true.
    pub fn and(self, other: Self) -> Self {
        match (self.as_integer(), other.as_integer()) {
            (Some(1), _) | (_, Some(0)) => other,
            (_, Some(1)) | (Some(0), _) => self,
            _ => self.binary(BinaryOp::And, other),
        }
    }

    /// `self || other`, without an operand that is plainly false.
    pub fn or(self, other: Self) -> Self {
        match (self.as_integer(), other.as_integer()) {
            (Some(0), _) | (_, Some(1)) => other,
            (_, Some(0)) | (Some(1), _) => self,
            _ => self.binary(BinaryOp::Or, other),
        }
    }

    /// The opposite of a condition, in its plainest form.
    pub fn negated(self) -> Self {
        match self.kind {
            ExprKind::Literal(bits, _) => Self::truth(bits == 0),
            ExprKind::Unary(UnaryOp::Not, _, inner) => *inner,
            ExprKind::Binary(BinaryOp::And, _, a, b) => a.negated().or(b.negated()),
            ExprKind::Binary(BinaryOp::Or, _, a, b) => a.negated().and(b.negated()),
            ExprKind::Binary(op, _, ref a, ref b) => match op.opposite() {
                Some(opposite) if !a.scalar().is_float() => a.clone().binary(opposite, *b.clone()),
                _ => self.unary(UnaryOp::Not),
            },
            _ => self.unary(UnaryOp::Not),
        }
    }

    /// `if self { first } else { second }`.
    pub fn select(self, first: Self, second: Self) -> Self {
        let ty = first.ty.clone();
        Self::new(ExprKind::Select(Box::new(self), Box::new(first), Box::new(second)), ty)
    }

    /// Rust's `self as ty`.
    pub fn convert(self, ty: Scalar) -> Self {
        match self.kind {
            _ if self.scalar() == ty => self,
            ExprKind::Literal(bits, None) => {
                Self::literal(ty, crate::arith::convert(self.scalar(), ty, bits))
            }
            _ => Self::new(ExprKind::Convert(Mode::Exact, Box::new(self)), ty),
        }
    }

    /// The same bits in another type.
    pub fn bitcast(self, ty: impl Into<Type>) -> Self {
        Self::new(ExprKind::Bitcast(Box::new(self)), ty)
    }

    /// `self.function(rest)`.
    pub fn math(self, function: Math, rest: impl IntoIterator<Item = Self>) -> Self {
        let ty = function.result(self.scalar());
        Self::new(ExprKind::Math(function, [self].into_iter().chain(rest).collect()), ty)
    }

    /// What a pointer points to.
    pub fn pointee(self) -> Self {
        let ty = self.ty.element().cloned().unwrap_or(Type::Void);
        match self.kind {
            ExprKind::AddressOf(place) => *place,
            ExprKind::Offset(pointer, count) => pointer.index(*count),
            _ => Self::new(ExprKind::Deref(Box::new(self)), ty),
        }
    }

    /// `self[index]`.
    pub fn index(self, index: Self) -> Self {
        let ty = self.ty.element().cloned().unwrap_or(Type::Void);
        let base = self.decayed_array().cloned().unwrap_or(self);
        Self::new(ExprKind::Index(Box::new(base), Box::new(index)), ty)
    }

    /// The array to whose first element this points.
    pub fn decayed_array(&self) -> Option<&Self> {
        let ExprKind::AddressOf(place) = &self.kind else { return None };
        let ExprKind::Index(array, index) = &place.kind else { return None };
        (matches!(array.ty, Type::Array(..)) && index.as_integer() == Some(0)).then_some(array)
    }

    /// A field or a lane.
    pub fn member(self, at: usize) -> Self {
        let ty = self.ty.member(at).map_or(Type::Void, |(ty, _)| ty);
        Self::new(ExprKind::Member(Box::new(self), at), ty)
    }

    /// A pointer to a place. Its space and whether it is writable are inferred later.
    pub fn address(self) -> Self {
        let ty = self.ty.clone().pointer(Space::Unknown, true);
        match self.kind {
            ExprKind::Deref(pointer) => *pointer,
            _ => Self::new(ExprKind::AddressOf(Box::new(self)), ty),
        }
    }

    /// A pointer moved by `count` elements.
    pub fn offset(self, count: Self) -> Self {
        if count.as_integer() == Some(0) {
            return self;
        }
        let ty = self.ty.clone();
        Self::new(ExprKind::Offset(Box::new(self), Box::new(count)), ty)
    }

    /// Whether it is an atomic, a collective, a use of a channel or volatile PTX, which must stand alone.
    pub fn is_effect(&self) -> bool {
        match &self.kind {
            ExprKind::Atomic(..) | ExprKind::Warp(..) | ExprKind::BlockCount(_) => true,
            ExprKind::Channel(..) => true,
            ExprKind::Ptx(ptx, _) => ptx.has_effects,
            _ => false,
        }
    }

    /// Whether it names memory.
    pub fn is_place(&self) -> bool {
        match &self.kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Deref(_) | ExprKind::Index(..) => {
                true
            }
            ExprKind::Member(base, _) => base.is_place(),
            _ => false,
        }
    }

    /// The variable that a place is part of, unless it is reached through a pointer.
    pub fn root(&self) -> Option<LocalId> {
        match &self.kind {
            ExprKind::Local(id) => Some(*id),
            ExprKind::Member(base, _) => base.root(),
            ExprKind::Index(base, _) if matches!(base.ty, Type::Array(..)) => base.root(),
            _ => None,
        }
    }
}
