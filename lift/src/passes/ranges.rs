//! The values that an integer may have.

use std::collections::HashMap;

use crate::tree::{Binary, Constant, Expr, Function, Header, Module, Op, Stmt, VarId};
use crate::types::Bounds;

pub type Range = (i128, i128);

pub struct Ranges<'a> {
    pub constants: &'a [Constant],
    /// Those of the variables that never change.
    pub variables: HashMap<VarId, Range>,
}

impl<'a> Ranges<'a> {
    /// Those of a finished function's counters, and of its variables that never change.
    pub fn within(function: &Function, module: &'a Module) -> Self {
        let mut ranges = Self { constants: &module.constants, variables: HashMap::new() };
        ranges.note(&function.body, function);
        ranges
    }

    fn note(&mut self, block: &[Stmt], function: &Function) {
        for stmt in block {
            if let Stmt::Do(Expr { op: Op::Let(id), args, .. }) = stmt
                && let [value] = &args[..]
                && !function.variables[*id].is_written
            {
                self.variables.insert(*id, self.of(value));
            }
            if let Stmt::Loop(repeated) = stmt
                && let Header::For(counter) = &repeated.header
            {
                let least = self.of(&counter.start).0;
                let greatest = self.of(&counter.end).1 - i128::from(!counter.is_inclusive);
                self.variables.insert(counter.var, (least, greatest.max(least)));
            }
            stmt.blocks().into_iter().for_each(|inner| self.note(inner, function));
        }
    }

    pub fn of(&self, value: &Expr) -> Range {
        let Some(ty) = value.ty.scalar().filter(|ty| !ty.is_float()) else {
            return (i128::MIN, i128::MAX);
        };
        self.before_wrapping(value).filter(|range| ty.holds(*range)).unwrap_or(ty.limits())
    }

    /// The range of the true result, which its type may not hold.
    pub fn before_wrapping(&self, value: &Expr) -> Option<Range> {
        let arg = |position: usize| self.of(&value.args[position]);
        Some(match value.op {
            Op::Integer(number, _) => (number, number),
            Op::Constant(_) | Op::SizeOf(..) => {
                value.value(self.constants).map(|number| (number, number))?
            }
            Op::Var(id) => *self.variables.get(&id)?,
            Op::Register("WARP_SIZE", _) => (32, 32),
            Op::Register("thread_idx" | "block_dim", _) => (0, 1 << 13),
            Op::Register("block_idx" | "grid_dim", _) => (0, i32::MAX.into()),
            Op::Library(ref name) if name == "lane_idx" => (0, 31),
            Op::Library(ref name) if name == "thread_rank" => (0, 1 << 13),
            Op::Cast if !value.args[0].ty.is_float() => arg(0),
            Op::Select => (arg(1).0.min(arg(2).0), arg(1).1.max(arg(2).1)),
            Op::Binary(op) if !op.compares() => {
                let (a, b) = (arg(0), arg(1));
                match op {
                    Binary::Add => (a.0 + b.0, a.1 + b.1),
                    Binary::Sub => (a.0 - b.1, a.1 - b.0),
                    Binary::BitAnd if a.0 < 0 && b.0 >= 0 => (0, b.1),
                    Binary::BitAnd if b.0 < 0 && a.0 >= 0 => (0, a.1),
                    Binary::Rem if a.0 < 0 && b.0 > 0 => (1 - b.1, b.1 - 1),
                    _ if a.0 < 0 || b.0 < 0 => return None,
                    Binary::Mul => (a.0.checked_mul(b.0)?, a.1.checked_mul(b.1)?),
                    Binary::Div | Binary::Shr => (0, a.1),
                    Binary::Rem => (0, a.1.min((b.1 - 1).max(0))),
                    Binary::BitAnd => (0, a.1.min(b.1)),
                    Binary::BitOr | Binary::BitXor if a.1.max(b.1) <= 1 => (0, 1),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}
