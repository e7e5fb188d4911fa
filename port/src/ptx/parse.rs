//! Reads the text of an `asm` statement.

use cuport_compiler::ir::Scalar;

use super::Result;

/// The most registers that `name<count>` may declare.
const MAX_REGISTERS: i128 = 1024;

/// One step of a statement.
pub enum Item {
    Open,
    Close,
    Registers(Ty, Vec<String>),
    Instruction(Instruction),
}

/// A type of PTX. Untyped bits count as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Plain(Scalar),
    /// A 16-bit float, or two in a word.
    Narrow {
        is_bfloat: bool,
        is_pair: bool,
    },
}

impl Ty {
    fn named(name: &str) -> Option<Self> {
        Some(Self::Plain(match name {
            "pred" => Scalar::Bool,
            "b8" | "u8" => Scalar::U8,
            "b16" | "u16" => Scalar::U16,
            "b32" | "u32" => Scalar::U32,
            "b64" | "u64" => Scalar::U64,
            "s8" => Scalar::I8,
            "s16" => Scalar::I16,
            "s32" => Scalar::I32,
            "s64" => Scalar::I64,
            "f32" => Scalar::F32,
            "f64" => Scalar::F64,
            "f16" | "f16x2" | "bf16" | "bf16x2" => {
                let (is_bfloat, is_pair) = (name.starts_with('b'), name.ends_with("x2"));
                return Some(Self::Narrow { is_bfloat, is_pair });
            }
            _ => return None,
        }))
    }

    /// The scalar that holds it.
    pub fn storage(self) -> Scalar {
        match self {
            Self::Plain(scalar) => scalar,
            Self::Narrow { is_pair: true, .. } => Scalar::U32,
            Self::Narrow { .. } => Scalar::U16,
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Plain(scalar) if !scalar.is_float())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// `$0`.
    Numbered(usize),
    /// A register, or `_`.
    Name(String),
    Integer(i128),
    /// The bits of an `F32` or an `F64`.
    Float(Scalar, u64),
    /// `!p`.
    Not(Box<Operand>),
    /// `a|b`.
    Both(Box<Operand>, Box<Operand>),
    /// `{a, b}`.
    Vector(Vec<Operand>),
    /// `[base + offset]`.
    Address(Box<Operand>, Box<Operand>),
}

pub struct Instruction {
    pub guard: Option<Operand>,
    /// As written, with its modifiers and types.
    pub opcode: String,
    pub name: String,
    /// Those that the translation has not yet taken.
    pub modifiers: Vec<String>,
    pub types: Vec<Ty>,
    pub operands: Vec<Operand>,
}

impl Instruction {
    /// Takes a modifier, and says whether it was there.
    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_one(&[modifier]).is_some()
    }

    /// Takes the first modifier that is among the choices.
    pub fn take_one<'a>(&mut self, choices: &[&'a str]) -> Option<&'a str> {
        let (at, choice) = self.modifiers.iter().enumerate().find_map(|(at, modifier)| {
            choices.iter().find(|choice| *choice == modifier).map(|choice| (at, *choice))
        })?;
        self.modifiers.remove(at);
        Some(choice)
    }

    /// Takes a modifier that must be there.
    pub fn require<'a>(&mut self, choices: &[&'a str]) -> Result<&'a str> {
        self.take_one(choices).ok_or_else(|| format!("it needs one of .{}", choices.join(" .")))
    }

    pub fn operands<const N: usize>(&self) -> Result<[Operand; N]> {
        let count = self.operands.len();
        self.operands.clone().try_into().map_err(|_| format!("it has {count} operands, not {N}"))
    }

    pub fn types<const N: usize>(&self) -> Result<[Ty; N]> {
        let count = self.types.len();
        self.types.clone().try_into().map_err(|_| format!("it has {count} types, not {N}"))
    }

    /// Its one type, which must be among the choices.
    pub fn scalar(&self, choices: &[Scalar]) -> Result<Scalar> {
        match self.types()? {
            [Ty::Plain(scalar)] if choices.contains(&scalar) => Ok(scalar),
            _ => Err("its type is not supported".into()),
        }
    }
}

pub fn items(text: &str) -> Result<Vec<Item>> {
    // These are LLVM's escapes, and its number that keeps labels apart.
    let text = text.replace("$(", "{").replace("$)", "}").replace("$|", "|").replace("${:uid}", "");
    let mut reader = Reader { rest: &text };
    let mut items = Vec::new();
    loop {
        while reader.eat(";") {}
        let start = reader.rest;
        if start.is_empty() {
            return Ok(items);
        }
        items.push(reader.item().ok_or_else(|| {
            let statement = start.split([';', '\n']).next().unwrap_or_default();
            let shown: String = statement.trim().chars().take(60).collect();
            format!("the PTX `{}` is not a form that cuport reads", shown.replace('$', "%"))
        })?);
    }
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    /// Skips spaces and comments.
    fn skip(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return,
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn span(&mut self, belongs: impl Fn(char) -> bool) -> Option<&'a str> {
        self.skip();
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    fn word(&mut self) -> Option<&'a str> {
        self.span(|c| c.is_ascii_alphanumeric() || "_%$.:".contains(c))
    }

    fn item(&mut self) -> Option<Item> {
        if self.eat("{") {
            return Some(Item::Open);
        }
        if self.eat("}") {
            return Some(Item::Close);
        }
        let item = if self.eat(".reg") { self.registers()? } else { self.instruction()? };
        self.expect(";").map(|()| item)
    }

    fn registers(&mut self) -> Option<Item> {
        self.expect(".")?;
        let ty = Ty::named(self.span(|c| c.is_ascii_alphanumeric())?)?;
        let mut names = Vec::new();
        loop {
            let name = self.word()?;
            if self.eat("<") {
                let count = integer(self.word()?).filter(|&count| count <= MAX_REGISTERS)?;
                names.extend((0..count).map(|at| format!("{name}{at}")));
                self.expect(">")?;
            } else {
                names.push(name.to_owned());
            }
            if !self.eat(",") {
                return Some(Item::Registers(ty, names));
            }
        }
    }

    fn instruction(&mut self) -> Option<Item> {
        let guard = if self.eat("@") { Some(self.simple()?) } else { None };
        let mut opcode = self.word().filter(|word| !word.ends_with(':'))?.to_owned();
        while self.eat(".") {
            opcode = format!("{opcode}.{}", self.word()?);
        }
        let mut parts = opcode.split('.');
        let name = parts.next().filter(|name| !name.is_empty())?.to_owned();
        let (mut modifiers, mut types) = (Vec::new(), Vec::new());
        for part in parts {
            match Ty::named(part) {
                Some(ty) => types.push(ty),
                None => modifiers.push(part.to_owned()),
            }
        }
        self.skip();
        let operands =
            if self.rest.starts_with(';') { Vec::new() } else { self.list(Self::operand)? };
        Some(Item::Instruction(Instruction { guard, opcode, name, modifiers, types, operands }))
    }

    fn list(&mut self, element: fn(&mut Self) -> Option<Operand>) -> Option<Vec<Operand>> {
        let mut operands = vec![element(self)?];
        while self.eat(",") {
            operands.push(element(self)?);
        }
        Some(operands)
    }

    fn operand(&mut self) -> Option<Operand> {
        if self.eat("{") {
            let lanes = self.list(Self::simple)?;
            return self.expect("}").map(|()| Operand::Vector(lanes));
        }
        if self.eat("[") {
            let base = self.simple()?;
            let offset = if self.eat("+") { self.simple()? } else { Operand::Integer(0) };
            return self.expect("]").map(|()| Operand::Address(base.into(), offset.into()));
        }
        let first = self.simple()?;
        Some(if self.eat("|") { Operand::Both(first.into(), self.simple()?.into()) } else { first })
    }

    fn simple(&mut self) -> Option<Operand> {
        let is_negated = self.eat("!");
        let operand = self.atom()?;
        Some(if is_negated { Operand::Not(operand.into()) } else { operand })
    }

    fn atom(&mut self) -> Option<Operand> {
        if self.eat("${") {
            let inside = self.span(|c| c != '}')?;
            self.expect("}")?;
            return inside.split(':').next()?.parse().ok().map(Operand::Numbered);
        }
        let is_negative = self.eat("-");
        let mut word = self.word()?.to_owned();
        if !word.starts_with(|c: char| c.is_ascii_digit()) {
            let number = word.strip_prefix('$').and_then(|digits| digits.parse().ok());
            return (!is_negative).then_some(number.map_or(Operand::Name(word), Operand::Numbered));
        }
        if let Some(value) = integer(&word) {
            return Some(Operand::Integer(if is_negative { -value } else { value }));
        }
        let (ty, bits) = match (word.get(..2).map(str::to_ascii_lowercase).as_deref(), word.len()) {
            (Some("0f"), 10) => (Scalar::F32, u64::from_str_radix(&word[2..], 16).ok()?),
            (Some("0d"), 18) => (Scalar::F64, u64::from_str_radix(&word[2..], 16).ok()?),
            _ => {
                if word.ends_with(['e', 'E']) {
                    word.push_str(self.span(|c| c.is_ascii_digit() || "+-".contains(c))?);
                }
                (Scalar::F64, word.parse::<f64>().ok()?.to_bits())
            }
        };
        Some(Operand::Float(ty, bits ^ (u64::from(is_negative) << (ty.bits() - 1))))
    }
}

/// A literal as C writes it.
fn integer(word: &str) -> Option<i128> {
    let word = word.strip_suffix('U').unwrap_or(word);
    let (digits, radix) = match word.get(..2) {
        Some("0x" | "0X") => (&word[2..], 16),
        Some("0b" | "0B") => (&word[2..], 2),
        _ => (word, if word.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok().map(i128::from)
}
