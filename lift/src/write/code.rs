//! The text of an expression, with what is needed to put it into another.

use crate::tree::{Binary, Notation};
use crate::types::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// An `if`, a block, or a struct.
    Braced,
    Or,
    And,
    Compare,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Unary,
    Atom,
}

impl Rank {
    pub fn of(op: Binary) -> Self {
        match op {
            Binary::Add | Binary::Sub => Self::Sum,
            Binary::Mul | Binary::Div | Binary::Rem => Self::Product,
            Binary::Shl | Binary::Shr => Self::Shift,
            Binary::BitAnd => Self::BitAnd,
            Binary::BitXor => Self::BitXor,
            Binary::BitOr => Self::BitOr,
            Binary::And => Self::And,
            Binary::Or => Self::Or,
            _ => Self::Compare,
        }
    }

    /// Whether an operand of this rank is easier to read in parentheses, below an operator of another.
    fn is_doubtful_in(self, outer: Self) -> bool {
        let is_bitwise = (Self::BitOr..=Self::Shift).contains(&outer);
        self != outer && self <= Self::Product && is_bitwise
            || (self, outer) == (Self::And, Self::Or)
    }
}

#[derive(Clone, Debug)]
pub struct Code {
    pub text: String,
    pub rank: Rank,
    /// If only its surroundings give `text` a type, a form that states the type.
    pub typed: Option<String>,
    /// `<` after it would open a list of types.
    pub ends_in_type: bool,
}

impl Code {
    pub fn new(text: String, rank: Rank) -> Self {
        Self { text, rank, typed: None, ends_in_type: rank == Rank::Cast }
    }

    pub fn atom(text: String) -> Self {
        Self::new(text, Rank::Atom)
    }

    /// Changes both of its forms.
    pub fn map(self, rank: Rank, change: impl Fn(&str) -> String) -> Self {
        Self { typed: self.typed.as_deref().map(&change), ..Self::new(change(&self.text), rank) }
    }

    /// The form that needs no surroundings.
    pub fn stated(self) -> Self {
        Self { text: self.typed.unwrap_or(self.text), typed: None, ..self }
    }

    /// The form for a shift's count, which takes no type from what is shifted.
    pub fn count(self) -> Self {
        if self.text.parse::<u8>().is_ok() { self } else { self.stated() }
    }

    fn enclosed(self) -> Self {
        self.map(Rank::Atom, |text| format!("({text})"))
    }

    pub fn at_least(self, rank: Rank) -> Self {
        if self.rank < rank { self.enclosed() } else { self }
    }

    pub fn binary(self, op: Binary, right: Self) -> Self {
        let rank = Rank::of(op);
        let is_misread = self.ends_in_type && matches!(op, Binary::Lt | Binary::Shl);
        let is_chained = self.rank == rank && matches!(rank, Rank::Compare | Rank::Shift);
        let mut left = match is_misread || is_chained || self.rank.is_doubtful_in(rank) {
            true => self.enclosed(),
            false => self.at_least(rank),
        };
        let right = if op.shifts() { right.count() } else { right };
        let right = if right.rank <= rank || right.rank.is_doubtful_in(rank) {
            right.enclosed()
        } else {
            right
        };
        if !op.shifts() && right.typed.is_none() {
            left.typed = None;
        }
        if op.compares() {
            left = left.stated();
        }
        let joined = left.map(rank, |left| format!("{left} {} {}", op.sign(), right.text));
        Self { ends_in_type: right.ends_in_type, ..joined }
    }

    fn literal(text: String, ty: Scalar) -> Self {
        let rank = if text.starts_with('-') { Rank::Unary } else { Rank::Atom };
        Self { typed: Some(format!("{text}_{}", ty.name())), ..Self::new(text, rank) }
    }

    pub fn integer(value: i128, notation: Notation, ty: Scalar) -> Self {
        let ((least, greatest), is_hex) = (ty.limits(), notation == Notation::Hexadecimal);
        match value {
            _ if ty == Scalar::Bool => Self::atom((value != 0).to_string()),
            _ if ty.bits() >= 32 && value == greatest && !is_hex => {
                Self::atom(format!("{}::MAX", ty.name()))
            }
            _ if ty.is_signed() && value == least => Self::atom(format!("{}::MIN", ty.name())),
            1..127 if notation == Notation::Character => {
                let byte = format!("b'{}'", (value as u8).escape_ascii());
                if ty == Scalar::U8 {
                    Self::atom(byte)
                } else {
                    Self::new(format!("{byte} as {}", ty.name()), Rank::Cast)
                }
            }
            10.. if is_hex => Self::literal(format!("{value:#x}"), ty),
            _ => Self::literal(value.to_string(), ty),
        }
    }

    pub fn float(value: f64, ty: Scalar) -> Self {
        use std::f64::consts::{E, PI};
        let (name, is_single) = (ty.name(), ty == Scalar::F32);
        let pick = |single: f32, double: f64| if is_single { single.into() } else { double };
        let limits = [
            ("INFINITY", f64::INFINITY),
            ("NEG_INFINITY", f64::NEG_INFINITY),
            ("MAX", pick(f32::MAX, f64::MAX)),
            ("MIN", pick(f32::MIN, f64::MIN)),
            ("MIN_POSITIVE", pick(f32::MIN_POSITIVE, f64::MIN_POSITIVE)),
            ("EPSILON", pick(f32::EPSILON, f64::EPSILON)),
        ];
        let is_it = |own: f64| pick(own as f32, own) == value;
        if let Some((limit, _)) = limits.iter().find(|(_, own)| *own == value) {
            Self::atom(format!("{name}::{limit}"))
        } else if let Some((known, _)) = [("PI", PI), ("E", E)].iter().find(|(_, own)| is_it(*own))
        {
            Self::atom(format!("std::{name}::consts::{known}"))
        } else if value.is_nan() {
            Self::atom(format!("{name}::NAN"))
        } else if is_single {
            Self::literal(format!("{:?}", value as f32), ty)
        } else {
            Self::literal(format!("{value:?}"), ty)
        }
    }
}
