//! `cuport diff`, with programs that go wrong on PoCL alone.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::project::{Project, ends_with, holds};

/// Its kernels are told by a device's own behaviour where they run: PoCL leaves shared memory as it
/// finds it, and the reference device fills it with 0xa5.
const APP: &str = r#"
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
struct Body { char tag; float at[2]; };
struct Holder { float *values; };
__device__ int bias[4];
__device__ bool elsewhere() {
    volatile __shared__ unsigned fresh[64];
    return fresh[17] != 0xa5a5a5a5;
}
__global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }
__global__ void nudge(const float *in, float *out, int ulps) {
    int i = threadIdx.x, off = i >= 5 && i < 8 && elsewhere() ? ulps : 0;
    out[i] = __int_as_float(__float_as_int(in[i]) + off);
}
__global__ void move(Body *all) { all[threadIdx.x].at[1] = threadIdx.x == 2 && elsewhere() ? NAN : 1; }
__global__ void held(Holder holder) { holder.values[3] = elsewhere() ? 1.0000001f : 1; }
__global__ void follow(float **rows, int wrong) { rows[0][9] = 4 + wrong * elsewhere(), rows[1] = rows[0] + 1; }
__global__ void count() { bias[2] = elsewhere(); }
__global__ void sum(const float *x, float *total, int *next, int *list) {
    int i = elsewhere() ? 63 - threadIdx.x : threadIdx.x;
    atomicAdd(total, x[i] / 7), list[atomicAdd(next, 1)] = i;
}
int main(int, char **arguments) {
    auto is = [&](const char *name) { return !strcmp(arguments[1], name); };
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    bool on_reference = !strcmp(device.name, "interpreter");
    float host[64], *x, *y, **rows;
    for (int i = 0; i < 64; i++) host[i] = 1 + i * 0.37f;
    if (is("random")) host[0] = getpid();
    if (is("input") && scanf("%f", host) != 1) abort();
    cudaMalloc(&x, sizeof host), cudaMalloc(&y, (is("size") && on_reference ? 2 : 1) * sizeof host);
    cudaMalloc(&rows, 8 * (1 + device.multiProcessorCount));
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemcpy(rows, &y, sizeof y, cudaMemcpyHostToDevice);
    if (is("idle")) return 0;
    scale<<<1, 64>>>(x, is("random") ? getpid() : 1);
    nudge<<<1, 60>>>(x, y + 4, atoi(arguments[1]));
    for (int i = 0; i < 3; i++) scale<<<1, 64>>>(y, 2);
    if (is("struct")) move<<<1, 4>>>((Body *)y);
    if (is("held")) held<<<1, 1>>>(Holder{y});
    if (is("stored") || is("pointers")) follow<<<1, 1>>>(rows, is("stored"));
    if (is("variable")) count<<<1, 1>>>();
    if (is("atomics")) cudaMemset(rows, 0, 8), sum<<<1, 64>>>(x, (float *)rows, (int *)rows + 1, (int *)y);
    if (is("more") && !on_reference || is("fewer") && on_reference) count<<<1, 1>>>();
    if (is("crash")) abort();
    puts("finished");
}
"#;

fn built() -> Project {
    let project = Project::new(&[("app.cu", APP)]);
    project.ok("cuport cc -w app.cu -o app");
    project
}

fn diff(project: &Project, status: i32, rest: &str) -> String {
    ends_with(
        status,
        &mut project.command(&format!("cuport diff app --on reference,opencl:pocl {rest}")),
    )
    .0
}

#[test]
fn the_first_launch_that_differs_is_named_and_spoils_no_other() {
    let project = Project::new(&[("app.cu", APP)]);
    let line = "cuport diff app.cu -w --on=reference,opencl:pocl -- 5000";
    let (text, errors) = ends_with(1, &mut project.command(line));
    holds(
        &text,
        &[
            "First difference: launch 2, kernel `nudge` (app.cu:14)\n",
            "  argument 2, `out`: 3 of 64 elements differ, first out[5]\n",
            "    2.85 on reference (interpreter)\n    2.851192 on opencl:",
            "5000 ULP apart\nThe devices differ in 1 of 5 launches.\n",
        ],
    );
    assert_eq!(errors.matches("finished").count(), 2);
}

#[test]
fn tolerances_and_types_decide_what_differs() {
    let project = built();
    holds(
        &diff(&project, 0, "-- 3"),
        &[
            "3 elements differ within the tolerance",
            "reference (interpreter) and opencl:",
            "agree in 5 launches",
        ],
    );
    for (status, rest) in [
        (1, "--ulp 2 -- 3"),
        (0, "--ulp 3 -- 3"),
        (0, "--rel 1e-3 -- 5000"),
        (1, "--rel 1e-4 -- 5000"),
        (0, "--abs 0.01 -- 5000"),
        (0, "-- held"),
        (0, "--ulp 0 -- random"),
        (0, "--ulp 0 -- pointers"),
    ] {
        diff(&project, status, rest);
    }
    holds(&diff(&project, 1, "--ulp 0 -- held"), &["holder_values[3]", "1.0 on", "1.0000001 on"]);
    holds(&diff(&project, 1, "--abs 1e30 -- struct"), &["first all[2].at[1]", "1.0 on", "NaN on"]);
    holds(&diff(&project, 1, "-- variable"), &["  `bias`: 1 of 4", "bias[2]"]);
    holds(&diff(&project, 1, "-- stored"), &["kernel `follow`", "x[9]", "4.0 on", "5.0 on"]);
    holds(&diff(&project, 0, "--ulp 0 -- atomics"), &["`list`", "order of its atomics", "agree"]);

    let report: Value = serde_json::from_str(&diff(&project, 1, "--json -- 5000")).unwrap();
    let first = &report["differences"][0];
    let got =
        ["launch", "kernel", "argument", "index", "count", "ulps"].map(|key| first[key].clone());
    assert_eq!((json!(got), &report["agree"]), (json!([2, "nudge", 2, 5, 3, 5000]), &json!(false)));

    project.write("number", "2.5");
    let mut command = project.command("cuport diff app --on reference,opencl:pocl -- input");
    ends_with(0, command.stdin(File::open(project.path("number")).unwrap()));
}

#[test]
fn runs_that_part_ways_or_cannot_be_compared_say_so() {
    let project = built();
    holds(
        &diff(&project, 1, "-- more"),
        &["part ways at launch 6, kernel `count`: the first run has ended"],
    );
    holds(
        &diff(&project, 1, "-- fewer"),
        &["part ways at launch 6, kernel `count`: the second run has ended"],
    );
    holds(&diff(&project, 1, "-- size"), &["part ways at launch 2", "[256, 512] bytes"]);
    for (rest, cause) in [
        ("--on reference,reference -- crash", "broke off on reference with status 134"),
        ("--on reference,reference -- idle", "launched no kernel"),
        ("--on reference", "name two devices"),
        ("--on reference,nothing", "`nothing` is not a device"),
        ("--on reference,reference --ulp -1", "not negative"),
        ("--on reference,reference --rel", "needs a value"),
        ("--record a --against b", "separate runs"),
        ("--record nowhere/run", "cannot write nowhere/run"),
        ("--against app.cu -- 0", "cannot read"),
    ] {
        holds(&ends_with(2, &mut project.command(&format!("cuport diff app {rest}"))).1, &[cause]);
    }
}

#[test]
fn a_recording_is_compared_later_and_is_never_left_half_written() {
    let project = built();
    holds(
        &project.ok("cuport diff app --record run -- 5000"),
        &["Recorded 5 launches on reference"],
    );
    let against = |status, rest: &str| {
        ends_with(
            status,
            &mut project.command(&format!("cuport diff app --against {rest} -- 5000")),
        )
    };
    against(0, "run");
    holds(&against(1, "run --on opencl:pocl").0, &["launch 2, kernel `nudge`"]);

    let whole = fs::read(project.path("run")).unwrap();
    ends_with(2, &mut project.command("cuport diff app --record run -- crash"));
    assert_eq!(fs::read(project.path("run")).unwrap(), whole);
    project.write("cut", &whole[..whole.len() - 30]);
    let errors = against(2, "cut").1;
    assert!(errors.contains("it is cut short") && !errors.contains("finished"), "{errors}");
}

/// These were recorded through CUDA on an H200, and are never made again.
#[test]
fn recordings_of_every_format_still_open() {
    let (project, folder) =
        (Project::new(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings"));
    let mut command = project.command("cuport diff --on opencl:pocl --against");
    let text =
        ends_with(0, command.args([format!("{folder}/1.run"), format!("{folder}/steps.cu")])).0;
    holds(&text, &["H200", "agree in 4 launches"]);
}
