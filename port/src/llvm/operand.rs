//! Reading types, attributes and values.

use std::collections::HashMap;
use std::sync::Arc;

use super::cursor::{Cursor, Parsed};
use super::{Instruction, Op, Operand, Ty, Value};

/// The deepest nesting of types and of constants.
const MAX_DEPTH: usize = 200;

const CONSTANTS: [&str; 8] =
    ["true", "false", "null", "undef", "poison", "zeroinitializer", "c", "asm"];
pub const CASTS: [&str; 13] = [
    "trunc",
    "zext",
    "sext",
    "fptrunc",
    "fpext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "ptrtoint",
    "inttoptr",
    "bitcast",
    "addrspacecast",
];
pub const OPERATORS: [&str; 19] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem", "fneg",
];

/// The attributes that matter.
#[derive(Default)]
pub struct Attributes<'a> {
    pub words: Vec<&'a str>,
    pub by_value: Option<Ty>,
    pub align: u64,
    pub space: u32,
}

impl Attributes<'_> {
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }
}

#[derive(Default)]
pub struct Reader<'a> {
    /// The text of each named type.
    pub definitions: HashMap<String, &'a str>,
    types: HashMap<String, Ty>,
    /// The registers of the function being read.
    pub registers: HashMap<String, usize>,
    depth: usize,
}

fn simple_type(word: &str) -> Option<Ty> {
    Some(match word {
        "void" => Ty::Void,
        "float" => Ty::Float,
        "double" => Ty::Double,
        "ptr" => Ty::Ptr,
        "half" | "bfloat" => Ty::Other(word.into(), 2),
        "fp128" | "x86_fp80" => Ty::Other(word.into(), 16),
        "metadata" | "label" | "token" | "opaque" => Ty::Other(word.into(), 0),
        _ => Ty::Int(word.strip_prefix('i')?.parse::<u16>().ok()?.into()),
    })
}

fn starts_constant(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        || [&CONSTANTS[..], &CASTS, &OPERATORS, &["getelementptr", "icmp", "select"]]
            .iter()
            .any(|words| words.contains(&word))
}

impl<'a> Reader<'a> {
    pub fn register(&mut self, cursor: &mut Cursor<'_>) -> Parsed<usize> {
        let next = self.registers.len();
        Ok(*self.registers.entry(cursor.name()?).or_insert(next))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(format!("a type or a constant nests more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }

    pub fn ty(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Ty> {
        self.nested(|this| this.type_named(String::new(), cursor))
    }

    fn type_named(&mut self, name: String, cursor: &mut Cursor<'a>) -> Parsed<Ty> {
        if cursor.eat("%") {
            let name = cursor.name()?;
            if let Some(ty) = self.types.get(&name) {
                return Ok(ty.clone());
            }
            let Some(&text) = self.definitions.get(&name) else { return cursor.unexpected() };
            let ty = self.nested(|this| this.type_named(name.clone(), &mut Cursor(text)))?;
            self.types.insert(name, ty.clone());
            return Ok(ty);
        }
        for (start, end) in [("{", "}"), ("<{", "}>")] {
            if cursor.eat(start) {
                let fields = cursor.list(end, |cursor| self.ty(cursor))?;
                return Ok(Ty::record(name, fields, start == "<{"));
            }
        }
        for (start, end) in [("[", "]"), ("<", ">")] {
            if cursor.eat(start) {
                let len = cursor.number()?;
                cursor.expect("x")?;
                let array = Ty::Array(Arc::new(self.ty(cursor)?), len);
                cursor.expect(end)?;
                let size = array.size().min(1 << 32).next_power_of_two();
                return Ok(if end == "]" { array } else { Ty::Other("vector".into(), size) });
            }
        }
        let Some(ty) = simple_type(cursor.word()) else { return cursor.unexpected() };
        if cursor.eat("addrspace(") {
            cursor.close_group()?;
        }
        Ok(ty)
    }

    /// Takes the words that come before a type or a value.
    pub fn attributes(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Attributes<'a>> {
        let mut attributes = Attributes::default();
        loop {
            let word = cursor.peek_word();
            if word.is_empty() || simple_type(word).is_some() || starts_constant(word) {
                return Ok(attributes);
            }
            attributes.words.push(cursor.word());
            if word == "align" {
                attributes.align = cursor.number()?;
            } else if cursor.0.starts_with('(') && cursor.eat("(") {
                match word {
                    "byval" => attributes.by_value = Some(self.ty(cursor)?),
                    "addrspace" => attributes.space = cursor.number()?,
                    _ => {}
                }
                cursor.close_group()?;
            }
        }
    }

    /// A type and a value.
    pub fn operand(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Operand> {
        self.attributes(cursor)?;
        let ty = self.ty(cursor)?;
        self.value(ty, cursor)
    }

    pub fn value(&mut self, ty: Ty, cursor: &mut Cursor<'a>) -> Parsed<Operand> {
        let value = self.nested(|this| this.bare_value(&ty, cursor))?;
        Ok(Operand { ty, value })
    }

    fn bare_value(&mut self, ty: &Ty, cursor: &mut Cursor<'a>) -> Parsed<Value> {
        if cursor.eat("%") {
            return Ok(Value::Register(self.register(cursor)?));
        }
        if cursor.eat("@") {
            return Ok(Value::Symbol(cursor.name()?.into(), 0));
        }
        for (start, end) in [("{", "}"), ("<{", "}>"), ("[", "]"), ("<", ">")] {
            if cursor.eat(start) {
                return Ok(Value::Aggregate(cursor.list(end, |cursor| self.operand(cursor))?));
            }
        }
        let start = *cursor;
        let bits = match cursor.word() {
            "true" => Some(1),
            "false" | "null" | "undef" | "poison" | "zeroinitializer" => Some(0),
            "c" => return Ok(Value::Text(cursor.bytes()?)),
            word if word.starts_with(char::is_alphabetic) => {
                return self.computed(word, ty, cursor);
            }
            word => number(ty, word),
        };
        bits.map(Value::Bits).map_or_else(|| start.unexpected(), Ok)
    }

    fn computed(&mut self, name: &str, ty: &Ty, cursor: &mut Cursor<'a>) -> Parsed<Value> {
        let words = self.attributes(cursor)?.words;
        cursor.expect("(")?;
        let op = match name {
            "getelementptr" => {
                let source = self.ty(cursor)?;
                cursor.expect(",")?;
                Op::Element(source)
            }
            "icmp" => Op::Compare(words.last().copied().unwrap_or_default().into()),
            "select" => Op::Select,
            _ if CASTS.contains(&name) => Op::Cast(name.into()),
            _ => Op::Arithmetic { name: name.into(), is_loose: false },
        };
        let mut args = cursor.list(")", |cursor| {
            let operand = self.operand(cursor)?;
            if cursor.eat_word("to") {
                self.ty(cursor)?;
            }
            Ok(operand)
        })?;
        match (&op, args.first().map(|first| &first.value)) {
            (Op::Cast(_), Some(_)) if ty.size() == 8 && args[0].ty.size() == 8 => {
                return Ok(args.swap_remove(0).value);
            }
            (Op::Element(source), Some(Value::Symbol(name, start))) => {
                if let Some(offset) = constant_offset(source, &args[1..]) {
                    return Ok(Value::Symbol(name.clone(), start.wrapping_add(offset)));
                }
            }
            _ => {}
        }
        let ty = ty.clone();
        Ok(Value::Computed(Box::new(Instruction {
            result: None,
            ty,
            op,
            args,
            align: 0,
            location: None,
        })))
    }
}

fn number(ty: &Ty, word: &str) -> Option<u64> {
    let float = || match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok().map(f64::to_bits),
    };
    match ty {
        Ty::Double => float(),
        // A `float` is written as a `double`, and a cast would quieten a NaN.
        Ty::Float => float().map(|bits| match f64::from_bits(bits) {
            value if value.is_nan() => bits >> 63 << 31 | (bits >> 29 & 0x7fff_ffff),
            value => (value as f32).to_bits().into(),
        }),
        Ty::Int(bits @ 1..=64) => Some(word.parse::<i128>().ok()? as u64 & u64::MAX >> (64 - bits)),
        _ => Some(0),
    }
}

fn constant_offset(source: &Ty, indices: &[Operand]) -> Option<i64> {
    let (mut ty, mut offset) = (Ty::Array(Arc::new(source.clone()), 0), 0u64);
    for index in indices {
        let step;
        (ty, step) = ty.member(index.signed()? as u64)?;
        offset = offset.wrapping_add(step);
    }
    Some(offset as i64)
}
