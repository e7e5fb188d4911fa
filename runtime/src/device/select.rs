//! From a device's spec to the device. A driver is loaded only when a choice depends on it.

use std::sync::LazyLock;

use crate::backend::{self, Discovery, Found};
use crate::{DeviceInfo, DeviceKind, DeviceList, Error, Result};

static CUDA: LazyLock<Discovery> = LazyLock::new(backend::cuda::discover);
static OPENCL: LazyLock<Discovery> = LazyLock::new(backend::opencl::discover);
static REFERENCE: LazyLock<Discovery> = LazyLock::new(backend::reference::discover);
/// It is the same device to a user, and so is not listed.
static CHECKED: LazyLock<Found> = LazyLock::new(|| backend::reference::device(true));

/// The spec in `CUPORT_DEVICE`, unless that is unset or empty.
pub fn named_in_environment() -> Option<String> {
    let spec = std::env::var_os("CUPORT_DEVICE")?.to_string_lossy().trim().to_owned();
    (!spec.is_empty()).then_some(spec)
}

pub fn list() -> DeviceList {
    let mut list = DeviceList::default();
    for backend in [&CUDA, &OPENCL, &REFERENCE] {
        list.devices.extend(backend.devices.iter().map(|found| found.info.clone()));
        list.unavailable.extend_from_slice(&backend.unavailable);
    }
    list
}

/// The GPU or CPU to use when none is named.
pub fn best_hardware() -> Option<&'static Found> {
    CUDA.devices.first().or_else(|| best(&OPENCL, |found| found.info.kind <= DeviceKind::Cpu))
}

pub fn find(spec: &str) -> Result<&'static Found> {
    let lower = spec.trim().to_lowercase();
    let (family, which) = lower.split_once(':').map_or((&*lower, None), |(a, b)| (a, Some(b)));
    let backend = match (family, which) {
        ("cuda", _) if which.is_none_or(|which| which.parse::<usize>().is_ok()) => &CUDA,
        ("opencl", _) if which != Some("") => &OPENCL,
        ("reference", None) => &REFERENCE,
        ("reference", Some("checked")) => return Ok(&CHECKED),
        _ => return Err(Error::InvalidDeviceSpec { spec: spec.into() }),
    };
    choose(backend, family, which)
        .ok_or_else(|| Error::DeviceUnavailable { spec: spec.into(), reason: explain(backend) })
}

/// The device of a spec, or if that names just a back end, every GPU of that device's platform.
pub fn find_all(spec: &str) -> Result<Vec<&'static DeviceInfo>> {
    let first = &find(spec)?.info;
    if spec.contains(':') || first.kind != DeviceKind::Gpu {
        return Ok(vec![first]);
    }
    let backend = if first.selector.starts_with("cuda") { &CUDA } else { &OPENCL };
    let all = backend.devices.iter().map(|found| &found.info);
    Ok(all.filter(|info| info.kind == first.kind && info.platform == first.platform).collect())
}

fn choose<'a>(backend: &'a Discovery, family: &str, which: Option<&str>) -> Option<&'a Found> {
    let Some(which) = which else {
        return best(backend, |found| found.info.kind != DeviceKind::Emulator);
    };
    if let Ok(number) = which.parse::<usize>() {
        return best(backend, |found| found.info.selector == format!("{family}:{number}"));
    }
    if which == "fpga" {
        return best(backend, |found| found.info.fpga);
    }
    // Platforms come first, as PoCL names its device after the processor, which may be Intel's.
    best(backend, |found| found.info.platform.to_lowercase().contains(which))
        .or_else(|| best(backend, |found| found.info.name.to_lowercase().contains(which)))
}

/// The first device of the most preferred kind, among those that match.
fn best(backend: &Discovery, matches: impl Fn(&Found) -> bool) -> Option<&Found> {
    backend.devices.iter().filter(|found| matches(found)).min_by_key(|found| found.info.kind)
}

/// What a back end has, and why it has no more.
fn explain(backend: &Discovery) -> String {
    let problems = backend.unavailable.iter().map(|it| format!("{}; {}", it.reason, it.remedy));
    let present = backend.devices.iter().map(|found| found.info.to_string());
    let present = present.collect::<Vec<_>>().join(", ");
    let present = (!present.is_empty()).then(|| format!("this back end has only {present}"));
    present.into_iter().chain(problems).collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(devices: &[(&str, &str, DeviceKind)]) -> Discovery {
        let describe = |(number, &(platform, name, kind)): (usize, &(&str, &str, _))| {
            let mut found = backend::reference::discover().devices.remove(0);
            found.info.selector = format!("opencl:{number}");
            (found.info.platform, found.info.name) = (platform.into(), name.into());
            (found.info.kind, found.info.fpga) = (kind, name.contains("FPGA"));
            found
        };
        Discovery {
            devices: devices.iter().enumerate().map(describe).collect(),
            ..Default::default()
        }
    }

    #[test]
    fn specs_prefer_platforms_and_hardware() {
        let backend = machine(&[
            ("Intel(R) FPGA Emulation Platform", "FPGA Emulation Device", DeviceKind::Emulator),
            ("Portable Computing Language (pocl)", "Intel Xeon", DeviceKind::Cpu),
            ("Intel(R) OpenCL", "Intel Xeon", DeviceKind::Cpu),
            ("NVIDIA CUDA", "NVIDIA H100", DeviceKind::Gpu),
        ]);
        let pick = |which| choose(&backend, "opencl", which).map(|found| &*found.info.selector);
        assert_eq!(pick(None), Some("opencl:3"));
        assert_eq!(pick(Some("intel")), Some("opencl:2"));
        assert_eq!(pick(Some("xeon")), Some("opencl:1"));
        assert_eq!(pick(Some("h100")), Some("opencl:3"));
        assert_eq!(pick(Some("fpga")), Some("opencl:0"));
        assert_eq!(pick(Some("0")), Some("opencl:0"));
        assert_eq!(pick(Some("100")), None);
    }

    #[test]
    fn an_emulator_is_never_picked_unasked() {
        let backend = machine(&[("Oclgrind", "Oclgrind Simulator", DeviceKind::Emulator)]);
        assert!(choose(&backend, "opencl", None).is_none());
        assert!(explain(&backend).contains("opencl:0 (Oclgrind Simulator)"));
    }
}
