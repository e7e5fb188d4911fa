//! CMake projects, on a machine that seems to have NVIDIA's toolkit too.

use std::process::Command;

use crate::project::{Project, fails, holds, succeeds};

const SUM: &str = "the sum, then: 135\n";

/// The project of `tests/cmake`, and another toolkit of which nothing works.
fn project() -> Project {
    let project = Project::new(&[
        ("theirs/bin/nvcc", "#!/bin/sh\nexit 1"),
        ("theirs/include/cuda_runtime.h", "#error theirs"),
        ("theirs/include/device_functions.h", "#error theirs"),
        ("theirs/lib/cmake/thrust/thrust-config.cmake", "message(FATAL_ERROR theirs)"),
    ]);
    for name in ["cudart", "cudart_static", "cuda", "cublas", "cufft", "nvidia-ml"] {
        project.write(&format!("theirs/lib/lib{name}.so"), "theirs");
    }
    project.ok("chmod +x theirs/bin/nvcc");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cmake");
    succeeds(project.command("cp -r").args([source, "source"]));
    project
}

/// A script, with the other toolkit in each variable that CMake reads.
fn shell(project: &Project, script: &str) -> Command {
    let mut command = project.command("sh -ec");
    command.arg(format!("PATH=\"$PWD/theirs/bin:$PATH\"\n{script}"));
    for name in ["CUDA_PATH", "CUDAToolkit_ROOT", "CMAKE_PREFIX_PATH"] {
        command.env(name, project.path("theirs"));
    }
    command.env("CUDACXX", project.path("theirs/bin/nvcc"));
    command
}

#[test]
fn the_exports_build_every_kind_of_target_with_make() {
    let project = project();
    let exports = project.ok("cuport toolkit kit");
    let run = |script: &str| shell(&project, &format!("{exports}{script}"));
    let flags = "-Wno-dev -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES='52-real;80'";
    succeeds(&mut run(&format!("cmake -S source -B build {flags}; make -C build")));
    assert!(!project.read("build/CMakeCache.txt").contains("theirs"));
    assert_eq!(project.ok("build/app"), SUM);
    assert_eq!(project.ok("build/legacy/legacy"), "21\n");
    assert_eq!(project.ok("build/loader build/libplugin.so"), "release for 800\n".repeat(2));

    project.write("source/include/factor.h", "#define FACTOR 5");
    let (log, _) = succeeds(&mut run("make -C build app legacy"));
    assert!(!log.contains("Building CUDA object CMakeFiles/app.dir/fill"), "{log}");
    assert_eq!(project.ok("build/app"), "the sum, then: 225\n");
    assert_eq!(project.ok("build/legacy/legacy"), "35\n");
}

#[test]
fn the_toolchain_file_needs_no_exports_and_suits_ninja() {
    let project = project();
    project.ok("cuport toolkit kit");
    let script = "cmake -S source -B build -Wno-dev -G Ninja -DCMAKE_CUDA_ARCHITECTURES=native \
        -DCMAKE_TOOLCHAIN_FILE=\"$PWD/kit/share/cuport/toolchain.cmake\"; ninja -C build app";
    succeeds(&mut shell(&project, script));
    assert!(!project.read("build/CMakeCache.txt").contains("theirs"));
    assert_eq!(project.ok("build/app"), SUM);

    // The C++ compiler makes the last link, so the device link must find what is undefined.
    project.write("source/series/term.cu", "");
    let log = fails(&mut shell(&project, "ninja -C build app >&2"));
    holds(&log, &["P004", "term", "fill.cu:3"]);
}
