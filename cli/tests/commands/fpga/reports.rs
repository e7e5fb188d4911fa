//! What is said of a CUDA program's kernels before any compile, and the source for its own host.

use super::*;

const KERNELS: &str = r#"template <class T> __global__ void sum(const T *in, int n, T *out) {
    T total = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        total += in[i];
    atomicAdd(out, total);
}
namespace tiles2 { __global__ void flip(float *__restrict__ to, const float *__restrict__ from) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = from[threadIdx.x] * 0.1;
    __syncthreads();
    to[threadIdx.x] = __shfl_xor_sync(~0u, tile[threadIdx.y], 1);
} }
extern "C" __global__ void unknown(int *x) { x[threadIdx.x] = __syncthreads_or(x[0]); }
void host(float *f, int *i, int threads) {
    const dim3 block(16, 4);
    sum<float><<<threads, 128>>>(f, 9, f);
    sum<int><<<1, 32>>>(i, 9, i);
    tiles2::flip<<<2, block, 300>>>(f, f + 99);
    unknown<<<1, 8>>>(i);
    unknown<<<1, threads>>>(i);
#ifdef WIDE
    sum<double><<<1, 32>>>(0, 9, 0);
#endif
}
"#;

#[test]
fn translation_states_blocks_and_reports_what_pipelines_badly() {
    let project = Project::new(&[("app.cu", KERNELS)]);
    let (source, report) = succeeds(&mut project.command("cuport translate app.cu --to altera"));
    insta::assert_snapshot!("report", report);
    holds(
        &source,
        &["reqd_work_group_size(16, 4, 1)", "restrict from_base", "local_mem_size(512)"],
    );
    holds(&source, &["max_work_group_size(1024, 1, 1)))\nkernel void unknown("]);
    holds(&source, &["reqd_work_group_size(128, 1, 1)))\nkernel void sum_float(", "char* in_base"]);

    let flags =
        "--block unknown=8x2 --simd=unknown=4 --serial=sum_float --restrict -DUNUSED --serial=flip";
    let (source, report) =
        succeeds(&mut project.command(&format!("cuport translate app.cu --to altera {flags}")));
    holds(&source, &["reqd_work_group_size(8, 2, 1)))\n__attribute__((num_simd_work_items(4)))"]);
    holds(&source, &["max_global_work_dim(0)))\nkernel void sum_float(", "restrict in_base"]);
    assert_eq!(report.matches("a grid-stride loop").count(), 1, "{report}");
    assert_eq!(report.matches("one work-item that loops over the grid").count(), 2, "{report}");
}

#[test]
fn every_violation_is_shown_and_nothing_is_written() {
    let project = Project::new(&[("app.cu", KERNELS)]);
    let mut command = project.command("cuport fpga app.cu --simd unknown=4 -- -DWIDE");
    holds(&fails(&mut command), &["the report has 2 violations"]);
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    holds(
        &report,
        &[
            "violation     app.cu:13:",
            "need a fixed block",
            "app.cu:5: `sum_double` uses 64-bit atomics",
        ],
    );
    assert!(!project.path("app.fpga").exists());
    project.ok("cuport fpga app.cu --report --serial=sum_double -- -DWIDE");
    assert!(
        !project
            .ok("cuport fpga app.cu --report --skip sum_double -- -DWIDE")
            .contains("sum_double")
    );
}

#[test]
fn bad_arguments_are_named() {
    let project = Project::new(&[("app.cu", MIRROR), ("notes.txt", "text"), ("empty/file", "")]);
    for (arguments, words) in [
        ("app.cu --block miror=4", "no kernel is called `miror`; there are `mirror`"),
        ("app.cu --block 2000", "1 violation"),
        ("app.cu --unchecked", "-DNDEBUG"),
        ("missing.cu", "cannot read missing.cu"),
        ("notes.txt", "notes.txt has no kernels"),
        ("empty", "empty has no Cargo.toml"),
        ("app.cu -o notes.txt", "cannot create notes.txt"),
    ] {
        holds(&project.fails(&format!("cuport fpga {arguments}")), &[words]);
    }
}

#[test]
fn a_kernel_that_keeps_too_much_stays_a_grid() {
    let source = "__global__ void big(int *x) { int own[999]; own[x[0]] = 1; __syncthreads(); x[threadIdx.x] = own[x[1]]; }";
    let project = Project::new(&[("app.cu", source)]);
    let report = project.ok("cuport fpga app.cu --serial --report");
    holds(&report, &["a work-item for each thread", "app.cu:1: the kernel cannot be made serial"]);
    holds(&project.ok("cuport fpga app.cu --serial --report --block 64"), &["loops over the grid"]);
}
