//! Types and their layouts, which are the same on the host and on every device.

use std::sync::Arc;

/// A number or a truth value. Its bits are held in a `u64`, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    /// 64 bits wide. It differs from `U64` only in how it is spelt.
    Usize,
    /// For storage: it converts to and from `F32` and has no arithmetic.
    F16,
    F32,
    F64,
}

impl Scalar {
    /// The size and alignment in bytes.
    #[inline]
    pub fn size(self) -> u64 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::Usize | Self::F64 => 8,
        }
    }

    /// The size in bits.
    #[inline]
    pub fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// Whether it is a signed integer.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is a floating-point type.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it is an integer, which `Bool` is not.
    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ if self == Self::Usize => self,
            _ => Self::U64,
        }
    }

    /// The least and the greatest value of an integer or `Bool`.
    pub fn limits(self) -> (i128, i128) {
        match self {
            Self::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }

    /// Keeps the bits that the type has.
    #[inline]
    pub fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - self.bits()))
    }

    /// The value of an integer with these bits.
    #[inline]
    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() {
            i128::from((bits << unused) as i64 >> unused)
        } else {
            i128::from(self.truncate(bits))
        }
    }

    /// The name in Rust.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::Usize => "usize",
            Self::F16 => "f16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

/// Where memory lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// Not yet inferred.
    Unknown,
    /// One thread's variables.
    Private,
    /// One block's memory.
    Shared,
    /// Buffers.
    Global,
    /// Constant tables.
    Constant,
}

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// A number or a truth value.
    Scalar(Scalar),
    /// Two or four numbers, aligned to their total size.
    Vector(Scalar, u8),
    /// Elements in a row. Functions neither take nor return one, except in a struct.
    Array(Arc<Type>, u64),
    /// A struct or a union.
    Struct(Arc<Struct>),
    /// An address.
    Pointer(Arc<Pointer>),
}

/// The type of an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// What it points to.
    pub pointee: Type,
    /// Where it points.
    pub space: Space,
    /// Whether it may be written through.
    pub writable: bool,
    /// Whether every access through it must reach memory.
    pub volatile: bool,
}

/// A struct or a union, with an explicit layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// The name to emit, which need not be unique.
    pub name: String,
    /// In order of offset. Each is aligned for its type.
    pub fields: Vec<Field>,
    /// In bytes.
    pub size: u64,
    /// In bytes.
    pub align: u64,
    /// Whether all fields start at offset 0.
    pub is_union: bool,
}

/// A member of a [`Struct`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The user's name for it, or its position.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// In bytes.
    pub offset: u64,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Type {
    /// The names of a vector's lanes.
    pub const LANES: [&'static str; 4] = ["x", "y", "z", "w"];

    /// `[self; len]`.
    pub fn array(self, len: u64) -> Self {
        Self::Array(Arc::new(self), len)
    }

    /// A pointer to `self`.
    pub fn pointer(self, space: Space, writable: bool) -> Self {
        Self::Pointer(Arc::new(Pointer { pointee: self, space, writable, volatile: false }))
    }

    /// A struct with C's layout.
    pub fn record(name: String, members: impl IntoIterator<Item = (String, Type)>) -> Self {
        let (mut size, mut align) = (0u64, 1);
        let mut fields = Vec::new();
        for (name, ty) in members {
            let offset = size.next_multiple_of(ty.align());
            size = offset + ty.size();
            align = align.max(ty.align());
            fields.push(Field { name, ty, offset });
        }
        let size = size.next_multiple_of(align);
        Self::Struct(Arc::new(Struct { name, fields, size, align, is_union: false }))
    }

    /// The struct that stands for a tuple.
    pub fn tuple(members: Vec<Type>) -> Self {
        let labels: Vec<String> = members.iter().map(Type::label).collect();
        let members = members.into_iter().enumerate().map(|(at, ty)| (at.to_string(), ty));
        Self::record(format!("tuple_{}", labels.join("_")), members)
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector(lane, lanes) => lane.size() * u64::from(*lanes),
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Struct(record) => record.size,
            Self::Pointer(_) => 8,
        }
    }

    /// The alignment in bytes.
    pub fn align(&self) -> u64 {
        match self {
            Self::Array(element, _) => element.align(),
            Self::Struct(record) => record.align,
            _ => self.size().max(1),
        }
    }

    /// The scalar that it is.
    pub fn as_scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The pointer that it is.
    pub fn as_pointer(&self) -> Option<&Pointer> {
        match self {
            Self::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    /// The type that indexing an array or a pointer gives.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::Array(element, _) => Some(element),
            Self::Pointer(pointer) => Some(&pointer.pointee),
            _ => None,
        }
    }

    /// The type and offset of a field, a lane or an element.
    pub fn member(&self, at: usize) -> Option<(Type, u64)> {
        match self {
            Self::Struct(record) => record.fields.get(at).map(|f| (f.ty.clone(), f.offset)),
            Self::Vector(lane, lanes) if at < usize::from(*lanes) => {
                Some(((*lane).into(), at as u64 * lane.size()))
            }
            Self::Array(element, len) if (at as u64) < *len => {
                Some((Type::clone(element), at as u64 * element.size()))
            }
            _ => None,
        }
    }

    /// The members that [`ExprKind::Construct`](super::ExprKind::Construct) takes, with offsets.
    pub fn members(&self) -> impl Iterator<Item = (Type, u64)> {
        let is_union = matches!(self, Self::Struct(record) if record.is_union);
        (0..if is_union { 1 } else { usize::MAX }).map_while(|at| self.member(at))
    }

    /// The position of the field or lane with this name.
    pub fn member_named(&self, name: &str) -> Option<usize> {
        match self {
            Self::Struct(record) => record.fields.iter().position(|field| field.name == name),
            Self::Vector(..) => Self::LANES.iter().position(|lane| *lane == name),
            _ => None,
        }
    }

    /// Whether it, or any type that it holds or points to, passes the test.
    pub fn any(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Self::Vector(lane, _) => test(&Self::Scalar(*lane)),
                Self::Struct(record) => record.fields.iter().any(|field| field.ty.any(test)),
                _ => self.element().is_some_and(|element| element.any(test)),
            }
    }

    /// Whether it is an array.
    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(..))
    }

    /// A short description that can be part of an identifier.
    pub fn label(&self) -> String {
        match self {
            Self::Void => "void".to_owned(),
            Self::Scalar(scalar) => scalar.name().to_owned(),
            Self::Vector(lane, lanes) => format!("{}x{lanes}", lane.name()),
            Self::Array(element, len) => format!("{}_{len}", element.label()),
            Self::Struct(record) => record.name.clone(),
            Self::Pointer(pointer) => format!("{}_ptr", pointer.pointee.label()),
        }
    }
}
