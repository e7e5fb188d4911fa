//! Names and text that mean something else in C.

#![allow(non_snake_case, non_camel_case_types)]

use cuport::Result;
use cuport::prelude::*;

#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct float4 {
    int: u32,
    r#struct: u32,
    M_PI: u32,
}

/// Ends a comment */ or goes on with it \
/// ??/
#[device]
fn dot(local: u32, global: u32) -> u32 {
    local * global
}

#[device]
fn main(NULL: float4) -> u32 {
    NULL.int + NULL.r#struct + NULL.M_PI
}

#[dual_test]
fn any_identifier_is_free(stream: &Stream) -> Result<()> {
    #[kernel]
    fn step(
        kernel: &[u32],
        kernel_len: u32,
        report: &mut [u32],
        status: u32,
        stream: u32,
        grid: u32,
    ) {
        let (threadIdx, barrier, half, class, größe, __global__, _X) = (1, 2, 3, 4, 5, 6, 7);
        let get_global_id = global_idx().x;
        let (cuport_fail, min, linux) =
            (kernel[get_global_id], kernel_len.min(status), stream + grid);
        let uint = main(float4 { int: threadIdx, r#struct: barrier, M_PI: half });
        'goto: for default in 0..2 {
            for case in 0..2 {
                if case > default {
                    continue 'goto;
                }
                report[0] += dot(class, größe) + __global__ + _X + cuport_fail + min + uint + linux;
            }
        }
    }

    let (input, mut out) = (stream.upload(&[100])?, stream.zeros(1)?);
    step::launch(stream, Grid::new(1, 1), &input, 10, &mut out, 20, 1, 2)?;
    assert_eq!(stream.download(&out)?, [3 * (20 + 6 + 7 + 100 + 10 + 6 + 3)]);
    Ok(())
}
