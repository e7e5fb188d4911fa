//! Programs of several files.

use crate::project::{ANSWER, Project, holds};

const MAIN: &str = r#"
#include <cstdio>
extern __device__ int total;
extern "C" __device__ int triple(int);
__global__ void add_ten();
void add_own();
static __device__ int own = 1;
static __global__ void add() { total += triple(own); }
int main() {
    int value = 1000, two = 2;
    cudaMemcpyToSymbol(total, &value, sizeof value);
    cudaMemcpyToSymbol(own, &two, sizeof two);
    add<<<1, 1>>>();
    add_ten<<<1, 1>>>();
    add_own();
    cudaMemcpyFromSymbol(&value, total, sizeof value);
    printf("%d\n", value);
}
"#;

/// Its `static` names are those of `MAIN`.
const OTHER: &str = "
__device__ int total;
static __device__ int own = 100;
static __global__ void add() { total += own; }
__global__ void add_ten() { total += 10; }
void add_own() { add<<<1, 1>>>(); }
";

const TRIPLE: &str = "__device__ int three();
    extern \"C\" __device__ int triple(int x) { return three() * x; }";
const THREE: &str = "__device__ int three() { return 3; }";

fn relocatable() -> Project {
    Project::new(&[
        ("main.cu", MAIN),
        ("other.cu", OTHER),
        ("triple.cu", TRIPLE),
        ("three.cu", THREE),
    ])
}

#[test]
fn device_code_links_across_files() {
    let project = relocatable();
    project.ok("cuport cc -dc -O2 -g main.cu other.cu triple.cu three.cu");
    assert_eq!(project.ok("cuport cc -run main.o other.o three.o triple.o"), "1116\n");

    project.ok("cuport cc -dlink main.o other.o three.o triple.o -o link.o");
    assert_eq!(project.ok("cuport cc -run main.o other.o three.o triple.o link.o"), "1116\n");

    // No host code refers to the members that hold only device functions.
    project.ok("cuport cc -lib other.o three.o triple.o -o libparts.a");
    assert_eq!(project.ok("cuport cc -run -L. -lparts main.o"), "1116\n");

    for line in ["cuport cc main.o other.o", "cuport cc -dlink main.o other.o -o a.out"] {
        holds(&project.fails(line), &["P004", "triple", "main.cu:8"]);
        assert!(!project.path("a.out").exists());
    }
}

#[test]
fn without_rdc_a_function_of_another_file_is_refused() {
    holds(&relocatable().fails("cuport cc -c main.cu"), &["P004", "main.cu:8", "-rdc=true"]);
}

#[test]
fn c_cpp_cuda_and_objects_mix() {
    let main = r#"
#include <cuda_runtime.h>
#include <omp.h>
#include <cstdio>
extern "C" int devices(void);
int answer_main(), threads();
int main() { printf("%d %d ", devices(), threads()); return answer_main(); }"#;
    let threads = "#include <omp.h>\nint threads() { int n = 0;
        _Pragma(\"omp parallel num_threads(3) reduction(+ : n)\") n += omp_get_num_threads();
        return n; }";
    let project = Project::new(&[
        ("main.cpp", main),
        ("threads.cc", threads),
        (
            "count.c",
            "#include <cuda_runtime.h>\nint devices(void) { int new; cudaGetDeviceCount(&new); return new; }",
        ),
        (
            "app.cu",
            &ANSWER.replace("main", "answer_main").replace("host);\n}", "host);\nreturn 0; }"),
        ),
    ]);
    project.ok("g++ -fopenmp -c threads.cc");
    assert_eq!(project.ok("cuport cc -run -lgomp main.cpp count.c threads.o app.cu"), "1 9 42\n");
}

#[test]
fn a_shared_library_and_its_program_have_one_runtime() {
    let library = "__global__ void set(int *p) { *p = sqrtf(25); }
        extern \"C\" void fill(int *p) { set<<<1, 1>>>(p); }";
    let main = r#"
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <stdio.h>
int main() {
    int *device, host = 0;
    void *library = dlopen("./libfill.so", RTLD_NOW);
    cudaMalloc((void **)&device, sizeof host);
    ((void (*)(int *))dlsym(library, "fill"))(device);
    dlclose(library);
    cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
    printf("%d\n", host);
}"#;
    let project = Project::new(&[("fill.cu", library), ("main.c", main)]);
    project.ok("cuport cc -shared -rdc=true -Xcompiler -fPIC fill.cu -o libfill.so");
    assert_eq!(project.ok("cuport cc -run main.c -ldl"), "5\n");
    project
        .write("direct.c", "void fill(int *); int main(int n, char **_) { if (n > 1) fill(0); }");
    project.ok("cuport cc -run direct.c -L. -lfill -Xlinker -rpath,.");
}

#[test]
fn the_runtime_leaves_the_c_librarys_maths_alone() {
    let main = "#include <cuda_runtime.h>\n#include <math.h>
        int main(int n, char **_) { return cudaFree(0) + cbrt(n) + fmod(n, 0.3); }";
    let project = Project::new(&[("main.c", main)]);
    project.ok("cuport cc main.c");
    holds(&project.ok("nm --undefined-only a.out"), &[" cbrt@", " fmod@"]);
}
