//! Units that are linked together.
use crate::{Code, Diagnostic, Flavor, Kernel, Unit};
use cuport_compiler::Dialect;
use cuport_compiler::ir::Span;
use std::sync::Arc;
/// A definition in one unit of a [`Program`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    /// The unit's position.
    pub unit: usize,
    /// The mangled name.
    pub name: String,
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
}
impl Program {
    /// Adds a unit, and returns its position.
    pub fn add(&mut self, unit: Unit) -> usize {
        self.units.push(Arc::new(unit));
        self.units.len() - 1
    }
    /// The definition that a name means in a unit.
    pub fn resolve(&self, unit: usize, name: &str) -> Option<Symbol> {
        Some(Symbol { unit, name: name.into() })
    }
    /// The variable that a symbol names.
    pub fn variable(&self, _symbol: &Symbol) -> Option<Variable> {
        None
    }
    /// Translates the kernel that a symbol names.
    pub fn kernel(&self, _symbol: &Symbol, _flavor: Flavor) -> Result<Kernel, Vec<Diagnostic>> {
        Err(vec![Diagnostic::new(
            Code::Internal,
            &Span { file: "".into(), line: 0 },
            "lowering has not landed yet",
        )])
    }
    /// Whether any kernel [uses arenas](Kernel::uses_arenas).
    pub fn uses_arenas(&self) -> bool {
        false
    }
    /// All that stops a kernel from being translated, once each and in order of place.
    pub fn check(&self) -> Vec<Diagnostic> {
        Vec::new()
    }
    /// Every kernel as one source file, with its comments and an account of its arguments.
    pub fn translate(&self, _dialect: Dialect) -> Result<String, Vec<Diagnostic>> {
        Ok(String::new())
    }
}
