//! The host runtime: devices, memory, streams and launches.

#[test]
fn memory_in_use_cannot_be_freed_or_read() {
    trybuild::TestCases::new().compile_fail("tests/runtime/compile_fail/*.rs");
}
