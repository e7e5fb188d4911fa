//! `cuport fpga`, and programs that run from its bundles.

mod aoc;
mod bundles;
mod crates;
mod reports;

use std::fs;
use std::path::Path;
use std::process::Command;

use cuport::Device;

use crate::project::*;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A kernel with a barrier and a helper, which prints `[6, 4, 2, 0]`.
const MIRROR: &str = r#"#include <cstdio>
#include <cassert>
__device__ int twice(int x) { return 2 * x; }
__global__ void mirror(const int *in, int *out) {
    __shared__ int tile[64];
    assert(in[threadIdx.x] >= 0);
    tile[threadIdx.x] = twice(in[threadIdx.x]);
    __syncthreads();
    out[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
int main() {
    int *in, *out, host[8] = {0, 1, 2, 3};
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    mirror<<<1, 4>>>(in, out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("[%d, %d, %d, %d]\n", host[0], host[1], host[2], host[3]);
}
"#;
const MIRRORED: &str = "[6, 4, 2, 0]\n";

/// Whether there is an emulator. Where the tests are told to expect one, its absence fails them.
fn has_emulator() -> bool {
    let found = Device::open("opencl:fpga");
    let is_required =
        std::env::var("CUPORT_TEST_DEVICES").is_ok_and(|all| all.contains("opencl:fpga"));
    assert!(found.is_ok() || !is_required, "{found:?}");
    found.is_ok()
}

fn repository_file(path: &str) -> String {
    fs::read_to_string(Path::new(WORKSPACE).join(path)).unwrap()
}

impl Project {
    /// A command line whose kernels come from a bundle, on the emulator.
    fn bundled(&self, bundle: &str, line: &str) -> Command {
        let mut command = self.command(line);
        command.env("CUPORT_DEVICE", "opencl:fpga").env("CUPORT_BUNDLE", bundle);
        command
    }

    /// The same on a stand-in for a board, which takes the emulator's binary for its own.
    fn on_board(&self, bundle: &str, line: &str) -> Command {
        if !self.path("board.so").exists() {
            self.write("board.c", include_str!("board.c"));
            self.ok(
                "gcc -shared -fPIC board.c -o board.so -Wl,--no-as-needed -l:libOpenCL.so.1 -ldl",
            );
        }
        for file in fs::read_dir(self.path(bundle)).unwrap() {
            let path = file.unwrap().path();
            if let Some(stem) = path.to_str().unwrap().strip_suffix(".emulator.aocx") {
                fs::copy(&path, format!("{stem}.aocx")).unwrap();
            }
        }
        let mut command = self.bundled(bundle, line);
        command.env("OPENCL_DYLIB_PATH", self.path("board.so"));
        command.env("BOARD_PLATFORM", "Intel(R) FPGA SDK for OpenCL(TM)");
        command
    }
}

#[test]
fn the_commands_of_the_guide_work() {
    if !has_emulator() {
        return;
    }
    let guide = repository_file("docs/fpga.md");
    let steps = guide.split("\n## ").find(|part| part.starts_with("From CUDA")).unwrap();
    let script: String =
        steps.split("```sh\n").skip(1).filter_map(|it| it.split("```").next()).collect();
    let example = "cli/examples/histogram.cu";
    let project = Project::new(&[(example, &repository_file(example)), ("guide.sh", &script)]);
    let folder = Path::new(env!("CARGO_BIN_EXE_cuport")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let (out, _) = succeeds(project.command("sh -e guide.sh").env("PATH", path));
    let shown = steps.split("```text\n").skip(1).filter_map(|it| it.split("```").next());
    holds(&out, &shown.collect::<Vec<_>>());
    assert_eq!(out.matches("FPGA Emulation Device\nPASS\n").count(), 2, "{out}");
}
