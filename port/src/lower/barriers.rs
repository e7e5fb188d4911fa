//! Threads that wait for one another at two different barriers.
//!
//! CUDA forbids that, yet NVIDIA's hardware lets them meet. Elsewhere one arm of a branch runs after
//! the other, which would give another answer, so the kernel checks that it does not happen.

use cuport_compiler::ir::{BinaryOp, Block, Effects, Expr, ExprKind, Scalar, Stmt};

use super::function::Builder;
use crate::Flavor;
use crate::flow::Indexed;
use crate::llvm::Op;

const MESSAGE: &str = "the threads of a block reach different `__syncthreads()`, which only NVIDIA's \
    GPUs allow; move the barrier out of the branches";

impl Builder<'_, '_> {
    /// Adds the check to the branches that follow from a thread's own index.
    pub fn guard_barriers(&mut self) {
        let mut body = std::mem::take(&mut self.function.body);
        let indexed = Indexed::of(&body);
        self.guard(&mut body, &indexed);
        self.function.body = body;
    }

    /// Whether a jump is a `return` that the checker must know for one: a thread may return before a
    /// barrier, and may not pass it by. clang has the last branch of a function end in the same jump.
    pub fn is_early_return(&self, from: usize, to: usize) -> bool {
        let blocks = &self.source.blocks;
        let is_end = matches!(&blocks[to].instructions[..], [it] if matches!(it.op, Op::Return) && it.args.is_empty());
        if self.lowerer.flavor != Flavor::Checked || !is_end {
            return false;
        }
        let ends_arm =
            from + 1 == to || blocks.get(from + 1).is_some_and(|it| it.name.starts_with("if.else"));
        let is_written = || {
            let place = self.place.as_ref()?;
            let [line, column] =
                ["line", "column"].map(|key| (place.number(key)? as usize).checked_sub(1));
            let text = std::fs::read(place.file()?).ok()?;
            Some(
                text.split(|&byte| byte == b'\n')
                    .nth(line?)?
                    .get(column?..)?
                    .starts_with(b"return"),
            )
        };
        !ends_arm || blocks[to].name == "return" || is_written() == Some(true)
    }

    fn guard(&mut self, block: &mut Block, indexed: &Indexed) {
        let waits =
            |this: &Self, block: &[Stmt]| Effects::of(block, &this.lowerer.effects).barriers;
        let mut rest = std::mem::take(block).into_iter();
        while let Some(mut stmt) = rest.next() {
            if let Stmt::If(condition, yes, no) = &mut stmt
                && indexed.holds(condition)
                && waits(self, yes)
                && (waits(self, no)
                    || yes.last().is_some_and(Stmt::diverges) && waits(self, rest.as_slice()))
            {
                let mut declare = |name: &str, value: Expr| {
                    let (id, variable) = self.function.add_local(name, value.ty.clone());
                    block.push(Stmt::Let(id, Some(value)));
                    variable
                };
                let count =
                    |vote: Expr| Expr::new(ExprKind::BlockCount(Box::new(vote)), Scalar::U32);
                *condition = declare("is_taken", condition.clone());
                let takers = declare("takers", count(condition.clone()));
                let others = declare("others", count(condition.clone().negated()));
                let agree = takers.with(BinaryOp::Eq, 0).or(others.with(BinaryOp::Eq, 0));
                block.push(self.check(agree, MESSAGE));
            }
            stmt.blocks_mut().into_iter().for_each(|inner| self.guard(inner, indexed));
            block.push(stmt);
        }
    }
}
