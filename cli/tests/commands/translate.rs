//! `cuport translate`.

use crate::project::{Project, holds, succeeds};

const EXAMPLE: &str = include_str!("../../examples/histogram.cu");

#[test]
fn a_loop_whose_gathering_thread_races_the_next_round_gets_its_barrier() {
    let racy = include_str!("../../../tests/programs/late_gather.cu");
    let sound = racy.replace("total;\n        }", "total;\n        }\n__syncthreads();");
    let header = include_str!("../../../tests/programs/check.h");
    let project = Project::new(&[("racy.cu", racy), ("sound.cu", &sound), ("check.h", header)]);
    for name in ["racy", "sound"] {
        let cuda = project.ok(&format!("cuport translate {name}.cu --to cuda"));
        assert_eq!(cuda.matches("__syncthreads()").count(), 2, "{cuda}");
    }
}

#[test]
fn the_source_is_as_recorded() {
    let project = Project::new(&[("histogram.cu", EXAMPLE)]);
    insta::assert_snapshot!("opencl", project.ok("cuport translate histogram.cu --to opencl"));
    assert_eq!(project.ok("cuport translate --to=cuda -o out.cu histogram.cu"), "");
    insta::assert_snapshot!("cuda", project.read("out.cu"));
}

#[test]
fn the_example_passes() {
    let project = Project::new(&[("histogram.cu", EXAMPLE)]);
    holds(&project.ok("cuport run histogram.cu"), &["PASS"]);
}

#[test]
fn it_says_what_it_cannot_write() {
    let project = Project::new(&[("a.cu", "template <class T> __global__ void k(T) {}")]);
    holds(&project.fails("cuport translate a.cu"), &["--to opencl"]);
    holds(&project.fails("cuport translate a.cu --to metal"), &["`metal` is not a language"]);
    holds(&project.fails("cuport translate a.cu --to cuda -o a.cu"), &["is also an input"]);
    holds(&succeeds(&mut project.command("cuport translate a.cu --to cuda")).1, &["no kernels"]);
}
