//! What `cuport translate --to rust` refuses and says. `tests/rust` runs what it writes.

use crate::project::{Project, holds, succeeds};

const REFUSED: &str = r#"
union Bits { int whole; float real; };
struct List { int *values; };
__device__ int twice(int n) { return n ? 2 + twice(n - 1) : 0; }
__device__ int *spare(int *all) { return all + 1; }
template <class T> __global__ void unused(T) {}
__global__ void unions(Bits *bits) { bits->whole = 1; }
__global__ void fields(List list) { list.values[0] = 1; }
__global__ void several(int *out, float x) {
again:
    out[0] = erff(x);
    __threadfence();
    if (out[1]--) goto again;
    printf("%g\n", x);
}
__global__ void bytes(int *out) { ((char *)out)[1] = out[1]; }
struct Large { double all[120]; };
__global__ void large(Large table, double *out) { *out = table.all[1]; }
__global__ void fine(int *out) { *out = 1; }
"#;

#[test]
fn each_place_that_rust_cannot_say_is_named() {
    let project = Project::new(&[("a.cu", &format!("#include <cstdio>{REFUSED}"))]);
    let places = [
        ["is a union", "a.cu:2"],
        ["`values` is a pointer", "a.cu:3"],
        ["`erff`", "a.cu:11"],
        ["`__threadfence`", "a.cu:12"],
        ["jumps back", "a.cu:13"],
        ["`%g`", "a.cu:14"],
        ["this other type", "a.cu:16"],
        ["at most 960 bytes", "a.cu:18"],
    ];
    project.write("a.rs", "older");
    let errors = project.fails("cuport translate a.cu --to rust -o a.rs");
    holds(&errors, &[&["error[C003]"], places.as_flattened()].concat());
    assert!(!project.path("a.rs").exists());

    let (source, warnings) =
        succeeds(&mut project.command("cuport translate a.cu --to rust --partial"));
    for name in ["unions", "fields", "several", "bytes", "large", "twice", "spare", "unused"] {
        holds(&warnings, &[&format!("`{name}` is left out")]);
        holds(&source, &[&format!("// `{name}` is not translated:\n// - a.cu:"), "pub fn fine("]);
    }
    assert_eq!(source.matches("pub fn").count(), 1);
}

#[test]
fn the_manuals_example_is_what_it_writes_even_from_a_file_of_windows() {
    let page = include_str!("../../../docs/translating.md");
    let block = |mark| page.split_once(mark).unwrap().1.split_once("```").unwrap().0;
    let source = format!("\u{feff}{}", block("```cuda\n").replace('\n', "\r\n"));
    let project = Project::new(&[("smooth.cu", &source)]);
    holds(&project.ok("cuport translate smooth.cu --to rust"), &[block("```rust,ignore\n")]);
}

#[test]
fn globals_become_constants_or_parameters_and_text_stays_text() {
    let source = r#"
#include <cassert>
#include <cstdio>
__constant__ int fixed[2] = {1, 2};
__constant__ float given[4];
__device__ unsigned count = 7;
/* A comment
   that has "*" and
   fn main() { } in it. */
__global__ void match(float *self) {
    extern __shared__ double tile[];
    assert(fixed[threadIdx.x] > 0);
    *self = given[atomicAdd(&count, 1)] + tile[0];
    printf("{%s} \"%5.2f\" %03x%%\n", "}", *self, count);
}
int main() { float host[4] = {}; cudaMemcpyToSymbol(given, host, sizeof host); }
"#;
    let project = Project::new(&[("a.cu", source)]);
    insta::assert_snapshot!("globals", project.ok("cuport translate a.cu --to rust"));
}

#[test]
fn deep_nesting_and_several_files_are_refused() {
    let sum = vec!["n"; 200].join(" + ");
    let deep = format!("__global__ void k(int *out, int n) {{\n*out = {sum}; }}");
    let project = Project::new(&[("a.cu", &deep), ("b.cu", "")]);
    holds(&project.fails("cuport translate a.cu --to rust"), &["nests more than 120", "a.cu:2"]);
    holds(&project.fails("cuport translate a.cu b.cu --to rust"), &["takes one file"]);
}
