//! `printf`, as `print!`.

use super::Reader;
use super::function::core;
use crate::dump::Node;
use crate::source::At;
use crate::tree::{Expr, Op};
use crate::types::{Scalar, Type};
use crate::{Step, refuse};

/// The most numbers that a message of a Rust kernel shows.
const MAX_VALUES: usize = 8;

/// The text of a string literal, which clang gives with C's escapes.
fn text(node: &Node) -> Option<String> {
    let node = Some(core(node)).filter(|node| node.kind == "StringLiteral")?;
    let quoted = node.value.as_str()?.strip_prefix('"')?.strip_suffix('"')?;
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    while let [first, tail @ ..] = rest {
        let (byte, tail) = match (first, tail) {
            (b'\\', [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..]) => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), tail)
            }
            (b'\\', [mark, tail @ ..]) => {
                let position = b"\\\"abfnrtv".iter().position(|known| known == mark)?;
                (b"\\\"\x07\x08\x0c\n\r\t\x0b"[position], tail)
            }
            _ => (*first, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
    String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// Rust's form of a conversion, and the type that it shows.
fn conversion(spec: &str, letter: char) -> Option<(String, Scalar)> {
    let (spec, length) = spec.split_at(spec.find(['l', 'z']).unwrap_or(spec.len()));
    let (flags, rest) = spec.split_at(spec.find(|c| !"-+0".contains(c)).unwrap_or(spec.len()));
    let (width, precision) = rest.split_once('.').map_or((rest, None), |(a, b)| (a, Some(b)));
    let is_count = |text: &str| text.is_empty() || text.parse::<u8>().is_ok();
    (is_count(width) && precision.is_none_or(is_count)).then_some(())?;
    let (signed, unsigned) =
        if length.is_empty() { (Scalar::I32, Scalar::U32) } else { (Scalar::I64, Scalar::U64) };
    let (tail, ty) = match (letter, precision) {
        ('d' | 'i', None) => (String::new(), signed),
        _ if letter != 'f' && flags.contains('+') => return None,
        ('u', None) => (String::new(), unsigned),
        ('x' | 'X' | 'o', None) => (letter.into(), unsigned),
        ('f', Some("")) => (".0".into(), Scalar::F64),
        ('f', _) => (format!(".{}", precision.unwrap_or("6")), Scalar::F64),
        _ => return None,
    };
    let flag = |flag: char, form: &'static str| if flags.contains(flag) { form } else { "" };
    let zero = if flags.contains('-') || width.is_empty() { "" } else { flag('0', "0") };
    let form = format!("{}{}{zero}{width}{tail}", flag('-', "<"), flag('+', "+"));
    Some((if form.is_empty() { "{}".into() } else { format!("{{:{form}}}") }, ty))
}

impl<'a> Reader<'a> {
    pub(super) fn printf(&mut self, args: &[&'a Node], at: At) -> Step<Expr> {
        let Some(format) = args.first().and_then(|format| text(format)) else {
            return refuse(at, "the format of this `printf` is not a literal in UTF-8");
        };
        let (mut args, mut rest) = (args[1..].iter(), &*format);
        let (mut format, mut values) = (String::new(), Vec::new());
        while let Some((before, after)) = rest.split_once('%') {
            format += &escaped(before);
            let is_last = |c: char| c == '%' || c.is_alphabetic() && !"lzh".contains(c);
            let (spec, tail) = after.split_at(after.find(is_last).unwrap_or(after.len()));
            let mut tail = tail.chars();
            let letter = tail.next().unwrap_or(' ');
            rest = tail.as_str();
            let arg = if letter == '%' { None } else { args.next() };
            match (arg, arg.and_then(|arg| text(arg)), conversion(spec, letter)) {
                _ if letter == '%' => format.push('%'),
                (_, Some(text), _) if letter == 's' && spec.is_empty() => format += &escaped(&text),
                (Some(arg), None, Some((form, ty))) => {
                    let value = self.expr(arg)?;
                    if value.ty.scalar().is_none_or(|own| own.is_float() != ty.is_float()) {
                        return refuse(
                            value.at,
                            format!("this is not what `%{spec}{letter}` shows"),
                        );
                    }
                    format += &form;
                    values.push(value.cast(ty));
                }
                _ => {
                    return refuse(at, format!("`print!` has nothing like this `%{spec}{letter}`"));
                }
            }
        }
        if values.len() > MAX_VALUES || args.next().is_some() {
            let message =
                format!("`print!` takes a conversion for each value, and at most {MAX_VALUES}");
            return refuse(at, message);
        }
        format += &escaped(rest);
        let op = match format.strip_suffix('\n') {
            Some(line) => Op::Macro("println", Some(line.into())),
            None => Op::Macro("print", Some(format)),
        };
        Ok(Expr::new(op, values, Type::Void, at))
    }
}
