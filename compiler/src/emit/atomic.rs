//! Atomics: the device's own where it has one, else a loop of compare-and-swap.

use super::Emitter;
use super::code::{Code, Rank};
use crate::ir::{AtomicOp, Expr, Math, Scalar, Space};
use crate::target::{Dialect, Warps};

/// The names in cuport, CUDA and OpenCL.
fn names(op: AtomicOp) -> (&'static str, &'static str, &'static str) {
    match op {
        AtomicOp::Swap | AtomicOp::Load | AtomicOp::Store => ("swap", "Exch", "xchg"),
        AtomicOp::CompareAndSwap => ("compare_and_swap", "CAS", "cmpxchg"),
        AtomicOp::Add => ("fetch_add", "Add", "add"),
        AtomicOp::Min => ("fetch_min", "Min", "min"),
        AtomicOp::Max => ("fetch_max", "Max", "max"),
        AtomicOp::And => ("fetch_and", "And", "and"),
        AtomicOp::Or => ("fetch_or", "Or", "or"),
        AtomicOp::Xor => ("fetch_xor", "Xor", "xor"),
        AtomicOp::Increment => ("wrapping_increment", "Inc", "inc"),
        AtomicOp::Decrement => ("wrapping_decrement", "Dec", "dec"),
    }
}

impl Emitter<'_> {
    pub fn atomic(&mut self, op: AtomicOp, args: &[Expr]) -> Code {
        let (ty, space) = args[0].ty.as_pointer().map_or((Scalar::U32, Space::Global), |pointer| {
            (pointer.pointee.as_scalar().unwrap_or(Scalar::U32), pointer.space)
        });
        if op == AtomicOp::Store && !self.is_volatile_atomic() {
            return self.atomic(AtomicOp::Swap, args);
        } else if op == AtomicOp::Load && !self.is_volatile_atomic() {
            let zero = Expr::number(ty, 0);
            return self.atomic(AtomicOp::CompareAndSwap, &[args[0].clone(), zero.clone(), zero]);
        }
        let args: Vec<Code> = args.iter().map(|arg| self.expr(arg)).collect();
        let cell = args[0]
            .cast(&format!("volatile {}{}*", self.space(space), self.scalar(ty)))
            .prefixed("*");
        match op {
            AtomicOp::Load => cell,
            AtomicOp::Store => Code::new(format!("{cell} = {}", args[1]), Rank::Choice),
            _ => Code::call(
                &self.native_atomic(op, ty).unwrap_or_else(|| self.atomic_helper(op, ty, space)),
                args,
            ),
        }
    }

    fn is_volatile_atomic(&self) -> bool {
        !matches!(self.dialect, Dialect::OpenCl(it) if !it.atomic_volatile)
    }

    pub fn native_atomic(&self, op: AtomicOp, ty: Scalar) -> Option<String> {
        use AtomicOp::*;
        let (_, cuda, opencl) = names(op);
        if self.is_cuda() {
            let exists = matches!(
                (ty, op),
                (Scalar::I32 | Scalar::U32 | Scalar::U64, _)
                    | (Scalar::I64, Min | Max)
                    | (Scalar::F32 | Scalar::F64, Add)
            );
            return exists.then(|| format!("atomic{cuda}"));
        }
        match (ty.size(), op) {
            _ if ty.is_float() => None,
            // OpenCL's own do not wrap at a limit.
            (_, Increment | Decrement) => None,
            (4, _) => Some(format!("atomic_{opencl}")),
            (_, Add | Swap | CompareAndSwap) => Some(format!("atom_{opencl}")),
            _ => None,
        }
    }

    fn atomic_helper(&mut self, op: AtomicOp, ty: Scalar, space: Space) -> String {
        let word = if ty.size() == 4 { Scalar::U32 } else { Scalar::U64 };
        let qualifier = self.space(space);
        let pointer = format!("({qualifier}{}*)cell", self.scalar(word));
        let bits = |this: &Self, code: Code| this.bitcast(code, ty, word);
        let (expected, parameter) = match op {
            AtomicOp::CompareAndSwap => {
                (format!("{}, ", bits(self, Code::atom("expected"))), "$T expected, ")
            }
            _ => (String::new(), ""),
        };
        let is_bitwise = match op {
            AtomicOp::Min | AtomicOp::Max => ty == Scalar::Usize,
            AtomicOp::Add => !ty.is_float(),
            _ => true,
        };

        let body = if let Some(native) = self.native_atomic(op, word).filter(|_| is_bitwise) {
            let old = Code::atom(format!(
                "{native}({pointer}, {expected}{})",
                bits(self, Code::atom("value"))
            ));
            format!("return {};", self.bitcast(old, word, ty))
        } else if matches!(op, AtomicOp::Add | AtomicOp::Increment | AtomicOp::Decrement)
            && self.dialect.warps() == Warps::InlinePtx
        {
            let memory = if space == Space::Shared { "shared" } else { "global" };
            let register = match ty {
                Scalar::F32 => "f",
                Scalar::F64 => "d",
                _ => "r",
            };
            let operation = format!("{}.{}", names(op).2, ty.name());
            format!(
                "$T old;
    asm volatile(\"atom.{memory}.{operation} %0, [%1], %2;\"
                 : \"={register}\"(old) : \"l\"((ulong)cell), \"{register}\"(value) : \"memory\");
    return old;"
            )
        } else {
            let swap = self.native_atomic(AtomicOp::CompareAndSwap, word).unwrap_or_default();
            let (old, new) = (
                self.bitcast(Code::atom("assumed"), word, ty),
                self.combined(op, ty, "old", "value"),
            );
            let (word, new) = (self.scalar(word), bits(self, new));
            // Any first guess will do.
            let guess = if self.is_volatile_atomic() {
                format!("*(volatile {qualifier}{word}*)cell")
            } else {
                "0".to_owned()
            };
            format!(
                "{word} assumed = {guess};
    for (;;) {{
        const $T old = {old};
        const {word} seen = {swap}({pointer}, assumed, {new});
        if (seen == assumed) return old;
        assumed = seen;
    }}"
            )
        };
        let name = format!("{}_{}{}", names(op).0, qualifier.replace(' ', "_"), ty.name());
        self.helper(
            &name,
            ty,
            &format!("$FN $T $NAME({qualifier}$T* cell, {parameter}$T value) {{\n    {body}\n}}"),
        )
    }

    /// Two variables of one type, combined by an operation. Integers wrap.
    pub fn combined(&mut self, op: AtomicOp, ty: Scalar, a: &str, b: &str) -> Code {
        let (a, b) = (Code::atom(a), Code::atom(b));
        match op {
            AtomicOp::Min => self.math_on(Math::Min, ty, vec![a, b]),
            AtomicOp::Max => self.math_on(Math::Max, ty, vec![a, b]),
            AtomicOp::Increment => Code::new(format!("{a} >= {b} ? 0 : {a} + 1"), Rank::Choice),
            AtomicOp::Decrement => {
                Code::new(format!("{a} == 0 || {a} > {b} ? {b} : {a} - 1"), Rank::Choice)
            }
            AtomicOp::And => a.infix("&", &b),
            AtomicOp::Or => a.infix("|", &b),
            AtomicOp::Xor => a.infix("^", &b),
            _ if ty.is_signed() => {
                let unsigned = self.scalar(ty.unsigned());
                a.cast(unsigned).infix("+", &b.cast(unsigned)).cast(self.scalar(ty))
            }
            _ => a.infix("+", &b),
        }
    }
}
