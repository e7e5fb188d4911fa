//! Turns a kernel for a grid of threads into loops that one work-item runs, which an FPGA pipelines.
//!
//! It follows [`predicate`](super::predicate), so the threads of a block agree on every branch and
//! jump around a barrier. `split` makes a loop over the threads of each stretch between barriers,
//! `carry` keeps their variables from one such loop to the next, and `stride` first makes
//! grid-stride loops go through their elements in order.

mod atomics;
mod carry;
mod indices;
mod split;
pub(crate) mod stride;
mod warps;

pub(crate) use atomics::make_plain;
pub(crate) use indices::flatten;

use super::expand;
use crate::MAX_BLOCK_THREADS;
use crate::ir::{
    Effects, ExprKind, Form, Function, Label, Module, Stmt, Usage, rewrite, walk_exprs_mut,
};
use crate::valid::MAX_SERIAL_PRIVATE_BYTES;
use indices::Indices;

/// The module in that form, or why it cannot have it.
pub(crate) fn apply(module: &Module) -> Result<Module, String> {
    let mut module = module.clone();
    expand::apply(&mut module, Effects::is_collective).map_err(|error| error.message)?;
    make_plain(&mut module);
    indices::pass_down(&mut module);

    let (hardware, last) = (module.hardware, module.functions.len() - 1);
    let kernel = &mut module.functions[last];
    copy_changed_parameters(kernel);
    let mut indices = Indices::new(kernel, hardware.block);
    if !stride::fold(kernel, &mut indices) {
        let end = indices.label("block");
        rewrite(&mut kernel.body, &mut |stmt, out| match stmt {
            Stmt::Return(_) | Stmt::Abandon => out.push(Stmt::Break(end.clone())),
            _ => out.push(stmt),
        });
        stride::interchange(kernel, &mut indices);
        let threads = hardware.block.map(|block| block.iter().product());
        let threads = threads.or(hardware.max_threads).unwrap_or(MAX_BLOCK_THREADS);
        let arrays = warps::lower(kernel, threads);
        let parts = split::apply(kernel, &mut indices);
        let body = carry::apply(kernel, &mut indices, parts, threads, &end);
        kernel.body = [arrays, indices.over_blocks(body, &end)].concat();
    }
    let bytes = kernel.locals.iter().map(|local| local.ty.size()).fold(0, u64::saturating_add);
    if bytes > MAX_SERIAL_PRIVATE_BYTES {
        return Err(format!(
            "its threads keep {bytes} bytes across barriers, and the limit is \
             {MAX_SERIAL_PRIVATE_BYTES}"
        ));
    }
    module.functions.iter_mut().for_each(|function| indices.substitute(&mut function.body));
    module.hardware.form = Form::Serial;
    Ok(module)
}

/// Each thread must start from the value that was passed.
fn copy_changed_parameters(kernel: &mut Function) {
    let usage = Usage::of(kernel);
    for id in kernel.params.clone().into_iter().filter(|id| !usage[id.0].is_fixed()) {
        let local = kernel.locals[id.0].clone();
        let (copy, _) = kernel.add_local(&local.name, local.ty);
        walk_exprs_mut(&mut kernel.body, &mut |expr| {
            if expr.as_local() == Some(id) {
                expr.kind = ExprKind::Local(copy);
            }
        });
        kernel.body.insert(0, Stmt::Let(copy, Some(kernel.local(id))));
    }
}

/// The jumps that lead out of some statements, once each.
fn exits(block: &[Stmt]) -> Vec<Stmt> {
    let (mut inner, mut found) = (Vec::<&Label>::new(), Vec::new());
    crate::ir::walk(block, &mut |stmt| match stmt {
        Stmt::Break(to) | Stmt::Continue(to) if !inner.contains(&to) && !found.contains(stmt) => {
            found.push(stmt.clone());
        }
        _ => inner.extend(stmt.label()),
    });
    found
}
