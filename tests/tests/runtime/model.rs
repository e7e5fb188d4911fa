//! Seeded random writes, fills and copies of boxes, over several streams, against host vectors.

use std::fmt::Debug;

use cuport::{Element, Pitched, PitchedMut, Result, Stream, View, ViewMut, dual_test};
use fastrand::Rng;

const LEN: usize = 400;

/// Where a box lies in half a buffer.
#[derive(Clone, Copy, Debug)]
struct Place {
    start: usize,
    size: [usize; 3],
    pitch: usize,
    layer_rows: usize,
}

impl Place {
    fn random(rng: &mut Rng, size: [usize; 3]) -> Self {
        let mut gap = || rng.usize(..2) * rng.usize(..4);
        let (pitch, layer_rows) = (size[0] + gap(), size[1] + gap());
        Self {
            start: rng.usize(..=LEN / 2 - pitch * layer_rows * size[2]),
            size,
            pitch,
            layer_rows,
        }
    }

    fn indices(self) -> impl Iterator<Item = usize> {
        let [width, height, depth] = self.size;
        let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| z * self.layer_rows + y));
        rows.flat_map(move |row| (0..width).map(move |x| self.start + row * self.pitch + x))
    }

    fn of<T: Element>(self, view: View<'_, T>) -> Result<Pitched<'_, T>> {
        view.view(self.start..)?.pitched_3d(self.size, self.pitch, self.layer_rows)
    }

    fn of_mut<T: Element>(self, view: ViewMut<'_, T>) -> Result<PitchedMut<'_, T>> {
        view.split_at(self.start)?.1.pitched_3d(self.size, self.pitch, self.layer_rows)
    }
}

fn check<T: Element + Debug + PartialEq>(
    stream: &Stream,
    seed: u64,
    value: fn(&mut Rng) -> T,
) -> Result<()> {
    let rng = &mut Rng::with_seed(seed);
    let streams = [stream, &stream.device().stream()?, &stream.device().stream()?];
    let mut models = [(); 2].map(|()| Vec::from_iter((0..LEN).map(|_| value(rng))));
    let mut buffers = [stream.upload(&models[0])?, stream.upload(&models[1])?];

    for round in 0..300 {
        let stream = streams[rng.usize(..streams.len())];
        let mut length = |most| if rng.u8(..20) == 0 { 0 } else { rng.usize(1..=most) };
        let size = [length(6), length(4), length(3)];
        let (to, from) = (Place::random(rng, size), Place::random(rng, size));

        // Each buffer has two halves. The target is one of the four, and the source another.
        let (target, source) = (rng.usize(..4), rng.usize(1..4));
        let source = (target + source) % 4;
        let [first, second] = &mut buffers;
        let ((a, b), (c, d)) = (first.split_at_mut(LEN / 2)?, second.split_at_mut(LEN / 2)?);
        let mut halves = [a, b, c, d];
        let [target_half, source_half] = halves.get_disjoint_mut([target, source]).unwrap();
        let (to_box, from_box) =
            (to.of_mut(target_half.view_mut(..)?)?, from.of(source_half.view(..)?)?);
        let in_source =
            Vec::from_iter(from.indices().map(|at| models[source / 2][source % 2 * LEN / 2 + at]));

        let written = match rng.u8(..8) {
            0 => {
                assert_eq!(stream.download(from_box)?, in_source, "seed {seed}, round {round}");
                continue;
            }
            1 => {
                let fresh = Vec::from_iter(to.indices().map(|_| value(rng)));
                stream.write(to_box, &fresh).map(|()| fresh)?
            }
            2 | 3 => {
                let fresh = value(rng);
                stream.fill(to_box, fresh).map(|()| vec![fresh; in_source.len()])?
            }
            4 => {
                // Through a buffer that is dropped while two streams still have work on it.
                let mut passing = stream.zeros(in_source.len())?;
                stream.copy(&mut passing, from_box)?;
                streams[0].copy(to_box, &passing).map(|()| in_source)?
            }
            _ => stream.copy(to_box, from_box).map(|()| in_source)?,
        };
        for (at, element) in to.indices().zip(written) {
            models[target / 2][target % 2 * LEN / 2 + at] = element;
        }
    }
    for (buffer, model) in buffers.iter().zip(models) {
        assert_eq!(stream.download(buffer)?, model, "seed {seed}");
    }
    Ok(())
}

#[dual_test]
fn bytes_match_the_model(stream: &Stream) -> Result<()> {
    check(stream, 1, |rng| rng.u8(..))
}

#[dual_test]
fn words_match_the_model(stream: &Stream) -> Result<()> {
    check(stream, 2, |rng| rng.u32(..))
}

#[dual_test]
fn odd_sizes_match_the_model(stream: &Stream) -> Result<()> {
    check(stream, 3, |rng| [(); 3].map(|()| rng.u8(..3)))
}

#[dual_test]
fn wide_elements_with_short_periods_match_the_model(stream: &Stream) -> Result<()> {
    check(stream, 4, |rng| [(); 4].map(|()| [0u16, 0x0101, 0x0102][rng.usize(..3)]))
}
