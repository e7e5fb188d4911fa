//! The types of the tree.

pub use cuport_compiler::ir::Scalar;

use crate::source::At;

/// What the limits of an integer type do to values.
pub trait Bounds {
    fn holds(self, range: (i128, i128)) -> bool;
    /// An integer as this type would keep it.
    fn wrap(self, value: i128) -> i128;
}

impl Bounds for Scalar {
    fn holds(self, (least, greatest): (i128, i128)) -> bool {
        self.limits().0 <= least && greatest <= self.limits().1
    }

    fn wrap(self, value: i128) -> i128 {
        self.integer(value as u64)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    /// `Usize` is C's `unsigned long` where it is spelled `size_t`, and every index.
    Scalar(Scalar),
    Array(Box<Type>, u64),
    /// A position in the module's structs.
    Struct(usize),
    /// Also a reference of C++. None is left when the passes have run.
    Pointer(Box<Type>),
    /// A parameter that is `&[T]`.
    Slice(Box<Type>),
    /// A parameter that is `&T`.
    Reference(Box<Type>),
    /// A cooperative group of this many lanes, or else the block. It has no value.
    Group(Option<u32>),
}

pub const BOOL: Type = Type::Scalar(Scalar::Bool);
pub const I32: Type = Type::Scalar(Scalar::I32);
pub const U32: Type = Type::Scalar(Scalar::U32);
pub const USIZE: Type = Type::Scalar(Scalar::Usize);
pub const F32: Type = Type::Scalar(Scalar::F32);

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Type {
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<Scalar> {
        self.scalar().filter(|scalar| scalar.is_integer())
    }

    pub fn is_float(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_float)
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    /// What it holds or points to.
    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::Array(of, _) | Self::Pointer(of) | Self::Slice(of) | Self::Reference(of) => {
                Some(of)
            }
            _ => None,
        }
    }

    /// The type below all arrays and pointers.
    pub fn innermost(&self) -> &Self {
        self.element().map_or(self, Self::innermost)
    }

    /// Its size and its alignment.
    pub fn layout(&self, structs: &[Struct]) -> (u64, u64) {
        match self {
            Self::Scalar(scalar) => (scalar.size(), scalar.size()),
            Self::Array(element, len) => {
                let (size, align) = element.layout(structs);
                (size * len, align)
            }
            Self::Struct(id) => {
                let (mut end, mut align) = (0u64, structs[*id].align.unwrap_or(1));
                for field in &structs[*id].fields {
                    let (size, own) = field.ty.layout(structs);
                    (end, align) = (end.next_multiple_of(own) + size, align.max(own));
                }
                (end.next_multiple_of(align), align)
            }
            _ => (8, 8),
        }
    }

    /// Its form in memory. A buffer holds no `bool`, and C has one type for `u64` and `usize`.
    pub fn stored(self) -> Self {
        match self {
            Self::Scalar(Scalar::Bool) => Scalar::U8.into(),
            Self::Scalar(Scalar::Usize) => Scalar::U64.into(),
            other => other,
        }
    }

    pub fn pointer(self) -> Self {
        Self::Pointer(Box::new(self.stored()))
    }

    pub fn array(self, len: u64) -> Self {
        Self::Array(Box::new(self.stored()), len)
    }
}

#[derive(Clone, Debug)]
pub struct Struct {
    pub name: String,
    pub at: At,
    pub about: Vec<String>,
    pub fields: Vec<Field>,
    pub align: Option<u64>,
    /// It is one of the vectors of cuport's prelude.
    pub is_builtin: bool,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub spelling: Spelling,
    pub about: Vec<String>,
}

/// How a declaration words its type.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    /// The user's name for its innermost type, as a position in the module's aliases.
    pub alias: Option<usize>,
    /// The text in each pair of brackets.
    pub lengths: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: String,
    pub at: At,
    pub ty: Scalar,
}
