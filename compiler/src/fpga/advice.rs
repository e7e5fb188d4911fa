//! Patterns that a board runs, but slowly or with much hardware.

use std::collections::HashSet;

use super::Finding;
use super::rules::place_of;
use crate::Options;
use crate::ir::{
    BinaryOp, Expr, ExprKind, Form, Function, Hardware, Landmark, LocalId, Loop, Math, Module,
    Space, Stmt, Unroll, walk,
};
use crate::passes::serial::stride::Values;

const COSTS: [(Landmark, &str, &str); 3] = [
    (
        Landmark::Atomic,
        "an atomic stalls the pipeline, and takes much hardware",
        "make the kernel serial, which needs none, or let each block write a result of its own",
    ),
    (
        Landmark::Double,
        "arithmetic in double precision takes several times the hardware",
        "use single precision where it is enough; in CUDA, write constants as `0.5f`",
    ),
    (
        Landmark::Warp,
        "a warp function is emulated with local memory and barriers",
        "make the kernel serial, or combine the values in a plain loop",
    ),
];

pub(super) fn stays_a_grid(module: &Module, cause: &str) -> Finding {
    let cause = format!("the kernel cannot be made serial, as {cause}");
    Finding::new(&module.kernel().span, cause, "state a small block, or split the kernel")
}

/// `stated` is what was known of the hardware before the passes settled it.
pub(super) fn give(module: &Module, stated: Hardware, options: Options, found: &mut Vec<Finding>) {
    let (kernel, settled) = (module.kernel(), module.hardware);
    let mut say =
        |cause: String, remedy: &str| found.push(Finding::new(&kernel.span, cause, remedy));
    if let Some(most) = settled.max_threads.filter(|_| stated.max_threads.is_none()) {
        say(
            format!("its block is not known, so its hardware is for {most} threads"),
            "state it with `block` or `--block`",
        );
    }
    if let Some(bytes) = settled.shared_bytes.filter(|_| stated.shared_bytes.is_none()) {
        say(
            format!("the size of its dynamic shared memory is not known, so it gets {bytes} bytes"),
            "state it with `shared_bytes` or `--shared-bytes`",
        );
    }
    let is_global = |id: &&LocalId| {
        kernel.locals[id.0].ty.as_pointer().is_some_and(|it| it.space == Space::Global)
    };
    if options.aliased && kernel.params.iter().filter(is_global).count() > 1 {
        say(
            "its pointers may overlap, so each load waits for the stores before it".to_owned(),
            "if they never do, mark them `__restrict__` or pass `--restrict`",
        );
    }
    if settled.form == Form::Autorun && !options.checked {
        say(
            "without checks it is not told when a pipeline ends, so its variables last into the next"
                .to_owned(),
            "keep no state from one item to the next, or bundle it with checks",
        );
    }
    for (landmark, cause, remedy) in COSTS {
        found.extend(place_of(module, landmark).map(|span| Finding::new(span, cause, remedy)));
    }
    module.functions.iter().for_each(|function| loops(function, found));
    found.sort_by_key(|finding| (finding.span.file.clone(), finding.span.line));
    found.dedup();
}

fn loops(function: &Function, found: &mut Vec<Finding>) {
    let values = Values::of(function);
    walk(&function.body, &mut |stmt| {
        let Stmt::Loop(repeated) = stmt else { return };
        let Some(span) = &repeated.span else { return };
        if values.strided(repeated).is_some() {
            found.push(Finding::new(
                span,
                "a grid-stride loop scatters its accesses, and pipelines badly",
                "make the kernel serial, which takes the elements in order if all threads reach the loop and none jumps out",
            ));
        }
        if repeated.unroll != Some(Unroll::Full) && carries_float_sum(repeated) {
            found.push(Finding::new(
                span,
                "each round of this loop waits several cycles for the float sum of the one before",
                "keep partial sums in a shift register, and add those up after the loop",
            ));
        }
    });
}

/// Whether the loop itself, and no loop in it, adds to one float in every round.
fn carries_float_sum(repeated: &Loop) -> bool {
    let mut changing: HashSet<LocalId> = repeated.counter.iter().map(|it| it.local).collect();
    walk(&repeated.body, &mut |stmt| {
        if let Stmt::Let(id, _) = stmt {
            changing.insert(*id);
        }
    });
    fn any(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
        let inside = |stmt: &Stmt| stmt.blocks().into_iter().any(|inner| any(inner, test));
        block.iter().any(|stmt| test(stmt) || !matches!(stmt, Stmt::Loop(_)) && inside(stmt))
    }
    any(&repeated.body, &|stmt| {
        let Stmt::Assign(place, value) = stmt else { return false };
        let moves = |node: &Expr| node.as_local().is_some_and(|id| changing.contains(&id));
        let adds = matches!(
            value.kind,
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) | ExprKind::Math(Math::MulAdd, _)
        );
        adds && place.scalar().is_float() && !place.any(&moves) && value.any(&|node| node == place)
    })
}
