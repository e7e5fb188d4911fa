//! Translates a program's inline PTX to IR, one instruction at a time.

mod bits;
mod convert;
mod float;
mod forms;
mod hardware;
mod integer;
mod machine;
mod memory;
mod parse;
#[cfg(test)]
mod tests;
mod threads;

use cuport_compiler::ir::{Block, Expr, Function, Stmt};

pub use forms::{PTX_FORMS, PtxForm};
pub(crate) use hardware::{Hardware, hardware_only};
use machine::{Carry, Machine};

/// The error says why an instruction cannot be translated.
type Result<T = ()> = std::result::Result<T, String>;

/// Translates the `asm` statements of one function, in their order in the source.
pub(crate) struct Translator {
    is_native: bool,
    carry: Option<Carry>,
}

impl Translator {
    /// In a native module, what only NVIDIA's hardware does well stays PTX.
    pub(crate) fn new(is_native: bool) -> Self {
        Self { is_native, carry: None }
    }

    /// Translates one statement. It adds locals to the function, and leaves them undeclared.
    ///
    /// `text` is LLVM's template. The operands are the outputs, as variables that hold any tied
    /// input, and then the inputs. `trap` makes a statement that fails the kernel.
    pub(crate) fn translate(
        &mut self,
        function: &mut Function,
        text: &str,
        operands: &[Expr],
        trap: &mut dyn FnMut() -> Stmt,
    ) -> Result<Block> {
        let mut machine = Machine::new(function, operands, self.is_native, &mut self.carry, trap);
        for item in parse::items(text)? {
            machine.run(item)?;
        }
        Ok(machine.finish())
    }
}
