//! C's conversions, with as few casts as keep their values.

use super::ranges::Ranges;
use crate::tree::{Binary, Expr, Notation, Op};
use crate::types::{BOOL, Bounds, Scalar, Type};

fn casts(value: &Expr) -> usize {
    usize::from(value.op == Op::Cast) + value.args.iter().map(casts).sum::<usize>()
}

pub fn zero(ty: Scalar, at: crate::source::At) -> Expr {
    match ty {
        Scalar::F16 => zero(Scalar::F32, at).cast(ty),
        _ => Expr::new(
            if ty.is_float() { Op::Float(0.0) } else { Op::Integer(0, Notation::Decimal) },
            [],
            ty,
            at,
        ),
    }
}

impl Ranges<'_> {
    pub fn convert(&self, mut value: Expr, target: &Type) -> Expr {
        let (Some(from), Some(to), at) = (value.ty.scalar(), target.scalar(), value.at) else {
            return value;
        };
        let float = |number: f64| {
            Op::Float(if to == Scalar::F32 { (number as f32).into() } else { number })
        };
        let step = |value: Expr, through: Scalar| self.convert(value, &through.into()).cast(to);
        let op = match value.op {
            _ if from == to => return value,
            _ if from == Scalar::F16 && to != Scalar::F32 => {
                return self.convert(value.cast(Scalar::F32), target);
            }
            _ if to == Scalar::F16 => return step(value, Scalar::F32),
            Op::Integer(number, _) if to == Scalar::Bool => {
                Op::Integer((number != 0).into(), Notation::Decimal)
            }
            Op::Integer(number, notation) if to.is_integer() => {
                Op::Integer(to.wrap(number), notation)
            }
            Op::Integer(number, _) if to == Scalar::F32 => Op::Float((number as f32).into()),
            Op::Integer(number, _) => float(number as f64),
            Op::Float(number) if to.is_float() => float(number),
            Op::Float(number)
                if to.is_integer()
                    && number.is_finite()
                    && to.holds((number as i128, number as i128)) =>
            {
                Op::Integer(number as i128, Notation::Decimal)
            }
            Op::Cast if self.can_skip(&value, to) => {
                return self.convert(value.args.remove(0), target);
            }
            Op::Select
                if value.args[1..]
                    .iter()
                    .all(|it| matches!(it.op, Op::Integer(..) | Op::Float(_))) =>
            {
                value.args[1..].iter_mut().for_each(|it| *it = self.convert(it.take(), target));
                Op::Select
            }
            _ => {
                return self.of_operation(&value, to).unwrap_or_else(|| match () {
                    () if to == Scalar::Bool => self.compare(Binary::Ne, value, zero(from, at)),
                    () if from == Scalar::Bool && to.is_float() => value.cast(Scalar::U8).cast(to),
                    // CUDA saturates at 32 bits, and then drops the high ones.
                    () if from.is_float() && to.is_integer() && to.bits() < 32 => {
                        step(value, if to.is_signed() { Scalar::I32 } else { Scalar::U32 })
                    }
                    () => value.cast(to),
                });
            }
        };
        Expr { op, ty: target.clone(), ..value }
    }

    /// Whether the operand of a cast gives the same when it goes straight to another type.
    fn can_skip(&self, cast: &Expr, to: Scalar) -> bool {
        let (Some(first), Some(middle)) = (cast.args[0].ty.scalar(), cast.ty.scalar()) else {
            return false;
        };
        match (first.is_float(), middle.is_float()) {
            (false, false) if first == Scalar::Bool => !to.is_float(),
            (false, false) => {
                middle.holds(self.of(&cast.args[0]))
                    || to.is_integer() && to.bits() <= middle.bits()
            }
            (true, true) => first == Scalar::F32 && middle == Scalar::F64,
            _ => false,
        }
    }

    /// Does an operation on integers in another type, if that is the same and takes fewer casts.
    fn of_operation(&self, value: &Expr, to: Scalar) -> Option<Expr> {
        let (Op::Binary(op), Some(from), [a, b]) = (&value.op, value.ty.integer(), &value.args[..])
        else {
            return None;
        };
        let is_exact = self.before_wrapping(value).is_some_and(|range| from.holds(range));
        let fits = [a, b].iter().all(|it| to.holds(self.of(it)) && self.of(it).0 >= 0);
        let is_bitwise = matches!(op, Binary::BitAnd | Binary::BitOr | Binary::BitXor);
        let is_same = match op {
            _ if to == Scalar::Bool => is_bitwise && fits,
            _ if to.is_float() => false,
            _ if is_bitwise => to.bits() <= from.bits() || is_exact,
            Binary::Shl => to.bits() == from.bits(),
            Binary::Div | Binary::Rem => fits,
            Binary::Shr => fits && to.bits() >= from.bits(),
            _ => {
                to.bits() == from.bits() || to.bits() >= 32 && (to.bits() < from.bits() || is_exact)
            }
        };
        is_same.then_some(())?;
        let b = if op.shifts() { b.clone() } else { self.convert(b.clone(), &to.into()) };
        let is_wrapped =
            |own: &Expr, old: &Expr| own.literal().is_some() && own.literal() != old.literal();
        let moved = self.convert(a.clone(), &to.into()).binary(*op, b);
        let is_plain = !moved.args.iter().zip(&value.args).any(|(own, old)| is_wrapped(own, old));
        (is_plain && casts(&moved) <= casts(value)).then_some(moved)
    }

    /// Compares in the type that takes the fewest casts.
    pub fn compare(&self, op: Binary, a: Expr, b: Expr) -> Expr {
        let own = if b.ty == Scalar::Usize.into() && a.ty == Scalar::U64.into() {
            b.ty.clone()
        } else {
            a.ty.clone()
        };
        let sources = [&a, &b]
            .map(|it| it.args.first().filter(|_| it.op == Op::Cast).and_then(|it| it.ty.integer()));
        // rustc warns of a comparison that the limits of its type decide.
        let is_limit = |ty: &Scalar, value: &Expr| {
            !matches!(op, Binary::Eq | Binary::Ne)
                && value
                    .literal()
                    .is_some_and(|it| it == ty.limits().1 || it == ty.limits().0 && ty.bits() < 32)
        };
        let holds = |ty: &Scalar| {
            own.integer().is_some()
                && [&a, &b].iter().all(|it| ty.holds(self.of(it)) && !is_limit(ty, it))
        };
        let types = [own.clone()]
            .into_iter()
            .chain(sources.into_iter().flatten().filter(holds).map(Type::from));
        let forms =
            types.map(|ty| self.convert(a.clone(), &ty).binary(op, self.convert(b.clone(), &ty)));
        forms.min_by_key(casts).unwrap_or(a.clone())
    }

    /// `!value`, for a `bool`.
    pub fn negation(&self, mut value: Expr) -> Expr {
        let is_total = value.args.first().is_some_and(|it| !it.ty.is_float());
        let opposite = match value.op {
            Op::Not => return value.args.remove(0),
            Op::Integer(number, _) => return Expr::number(1 - number, BOOL, value.at),
            Op::Binary(Binary::Eq) => Binary::Ne,
            Op::Binary(Binary::Ne) => Binary::Eq,
            Op::Binary(Binary::Lt) if is_total => Binary::Ge,
            Op::Binary(Binary::Le) if is_total => Binary::Gt,
            Op::Binary(Binary::Gt) if is_total => Binary::Le,
            Op::Binary(Binary::Ge) if is_total => Binary::Lt,
            _ => return value.under(Op::Not, BOOL),
        };
        Expr { op: Op::Binary(opposite), ..value }
    }
}
