//! The rules of a board that can be checked before a launch. The emulator lets most violations pass.

use std::collections::BTreeMap;

use super::{Finding, MAX_SHARED_BYTES, any_expr, kernel_effects};
use crate::error::{CompileError, Result};
use crate::ir::{
    Channel, ChannelId, ExprKind, Form, Landmark, Module, Span, Stmt, walk, walk_exprs,
};
use crate::{ChannelNames, Dialect, MAX_BLOCK_THREADS, Options};

/// Where the first such operation is, if the module still has one.
pub(super) fn place_of(module: &Module, landmark: Landmark) -> Option<&Span> {
    let noted = module.landmarks.iter().find(|(known, _)| *known == landmark);
    any_expr(module, |expr| expr.landmarks().any(|own| own == landmark))
        .then(|| noted.map_or(&module.kernel().span, |(_, span)| span))
}

/// The rules of a kernel's form, which hold on every device.
pub(crate) fn check_form(module: &Module) -> Result<()> {
    let (kernel, hardware) = (module.kernel(), module.hardware);
    let has_threads = kernel_effects(module).is_collective()
        || any_expr(module, |expr| matches!(expr.kind, ExprKind::Builtin(_)));
    let is_autorun = hardware.form == Form::Autorun;
    let threads = hardware.block.map(|block| block.into_iter().fold(1, u64::saturating_mul));
    let cause = if hardware.form.is_single() && has_threads {
        "has one work-item, so it has no indices, barriers or warps; loop over the data instead"
    } else if !hardware.form.is_single() && !module.channels.is_empty() {
        "uses a channel, whose items need one order; make it `#[kernel(single)]`"
    } else if is_autorun && !kernel.params.is_empty() {
        "starts by itself, so it has no parameters; send them through a channel"
    } else if is_autorun && module.channels.iter().all(|channel| channel.is_written) {
        "starts by itself and reads no channel, so nothing would end it; make it `#[kernel(single)]`"
    } else if hardware.form.is_single() && threads.is_some() {
        "has one work-item, so it has no block; leave `block` out"
    } else if threads.is_some_and(|threads| !(1..=MAX_BLOCK_THREADS).contains(&threads)) {
        "states a block that no launch can have; give it 1 to 1024 threads"
    } else {
        return Ok(());
    };
    Err(CompileError::new(&kernel.span, format!("`{}` {cause}", kernel.name)))
}

pub(super) fn check_attributes(module: &Module, found: &mut Vec<Finding>) {
    found.extend(check_form(module).err().map(Finding::from));
    let (kernel, hardware) = (module.kernel(), module.hardware);
    let mut refuse = |cause: String, remedy: &str| {
        found.push(Finding::new(&kernel.span, format!("`{}` {cause}", kernel.name), remedy));
    };
    if hardware.form != Form::Grid && hardware.simd.or(hardware.compute_units).is_some() {
        let cause = "has one work-item, which SIMD lanes and compute units cannot share";
        return refuse(cause.to_owned(), "unroll a loop instead");
    }
    match (hardware.simd, hardware.block) {
        (Some(lanes), _) if ![1, 2, 4, 8, 16].contains(&lanes) => {
            refuse(format!("asks for {lanes} SIMD lanes"), "a board has 1, 2, 4, 8 or 16");
        }
        (Some(_), None) => {
            let remedy = "state one with `block` or `--block`";
            refuse("asks for SIMD lanes, which need a fixed block".to_owned(), remedy);
        }
        (Some(lanes), Some([x, ..])) if x % lanes != 0 => refuse(
            format!("asks for {lanes} SIMD lanes, which do not divide its {x} threads along x"),
            "take fewer lanes, or another block",
        ),
        _ => {}
    }
    if hardware.compute_units == Some(0) {
        refuse("asks for no compute units".to_owned(), "give it at least one");
    }
    if let Some(bytes) = hardware.shared_bytes.filter(|&bytes| bytes > MAX_SHARED_BYTES) {
        let cause = format!(
            "asks for {bytes} bytes of dynamic shared memory, and a board allows {MAX_SHARED_BYTES}"
        );
        refuse(cause, "declare an array of a fixed size");
    }
}

/// The rules for a module that the passes are done with.
pub(super) fn check_operations(
    module: &Module,
    dialect: Dialect,
    options: Options,
    found: &mut Vec<Finding>,
) {
    let (name, span) = (&module.kernel().name, &module.kernel().span);
    if let Some(span) = place_of(module, Landmark::Atomic64) {
        let cause =
            format!("`{name}` uses 64-bit atomics, and an FPGA lacks `cl_khr_int64_base_atomics`");
        found.push(Finding::new(span, cause, "use 32-bit ones, or make the kernel serial"));
    }
    if module.hardware.form == Form::Autorun {
        let mut first = None;
        for function in &module.functions {
            walk(&function.body, &mut |stmt| {
                if let Stmt::Fail(Some(site), _) | Stmt::Print(site, _) = stmt {
                    first.get_or_insert(&module.sites[site.0].span);
                }
            });
        }
        let cause =
            format!("`{name}` starts by itself, so it cannot print or report a failed check");
        let remedy = "keep indices and divisors plainly in range, or make it `#[kernel(single)]`";
        found.extend(first.map(|span| Finding::new(span, cause, remedy)));
    }
    for (at, channel) in module.channels.iter().enumerate() {
        let mut uses = 0;
        walk_exprs(&module.kernel().body, &mut |expr| {
            uses += usize::from(
                matches!(expr.kind, ExprKind::Channel(_, id, _) if id == ChannelId(at)),
            );
        });
        if dialect.fpga() == Some(ChannelNames::Altera) && uses > 1 {
            let cause = format!(
                "`{name}` uses the channel `{}` in {uses} places, and Altera's compiler allows one",
                channel.name
            );
            let remedy = match options.checked {
                true => {
                    "a checked kernel also closes its channels, so make the bundle `--unchecked`"
                }
                false => "join them into one",
            };
            found.push(Finding::new(span, cause, remedy));
        }
    }
}

/// A channel, and the positions of the kernels at its ends.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    /// As its writer has it.
    pub channel: &'a Channel,
    /// The kernel that writes it.
    pub writer: usize,
    /// The kernel that reads it.
    pub reader: usize,
}

/// The channels among some kernels that have one writer and one reader, and a violation of some
/// kernel for each other end.
pub fn links<'a>(kernels: &[&'a Module]) -> (Vec<Link<'a>>, Vec<(usize, Finding)>) {
    let mut ends = BTreeMap::<&str, [Vec<(usize, &Channel)>; 2]>::new();
    for (at, kernel) in kernels.iter().enumerate() {
        for channel in &kernel.channels {
            ends.entry(&channel.key).or_default()[usize::from(channel.is_written)]
                .push((at, channel));
        }
    }
    let (mut links, mut found) = (Vec::new(), Vec::new());
    for [readers, writers] in ends.values() {
        if let ([(reader, _)], &[(writer, channel)]) = (&readers[..], &writers[..]) {
            links.push(Link { channel, writer, reader: *reader });
        }
        for (own, others, verbs) in
            [(readers, writers, ["reads", "writes"]), (writers, readers, ["writes", "reads"])]
        {
            for &(at, channel) in own {
                let but = match own[0].0 {
                    first if first != at => format!("as `{}` does", kernels[first].kernel().name),
                    _ if others.is_empty() => format!("which no kernel {}", verbs[1]),
                    _ => continue,
                };
                let name = &kernels[at].kernel().name;
                let cause = format!("`{name}` {} the channel `{}`, {but}", verbs[0], channel.name);
                let span = &kernels[at].sites[channel.exceeded.0].span;
                found.push((
                    at,
                    Finding::new(span, cause, "a channel has one writer and one reader"),
                ));
            }
        }
    }
    (links, found)
}
