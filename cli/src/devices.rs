//! `cuport devices`.

use std::io::{Result, Write};

use cuport::{DeviceInfo, DeviceList, Unavailable};
use serde_json::json;

pub fn write_text(out: &mut impl Write, list: &DeviceList) -> Result<()> {
    for device in &list.devices {
        writeln!(out, "{}  {}", device.selector, device.name)?;
        for (label, value) in rows(device) {
            writeln!(out, "  {label:<10}{value}")?;
        }
        writeln!(out)?;
    }
    for Unavailable { selector, reason, remedy, .. } in &list.unavailable {
        writeln!(out, "{selector}  not available\n  why       {reason}\n  remedy    {remedy}\n")?;
    }
    writeln!(out, "Choose a device with CUPORT_DEVICE, as in CUPORT_DEVICE=reference.")
}

pub fn write_json(out: &mut impl Write, list: &DeviceList) -> Result<()> {
    let device = |device: &DeviceInfo| {
        json!({
            "selector": device.selector,
            "name": device.name,
            "platform": device.platform,
            "driver": device.driver,
            "kind": device.kind.to_string(),
            "compute_units": device.compute_units,
            "memory_bytes": device.memory_bytes,
            "max_allocation_bytes": device.max_allocation_bytes,
            "shared_memory_bytes": device.shared_memory_bytes,
            "max_block_threads": device.max_block_threads,
            "max_block_shape": device.max_block_shape,
            "warps": device.warps.to_string(),
            "f64": device.f64,
            "atomics_64": device.atomics_64,
            "correct_rounding": device.correct_rounding,
            "denormals": device.denormals,
            "fpga": device.fpga,
        })
    };
    let unavailable = |Unavailable { selector, reason, remedy, .. }: &Unavailable| json!({ "selector": selector, "reason": reason, "remedy": remedy });
    let document = json!({
        "devices": Vec::from_iter(list.devices.iter().map(device)),
        "unavailable": Vec::from_iter(list.unavailable.iter().map(unavailable)),
    });
    writeln!(out, "{document:#}")
}

fn rows(device: &DeviceInfo) -> [(&'static str, String); 7] {
    let features = [
        ("f64", device.f64),
        ("64-bit atomics", device.atomics_64),
        ("correct rounding", device.correct_rounding),
        ("denormals", device.denormals),
    ];
    let features = features.map(|(name, has)| format!("{}{name}", if has { "" } else { "no " }));
    let [memory, allocation, shared] =
        [device.memory_bytes, device.max_allocation_bytes, device.shared_memory_bytes].map(size);
    let (threads, [x, y, z]) = (device.max_block_threads, device.max_block_shape);
    [
        ("platform", format!("{}, driver {}", device.platform, device.driver)),
        ("kind", device.kind.to_string()),
        ("units", device.compute_units.to_string()),
        ("memory", format!("{memory}, up to {allocation} in one allocation")),
        ("block", format!("{threads} threads within {x} x {y} x {z}, {shared} of shared memory")),
        ("warps", device.warps.to_string()),
        ("features", features.join(", ")),
    ]
}

fn size(bytes: u64) -> String {
    let units = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    let (name, unit) = units.into_iter().find(|&(_, unit)| bytes >= unit).unwrap_or(("B", 1));
    let number = format!("{:.1}", bytes as f64 / unit as f64);
    format!("{} {name}", number.trim_end_matches(".0"))
}

#[test]
fn sizes_take_the_largest_unit() {
    assert_eq!([0, 1023, 49152, 3 << 29].map(size), ["0 B", "1023 B", "48 KiB", "1.5 GiB"]);
}
