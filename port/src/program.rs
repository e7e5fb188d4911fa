//! Units that are linked together.

use std::sync::Arc;

use cuport_compiler::Dialect;

use crate::{Binding, Code, Diagnostic, Direct, Flavor, Kernel, Unit, llvm, lower, translate};

/// Lowering recurses as deep as the source nests, and its callers' stacks may be small.
const STACK_BYTES: usize = 256 << 20;
/// Fewer kernels than this are not worth a thread.
const MIN_SHARE: usize = 4;

/// A definition in one unit of a [`Program`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    /// The unit's position.
    pub unit: usize,
    /// The mangled name.
    pub name: String,
}

impl Symbol {
    /// Its name in the source.
    pub fn users_name(&self) -> String {
        lower::demangled(&self.name)
    }
}
/// A `__device__` or `__constant__` variable, a `static` one in device code, or a texture reference.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its size in bytes.
    pub size: usize,
    /// Its first bytes at the start of the program. The rest are zero.
    pub bytes: Vec<u8>,
    /// At each offset, the address of that variable is to be added to the `u64` that is there.
    pub addresses: Vec<(usize, Symbol)>,
}
/// Units whose device code may refer to one another's. Adding a unit changes no earlier result.
#[derive(Clone, Default)]
pub struct Program {
    units: Vec<Arc<Unit>>,
    /// For each unit, the first of its library.
    libraries: Vec<usize>,
}

impl Program {
    /// Adds a unit, and returns its position.
    pub fn add(&mut self, unit: Unit) -> usize {
        self.add_beside(unit, Some(0))
    }

    /// The same for a unit of a new library, or of the one that starts with the unit `first`.
    pub fn add_beside(&mut self, unit: Unit, first: Option<usize>) -> usize {
        self.libraries.push(first.unwrap_or(self.units.len()));
        self.units.push(Arc::new(unit));
        self.units.len() - 1
    }

    pub(crate) fn unit(&self, unit: usize) -> &Unit {
        &self.units[unit]
    }

    pub(crate) fn llvm(&self, unit: usize) -> &llvm::Module {
        &self.units[unit].llvm
    }

    /// The definition that a name means in a unit: its own, or else the first that is not `static`,
    /// in its own library before any other.
    pub fn resolve(&self, unit: usize, name: &str) -> Option<Symbol> {
        let defines = |&at: &usize| {
            let module = self.llvm(at);
            let global = module.globals.get(name).filter(|global| global.initial.is_some());
            let function = module.function(name).map(|function| function.is_internal);
            function
                .or(global.map(|global| global.is_internal))
                .is_some_and(|is_internal| at == unit || !is_internal)
        };
        let all = 0..self.units.len();
        let near = all.clone().filter(|&at| self.libraries[at] == self.libraries[unit]);
        let unit = [unit].into_iter().chain(near).chain(all).find(defines)?;
        Some(Symbol { unit, name: name.to_owned() })
    }

    /// The variable that a symbol names.
    pub fn variable(&self, symbol: &Symbol) -> Option<Variable> {
        lower::variable(self, symbol)
    }

    /// Translates the kernel that a symbol names.
    pub fn kernel(&self, symbol: &Symbol, flavor: Flavor) -> Result<Kernel, Vec<Diagnostic>> {
        self.lower(symbol, flavor, Direct::default())
    }

    /// The form of a kernel that takes as much directly as it can, unless that is nothing.
    pub fn direct_kernel(&self, symbol: &Symbol, flavor: Flavor, most: Direct) -> Option<Kernel> {
        let mut tries = vec![most, Direct { constants: false, ..most }];
        tries.push(Direct { constants: most.constants, ..Direct::default() });
        tries.dedup();
        let kernel =
            tries.into_iter().find_map(|direct| self.lower(symbol, flavor, direct).ok())?;
        let has_contents = kernel.bindings.iter().any(|it| matches!(it, Binding::Contents(_)));
        (has_contents || !kernel.handles.is_empty()).then_some(kernel)
    }

    fn lower(
        &self,
        symbol: &Symbol,
        flavor: Flavor,
        direct: Direct,
    ) -> Result<Kernel, Vec<Diagnostic>> {
        let failure = |cause: &str| {
            let module = self.llvm(symbol.unit);
            let kernel =
                module.function(&symbol.name).map(|own| lower::kernel_info(module, own).span);
            let span = kernel.unwrap_or_else(|| lower::span_of(module, None));
            Err(vec![Diagnostic::new(
                Code::Internal,
                &span,
                format!("this kernel cannot be translated: {cause}"),
            )])
        };
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
            match builder.spawn_scoped(scope, || lower::kernel(self, symbol, flavor, direct)) {
                Ok(thread) => thread.join().unwrap_or_else(|_| failure("cuport has a fault")),
                Err(error) => failure(&error.to_string()),
            }
        })
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = Symbol> {
        self.units.iter().enumerate().flat_map(|(unit, own)| {
            let kernels = own.llvm.functions.iter().filter(|function| function.is_kernel);
            kernels.map(move |kernel| Symbol { unit, name: kernel.name.to_string() })
        })
    }

    /// The least architecture that a unit with kernels was compiled for.
    pub fn architecture(&self) -> Option<u16> {
        self.kernels().map(|kernel| self.units[kernel.unit].options.architecture).min()
    }

    /// Whether any kernel [uses arenas](Kernel::uses_arenas).
    pub fn uses_arenas(&self) -> bool {
        self.of_each(|symbol| self.widest(symbol).0.is_some_and(|kernel| kernel.uses_arenas))
            .contains(&true)
    }

    /// Does some work for each kernel, in order, on all cores.
    fn of_each<T: Send>(&self, work: impl Fn(&Symbol) -> T + Sync) -> Vec<T> {
        let (kernels, cores) =
            (Vec::from_iter(self.kernels()), std::thread::available_parallelism());
        let share = kernels.len().div_ceil(cores.map_or(1, usize::from)).max(MIN_SHARE);
        let run = |share: &[Symbol]| Vec::from_iter(share.iter().map(&work));
        std::thread::scope(|scope| {
            let start = |share| {
                (share, std::thread::Builder::new().spawn_scoped(scope, move || run(share)))
            };
            let threads = Vec::from_iter(kernels.chunks(share).map(start));
            let results = threads.into_iter().flat_map(|(share, thread)| {
                thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| run(share))
            });
            results.collect()
        })
    }

    /// A kernel for all devices, or else for NVIDIA's, with what stops it on any.
    fn widest(&self, symbol: &Symbol) -> (Option<Kernel>, Vec<Diagnostic>) {
        let mut found = match self.kernel(symbol, Flavor::Portable) {
            Ok(kernel) => return (Some(kernel), Vec::new()),
            Err(found) => found,
        };
        if found.iter().any(|it| it.code != Code::NvidiaOnly) {
            return (None, found);
        }
        let native = self.kernel(symbol, Flavor::Nvidia { architecture: 70 });
        (native.map_err(|more| found.extend(more)).ok(), found)
    }

    /// All that stops a kernel from being translated, once each and in order of place.
    pub fn check(&self) -> Vec<Diagnostic> {
        in_order(self.of_each(|symbol| self.widest(symbol).1).concat())
    }

    /// Every kernel, with its comments and an account of its arguments.
    pub fn documented(&self, dialect: Dialect) -> Result<Vec<(Symbol, Kernel)>, Vec<Diagnostic>> {
        translate::kernels(self, dialect).map_err(in_order)
    }

    /// Every kernel as one source file, with its comments and an account of its arguments.
    pub fn translate(&self, dialect: Dialect) -> Result<String, Vec<Diagnostic>> {
        translate::source(self, dialect).map_err(in_order)
    }
}

/// Keeps one diagnostic of each kind on each line.
fn in_order(mut all: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let key =
        |own: &Diagnostic| (own.span.file.clone(), own.span.line, own.code, own.message.clone());
    all.sort_by_key(|own| (key(own), own.column));
    all.dedup_by_key(|own| key(own));
    all
}
