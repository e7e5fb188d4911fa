//! Compiled kernels on disk, as separate processes see them.

use std::fs;
use std::path::{Path, PathBuf};

use cuport::prelude::*;
use cuport::{DeviceKind, Result};

use crate::process::{is_child, run_on};

#[kernel]
fn triple(values: &mut [u32]) {
    values[global_idx().x] *= 3;
}

/// Runs the kernel in a new process, and tells whether that compiled it from source.
fn compiles(stream: &Stream, cache: &Path) -> bool {
    let variables = [("CUPORT_KERNEL_CACHE", cache.to_str().unwrap()), ("CUPORT_PROFILE", "1")];
    let text = run_on(stream, test_name!(a_kernel_is_compiled_once_whatever_happens), &variables);
    assert!(text.contains("from source: "), "{text}");
    !text.contains("from source: 0 ")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[dual_test]
fn a_kernel_is_compiled_once_whatever_happens(stream: &Stream) -> Result<()> {
    if is_child() {
        let mut values = stream.upload(&[1, 2])?;
        triple::launch(stream, Grid::new(1, 2), &mut values)?;
        assert_eq!(stream.download(&values)?, [3, 6]);
    }
    if is_child() || stream.device().info().kind == DeviceKind::Reference {
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let cache = &folder.path().join("new folder");
    // An FPGA also has a kernel for fills.
    let kernels = 1 + usize::from(stream.device().info().fpga);
    std::thread::scope(|scope| {
        let racers = [(); 3].map(|()| scope.spawn(|| compiles(stream, cache)));
        let builders = racers.map(|racer| usize::from(racer.join().unwrap())).iter().sum();
        assert!((1..=kernels).contains(&builders), "{builders} processes compiled");
    });
    let files = files(cache);
    let file = &files[0];
    assert_eq!(files.len(), kernels, "{files:?}");
    assert!(!compiles(stream, cache));

    let mut bytes = fs::read(file).unwrap();
    let middle = bytes.len() * 3 / 4;
    bytes[middle] ^= 1;
    fs::write(file, bytes).unwrap();
    assert!(compiles(stream, cache) && !compiles(stream, cache));

    // Not even root can write below a file, or into /proc.
    for unusable in [&file.join("below"), Path::new("/proc"), Path::new("off")] {
        assert!(compiles(stream, unusable));
    }
    Ok(())
}
