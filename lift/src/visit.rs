//! Walks of the tree, and the questions that every pass asks of it.

use crate::tree::{Binary, Block, Constant, Expr, Header, Op, Stmt, VarId};
use crate::types::Bounds;

/// Writes `exprs` and `blocks` once for each kind of reference.
macro_rules! parts {
    ($exprs:ident, $blocks:ident, $iter:ident $(, $mut:tt)?) => {
        /// The expressions that are not in its blocks.
        pub fn $exprs(& $($mut)? self) -> Vec<& $($mut)? Expr> {
            match self {
                Self::Do(expr) | Self::If(expr, ..) | Self::Match(expr, _) => vec![expr],
                Self::Return(value) => value.$iter().collect(),
                Self::Loop(repeated) => match & $($mut)? repeated.header {
                    Header::Forever => Vec::new(),
                    Header::While(condition) => vec![condition],
                    Header::For(counter) => [& $($mut)? counter.start, & $($mut)? counter.end]
                        .into_iter()
                        .chain(counter.stride.$iter())
                        .collect(),
                },
                _ => Vec::new(),
            }
        }

        pub fn $blocks(& $($mut)? self) -> Vec<& $($mut)? Block> {
            match self {
                Self::If(_, yes, no) => vec![yes, no],
                Self::Loop(repeated) => vec![& $($mut)? repeated.body, & $($mut)? repeated.step],
                Self::Match(_, arms) => arms.$iter().map(|arm| & $($mut)? arm.body).collect(),
                Self::Labelled(.., body) => vec![body],
                _ => Vec::new(),
            }
        }
    };
}

impl Stmt {
    parts!(exprs, blocks, iter);
    parts!(exprs_mut, blocks_mut, iter_mut, mut);

    pub fn is_note(&self) -> bool {
        matches!(self, Self::Note(_))
    }

    /// Whether the test holds for any expression in it.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        self.exprs().iter().any(|expr| expr.any(test))
            || self.blocks().iter().any(|block| any(block, test))
    }

    /// Whether the test holds for it or for a statement in it.
    pub fn holds(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.blocks().into_iter().flatten().any(|stmt| stmt.holds(test))
    }

    pub fn mentions(&self, var: VarId) -> bool {
        self.any(&|expr| expr.op == Op::Var(var))
    }
}

pub fn any(block: &[Stmt], test: &impl Fn(&Expr) -> bool) -> bool {
    block.iter().any(|stmt| stmt.any(test))
}

/// Visits each expression before its operands.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    for stmt in block {
        stmt.exprs().into_iter().for_each(|expr| expr.walk(visit));
        stmt.blocks().into_iter().for_each(|inner| walk(inner, visit));
    }
}

/// Visits each expression after its operands.
pub fn rewrite(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    for stmt in block {
        stmt.exprs_mut().into_iter().for_each(|expr| expr.rewrite(visit));
        stmt.blocks_mut().into_iter().for_each(|inner| rewrite(inner, visit));
    }
}

/// Visits each block after those in it.
pub fn each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for stmt in block.iter_mut() {
        stmt.blocks_mut().into_iter().for_each(|inner| each_block(inner, visit));
    }
    visit(block);
}

/// Whether control never reaches the end of a block.
pub fn diverges(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(_) => true,
        Stmt::Do(expr) => matches!(expr.op, Op::Macro("panic" | "unreachable", _)),
        Stmt::If(..) | Stmt::Match(..) => stmt.blocks().iter().all(|arm| diverges(arm)),
        Stmt::Labelled(label, _, body) => diverges(body) && !breaks(stmt, *label),
        Stmt::Loop(repeated) => {
            matches!(repeated.header, Header::Forever) && !breaks(stmt, repeated.label)
        }
        Stmt::Note(_) => false,
    })
}

pub fn breaks(stmt: &Stmt, label: usize) -> bool {
    stmt.holds(&|inner| matches!(inner, Stmt::Break(own) if *own == label))
}

/// The position of the last statement that is not a note.
pub fn last_code(block: &[Stmt]) -> Option<usize> {
    block.iter().rposition(|stmt| !stmt.is_note())
}

impl Expr {
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }

    pub fn rewrite(&mut self, visit: &mut impl FnMut(&mut Self)) {
        self.args.iter_mut().for_each(|arg| arg.rewrite(visit));
        visit(self);
    }

    pub fn mentions(&self, var: VarId) -> bool {
        self.any(&|expr| expr.op == Op::Var(var))
    }

    /// Whether it is a barrier or a warp function.
    pub fn meets(&self) -> bool {
        let is_collective = |name: &str| name.starts_with("sync_") || name.starts_with("warp_");
        match &self.op {
            Op::Library(name) => is_collective(name),
            Op::Helper(name) => is_collective(name),
            _ => false,
        }
    }

    /// Whether it can be evaluated twice, or not at all.
    pub fn is_pure(&self) -> bool {
        !self.any(&|expr| {
            use Op::*;
            expr.meets()
                || matches!(expr.op, Assign(_) | Step(..) | Call(_) | Atomic(_) | Macro(..))
        })
    }

    /// The variables that a place may be a part of.
    pub fn roots(&self) -> Vec<VarId> {
        match self.op {
            Op::Var(id) => vec![id],
            Op::Choose => self.args[1..].iter().flat_map(Self::roots).collect(),
            _ if self.is_part() || matches!(self.op, Op::Borrow(_)) => self.args[0].roots(),
            _ => Vec::new(),
        }
    }

    /// Whether it is a place within its first operand.
    pub fn is_part(&self) -> bool {
        matches!(self.op, Op::Index | Op::Field(_) | Op::Deref | Op::View | Op::Flat | Op::Vector)
    }

    /// The variables that this operation itself changes, once there are no pointers.
    pub fn written(&self) -> Vec<VarId> {
        match self.op {
            Op::Assign(_) | Op::Step(..) | Op::Borrow(true) => self.args[0].roots(),
            Op::Atomic(method) if method != "load" => self.args[0].roots(),
            _ => Vec::new(),
        }
    }

    /// The value of an integer that is made of constants, and of the places that `known` knows.
    pub fn value_with(
        &self,
        constants: &[Constant],
        known: &dyn Fn(&Self) -> Option<i128>,
    ) -> Option<i128> {
        let ty = self.ty.scalar().filter(|ty| !ty.is_float())?;
        let arg = |at: usize| self.args[at].value_with(constants, known);
        let value = match self.op {
            Op::Integer(value, _) => value,
            Op::SizeOf(_, bytes) => bytes.into(),
            Op::Var(_) | Op::Index | Op::Field(_) => known(self)?,
            Op::Constant(id) => constants[id].value.value(constants)?,
            Op::Cast if !ty.is_integer() => i128::from(arg(0)? != 0),
            Op::Cast => arg(0)?,
            Op::Negate => -arg(0)?,
            Op::Not if !ty.is_integer() => 1 - arg(0)?,
            Op::Not => !arg(0)?,
            Op::Select => arg(if arg(0)? != 0 { 1 } else { 2 })?,
            Op::Binary(op) => exact(op, arg(0)?, arg(1)?)?,
            _ => return None,
        };
        Some(ty.wrap(value))
    }

    pub fn value(&self, constants: &[Constant]) -> Option<i128> {
        self.value_with(constants, &|_| None)
    }
}

/// An operation on integers, before it wraps.
pub fn exact(op: Binary, a: i128, b: i128) -> Option<i128> {
    let count = || u32::try_from(b).ok().filter(|count| *count < 64);
    Some(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a.checked_div(b)?,
        Binary::Rem => a.checked_rem(b)?,
        Binary::Shl => a << count()?,
        Binary::Shr => a >> count()?,
        Binary::BitAnd | Binary::And => a & b,
        Binary::BitOr | Binary::Or => a | b,
        Binary::BitXor => a ^ b,
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
        Binary::Gt => (a > b).into(),
        Binary::Ge => (a >= b).into(),
    })
}
