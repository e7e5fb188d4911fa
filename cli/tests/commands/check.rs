//! `cuport check`: its words and its statuses. `cli/tests/faults.rs` has what it finds.

use serde_json::{Value, json};

use crate::project::{ANSWER, Project, ends_with, holds};

const RACE: &str = "\
#include <cstdio>
template <class T> __global__ void add(T *total) {
    total[2] += 1; // \x1b[2J
}
int main() {
    int *total;
    cudaMalloc(&total, 16);
    cudaMemset(total, 0, 16);
    for (int i = 0; i < 3; i++) add<<<dim3(1, 2), 1>>>(total);
    add<<<2, 1>>>((unsigned *)total);
    cudaFree(total);
    puts(\"done\");
}
";

#[test]
fn a_finding_is_given_once_with_both_sides_and_the_allocation() {
    let project = Project::new(&[("race.cu", RACE)]);
    let (output, errors) = ends_with(1, &mut project.command("cuport check race.cu"));
    assert_eq!(output, "done\n");
    let expected = "\
cuport: error: data race in kernel `add_int`
  race.cu:3: thread (0,0,0) of block (0,1,0) reads 4 bytes
    | total[2] += 1; //  [2J
  race.cu:3: thread (0,0,0) of block (0,0,0) writes there
    | total[2] += 1; //  [2J
  memory: byte 8 of an allocation (16 bytes), passed as `total`
  race.cu:7: the host allocates it
    | cudaMalloc(&total, 16);
  help: put a barrier between the two, use atomics, or give each thread its own element
cuport check: 1 error, 0 warnings
";
    assert_eq!(errors, expected);

    let (output, errors) = ends_with(1, &mut project.command("cuport check --json race.cu"));
    let report: Value = serde_json::from_str(&output).unwrap();
    let finding = &report["findings"][0];
    assert_eq!((&report["errors"], &finding["kind"]), (&json!(1), &json!("race")));
    assert_eq!(
        (&finding["sites"][0]["block"], &finding["memory"]["offset"]),
        (&json!([0, 1, 0]), &json!(8))
    );
    holds(&errors, &["done"]);

    project.ok("cuport cc race.cu -o race");
    let errors =
        ends_with(1, project.command("./race").env("CUPORT_DEVICE", "reference:checked")).1;
    holds(&errors, &["data race", "the exit status is 1"]);
}

#[test]
fn warnings_pass_and_trouble_has_a_status_of_its_own() {
    let failing = ANSWER.replace("printf", "return 3; printf");
    let project =
        Project::new(&[("leak.cu", ANSWER), ("three.cu", &failing), ("bad.cu", "int main( {")]);
    let errors = ends_with(0, &mut project.command("cuport check leak.cu -DANSWER=1")).1;
    holds(&errors, &["warning: memory leak", "leak.cu:9", "0 errors, 1 warning"]);
    for (rest, cause) in [
        ("three.cu", "the program ended with status 3"),
        ("bad.cu", "bad.cu:1"),
        ("none.cu", "there is no such file"),
        ("", "name a file"),
        ("leak.cu -o out", "keeps no output"),
        ("/bin/true", "holds no CUDA code"),
    ] {
        holds(&ends_with(2, &mut project.command(&format!("cuport check {rest}"))).1, &[cause]);
    }
}

#[test]
fn a_launch_that_would_never_end_is_stopped() {
    let source = "
        __global__ void search(int *p) { while (*p != 5) p++; }
        __global__ void wait(volatile int *p) { if (blockIdx.x == 0) while (!*p) {} else *p = 1; }
        int main(int count, char **) {
            int *p;
            cudaMalloc(&p, 4), cudaMemset(p, 0, 4);
            if (count == 1) search<<<1, 1>>>(p); else wait<<<2, 1>>>(p);
            cudaFree(p);
        }";
    let project = Project::new(&[("endless.cu", source)]);
    let errors = ends_with(1, &mut project.command("cuport check endless.cu")).1;
    holds(&errors, &["out-of-range access", "the launch was stopped"]);
    holds(&project.fails("cuport run endless.cu -- wait"), &["waits for a later block"]);
}
