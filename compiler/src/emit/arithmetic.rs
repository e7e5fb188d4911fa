//! Operators and conversions, written so that C gives Rust's results.

use super::Emitter;
use super::code::Code;
use super::expr::is_small_literal;
use crate::ir::{BinaryOp, Builtin, Expr, ExprKind, Mode, Scalar, UnaryOp};
use crate::target::Warps;

pub(super) fn symbol(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "+",
        Sub => "-",
        Mul => "*",
        Div => "/",
        Rem => "%",
        BitAnd => "&",
        BitOr => "|",
        BitXor => "^",
        Shl => "<<",
        Shr => ">>",
        Eq => "==",
        Ne => "!=",
        Lt => "<",
        Le => "<=",
        Gt => ">",
        Ge => ">=",
        And => "&&",
        Or => "||",
    }
}

/// Whether C's operator could overflow a signed type, so that it must be done unsigned.
fn may_overflow(expr: &Expr) -> bool {
    let ty = expr.scalar();
    match expr.kind {
        ExprKind::Binary(BinaryOp::Shl, ..) => ty.is_signed(),
        // Both operands are promoted to `int`.
        ExprKind::Binary(BinaryOp::Mul, Mode::Exact, ..) if ty == Scalar::U16 => true,
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, Mode::Exact, ..)
        | ExprKind::Unary(UnaryOp::Neg, Mode::Exact, _) => ty.is_signed() && ty.size() >= 4,
        _ => false,
    }
}

/// Whether `left op= right` means the same as `left = left op right` written in full.
pub(super) fn has_compound_form(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Binary(BinaryOp::Rem, ..) => !expr.scalar().is_float(),
        ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, Mode::Exact, ..)
        | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => false,
        ExprKind::Binary(op, ..) => !op.compares() && !may_overflow(expr),
        _ => false,
    }
}

/// The operands of a comparison of addresses, if C can compare them as they are.
fn compared_pointers<'a>(op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Option<[&'a Expr; 2]> {
    let ExprKind::Bitcast(left) = &left.kind else { return None };
    let first = left.ty.as_pointer().filter(|_| op.compares())?;
    match &right.kind {
        ExprKind::Literal(0, _) if matches!(op, BinaryOp::Eq | BinaryOp::Ne) => Some([left, right]),
        ExprKind::Bitcast(right) => {
            let second = right.ty.as_pointer()?;
            (first.pointee == second.pointee && first.space == second.space)
                .then_some([left, right])
        }
        _ => None,
    }
}

fn working_type(ty: Scalar) -> Scalar {
    if ty.size() < 4 { Scalar::U32 } else { ty.unsigned() }
}

/// A mask reads best in hexadecimal.
fn mask(op: BinaryOp, operand: &Expr) -> Option<Code> {
    let is_bitwise = matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor);
    let ExprKind::Literal(bits @ 256.., None) = operand.kind else { return None };
    (is_bitwise && !operand.scalar().is_signed()).then(|| Code::atom(format!("{bits:#x}")))
}

impl Emitter<'_> {
    /// NVIDIA's assembler takes the 16-bit negation of -32768 to be 32768 once it is widened. Any
    /// arithmetic may be folded into a negation, so every computed `i16` is extended by hand.
    pub fn needs_sign_extension(&self, expr: &Expr) -> bool {
        let is_computed = matches!(
            expr.kind,
            ExprKind::Unary(..)
                | ExprKind::Binary(..)
                | ExprKind::Convert(..)
                | ExprKind::Bitcast(_)
                | ExprKind::Math(..)
        );
        is_computed && expr.ty == Scalar::I16.into() && self.dialect.warps() == Warps::InlinePtx
    }

    pub fn sign_extended(&mut self, code: Code) -> Code {
        let template = r#"
// Wraps to 16 bits, which NVIDIA's compiler fails to do after negating -32768.
$FN short $NAME(int x) {
    asm("prmt.b32 %0, %0, 0, 0x9910;" : "+r"(x));
    return (short)x;
}"#;
        Code::call(&self.helper("wrap_i16", Scalar::I16, template), [code])
    }

    pub fn unary(&mut self, whole: &Expr, op: UnaryOp, operand: &Expr) -> Code {
        if may_overflow(whole) {
            return self.unsigned(whole).cast(self.scalar(whole.scalar()));
        }
        let code = self.expr(operand);
        match op {
            UnaryOp::Not if whole.scalar() == Scalar::Bool => code.prefixed("!"),
            UnaryOp::Not => self.narrowed(code.prefixed("~"), &whole.ty),
            UnaryOp::Neg => self.narrowed(code.prefixed("-"), &whole.ty),
        }
    }

    pub fn binary(
        &mut self,
        whole: &Expr,
        op: BinaryOp,
        mode: Mode,
        left: &Expr,
        right: &Expr,
    ) -> Code {
        let ty = left.scalar();
        if may_overflow(whole) {
            return self.unsigned(whole).cast(self.scalar(ty));
        }
        if let Some([left, right]) = compared_pointers(op, left, right) {
            return self.expr(left).infix(symbol(op), &self.converted(right));
        }
        let code = match op {
            BinaryOp::Rem if ty.is_float() => {
                return Code::call(&self.libm("fmod", ty), [self.expr(left), self.expr(right)]);
            }
            BinaryOp::Div
                if ty == Scalar::F32 && self.is_fast_on_nvidia() && right.constant().is_none() =>
            {
                return Code::call("native_divide", [self.expr(left), self.expr(right)]);
            }
            BinaryOp::Shl | BinaryOp::Shr => {
                self.expr(left).infix(symbol(op), &self.shift_count(mode, ty, right))
            }
            // One operand of the right type is enough to convert the other.
            _ if is_small_literal(left) && !is_small_literal(right) => {
                self.converted(left).infix(symbol(op), &self.expr(right))
            }
            _ => self
                .expr(left)
                .infix(symbol(op), &mask(op, right).unwrap_or_else(|| self.converted(right))),
        };
        if whole.scalar() == Scalar::Bool { code } else { self.narrowed(code, &whole.ty) }
    }

    fn shift_count(&mut self, mode: Mode, shifted: Scalar, count: &Expr) -> Code {
        let count = self.converted(count);
        match mode {
            Mode::Exact => count.infix("&", &Code::atom((shifted.bits() - 1).to_string())),
            Mode::Loose => count,
        }
    }

    /// An integer's bits in an unsigned type. A chain of wrapping operators stays in that type.
    fn unsigned(&mut self, expr: &Expr) -> Code {
        let ty = expr.scalar();
        match &expr.kind {
            ExprKind::Binary(BinaryOp::Shl, mode, left, count) if may_overflow(expr) => {
                self.unsigned(left).infix("<<", &self.shift_count(*mode, ty, count))
            }
            ExprKind::Binary(op, _, left, right) if may_overflow(expr) => {
                self.unsigned(left).infix(symbol(*op), &self.unsigned(right))
            }
            ExprKind::Unary(_, _, operand) if may_overflow(expr) => {
                self.literal(working_type(ty), 0).infix("-", &self.unsigned(operand))
            }
            ExprKind::Literal(bits, None) if ty.integer(*bits) >= 0 => {
                self.literal(working_type(ty), *bits)
            }
            _ => self.converted(expr).cast(self.scalar(working_type(ty))),
        }
    }

    pub fn conversion(&mut self, mode: Mode, operand: &Expr, to: Scalar) -> Code {
        let from = operand.scalar();
        if operand.kind == ExprKind::Builtin(Builtin::ThreadRank) && to == Scalar::U32 {
            return self.thread_rank();
        }
        let code = self.converted(operand);
        match (from, to) {
            (Scalar::F16, Scalar::F32) => Code::call(&self.widen_half(), [code]),
            (Scalar::F32, Scalar::F16) => Code::call(&self.round_to_half(), [code]),
            (Scalar::F16, _) | (_, Scalar::F16) => {
                self.conversion(mode, &operand.clone().convert(Scalar::F32), to)
            }
            _ if from.is_float() && to.is_integer() && mode == Mode::Exact => {
                Code::call(&self.saturating_conversion(from, to), [code])
            }
            _ => code.cast(self.scalar(to)),
        }
    }

    fn saturating_conversion(&mut self, from: Scalar, to: Scalar) -> String {
        let (least, greatest) = to.limits();
        // Both bounds are zero or powers of two, so the float type holds them exactly.
        let [low, high] = [least, greatest + 1].map(|bound| self.expr(&Expr::number(from, bound)));
        let [least, greatest] =
            [least, greatest].map(|limit| self.converted(&Expr::number(to, limit)));
        let (float, isnan) =
            (self.scalar(from), if to.is_signed() { "\n    if (x != x) return 0;" } else { "" });
        let template = format!(
            "// Rust's `as`: rounds towards zero and saturates, and NaN gives 0.
$FN $T $NAME({float} x) {{{isnan}
    if (!(x > {low})) return {least};
    return x >= {high} ? {greatest} : ($T)x;
}}"
        );
        self.helper(&format!("{}_as_{}", from.name(), to.name()), to, &template)
    }

    fn with_ptx<'t>(&self, ptx: &'t str, otherwise: &'t str) -> &'t str {
        if self.dialect.warps() == Warps::InlinePtx { ptx } else { otherwise }
    }

    fn widen_half(&mut self) -> String {
        let body = self.with_ptx(
            "float wide;\n    asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(wide) : \"h\"(bits));\n    return wide;",
            "return vload_half(0, (const half*)&bits);",
        );
        self.helper(
            "f16_to_f32",
            Scalar::F16,
            &format!("$FN float $NAME(f16 bits) {{\n    {body}\n}}"),
        )
    }

    fn round_to_half(&mut self) -> String {
        let store = self.with_ptx(
            "asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(x));",
            "vstore_half_rte(x, 0, (half*)&bits);",
        );
        self.helper(
            "f32_to_f16",
            Scalar::F16,
            &format!("$FN f16 $NAME(float x) {{\n    f16 bits;\n    {store}\n    return bits;\n}}"),
        )
    }

    /// The bits of `code`, which has exactly the type `from`.
    pub fn bitcast(&self, code: Code, from: Scalar, to: Scalar) -> Code {
        let is_real = |ty: Scalar| matches!(ty, Scalar::F32 | Scalar::F64);
        match (from, to) {
            _ if from == to => code,
            _ if !is_real(from) && !is_real(to) => code.cast(self.scalar(to)),
            _ if !self.is_cuda() => Code::call(&format!("as_{}", self.scalar(to)), [code]),
            (_, Scalar::F32) => Code::call("__uint_as_float", [code]),
            (_, Scalar::F64) => Code::call("__longlong_as_double", [code]),
            (Scalar::F32, _) => {
                self.bitcast(Code::call("__float_as_uint", [code]), Scalar::U32, to)
            }
            _ => self.bitcast(Code::call("__double_as_longlong", [code]), Scalar::I64, to),
        }
    }
}
