//! The kernel's own parameters: how each argument, and each pointer inside one, is passed.

use std::sync::Arc;

use cuport_compiler::ir::{
    Effects, Expr, Function, LocalId, Module, Ported, Scalar, Space, Stmt, Type, walk_exprs,
};

use super::types::{Kind, TypeId, Types};
use super::{Hidden, Lowerer, Signature};
use crate::{ARENAS, Binding, Diagnostic, Kernel, Symbol, pointers};

/// The bytes of parameters that every device takes, less those that arenas may need.
const MAX_PARAMETER_BYTES: u64 = 960 - 16 * ARENAS as u64 - 8;
/// What a buffer and an offset take.
const POINTER_BYTES: u64 = 16;

/// A pointer in a struct: a name for it, its place and its offset.
type Inner = (String, Expr, u64);

pub fn finish(
    mut lowerer: Lowerer<'_>,
    symbol: &Symbol,
    signature: &Signature,
) -> Result<Kernel, Diagnostic> {
    let unit = lowerer.program.unit(symbol.unit);
    let source = &unit.llvm.functions[unit.llvm.function_named[symbol.name.as_str()]];
    let (types, mut module) = (&mut lowerer.types, lowerer.module);
    let kernel = &mut module.functions[signature.id.0];
    let own = std::mem::take(&mut kernel.params);
    let (arguments, hidden) = own.split_at(signature.parameters.len());

    // The pointers inside each argument, or `None` for an argument that goes through a buffer.
    let inner = |(&id, &ty): (&LocalId, &TypeId)| {
        let mut found = Vec::new();
        if kernel.locals[id.0].ty.as_pointer().is_none() {
            find_pointers(
                types,
                ty,
                (kernel.locals[id.0].name.clone(), kernel.local(id), 0),
                &mut found,
            );
        }
        Some(found)
    };
    let mut plans: Vec<Option<Vec<Inner>>> =
        arguments.iter().zip(&signature.parameters).map(inner).collect();
    loop {
        let bytes = |at: usize| match (plans.get(at), &kernel.locals[own[at].0].ty) {
            (Some(Some(inner)), ty) if ty.as_pointer().is_none() => {
                ty.size() + POINTER_BYTES * inner.len() as u64
            }
            _ => POINTER_BYTES,
        };
        let largest =
            (0..plans.len()).max_by_key(|&at| bytes(at)).filter(|&at| bytes(at) > POINTER_BYTES);
        match largest.filter(|_| (0..own.len()).map(bytes).sum::<u64>() > MAX_PARAMETER_BYTES) {
            Some(at) => plans[at] = None,
            None => break,
        }
    }

    let (mut bindings, mut prologue, mut patched) = (Vec::new(), Vec::new(), Vec::new());
    let mut pass = |kernel: &mut Function, id: LocalId, binding: Binding| {
        if let Type::Pointer(pointer) = &mut kernel.locals[id.0].ty {
            Arc::make_mut(pointer).space =
                if binding == Binding::DynamicShared { Space::Shared } else { Space::Global };
        }
        kernel.params.push(id);
        bindings.push(binding);
    };
    for (argument, (&id, plan)) in arguments.iter().zip(plans).enumerate() {
        let (name, ty) = (kernel.locals[id.0].name.clone(), kernel.locals[id.0].ty.clone());
        let Some(inner) = plan else {
            let (copy, pointer) =
                kernel.add_local(&format!("{name}_copy"), ty.pointer(Space::Global, true));
            pass(kernel, copy, Binding::Spilled { argument });
            prologue.push(Stmt::Let(id, Some(pointer.pointee())));
            continue;
        };
        let is_pointer = ty.as_pointer().is_some();
        pass(
            kernel,
            id,
            if is_pointer {
                Binding::Pointer { argument, offset: 0 }
            } else {
                Binding::Value { argument }
            },
        );
        for (name, place, offset) in inner {
            let (part, pointer) =
                kernel.add_local(&name, Type::from(Scalar::I8).pointer(Space::Global, true));
            pass(kernel, part, Binding::Pointer { argument, offset: offset as usize });
            prologue.push(Stmt::Assign(place, pointer.bitcast(Scalar::U64)));
            patched.push((id, offset));
        }
    }
    for (&id, (what, ..)) in hidden.iter().zip(&signature.hidden) {
        let binding = match what {
            Hidden::Variable(symbol) => Binding::Variable(symbol.clone()),
            Hidden::DynamicShared => Binding::DynamicShared,
        };
        pass(kernel, id, binding);
    }
    kernel.body.splice(0..0, prologue);

    module.fast_math = unit.options.fast_math;
    module.ported = Some(Ported {
        is_native: lowerer.flavor.is_nvidia(),
        is_punned: false,
        is_unordered: is_unordered(&module),
        launch_bounds: source.max_threads.map(|threads| (threads, source.min_blocks.unwrap_or(1))),
    });
    cuport_compiler::validate(&module)?;
    let (module, uses_arenas) = pointers::resolve(&module, &patched)?;
    cuport_compiler::validate(&module)?;
    if uses_arenas {
        bindings.extend((0..ARENAS).map(Binding::Arena).chain([Binding::ArenaStart]));
    }
    let sizes = source
        .parameters
        .iter()
        .map(|own| own.by_value.as_ref().unwrap_or(&own.ty).size() as usize);
    Ok(Kernel {
        module,
        bindings,
        argument_sizes: sizes.collect(),
        max_threads: source.max_threads.map(u64::from),
        uses_arenas,
    })
}

fn is_unordered(module: &Module) -> bool {
    let mut has_volatile = false;
    for function in &module.functions {
        walk_exprs(&function.body, &mut |expr| {
            has_volatile |= expr.ty.as_pointer().is_some_and(|pointer| pointer.volatile)
        });
    }
    !has_volatile
        && Effects::of_module(module)
            .last()
            .is_some_and(|kernel| !kernel.is_collective() && !kernel.atomics)
}

/// A union's bytes may be anything, so its pointers are left to be found as addresses.
fn find_pointers(
    types: &Types<'_>,
    ty: TypeId,
    (name, place, start): Inner,
    found: &mut Vec<Inner>,
) {
    match (types.kind(ty), types.stored(ty)) {
        (Kind::Pointer(_), _) => found.push((name, place, start)),
        (Kind::Array(element, len), _) => {
            for at in 0..len {
                let part = place.clone().index(Expr::literal(Scalar::I32, at));
                find_pointers(
                    types,
                    element,
                    (format!("{name}_{at}"), part, start + at * types.size(element)),
                    found,
                );
            }
        }
        (Kind::Record(_, members), Type::Struct(record)) if !record.is_union => {
            for (at, (&member, field)) in members.iter().zip(&record.fields).enumerate() {
                let part = (
                    format!("{name}_{}", field.name),
                    place.clone().member(at),
                    start + field.offset,
                );
                find_pointers(types, member, part, found);
            }
        }
        _ => {}
    }
}
