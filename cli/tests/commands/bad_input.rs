//! Sources that are wrong, unsupported or oddly saved.

use crate::project::{ANSWER, Project, fails, holds, succeeds};

/// Compiles a source that must be refused, over an older output. Returns the messages.
#[track_caller]
fn refusal(source: impl AsRef<[u8]>) -> String {
    let project = Project::new(&[("bad.o", "older")]);
    project.write("bad.cu", source);
    let messages = project.fails("cuport cc -c bad.cu");
    assert!(!project.path("bad.o").exists());
    messages
}

#[test]
fn all_that_is_unsupported_shows_in_one_run() {
    let source = r#"
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
template <class T> __global__ void child(T *p) { *p = fibonacci(*p); }
__global__ void parent(int *p) {
    child<<<dim3(1, 1), 32>>>(
        p);
    cudaDeviceSynchronize();
    asm volatile("wgmma.fence.sync.aligned;");
}
void host(int *p) { child<<<1, 1>>>(p); }
"#;
    insta::assert_snapshot!("refusals", refusal(source));
}

#[test]
fn each_code_names_the_line() {
    for (code, line) in [
        (
            "P001",
            "struct S { __device__ int f(int n) { return n ? f(n / 2) * f(n - 1) : 1; } }; *p = S().f(*p);",
        ),
        ("P002", "k<<<1, 1>>>(p);"),
        ("P003", "asm(\"mbarrier.init.b64 [%0], 1;\" :: \"l\"(p));"),
        ("P004", "extern __device__ int elsewhere(); *p = elsewhere();"),
        ("P005", "*(void **)p = malloc(*p);"),
        ("P006", "(*(void (**)(double, char))p)(1, 2);"),
        ("P007", "*(__int128 *)p /= p[9];"),
        ("P008", "*p = __nvvm_read_ptx_sreg_pm0();"),
        ("P009", "printf((const char *)p);"),
        ("C002", "*p = __made_up_intrinsic(1);"),
    ] {
        let messages = refusal(format!("__global__ void k(int *p) {{\n{line}\n}}\n"));
        holds(&messages, &[&format!("error[{code}]"), "bad.cu:2", "2 | ", "help: "]);
    }
}

#[test]
fn an_object_of_another_version_is_refused() {
    let project = Project::new(&[("app.cu", ANSWER)]);
    project.ok("cuport cc -dc app.cu");
    project.ok("objcopy --dump-section __nv_relfatbin=unit app.o");
    let mut unit = std::fs::read(project.path("unit")).unwrap();
    let version = 16;
    unit[version] += 1;
    project.write("unit", unit);
    project.ok("objcopy --update-section __nv_relfatbin=unit app.o");
    holds(&project.fails("cuport cc app.o"), &["error[P011]", "rebuild it"]);
}

#[test]
fn each_of_nvidias_libraries_is_named() {
    let messages =
        refusal("#include <cublasLt.h>\n#include \"cub/agent/a.cuh\"\ncublasLtHandle_t h;");
    holds(&messages, &["error[C001]", "cuBLAS", "bad.cu:1", "error[C001]", "CUB", "bad.cu:2"]);
    assert!(!messages.contains("cublasLtHandle_t"), "{messages}");
    let project = Project::new(&[("host.cpp", "#include <cufft.h>")]);
    holds(&project.fails("cuport cc host.cpp"), &["error[C001]", "cuFFT"]);
}

#[test]
fn errors_of_either_pass_come_through_once() {
    let messages = refusal("\nint x = ;");
    assert_eq!(messages.matches("bad.cu:2:9: error: expected expression").count(), 1, "{messages}");
    holds(&refusal("#ifndef __CUDA_ARCH__\nint x = ;\n#endif"), &["bad.cu:2:9: error"]);
    holds(&refusal("#include \"absent.h\""), &["bad.cu:1:10", "'absent.h' file not found"]);
    holds(&refusal(b"\xff\xfei\0n\0t\0"), &["UTF-16"]);
    holds(&refusal(b"\x7fELF\x02\x01\0\xfe\xff\n\x80"), &["bad.cu:1"]);
}

#[test]
fn every_file_of_a_command_is_reported() {
    let project = Project::new(&[("a.cu", "int a = ;"), ("b.cu", "int b = ;")]);
    let messages = project.fails("cuport cc a.cu b.cu");
    assert!(messages.contains("a.cu:1") && messages.contains("b.cu:1"), "{messages}");
    assert!(!project.path("a.out").exists());
}

#[test]
fn a_source_saved_on_windows_works() {
    let project = Project::new(&[]);
    let text = ANSWER.replace("answer", "größe").replace('\n', "\r\n");
    project.write("mes données/é 1.cu", [b"\xef\xbb\xbf// caf\xe9\r\n", text.as_bytes()].concat());
    let (output, messages) = succeeds(&mut project.command("cuport cc -run 'mes données/é 1.cu'"));
    assert_eq!(output, "42\n");
    assert!(!messages.contains("warning"), "{messages}");
    holds(&project.ok("cuport translate 'mes données/é 1.cu' --to opencl"), &["kernel"]);

    let messages =
        refusal(b"\xef\xbb\xbf/* \xe9\xe9 */ __global__ void k() { k<<<1, 1>>>(); }\r\n");
    holds(&messages, &["error[P002]", "bad.cu:1", "k<<<1, 1>>>(); }\n"]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let sum = "p[1] + ".repeat(3000);
    let project =
        Project::new(&[("a.cu", &format!("__global__ void k(int *p) {{ *p = {sum} 1; }}"))]);
    let output = project.command("cuport translate a.cu --to opencl").output().unwrap();
    let refused = String::from_utf8_lossy(&output.stderr).contains("error[P010]");
    assert!(output.status.success() || refused, "{output:?}");
}

#[test]
fn wrong_paths_are_named() {
    let project = Project::new(&[("a.cu", ANSWER), ("b.cu", ""), ("folder.cu/x", "")]);
    for (arguments, cause) in [
        ("", "no input files"),
        ("absent.cu", "cannot read absent.cu"),
        ("folder.cu", "folder.cu is a folder"),
        ("-c a.cu -o ./a.cu", "is also an input"),
        ("-c a.cu b.cu -o a.o", "`-o` names one file"),
        ("-c b.cu -o absent/b.o", "cannot write absent/b.o"),
    ] {
        holds(&project.fails(&format!("cuport cc {arguments}")), &[cause]);
    }
    assert_eq!(project.read("a.cu"), ANSWER);
}

#[test]
fn without_clang_it_says_what_to_install() {
    let project = Project::new(&[("a.cu", ""), ("b.cu", "")]);
    for line in ["cc a.cu b.cu", "run a.cu", "translate a.cu --to cuda", "scan ."] {
        let mut command = project.command(&format!("cuport {line}"));
        let messages = fails(command.env("PATH", project.path("")).env_remove("CUPORT_CLANG"));
        assert_eq!(messages.matches("apt install clang").count(), 1, "{messages}");
    }
    let messages = fails(project.command("cuport cc a.cu").env("CUPORT_CLANG", "gcc"));
    holds(&messages, &["CUPORT_CLANG names `gcc`, which is not a clang"]);
}
