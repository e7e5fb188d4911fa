//! What stands in for NVIDIA's libraries: its limits, and its use from C.

use crate::project::{Project, holds, succeeds};

#[test]
fn what_the_templates_lack_is_refused_by_name() {
    let source = "#include <cub/cub.cuh>
        #include <cuda/barrier>
        cub::GridBarrier barrier;
        __global__ void k() { cub::BlockScan<int, 32>().Sideways(); }
        cuda::stream_ref stream;";
    let project = Project::new(&[("app.cu", source)]);
    let messages = project.fails("cuport cc app.cu");
    holds(&messages, &["error[C001]: `cuda/barrier` is a header of libcu++", "app.cu:2"]);
    for name in ["cub::GridBarrier", "cub::BlockScan::Sideways", "cuda::stream_ref"] {
        holds(&messages, &[&format!("error[C002]: `{name}` is not in")]);
    }
    holds(&project.ok("cuport scan ."), &["C002  `cub::GridBarrier`: "]);
}

#[test]
fn a_call_outside_the_offered_sets_is_refused_by_name() {
    let host = "#include <cublas_v2.h>
        #include <curand.h>
        #include <nvml.h>
        void f(cublasHandle_t h, curandGenerator_t g) {
            cublasSgetrfBatched(h, 0, 0, 0, 0, 0, 0);
            curandCreateGenerator(&g, CURAND_RNG_PSEUDO_MTGP32);
            nvmlDeviceSetPersistenceMode(0, 0);
        }";
    let device = "#include <curand_kernel.h>\n__global__ void k(curandStateSobol32_t *state) {}";
    let old_c = "#include <cublas.h>\nint main() { cublasStrsm(); }";
    let project = Project::new(&[("host.cpp", host), ("device.cu", device), ("old.c", old_c)]);
    let messages = project.fails("cuport cc -c host.cpp");
    let names = ["cublasSgetrfBatched", "CURAND_RNG_PSEUDO_MTGP32", "nvmlDeviceSetPersistenceMode"];
    for (name, line) in names.iter().zip(5..) {
        holds(
            &messages,
            &[&format!("error[C002]: `{name}` is not in"), &format!("host.cpp:{line}")],
        );
    }
    holds(&project.fails("cuport cc -c device.cu"), &["error[C002]: `curandStateSobol32_t`"]);
    // C may call what nothing declares.
    holds(&project.fails("cuport cc old.c -lcublas"), &["cublasStrsm"]);
}

#[test]
fn c_can_call_nvml_and_the_older_cublas() {
    let source = r#"#include <cublas.h>
        #include <nvml.h>
        #include <stdio.h>
        int main(void) {
            float values[] = {3, -4}, *x;
            cublasAlloc(2, sizeof(float), (void **)&x);
            cublasSetVector(2, sizeof(float), values, 1, x, 1);
            printf("norm %g\n", cublasSnrm2(2, x, 1));
            cublasSgemv('n', 2, 1, 1, x, 1, x, 1, 0, x, 1);
            printf("error %d\n", cublasGetError());

            unsigned count = 0, power;
            nvmlDevice_t device;
            char name[64];
            printf("early %d\n", nvmlDeviceGetCount(&count));
            nvmlInit(), nvmlDeviceGetCount(&count), nvmlDeviceGetHandleByIndex(0, &device);
            nvmlDeviceGetName(device, name, sizeof name);
            printf("%u %s, power %d\n", count, name, nvmlDeviceGetPowerUsage(device, &power));
            return nvmlShutdown();
        }"#;
    let project = Project::new(&[("app.c", source)]);
    project.ok("cuport cc app.c -lcublas -lnvidia-ml");
    let (text, messages) = succeeds(&mut project.command("./a.out"));
    assert_eq!(text, "norm 5\nerror 7\nearly 1\n1 interpreter, power 3\n");
    holds(&messages, &["in cublasSgemv, `lda` is 1"]);
}
