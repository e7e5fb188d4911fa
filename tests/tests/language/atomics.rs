//! Atomics in global and shared memory.

use cuport::Result;
use cuport::prelude::*;

const THREADS: usize = 192;

/// Each update gives the same total in any order, as the values are small whole numbers.
#[device]
fn contend<T: AtomicNumber>(cells: &[Atomic<T>], thread: usize) {
    let value: T = (thread as i32 * 37 % 101 - 50).cast();
    cells[0].fetch_add(value);
    cells[1].fetch_sub(value);
    cells[2].fetch_min(value);
    cells[3].fetch_max(value);
    let mut seen = cells[4].load();
    loop {
        let found = cells[4].compare_and_swap(seen, seen + T::ONE);
        if found == seen {
            break;
        }
        seen = found;
    }
    // Every value that is swapped out is counted, so only the last one stays behind.
    cells[5].fetch_add(cells[6].swap(T::ONE));
}

#[kernel]
fn in_both<T: AtomicNumber>(global: &[Atomic<T>], from_shared: &mut [T]) {
    let cells = shared::<Atomic<T>, 7>();
    let t = thread_idx().x;
    if t < 7 {
        cells[t].store(T::ONE + T::ONE);
    }
    sync_threads();
    contend(global, global_idx().x);
    contend(cells, t);
    sync_threads();
    if t < 7 && block_idx().x == 1 {
        from_shared[t] = cells[t].load();
    }
}

fn contended<T: AtomicNumber>(stream: &Stream) -> Result<()> {
    let start = [T::ONE + T::ONE; 7];
    let expected = |threads: usize| {
        let cells = start.map(Atomic::new);
        (0..threads).for_each(|thread| contend(&cells, thread));
        cells.map(|cell| cell.load())
    };
    let (mut global, mut from_shared) = (stream.upload(&start)?, stream.zeros(7)?);
    in_both::launch::<T>(stream, Grid::new(3, THREADS), &mut global, &mut from_shared)?;
    assert_eq!(stream.download(&global)?, expected(3 * THREADS));
    assert_eq!(stream.download(&from_shared)?, expected(THREADS));
    Ok(())
}

#[kernel]
fn bitwise<T: AtomicNumber + Integer>(cells: &[Atomic<T>]) {
    let own = shared::<Atomic<T>, 1>();
    let bit = T::ONE << (thread_idx().x as u32 * 3 % T::BITS);
    own[0].store(T::ZERO);
    sync_threads();
    cells[0].fetch_or(bit);
    cells[1].fetch_and(!bit);
    own[0].fetch_xor(bit | T::ONE);
    sync_threads();
    cells[2].store(own[0].load());
}

fn bits<T: AtomicNumber + Integer>(stream: &Stream) -> Result<()> {
    let bits = || (0..21).map(|thread| T::ONE << (thread * 3 % T::BITS));
    let (any, odd) =
        (bits().fold(T::ZERO, T::bitor), bits().fold(T::ZERO, |a, b| a ^ (b | T::ONE)));
    let mut cells = stream.upload(&[T::ZERO, !T::ZERO, T::ZERO])?;
    bitwise::launch::<T>(stream, Grid::new(1, 21), &mut cells)?;
    assert_eq!(stream.download(&cells)?, [any, !any, odd]);
    Ok(())
}

macro_rules! types {
    ($($name:ident: $test:ident $T:ty;)*) => {$(
        #[dual_test]
        fn $name(stream: &Stream) -> Result<()> {
            crate::support::unless_refused(stream, $test::<$T>(stream))
        }
    )*};
}

types! {
    no_update_of_an_i32_is_lost: contended i32;
    no_update_of_a_u32_is_lost: contended u32;
    no_update_of_an_i64_is_lost: contended i64;
    no_update_of_a_u64_is_lost: contended u64;
    no_update_of_a_usize_is_lost: contended usize;
    no_update_of_an_f32_is_lost: contended f32;
    no_update_of_an_f64_is_lost: contended f64;
    bits_of_an_i32: bits i32;
    bits_of_a_u64: bits u64;
}

#[dual_test]
fn each_thread_gets_its_own_ticket(stream: &Stream) -> Result<()> {
    #[kernel]
    fn queue(next: &[Atomic<u32>], owners: &mut [usize]) {
        owners[next[0].fetch_add(1) as usize] = global_idx().x;
    }

    let (mut next, mut owners) = (stream.zeros(1)?, stream.zeros(700)?);
    queue::launch(stream, Grid::new(7, 100), &mut next, &mut owners)?;
    let mut owners = stream.download(&owners)?;
    owners.sort();
    assert_eq!(owners, Vec::from_iter(0..700));
    Ok(())
}

#[dual_test]
fn float_atomics_treat_nan_as_rust_does(stream: &Stream) -> Result<()> {
    #[kernel]
    fn with_nan(cells: &[Atomic<f32>]) {
        cells[0].fetch_min(f32::NAN);
        cells[1].fetch_max(-3.0);
        cells[2].fetch_add(1.0);
        cells[3].compare_and_swap(0.0, 5.0);
    }

    let mut cells = stream.upload(&[1.0, f32::NAN, f32::NAN, -0.0])?;
    with_nan::launch(stream, Grid::new(1, 8), &mut cells)?;
    assert_eq!(format!("{:?}", stream.download(&cells)?), "[1.0, -3.0, NaN, -0.0]");
    Ok(())
}
