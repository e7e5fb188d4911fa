//! `cuport mex`, and its files in Octave.

use std::process::Command;

use crate::project::{Project, fails, holds, succeeds};

/// It returns what a function of another file computes on the device. Octave's header uses `N` too.
const GATEWAY: &str = r#"
#include <mex.h>
__device__ int number();
__global__ void answer(int *out) { *out = number() + N; }
void mexFunction(int, mxArray *out[], int, const mxArray *[]) {
    int *device, host = 0;
    cudaMalloc(&device, sizeof host);
    answer<<<1, 1>>>(device);
    cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost);
    out[0] = mxCreateDoubleScalar(host);
}
"#;
const NUMBER: &str = "__device__ int number() { return 10 * N; }";

/// It returns a complex array of 1,000 elements, which it writes whole.
const COMPLEX: &str = r#"
#include "gpu/mxGPUArray.h"
#ifndef STEP
#define STEP 1
#endif
void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[]) {
    mxGPUArray *zeros;
    mwSize i, size = 1000;
    if (nrhs > 0) {
        zeros = mxGPUCreateGPUArray(1, &size, mxSINGLE_CLASS, mxCOMPLEX, MX_GPU_INITIALIZE_VALUES);
        plhs[0] = mxGPUCreateMxArrayOnGPU(zeros);
        mxGPUDestroyGPUArray(zeros);
        return;
    }
    plhs[0] = mxCreateDoubleMatrix(size, 1, mxCOMPLEX);
    for (i = 0; i < size; i++) mxGetComplexDoubles(plhs[0])[i].imag = STEP * i;
}
"#;

fn octave(project: &Project, script: &str) -> Command {
    let mut command = project.command("octave-cli --quiet --norc --no-history --eval");
    command.arg(script);
    command
}

#[test]
fn device_arrays_serve_mex_files() {
    let project = Project::new(&[
        ("cases.cu", include_str!("../mex/cases.cu")),
        ("sample.c", include_str!("../mex/sample.c")),
        ("texture.cu", include_str!("../mex/texture.cu")),
        ("checks.m", include_str!("../mex/checks.m")),
    ]);
    assert_eq!(project.ok("cuport mex cases.cu"), "Built cases.mex\n");
    // It has a runtime of its own beside it, and must share the first.
    project.ok("cuport mex -outdir other sample.c texture.cu");
    let both = "values stale freeing forgetting keeping loading_late mistakes";
    for (device, names) in
        [("opencl:pocl", format!("uploading flat {both}")), ("reference", both.into())]
    {
        let mut command = octave(&project, &format!("addpath cuport-mex other; checks {names}"));
        let (out, errors) =
            succeeds(command.env("CUPORT_DEVICE", device).env("CUPORT_MEMORY_CAP", "64M"));
        let expected: Vec<_> = names.split(' ').map(|name| format!("{name} passes")).collect();
        assert_eq!(Vec::from_iter(out.lines()), expected);
        assert_eq!(errors.matches("holding 1048576 bytes").count(), 2, "{errors}");
    }

    // Arrays and handles outlive `clear all`, another device's choice, and the session.
    let script = "addpath cuport-mex; x = gpuArray(single(1)); cases('keep', x); clear all; \
                  x = gpuArray(single(2)); device = gpuDevice(2); y = cases('plus_one', single(3)); \
                  cases('keep', y); printf('%d', gather(x), gather(y), device.Index, gpuDeviceCount)";
    let mut command = octave(&project, script);
    let outcome = succeeds(command.env("CUPORT_DEVICE", "opencl:pocl,reference"));
    assert_eq!(outcome, ("2422".into(), String::new()));

    let mut command = octave(&project, "addpath cuport-mex; gpuArray(1)");
    holds(&fails(command.env("CUPORT_DEVICE", "opencl:absent")), &["error: ", "opencl:absent"]);
}

#[test]
fn mexcuda_builds_and_loads_anew() {
    let project = Project::new(&[
        ("it's/answer.cu", GATEWAY),
        ("it's/number.cu", NUMBER),
        ("flags", "-dynamic 'NVCCFLAGS=$NVCCFLAGS -arch=sm_80 -DN=2'"),
        ("ramp.c", COMPLEX),
    ]);
    project.ok("cuport mex -setup");
    let script = r#"
        addpath cuport-mex;
        mexcuda('-silent', '-largeArrayDims', '-dynamic', '-DN=1', 'it''s/*.cu');
        disp(answer());
        mexcuda('-silent', '@flags', 'it''s/answer.cu', 'it''s/number.cu');
        disp(answer());
        mexcuda -silent -R2018a ramp.c
        assert(ramp(), (0:999)' * 1i);
        disp(ramp(1));
        mexcuda -silent -R2018a ramp.c -DSTEP=2
        assert(ramp(), (0:999)' * 2i);
        system('cp ramp.mex copy && mv copy ramp.mex');
        try, ramp(); catch problem, disp(problem.identifier); end
        try, mexcuda absent.cu; catch problem, disp(problem.message); end"#;
    let expected = ["11\n22\n", "1000x1 complex single gpuArray", "cuport:rebuilt", "absent.cu"];
    holds(&succeeds(&mut octave(&project, script)).0, &expected);
    holds(&fails(&mut octave(&project, "ramp(1)")), &["not on the path", "cuport-mex')"]);

    // Objects link later, and the file finds its runtime after a move.
    project
        .ok("cuport mex -c -dynamic -DN=3 -outdir objects \"it's/answer.cu\" \"it's/number.cu\"");
    project.ok("cuport mex objects/number.o objects/answer.o -output third.mexa64");
    project.ok("mv third.mex objects");
    assert_eq!(succeeds(&mut octave(&project, "cd objects; disp(third())")).0, "33\n");

    project.write("bare.c", "int other(void) { return 0; }");
    project.write("lacking.c", "void absent(void); void mexFunction() { absent(); }");
    for (line, cause) in [("bare.c", "mexFunction"), ("lacking.c", "absent")] {
        project.write("old.mex", "");
        holds(&project.fails(&format!("cuport mex {line} -output old")), &["undefined", cause]);
        assert!(!project.path("old.mex").exists());
    }
}

#[test]
fn bad_requests_are_refused() {
    let project = Project::new(&[
        ("a.cu", GATEWAY),
        ("my-file.cu", GATEWAY),
        ("loop", "@loop"),
        ("cuport-mex/gather.m", "mine"),
    ]);
    for (arguments, cause) in [
        ("", "no input files"),
        ("absent.cu", "cannot read absent.cu"),
        ("my-file.cu", "`my-file` cannot be the name of a function"),
        ("a.cu -output", "`-output` needs a value"),
        ("a.cu -compatibleArrayDims", "mwSize"),
        ("a.cu -bogus", "unknown flag `-bogus`"),
        ("a.cu -lib", "only MEX files"),
        ("a.cu FFLAGS=-O", "FFLAGS is unknown"),
        ("a.cu 'CXXFLAGS=\"-O'", "CXXFLAGS: a quote is not closed"),
        ("@loop", "names itself"),
        ("a.cu -matlab .", "has no extern/include/mex.h"),
        ("a.cu -outdir loop", "cannot make loop"),
        ("a.cu", "gather.m exists and is not cuport's"),
    ] {
        holds(&project.fails(&format!("cuport mex {arguments}")), &[cause]);
    }
    assert_eq!(project.read("cuport-mex/gather.m"), "mine");
    holds(&fails(project.command("cuport mex a.cu").env("PATH", "")), &["octave-dev"]);
}

/// There is no MATLAB to test with, so Octave's header and library stand in its places.
#[test]
fn a_build_for_matlab_takes_its_headers_and_libraries() {
    let project = Project::new(&[("ramp.c", COMPLEX)]);
    let folder = |name| project.ok(&format!("mkoctfile -p {name}")).trim().to_owned();
    let (headers, libraries) = (folder("OCTINCLUDEDIR"), folder("OCTLIBDIR"));
    let header = format!(
        "#pragma once\n#define R2018a 1\n#define MX_HAS_INTERLEAVED_COMPLEX MATLAB_DEFAULT_RELEASE\n\
         #include <stdint.h>\n#include \"{headers}/octave-config.h\"\n\
         #define int64_t size_t\n#include \"{headers}/mxtypes.h\"\n#undef int64_t\n\
         #include \"{headers}/mex.h\"\n#undef HAVE_OCTAVE\n"
    );
    project.write("root/extern/include/mex.h", header);
    let version = "extern \"C\" void mexfilerequiredapiversion() {}";
    project.write("root/extern/version/cpp_mexapi_version.cpp", version);
    let known = ["octmex", "octinterp"].map(|name| format!("{libraries}/lib{name}.so"));
    let library = known.iter().find(|path| std::fs::exists(path).unwrap()).unwrap();
    for name in ["mx", "mex"] {
        let script = format!("INPUT({library})");
        project.write(&format!("root/bin/glnxa64/lib{name}.so"), script);
    }
    project.ok("cuport mex -matlab root -R2018a ramp.c");
    let exports = project.ok("nm --dynamic --defined-only --just-symbols ramp.mexa64");
    assert_eq!(exports, "mexFunction\nmexfilerequiredapiversion\n");
    assert!(project.path("cuport-mex/private/cuport_methods.mexa64").exists());
}
