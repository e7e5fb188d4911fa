//! What ported programs are told of their memory and their time, and how they bear driver failures.

use crate::project::{Project, fails, holds, succeeds};

/// The argument chooses a case. With `-DARENAS`, a kernel follows a stored pointer.
const CASES: &str = r#"#include <cstdio>
#include <string>
#include <unistd.h>
#include <vector>
__global__ void bump(char *bytes) { bytes[threadIdx.x]++; }
char *allocate(size_t bytes) {
    char *buffer = nullptr;
    if (cudaMalloc(&buffer, bytes)) exit(3);
    return buffer;
}
void filter(size_t bytes) {
    char *buffers[20];
    buffers[0] = allocate(bytes);
    for (auto &buffer : buffers) buffer = allocate(bytes);
    for (auto &buffer : buffers) cudaFree(buffer);
}
struct Owner { char *buffer; ~Owner() { cudaFree(buffer); } } owner;
#ifdef ARENAS
__global__ void follow(int **link) { **link = 1; }
#endif
extern "C" bool cuportTestFailCall(unsigned long);
extern "C" long cuportTestDriverObjects();

long resident() {
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    fscanf(file, "%*d %ld", &pages);
    fclose(file);
    return pages * 4096;
}

#define TRY(call) if (call) return -1
int tour() {
    char *device, *scratch, *pinned, value = 1;
    cudaStream_t stream;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    TRY(cudaMalloc(&device, 8) || cudaMallocHost(&pinned, 8) || cudaStreamCreate(&stream));
    TRY(cudaMemcpy(device, &value, 1, cudaMemcpyDefault) || cudaEventCreate(&event));
    TRY(cudaMallocAsync(&scratch, 8, stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 2; i++) bump<<<1, 1, 0, stream>>>(device);
    TRY(cudaMemcpyAsync(scratch, device, 1, cudaMemcpyDefault, stream) || cudaStreamEndCapture(stream, &graph));
    TRY(cudaGraphInstantiate(&instance, graph) || cudaGraphLaunch(instance, stream));
    TRY(cudaMemcpyAsync(pinned, scratch, 1, cudaMemcpyDefault, stream) || cudaFreeAsync(scratch, stream));
    TRY(cudaEventRecord(event, stream) || cudaEventSynchronize(event));
    return *pinned;
}

int main(int, char **words) {
    std::string which = words[1];
    size_t free, total;
    if (which == "leaks") {
        owner.buffer = allocate(77);
        for (int round = 0; round < atoi(words[2]); round++) filter(1 << 20);
    } else if (which == "resets") {
        void *pinned;
        cudaMallocHost(&pinned, 55);
        cudaDeviceReset();
    } else if (which == "budgets") {
        cudaDeviceProp properties;
        cudaGetDeviceProperties(&properties, 0);
        cudaFree(allocate(5 << 20));
        cudaMemGetInfo(&free, &total);
        printf("%zu %zu %zu ", properties.totalGlobalMem >> 20, total >> 20, free >> 20);
        allocate(free / 4 * 3);
        cudaMemGetInfo(&free, &total);
        printf("%zu", free >> 20);
    } else if (which == "reuses") {
        for (int round = 0; round < 3; round++) {
            char *buffer = allocate(3000), value;
            bump<<<1, 4>>>(buffer + 2996);
            cudaMemcpy(&value, buffer + 2999, 1, cudaMemcpyDeviceToHost);
            printf("%d", value);
            cudaFree(buffer);
        }
    } else if (which == "returns") {
        char *buffer = allocate(520000000);
        cudaMemset(buffer, 1, 520000000);
        cudaDeviceSynchronize();
        long held = resident();
        cudaFree(buffer);
        for (int tries = 0; tries < 500 && held - resident() < 510000000; tries++) usleep(10000);
        return held - resident() < 510000000;
    } else if (which == "faults") {
        tour();
        cudaDeviceReset();
        long objects = cuportTestDriverObjects(), errors = 0;
        for (int call = 1, is_beyond = false; !is_beyond; call++) {
            cuportTestFailCall(call);
            int value = tour();
            is_beyond = cuportTestFailCall(0);
            errors += value == -1;
            cudaDeviceReset();
            if ((value != 3 && (is_beyond || value != -1)) || cuportTestDriverObjects() != objects)
                printf("call %d: %d, %ld objects; ", call, value, cuportTestDriverObjects() - objects);
        }
        printf("%s", errors > 10 ? "survived" : "no errors");
    }
}
"#;

/// The devices that run on the host, and that the tests have to have.
fn devices() -> Vec<&'static str> {
    let required = std::env::var("CUPORT_TEST_DEVICES").unwrap_or_default();
    let is_present = |spec: &&str| required.contains(spec) || cuport::Device::open(spec).is_ok();
    ["reference", "opencl:pocl"].into_iter().filter(is_present).collect()
}

fn check(flags: &str) -> Project {
    let project = Project::new(&[("app.cu", CASES)]);
    project.ok(&format!("cuport cc -w {flags} app.cu"));
    let leak = [" at app.cu:8 in allocate", "\n      called from app.cu:13 in filter"];
    let from_main = "\n      called from app.cu:55 in main\n";
    for device in devices() {
        let command = |case: &str, variable: &str| {
            let mut command = project.command(&format!("./a.out {case}"));
            command.env("CUPORT_DEVICE", device).envs(variable.split_once('='));
            command
        };
        let (_, errors) = succeeds(&mut command("leaks 3", "CUPORT_LEAKS=1"));
        holds(&errors, &["3145728 bytes in 3 allocations, never freed", leak[0], leak[1]]);
        assert!(errors.ends_with(from_main) && errors.lines().count() == 4, "{errors}");
        assert_eq!(succeeds(&mut command("leaks 0", "CUPORT_LEAKS=1")).1, "");
        assert_eq!(succeeds(&mut command("leaks 3", "")).1, "");
        let (_, errors) = succeeds(&mut command("resets", "CUPORT_LEAKS=1"));
        holds(&errors, &["host memory", "55 bytes in 1 allocation, left for", "app.cu:58"]);

        let output = command("leaks 99", "CUPORT_MEMORY_CAP=64M").output().unwrap();
        assert_eq!(output.status.code(), Some(3));
        let figures = "1048576 more bytes: 66060365 are live, 0 cached and 1048499 free";
        let parts = [figures, "in 44 allocations", leak[0], leak[1], from_main];
        holds(&String::from_utf8_lossy(&output.stderr), &parts);
        assert_eq!(succeeds(&mut command("budgets", "CUPORT_MEMORY_CAP=64M")).0, "64 64 64 16");
        holds(&fails(&mut command("resets", "CUPORT_MEMORY_CAP=6 4")), &["CAP is `6 4`"]);

        assert_eq!(succeeds(&mut command("reuses", "")).0, "111");
        succeeds(&mut command("returns", ""));
        if device != "reference" {
            let output = command("faults", "").output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), "survived", "{output:?}");
        }
    }
    project
}

#[test]
fn leaks_figures_and_failures_with_a_buffer_for_each_allocation() {
    let project = check("-O2");
    for device in devices() {
        let mut command = project.command("./a.out reuses");
        command.envs([
            ("CUPORT_PROFILE", "1"),
            ("CUPORT_TRACE", "t.json"),
            ("CUPORT_DEVICE", device),
        ]);
        succeeds(&mut command);
        holds(&succeeds(&mut command).1, &["GB/s", "\n  bump ", " 3 ", "from source: 0 "]);
        let trace: serde_json::Value = serde_json::from_str(&project.read("t.json")).unwrap();
        let events = trace["traceEvents"].as_array().unwrap().iter();
        assert_eq!(events.filter(|it| it["name"] == "bump" && it["args"]["bytes"] == 4).count(), 3);
    }
}

#[test]
fn leaks_figures_and_failures_in_arenas() {
    check("-DARENAS");
}
