//! Opening devices, and keeping them apart.

use cuport::{
    Buffer, Device, DeviceKind, DevicePtr, Error, Event, Result, Stream, View, dual_test,
};

#[test]
fn every_listed_device_opens_as_itself() -> Result<()> {
    let devices = Device::list().devices;
    assert_eq!(devices.last().map(|info| info.kind), Some(DeviceKind::Reference));
    for info in devices {
        let device = Device::open(&info.selector)?;
        assert_eq!(*device.info(), info);
        assert_eq!(device, Device::open(&info.selector.to_uppercase())?);
        assert_eq!(device.to_string(), format!("{} ({})", info.selector, info.name));
    }
    Ok(())
}

#[test]
fn each_back_end_is_listed_or_explained() {
    let list = Device::list();
    for backend in ["cuda", "opencl"] {
        let listed = list.devices.iter().any(|info| info.selector.starts_with(backend));
        let gap = list.unavailable.iter().find(|gap| gap.selector.starts_with(backend));
        assert!(listed || gap.is_some_and(|gap| !gap.reason.is_empty() && !gap.remedy.is_empty()));
    }
}

#[test]
fn bad_specs_are_errors() {
    for text in ["", "metal", "cuda:", "cuda:first", "cuda:-1", "opencl:", "reference:0"] {
        assert_fails!(Device::open(text), Error::InvalidDeviceSpec { spec, .. } if spec == text);
    }
    for text in ["cuda:99", "opencl:99", "opencl:no such vendor"] {
        assert_fails!(Device::open(text), Error::DeviceUnavailable { spec, .. } if spec == text);
    }
}

#[dual_test]
fn an_impossible_allocation_is_an_error(stream: &Stream) -> Result<()> {
    let most = stream.device().info().max_allocation_bytes;
    assert_fails!(
        stream.zeros::<u8>(most as usize + 1),
        Error::AllocationTooLarge { bytes, limit, .. } if bytes == u128::from(most) + 1 && limit == most
    );
    assert_fails!(
        stream.device().malloc::<u64>(1 << 61),
        Error::AllocationTooLarge { bytes, .. } if bytes == 1 << 64
    );
    Ok(())
}

#[dual_test]
fn what_belongs_to_another_device_is_refused(stream: &Stream) -> Result<()> {
    let reference = Device::open("reference")?;
    let other = reference.stream()?;
    let (mut ours, theirs) = (stream.zeros::<u8>(4)?, other.upload(&[1u8; 4])?);
    if *stream.device() == reference {
        stream.copy(&mut ours, &theirs)?;
        assert_eq!(stream.download(&ours)?, [1; 4]);
        return Ok(());
    }

    assert_fails!(
        stream.copy(&mut ours, &theirs),
        Error::MixedDevices { expected, found, .. }
            if expected == stream.device().to_string() && found == reference.to_string()
    );
    assert_fails!(stream.download(theirs.view(..0)?), Error::MixedDevices { .. });
    assert_fails!(stream.wait(&other.record()?), Error::MixedDevices { .. });
    assert_fails!(stream.record()?.elapsed_since(&other.record()?), Error::MixedDevices { .. });
    let pointer = reference.malloc::<u8>(4)?;
    // SAFETY: the pointer has no views.
    assert_fails!(unsafe { stream.memset(pointer, 0, 4) }, Error::MixedDevices { .. });
    assert_fails!(stream.device().free(pointer), Error::MixedDevices { .. });
    reference.free(pointer)
}

const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(Device, Stream, Event, Buffer<u8>, View<'_, u8>, DevicePtr<u8>, Error)>();
};
