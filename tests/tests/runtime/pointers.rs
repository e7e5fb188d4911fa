//! `DevicePtr`: arithmetic, copies and misuse.
#![allow(clippy::undocumented_unsafe_blocks, reason = "no view outlives the line that makes it")]

use cuport::{DevicePtr, Error, Result, Stream, dual_test};

#[dual_test]
fn copies_start_at_any_element(stream: &Stream) -> Result<()> {
    let (planes, rows, cols) = (3, 5, 7);
    let host = Vec::from_iter(0..(planes * rows * cols) as u16);
    let base = stream.device().malloc::<u16>(host.len())?;
    unsafe { stream.memcpy(base, &host, host.len()) }?;
    for (plane, row, col) in (0..host.len()).map(|i| (i / cols / rows, i / cols % rows, i % cols)) {
        let offset = (plane * rows + row) * cols + col;
        let mut rest = vec![0; host.len() - offset];
        let len = rest.len();
        unsafe { stream.memcpy(&mut rest, base + (plane * rows + row) * cols + col, len) }?;
        assert_eq!(rest, host[offset..]);
    }
    stream.device().free(base)
}

#[dual_test]
fn arithmetic_counts_elements(stream: &Stream) -> Result<()> {
    let device = stream.device();
    let (base, other) = (device.malloc::<u32>(8)?, device.malloc::<u32>(8)?);
    let mut pointer = base - 100 + 103u32;
    assert_eq!(pointer, base.add(5).offset(-2));
    assert_eq!(pointer.cast::<u8>().offset_from(base.cast())?, 12);
    pointer -= 4;
    assert!(pointer < base && pointer.offset_from(base)? == -1);
    assert_fails!(other.offset_from(base), Error::UnrelatedPointers { .. });
    let between = (base.cast::<u8>() + 2).cast::<u32>();
    assert_fails!(between.offset_from(base), Error::CastSize { bytes: 2, size: 4, .. });
    assert_fails!(unsafe { between.as_view(1) }, Error::Misaligned { offset: 2, align: 4, .. });
    device.free(base).and(device.free(other))
}

#[dual_test]
fn overlapping_copies_read_before_they_write(stream: &Stream) -> Result<()> {
    let mut model = Vec::from_iter(0..5000u32);
    let base = stream.device().malloc::<u32>(model.len())?;
    unsafe { stream.memcpy(base, &model, model.len()) }?;
    for (to, from, len) in [(1, 0, 4999), (0, 7, 4000), (3, 3, 10), (100, 0, 100)] {
        unsafe { stream.memcpy(base + to, base + from, len) }?;
        model.copy_within(from..from + len, to);
    }
    unsafe { stream.memcpy_2d(base + 1, 9, base, 7, 5, 20) }?;
    let before = model.clone();
    for row in 0..20 {
        model[1 + 9 * row..][..5].copy_from_slice(&before[7 * row..][..5]);
    }
    assert!(stream.download(unsafe { base.as_view(model.len()) }?)? == model);
    stream.device().free(base)
}

#[dual_test]
fn pitched_rows_are_aligned_and_kept_apart(stream: &Stream) -> Result<()> {
    let (base, pitch) = stream.device().malloc_pitch::<[u16; 3]>(3, 3)?;
    assert!(pitch >= 3 && (pitch * size_of::<[u16; 3]>()).is_multiple_of(256));
    let (mut host, mut again) = ([[9; 3]; 11], [[0; 3]; 9]);
    unsafe {
        stream.memset(base, 0, 3 * pitch)?;
        stream.memcpy_2d(base, pitch, &[[1; 3], [2; 3], [3; 3], [4; 3]], 2, 2, 2)?;
        stream.memset_2d(base + pitch + 1, pitch, 0xab, 2, 2)?;
        stream.memcpy_2d(&mut host, 4, base, pitch, 3, 3)?;
        stream.memcpy_2d(&mut again, 3, &host, 4, 3, 3)?;
    }
    let set = 0xabab;
    assert_eq!(host, [1, 2, 0, 9, 3, set, set, 9, 0, set, set].map(|value| [value; 3]));
    assert_eq!(again, [1, 2, 0, 3, set, set, 0, set, set].map(|value| [value; 3]));
    stream.device().free(base)
}

#[dual_test]
fn accesses_stay_in_the_allocation(stream: &Stream) -> Result<()> {
    let base = stream.device().malloc::<u32>(10)?;
    unsafe {
        assert_fails!(
            stream.memset(base + 8, 0, 3),
            Error::PointerOutOfRange { offset: 32, bytes: 12, size: 40, .. }
        );
        assert_fails!(stream.memset(base - 1, 0, 1), Error::PointerOutOfRange { offset: -4, .. });
        assert_fails!(stream.memset(base + 1, 0, usize::MAX), Error::PointerOutOfRange { .. });
        assert_fails!(
            stream.memset_2d(base, 9, 0, 2, 2),
            Error::PointerOutOfRange { bytes: 44, .. }
        );
        assert_fails!(stream.memset_2d(base, 1, 0, 2, 2), Error::PitchTooSmall { .. });
        assert_fails!(stream.memcpy(base, &[0; 2], 3), Error::OutOfRange { end: 3, len: 2, .. });
        assert!((base + 10).as_view_mut(0)?.is_empty());
    }
    stream.device().free(base)
}

#[dual_test]
fn bad_frees_and_stale_pointers_are_errors(stream: &Stream) -> Result<()> {
    let device = stream.device();
    let base = device.malloc::<f32>(4)?;
    assert_fails!(device.free(base + 1), Error::InteriorFree { offset: 4, .. });
    device.free(base)?;
    let next = device.malloc::<f32>(4)?;
    assert_fails!(device.free(base), Error::DoubleFree { .. });
    assert_fails!(unsafe { stream.memcpy(next, base, 1) }, Error::UseAfterFree { .. });
    device.free(next)
}

#[dual_test]
fn nothing_is_a_null_pointer(stream: &Stream) -> Result<()> {
    let null = stream.device().malloc::<f32>(0)?;
    assert_eq!(null, DevicePtr::null());
    unsafe { stream.memcpy(null, &[0.0; 0], 0).and(stream.memset(null, 0, 0)) }?;
    assert_fails!(unsafe { stream.memset(null, 0, 1) }, Error::NullPointer);
    stream.device().free(null)
}
