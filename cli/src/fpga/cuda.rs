//! The kernels of a CUDA program, for an FPGA.

use anyhow::{Result, anyhow, bail, ensure};
use cuport::__raw::{Draft, Request, Setting};
use cuport_compiler::fpga::{Fingerprint, Purpose};
use cuport_compiler::{Capabilities, Dialect, Options};
use cuport_port::Program;

use super::launches::Launches;
use crate::cc::{Build, Language};
use crate::finding;

/// The launches in the sources of a command line.
pub fn launches(build: Build) -> Result<Launches> {
    let mut launches = Launches::default();
    for (source, _) in build.sources()?.into_iter().filter(|&(_, it)| it == Language::Cuda) {
        match build.host_llvm(source)? {
            Some(llvm) => launches.read(&llvm),
            None => {
                let name = source.display();
                finding::warn(&format!(
                    "the host code of {name} does not compile, so no block is known"
                ));
                return Ok(Launches::default());
            }
        }
    }
    Ok(launches)
}

pub fn draft(
    program: &Program,
    launches: &Launches,
    request: &Request,
    purpose: Purpose,
) -> Result<Draft> {
    ensure!(
        request.settings.iter().all(|(_, setting)| *setting != Setting::Unchecked),
        "`--unchecked` is for Rust kernels; a CUDA program drops its assertions with -DNDEBUG"
    );
    let dialect = Dialect::OpenCl(Capabilities::fpga(request.channels));
    let kernels = program.documented(dialect).or_else(|diagnostics| {
        finding::report(diagnostics)?;
        bail!("the kernels cannot be translated")
    })?;
    let (mut request, mut parts) = (request.clone(), Vec::new());
    let is_promised = request.settings.contains(&(String::new(), Setting::Restrict));
    request.settings.retain(|flag| *flag != (String::new(), Setting::Restrict));
    for (symbol, mut kernel) in kernels {
        let name = &kernel.module.kernel().name;
        ensure!(
            !kernel.uses_arenas || !request.settings.contains(&(name.clone(), Setting::Restrict)),
            "`{name}` follows pointers that are stored in memory, so it cannot be `--restrict`"
        );
        let aliased =
            kernel.uses_arenas || kernel.may_alias() && !kernel.is_restricted && !is_promised;
        let fingerprint = Fingerprint::of(&kernel.module);
        launches.describe(&symbol.name, &mut kernel.module.hardware);
        parts.push((
            fingerprint,
            kernel.module,
            Options { checked: purpose == Purpose::Run, aliased },
        ));
    }
    request.draft(parts, purpose).map_err(|cause| anyhow!(cause))
}
