//! `cuport run`, and the cache.

use std::fs;

use crate::project::{ANSWER, Project, holds, succeeds};

#[test]
fn it_builds_again_only_after_a_change() {
    let source = format!("#ifdef __CUDA_ARCH__\n#include \"answer.h\"\n#endif\n{ANSWER}");
    let project = Project::new(&[("app.cu", &source), ("answer.h", "#define ANSWER 1 + MORE")]);
    let run = |flags: &str| {
        let mut command = project.command(&format!("cuport run -v app.cu {flags}"));
        let (output, messages) = succeeds(command.env("XDG_CACHE_HOME", project.path("cache")));
        format!("{}{}", output.trim(), if messages.contains("#$ ") { " built" } else { "" })
    };
    assert_eq!([run("-DMORE=0"), run("-DMORE=0"), run("-DMORE=1")], ["1 built", "1", "2 built"]);
    project.write("answer.h", "#define ANSWER 5 + MORE");
    assert_eq!([run("-DMORE=0"), run("-DMORE=0")], ["5 built", "5"]);
}

#[test]
fn arguments_and_the_status_pass_through_with_any_cache() {
    let source = "#include <cuda_runtime.h>\n#include <stdio.h>
        int main(int n, char **words) { while (*words) printf(\"[%s]\", *words++); return n; }";
    let project = Project::new(&[("echo.c", source), ("file", "")]);
    let run = |cache: &str| {
        let mut command = project.command("cuport run echo.c -- -o 'a b' --");
        let output = command.env("XDG_CACHE_HOME", project.path(cache)).output().unwrap();
        assert_eq!(
            (output.status.code(), &*output.stdout),
            (Some(4), &b"[echo][-o][a b][--]"[..]),
            "{output:?}"
        );
    };
    run("file/unwritable");
    run("cache");
    // A cleaner has taken part of it.
    fs::remove_dir_all(project.path("cache/cuport/run")).unwrap();
    let bundle =
        fs::read_dir(project.path("cache/cuport")).unwrap().next().unwrap().unwrap().path();
    fs::remove_file(bundle.join("include/cuda_runtime.h")).unwrap();
    fs::write(bundle.join("lib64/libcuport.a"), "").unwrap();
    run("cache");
}

#[test]
fn it_says_what_is_wrong_with_its_arguments() {
    let project = Project::new(&[("a.cu", "")]);
    holds(&project.fails("cuport run"), &["name a file to run"]);
    holds(&project.fails("cuport run a.cu -c"), &["use `cuport cc`"]);
    holds(&project.fails("cuport run a.cu 100"), &["cannot read 100", "after `--`"]);
}
