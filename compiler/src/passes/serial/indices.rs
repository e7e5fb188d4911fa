//! A thread's indices, where the device does not provide them in their usual shape.

use crate::ir::BinaryOp::{Add, Div, Lt, Mul, Rem};
use crate::ir::{
    Block, Builtin, Counter, Expr, ExprKind, Function, Label, Loop, Module, Scalar, Stmt, Type,
    rewrite, walk_exprs_mut,
};

fn global_idx(axis: usize, block: Expr, thread: Expr, size: impl Fn(usize) -> Expr) -> Expr {
    block.binary(Mul, size(axis)).binary(Add, thread)
}

fn passed_block_dim(axis: usize) -> Expr {
    Expr::builtin(Builtin::PassedBlockDim(axis))
}

/// Makes a module fit to be launched with each block along x alone, so that one limit on that axis
/// serves blocks of every shape.
pub(crate) fn flatten(module: &mut Module) {
    let thread = |axis: usize| {
        let size = |axis| passed_block_dim(axis).convert(Scalar::U32);
        let rank = Expr::builtin(Builtin::ThreadRank).convert(Scalar::U32);
        let row = (0..axis).fold(rank, |rank, below| rank.binary(Div, size(below)));
        (if axis < 2 { row.binary(Rem, size(axis)) } else { row }).convert(Scalar::Usize)
    };
    for function in &mut module.functions {
        replace(&mut function.body, |builtin| match builtin {
            Builtin::BlockDim(axis) => Some(passed_block_dim(axis)),
            Builtin::ThreadIdx(axis) => Some(thread(axis)),
            Builtin::GlobalIdx(axis) => {
                let block = Expr::builtin(Builtin::BlockIdx(axis));
                Some(global_idx(axis, block, thread(axis), passed_block_dim))
            }
            _ => None,
        });
    }
}

fn replace(body: &mut Block, mut value_of: impl FnMut(Builtin) -> Option<Expr>) {
    walk_exprs_mut(body, &mut |expr| match &expr.kind {
        ExprKind::Builtin(builtin) => value_of(*builtin).into_iter().for_each(|it| *expr = it),
        // An index of 32 bits need not be widened on its way to another integer.
        ExprKind::Convert(_, wide)
            if expr.scalar().is_integer() && wide.scalar() == Scalar::Usize =>
        {
            if let ExprKind::Convert(_, index) = &wide.kind
                && index.scalar() == Scalar::U32
            {
                *expr = index.clone().convert(expr.scalar());
            } else if wide.as_integer().is_some() {
                *expr = wide.clone().convert(expr.scalar());
            }
        }
        _ => {}
    });
}

/// Has each helper take the indices that it reads as parameters, so that only the kernel reads any.
pub(super) fn pass_down(module: &mut Module) {
    let (last, mut taken) = (module.functions.len() - 1, Vec::<Vec<Builtin>>::new());
    for (at, function) in module.functions.iter_mut().enumerate() {
        let mut body = std::mem::take(&mut function.body);
        walk_exprs_mut(&mut body, &mut |expr| {
            if let ExprKind::Call(id, args) = &mut expr.kind {
                args.extend(taken[id.0].iter().copied().map(Expr::builtin));
            }
        });
        let (first, mut own) = (function.params.len(), Vec::new());
        replace(&mut body, |builtin| {
            let name = match builtin {
                _ if at == last => return None,
                Builtin::ThreadIdx(axis) => format!("thread_{}", Type::LANES[axis]),
                Builtin::BlockIdx(axis) => format!("block_{}", Type::LANES[axis]),
                Builtin::GlobalIdx(axis) => format!("global_{}", Type::LANES[axis]),
                Builtin::ThreadRank => "thread".to_owned(),
                _ => return None,
            };
            let position = own.iter().position(|&known| known == builtin).unwrap_or_else(|| {
                let (id, _) = function.add_local(&name, Scalar::Usize.into());
                function.params.push(id);
                own.push(builtin);
                own.len() - 1
            });
            Some(function.local(function.params[first + position]))
        });
        function.body = body;
        taken.push(own);
    }
}

/// The counters that stand for the indices, and the loops that they count.
pub(super) struct Indices {
    blocks: [Expr; 3],
    /// A constant along an axis that has one thread, unless that is x.
    threads: [Expr; 3],
    block: Option<[u64; 3]>,
    labels: usize,
}

impl Indices {
    pub fn new(kernel: &mut Function, block: Option<[u64; 3]>) -> Self {
        let mut counter = |stem: &str, axis: usize| {
            kernel.add_local(&format!("{stem}_{}", Type::LANES[axis]), Scalar::U32.into()).1
        };
        let blocks = [0, 1, 2].map(|axis| counter("block", axis));
        let threads = [0, 1, 2].map(|axis| match block {
            Some(block) if axis > 0 && block[axis] == 1 => Expr::number(Scalar::U32, 0),
            _ => counter("thread", axis),
        });
        Self { blocks, threads, block, labels: kernel.unused_label() }
    }

    pub fn label(&mut self, name: &str) -> Label {
        self.labels += 1;
        Label { id: self.labels - 1, name: name.to_owned() }
    }

    fn block_dim(&self, axis: usize) -> Expr {
        self.block.map_or(passed_block_dim(axis), |block| Expr::literal(Scalar::Usize, block[axis]))
    }

    /// The thread's position in its block, as a `U32`.
    pub fn rank(&self) -> Expr {
        let along = |above: Option<Expr>, axis: usize| {
            let (own, size) =
                (self.threads[axis].clone(), self.block_dim(axis).convert(Scalar::U32));
            match above {
                Some(above) => Some(above.binary(Mul, size).binary(Add, own)),
                None => own.as_local().map(|_| own),
            }
        };
        [2, 1, 0].into_iter().fold(None, along).unwrap_or(Expr::number(Scalar::U32, 0))
    }

    /// `for counter in 0..end`.
    pub fn repeat(
        &mut self,
        counter: &Expr,
        end: Expr,
        label: Option<&Label>,
        body: Block,
    ) -> Block {
        let Some(local) = counter.as_local() else { return body };
        let (ty, next) = (counter.scalar(), counter.clone().with(Add, 1));
        let condition = counter.clone().binary(Lt, end.convert(ty));
        let label = label.cloned().unwrap_or_else(|| self.label("loop"));
        let counter = Counter { local, start: Expr::number(ty, 0), next };
        vec![Stmt::Loop(Box::new(Loop::new(label, Some(counter), Some(condition), body)))]
    }

    /// Runs statements for each thread of the block. `next` is the label of the innermost loop.
    pub fn over_threads(&mut self, body: Block, next: &Label) -> Block {
        (0..3).fold(body, |body, axis| {
            let (counter, end) = (self.threads[axis].clone(), self.block_dim(axis));
            self.repeat(&counter, end, (axis == 0).then_some(next), body)
        })
    }

    /// Runs statements for each block. A jump to `end` goes on with the next.
    pub fn over_blocks(&mut self, mut body: Block, end: &Label) -> Block {
        rewrite(&mut body, &mut |stmt, out| match stmt {
            Stmt::Break(label) if label == *end => out.push(Stmt::Continue(label)),
            _ => out.push(stmt),
        });
        (0..3).fold(body, |body, axis| {
            let (counter, blocks) =
                (self.blocks[axis].clone(), Expr::builtin(Builtin::GridDim(axis)));
            self.repeat(&counter, blocks, (axis == 0).then_some(end), body)
        })
    }

    /// Puts the counters and the kernel's arguments in the place of what the device would provide.
    pub fn substitute(&self, body: &mut Block) {
        let wide = |index: &Expr| index.clone().convert(Scalar::Usize);
        replace(body, |builtin| {
            Some(match builtin {
                Builtin::ThreadIdx(axis) => wide(&self.threads[axis]),
                Builtin::BlockIdx(axis) => wide(&self.blocks[axis]),
                // A grid on an FPGA has fewer than 2³² threads along each axis.
                Builtin::GlobalIdx(axis) => {
                    let (block, thread) = (self.blocks[axis].clone(), self.threads[axis].clone());
                    let size = |axis| self.block_dim(axis).convert(Scalar::U32);
                    wide(&global_idx(axis, block, thread, size))
                }
                Builtin::ThreadRank => wide(&self.rank()),
                Builtin::BlockDim(axis) => self.block_dim(axis),
                Builtin::GridDim(axis) => Expr::builtin(Builtin::PassedGridDim(axis)),
                _ => return None,
            })
        });
    }
}
