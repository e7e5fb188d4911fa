//! What depends on variables or goes to the terminal. Each test runs this program again.

use std::process::Command;

use cuport::{Device, Result, Stream, dual_test};

/// Makes the tests at the end of this file do their work.
const CHILD: &str = "CUPORT_TEST_CHILD";

pub struct Run {
    pub passed: bool,
    /// Standard output, then standard error.
    pub text: String,
}

/// Runs one test in a process of its own.
pub fn run(test: &str, variables: &[(&str, &str)]) -> Run {
    // The OpenCL loader may change the environment while another test starts it.
    Device::list();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([test, "--exact", "--nocapture"]).env(CHILD, "1");
    command.env_remove("CUPORT_DEVICE").env_remove("CUPORT_TEST_DEVICES");
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Run { passed: output.status.success(), text }
}

/// Runs a dual test on the device of a stream, where it has to pass, and returns what it wrote.
pub fn run_on(stream: &Stream, test: &str, variables: &[(&str, &str)]) -> String {
    let device = [("CUPORT_DEVICE", &*stream.device().info().selector)];
    let Run { passed, text } = run(test, &[&device[..], variables].concat());
    assert!(passed && text.contains("1 passed"), "{text}");
    text
}

/// The bytes of host memory that this process has in use.
pub fn resident_bytes() -> u64 {
    own_bytes("VmRSS:")
}

/// One of the sizes that the system gives for this process.
pub fn own_bytes(name: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024
}

/// Whether [`run`] started this process.
pub fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}

const DUAL: &str = "views::nested_views_add_their_offsets";

#[test]
fn a_dual_test_reports_each_device() {
    let Run { passed, text } = run(DUAL, &[]);
    assert!(passed, "{text}");
    for device in Device::list().devices {
        let is_run = device.kind != cuport::DeviceKind::Emulator;
        let name = device.to_string().replace("reference", "reference:checked");
        assert_eq!(text.contains(&format!("offsets on {name} ... ok\n")), is_run, "{text}");
    }
}

#[test]
fn a_named_device_is_the_only_one_tested() {
    let Run { passed, text } = run(DUAL, &[("CUPORT_DEVICE", "reference")]);
    assert!(passed && text.contains("offsets on reference"), "{text}");
    assert_eq!(text.matches("offsets on ").count(), 1, "{text}");
}

#[test]
fn a_missing_device_fails_a_dual_test() {
    for variable in ["CUPORT_DEVICE", "CUPORT_TEST_DEVICES"] {
        let Run { passed, text } = run(DUAL, &[(variable, "opencl:99")]);
        assert!(!passed && text.contains("`opencl:99` is not available"), "{text}");
    }
}

#[dual_test]
fn a_panic_fails_a_dual_test_by_the_name_of_its_device(stream: &Stream) -> Result<()> {
    assert!(!is_child(), "the child gives up");
    let device = stream.device();
    let name = "process::a_panic_fails_a_dual_test_by_the_name_of_its_device";
    let Run { passed, text } = run(name, &[("CUPORT_DEVICE", &device.info().selector)]);
    assert!(!passed && text.contains(&format!("on {device} ... FAILED")), "{text}");
    assert!(text.contains(&format!("on {device}: the child gives up")), "{text}");
    Ok(())
}

#[test]
fn the_default_device_follows_the_variable() -> Result<()> {
    if is_child() {
        println!("opened {} and {}", Device::open_default()?, Device::open_default()?);
        return Ok(());
    }
    let name = "process::the_default_device_follows_the_variable";
    let Run { text, .. } = run(name, &[("CUPORT_DEVICE", "reference")]);
    assert!(text.contains("opened reference") && !text.contains("slow"), "{text}");
    let Run { passed, text } = run(name, &[("CUPORT_DEVICE", "cuda:99")]);
    assert!(!passed && text.contains("`cuda:99` is not available"), "{text}");

    if cfg!(target_os = "linux") {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime");
        let Run { text, .. } = run(
            name,
            &[("OCL_ICD_VENDORS", folder), ("OCL_ICD_FILENAMES", ""), ("CUDA_VISIBLE_DEVICES", "")],
        );
        assert!(text.contains("opened reference"), "{text}");
        assert_eq!(text.matches("which is slow").count(), 1, "{text}");
    }
    Ok(())
}
