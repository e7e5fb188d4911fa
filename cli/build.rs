//! Builds the runtime library, and lists it and the headers for `src/bundle.rs` to embed.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The crates that the library is made of.
const CRATES: &[&str] = &["compiler", "cudart", "kernels", "macros", "port", "runtime"];
/// The folders that the command carries, and their places in a toolkit.
const CARRIED: &[(&str, &str)] = &[
    ("port/include", "include"),
    ("cli/include", "share/cuport"),
    ("bindings/octave", "share/cuport/mex"),
];
/// How the names of the library's C interface start.
const EXPORTS: &[&str] = &["cu", "__cu", "nvtx", "nvml"];
/// Those of NVIDIA's other libraries. They are weak, as a program may have its own of such a name.
const WEAK: &[&str] = &["cublas*", "curand*", "nvml*"];
/// Ported objects refer to this, so that they cannot be linked with NVIDIA's runtime by mistake.
const GUARD: &str = "cuport_needs_its_own_libcudart";

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn build() -> Result {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").ok_or("not run by cargo")?);
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("not run by cargo")?);
    let workspace = package.parent().ok_or("the package is outside its workspace")?;
    let watch = |path: &Path| println!("cargo::rerun-if-changed={}", path.display());
    for name in CRATES {
        watch(&workspace.join(name).join("src"));
        watch(&workspace.join(name).join("Cargo.toml"));
    }
    watch(&workspace.join("Cargo.toml"));
    watch(&workspace.join("Cargo.lock"));

    let library = out.join("libcuport.a");
    seal(&compile(workspace, &out)?, &library)?;
    let mut files = vec![("lib64/libcuport.a".to_owned(), library)];
    for (folder, name) in CARRIED {
        watch(&workspace.join(folder));
        list(&workspace.join(folder), name, &mut files)?;
    }
    files.sort();

    let mut hasher = DefaultHasher::new();
    let mut table = String::new();
    for (name, path) in &files {
        (name, fs::read(path)?).hash(&mut hasher);
        writeln!(table, "({name:?}, include_bytes!({path:?})),")?;
    }
    fs::write(out.join("files.rs"), format!("&[{table}]"))?;
    println!("cargo::rustc-env=CUPORT_CARRIED={:016x}", hasher.finish());
    Ok(())
}

/// Runs another cargo, since a package cannot depend on a static library.
fn compile(workspace: &Path, out: &Path) -> Result<PathBuf> {
    // Above `build/PACKAGE/out`, so that checks, tests and builds share it.
    let folder = out.ancestors().nth(3).unwrap_or(out).join("cudart");
    let target = env::var("TARGET")?;
    let release = env::var("PROFILE")? == "release";

    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace);
    cargo.args(["rustc", "--package", "cuport-cudart", "--lib", "--crate-type", "staticlib"]);
    cargo.args(["--target", &target, "--target-dir"]).arg(&folder);
    cargo.env("CARGO_BUILD_BUILD_DIR", &folder).env("CARGO_ENCODED_RUSTFLAGS", "");
    for name in ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS", "CLIPPY_ARGS"] {
        cargo.env_remove(name);
    }
    let (profile, settings) = match release {
        true => ("release", &["lto=true", "codegen-units=1"]),
        false => ("dev", &["opt-level=1", "incremental=true"]),
    };
    cargo.args(["--profile", profile]);
    for setting in settings.iter().chain(&["debug=false", "panic='unwind'"]) {
        cargo.args(["--config", &format!("profile.{profile}.{setting}")]);
    }
    run(&mut cargo)?;
    Ok(folder
        .join(target)
        .join(if release { "release" } else { "debug" })
        .join("libcuport_cudart.a"))
}

/// Links the library into one object that exports only the C interface.
///
/// Rust's own `cbrt`, `fmod` and the like would otherwise take the place of the C library's in the
/// user's host code. It also makes the library smaller and quicker to link.
fn seal(archive: &Path, library: &Path) -> Result {
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified(library) > modified(archive) {
        return Ok(());
    }
    let object = library.with_file_name("cuport.o");
    let symbols = run(Command::new("readelf").args(["--syms", "--wide"]).arg(archive))?;
    let exports = symbols.lines().filter_map(|line| {
        let words: Vec<_> = line.split_whitespace().collect();
        let [_, _, _, _, "GLOBAL", "DEFAULT", section, name] = words[..] else { return None };
        (section != "UND" && EXPORTS.iter().any(|start| name.starts_with(start))).then_some(name)
    });
    let exports: Vec<_> = exports.collect();

    let (source, guard) = (library.with_file_name("guard.s"), library.with_file_name("guard.o"));
    let facts = format!(".globl {GUARD}\n.type {GUARD}, @object\n.size {GUARD}, 1");
    fs::write(&source, format!(".section .rodata\n{facts}\n{GUARD}: .byte 0\n"))?;
    run(Command::new("as").arg("--noexecstack").arg(source).arg("-o").arg(&guard))?;

    // Each function has its own sections, and 40,000 of them would double the time of every link.
    let script = library.with_file_name("merge.ld");
    let kinds = [".text", ".rodata", ".gcc_except_table", ".data.rel.ro", ".data", ".bss"];
    let merged = kinds.map(|kind| format!("{kind} 0 : {{ *({kind} {kind}.*) }}\n"));
    // Nothing refers to the tables for unwinding, which stack traces and caught panics need.
    let tables = ".eh_frame 0 : { KEEP(*(.eh_frame)) }\n";
    fs::write(&script, format!("SECTIONS {{\n{}{tables}}}\n", merged.concat()))?;

    let mut link = Command::new("ld");
    link.arg("--script").arg(script);
    link.args(["-r", "--gc-sections", "--force-group-allocation", "--strip-debug"]);
    link.args(exports.iter().chain(&[GUARD]).map(|name| format!("--undefined={name}")));
    run(link.arg(guard).arg(archive).arg("-o").arg(&object))?;

    let mut hide = Command::new("objcopy");
    hide.args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd", "--strip-unneeded"]);
    hide.args(exports.iter().chain(&[GUARD]).map(|name| format!("--keep-global-symbol={name}")));
    hide.arg("--wildcard").args(WEAK.iter().map(|names| format!("--weaken-symbol={names}")));
    run(hide.arg(&object))?;

    let _ = fs::remove_file(library);
    run(Command::new("ar").arg("rcsD").arg(library).arg(&object))?;
    Ok(fs::remove_file(object)?)
}

fn list(folder: &Path, name: &str, files: &mut Vec<(String, PathBuf)>) -> Result {
    let unreadable = |error| format!("cannot read {}: {error}", folder.display());
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry?;
        let name = format!("{name}/{}", entry.file_name().to_string_lossy());
        match entry.path() {
            path if path.is_dir() => list(&path, &name, files)?,
            path => files.push((name, path)),
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let missing = |error| format!("cannot start {name}: {error}; the build needs GNU binutils");
    let output = command.output().map_err(missing)?;
    if !output.status.success() {
        return Err(format!("{name} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
