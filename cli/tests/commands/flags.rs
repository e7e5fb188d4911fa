//! nvcc's flags, in all their spellings.

use crate::project::{Project, holds, succeeds};

/// What `text` becomes in a C source, with the words that follow `START`.
fn expand(project: &Project, text: &str, flags: &str) -> String {
    project.write("probe.c", format!("START {text}\n"));
    let output = project.ok(&format!("cuport cc -E probe.c {flags}"));
    let lines = output.lines().filter(|line| !line.starts_with('#'));
    let words = lines.flat_map(str::split_whitespace).skip_while(|&word| word != "START");
    words.skip(1).collect::<Vec<_>>().join(" ")
}

#[test]
fn every_spelling_of_a_flag_means_the_same() {
    let project = Project::new(&[
        ("flags.txt", "\u{feff}-DA=1\r\n--options-file 'more flags.txt'\r\n"),
        ("more flags.txt", "-D B=2"),
    ]);
    for flags in [
        "-DA=1 -DB=2",
        "-D A=1 -D=B=2",
        "-DA=1,B=2",
        "--define-macro A=1 --define-macro=B=2",
        "-Xcompiler -DA=1,-DB=2",
        "-Xcompiler='-DA=1 -D B=2'",
        "--compiler-options '\"-DA=1 -DB=2\"'",
        "-optf flags.txt",
        "--options-file=flags.txt",
        "@flags.txt",
        "-DA=1,B=2,C=3 -UC",
    ] {
        assert_eq!(expand(&project, "A B C", flags), "1 2 C", "{flags}");
    }
}

#[test]
fn commas_in_a_value_stay() {
    let project = Project::new(&[("a,b/one.h", "#define H 1")]);
    let flags = r#"'-DS="a,b"' '-DF(x,y)=y x' -DL=1,2 '-DE=p\,q' -Ia,b -include one.h"#;
    assert_eq!(expand(&project, "S F(3,4) L E H", flags), r#""a,b" 4 3 1,2 p,q 1"#);
}

#[test]
fn a_value_is_never_run_as_a_command() {
    let project = Project::new(&[]);
    let flags = "-Xcompiler \"'-DA=$(touch made)'\" '-DB=; touch made'";
    assert_eq!(expand(&project, "A B", flags), "$(touch made) ; touch made");
    assert!(!project.path("made").exists());
}

#[test]
fn the_environment_adds_flags() {
    let project = Project::new(&[("a.c", "A B\n")]);
    let mut command = project.command("cuport cc -E a.c -UA -DB=1");
    command.env("NVCC_PREPEND_FLAGS", "-DA=1").env("NVCC_APPEND_FLAGS", "-UB -DB=2");
    holds(&succeeds(&mut command).0, &["\nA 2\n"]);
}

#[test]
fn flags_for_nvidias_tools_are_harmless() {
    let flags = "-arch sm_13 -arch=sm_90a --gpu-architecture=compute_120 -arch=native -code=sm_20 \
        -gencode arch=compute_80,code=sm_80 -gencode=arch=compute_70,code=[sm_70,compute_70] \
        -Xptxas -v --ptxas-options=-v,-O3 -Xptxas=-dlcm=cg -maxrregcount 32 --maxrregcount=64 \
        -lineinfo -m64 --machine 64 -G -g -w -ftz=true -prec-div=false --prec-sqrt true -t 4 -t0 \
        -Werror all-warnings -Werror=cross-execution-space-call -cudart static --cudart=shared \
        -Wno-deprecated-gpu-targets -Xcudafe --diag_suppress=177 -keep -O -std=c++14 -O 2 -Wall";
    assert_eq!(
        expand(&Project::new(&[]), "__OPTIMIZE__ __NVCC__ __CUDACC__", flags),
        "1 1 __CUDACC__"
    );
}

#[test]
fn other_flags_are_refused_by_name() {
    let project = Project::new(&[("a.cu", ""), ("loop.txt", "-optf loop.txt"), ("k.ptx", "")]);
    for (flags, cause) in [
        ("-ptx", "`-ptx`: this flag is not supported"),
        ("--cubin", "cuport translate"),
        ("-deviceemu", "CUPORT_DEVICE=reference"),
        ("-m32", "only 64-bit"),
        ("--frobnicate", "unknown flag `--frobnicate`"),
        ("-rdc=maybe", "`maybe` is not one of true"),
        ("-arch=gfx900", "`gfx900` is not an architecture"),
        ("-x fortran", "not one of cu"),
        ("-c=1", "takes no value"),
        ("-o", "`-o` needs a value"),
        ("-optf loop.txt", "names itself"),
        ("-optf none.txt", "cannot read none.txt"),
        ("-Xcompiler \\\"-O2", "a quote is not closed"),
        ("-ccbin /no/such/g++", "`-ccbin` names /no/such/g++"),
        ("k.ptx", "needs the source"),
        ("loop.txt", "name its language"),
    ] {
        holds(&project.fails(&format!("cuport cc a.cu {flags}")), &[cause]);
    }
}

#[test]
fn unknown_flags_can_go_to_the_host_compiler() {
    let flags = "-undef -forward-unknown-to-host-compiler";
    assert_eq!(expand(&Project::new(&[]), "__linux__", flags), "__linux__");
}

#[test]
fn each_command_has_help_and_cc_has_a_version() {
    let project = Project::new(&[]);
    holds(&project.ok("cuport cc --version"), &["cuport", "release 12.0, V12.0.0"]);
    for command in ["cc", "run", "translate", "scan", "toolkit"] {
        holds(
            &project.ok(&format!("cuport {command} --help")),
            &[&format!("Usage: cuport {command}")],
        );
    }
}
