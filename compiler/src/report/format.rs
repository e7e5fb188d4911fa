//! Rust's formatting, applied on the host to values that a device recorded.

use std::fmt::{Binary, Debug, Display, LowerExp, LowerHex, Octal, UpperExp, UpperHex};

use crate::ir::{Scalar, Site};

/// A part of a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Text as it stands.
    Text(String),
    /// The recorded value at this position.
    Value(usize, Scalar, Spec),
    /// A conversion of C's `printf`.
    Printf(super::Conversion),
}

/// What follows the colon in a placeholder of `std::fmt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    /// The padding character.
    pub fill: char,
    /// The alignment, if one is given.
    pub align: Option<Align>,
    /// The `+` flag.
    pub plus: bool,
    /// The `#` flag.
    pub alternate: bool,
    /// The `0` flag.
    pub zero: bool,
    /// The least number of characters.
    pub width: usize,
    /// The number of decimals.
    pub precision: Option<usize>,
    /// The formatting trait.
    pub notation: Notation,
}

/// `<`, `^` or `>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Align {
    Left,
    Center,
    Right,
}

/// The traits of `std::fmt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Notation {
    Display,
    Debug,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
    LowerExp,
    UpperExp,
}

impl Spec {
    /// `{}`.
    pub const PLAIN: Self = Self {
        fill: ' ',
        align: None,
        plus: false,
        alternate: false,
        zero: false,
        width: 0,
        precision: None,
        notation: Notation::Display,
    };
}

impl Site {
    /// The site's message, with the recorded values filled in.
    pub fn render(&self, values: &[u64]) -> String {
        let render = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Printf(conversion) => conversion.render(values),
            Piece::Value(at, ty, spec) => value(values.get(*at).copied().unwrap_or(0), *ty, spec),
        };
        self.message.iter().map(render).collect()
    }
}

fn value(bits: u64, ty: Scalar, spec: &Spec) -> String {
    let text = match ty {
        Scalar::Bool => {
            let word = (bits != 0).to_string();
            let shown = spec.precision.map_or(word.len(), |most| most.min(word.len()));
            return pad(&word[..shown], spec, Align::Left);
        }
        Scalar::F16 => decimal(half::f16::from_bits(bits as u16), spec),
        Scalar::F32 => decimal(f32::from_bits(bits as u32), spec),
        Scalar::F64 => decimal(f64::from_bits(bits), spec),
        _ => radix(ty.truncate(bits), spec).unwrap_or_else(|| decimal(ty.integer(bits), spec)),
    };
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => ("-", digits),
        None if spec.plus && text != "NaN" => ("+", text.as_str()),
        None => ("", text.as_str()),
    };
    let prefix = match spec.notation {
        Notation::LowerHex | Notation::UpperHex if spec.alternate => "0x",
        Notation::Octal if spec.alternate => "0o",
        Notation::Binary if spec.alternate => "0b",
        _ => "",
    };
    if spec.zero {
        let width = spec.width.saturating_sub(sign.len() + prefix.len());
        format!("{sign}{prefix}{digits:0>width$}")
    } else {
        pad(&format!("{sign}{prefix}{digits}"), spec, Align::Right)
    }
}

fn radix(value: impl LowerHex + UpperHex + Octal + Binary, spec: &Spec) -> Option<String> {
    match spec.notation {
        Notation::LowerHex => Some(format!("{value:x}")),
        Notation::UpperHex => Some(format!("{value:X}")),
        Notation::Octal => Some(format!("{value:o}")),
        Notation::Binary => Some(format!("{value:b}")),
        _ => None,
    }
}

fn decimal(value: impl Display + Debug + LowerExp + UpperExp, spec: &Spec) -> String {
    match (spec.notation, spec.precision) {
        (Notation::LowerExp, Some(decimals)) => format!("{value:.decimals$e}"),
        (Notation::LowerExp, None) => format!("{value:e}"),
        (Notation::UpperExp, Some(decimals)) => format!("{value:.decimals$E}"),
        (Notation::UpperExp, None) => format!("{value:E}"),
        (_, Some(decimals)) => format!("{value:.decimals$}"),
        (Notation::Debug, None) => format!("{value:?}"),
        (_, None) => format!("{value}"),
    }
}

fn pad(text: &str, spec: &Spec, default: Align) -> String {
    let room = spec.width.saturating_sub(text.len());
    let before = match spec.align.unwrap_or(default) {
        Align::Left => 0,
        Align::Center => room / 2,
        Align::Right => room,
    };
    let fill = spec.fill.to_string();
    format!("{}{text}{}", fill.repeat(before), fill.repeat(room - before))
}
