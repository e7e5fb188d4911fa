//! `cuport cc`: what the two passes see, and what comes out.

use crate::project::{ANSWER, Project, holds, succeeds};

#[test]
fn a_program_needs_no_library_at_run_time() {
    let project = Project::new(&[("app.cu", ANSWER)]);
    project.ok("cuport cc app.cu");
    let mut program = project.command("./a.out");
    assert_eq!(succeeds(program.env_clear().env("CUPORT_DEVICE", "reference")).0, "42\n");
    assert_eq!(project.ok("cuport cc -run -o app app.cu -DANSWER=7"), "7\n");
}

#[test]
fn every_installed_clang_builds_a_program() {
    let project = Project::new(&[("app.cu", ANSWER)]);
    for clang in (16..=19).map(|version| format!("clang++-{version}")) {
        if project.command(&format!("{clang} --version")).output().is_ok() {
            let mut command = project.command("cuport cc -run -rdc=true -std=c++11 app.cu");
            assert_eq!(succeeds(command.env("CUPORT_CLANG", clang)).0, "42\n");
        }
    }
}

#[test]
fn both_passes_have_nvccs_macros() {
    let source = r#"
#if !(__CUDACC__ && __NVCC__ && __CUPORT__ && __CUDACC_VER_MAJOR__ == 12 && CUDART_VERSION == 12000)
#error version
#endif
#if !(__CUDACC_RDC__ && __CUDACC_EXTENDED_LAMBDA__ && __CUDACC_RELAXED_CONSTEXPR__ && _OPENMP)
#error flags
#endif
#if !__OPTIMIZE__ || !CUDA_API_PER_THREAD_DEFAULT_STREAM || __cplusplus != 201703 || __STRICT_ANSI__
#error dialect
#endif
static_assert(char(-1) > 0, "a flag that changes a type reaches both passes");
__host__ __device__ int architecture() {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return -1;
#endif
}
#define ANSWER architecture() + 1
"#;
    let main = ANSWER.replace("host);\n}", "host + architecture());\n}");
    let project = Project::new(&[("app.cu", &format!("{source}{main}"))]);
    let flags = "-O2 -arch=sm_90 -rdc=true --extended-lambda --expt-relaxed-constexpr \
        --default-stream per-thread -Xcompiler -fopenmp,-funsigned-char";
    assert_eq!(project.ok(&format!("cuport cc -run app.cu {flags}")), "900\n");
}

#[test]
fn the_architecture_is_the_named_one_unless_that_does_not_port() {
    let source = r#"
#include <cstdio>
__global__ void say() {
#if __CUDA_ARCH__ >= 900
    asm("cp.async.wait_all;");
#elif defined(__CUDA_ARCH__)
    printf("%d ", __CUDA_ARCH__);
#endif
}
int main() {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    say<<<1, 1>>>();
    cudaDeviceSynchronize();
    printf("%d.%d", device.major, device.minor);
}
"#;
    let project = Project::new(&[("app.cu", source)]);
    assert_eq!(project.ok("cuport cc -run app.cu -arch=sm_35"), "700 7.0");
    assert_eq!(project.ok("cuport cc -run app.cu -gencode arch=compute_86,code=sm_86"), "860 8.6");
    let output = project.command("cuport cc -run app.cu -arch=sm_90").output().unwrap();
    assert_eq!(output.stdout, b"700 7.0");
    holds(&String::from_utf8_lossy(&output.stderr), &["compiled for sm_70", "app.cu:5"]);
}

#[test]
fn a_source_that_ports_for_no_architecture_shows_what_stops_each() {
    let source = r#"
__global__ void wait(long *ticks) {
#if __CUDA_ARCH__ >= 800
    asm("barrier.cluster.wait;");
#else
    *ticks = __isShared(ticks);
#endif
    ticks[1] = __isLocal(ticks);
}
"#;
    let project = Project::new(&[("app.cu", source)]);
    let output = project.command("cuport cc -c app.cu -arch=sm_90").output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let (asked, fallback) = errors.split_once("for sm_70").unwrap();
    holds(asked, &["app.cu:4", "app.cu:8"]);
    holds(fallback, &["app.cu:6"]);
    assert!(!fallback.contains("app.cu:8") && !output.status.success());
}

#[test]
fn what_gcc_lets_pass_compiles_in_silence() {
    let source = r#"
#include <algorithm>
#include <cinttypes>
#include <complex>
#pragma nv_diag_suppress 177
void old() throw(int);
struct Base { virtual void a(), b(); };
struct Derived : Base { void a() override; void b(); };
__global__ void unrolled(int *p) {
#pragma unroll(2)
    for (int i = 0; i < 4; i++) p[i] = i;
}
__global__ void k(int *p, float x) { register int i = 0; int a[] = {x, 2.5}; p[i] = a[0]; }
int host(int n, double d) {
    char *text = "writable";
    int vla[n], narrow[] = {d};
    typeof(n) m = ({ vla[0] = narrow[0]; });
    return printf("%"PRIu64"%s", uint64_t(m), text);
}
"#;
    let project = Project::new(&[("a.cu", source), ("old.c", "main() { return puts(\"\"); }")]);
    let (_, messages) = succeeds(&mut project.command("cuport cc -c a.cu -Xcompiler -Werror"));
    assert!(!messages.contains("error"), "{messages}");
    project.ok("cuport cc -c old.c -std=c++17 -Xcompiler -std=gnu89");
    assert!(project.path("a.o").exists() && project.path("old.o").exists());
}

#[test]
fn what_only_nvcc_accepts_is_repaired() {
    let header = "#define LAUNCH(k, p) k << <1, 1 >> > (p)
struct Six { typedef int Type; template <int N> __device__ int times() { return 6 * N; } };
template <class T> struct Twice { template <int N> __device__ static void of(T &x) { x *= N; } };
template <class T> __device__ int product(T t) {
    T::Type value = t.times<7>(), ignored = 1;
    Twice<decltype(ignored)>::of<2>(ignored);
#pragma unroll
    if (value < 0) value = 0;
#pragma unroll -1
    for (int i = 0; i < 2; i++) value += i;
    return value;
}
#define ANSWER product(Six()) + __LINE__";
    let main = ANSWER
        .replace("answer<<<1, 1>>>(device)", "LAUNCH(answer, device); answer<< <1, 1>> >(device)");
    let project = Project::new(&[("a.h", header), ("a.cu", &format!("#include \"a.h\"{main}"))]);
    assert_eq!(project.ok("cuport cc -run -MMD a.cu"), "49\n");
    assert_eq!(project.read("a.d"), "a.out : a.cu \\\n    a.h\n");
    assert_eq!(project.read("a.h"), header);
}

#[test]
fn a_host_function_in_a_kernel_stays_an_error() {
    let source = "int host();
        __host__ __device__ int both() { return host(); }
        __global__ void k(int *p) { *p = both(); }";
    let project = Project::new(&[("a.cu", source)]);
    holds(&project.fails("cuport cc -c a.cu"), &["a.cu:2", "__host__ function 'host'"]);
}

#[test]
fn random_reals_take_no_logarithms() {
    let source = "#include <random>
        template <class E> double draw(E &e) { return std::uniform_real_distribution<>()(e); }
        template double draw(std::mt19937 &);
        template double draw(std::mt19937_64 &);
        template double draw(std::minstd_rand &);";
    let project = Project::new(&[("a.cu", source)]);
    project.ok("cuport cc -c -O2 a.cu");
    let symbols = project.ok("nm a.o");
    assert!(symbols.contains("draw") && !symbols.contains("logl"), "{symbols}");
}

#[test]
fn a_warning_shows_once_and_w_hides_it() {
    let project = Project::new(&[("a.cu", "__global__ void k() { int idle; }")]);
    let line = "cuport cc -c a.cu -Xcompiler -Wall,-fipa-pta";
    let (_, messages) = succeeds(&mut project.command(line));
    assert_eq!(messages.matches("unused variable 'idle'").count(), 1, "{messages}");
    holds(&messages, &["clang has no `-fipa-pta`"]);
    assert_eq!(succeeds(&mut project.command(&format!("{line} -w"))).1, "");
}

#[test]
fn host_floats_do_not_fuse_and_fmad_governs_the_devices() {
    let source = "__global__ void k(float *p) { p[0] = p[1] * p[2] + p[3]; }
        float host(float a, float b, float c) { return a * b + c; }";
    let project = Project::new(&[("a.cu", source)]);
    if cfg!(target_arch = "x86_64") {
        project.ok("cuport cc -c -O3 -Xcompiler -mfma a.cu");
        let code = project.ok("objdump -d a.o");
        assert!(code.contains("vmulss") && !code.contains("vfmadd"), "{code}");
    }
    let translate = |flag| project.ok(&format!("cuport translate a.cu --to opencl {flag}"));
    assert!(translate("-fmad=false").contains("FP_CONTRACT OFF"));
    assert_ne!(translate("-fmad=false"), translate("-fmad=true"));
}

#[test]
fn fast_math_takes_the_fast_functions() {
    let project = Project::new(&[("a.cu", "__global__ void k(float *p) { *p = expf(*p); }")]);
    assert!(!project.ok("cuport translate a.cu --to cuda").contains("--use_fast_math"));
    holds(&project.ok("cuport translate a.cu --to cuda -use_fast_math"), &["--use_fast_math"]);
    // Other makers' native functions can be far less accurate than NVIDIA's.
    let portable = project.ok("cuport translate a.cu --to opencl -use_fast_math");
    holds(&portable, &["-cl-mad-enable", " exp("]);
}

#[test]
fn rules_list_the_files_of_both_passes() {
    let source =
        "#ifdef __CUDA_ARCH__\n#include \"on device.h\"\n#else\n#include \"host.h\"\n#endif\n";
    let project =
        Project::new(&[("a.cu", source), ("on device.h", ""), ("host.h", ""), ("out/x", "")]);
    let rule = "a.cu \\\n    on\\ device.h \\\n    host.h\n";
    assert_eq!(project.ok("cuport cc -MM a.cu"), format!("a.o : {rule}"));
    holds(&project.ok("cuport cc -M -MT other a.cu"), &["other : a.cu", "stdio.h"]);
    assert!(!project.path("a.o").exists());
    project.ok("cuport cc -c -MMD -MP -odir out a.cu");
    assert_eq!(project.read("out/a.d"), format!("out/a.o : {rule}\non\\ device.h:\n\nhost.h:\n"));
    assert!(project.path("out/a.o").exists());
}

#[test]
fn another_toolkits_headers_and_libraries_are_passed_over() {
    let project = Project::new(&[
        ("app.cpp", &format!("#include <cuda_runtime_api.h>\n{ANSWER}")),
        ("nv/cuda_runtime.h", "#error theirs"),
        ("nv/cuda_runtime_api.h", "#error theirs"),
        ("nv/libcudart.so", "theirs"),
    ]);
    let mut command = project.command("cuport cc -run -x cu app.cpp -Inv -Lnv -lcudart -lcufft");
    let (output, messages) = succeeds(command.env("CPATH", "nv"));
    assert_eq!(output, "42\n");
    holds(&messages, &["`-lcufft` is left out"]);
}
