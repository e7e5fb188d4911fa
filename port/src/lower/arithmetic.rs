//! Operators, comparisons and conversions. LLVM's integers have no sign, so a value keeps that of
//! its source until an operation needs the other.

use cuport_compiler::ir::{BinaryOp, Expr, ExprKind, Math, Mode, Scalar, UnaryOp};

use super::function::Builder;
use super::types::scalar_of;
use super::value::Value;
use super::{Step, refuse};
use crate::Code;
use crate::llvm::{Operand, Ty};

/// The same bits as another scalar of that size. A byte that is not zero gives `true`.
pub fn recast(expr: Expr, to: Scalar) -> Expr {
    let from = expr.scalar();
    match expr.kind {
        _ if from == to => expr,
        ExprKind::Literal(bits, _) if to != Scalar::Bool => Expr::literal(to, bits),
        ExprKind::Bitcast(inner) if inner.ty.as_scalar().is_some() => recast(*inner, to),
        _ if from.is_float() || to.is_float() => expr.bitcast(to),
        _ => resize(expr, to),
    }
}

/// Converts an integer, in one step where two would do the same.
pub fn resize(expr: Expr, to: Scalar) -> Expr {
    let from = expr.scalar();
    match expr.kind {
        ExprKind::Convert(_, inner)
            if inner.scalar() == Scalar::Bool
                || inner.scalar().is_integer()
                    && from.is_integer()
                    && to.is_integer()
                    && to.size() <= from.size() =>
        {
            inner.convert(to)
        }
        _ => expr.convert(to),
    }
}

pub fn signed(expr: Expr) -> Expr {
    let to = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64][expr.ty.size().ilog2() as usize];
    if expr.scalar().is_integer() { recast(expr, to) } else { expr }
}

pub fn unsigned(expr: Expr) -> Expr {
    let to = expr.scalar().unsigned();
    if expr.scalar().is_integer() { recast(expr, to) } else { expr }
}

pub fn binary(left: Expr, op: BinaryOp, mode: Mode, right: Expr) -> Expr {
    let ty = left.ty.clone();
    Expr::new(ExprKind::Binary(op, mode, Box::new(left), Box::new(right)), ty)
}

/// Gives both the type of the one that is not a literal, or else the unsigned one as C does.
fn balanced(left: Expr, right: Expr) -> (Expr, Expr) {
    let ty = match (left.as_integer(), right.as_integer()) {
        (_, Some(_)) => left.scalar(),
        (Some(_), _) => right.scalar(),
        _ if left.scalar().is_signed() => right.scalar(),
        _ => left.scalar(),
    };
    (recast(left, ty), recast(right, ty))
}

/// A shift as CUDA does it: a count past the width shifts everything out.
fn shift(value: Expr, op: BinaryOp, count: Expr) -> Expr {
    if let Some(count) =
        count.as_integer().filter(|count| (0..value.scalar().bits().into()).contains(count))
    {
        return binary(value, op, Mode::Loose, Expr::number(Scalar::I32, count));
    }
    let function = if op == BinaryOp::Shl { Math::UnboundedShl } else { Math::UnboundedShr };
    value.math(function, [resize(unsigned(count), Scalar::U32)])
}

impl Builder<'_, '_> {
    pub fn arithmetic(&mut self, name: &str, is_loose: bool, args: &[Operand]) -> Step<Value> {
        use BinaryOp::*;
        let mode = if is_loose { Mode::Loose } else { Mode::Exact };
        let negative = |value: Expr| {
            Expr::new(ExprKind::Unary(UnaryOp::Neg, mode, Box::new(value.clone())), value.ty)
        };
        let a = self.number(&args[0])?;
        let Some(second) = args.get(1) else { return Ok(self.scalar_value(negative(a))) };
        let b = self.number(second)?;
        let op = match name.trim_start_matches(['f', 'u']) {
            "add" => Add,
            "sub" => Sub,
            "mul" => Mul,
            "div" | "sdiv" => Div,
            "rem" | "srem" => Rem,
            "and" => BitAnd,
            "or" => BitOr,
            "xor" => BitXor,
            "shl" => Shl,
            "lshr" | "ashr" => Shr,
            _ => return refuse(Code::Internal, format!("the operator `{name}` is not translated")),
        };
        let (a, b) = match (name, op) {
            _ if a.scalar().is_float() => return Ok(self.scalar_value(binary(a, op, mode, b))),
            ("shl", _) => return Ok(self.scalar_value(shift(a, op, b))),
            ("lshr", _) => return Ok(self.scalar_value(shift(unsigned(a), op, b))),
            ("ashr", _) => return Ok(self.scalar_value(shift(signed(a), op, b))),
            ("sdiv" | "srem", _) => (signed(a), signed(b)),
            (_, Add | Sub | Mul) if is_loose => (signed(a), signed(b)),
            (_, Div | Rem) => (unsigned(a), unsigned(b)),
            (_, Add | Sub | Mul) if a.ty.size() >= 4 => (unsigned(a), unsigned(b)),
            _ => balanced(a, b),
        };
        let expr = match (op, second.signed()) {
            (BitXor, Some(-1)) if a.scalar() == Scalar::Bool => a.negated(),
            (BitXor, Some(-1)) => a.unary(UnaryOp::Not),
            (Sub, _) if a.as_integer() == Some(0) && is_loose => negative(b),
            (Add, Some(step @ -64..0)) => {
                binary(a, Sub, mode, Expr::number(b.scalar(), (-step).into()))
            }
            _ => binary(a, op, mode, b),
        };
        Ok(self.scalar_value(expr))
    }

    pub fn compare(&mut self, predicate: &str, args: &[Operand]) -> Step<Value> {
        use BinaryOp::*;
        let (a, b) = (self.number(&args[0])?, self.number(&args[1])?);
        let relations = [("eq", Eq), ("ne", Ne), ("lt", Lt), ("le", Le), ("gt", Gt), ("ge", Ge)];
        let op =
            relations.into_iter().find_map(|(name, op)| predicate.ends_with(name).then_some(op));
        let is_nan = |value: &Expr| value.clone().math(Math::IsNan, []);
        let expr = match (op, predicate) {
            (None, "uno") if a == b => is_nan(&a),
            (None, "uno") => is_nan(&a).or(is_nan(&b)),
            (None, "ord") => is_nan(&a).or(is_nan(&b)).negated(),
            (None, _) => Expr::truth(predicate == "true"),
            (_, "one" | "ueq") => {
                let differs = a.clone().binary(Lt, b.clone()).or(a.binary(Gt, b));
                if predicate == "one" { differs } else { differs.negated() }
            }
            (Some(op), _) if a.scalar().is_float() => match op.opposite() {
                Some(opposite) if predicate.starts_with('u') && op != Ne => {
                    a.binary(opposite, b).negated()
                }
                _ => a.binary(op, b),
            },
            (Some(op @ (Eq | Ne)), _) => match (&a.kind, b.as_integer()) {
                (ExprKind::Convert(_, truth), Some(bit @ (0 | 1)))
                    if truth.scalar() == Scalar::Bool =>
                {
                    if (op == Eq) == (bit == 1) {
                        *truth.clone()
                    } else {
                        truth.clone().negated()
                    }
                }
                _ => {
                    let (a, b) = balanced(a, b);
                    a.binary(op, b)
                }
            },
            (Some(op), _) if predicate.starts_with('s') => signed(a).binary(op, signed(b)),
            (Some(op), _) => unsigned(a).binary(op, unsigned(b)),
        };
        Ok(self.scalar_value(expr))
    }

    pub fn cast(&mut self, name: &str, operand: &Operand, ty: &Ty) -> Step<Value> {
        let Some(to) = scalar_of(ty) else {
            return match (ty, name) {
                (Ty::Ptr, "inttoptr") => {
                    let bits = resize(unsigned(self.number(operand)?), Scalar::U64);
                    Ok(self.scalar_value(bits))
                }
                _ if *ty == operand.ty => self.operand(operand),
                _ => refuse(Code::Type, "this converts to a type that OpenCL C lacks"),
            };
        };
        let value = self.number(operand)?;
        let is_truth = |value: &Expr| matches!(&value.kind, ExprKind::Convert(_, inner) if inner.scalar() == Scalar::Bool);
        let expr = match name {
            "bitcast" if *ty == operand.ty => value,
            "bitcast" => recast(value, to),
            "trunc" if to == Scalar::Bool && is_truth(&value) => resize(value, to),
            "trunc" if to == Scalar::Bool => value.with(BinaryOp::BitAnd, 1).with(BinaryOp::Ne, 0),
            "trunc" if value.scalar().is_signed() => signed(resize(value, to)),
            "trunc" | "ptrtoint" => resize(value, to.unsigned()),
            "zext" => resize(unsigned(value), if to.size() == 8 { Scalar::U64 } else { to }),
            "sext" if value.scalar() == Scalar::Bool => value.convert(to).unary(UnaryOp::Neg),
            "sext" | "sitofp" => signed(signed(value).convert(to)),
            "uitofp" => unsigned(value).convert(to),
            "fptosi" | "fptoui" => self.truncated(value, to, name == "fptosi"),
            _ => value.convert(to),
        };
        Ok(self.scalar_value(expr))
    }

    /// A float as an integer. CUDA saturates, at 32 bits if the type is narrower.
    fn truncated(&self, value: Expr, to: Scalar, is_signed: bool) -> Expr {
        let sign = |value: Expr| if is_signed { signed(value) } else { unsigned(value) };
        let wide = sign(Expr::literal(if to.size() == 8 { to } else { Scalar::I32 }, 0)).ty;
        let is_native = self.lowerer.flavor.is_nvidia() && value.constant().is_none();
        let mode = if is_native { Mode::Loose } else { Mode::Exact };
        let whole = Expr::new(ExprKind::Convert(mode, Box::new(value)), wide);
        if to.size() < 4 { sign(whole.convert(to)) } else { whole }
    }

    pub fn select(&mut self, args: &[Operand]) -> Step<Value> {
        let (condition, first, second) =
            (self.number(&args[0])?, self.operand(&args[1])?, self.operand(&args[2])?);
        let model = if first.expr.constant().is_some() { second.clone() } else { first.clone() };
        let expr = condition.select(self.like(first, &model), self.like(second, &model));
        Ok(Value { expr, ty: model.ty })
    }
}
