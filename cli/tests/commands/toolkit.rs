//! `cuport toolkit`, under Makefiles that were written for NVIDIA's.

use crate::project::{ANSWER, Project, fails, holds, succeeds};

const MAKEFILE: &str = "\
app: main.o kernel.o
\tgcc -L$(CUDA)/lib -lcuda main.o kernel.o -o app -lcudart
main.o: main.c
\tgcc -I$(CUDA)/include -c main.c
kernel.o: kernel.cu
\tnvcc -O2 -arch sm_13 -I$(CUDA)/include -c kernel.cu
";

const MAIN: &str = "#include <cuda.h>\n#include <cuda_runtime.h>\nint run(void);
    int main() { return cuInit(0) + run() + cudaDeviceSynchronize(); }";

#[test]
fn a_makefile_builds_with_its_nvcc_and_links_with_gcc() {
    let kernel = ANSWER
        .replace("int main", "extern \"C\" int run")
        .replace("host);\n}", "host);\nreturn 0; }");
    let project = Project::new(&[("Makefile", MAKEFILE), ("main.c", MAIN), ("kernel.cu", &kernel)]);
    let exports = project.ok("cuport toolkit kit");
    holds(&project.ok("kit/bin/nvcc --version"), &["release 12.0"]);

    let mut make = project.command("sh -c");
    make.arg(format!("{exports}make CUDA=kit")).env("XDG_CACHE_HOME", project.path("cache"));
    succeeds(&mut make);
    assert!(!project.path("cache").exists(), "a toolkit uses its own files");

    project.ok("mv kit moved");
    project.ok("gcc main.o kernel.o moved/lib64/libcudart.so -o again");
    project.ok("rm -r moved");
    assert_eq!([project.ok("./app"), project.ok("./again")], ["42\n"; 2]);

    // A runtime that has CUDA's functions and is not cuport's would run no kernel.
    let linked = fails(&mut project.command("g++ main.o kernel.o"));
    holds(&linked, &["cuport_needs_its_own_libcudart"]);
}

#[test]
fn it_repairs_its_own_folder_and_leaves_others_alone() {
    let project = Project::new(&[("theirs/bin/nvcc", "real"), ("file", "")]);
    holds(&project.fails("cuport toolkit theirs"), &["bin/nvcc exists and is not cuport's"]);
    assert_eq!(project.read("theirs/bin/nvcc"), "real");
    holds(&project.fails("cuport toolkit file"), &["cannot make"]);

    project.ok("cuport toolkit kit");
    let header = project.read("kit/include/cuda_runtime.h");
    project.write("kit/include/cuda_runtime.h", "damaged");
    project.ok("cuport toolkit kit");
    assert_eq!(project.read("kit/include/cuda_runtime.h"), header);
}
