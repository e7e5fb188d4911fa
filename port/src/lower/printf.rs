//! `printf`, `assert` and traps. The device records values, and the host formats them.

use cuport_compiler::ir::{BinaryOp, Builtin, Expr, Scalar, Site, SiteId, SiteKind, Stmt, Type};
use cuport_compiler::report::{Conversion, Count, MAX_PRINTED_VALUES, Piece, Spec};

use super::function::Builder;
use super::value::Value;
use super::{Step, refuse};
use crate::Code;
use crate::llvm::{Operand, Ty};

/// The words that carry a string which is not a literal.
const STRING_WORDS: usize = 16;

/// The operands of a call, and the values that have been recorded of them.
struct Arguments<'o> {
    rest: std::slice::Iter<'o, Operand>,
    values: Vec<Expr>,
}

impl<'o> Arguments<'o> {
    fn next(&mut self) -> Step<&'o Operand> {
        self.rest.next().map_or_else(
            || refuse(Code::Printf, "the format has more conversions than there are values"),
            Ok,
        )
    }
}

impl Builder<'_, '_> {
    fn site(&mut self, kind: SiteKind, message: Vec<Piece>) -> SiteId {
        let (span, _) = self.lowerer.users_place(self.unit, self.place.clone());
        self.lowerer.module.sites.push(Site { span, kind, message });
        SiteId(self.lowerer.module.sites.len() - 1)
    }

    /// A check that fails unless the condition holds.
    pub fn check(&mut self, condition: Expr, message: &str) -> Stmt {
        let site = self.site(SiteKind::Check, vec![Piece::Text(message.to_owned())]);
        Stmt::Check(condition, site, Vec::new())
    }

    /// A check that always fails. Each `{}` in the message stands for one of the values.
    pub fn trap(&mut self, message: &str, values: Vec<Expr>) -> Stmt {
        let texts = message.splitn(values.len() + 1, "{}").map(|text| Piece::Text(text.to_owned()));
        let pieces = texts.enumerate().flat_map(|(at, text)| {
            [text]
                .into_iter()
                .chain(values.get(at).map(|value| Piece::Value(at, value.scalar(), Spec::PLAIN)))
        });
        Stmt::Check(Expr::truth(false), self.site(SiteKind::Check, pieces.collect()), values)
    }

    pub fn failed_assertion(&mut self, args: &[Operand]) {
        let [condition, function] = [0, 3].map(|at| self.text_at(&args[at]).unwrap_or_default());
        let function = function.replace("{}", "{ }");
        let message = format!(
            "{function}: block: [{{}},{{}},{{}}], thread: [{{}},{{}},{{}}] Assertion `{condition}` failed."
        );
        let indices = (0..3).map(Builtin::BlockIdx).chain((0..3).map(Builtin::ThreadIdx));
        let trap = self.trap(&message, indices.map(Expr::builtin).collect());
        self.effect(trap);
    }

    /// Gives the number of values, as CUDA's does.
    pub fn printf(&mut self, format: &Operand, args: &[Operand]) -> Step<Value> {
        let Some(format) = self.text_at(format) else {
            return refuse(Code::Printf, "the format is not a string literal");
        };
        let mut arguments = Arguments { rest: args.iter(), values: Vec::new() };
        let (mut pieces, mut rest) = (Vec::new(), format.as_str());
        while let Some((text, conversion)) = rest.split_once('%') {
            pieces.push(Piece::Text(text.to_owned()));
            rest = conversion;
            pieces.push(self.conversion(&mut rest, &mut arguments)?);
        }
        pieces.push(Piece::Text(rest.to_owned()));
        if arguments.values.len() > MAX_PRINTED_VALUES {
            return refuse(Code::Printf, "one call prints too many values");
        }
        let site = self.site(SiteKind::Print, pieces);
        self.effect(Stmt::Print(site, arguments.values));
        Ok(self.scalar_value(Expr::number(Scalar::I32, args.len() as i128)))
    }

    fn count(&mut self, format: &mut &str, arguments: &mut Arguments<'_>) -> Step<Count> {
        if !take(format, "*").is_empty() {
            let count = self.number(arguments.next()?)?;
            arguments.values.push(count);
            return Ok(Count::Value(arguments.values.len() - 1));
        }
        match take(format, "0123456789") {
            "" => Ok(Count::Absent),
            digits => digits
                .parse()
                .map(Count::Fixed)
                .or_else(|_| refuse(Code::Printf, "a width is over 65535")),
        }
    }

    /// Reads what follows a `%`.
    fn conversion(&mut self, format: &mut &str, arguments: &mut Arguments<'_>) -> Step<Piece> {
        let flags = take(format, "-+ #0").to_owned();
        let (width, mut precision) = (self.count(format, arguments)?, Count::Absent);
        if !take(format, ".").is_empty() {
            precision = Some(self.count(format, arguments)?)
                .filter(|count| *count != Count::Absent)
                .unwrap_or(Count::Fixed(0));
        }
        let bits = match take(format, "hlLqjzt") {
            "" => 32,
            "h" => 16,
            "hh" => 8,
            _ => 64,
        };
        let mut letters = format.chars();
        let letter = letters.next().unwrap_or('%');
        *format = letters.as_str();
        if letter == '%' {
            return Ok(Piece::Text("%".to_owned()));
        }
        if !"diouxXcspfFeEgGaA".contains(letter) {
            return refuse(Code::Printf, format!("`%{letter}` is no conversion of CUDA's"));
        }
        let (operand, value) = (arguments.next()?, arguments.values.len());
        let mut conversion = Conversion { flags, width, precision, bits, letter, value };
        if letter != 's' {
            let number = self.number(operand)?;
            conversion.bits = bits.min(number.scalar().bits().max(32));
            arguments.values.push(number);
        } else if let Some(text) = self
            .text_at(operand)
            .filter(|_| [width, precision].iter().all(|count| !matches!(count, Count::Value(_))))
        {
            let word = |bytes: &[u8]| {
                bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
            };
            let words: Vec<u64> = text.as_bytes().chunks(8).map(word).collect();
            return Ok(Piece::Text(Conversion { value: 0, ..conversion }.render(&words)));
        } else if operand.ty == Ty::Ptr {
            let most = match precision {
                Count::Absent => None,
                Count::Fixed(most) => Some(Expr::number(Scalar::U32, most.into())),
                Count::Value(at) => Some(arguments.values[at].clone().convert(Scalar::U32)),
            };
            let words = self.string_words(operand, most)?;
            arguments.values.extend(words);
        } else {
            return refuse(Code::Printf, "`%s` is given a number");
        }
        Ok(Piece::Printf(conversion))
    }

    /// Copies a string into words, the last of which ends in a zero.
    fn string_words(&mut self, operand: &Operand, most: Option<Expr>) -> Step<Vec<Expr>> {
        use BinaryOp::*;
        let (text, byte) = (self.operand(operand)?, self.lowerer.types.scalar(Scalar::U8));
        let text = self.repoint(text, byte, false);
        let text = self.settled("text", text).expr;
        let (_, words) =
            self.function.add_local("words", Type::from(Scalar::U64).array(STRING_WORDS as u64));
        let (_, is_open) = self.function.add_local("goes_on", Scalar::Bool.into());
        self.out.push(Stmt::Assign(words.clone(), Expr::zero(&words.ty)));
        self.out.push(Stmt::Assign(is_open.clone(), Expr::truth(true)));
        self.repeat(Expr::number(Scalar::U32, 8 * STRING_WORDS as i128), |at| {
            let (byte, word) =
                (text.clone().index(at.clone()), words.clone().index(at.clone().with(Div, 8)));
            let is_wanted =
                most.clone().map_or(Expr::truth(true), |most| at.clone().binary(Lt, most));
            let placed =
                byte.clone().convert(Scalar::U64).binary(Shl, at.with(Rem, 8).with(Mul, 8));
            vec![
                Stmt::Assign(is_open.clone(), is_open.clone().and(is_wanted).and(byte.with(Ne, 0))),
                Stmt::when(
                    is_open.clone(),
                    vec![Stmt::Assign(word.clone(), word.binary(BitOr, placed))],
                ),
            ]
        });
        let message = format!(
            "cuport prints at most {} bytes of a string that is not a literal",
            8 * STRING_WORDS - 1
        );
        let trap = self.trap(&message, Vec::new());
        self.out.push(Stmt::when(is_open, vec![trap]));
        Ok((0..STRING_WORDS as i128)
            .map(|at| words.clone().index(Expr::number(Scalar::I32, at)))
            .collect())
    }
}

/// Takes the leading characters that are among `these`.
fn take<'t>(text: &mut &'t str, these: &str) -> &'t str {
    let taken;
    (taken, *text) = text.split_at(text.find(|c| !these.contains(c)).unwrap_or(text.len()));
    taken
}
