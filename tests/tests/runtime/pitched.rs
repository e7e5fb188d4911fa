//! Views of rows and layers.

use cuport::{Error, Result, Stream, dual_test};

#[dual_test]
fn a_rectangle_moves_in_every_direction(stream: &Stream) -> Result<()> {
    let mut buffer = stream.zeros::<u16>(14)?;
    let mut image = buffer.view_mut(1..)?.pitched([3, 3], 5)?;
    stream.write_pitched(image.view_mut(1.., 1..)?, &[1, 2, 99, 3, 4], 3)?;
    stream.fill(image.row_mut(0, 0)?, 7)?;
    assert_eq!(stream.download(&image)?, [7, 7, 7, 0, 1, 2, 0, 3, 4]);

    let mut host = [9; 6];
    stream.read_pitched(image.view(1.., 1..)?, &mut host, 4)?;
    assert_eq!(host, [1, 2, 9, 9, 3, 4]);

    let mut column = stream.zeros::<u16>(3)?;
    stream.copy(&mut column, image.view(2.., ..)?)?;
    stream.copy(image.view_mut(..1, ..)?, &column)?;
    assert_eq!(stream.download(&buffer)?, [0, 7, 7, 7, 0, 0, 2, 1, 2, 0, 0, 4, 3, 4]);
    Ok(())
}

#[dual_test]
fn a_box_is_cut_along_three_axes(stream: &Stream) -> Result<()> {
    let buffer = stream.upload(&Vec::from_iter(0..300u32))?;
    let volume = buffer.view(..)?.pitched_3d([4, 5, 3], 10, 10)?;
    let part = volume.view(2.., 3..)?.layers(1..)?;
    assert_eq!((part.size(), part.pitch(), part.layer_pitch()), ([2, 2, 2], 10, 100));
    assert_eq!(stream.download(part)?, [132, 133, 142, 143, 232, 233, 242, 243]);
    assert_eq!(stream.download(part.row(0, 1)?)?, [232, 233]);
    assert_eq!(stream.download(volume.view(4.., 5..)?.layers(3..)?)?, [0u32; 0]);
    Ok(())
}

#[dual_test]
fn shapes_are_checked(stream: &Stream) -> Result<()> {
    let (source, mut target) = (stream.zeros::<u8>(24)?, stream.zeros::<u8>(24)?);
    let view = source.view(..)?;
    assert_fails!(view.pitched([5, 2], 4), Error::PitchTooSmall { pitch: 4, needed: 5, .. });
    assert_fails!(
        view.pitched_3d([2, 3, 2], 2, 2),
        Error::PitchTooSmall { pitch: 2, needed: 3, .. }
    );
    assert_fails!(view.pitched([5, 3], 10), Error::OutOfRange { end: 25, len: 24, .. });
    assert_fails!(view.pitched([1, 3], 1 << 63), Error::OutOfRange { len: 24, .. });
    assert_eq!(stream.download(view.pitched([2, 1], usize::MAX)?)?, [0, 0]);

    let image = view.pitched([4, 3], 10)?;
    assert_fails!(image.view(..5, ..), Error::OutOfRange { end: 5, len: 4, .. });
    assert_fails!(image.row(3, 0), Error::OutOfRange { start: 3, len: 3, .. });
    assert_fails!(
        stream.read_pitched(image, &mut [0; 13], 5),
        Error::OutOfRange { end: 14, len: 13, .. }
    );
    let error = stream.copy(target.view_mut(..)?.pitched([3, 4], 3)?, image).unwrap_err();
    assert_eq!(error.to_string(), "cannot copy 4 x 3 elements to 3 x 4");
    Ok(())
}
