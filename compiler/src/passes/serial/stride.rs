//! Grid-stride loops, in which each thread takes every so-manyth element.

use std::collections::{HashMap, HashSet};

use super::indices::Indices;
use crate::ir::BinaryOp::{Add, Le, Lt, Mul};
use crate::ir::{
    Builtin, Counter, Effects, Expr, ExprKind, Function, LocalId, Loop, Math, Scalar, Stmt, Usage,
    rewrite, walk, walk_exprs,
};
use crate::passes::tidy;
use crate::passes::uniformity::is_harmless;

/// The values of a function's variables that never change.
pub(crate) struct Values<'a>(HashMap<LocalId, &'a Expr>);

impl<'a> Values<'a> {
    pub fn of(function: &'a Function) -> Self {
        let (usage, mut values) = (Usage::of(function), HashMap::new());
        walk(&function.body, &mut |stmt| {
            if let Stmt::Let(id, Some(value)) = stmt {
                values.extend(usage[id.0].is_fixed().then_some((*id, value)));
            }
        });
        Self(values)
    }

    /// Looks through variables, and through conversions that keep an index whole.
    fn bare<'b>(&'b self, mut expr: &'b Expr) -> &'b Expr {
        loop {
            expr = match &expr.kind {
                ExprKind::Local(id) if self.0.contains_key(id) => self.0[id],
                ExprKind::Convert(_, inner)
                    if expr.scalar().is_integer() && expr.ty.size() >= 4 =>
                {
                    inner
                }
                _ => return expr,
            };
        }
    }

    fn is(&self, expr: &Expr, builtin: Builtin) -> bool {
        match self.bare(expr).kind {
            ExprKind::Builtin(Builtin::PassedBlockDim(axis)) => builtin == Builtin::BlockDim(axis),
            ExprKind::Builtin(own) => own == builtin,
            _ => false,
        }
    }

    /// Whether it is `blockDim.x` times this.
    fn is_threads_of(&self, expr: &Expr, blocks: Builtin) -> bool {
        let ExprKind::Binary(Mul, _, a, b) = &self.bare(expr).kind else { return false };
        // In a kernel that is serial already, the block's size may have become a constant.
        let matches = |a, b| {
            self.is(a, blocks) && self.is(b, Builtin::BlockDim(0))
                || blocks == Builtin::GridDim(0) && self.is(a, Builtin::PassedGridDim(0))
        };
        matches(a, b) || matches(b, a)
    }

    fn is_global_index(&self, expr: &Expr) -> bool {
        let matches =
            |a, b| self.is_threads_of(a, Builtin::BlockIdx(0)) && self.is(b, Builtin::ThreadIdx(0));
        match &self.bare(expr).kind {
            ExprKind::Binary(Add, _, a, b) => matches(a, b) || matches(b, a),
            _ => self.is(expr, Builtin::GlobalIdx(0)),
        }
    }

    /// Whether all threads of the grid get one value, which reads no memory.
    fn is_common(expr: &Expr, fixed: &HashSet<LocalId>) -> bool {
        let differs = |node: &Expr| match node.kind {
            ExprKind::Local(id) => !fixed.contains(&id),
            ExprKind::Builtin(builtin) => {
                !matches!(builtin, Builtin::BlockDim(_) | Builtin::GridDim(_))
            }
            _ => false,
        };
        is_harmless(expr) && !expr.any(&differs)
    }

    /// The variable that each round of a loop advances by the grid's threads along x.
    pub fn strided(&self, repeated: &Loop) -> Option<LocalId> {
        let (id, next) = match (&repeated.counter, repeated.body.last()) {
            (Some(counter), _) => (counter.local, &counter.next),
            (None, Some(Stmt::Assign(place, next))) => (place.as_local()?, next),
            _ => return None,
        };
        let next = self.bare(next);
        let (ExprKind::Binary(Add, ..) | ExprKind::Math(Math::SaturatingAdd, _)) = next.kind else {
            return None;
        };
        let matches = |a: &Expr, b: &Expr| {
            self.bare(a).as_local() == Some(id) && self.is_threads_of(b, Builtin::GridDim(0))
        };
        let [a, b] = next.operands()[..] else { return None };
        (matches(a, b) || matches(b, a)).then_some(id)
    }
}

/// Makes one counted loop of a kernel that is a grid-stride loop and nothing else. It runs once for
/// each row of threads along x, as every row goes through all the elements.
pub(super) fn fold(kernel: &mut Function, indices: &mut Indices) -> bool {
    let Some((mut body, counted)) = counted(kernel) else { return false };
    let rows = [Builtin::BlockDim, Builtin::GridDim].into_iter();
    let rows = rows.flat_map(|size| [size(1), size(2)]).map(Expr::builtin);
    let rows = rows.reduce(|a, b| a.binary(Mul, b)).unwrap_or(Expr::number(Scalar::Usize, 1));
    let (_, row) = kernel.add_local("row", Scalar::Usize.into());
    body.extend(indices.repeat(&row, rows, None, vec![Stmt::Loop(Box::new(counted))]));
    kernel.body = body;
    true
}

/// Turns each grid-stride loop that all threads reach inside out: the block steps through the
/// elements, and in each step its threads take consecutive ones.
pub(super) fn interchange(kernel: &mut Function, indices: &mut Indices) {
    let (values, mut common) = (Values::of(kernel), HashSet::from_iter(kernel.params.clone()));
    let mut found = Vec::new();
    for (at, stmt) in kernel.body.iter().enumerate() {
        match stmt {
            _ if !super::exits(std::slice::from_ref(stmt)).is_empty() => break,
            Stmt::Let(id, Some(value))
                if values.0.contains_key(id) && Values::is_common(value, &common) =>
            {
                common.insert(*id);
            }
            Stmt::Loop(repeated) => {
                let Loop { counter: Some(counter), condition: Some(condition), .. } = &**repeated
                else {
                    continue;
                };
                common.insert(counter.local);
                let is_plain = values.strided(repeated).is_some()
                    && values.is_global_index(&counter.start)
                    && matches!(&condition.kind, ExprKind::Binary(Lt | Le, _, index, end)
                        if values.bare(index).as_local() == Some(counter.local)
                            && !end.any(&|node| node.as_local() == Some(counter.local)))
                    && [condition, &counter.next]
                        .into_iter()
                        .all(|it| Values::is_common(it, &common))
                    && !Effects::of(&repeated.body, &[]).is_collective()
                    && !stmt.any(&|inner| *inner == Stmt::Break(repeated.label.clone()));
                found.extend(is_plain.then_some(at));
            }
            _ => {}
        }
    }
    for at in found {
        let Stmt::Loop(mut repeated) = kernel.body[at].clone() else { continue };
        let (Some(mut counter), Some(condition)) = (repeated.counter, repeated.condition) else {
            continue;
        };
        let (index, ty) = (counter.local, counter.start.scalar());
        let (local, first) = kernel.add_local("first", ty.into());
        let [block, size, thread] = [Builtin::BlockIdx, Builtin::BlockDim, Builtin::ThreadIdx]
            .map(|builtin| Expr::builtin(builtin(0)).convert(ty));
        let mut goes_on = condition.clone();
        for expr in [&mut goes_on, &mut counter.next] {
            expr.walk_mut(&mut |node| {
                if node.as_local() == Some(index) {
                    *node = first.clone();
                }
            });
        }
        let (end, next) = (indices.label("element"), Stmt::Continue(repeated.label.clone()));
        rewrite(&mut repeated.body, &mut |stmt, out| {
            out.push(if stmt == next { Stmt::Break(end.clone()) } else { stmt })
        });
        let body = vec![
            Stmt::Let(index, Some(first.binary(Add, thread))),
            Stmt::when(condition, tidy::labelled(end, repeated.body)),
            Stmt::BARRIER,
        ];
        let counter = Counter { local, start: block.binary(Mul, size), next: counter.next };
        kernel.body[at] =
            Stmt::Loop(Box::new(Loop::new(repeated.label, Some(counter), Some(goes_on), body)));
    }
}

/// What all threads do alike before the loop, and the loop over every element.
fn counted(kernel: &Function) -> Option<(Vec<Stmt>, Loop)> {
    let whole = kernel.body.strip_suffix(&[Stmt::Return(None)]).unwrap_or(&kernel.body);
    let (Stmt::Loop(repeated), before) = whole.split_last()? else { return None };
    let (values, usage, mut repeated) =
        (Values::of(kernel), Usage::of(kernel), Loop::clone(repeated));
    let local = values.strided(&repeated)?;
    let mut start = repeated.counter.take().map(|counter| counter.start);
    let is_while = start.is_none();
    if is_while {
        repeated.body.pop();
    }

    let (mut kept, mut own) = (Vec::new(), HashSet::new());
    let is_own = |node: &Expr, own: &HashSet<LocalId>| match node.kind {
        ExprKind::Local(id) => own.contains(&id),
        ExprKind::Builtin(builtin) => builtin.is_index(),
        _ => false,
    };
    for stmt in before {
        let differs = stmt.exprs().into_iter().any(|it| it.any(&|node| is_own(node, &own)));
        match stmt {
            Stmt::Let(id, Some(value)) if *id == local => start = Some(value.clone()),
            Stmt::Let(id, Some(value)) if usage[id.0].is_fixed() && is_harmless(value) => {
                if value.any(&|node| node.as_local() == Some(local)) || differs {
                    own.insert(*id);
                } else {
                    kept.push(stmt.clone());
                }
            }
            _ => return None,
        }
    }
    let condition = repeated.condition.as_ref()?;
    let ExprKind::Binary(Lt | Le, _, index, end) = &condition.kind else { return None };
    let mut is_simple = values.is_global_index(&start?)
        && values.bare(index).as_local() == Some(local)
        && is_harmless(end)
        && !end.any(&|node| node.as_local() == Some(local) || is_own(node, &own))
        && !usage[local.0].address_taken
        && !Effects::of(&repeated.body, &[]).is_collective();
    walk_exprs(&repeated.body, &mut |node| is_simple &= !is_own(node, &own));
    walk(&repeated.body, &mut |stmt| {
        is_simple &= match stmt {
            Stmt::Assign(place, _) => place.root() != Some(local),
            Stmt::Break(label) => *label != repeated.label,
            Stmt::Continue(label) => *label != repeated.label || !is_while,
            _ => !matches!(stmt, Stmt::Return(_)),
        }
    });
    let index = kernel.local(local);
    let start = Expr::number(index.scalar(), 0);
    repeated.counter = Some(Counter { local, start, next: index.with(Add, 1) });
    is_simple.then_some((kept, repeated))
}
