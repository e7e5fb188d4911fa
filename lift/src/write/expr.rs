//! Expressions.

use super::code::{Code, Rank};
use super::items::field_name;
use super::stmt::braced;
use super::{Item, Writer};
use crate::tree::{Binary, Expr, Kind, Notation, Op};
use crate::types::{Scalar, Spelling, Type};

impl Writer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Code {
        let scalar = expr.ty.scalar().unwrap_or(Scalar::I32);
        match (&expr.op, &expr.args[..]) {
            (&Op::Integer(value, notation), _) => Code::integer(value, notation, scalar),
            (&Op::Float(value), _) => Code::float(value, scalar),
            (Op::Zero, _) => self.zero(&expr.ty, &Spelling::default()),
            (&Op::Constant(id), _) => {
                match (self.scope.constants.get(&id), &self.module.constants[id]) {
                    (Some(name), _) => Code::atom(name.clone()),
                    (None, constant) if constant.is_local => self.expr(&constant.value).stated(),
                    _ => Code::atom(self.item(Item::Constant(id))),
                }
            }
            (Op::Var(id), _) => Code::atom(self.scope.variables[id].clone()),
            (Op::Register(name, ' '), _) => Code::atom(self.prelude(name)),
            (Op::Register(name, axis), _) => Code::atom(format!("{}().{axis}", self.prelude(name))),
            (Op::SizeOf(ty, _), _) => {
                Code::new(format!("const {{ size_of::<{}>() }}", self.ty(ty)), Rank::Braced)
            }
            (Op::Negate | Op::Not, [value]) => {
                let sign = if expr.op == Op::Not { '!' } else { '-' };
                let least = if value.op == Op::Negate || value.literal().is_some() {
                    Rank::Atom
                } else {
                    Rank::Unary
                };
                self.expr(value).at_least(least).map(Rank::Unary, |text| format!("{sign}{text}"))
            }
            (&Op::Binary(op), [a, b]) => self.expr(a).binary(op, self.expr(b)),
            (Op::Cast, [value]) => {
                let code = self.expr(value).stated();
                match (value.ty.scalar(), scalar) {
                    (Some(Scalar::F16), _) => {
                        Code::atom(code.at_least(Rank::Atom).text + ".to_f32()")
                    }
                    (_, Scalar::F16) => {
                        Code::atom(format!("f16::from_f32({})", self.expr(value).text))
                    }
                    _ => Code::new(
                        format!("{} as {}", code.at_least(Rank::Cast).text, scalar.name()),
                        Rank::Cast,
                    ),
                }
            }
            (Op::Select, [test, yes, no]) => {
                let (test, mut yes, other) = (self.head(test), self.expr(yes), self.expr(no));
                yes.typed = yes.typed.filter(|_| other.typed.is_some());
                let other = if no.op == Op::Select { other.text } else { inline(&other) };
                let is_block = expr.args[1].op == Op::Sequence;
                yes.map(Rank::Braced, |yes| match is_block {
                    true => format!("if {test} {yes} else {other}"),
                    false => format!("if {test} {{ {yes} }} else {other}"),
                })
            }
            (Op::Aggregate, parts) => {
                let parts = parts.iter().map(|part| self.expr(part)).collect();
                self.aggregate(&expr.ty, parts)
            }
            (Op::Sequence, [first @ .., last]) => {
                let first: String = first
                    .iter()
                    .filter(|it| it.op != Op::Zero)
                    .map(|it| self.effect(it) + "\n")
                    .collect();
                let last = match &last.op {
                    Op::Zero if last.ty == Type::Void => Code::atom(String::new()),
                    _ => self.expr(last),
                };
                last.map(Rank::Braced, |last| braced(&format!("{first}{last}")))
            }
            (Op::Assign(_) | Op::Let(_), _) => Code::new(braced(&self.effect(expr)), Rank::Braced),
            (&Op::Call(id), args) => self.call(id, args),
            (Op::Method(name), [receiver, args @ ..]) => {
                let receiver = self.expr(receiver).stated().at_least(Rank::Atom).text;
                Code::atom(format!("{receiver}.{name}({})", self.list(args)))
            }
            (Op::Library(name), args) => {
                Code::atom(format!("{}({})", self.prelude(name), self.generic(name, args)))
            }
            (Op::Helper(name), args) => Code::atom(format!(
                "{}({})",
                self.item(Item::Helper(name)),
                self.generic(name, args)
            )),
            (Op::Atomic(name), [place, args @ ..]) => {
                let (cell, args) = (self.base(place, false), self.list(args));
                Code::atom(match name.starts_with("atomic_") {
                    true if place.op == Op::Deref => {
                        format!("{}({cell}, {args})", self.item(Item::Helper(name)))
                    }
                    true => format!("{}(&{cell}, {args})", self.item(Item::Helper(name))),
                    false => format!("{cell}.{name}({args})"),
                })
            }
            (Op::Macro(name, format), args) => {
                let format = format.iter().map(|format| format!("{format:?}"));
                let args: Vec<_> =
                    format.chain(args.iter().map(|arg| self.expr(arg).stated().text)).collect();
                Code::atom(format!("{name}!({})", args.join(", ")))
            }
            (&Op::Borrow(is_mutable), [place, start @ ..]) => {
                self.borrow(place, start.first(), is_mutable)
            }
            _ => self.place(expr, false),
        }
    }

    fn list(&mut self, args: &[Expr]) -> String {
        args.iter().map(|arg| self.expr(arg).text).collect::<Vec<_>>().join(", ")
    }

    /// The arguments of a function that may take its type from the first.
    fn generic(&mut self, name: &str, args: &[Expr]) -> String {
        let mut codes: Vec<_> = args.iter().map(|arg| self.expr(arg)).collect();
        let is_open = match name {
            "min" | "max" => codes.iter().all(|code| code.typed.is_some()),
            _ => name.starts_with("warp_"),
        };
        if is_open && !codes.is_empty() {
            codes[0] = codes[0].clone().stated();
        }
        codes.into_iter().map(|code| code.text).collect::<Vec<_>>().join(", ")
    }

    fn call(&mut self, id: usize, args: &[Expr]) -> Code {
        let (callee, name) = (&self.functions[id], self.function_names[&id].clone());
        let is_method =
            callee.params.first().is_some_and(|&it| callee.variables[it].kind == Kind::Receiver);
        Code::atom(match (callee.owner, args) {
            (_, [object, rest @ ..]) if is_method => {
                let object = self.base(&object.args[0], object.op == Op::Borrow(true));
                format!("{object}.{name}({})", self.list(rest))
            }
            (Some(owner), _) => {
                let (owner, args) = (self.item(Item::Struct(owner)), self.list(args));
                // `#[kernel]` takes any other name for a module's.
                match owner.starts_with(char::is_uppercase) {
                    true => format!("{owner}::{name}({args})"),
                    false => format!("<{owner}>::{name}({args})"),
                }
            }
            (None, _) => format!("{name}({})", self.list(args)),
        })
    }

    fn borrow(&mut self, place: &Expr, start: Option<&Expr>, is_mutable: bool) -> Code {
        let mark = if is_mutable { "&mut " } else { "&" };
        let is_reference = match (&place.op, self.scope.function) {
            (Op::Var(id), Some(function)) => {
                function.variables[*id].kind == Kind::Shared || matches!(place.ty, Type::Slice(_))
            }
            (op, _) => matches!(op, Op::Deref | Op::Choose),
        };
        let text = match start.filter(|start| start.literal() != Some(0)) {
            Some(start) => {
                let array = self.base(place, is_mutable);
                format!("{mark}{array}[{}..]", self.expr(start).at_least(Rank::Or).text)
            }
            None if is_reference => return Code::atom(self.base(place, is_mutable)),
            None if place.op == Op::Aggregate => {
                return Code::new(
                    format!("{mark}{}", self.expr(place).stated().text),
                    Rank::Braced,
                );
            }
            None if place.is_part() => format!("{mark}{}", self.place(place, is_mutable).text),
            None => format!("{mark}{}", self.expr(place).stated().at_least(Rank::Unary).text),
        };
        Code::new(text, Rank::Unary)
    }

    /// What stands before a dot or a bracket, where Rust follows references by itself.
    fn base(&mut self, place: &Expr, is_mutable: bool) -> String {
        match place.op {
            Op::Deref => self.expr(&place.args[0]).text,
            _ if place.is_part() || place.op == Op::Choose => {
                self.place(place, is_mutable).at_least(Rank::Atom).text
            }
            _ => self.expr(place).stated().at_least(Rank::Atom).text,
        }
    }

    pub(super) fn place(&mut self, place: &Expr, is_mutable: bool) -> Code {
        Code::atom(match (&place.op, &place.args[..]) {
            (Op::Var(_), _) => return self.expr(place),
            (Op::Deref, [reference]) => {
                return Code::new(format!("*{}", self.expr(reference).text), Rank::Unary);
            }
            (Op::Index, [array, position]) => {
                format!("{}[{}]", self.base(array, is_mutable), self.expr(position).text)
            }
            (&Op::Field(position), [object @ Expr { ty: Type::Struct(id), .. }]) => {
                format!(
                    "{}.{}",
                    self.base(object, is_mutable),
                    field_name(&self.module.structs[*id].fields[position])
                )
            }
            (Op::Vector, [array, start, count]) => {
                let mut lanes = self.base(array, is_mutable);
                if start.literal() != Some(0) {
                    lanes += &format!("[{}..]", self.expr(start).at_least(Rank::Or).text);
                }
                let method = if is_mutable { "as_vectors_mut" } else { "as_vectors" };
                format!("{lanes}.{method}::<{}>()[{}]", self.ty(&place.ty), self.expr(count).text)
            }
            (Op::Choose, [choice, arrays @ ..]) => {
                let (mark, mut text) = (if is_mutable { "&mut " } else { "&" }, String::new());
                for (number, array) in arrays.iter().enumerate() {
                    let slice = format!("{{ {mark}{}[..] }}", self.base(array, is_mutable));
                    match number + 1 < arrays.len() {
                        true => {
                            text += &format!(
                                "if {} {slice} else ",
                                self.head(&is_chosen(choice, number))
                            )
                        }
                        false => text += &slice,
                    }
                }
                return Code::new(text, Rank::Braced);
            }
            (op, _) => format!(
                "compile_error!(\"cuport cannot write {}\")",
                format!("{op:?}").escape_debug()
            ),
        })
    }

    pub(super) fn zero(&mut self, ty: &Type, spelling: &Spelling) -> Code {
        match ty {
            Type::Scalar(Scalar::F16) => Code::atom("f16::from_bits(0)".into()),
            Type::Scalar(scalar) if scalar.is_float() => Code::float(0.0, *scalar),
            Type::Scalar(scalar) => Code::integer(0, Notation::Decimal, *scalar),
            Type::Array(element, _) => {
                let len = self.length(ty, spelling);
                self.zero(element, spelling).map(Rank::Atom, |zero| format!("[{zero}; {len}]"))
            }
            Type::Struct(id) => {
                let fields = self.module.structs[*id].fields.iter();
                let parts = fields.map(|field| self.zero(&field.ty, &field.spelling)).collect();
                self.aggregate(ty, parts)
            }
            _ => Code::atom("()".into()),
        }
    }

    fn aggregate(&mut self, ty: &Type, parts: Vec<Code>) -> Code {
        let texts: Vec<_> = parts.iter().map(|part| &*part.text).collect();
        let Type::Struct(id) = ty else {
            let first = parts.first().cloned().unwrap_or(Code::atom(String::new()));
            let rest: String = texts.iter().skip(1).map(|text| format!(", {text}")).collect();
            return first.map(Rank::Atom, |first| format!("[{first}{rest}]"));
        };
        let (own, name) = (&self.module.structs[*id], self.ty(ty));
        if own.is_builtin {
            let is_even = parts[0].typed.is_some() && texts.iter().all(|text| *text == texts[0]);
            return Code::atom(match is_even && !texts[0].contains('(') {
                true => format!("{name}::splat({})", texts[0]),
                false => format!("{name}::new({})", texts.join(", ")),
            });
        }
        let fields = own.fields.iter().map(field_name).zip(texts);
        let fields: Vec<_> = fields
            .map(|(name, text)| if name == text { name } else { format!("{name}: {text}") })
            .collect();
        Code::new(format!("{name} {{ {} }}", fields.join(", ")), Rank::Braced)
    }
}

/// Code as the block of an `else`.
fn inline(code: &Code) -> String {
    if code.text.starts_with('{') && code.rank == Rank::Braced {
        code.text.clone()
    } else {
        format!("{{ {} }}", code.text)
    }
}

fn is_chosen(choice: &Expr, number: usize) -> Expr {
    match &choice.args[..] {
        [test, yes, no]
            if choice.op == Op::Select
                && yes.literal() == Some(number as i128)
                && no.literal().is_some()
                && no != yes =>
        {
            test.clone()
        }
        _ => choice.clone().with(Binary::Eq, number as i128),
    }
}
