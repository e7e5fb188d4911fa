//! A few of the fuzzer's kernels, and all that it has caught, against g++ and rustc.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cuport::{Device, DeviceKind};
use cuport_fuzz::{Language, Oracle, Tools};

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| Tools::build_library(false).unwrap());

fn devices() -> Vec<String> {
    if let Some(spec) = std::env::var("CUPORT_DEVICE").ok().filter(|spec| !spec.is_empty()) {
        return vec![spec];
    }
    let present = Device::list().devices.into_iter().filter(|it| it.kind != DeviceKind::Emulator);
    present.map(|device| device.selector).chain(["reference:checked".into()]).collect()
}

fn agree(language: Language, count: u64) {
    let start: u64 = std::env::var("CUPORT_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let random =
        (start..start + count).map(|it| (format!("seed {it}"), language.kernel(it).to_string()));
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("fuzz/found");
    let names =
        fs::read_dir(&folder).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let found = names.filter(|name| name.ends_with(&format!(".{}.in", language.extension())));
    let found = found.map(|name| (name.clone(), fs::read_to_string(folder.join(name)).unwrap()));
    let (names, kernels): (Vec<_>, Vec<_>) = random.chain(found).unzip();

    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated").join(language.extension());
    let (command, library) = (env!("CARGO_BIN_EXE_cuport").into(), LIBRARY.clone());
    let tools = Tools { language, oracle: Oracle::Host, command, library, folder };
    let failures = tools.compare(&kernels, &devices()).unwrap();
    let lines =
        failures.iter().map(|it| format!("{} on {}: {}", names[it.kernel], it.device, it.cause));
    assert!(failures.is_empty(), "{}", Vec::from_iter(lines).join("\n"));
}

#[test]
fn cuda_kernels_agree_with_the_hosts_compiler() {
    agree(Language::Cuda, 16);
}

#[test]
fn rust_kernels_agree_with_plain_rust() {
    agree(Language::Rust, 16);
}

#[test]
fn translations_to_rust_agree_with_the_hosts_compiler() {
    agree(Language::Translated, 6);
}
