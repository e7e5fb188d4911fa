//! Running out of memory, leaks, and the lines that are named for them.

use cuport::prelude::*;
use cuport::{Error, Result};

use crate::process::{Run, is_child, run, run_on};

const MIB: usize = 1 << 20;

const WRAPPER_LINE: u32 = line!() + 3;
#[inline(never)]
fn allocate(device: &Device) -> Result<DevicePtr<u8>> {
    device.malloc(MIB)
}

const LEAKING_LINE: u32 = line!() + 5;
/// One round of an image filter, in which the first pointer is overwritten.
#[inline(never)]
fn filter(device: &Device) -> Result<()> {
    let mut buffers = [DevicePtr::null(); 20];
    buffers[0] = allocate(device)?;
    for buffer in std::hint::black_box(&mut buffers[..]) {
        *buffer = allocate(device)?;
    }
    buffers.into_iter().try_for_each(|buffer| device.free(buffer))
}

/// The first place that a report names, with its callers.
#[track_caller]
fn assert_names_the_leak(report: &str, count: usize) {
    let (head, file) = (format!("\n  {} bytes in {count} allocations at ", count * MIB), file!());
    let place = report.split_once(&head).unwrap_or_else(|| panic!("{report}")).1;
    let lines: Vec<_> = place.lines().collect();
    assert!(lines[0].starts_with(&format!("{file}:{WRAPPER_LINE}")), "{report}");
    // A program that is built without line tables has only the addresses of its callers.
    let caller =
        if cfg!(debug_assertions) { format!("ledger.rs:{LEAKING_LINE} ") } else { "".into() };
    assert!(lines[1].contains("called from") && lines[1].contains(&caller), "{report}");
}

#[dual_test]
fn running_out_names_the_call_that_leaks(stream: &Stream) -> Result<()> {
    if !is_child() {
        let name = test_name!(running_out_names_the_call_that_leaks);
        assert!(!run_on(stream, name, &[("CUPORT_MEMORY_CAP", "64M")]).contains("leaked"));
        return Ok(());
    }
    let device = stream.device();
    let (rounds, error) = (1..std::hint::black_box(99))
        .find_map(|round| Some((round, filter(device).err()?)))
        .unwrap();
    assert_eq!(rounds, 45);
    let text = error.to_string();
    let Error::OutOfMemory { bytes: MIB, live, cached: 0, free: 0, .. } = error else {
        panic!("{text}")
    };
    assert_eq!((live, device.memory().total), (64 << 20, 64 << 20));
    assert!(text.contains("1048576 more bytes: 67108864 are live, 0 cached and 0 free"), "{text}");
    assert_names_the_leak(&text, 45);
    Ok(())
}

#[dual_test]
fn leaks_are_listed_at_exit(stream: &Stream) -> Result<()> {
    if is_child() {
        // Without line tables, the calls of an unrolled loop could not be told to be one.
        (0..std::hint::black_box(3)).try_for_each(|_| filter(stream.device()))?;
        drop(stream.zeros::<u8>(999)?);
        std::mem::forget(stream.device().pinned::<u16>(50)?);
        return Ok(());
    }
    let text = run_on(stream, test_name!(leaks_are_listed_at_exit), &[("CUPORT_LEAKS", "1")]);
    let head =
        format!("memory on {}: 3145728 bytes in 3 allocations, never freed", stream.device());
    assert!(text.contains(&head) && text.contains(": 100 bytes in 1 allocation, never"), "{text}");
    assert_eq!(text.matches(" at tests/tests/runtime/ledger.rs").count(), 2, "{text}");
    assert_names_the_leak(&text, 3);
    Ok(())
}

#[test]
fn a_program_without_leaks_says_nothing() {
    let variables = [("CUPORT_DEVICE", "reference"), ("CUPORT_LEAKS", "1")];
    let Run { passed, text } = run("streams::dropped_buffers_outlive_their_work", &variables);
    assert!(passed && text.contains("1 passed") && !text.contains("cuport:"), "{text}");
}

#[test]
fn a_malformed_variable_is_an_error_that_names_it() {
    for (variable, value, advice) in [
        ("CUPORT_MEMORY_CAP", "lots", "write a size"),
        ("CUPORT_LEAKS", "2", "write 1 or 0"),
        ("CUPORT_PROFILE", "out.txt", "write 1 or 0"),
        ("CUPORT_TRACE", "/no/such/folder/trace.json", "cannot write the file"),
        ("CUPORT_TRACE", "/", "cannot write the file: it is a folder"),
    ] {
        let variables = [("CUPORT_DEVICE", "reference"), (variable, value)];
        let Run { passed, text } = run("views::nested_views_add_their_offsets", &variables);
        assert!(!passed && text.contains(&format!("{variable} is `{value}`; {advice}")), "{text}");
    }
}
