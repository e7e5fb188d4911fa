//! The host runtime: devices, memory, streams and launches.

/// Asserts that a call fails with an error of this pattern.
macro_rules! assert_fails {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {
        match $result.map(drop) {
            Err($pattern) $(if $guard)? => {}
            other => panic!("expected {}, got {other:?}", stringify!($pattern)),
        }
    };
}

mod devices;
mod grids;
mod launches;
mod model;
mod pitched;
mod pointers;
mod process;
mod reports;
mod streams;
mod views;

#[test]
fn memory_in_use_cannot_be_freed_or_read() {
    trybuild::TestCases::new().compile_fail("tests/runtime/compile_fail/*.rs");
}
