//! Each rule of a board, broken. The emulator itself would let them pass.

use super::*;

declare! {
    Link: u32, 1;
    Rows: [u32; 2], 1;
}

/// Defines a kernel, whose source for an FPGA must be refused with a line and these words.
macro_rules! breaks {
    ($($name:ident: #[$($option:tt)*] fn $params:tt $body:block => $words:literal;)*) => {$(
        #[test]
        fn $name() {
            #[$($option)*]
            fn broken $params $body
            refused(broken::source(Target::Altera), &["rules.rs:", $words]);
        }
    )*};
}

breaks! {
    simd_needs_a_block: #[kernel(simd = 4)] fn (x: &mut [u8]) { x[global_idx().x] = 1 }
        => "SIMD lanes, which need a fixed block";
    simd_divides_the_block: #[kernel(simd = 4, block = (6, 2))] fn (x: &mut [u8]) { x[global_idx().x] = 1 }
        => "4 SIMD lanes, which do not divide its 6 threads";
    simd_is_a_small_power_of_two: #[kernel(simd = 32, block = 64)] fn (x: &mut [u8]) { x[global_idx().x] = 1 }
        => "a board has 1, 2, 4, 8 or 16";
    one_work_item_has_no_lanes: #[kernel(single, compute_units = 2)] fn (x: &mut [u8]) { x[0] = 1 }
        => "compute units cannot share";
    one_work_item_has_no_index: #[kernel(single)] fn (x: &mut [u8]) { x[global_idx().x] = 1 }
        => "has no indices";
    a_block_is_not_empty: #[kernel(block = (4, 0))] fn (x: &mut [u8]) { x[global_idx().x] = 1 }
        => "1 to 1024 threads";
    a_local_argument_is_small: #[kernel(shared_bytes = 1 << 20)] fn (#[shared] x: &mut [u8]) { x[thread_rank()] = 1 }
        => "a board allows 131072";
    banks_are_a_power_of_two: #[kernel] fn () { shared_in_banks::<u32, 12, 3>()[thread_rank()] = 1 }
        => "cannot have 3 banks";
    atomics_have_32_bits: #[kernel] fn (x: &[Atomic<u64>]) { x[global_idx().x].fetch_add(1); }
        => "64-bit atomics, and an FPGA lacks `cl_khr_int64_base_atomics`";
    a_channel_has_one_order: #[kernel] fn () { write_channel::<Link>(1) }
        => "make it `#[kernel(single)]`";
    a_channel_joins_two_kernels: #[kernel(single)] fn () { write_channel::<Link>(read_channel::<Link>()) }
        => "both reads and writes the channel `Link`";
    a_channel_carries_no_array: #[kernel(single)] fn () { write_channel::<Rows>([1, 2]) }
        => "send a number, a vector or a struct";
    autorun_has_no_parameters: #[kernel(autorun)] fn (_n: u32) { read_channel::<Link>(); }
        => "it has no parameters";
    autorun_has_an_end: #[kernel(autorun)] fn () { write_channel::<Link>(1) }
        => "nothing would end it";
    autorun_cannot_report: #[kernel(autorun)] fn () { assert!(read_channel::<Link>() > 0) }
        => "cannot print or report a failed check";
}

macro_rules! summing {
    ($name:ident: $($buffer:ident)*) => {
        #[kernel]
        fn $name(weights: [u32; 40], $($buffer: &[u32],)* out: &mut [u32]) {
            let i = global_idx().x;
            out[i] = weights[i] $(+ $buffer[i] + $buffer.len() as u32)*;
        }
    };
}
summing!(many: a b c d e f g h j k l m n o p q);

#[dual_test]
fn arguments_beyond_256_bytes_go_through_a_buffer(stream: &Stream) -> Result<()> {
    assert!(many::source(Target::Altera)?.contains("restrict packed"));
    let (all, mut out) = (stream.upload(&Vec::from_iter(0..40))?, stream.zeros(3)?);
    let [a, b, c, d, e, f, g, h, j, k, l, m, n, o, p, q] =
        std::array::from_fn(|at| all.view(at..).unwrap());
    for round in [1, 2] {
        let (weights, grid) = (std::array::from_fn(|at| 1000 * round * at as u32), Grid::new(1, 3));
        many::launch(
            stream, grid, weights, a, b, c, d, e, f, g, h, j, k, l, m, n, o, p, q, &mut out,
        )?;
        assert_eq!(stream.download(&out)?, [0, 1, 2].map(|i| 1000 * round * i + 16 * (40 + i)));
    }
    Ok(())
}

#[test]
fn the_buffers_themselves_must_fit() {
    summing!(too_many: a b c d e f g h j k l m n o p q r s t u v w x y z aa ab ac ad ae);
    refused(too_many::source(Target::Altera), &["rules.rs:", "a board allows 256"]);
}

#[kernel(block = (4, 2), shared_bytes = 24, simd = 2, compute_units = 2)]
pub fn reverse(#[shared] tile: &mut [u32], values: &mut [u32]) {
    let (banked, t) = (shared_in_banks::<u32, 8, 4>(), thread_rank());
    banked[t] = values[8 * block_idx().x + t];
    sync_threads();
    tile[t] = banked[7 - t];
    values[8 * block_idx().x + t] = tile[t];
}

#[dual_test]
fn a_launch_has_the_block_that_the_kernel_states(stream: &Stream) -> Result<()> {
    let mut values = stream.upload(&Vec::from_iter(0..16))?;
    reverse::launch(stream, Grid::cover((8, 2)), SharedLen(8), &mut values)?;
    assert_eq!(stream.download(&values)?, Vec::from_iter((0..16).map(|i| i ^ 7)));
    let other = reverse::launch(stream, Grid::new(1, 8), SharedLen(8), &mut values);
    refused(other, &["`reverse`", "blocks of [4, 2, 1] threads, and this launch has [8, 1, 1]"]);
    Ok(())
}

#[dual_test]
fn one_work_item_is_launched_as_one(stream: &Stream) -> Result<()> {
    #[kernel(single)]
    fn set(x: &mut [u8]) {
        x[0] = 1;
    }

    let mut x = stream.zeros(1)?;
    for grid in [Grid::new(1, 2), Grid::new(2, 1), Grid::cover(64)] {
        refused(set::launch(stream, grid, &mut x), &["`set`", "its grid is `Grid::new(1, 1)`"]);
    }
    Ok(())
}

#[dual_test]
fn a_launch_fits_the_hardware_of_an_fpga(stream: &Stream) -> Result<()> {
    let mut values = stream.zeros(8)?;
    // 24 bytes are rounded up to a power of two.
    let roomy = reverse::launch(stream, Grid::new(1, (4, 2)), SharedLen(9), &mut values);
    if !stream.device().info().fpga {
        return roomy;
    }
    refused(roomy, &["has 32 bytes of dynamic shared memory, and this launch asks for 36"]);
    let long = reverse::launch(stream, Grid::new(1 << 30, (4, 2)), SharedLen(8), &mut values);
    refused(long, &["counts work-items in 32 bits, and this launch has 4294967296"]);
    Ok(())
}

#[dual_test]
fn a_buffer_may_ask_for_a_bank(stream: &Stream) -> Result<()> {
    assert_eq!(stream.download(&stream.zeros_in_bank::<u32>(3, 1)?)?, [0; 3]);
    assert!(stream.zeros_in_bank::<u32>(0, 6)?.is_empty());
    assert!(matches!(stream.zeros_in_bank::<u32>(3, 7), Err(Error::NoSuchBank { bank: 7, .. })));
    Ok(())
}
