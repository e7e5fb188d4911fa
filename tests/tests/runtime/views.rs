//! Buffers, views, casts and mappings.

use std::ops::Bound;

use cuport::{Error, Result, Stream, dual_test};

#[dual_test]
fn nested_views_add_their_offsets(stream: &Stream) -> Result<()> {
    let host = Vec::from_iter(0..100u16);
    let buffer = stream.upload(&host)?;
    let inner = buffer.view(7..)?.view(3..=50)?.view(..20)?;
    assert_eq!((buffer.len(), inner.len()), (100, 20));
    assert_eq!(stream.download(inner)?, host[10..30]);
    assert_eq!(stream.download(inner.split_at(5)?.1)?, host[15..30]);
    Ok(())
}

#[dual_test]
fn split_views_copy_within_one_buffer(stream: &Stream) -> Result<()> {
    let mut buffer = stream.upload(&[1u8, 2, 3, 4, 5, 6, 7])?;
    let (head, tail) = buffer.split_at_mut(3)?;
    let (mut middle, last) = tail.split_at(3)?;
    stream.copy(&mut middle, &head)?;
    stream.fill(middle.view_mut(1..2)?, 0)?;
    stream.write(last, &[9])?;
    assert_eq!(stream.download(&buffer)?, [1, 2, 3, 1, 0, 3, 9]);
    Ok(())
}

#[dual_test]
fn ranges_are_checked_against_the_view(stream: &Stream) -> Result<()> {
    let mut buffer = stream.zeros::<f32>(10)?;
    assert_fails!(buffer.view(4..11), Error::OutOfRange { start: 4, end: 11, len: 10, .. });
    assert_fails!(buffer.view(11..), Error::OutOfRange { start: 11, end: 10, len: 10, .. });
    assert_fails!(buffer.view(..5)?.view(..6), Error::OutOfRange { end: 6, len: 5, .. });
    assert_fails!(buffer.view(..=usize::MAX), Error::OutOfRange { len: 10, .. });
    assert_fails!(
        buffer.view((Bound::Excluded(usize::MAX), Bound::Unbounded)),
        Error::OutOfRange { .. }
    );
    assert_fails!(buffer.split_at_mut(11), Error::OutOfRange { end: 11, len: 10, .. });
    assert_fails!(
        stream.write(&mut buffer, &[0.0; 3]),
        Error::SizeMismatch { to: [10, 1, 1], from: [3, 1, 1], .. }
    );
    let error = stream.read(&buffer, &mut [0.0; 11]).unwrap_err();
    assert_eq!(error.to_string(), "cannot copy 10 elements to 11");
    Ok(())
}

#[dual_test]
fn empty_buffers_and_views_work(stream: &Stream) -> Result<()> {
    let (mut empty, mut full) = (stream.zeros::<u64>(0)?, stream.upload(&[5u64])?);
    stream.fill(&mut empty, 1)?;
    stream.write(&mut empty, &[])?;
    stream.copy(&mut empty, full.view(1..)?)?;
    stream.copy(full.view_mut(1..)?, &stream.upload(&[])?)?;
    stream.map_mut(empty.view_mut(..)?)?.unmap()?;
    assert!(empty.is_empty() && stream.download(empty.view(..)?.cast::<u8>()?)?.is_empty());
    assert_eq!(stream.download(&full)?, [5]);
    Ok(())
}

#[dual_test]
fn casts_check_size_and_alignment(stream: &Stream) -> Result<()> {
    let mut bytes = stream.upload(&Vec::from_iter(0..16u8))?;
    assert_eq!(stream.download(bytes.view(4..8)?.cast::<u32>()?)?, [0x0706_0504]);
    assert_fails!(bytes.view(..6)?.cast::<u32>(), Error::CastSize { bytes: 6, size: 4, .. });
    assert_fails!(bytes.view(2..6)?.cast::<u32>(), Error::Misaligned { offset: 2, align: 4, .. });
    stream.fill(bytes.view_mut(2..6)?.cast::<u16>()?, 0xaabb)?;
    assert_eq!(stream.download(bytes.view(..7)?)?, [0, 1, 0xbb, 0xaa, 0xbb, 0xaa, 6]);
    Ok(())
}

#[dual_test]
fn a_long_fill_takes_any_pattern(stream: &Stream) -> Result<()> {
    let mut buffer = stream.zeros::<[f32; 3]>(100_003)?;
    stream.fill(buffer.view_mut(1..100_002)?, [1.0, 2.0, 3.0])?;
    let mut expected = vec![[0.0; 3]; 100_003];
    expected[1..100_002].fill([1.0, 2.0, 3.0]);
    assert!(stream.download(&buffer)? == expected);
    Ok(())
}

#[dual_test]
fn a_mapping_writes_back_unless_forgotten(stream: &Stream) -> Result<()> {
    let mut buffer = stream.upload(&[1, 2, 3, 4])?;
    let (head, tail) = buffer.split_at_mut(2)?;
    let mut mapping = stream.map_mut(head)?;
    stream.fill(tail, 7)?;
    mapping.swap(0, 1);
    mapping.unmap()?;
    stream.map_mut(buffer.view_mut(3..)?)?[0] += 1;
    assert_eq!(*stream.map(buffer.view(..)?)?, [2, 1, 7, 8]);

    let mut mapping = stream.map_mut(buffer.view_mut(..)?)?;
    mapping.fill(0);
    std::mem::forget(mapping);
    assert_eq!(stream.download(&buffer)?, [2, 1, 7, 8]);
    Ok(())
}
