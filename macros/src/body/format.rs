//! Format strings, as `std::fmt` defines them.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub(super) enum Piece {
    Text(String),
    /// A placeholder, with its `Spec` for the tree.
    Value(Argument, TokenStream),
}

pub(super) enum Argument {
    Position(usize),
    Name(String),
}

pub(super) fn parse(format: &str) -> Result<Vec<Piece>, &'static str> {
    let (mut pieces, mut rest, mut next) = (Vec::new(), format, 0);
    while let Some(at) = rest.find(['{', '}']) {
        pieces.push(Piece::Text(rest[..at].to_owned()));
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            pieces.push(Piece::Text(rest[..1].to_owned()));
            rest = &rest[2..];
            continue;
        }
        let (placeholder, after) = rest
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
            .ok_or("the format's braces do not match")?;
        let (name, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let argument = match name.trim() {
            "" => {
                next += 1;
                Argument::Position(next - 1)
            }
            name => {
                name.parse().map_or_else(|_| Argument::Name(name.to_owned()), Argument::Position)
            }
        };
        pieces.push(Piece::Value(argument, parse_spec(spec)?));
        rest = after;
    }
    pieces.push(Piece::Text(rest.to_owned()));
    Ok(pieces)
}

fn parse_spec(spec: &str) -> Result<TokenStream, &'static str> {
    let alignment = |c: Option<char>| match c? {
        '<' => Some(quote!(Some(Align::Left))),
        '^' => Some(quote!(Some(Align::Center))),
        '>' => Some(quote!(Some(Align::Right))),
        _ => None,
    };
    let mut chars = spec.chars();
    let (first, second) = (chars.next(), chars.next());
    let (fill, align, mut rest) = match (alignment(first), alignment(second)) {
        (_, Some(align)) => (first.unwrap_or(' '), align, chars.as_str()),
        (Some(align), None) => (' ', align, &spec[1..]),
        (None, None) => (' ', quote!(None), spec),
    };
    let [plus, alternate, zero] =
        ['+', '#', '0'].map(|flag| rest.strip_prefix(flag).map(|after| rest = after).is_some());
    let width = number(&mut rest).unwrap_or(0);
    let precision = rest.strip_prefix('.').and_then(|after| {
        rest = after;
        number(&mut rest)
    });
    let precision = precision.map_or(quote!(None), |decimals| quote!(Some(#decimals)));
    let notation = match rest.trim_end() {
        "" => "Display",
        "?" => "Debug",
        "x" => "LowerHex",
        "X" => "UpperHex",
        "o" => "Octal",
        "b" => "Binary",
        "e" => "LowerExp",
        "E" => "UpperExp",
        _ => {
            return Err(
                "in device code, a width or precision is a literal, and the type is one of `? x X o b e E`",
            );
        }
    };
    let notation = format_ident!("{notation}");
    Ok(quote!(Spec {
        fill: #fill,
        align: #align,
        plus: #plus,
        alternate: #alternate,
        zero: #zero,
        width: #width,
        precision: #precision,
        notation: Notation::#notation,
    }))
}

fn number(rest: &mut &str) -> Option<usize> {
    let (digits, after) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    *rest = after;
    digits.parse::<u16>().ok().map(usize::from)
}
