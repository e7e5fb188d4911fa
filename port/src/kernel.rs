//! A translated kernel, and how to launch it.

use cuport_compiler::ir::{
    self, Expr, ExprKind, GlobalId, Scalar, Space, Stmt, TextureShape, Type,
};

use crate::Symbol;

/// How many arenas there can be. See [`Kernel::uses_arenas`].
pub const ARENAS: usize = 8;
/// Each arena has `1 << ARENA_BITS` addresses.
pub const ARENA_BITS: u32 = 36;

/// Which variant of the headers' functions to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavor {
    /// For every device, the reference device among them.
    Portable,
    /// For the checker: with lines and masks, and without the checks that it makes better itself.
    Checked,
    /// With inline PTX, for the dialects whose warps are `Warps::InlinePtx`.
    Nvidia {
        /// Ten times the GPU's compute capability, which is at least 7.
        architecture: u16,
    },
}

impl Flavor {
    pub(crate) fn is_nvidia(self) -> bool {
        matches!(self, Self::Nvidia { .. })
    }
}

/// What a kernel is passed as the hardware takes it best, in place of memory. It computes the same,
/// but only some launches can provide for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Direct {
    /// `__constant__` variables are values, as far as they fit NVIDIA's parameters.
    pub constants: bool,
    /// The textures that `tex1Dfetch` reads are pointers.
    pub linear_textures: bool,
    /// Other textures are images.
    pub images: bool,
}

/// A kernel as IR. Build it with its checks, which are the program's assertions.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its last function has a parameter for each binding.
    pub module: ir::Module,
    /// What to pass for each parameter.
    pub bindings: Vec<Binding>,
    /// Where the handle of each texture of the module is: the position of a binding that is a value,
    /// and a byte offset in that.
    pub handles: Vec<(usize, usize)>,
    /// What each pointer inside an argument points to in the source, by the position of its binding.
    pub inner_pointees: Vec<(usize, Type)>,
    /// The size in bytes of each argument of the CUDA kernel.
    pub argument_sizes: Vec<usize>,
    /// The first number of `__launch_bounds__`.
    pub max_threads: Option<u64>,
    /// Every pointer that it is passed is `__restrict__`.
    pub is_restricted: bool,
    /// It reads addresses from global memory or from integers, or leaves them there.
    ///
    /// Then all the memory that it reaches must lie in arenas. Arena `n` is one buffer, whose
    /// address on the host is `start + (n << ARENA_BITS)`, for a `start` that is a multiple of
    /// `ARENAS << ARENA_BITS`.
    pub uses_arenas: bool,
    /// It has an atomic or a fence of the whole system, so the host may not wait for its end.
    pub meets_host: bool,
    /// Where its warps are made to wait.
    pub waits: Waits,
}

/// How the lanes of a kernel's warps count on running in step.
#[derive(Clone, Debug, Default)]
pub struct Waits {
    /// The names of the arrays through which they talk without a barrier.
    pub arrays: Vec<String>,
    /// One thread reads what its warp has stored to global memory.
    pub gathers: bool,
}

impl Kernel {
    /// Each binding, and if its parameter is a pointer, whether the kernel writes through it.
    pub fn accesses(&self) -> impl Iterator<Item = (&Binding, Option<bool>)> {
        let function = self.module.kernel();
        let types = function.params.iter().map(|param| &function.locals[param.0].ty);
        self.bindings.iter().zip(types.map(|ty| ty.as_pointer().map(|pointer| pointer.writable)))
    }

    /// Whether it writes through each of its pointers to global memory.
    pub fn writes(&self) -> Vec<bool> {
        let global = self.accesses().filter(|(binding, _)| **binding != Binding::DynamicShared);
        let linear = self.module.textures.iter().filter(|it| it.shape == TextureShape::Linear);
        global.filter_map(|(_, writes)| writes).chain(linear.map(|_| false)).collect()
    }

    /// Whether two of those could overlap where one is written.
    pub fn may_alias(&self) -> bool {
        let writes = self.writes();
        writes.len() > 1 && writes.contains(&true)
    }

    /// Whether its blocks wait for one another, in `this_grid().sync()`.
    pub fn synchronises_grid(&self) -> bool {
        let is_barrier = |symbol: &Symbol| symbol.name.contains("__cuport_grid_barrier");
        self.bindings.iter().any(|it| matches!(it, Binding::Variable(symbol) if is_barrier(symbol)))
    }

    /// Withdraws the requests for unrolling that would only slow a CPU's compiler down.
    pub fn suit_cpu(&mut self) {
        crate::flow::unroll::keep_heavy_loops_rolled(&mut self.module);
    }

    /// Its module with an array of this size in place of dynamic shared memory. The parameter stays.
    pub fn with_declared_shared(&self, bytes: u64) -> ir::Module {
        let mut module = self.module.clone();
        let position = self.bindings.iter().position(|binding| *binding == Binding::DynamicShared);
        if let (Some(at), Some(kernel)) = (position, module.functions.last_mut()) {
            let (pointer, ty) = (kernel.params[at], Type::from(Scalar::U8).array(bytes));
            let own = kernel.locals[pointer.0].clone();
            let array = Expr::new(ExprKind::Global(GlobalId(module.globals.len())), ty.clone());
            let start = array.index(Expr::number(Scalar::I32, 0)).address().bitcast(own.ty.clone());
            kernel.body.insert(0, Stmt::Let(pointer, Some(start)));
            kernel.params[at] = kernel.add_local("unused", own.ty).0;
            let name = format!("{}_bytes", own.name);
            module.globals.push(ir::Global {
                name,
                ty,
                space: Space::Shared,
                bytes: Vec::new(),
                banks: None,
            });
        }
        module
    }
}

/// What to pass for one parameter. An `argument` is a position among the CUDA kernel's.
///
/// The kernel may write through a pointer only if the parameter's type is writable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The argument's bytes.
    Value {
        /// Which one.
        argument: usize,
    },
    /// The memory at an address that is the argument or a part of it. For null, and for an address
    /// in no allocation, pass no buffer, and the address as the offset.
    Pointer {
        /// Which one.
        argument: usize,
        /// Where in the argument the address is, in bytes.
        offset: usize,
    },
    /// Global memory that holds a copy of an argument which is too large to pass by value.
    Spilled {
        /// Which one.
        argument: usize,
    },
    /// The memory of a [`Variable`](crate::Variable).
    Variable(Symbol),
    /// The bytes of a `__constant__` variable or a texture reference, padded to the parameter's size.
    Contents(Symbol),
    /// The launch's dynamic shared memory.
    DynamicShared,
    /// The start of this arena, or no buffer if it does not exist yet.
    Arena(usize),
    /// The host's address of the first arena, as a `u64`.
    ArenaStart,
}
