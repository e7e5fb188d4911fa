//! How `cuport fpga` gets the kernels of a Rust program: it starts the program with a request in a
//! variable, and the program answers on its standard output and ends before `main`.

use std::io::Write;

use cuport_compiler::Options;
use cuport_compiler::fpga::{Fingerprint, Purpose};

use super::{Draft, Request};
use crate::launch::KernelRef;
use crate::stack::with_large_stack;

/// The variable, whose number is the version of the request and of the answer. A line with
/// its name precedes the answer.
pub const VARIABLE: &str = "CUPORT_GATHER_1";

/// Every kernel of the program that is not generic, and the instances that it lists.
#[linkme::distributed_slice]
pub static CUPORT_KERNELS: [KernelRef];

crate::os::before_main!(answer);

extern "C" fn answer() {
    let Some(request) = std::env::var_os(VARIABLE) else { return };
    let draft = with_large_stack(|| draft(&request.to_string_lossy()));
    let text = toml::to_string(&draft).unwrap_or_default();
    std::process::exit(writeln!(std::io::stdout(), "\n{VARIABLE}\n{text}").is_err().into());
}

fn draft(request: &str) -> Result<Draft, String> {
    let request: Request = toml::from_str(request).map_err(|error| error.to_string())?;
    let modules = CUPORT_KERNELS.iter().map(|kernel| kernel.0().map_err(|error| error.to_string()));
    let mut modules: Vec<_> = modules.collect::<Result<_, _>>()?;
    if modules.is_empty() {
        return Err(
            "the program has no kernels; list those that are generic in `instances!`".into()
        );
    }
    // The linker's order changes with the host's code, and the order of lines with comments.
    modules
        .sort_by_cached_key(|module| (module.kernel().name.clone(), Fingerprint::of(module).whole));
    let options = Options { checked: true, aliased: false };
    let kernels = modules.into_iter().map(|module| (Fingerprint::of(&module), module, options));
    request.draft(kernels.collect(), Purpose::Run)
}
