//! `memcpy`, `memmove` and `memset`, which clang also uses for structs and arrays.

use cuport_compiler::ir::{BinaryOp, Block, Expr, Label, Loop, Mode, Scalar, Stmt, Type};

use super::Step;
use super::arithmetic::{binary, resize, unsigned};
use super::function::Builder;
use super::globals::is_literal;
use super::memory::is_direct;
use super::types::{TypeId, Types};
use super::value::Value;
use crate::llvm::Operand;

/// The most bytes of a constant that is written out where it is assigned.
const MAX_LITERAL_BYTES: usize = 256;

impl Builder<'_, '_> {
    /// The part of an object that has just that size, if the alignment allows access to it.
    fn whole(&self, pointer: &Value, size: Option<u64>, align: u64) -> Option<Value> {
        let size = size?;
        let part =
            self.descend(pointer, 0, &|types: &Types<'_>, id: TypeId| types.size(id) == size)?;
        let place = part.expr.clone().pointee();
        (is_direct(&place) || place.ty.align() <= align).then_some(part)
    }

    /// Assigns known bytes as a literal, if the target has a type to spell them in.
    fn assign_bytes(&mut self, to: &Value, bytes: &[u8], align: u64) -> bool {
        let Some(target) = self.whole(to, Some(bytes.len() as u64), align) else { return false };
        let place = target.expr.pointee();
        let is_zero = bytes.iter().all(|&byte| byte == 0);
        let is_union = |ty: &Type| matches!(ty, Type::Struct(record) if record.is_union);
        let value = match () {
            _ if is_zero && !place.ty.any(&is_union) => Expr::zero(&place.ty),
            _ if bytes.len() <= MAX_LITERAL_BYTES && is_literal(&place.ty, bytes) => {
                Expr::from_bytes(&place.ty, bytes)
            }
            _ => return false,
        };
        // Bytes that fall on padding may matter to whoever reads them as another type.
        let is_faithful = is_zero || value.constant_bytes().as_deref() == Some(bytes);
        if is_faithful {
            self.assign(place, value);
        }
        is_faithful
    }

    /// Returns the target's address.
    pub fn copy(&mut self, args: &[Operand], aligns: &[u64], may_overlap: bool) -> Step<Value> {
        let (to, size) = (self.operand(&args[0])?, args[2].bits());
        let [to_align, from_align] = [aligns[0].max(1), aligns[1].max(1)];
        let constant = self.constant_at(&args[1]);
        if let Some(bytes) = constant.as_ref().and_then(|bytes| bytes.get(..size? as usize))
            && self.assign_bytes(&to, bytes, to_align)
        {
            return Ok(to);
        }
        let from = self.operand(&args[1])?;
        let (target, source) =
            (self.whole(&to, size, to_align), self.whole(&from, size, from_align));
        let types = &self.lowerer.types;
        let suits = |part: &Option<Value>, other: &Option<Value>, align: u64| {
            let ty = types.stored(part.as_ref()?.ty);
            let is_same = other.as_ref().is_some_and(|other| types.stored(other.ty) == ty);
            (is_same || ty.align() <= align && !ty.is_array() && is_dense(ty))
                .then_some(part.as_ref()?.ty)
        };
        let shared = suits(&target, &source, from_align).or(suits(&source, &target, to_align));
        if let Some(ty) = shared.filter(|_| !may_overlap) {
            let is_volatile = args.get(3).and_then(Operand::bits) == Some(1);
            let [place, value] = [(target, &to), (source, &from)].map(|(part, start)| {
                self.repoint(part.unwrap_or(start.clone()), ty, is_volatile).expr.pointee()
            });
            self.assign(place, value);
            return Ok(to);
        }

        let (word, count) = self.words(&args[2], to_align.min(from_align))?;
        let to = self.settled("to", to);
        let [target, source] = [("to", to.clone()), ("from", from)].map(|(name, start)| {
            let (ty, is_volatile) = (self.lowerer.types.scalar(word), start.is_volatile());
            let words = self.repoint(start, ty, is_volatile);
            self.settled(name, words).expr
        });
        let goes_back = target
            .clone()
            .bitcast(Scalar::U64)
            .binary(BinaryOp::Gt, source.clone().bitcast(Scalar::U64));
        let last = count.clone().with(BinaryOp::Sub, 1);
        self.repeat(count, |at| {
            let at = if may_overlap {
                goes_back.clone().select(last.clone().binary(BinaryOp::Sub, at.clone()), at)
            } else {
                at
            };
            vec![Stmt::Assign(target.clone().index(at.clone()), source.clone().index(at))]
        });
        Ok(to)
    }

    /// Returns the target's address.
    pub fn fill(&mut self, args: &[Operand], aligns: &[u64]) -> Step<Value> {
        let (to, byte, align) = (self.operand(&args[0])?, self.number(&args[1])?, aligns[0].max(1));
        if let (Some(byte), Some(size @ ..0x10_0000)) = (byte.constant(), args[2].bits())
            && self.assign_bytes(&to, &vec![byte as u8; size as usize], align)
        {
            return Ok(to);
        }
        let (word, count) = self.words(&args[2], align)?;
        let pattern = resize(byte, Scalar::U8)
            .convert(word)
            .binary(BinaryOp::Mul, Expr::literal(word, u64::MAX / 255));
        let pattern = self.scalar_value(pattern);
        let (pattern, to) = (self.settled("pattern", pattern), self.settled("to", to));
        let words = self.repoint(to.clone(), pattern.ty, to.is_volatile()).expr;
        self.repeat(count, |at| vec![Stmt::Assign(words.clone().index(at), pattern.expr.clone())]);
        Ok(to)
    }

    /// The widest word that a size and an alignment allow, and how many there are.
    fn words(&mut self, size: &Operand, align: u64) -> Step<(Scalar, Expr)> {
        let Some(size) = size.bits() else {
            let size = resize(unsigned(self.number(size)?), Scalar::U64);
            let size = self.scalar_value(size);
            return Ok((Scalar::U8, self.settled("size", size).expr));
        };
        let fits = |word: &Scalar| (size | align).is_multiple_of(word.size());
        let word =
            [Scalar::U64, Scalar::U32, Scalar::U16].into_iter().find(fits).unwrap_or(Scalar::U8);
        Ok((
            word,
            Expr::literal(
                if size < 1 << 31 { Scalar::I32 } else { Scalar::U64 },
                size / word.size(),
            ),
        ))
    }

    /// Adds a loop that counts from 0 and may change memory.
    pub fn repeat(&mut self, count: Expr, round: impl Fn(Expr) -> Block) {
        self.flush(None);
        let zero = Expr::number(count.scalar(), 0);
        if count.as_integer() == Some(1) {
            return self.out.extend(round(zero));
        }
        let (_, at) = self.function.add_local("n", count.ty.clone());
        let mut body = round(at.clone());
        let next = binary(at.clone(), BinaryOp::Add, Mode::Loose, Expr::number(count.scalar(), 1));
        body.push(Stmt::Assign(at.clone(), next));
        let label = Label { id: self.labels, name: "copy".to_owned() };
        self.labels += 1;
        let condition = Some(at.clone().binary(BinaryOp::Lt, count));
        self.out.push(Stmt::Assign(at, zero));
        self.out.push(Stmt::Loop(Box::new(Loop::new(label, None, condition, body))));
    }
}

/// Whether an assignment of it copies every byte as it is.
fn is_dense(ty: &Type) -> bool {
    !ty.any(&|part| match part {
        Type::Struct(record) => {
            record.is_union
                || record.fields.iter().map(|field| field.ty.size()).sum::<u64>() != record.size
        }
        _ => *part == Scalar::Bool.into(),
    })
}
