//! The algorithms of `peers/kernels.cu`, as a cuport user writes them.

use cuport::prelude::*;

#[kernel]
pub fn triad(b: &[f32], c: &[f32], a: &mut [f32], n: usize) {
    let i = global_idx().x;
    if i < n {
        a[i] = b[i] + 3.0 * c[i];
    }
}

#[kernel]
pub fn triad_float4(b: &[Float4], c: &[Float4], a: &mut [Float4], n: usize) {
    let i = global_idx().x;
    if i < n / 4 {
        a[i] = b[i] + 3.0 * c[i];
    }
}

/// The index depends on data, so the host cannot prove its check.
#[kernel]
pub fn gather(values: &[f32], shifts: &[f32], out: &mut [f32], n: usize) {
    let i = global_idx().x;
    if i + 4 < n {
        out[i] = values[i + shifts[i].abs() as usize];
    }
}

#[kernel]
pub fn stencil(input: &[f32], _: &[f32], out: &mut [f32], n: usize) {
    let Dim3 { x, y, .. } = global_idx();
    if x > 0 && y > 0 && x < n - 1 && y < n - 1 {
        let i = y * n + x;
        out[i] =
            0.5 * input[i] + 0.125 * (input[i - 1] + input[i + 1] + input[i - n] + input[i + n]);
    }
}

#[kernel]
pub fn transpose(input: &[f32], _: &[f32], out: &mut [f32], n: usize) {
    let tile = shared::<[f32; 33], 32>();
    let (left, top) = (block_idx().x * 32, block_idx().y * 32);
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    for j in (0..32).step_by(8) {
        if left + tx < n && top + ty + j < n {
            tile[ty + j][tx] = input[(top + ty + j) * n + left + tx];
        }
    }
    sync_threads();
    for j in (0..32).step_by(8) {
        if top + tx < n && left + ty + j < n {
            out[(left + ty + j) * n + top + tx] = tile[tx][ty + j];
        }
    }
}

#[device]
fn warp_total(mut value: f32) -> f32 {
    let mut distance = 16;
    while distance > 0 {
        value += warp_shuffle_down(value, distance);
        distance /= 2;
    }
    value
}

#[kernel]
pub fn reduction(input: &[f32], _: &[f32], total: &[Atomic<f32>], n: usize) {
    let partial = shared::<f32, 32>();
    let (lane, warp) = (lane_idx(), warp_idx());
    let mut sum = 0.0;
    for i in (global_idx().x..n).step_by(grid_dim().x * block_dim().x) {
        sum += input[i];
    }
    sum = warp_total(sum);
    if lane == 0 {
        partial[warp] = sum;
    }
    sync_threads();
    if warp == 0 {
        sum = warp_total(if lane < block_dim().x / 32 { partial[lane] } else { 0.0 });
        if lane == 0 {
            total[0].fetch_add(sum);
        }
    }
}

#[kernel]
pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let a_tile = shared::<[f32; 32], 32>();
    let b_tile = shared::<[f32; 32], 32>();
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (row, column) = (block_idx().y * 32 + ty, block_idx().x * 32 + tx);
    let mut sum = 0.0;
    for start in (0..n).step_by(32) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + column];
        sync_threads();
        #[unroll]
        for k in 0..32 {
            sum = a_tile[ty][k].mul_add(b_tile[k][tx], sum);
        }
        sync_threads();
    }
    c[row * n + column] = sum;
}

#[kernel]
pub fn matmul_registers(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    let a_tile = shared::<[f32; 16], 64>();
    let b_tile = shared::<[f32; 64], 16>();
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (top, left) = (block_idx().y * 64, block_idx().x * 64);
    let mut sums = [[0.0; 4]; 4];
    for start in (0..n).step_by(16) {
        #[unroll]
        for i in 0..4 {
            a_tile[ty + 16 * i][tx] = a[(top + ty + 16 * i) * n + start + tx];
            b_tile[ty][tx + 16 * i] = b[(start + ty) * n + left + tx + 16 * i];
        }
        sync_threads();
        #[unroll]
        for k in 0..16 {
            #[unroll]
            for i in 0..4 {
                #[unroll]
                for j in 0..4 {
                    sums[i][j] = a_tile[4 * ty + i][k].mul_add(b_tile[k][4 * tx + j], sums[i][j]);
                }
            }
        }
        sync_threads();
    }
    #[unroll]
    for i in 0..4 {
        #[unroll]
        for j in 0..4 {
            c[(top + 4 * ty + i) * n + left + 4 * tx + j] = sums[i][j];
        }
    }
}

#[kernel]
pub fn empty() {}
