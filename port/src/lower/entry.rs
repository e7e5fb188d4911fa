//! The kernel's own parameters: how each argument, and each pointer inside one, is passed.

use std::sync::Arc;

use cuport_compiler::SHARED_ALIGN;
use cuport_compiler::ir::{
    Effects, Expr, Field, Function, Local, LocalId, Module, Ported, Scalar, Space, Stmt, Struct,
    Type, walk_exprs, walk_exprs_mut,
};

use super::types::{Kind, TypeId, Types};
use super::{Hidden, Lowerer, Signature};
use crate::pointers::{self, Resolved};
use crate::{ARENAS, Binding, Code, Diagnostic, Kernel, Symbol};

/// The bytes of parameters that every device takes, less those that arenas may need.
const MAX_PARAMETER_BYTES: u64 = 960 - 16 * ARENAS as u64 - 8;
/// The same for NVIDIA's GPUs.
const MAX_NVIDIA_BYTES: u64 = 4096 - 16 * ARENAS as u64 - 8;
/// What NVIDIA's OpenCL takes. A direct kernel that another driver refuses is simply not used.
const MAX_DIRECT_BYTES: u64 = 4352;
/// LLVM's address space of `__constant__` variables.
const CONSTANT: u32 = 4;
/// What a buffer and an offset take.
const POINTER_BYTES: u64 = 16;

/// A part of a struct: a name for it, its place and its offset.
type Part = (String, Expr, u64);
/// One that is a pointer, and its type.
type Inner = (Part, TypeId);

pub fn finish(
    mut lowerer: Lowerer<'_>,
    symbol: &Symbol,
    signature: &Signature,
) -> Result<Kernel, Diagnostic> {
    let unit = lowerer.program.unit(symbol.unit);
    let source = &unit.llvm.functions[unit.llvm.function_named[symbol.name.as_str()]];
    let mut prologue = lowerer.clear_missed_lanes();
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

    // NVIDIA's GPUs take larger values. The pointers in those are found as addresses all the same.
    let size = |id: &LocalId| kernel.locals[id.0].ty.size().next_multiple_of(POINTER_BYTES);
    let inner_bytes: u64 =
        plans.iter().flatten().map(|inner| POINTER_BYTES * inner.len() as u64).sum();
    let mut used = own.iter().map(size).sum::<u64>() + inner_bytes;
    if lowerer.flavor.is_nvidia() && used <= MAX_NVIDIA_BYTES {
        plans.iter_mut().for_each(|plan| _ = plan.get_or_insert_default());
    }

    let (mut bindings, mut patched, mut inner_pointees) = (Vec::new(), Vec::new(), Vec::new());
    let (mut spills, mut contents) = (Vec::new(), Vec::new());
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
            spills.push((id, copy, pointer.pointee()));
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
        for ((name, place, offset), ty) in inner {
            let pointee = types.pointee(ty).map(|(pointee, _)| types.stored(pointee).clone());
            inner_pointees.extend(pointee.map(|pointee| (kernel.params.len(), pointee)));
            let (part, pointer) =
                kernel.add_local(&name, Type::from(Scalar::I8).pointer(Space::Global, true));
            pass(kernel, part, Binding::Pointer { argument, offset: offset as usize });
            prologue.push(Stmt::Assign(place, pointer.bitcast(Scalar::U64)));
            patched.push((id, offset));
        }
    }
    for (&id, (what, ..)) in hidden.iter().zip(&signature.hidden) {
        let Hidden::Variable(symbol) = what else {
            pass(kernel, id, Binding::DynamicShared);
            continue;
        };
        let global = &lowerer.program.llvm(symbol.unit).globals[symbol.name.as_str()];
        let bytes = global.ty.size().next_multiple_of(POINTER_BYTES);
        let is_constant = lowerer.direct.constants && global.space == CONSTANT;
        let is_texture = !module.textures.is_empty() && lowerer.references.contains(symbol);
        if is_texture || is_constant && bytes > 0 && used + bytes <= MAX_DIRECT_BYTES {
            let (value, start) = as_value(kernel, id, global.ty.size());
            pass(kernel, value, Binding::Contents(symbol.clone()));
            prologue.push(Stmt::Let(id, Some(start)));
            contents.push(value);
            used += bytes;
        } else {
            pass(kernel, id, Binding::Variable(symbol.clone()));
        }
    }
    kernel.body.splice(0..0, prologue);

    module.fast_math = unit.options.fast_math;
    module.ported = Some(Ported {
        is_native: lowerer.flavor.is_nvidia(),
        is_punned: lowerer.reinterprets && lowerer.loads_pointers,
        fixed_offset: None,
        is_unordered: is_unordered(&module),
        launch_bounds: source.max_threads.map(|threads| (threads, source.min_blocks.unwrap_or(1))),
    });
    let Resolved { module, uses_arenas, textures, exposed, waits, .. } =
        resolve(module, &spills, &patched)?;
    cuport_compiler::validate(&module)?;
    if textures.has_unknown || contents.iter().any(|id| exposed.contains(id)) {
        let message = "this kernel cannot take its textures and constants directly".to_owned();
        return Err(Diagnostic::new(Code::Internal, &module.kernel().span, message));
    }
    if uses_arenas && lowerer.has_bare_addresses {
        let message = "a kernel that follows stored pointers cannot use `cp.async`".to_owned();
        return Err(Diagnostic::new(Code::InlinePtx, &module.kernel().span, message));
    }
    let position =
        |id: LocalId| module.kernel().params.iter().take_while(|own| **own != id).count();
    let handles =
        textures.all.iter().map(|&((id, offset), _)| (position(id), offset as usize)).collect();
    if uses_arenas {
        bindings.extend((0..ARENAS).map(Binding::Arena).chain([Binding::ArenaStart]));
    }
    let sizes = source
        .parameters
        .iter()
        .map(|own| own.by_value.as_ref().unwrap_or(&own.ty).size() as usize);
    let is_promised = |binding: &Binding| match *binding {
        Binding::Pointer { argument, .. } => source.parameters[argument].is_restricted,
        _ => true,
    };
    Ok(Kernel {
        is_restricted: bindings.iter().all(is_promised),
        module,
        bindings,
        handles,
        inner_pointees,
        argument_sizes: sizes.collect(),
        max_threads: source.max_threads.map(u64::from),
        uses_arenas,
        meets_host: lowerer.meets_host,
        waits,
    })
}

/// Adds a parameter for the bytes that a pointer stood for. Returns it, and their address.
fn as_value(kernel: &mut Function, pointer: LocalId, bytes: u64) -> (LocalId, Expr) {
    let Local { name, ty, .. } = kernel.locals[pointer.0].clone();
    let element = ty.element().filter(|it| it.size() > 0).cloned().unwrap_or(Scalar::U8.into());
    let (count, align) = (bytes.div_ceil(element.size()), element.align());
    let fields = vec![Field { name: "all".to_owned(), ty: element.array(count), offset: 0 }];
    // Programs read arrays as vectors.
    let align = if bytes >= SHARED_ALIGN { align.max(SHARED_ALIGN) } else { align };
    let size = fields[0].ty.size().next_multiple_of(align);
    let record = Struct { name: format!("{name}_contents"), fields, size, align, is_union: false };
    let (id, value) = kernel.add_local(&format!("{name}_value"), Type::Struct(Arc::new(record)));
    let start = value.member(0).index(Expr::number(Scalar::I32, 0)).address();
    (id, if start.ty == ty { start } else { start.bitcast(ty) })
}

/// Resolves the pointers. Each spill is an argument, the parameter for its buffer, and its place
/// there. A thread copies the argument only if it may change it.
fn resolve(
    mut module: Module,
    spills: &[(LocalId, LocalId, Expr)],
    patched: &[(LocalId, u64)],
) -> Result<Resolved, Diagnostic> {
    let last = module.functions.len() - 1;
    if !spills.is_empty() {
        let mut shared = module.clone();
        walk_exprs_mut(&mut shared.functions[last].body, &mut |expr| {
            if let Some((.., place)) = spills.iter().find(|(id, ..)| expr.as_local() == Some(*id)) {
                *expr = place.clone();
            }
        });
        if cuport_compiler::validate(&shared).is_ok()
            && let Ok(resolved) = pointers::resolve(&shared, patched)
            && !spills.iter().any(|(_, buffer, _)| resolved.written.contains(buffer))
        {
            return Ok(resolved);
        }
    }
    let copies = spills.iter().map(|(id, _, place)| Stmt::Let(*id, Some(place.clone())));
    module.functions[last].body.splice(0..0, copies);
    cuport_compiler::validate(&module)?;
    pointers::resolve(&module, patched)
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
    (name, place, start): Part,
    found: &mut Vec<Inner>,
) {
    match (types.kind(ty), types.stored(ty)) {
        (Kind::Pointer(_), _) => found.push(((name, place, start), ty)),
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
