//! `cuport scan`.

use serde_json::{Value, json};

use crate::project::{Project, holds, succeeds};

fn project() -> Project {
    Project::new(&[
        ("app/Makefile", ""),
        (
            "app/main.cu",
            "#include \"util/add.h\"\n#include \"part.cu\"\n__global__ void k(int *p) { *p = add(1); }",
        ),
        ("app/part.cu", "__global__ void part(int *p) { *p = ONE; }"),
        ("app/add.cu", "__device__ int add(int x) { return x + 1; }"),
        ("app/plain.c", "not CUDA, and not read"),
        ("common/util/add.h", "#define ONE 1\n__device__ int add(int);"),
        ("blas/host.cpp", "\n#include <cublas_v2.h>\ncublasHandle_t handle;"),
        (
            "blas/sort.cu",
            "#include <cublas_v2.h>\n#include <thrust/sort.h>\nvoid f() { cudaMadeUp(); }",
        ),
        (
            "deep.cu",
            "__device__ int f(int n) {\n return n < 2 ? n : f(n - 1) + f(n - 2); }\n__global__ void k(int *p) { *p = f(*p); }",
        ),
    ])
}

#[test]
fn it_lists_each_file_and_ranks_the_blockers() {
    let (text, progress) = succeeds(&mut project().command("cuport scan ."));
    holds(&progress, &["[1/5] "]);
    insta::assert_snapshot!("scan", text);
}

#[test]
fn json_has_the_same() {
    let document: Value = serde_json::from_str(&project().ok("cuport scan --json blas")).unwrap();
    let (file, first) = (&document["files"][0], &document["blockers"][0]);
    assert_eq!(
        [&file["path"], &file["ports"], &file["blockers"][0]["line"]],
        [&json!("host.cpp"), &json!(false), &json!(2)]
    );
    assert_eq!(
        [&first["code"], &first["title"], &first["files"]],
        [&json!("C001"), &json!("cuBLAS"), &json!(2)]
    );
}

#[test]
fn it_takes_one_file_and_flags() {
    let project = project();
    holds(&project.ok("cuport scan app/part.cu"), &["blocked  part.cu", "part.cu:1: ", "'ONE'"]);
    holds(&project.ok("cuport scan app/part.cu -- -DONE=1"), &["ports    part.cu, 1 kernel"]);
    holds(&project.fails("cuport scan common"), &["no CUDA source in common"]);
    holds(&project.fails("cuport scan nowhere"), &["cannot read nowhere"]);
}
