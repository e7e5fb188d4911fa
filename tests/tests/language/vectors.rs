//! Vectors.

use cuport::prelude::*;
use cuport::{Error, Result};

macro_rules! arithmetic {
    ($($name:ident: $V:ident, $T:ty, $($lane:ident)*;)*) => {$(
        #[dual_test]
        fn $name(stream: &Stream) -> Result<()> {
            let mut random = fastrand::Rng::with_seed(3);
            let mut vector = || $V { $($lane: random.i32(1..100) as $T * 3 as $T),* };
            agree!(stream, (0..9).map(|_| [vector(), vector()]), |[a, b]: [$V; 2]| -> [$V; 7] {
                let (mut c, two) = (a, 2 as $T);
                c *= b;
                c -= two;
                c.y = (a == a && a != b) as u8 as $T;
                let $V { x, .. } = b;
                [a + b, a - b * two, two * a / $V::splat(3 as $T), c, $V::new($(a.$lane + x),*), $V { x, ..a }, b / two]
            });
            Ok(())
        }
    )*};
}

arithmetic! {
    float2: Float2, f32, x y;
    float4: Float4, f32, x y z w;
    double2: Double2, f64, x y;
    char2: Char2, i8, x y;
    uchar4: UChar4, u8, x y z w;
    short4: Short4, i16, x y z w;
    ushort2: UShort2, u16, x y;
    int4: Int4, i32, x y z w;
    uint2: UInt2, u32, x y;
    long2: Long2, i64, x y;
}

#[dual_test]
fn lanes_can_be_negated_borrowed_and_halved(stream: &Stream) -> Result<()> {
    #[device]
    fn bump(lane: &mut f32) {
        *lane += 1.0;
    }

    agree!(stream, [Half4::new(f16::ONE, f16::MAX, f16::ZERO, f16::PI)], |h: Half4| -> Half2 {
        let mut v = -Float2::new(h.x.to_f32(), h.w.to_f32());
        bump(&mut v.y);
        Half2::new(f16::from_f32(v.x + v.y), h.y)
    });
    Ok(())
}

#[kernel]
fn double_by_fours(input: &[f32], output: &mut [f32]) {
    let tile = shared::<f32, 8>();
    let t = thread_idx().x;
    tile.as_vectors_mut::<Float4>()[t] = input.as_vectors::<Float4>()[t] * 2.0;
    sync_threads();
    let output = output.as_vectors_mut::<Float4>();
    assert!(output.len() == 2);
    output[t] = tile.as_vectors()[1 - t];
}

#[dual_test]
fn a_slice_is_read_as_vectors(stream: &Stream) -> Result<()> {
    let input = stream.upload(&(0..12).map(|i| i as f32).collect::<Vec<_>>())?;
    let mut output = stream.zeros(9)?;
    double_by_fours::launch(stream, Grid::new(1, 2), input.view(4..)?, &mut output)?;
    assert_eq!(stream.download(&output)?, [16.0, 18.0, 20.0, 22.0, 8.0, 10.0, 12.0, 14.0, 0.0]);

    double_by_fours::launch(stream, Grid::new(1, 2), input.view(1..)?, &mut output)?;
    let error = stream.synchronize().unwrap_err();
    assert!(matches!(error, Error::CheckFailed { .. }), "{error}");
    assert!(error.to_string().contains("starts 4 bytes past a multiple of 16"), "{error}");
    Ok(())
}
