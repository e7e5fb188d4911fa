//! What the language lacks is refused, on the user's own token and with a way forward.

use cuport::prelude::*;

#[test]
fn rustc_gives_advice() {
    trybuild::TestCases::new().compile_fail("tests/language/refusals/*.rs");
}

#[track_caller]
fn assert_refused(source: cuport::Result<String>, cause: &str) {
    let error = source.unwrap_err().to_string();
    assert!(error.contains("refusals.rs:") && error.contains(cause), "{error}");
}

#[test]
fn opencl_has_no_pointer_that_is_either_global_or_shared() {
    #[kernel]
    fn either(input: &[u32], out: &mut [u32]) {
        let source: &[u32] = if input.is_empty() { shared::<u32, 4>() } else { input };
        out[0] = source[0];
    }

    assert!(either::source(Target::Cuda).is_ok());
    assert_refused(either::source(Target::OpenCl), "shared");
}

#[test]
fn sizes_have_limits() {
    #[kernel]
    fn large_array(out: &mut [u64]) {
        let mut scratch = [0u64; 1 << 30];
        scratch[out.len()] = 1;
        out[0] = scratch[1];
    }

    #[kernel]
    fn large_parameter(table: [u32; 400], out: &mut [u32]) {
        out[0] = table[out.len()];
    }

    assert_refused(large_array::source(Target::Cuda), "bytes");
    let stream = Device::open("reference").unwrap().stream().unwrap();
    let launch =
        large_parameter::launch(&stream, Grid::new(1, 1), [0; 400], &mut stream.zeros(1).unwrap());
    assert_refused(launch.map(|()| String::new()), "960");
}
