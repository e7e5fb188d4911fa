//! Device code that only NVIDIA's GPUs can run.

use crate::project::{Project, fails, holds, succeeds};

const SOURCE: &str = r#"
#include <cooperative_groups.h>
#include <cstdio>
__global__ void timed(long long *out) { *out = clock64(); }
__global__ void waits(int *out) { cooperative_groups::this_grid().sync(); }
__global__ void placed(int *out) { asm("mov.u32 %0, %%smid;" : "=r"(*out)); }
__global__ void plain() { printf("%d\n", __CUDA_ARCH_LIST__); }
int main(int count, char **) {
    plain<<<1, 1>>>();
    if (count > 1) timed<<<1, 1>>>(nullptr);
    cudaDeviceSynchronize();
}
"#;

#[test]
fn it_builds_with_a_warning_and_fails_only_where_it_is_launched_elsewhere() {
    let project = Project::new(&[("app.cu", SOURCE)]);
    let (_, warnings) = succeeds(&mut project.command("cuport cc app.cu -arch=sm_80 -o app"));
    holds(
        &warnings,
        &["app.cu:4", "only on NVIDIA's GPUs (P014)", "app.cu:5", "app.cu:6", "%smid"],
    );
    assert_eq!(project.ok("./app"), "800\n");
    holds(&fails(&mut project.command("./app timed")), &["app.cu:4", "P014", "cycle counter"]);

    holds(&project.fails("cuport translate app.cu --to opencl"), &["P014", "app.cu:4"]);
    let cuda = project.ok("cuport translate app.cu --to cuda");
    assert!(["%%clock64", "%%globaltimer", "%%smid"].iter().all(|part| cuda.contains(part)));
}

#[test]
fn a_path_for_earlier_gpus_that_runs_everywhere_comes_first() {
    let source = r#"
__global__ void sum(int *p) {
#if __CUDA_ARCH__ >= 800
    asm("redux.sync.add.s32 %0, %1, -1;" : "=r"(*p) : "r"(1));
#else
    *p = __popc(__ballot_sync(~0u, true));
#endif
}
"#;
    let project = Project::new(&[("app.cu", source)]);
    let (_, warnings) = succeeds(&mut project.command("cuport cc -c app.cu -arch=sm_80"));
    holds(&warnings, &["compiled for sm_70", "app.cu:4"]);
    assert!(!warnings.contains("P014"));
}
