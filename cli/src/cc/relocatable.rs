//! Host code for `-rdc`, where a `__device__` variable has one host symbol for all files.
//!
//! clang gives it that only under `-fgpu-rdc`, and then expects NVIDIA's device linker to write the
//! code that registers the file. So its host pass stops at LLVM IR, which gets that code here.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Build;
use crate::finding::Finding;

/// The host pass's flags, in place of `-c`.
pub const HOST_FLAGS: &[&str] = &[
    "-fgpu-rdc",
    "-Xclang",
    "-cuid=cuport",
    "-S",
    "-emit-llvm",
    "-Xclang",
    "-disable-llvm-passes",
];

/// The section in which clang puts the unit of such a file.
pub const SECTION: &str = "__nv_relfatbin";

const REGISTER: &str = "@__cudaRegisterLinkedBinary";

/// Registers the file as clang does without `-fgpu-rdc`.
const REGISTER_BODY: &str = "(ptr %globals, ptr %binary, ptr %name, ptr %callback) {
  %handle = call ptr @__cudaRegisterFatBinary(ptr %binary)
  call void %globals(ptr %handle)
  call void @__cudaRegisterFatBinaryEnd(ptr %handle)
  %done = call i32 @__cxa_atexit(ptr @__cudaUnregisterFatBinary, ptr %handle, ptr @__dso_handle)
  ret void
}
";

/// What that code uses, and how to declare each if the file does not.
const DECLARATIONS: &[(&str, &str)] = &[
    ("@__cudaRegisterFatBinary(", "declare ptr @__cudaRegisterFatBinary(ptr)"),
    ("@__cudaRegisterFatBinaryEnd(", "declare void @__cudaRegisterFatBinaryEnd(ptr)"),
    ("@__cudaUnregisterFatBinary(", "declare void @__cudaUnregisterFatBinary(ptr)"),
    ("@__cxa_atexit(", "declare i32 @__cxa_atexit(ptr, ptr, ptr)"),
    ("@__dso_handle =", "@__dso_handle = external hidden global i8"),
];

impl Build<'_> {
    /// Compiles the host pass's IR, and returns the object's path.
    pub(super) fn finish_relocatable(self, llvm: &Path, symbols: &Symbols) -> Result<PathBuf> {
        let object = self.session.temporary("o");
        fs::write(llvm, rewrite(&String::from_utf8_lossy(&fs::read(llvm)?)) + &symbols.to_llvm())?;
        let mut command = Command::new(&self.session.clang()?.path);
        command.args(["-c", "-x", "ir", "-w", "-Qunused-arguments", "-ffp-contract=off"]);
        self.execute(command.args(self.clang_flags()?).arg(llvm).arg("-o").arg(&object))?;
        Ok(object)
    }
}

/// The functions of a unit that another may define or call.
#[derive(Default)]
pub struct Symbols {
    defined: Vec<String>,
    declared: Vec<String>,
}

impl Symbols {
    /// Reads the device's IR.
    pub fn read(llvm: &str) -> Self {
        let names = |start| {
            let name = |line: &str| {
                let (kind, rest) = line.strip_prefix(start)?.split_once('@')?;
                let (name, _) = rest.split_once('(')?;
                let is_plain =
                    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                let is_local = kind.contains(" internal ") || kind.contains(" linkonce");
                (is_plain && !is_local).then(|| name.to_owned())
            };
            llvm.lines().filter_map(name).collect()
        };
        Self { defined: names("define"), declared: names("declare") }
    }

    /// Forgets those that no unit will define, such as `sinf` and `operator new`.
    pub fn keep_wanted(&mut self, undefined: &[Finding]) {
        let is_builtin = |name: &str| {
            ["_Zn", "_Zd", "_ZSt", "_ZNSt"].iter().any(|start| name.starts_with(start))
        };
        let is_missed =
            |name| undefined.iter().any(|finding| finding.message.contains(&format!("`{name}`")));
        self.declared
            .retain(|name| name.starts_with("_Z") && !is_builtin(name) || is_missed(name.clone()));
    }

    /// A host symbol for each, so that the linker takes from an archive the members whose device
    /// code is called. No code refers to them, so the error for an undefined one is left to cuport.
    fn to_llvm(&self) -> String {
        let define = |name| format!("@cuport.device.{name} = weak constant i8 0\n");
        let declare = |name| format!("module asm \".globl cuport.device.{name}\"\n");
        self.defined.iter().map(define).chain(self.declared.iter().map(declare)).collect()
    }
}

fn rewrite(llvm: &str) -> String {
    let mut out = String::with_capacity(llvm.len());
    for line in llvm.lines() {
        let declared = line.strip_prefix("declare ").and_then(|rest| rest.split_once(REGISTER));
        if let Some((id, _)) = declared.and_then(|(_, rest)| rest.split_once('(')) {
            out += &format!("define internal void {REGISTER}{id}{REGISTER_BODY}");
        } else if line.starts_with("@__fatbinwrap") {
            // It is named after the source, and so would clash with another of the same name.
        } else {
            out += plain_name(line).as_deref().unwrap_or(line);
            out.push('\n');
        }
    }
    for (name, declaration) in DECLARATIONS {
        let declares = |line: &str| {
            line.starts_with(name) || line.starts_with("declare ") && line.contains(name)
        };
        if !llvm.lines().any(declares) {
            out += &format!("{declaration}\n");
        }
    }
    out
}

/// Ends the registered name of a `static` kernel or variable before the hash that clang adds. The
/// unit has the plain name, and the runtime looks there first.
fn plain_name(line: &str) -> Option<String> {
    line.strip_prefix('@').filter(|name| name.starts_with(char::is_numeric))?;
    let at = line.rfind("__static__").or(line.rfind("__intern__"))?;
    let (hash, _) = line[at + "__static__".len()..].split_once("\\00\"")?;
    let is_hash = hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| format!("{}\\00{}", &line[..at], &line[at + 1..]))
}
