//! What a Rust expression becomes: IR expressions that have not been read yet.

use crate::ir::{Expr, ExprKind, Scalar, Type};

/// The result of lowering an expression.
#[derive(Clone, Debug)]
pub(super) enum Value {
    /// A scalar, vector, struct or array. It may be a place.
    Data(Expr),
    /// A reference to anything but an array or a slice, as a pointer.
    Reference(Expr),
    /// A reference to an array or a slice.
    Slice(Slice),
    /// The place behind such a reference.
    Elements(Slice),
    /// A tuple that is not in memory, and so may hold references.
    Tuple(Vec<Value>),
    /// A reference to a reference, which exists only until it is dereferenced again.
    Borrow(Box<Value>),
}

/// A pointer to the first element, and a length.
#[derive(Clone, Debug)]
pub(super) struct Slice {
    pub pointer: Expr,
    pub len: Expr,
    /// The array's length if the Rust type is a reference to an array. Else it is never read.
    pub array_len: Option<u64>,
}

impl Slice {
    /// A reference to the array in a place.
    pub fn of_array(array: Expr, len: u64) -> Self {
        let pointer = array.index(Expr::number(Scalar::Usize, 0)).address();
        Self::fixed(pointer, len)
    }

    /// A reference to the array that starts at a pointer.
    pub fn fixed(pointer: Expr, len: u64) -> Self {
        Self { pointer, len: Expr::literal(Scalar::Usize, len), array_len: Some(len) }
    }

    pub fn new(pointer: Expr, len: Expr) -> Self {
        Self { pointer, len, array_len: None }
    }

    /// The whole array as one place.
    pub fn array(self) -> Option<Expr> {
        let pointer = self.pointer.ty.as_pointer()?;
        let ty = pointer.pointee.clone().array(self.array_len?);
        if let Some(array) = self.pointer.decayed_array().filter(|array| array.ty == ty) {
            return Some(array.clone());
        }
        let ty = ty.pointer(pointer.space, pointer.writable);
        Some(self.pointer.bitcast(ty).pointee())
    }
}

impl Value {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    /// A reference to a place.
    pub fn reference_to(place: Expr) -> Self {
        match place.ty {
            Type::Array(_, len) => Self::Slice(Slice::of_array(place, len)),
            _ => Self::Reference(place.address()),
        }
    }

    /// `*self`, or `self` back if it is no reference.
    pub fn dereferenced(self) -> Result<Self, Box<Self>> {
        match self {
            Self::Reference(pointer) => Ok(Self::Data(pointer.pointee())),
            Self::Slice(slice) => Ok(Self::Elements(slice)),
            Self::Borrow(inner) => Ok(*inner),
            other => Err(Box::new(other)),
        }
    }

    /// What is behind all references.
    pub fn peeled(self) -> Self {
        self.dereferenced().map_or_else(|value| *value, Self::peeled)
    }

    /// The value as one expression, unless it is or holds a reference or has no bytes.
    pub fn packed(&self) -> Option<Expr> {
        match self {
            Self::Data(expr) => Some(expr.clone()),
            Self::Elements(slice) => slice.clone().array(),
            Self::Tuple(members) if !members.is_empty() => {
                let members: Vec<Expr> = members.iter().map(Self::packed).collect::<Option<_>>()?;
                let ty = Type::tuple(members.iter().map(|member| member.ty.clone()).collect());
                Some(Expr::new(ExprKind::Construct(members), ty))
            }
            _ => None,
        }
    }

    /// The expressions that it is made of.
    pub fn leaves(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Data(expr) | Self::Reference(expr) => vec![expr],
            Self::Slice(slice) | Self::Elements(slice) => vec![&mut slice.pointer, &mut slice.len],
            Self::Tuple(members) => members.iter_mut().flat_map(Self::leaves).collect(),
            Self::Borrow(inner) => inner.leaves(),
        }
    }

    /// The expressions that it is made of, each with the name for a variable that holds it.
    pub fn named_leaves(&mut self, name: &str) -> Vec<(String, &mut Expr, bool)> {
        match self {
            Self::Slice(slice) | Self::Elements(slice) => vec![
                (name.to_owned(), &mut slice.pointer, false),
                (format!("{name}_len"), &mut slice.len, true),
            ],
            Self::Tuple(members) => {
                let members = members.iter_mut().enumerate();
                members
                    .flat_map(|(at, member)| member.named_leaves(&format!("{name}_{at}")))
                    .collect()
            }
            other => {
                other.leaves().into_iter().map(|leaf| (name.to_owned(), leaf, false)).collect()
            }
        }
    }
}
