//! Linking, and checking the device code of relocatable objects together.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cuport_port::{Program, Unit};
use object::{Object, ObjectSection};

use super::{Build, Input, Language, relocatable};
use crate::finding;
use crate::os;

impl Build<'_> {
    /// Makes a program or a shared library.
    pub(super) fn link(self, inputs: &[Input], output: &Path) -> Result<()> {
        for flag in &self.options.dropped {
            self.warn(&format!("`{flag}` is left out: cuport does not provide that library"));
        }
        let mut command = self.driver(Language::Cpp)?;
        // As with nvcc, the order of libraries does not matter.
        command.arg("-o").arg(output).arg("-Wl,--start-group");
        add_inputs(&mut command, inputs);
        if !self.options.no_runtime {
            command.arg(self.session.bundle.path("lib64/libcuport.a"));
        }
        command.arg("-Wl,--end-group");
        if self.options.shared {
            // The runtime has threads and exit handlers, which must outlive a `dlclose`.
            command.arg("-shared").args((!self.options.no_runtime).then_some("-Wl,-z,nodelete"));
        } else {
            // A library that the program loads then uses this runtime, and not a second one.
            command
                .args(["-Wl,--export-dynamic-symbol=cu*", "-Wl,--export-dynamic-symbol=__cuda*"]);
        }
        if !self.options.host_has("-static") {
            command.arg("-Wl,--as-needed").args(os::SYSTEM_LIBRARIES.split(' '));
        }
        self.execute(&mut command)?;
        check_together(output)
    }

    /// Checks the inputs' device code. Units are joined when they run, so the object is empty.
    pub(super) fn device_link(self, inputs: &[Input], output: &Path) -> Result<()> {
        let joined = self.session.temporary("o");
        let mut command = self.driver(Language::Cpp)?;
        command.args(["-r", "-nostdlib", "-Wl,--allow-multiple-definition", "-o"]).arg(&joined);
        self.execute(
            command.arg("-Wl,--start-group").args(statics(inputs)).arg("-Wl,--end-group"),
        )?;
        check_together(&joined)?;
        self.execute(self.driver(Language::Cpp)?.args(["-c", "-x", "c++", "-", "-o"]).arg(output))
            .map(drop)
    }

    /// Makes a static library.
    pub(super) fn archive(self, inputs: &[Input], output: &Path) -> Result<()> {
        let draft = self.session.temporary("a");
        self.execute(Command::new("ar").arg("qcs").arg(&draft).args(files(inputs)))?;
        os::write_whole(output, &fs::read(draft)?, os::READABLE)
    }
}

fn add_inputs(command: &mut Command, inputs: &[Input]) {
    for input in inputs {
        match input {
            Input::File(path) => command.arg(path),
            Input::Linker(word) => command.arg(word),
        };
    }
}

fn files(inputs: &[Input]) -> impl Iterator<Item = &Path> {
    inputs.iter().filter_map(Input::file)
}

/// The objects and archives, with those that `-l` finds in a folder of `-L`, as with NVIDIA's linker.
fn statics(inputs: &[Input]) -> Vec<PathBuf> {
    let value = |input: &Input, flag| match input {
        Input::Linker(word) => word.strip_prefix(flag).map(String::from),
        Input::File(_) => None,
    };
    let folders: Vec<_> = inputs.iter().filter_map(|input| value(input, "-L")).collect();
    let find = |input: &Input| match input {
        Input::File(file) => {
            let name = file.file_name()?.to_string_lossy();
            (!name.ends_with(".so") && !name.contains(".so.")).then(|| file.clone())
        }
        Input::Linker(_) => {
            let name = value(input, "-l")?;
            let name = name.strip_prefix(':').map_or(format!("lib{name}.a"), String::from);
            let paths = folders.iter().map(|folder| Path::new(folder).join(&name));
            paths.filter(|_| name.ends_with(".a")).find(|path| path.is_file())
        }
    };
    inputs.iter().filter_map(find).collect()
}

/// Checks the units of a linked file as one program, if any of them is relocatable.
fn check_together(linked: &Path) -> Result<()> {
    if !linked.is_file() {
        return Ok(());
    }
    let bytes = fs::read(linked).with_context(|| format!("cannot read {}", linked.display()))?;
    let Ok(file) = object::File::parse(&*bytes) else { return Ok(()) };
    let section = |name| file.section_by_name(name)?.data().ok();
    let Some(units) = section(relocatable::SECTION) else { return Ok(()) };
    let mut program = Program::default();
    for units in [units, section(".nv_fatbin").unwrap_or_default()] {
        match Unit::find_all(units) {
            Ok(units) => units.into_iter().for_each(|unit| _ = program.add(unit)),
            Err(diagnostic) => return finding::report([diagnostic]),
        }
    }
    let findings = program.check().into_iter().map(finding::Finding::from);
    finding::report(findings.filter(|finding| !super::needs_nvidia(finding)))
}
