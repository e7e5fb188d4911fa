//! `cuport devices`, run as a user runs it.

use std::process::Command;

use cuport::Device;
use serde_json::Value;

fn cuport(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuport"));
    command.args(args);
    command
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn json(command: &mut Command) -> Value {
    serde_json::from_str(&output(command)).unwrap()
}

#[test]
fn text_names_every_device_and_every_gap() {
    let (text, list) = (output(&mut cuport(&["devices"])), Device::list());
    for device in list.devices {
        assert!(text.contains(&format!("{}  {}\n", device.selector, device.name)), "{text}");
    }
    for gap in list.unavailable {
        assert!(text.contains(&gap.reason) && text.contains(&gap.remedy), "{text}");
    }
}

#[test]
fn json_selectors_open_the_devices_described() {
    let document = json(&mut cuport(&["devices", "--json"]));
    let devices = document["devices"].as_array().unwrap();
    assert_eq!(devices.len(), Device::list().devices.len());
    for described in devices {
        let device = Device::open(described["selector"].as_str().unwrap()).unwrap();
        assert_eq!(described["name"], *device.info().name);
        assert_eq!(described["shared_memory_bytes"], device.info().shared_memory_bytes);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_drivers_it_says_what_to_install() {
    let no_drivers = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-drivers");
    let _ = std::fs::create_dir_all(no_drivers);
    let mut command = cuport(&["devices", "--json"]);
    command.env("OCL_ICD_VENDORS", no_drivers).env_remove("OCL_ICD_FILENAMES");
    let document = json(command.env("CUDA_VISIBLE_DEVICES", ""));

    let selectors = |list: &str| -> Vec<_> {
        document[list].as_array().unwrap().iter().map(|entry| entry["selector"].clone()).collect()
    };
    assert_eq!(selectors("devices"), ["reference"]);
    assert_eq!(selectors("unavailable"), ["cuda", "opencl"]);
    assert!(document["unavailable"][1]["remedy"].as_str().unwrap().contains("pocl-opencl-icd"));
}

#[test]
fn an_unknown_command_shows_the_usage() {
    let output = cuport(&["devises"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("devices"));
}
