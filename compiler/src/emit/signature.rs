//! Parameter lists: the kernel's, and what helpers are passed besides their own arguments.

use std::collections::BTreeSet;

use super::Emitter;
use super::namer::Role;
use crate::SHARED_ALIGN;
use crate::ir::{
    Builtin, ExprKind, Function, GlobalId, Local, LocalId, Scalar, Space, Stmt, TextureId,
    TextureShape, Type, Usage, WarpOp, walk, walk_exprs,
};
use crate::program::Argument;
use crate::target::Warps;

/// What a function and its callees need from the kernel's scope. OpenCL declares local memory
/// nowhere else, so these are passed down as parameters.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub shared: BTreeSet<GlobalId>,
    pub tables: BTreeSet<GlobalId>,
    pub textures: BTreeSet<TextureId>,
    pub state: BTreeSet<State>,
}

/// A variable that support code needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    WarpScratch,
    BlockVotes,
    BlockShape,
    GridShape,
    Status,
}

impl Emitter<'_> {
    pub fn context_of(&self, function: &Function) -> Context {
        let mut context = Context::default();
        let warps = self.dialect.warps();
        walk_exprs(&function.body, &mut |expr| match expr.kind {
            ExprKind::Global(id) if self.module.globals[id.0].space == Space::Shared => {
                context.shared.extend([id])
            }
            ExprKind::Global(id) => context.tables.extend([id]),
            ExprKind::Sample(id, _) => context.textures.extend([id]),
            ExprKind::Warp(op, _) if warps == Warps::LocalMemory && op != WarpOp::Sync => {
                context.state.extend([State::WarpScratch])
            }
            ExprKind::BlockCount(_) if warps != Warps::InlinePtx => {
                context.state.extend([State::BlockVotes])
            }
            ExprKind::Builtin(
                Builtin::ThreadIdx(_) | Builtin::BlockDim(_) | Builtin::GlobalIdx(_),
            ) if self.flat_block => {
                context.state.extend([State::BlockShape]);
            }
            ExprKind::Builtin(Builtin::PassedBlockDim(_)) => {
                context.state.extend([State::BlockShape])
            }
            ExprKind::Builtin(Builtin::PassedGridDim(_)) => {
                context.state.extend([State::GridShape])
            }
            ExprKind::Call(id, _) => {
                let callee = &self.contexts[id.0];
                context.shared.extend(&callee.shared);
                context.tables.extend(&callee.tables);
                context.textures.extend(&callee.textures);
                context.state.extend(&callee.state);
            }
            _ => {}
        });
        walk(&function.body, &mut |stmt| {
            let reports = match stmt {
                Stmt::Print(site, _) => self.own_printf(*site).is_none(),
                _ => matches!(stmt, Stmt::Fail(..)),
            };
            context.state.extend(reports.then_some(State::Status))
        });
        context
    }

    fn kernel_needs(&self, state: State) -> bool {
        self.contexts[self.current.at].state.contains(&state)
    }

    /// The local memory that support code declares.
    pub fn scratch_bytes(&self) -> u64 {
        let sizes =
            [(State::WarpScratch, super::warp::SCRATCH_BYTES), (State::BlockVotes, SHARED_ALIGN)];
        sizes
            .into_iter()
            .filter(|&(state, _)| self.kernel_needs(state))
            .map(|(_, bytes)| bytes)
            .sum()
    }

    /// A pointer to a variable that the kernel declares.
    pub fn context_pointer(&self, name: &str) -> String {
        if self.current.is_kernel { format!("&{name}") } else { name.to_owned() }
    }

    /// The further parameters of a helper, and the arguments for them.
    fn context(&self, function: usize) -> Vec<(String, String)> {
        let context = &self.contexts[function];
        let shared = context.shared.iter().map(|id| {
            let (ty, name) = (&self.module.globals[id.0].ty, &self.global_names[id.0]);
            let (pointee, argument) = match ty {
                Type::Array(element, _) => (Type::clone(element), name.clone()),
                _ => (ty.clone(), self.context_pointer(name)),
            };
            (self.declare(&pointee.pointer(Space::Shared, true), name), argument)
        });
        let pointer = |ty: &str, name: &str| (format!("{ty}* {name}"), self.context_pointer(name));
        let state = context.state.iter().map(|state| match state {
            State::WarpScratch => pointer("local cuport_warp_scratch", "warp_scratch"),
            State::BlockVotes => pointer("local uint", "block_votes"),
            State::BlockShape => ("uint3 block_shape".to_owned(), "block_shape".to_owned()),
            State::GridShape => ("uint3 grid_shape".to_owned(), "grid_shape".to_owned()),
            State::Status => pointer("cuport_status", "status"),
        });
        let textures = context.textures.iter().flat_map(|&id| {
            self.texture_parameters(id).into_iter().zip(self.texture_names[id.0].clone())
        });
        shared.chain(textures).chain(state).collect()
    }

    pub fn context_parameters(&self, function: usize) -> impl Iterator<Item = String> + use<> {
        self.context(function).into_iter().map(|(parameter, _)| parameter)
    }

    pub fn context_arguments(&self, function: usize) -> impl Iterator<Item = String> + use<> {
        self.context(function).into_iter().map(|(_, argument)| argument)
    }

    fn fixed_offset(&self) -> Option<u32> {
        self.module.ported.and_then(|ported| ported.fixed_offset)
    }

    fn pointer_arguments(&self, at: usize) -> impl Iterator<Item = Argument> + use<> {
        let has_offset = !self.is_cuda() && self.fixed_offset().is_none();
        let start = self.spelt(Argument::Address(at), Argument::Base(at));
        [start].into_iter().chain(has_offset.then_some(Argument::Offset(at)))
    }

    /// What the kernel is passed, with its name: its parameters, then two values for each texture.
    fn passed(&self) -> Vec<(Local, String)> {
        let kernel = &self.module.functions[self.current.at];
        let own = |id: &LocalId| (kernel.locals[id.0].clone(), self.current.names[id].clone());
        let textures = self.module.textures.iter().zip(&self.texture_names);
        let textures = textures.flat_map(|(texture, names)| {
            let types = [texture.sample().pointer(Space::Global, false), Scalar::U32.into()];
            types.into_iter().zip(names).map(|(ty, name)| {
                (Local { name: name.clone(), ty, temporary: false, is_length: true }, name.clone())
            })
        });
        kernel.params.iter().map(own).chain(textures).collect()
    }

    /// The kernel's arguments. Both its signature and its launch follow this list.
    pub fn arguments(&self) -> Vec<Argument> {
        let kernel = &self.module.functions[self.current.at];
        let (mut arguments, usage) = (Vec::new(), Usage::of(kernel));
        for (at, id) in kernel.params.iter().enumerate() {
            match kernel.locals[id.0].ty.as_pointer().map(|pointer| pointer.space) {
                // The user did not write a length, and each argument slows a launch.
                None if kernel.locals[id.0].is_length && usage[id.0].mentions == 0 => {}
                None => arguments.push(Argument::Value(at)),
                Some(Space::Shared) => arguments
                    .push(self.spelt(Argument::SharedOffset(at), Argument::LocalMemory(at))),
                Some(_) => arguments.extend(self.pointer_arguments(at)),
            }
        }
        for id in &self.contexts[self.current.at].textures {
            let at = kernel.params.len() + 2 * id.0;
            match self.module.textures[id.0].shape {
                TextureShape::Linear => {
                    arguments.extend(self.pointer_arguments(at).chain([Argument::Value(at + 1)]))
                }
                _ => arguments.extend([Argument::Object(at), Argument::Object(at + 1)]),
            }
        }
        if self.kernel_needs(State::GridShape) {
            arguments.extend((0..3).map(Argument::GridDim));
        }
        if self.kernel_needs(State::BlockShape) {
            arguments.extend((0..3).map(Argument::BlockDim));
        }
        if self.kernel_needs(State::Status) {
            arguments.extend([Argument::Report, Argument::Tag]);
        }
        arguments
    }

    /// The kernel's parameters, in groups that belong on one line, and the statements that turn
    /// them into its variables.
    pub fn kernel_interface(&mut self) -> (Vec<String>, Vec<String>) {
        let kernel = &self.module.functions[self.current.at];
        let (mut groups, mut prologue): (Vec<String>, Vec<String>) =
            (Vec::new(), self.shared_declarations());
        let word = self.scalar(Scalar::U32);
        let restrict = self.spelt("__restrict__", "restrict");
        let [reads, writes] = self.current.entry.restricts;
        let restricted = |ty: &Type, name: &str| match ty.as_pointer() {
            Some(pointer)
                if !pointer.writable && reads || pointer.space == Space::Global && writes =>
            {
                format!("{restrict} {name}")
            }
            _ => name.to_owned(),
        };
        let mut previous = String::new();
        let (mut shape, passed) = (Vec::new(), self.passed());
        let (packed, mut unpacking) = (self.packed(), Vec::new());
        let pack = (!packed.is_empty()).then(|| self.namer.claim("packed", Role::Variable));
        let local_size = self.local_size_attribute();
        for argument in self.arguments() {
            let param = |at: usize| (&passed[at].0, passed[at].1.clone());
            let (joins_group, declaration) = match argument {
                Argument::Value(at) => {
                    (param(at).0.is_length, self.declare_stored(&param(at).0.ty, &param(at).1))
                }
                // NVIDIA's OpenCL aligns it only for its type, and CUDA code casts it to wider ones.
                Argument::LocalMemory(at) if self.module.ported.is_some() => {
                    let (local, name) = param(at);
                    let base = self.namer.claim(&format!("{name}_base"), Role::Variable);
                    prologue.push(format!(
                        "{} = ({}){base};",
                        self.declare(&local.ty, &name),
                        self.type_name(&local.ty)
                    ));
                    (false, format!("{local_size}local uint4* {base}"))
                }
                Argument::Address(at) | Argument::LocalMemory(at) => {
                    let (local, name) = param(at);
                    (
                        false,
                        local_size.clone()
                            + &self.declare(&local.ty, &restricted(&local.ty, &name)),
                    )
                }
                Argument::Base(at) => {
                    let (local, name) = param(at);
                    let writable = local.ty.as_pointer().is_some_and(|pointer| pointer.writable);
                    previous = self.namer.claim(&format!("{name}_base"), Role::Variable);
                    prologue.extend(self.fixed_offset().map(|offset| {
                        self.pointer_from(&local.ty, &name, &format!("{previous} + {offset}"))
                    }));
                    (
                        false,
                        self.declare(
                            &Type::from(Scalar::I8).pointer(Space::Global, writable),
                            &restricted(&local.ty, &previous),
                        ),
                    )
                }
                Argument::Offset(at) | Argument::SharedOffset(at) => {
                    let (local, name) = param(at);
                    let offset = self.namer.claim(&format!("{name}_offset"), Role::Variable);
                    if self.is_cuda() && previous.is_empty() {
                        previous = self.namer.claim("dynamic_shared", Role::Variable);
                        prologue.push(format!(
                            "extern __shared__ __align__({SHARED_ALIGN}) char {previous}[];"
                        ));
                    }
                    prologue.push(self.pointer_from(
                        &local.ty,
                        &name,
                        &format!("{previous} + {offset}"),
                    ));
                    (!self.is_cuda(), format!("{} {offset}", self.spelt(word, "ulong")))
                }
                Argument::Object(at) => {
                    let at = at - kernel.params.len();
                    (at % 2 == 1, self.texture_parameters(TextureId(at / 2))[at % 2].clone())
                }
                Argument::BlockDim(axis) | Argument::GridDim(axis) => {
                    let (whole, parts) = match argument {
                        Argument::GridDim(_) => ("grid", "blocks"),
                        _ => ("block", "threads"),
                    };
                    shape.truncate(axis);
                    let name = format!("{parts}_{}", Type::LANES[axis]);
                    shape.push(self.namer.claim(&name, Role::Variable));
                    prologue.extend((axis == 2).then(|| {
                        format!("const uint3 {whole}_shape = (uint3)({});", shape.join(", "))
                    }));
                    (axis > 0, format!("uint {}", shape[axis]))
                }
                Argument::Packed => unreachable!("it follows the arguments that it stands for"),
                Argument::Report => {
                    previous = self.namer.claim("report", Role::Variable);
                    (false, format!("{}cuport_report* {previous}", self.space(Space::Global)))
                }
                Argument::Tag => {
                    let tag = self.namer.claim("tag", Role::Variable);
                    prologue.push(format!("cuport_status status = {{{previous}, {tag}, false}};"));
                    (true, format!("{word} {tag}"))
                }
            };
            if let Some((&(_, offset), pack)) =
                packed.iter().find(|it| it.0 == argument).zip(pack.as_ref())
            {
                let ty = self.argument_type(argument).pointer(Space::Global, false);
                unpacking.push(format!(
                    "{declaration} = *({})({pack} + {offset});",
                    self.type_name(&ty)
                ));
                continue;
            }
            match groups.last_mut().filter(|_| joins_group) {
                Some(group) => *group += &format!(", {declaration}"),
                None => groups.push(declaration),
            }
        }
        groups.extend(pack.map(|pack| format!("global const char* restrict {pack}")));
        (groups, [unpacking, prologue].concat())
    }

    fn pointer_from(&self, ty: &Type, name: &str, bytes: &str) -> String {
        format!("{} = ({})({bytes});", self.declare(ty, name), self.type_name(ty))
    }

    fn shared_declarations(&self) -> Vec<String> {
        let context = &self.contexts[self.current.at];
        let declare = |id: &GlobalId| {
            let ty = &self.module.globals[id.0].ty;
            let (array, aligned) = (
                self.declare_stored(ty, &self.global_names[id.0]),
                self.aligned(ty.align().max(SHARED_ALIGN)),
            );
            self.spelt(
                format!("__shared__ {aligned} {array};"),
                format!("local {array} {aligned}{};", self.bank_attribute(*id)),
            )
        };
        let scratch = context.state.iter().filter_map(|state| match state {
            State::WarpScratch => Some("local cuport_warp_scratch warp_scratch;".to_owned()),
            State::BlockVotes => Some("local uint block_votes;".to_owned()),
            _ => None,
        });
        context.shared.iter().map(declare).chain(scratch).collect()
    }
}
