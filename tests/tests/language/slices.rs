//! Slices, sub-slices and references.

use cuport::Result;
use cuport::prelude::*;

#[device]
fn sum(values: &[u32]) -> u32 {
    let mut total = 0;
    for i in 0..values.len() {
        total += values[i];
    }
    total
}

#[device]
fn row<T: Element>(matrix: &mut [T], width: usize, at: usize) -> &mut [T] {
    &mut matrix[at * width..][..width]
}

#[device]
fn longer<'a>(a: &'a [u32], b: &'a [u32]) -> &'a [u32] {
    if a.len() >= b.len() { a } else { b }
}

#[dual_test]
fn every_form_of_range(stream: &Stream) -> Result<()> {
    agree!(stream, 0..6, |n: usize| -> [u32; 10] {
        let mut values = [1, 2, 4, 8, 16, 32];
        let (front, back) = values.split_at_mut(n);
        back[0] += sum(front) * 64;
        row(&mut values, 2, n % 3)[1] += 1000;
        let mut rest: &[u32] = &values;
        let mut steps = 0;
        while !rest.is_empty() {
            steps = steps * 3 + rest[0];
            rest = &rest[rest.len().min(n + 1)..];
        }
        let (a, b) = values.split_at(n);
        [
            sum(&values),
            sum(&values[..]),
            sum(&values[n..]),
            sum(&values[..n]),
            sum(&values[..=n]),
            sum(&values[n / 2..n]),
            sum(&values[n..=n]),
            sum(&values[6..]),
            sum(longer(a, b)),
            steps,
        ]
    });
    Ok(())
}

#[dual_test]
fn one_helper_serves_every_kind_of_memory(stream: &Stream) -> Result<()> {
    const TABLE: [u32; 2] = [1000, 2000];

    #[kernel]
    fn everywhere(input: &[u32], out: &mut [u32]) {
        let tile = shared::<u32, 4>();
        let t = thread_idx().x;
        row(tile, 1, t)[0] = 10 * t as u32;
        sync_threads();
        let own = [100 * t as u32; 2];
        row(out, 2, t)[1] = sum(&input[t..]) + sum(tile) + sum(&own) + sum(&TABLE);
    }

    let (input, mut out) = (stream.upload(&[9, 1, 2, 3, 4])?, stream.zeros(9)?);
    everywhere::launch(stream, Grid::new(1, 4), input.view(1..)?, out.view_mut(1..)?)?;
    assert_eq!(stream.download(&out)?, [0, 0, 3070, 0, 3269, 0, 3467, 0, 3664]);
    Ok(())
}

#[dual_test]
fn a_slice_may_be_either_of_two_buffers(stream: &Stream) -> Result<()> {
    #[kernel]
    fn ping_pong(a: &mut [u32], b: &mut [u32], rounds: u32) {
        let (mut from, mut to) = (a, b);
        let t = thread_idx().x;
        for _ in 0..rounds {
            to[t] = from[t] + from[(t + 1) % from.len()];
            sync_threads();
            (from, to) = (to, from);
        }
    }

    let (mut a, mut b) = (stream.upload(&[1, 0, 0, 0])?, stream.zeros(4)?);
    ping_pong::launch(stream, Grid::new(1, 4), &mut a, &mut b, 3)?;
    assert_eq!((stream.download(&a)?, stream.download(&b)?), (vec![1, 0, 1, 2], vec![1, 1, 3, 3]));
    Ok(())
}

#[dual_test]
fn empty_buffers_are_empty_slices(stream: &Stream) -> Result<()> {
    #[kernel]
    fn measure(a: &[u32], b: &mut [f64], out: &mut [usize]) {
        out[0] = a.len() + b.len() + sum(a) as usize + a[..0].is_empty() as usize;
    }

    let (a, mut b, mut out) = (stream.upload(&[5])?, stream.zeros(0)?, stream.zeros(1)?);
    measure::launch(stream, Grid::new(1, 1), a.view(1..)?, &mut b, &mut out)?;
    assert_eq!(stream.download(&out)?, [1]);
    Ok(())
}

#[dual_test]
fn references_read_and_write_in_place(stream: &Stream) -> Result<()> {
    #[device]
    fn order(a: &mut i32, b: &mut i32) {
        if *a > *b {
            (*a, *b) = (*b, *a);
        }
    }

    agree!(stream, [[2, 1], [-4, 6]], |[x, y]: [i32; 2]| -> [i32; 4] {
        let (mut a, mut pair) = (x, (0, y));
        order(&mut a, &mut pair.1);
        let chosen = if x > 0 { &mut a } else { &mut pair.0 };
        *chosen += 10;
        let (ref first, ref mut second) = pair;
        *second += first + 1;
        let &copy = &a;
        [copy, pair.0, pair.1, (&x).abs() + &y]
    });
    Ok(())
}

/// In a loop of one work-item, Intel's compiler vectorises `sum`, and would miss the last store.
#[dual_test]
fn a_loop_sees_the_stores_through_two_slices(stream: &Stream) -> Result<()> {
    #[device]
    fn sums(n: usize) -> [u32; 6] {
        let mut values = [1, 2, 4, 8, 16, 32];
        let (front, back) = values.split_at_mut(n);
        back[0] += sum(front) * 64;
        row(&mut values, 2, n % 3)[1] += 1000;
        let (front, back) = values.split_at(n);
        [
            sum(&values),
            sum(back),
            sum(front),
            sum(&values[..=n]),
            sum(&values[n / 2..n]),
            sum(&values[n..=n]),
        ]
    }

    #[kernel(single)]
    fn all(inputs: &[usize], out: &mut [[u32; 6]]) {
        for i in 0..inputs.len() {
            out[i] = sums(inputs[i]);
        }
    }

    let (inputs, mut out) = (stream.upload(&[0, 1, 2, 3, 4, 5])?, stream.zeros(6)?);
    // SAFETY: both have six elements, and each input is below six.
    unsafe { all::launch_unchecked(stream, Grid::new(1, 1), &inputs, &mut out) }?;
    assert_eq!(stream.download(&out)?, [0, 1, 2, 3, 4, 5].map(sums));
    Ok(())
}
