//! The device's side of edge detection.

use cuport::prelude::*;

/// The side of the square of pixels that one block blurs.
pub const TILE: usize = 16;
const RADIUS: usize = 2;
/// The side of a tile with the border that its blur reads.
const PADDED: usize = TILE + 2 * RADIUS;
const WEIGHTS: [u32; 2 * RADIUS + 1] = [1, 4, 6, 4, 1];
pub const LEVELS: usize = 256;

/// The brightness of each RGBA pixel, as seen against white.
#[kernel]
pub fn to_grey(colour: &[UChar4], grey: &mut [u8]) {
    let i = global_idx().x;
    if i < grey.len() {
        let pixel = colour[i];
        let luma = (77 * pixel.x as u32 + 150 * pixel.y as u32 + 29 * pixel.z as u32 + 128) >> 8;
        let alpha = pixel.w as u32;
        grey[i] = (255 - (255 - luma) * alpha / 255) as u8;
    }
}

/// `at - back`, moved to the nearest position in `0..len`.
#[device]
fn clamped(at: usize, back: usize, len: usize) -> usize {
    min(max(at, back) - back, len - 1)
}

/// A 5 x 5 Gaussian blur. Each block first loads its tile and a border into shared memory.
#[kernel]
pub fn blur(width: usize, height: usize, input: &[u8], output: &mut [u8]) {
    let tile = shared::<[u8; PADDED], PADDED>();
    let left = block_idx().x * TILE;
    let top = block_idx().y * TILE;
    for row in (thread_idx().y..PADDED).step_by(TILE) {
        for column in (thread_idx().x..PADDED).step_by(TILE) {
            let x = clamped(left + column, RADIUS, width);
            let y = clamped(top + row, RADIUS, height);
            tile[row][column] = input[y * width + x];
        }
    }
    sync_threads();

    let Dim3 { x, y, .. } = thread_idx();
    if left + x < width && top + y < height {
        let mut sum = 0;
        for dy in 0..WEIGHTS.len() {
            for dx in 0..WEIGHTS.len() {
                sum += WEIGHTS[dy] * WEIGHTS[dx] * tile[y + dy][x + dx] as u32;
            }
        }
        output[(top + y) * width + left + x] = ((sum + 128) / 256) as u8;
    }
}

/// How steeply the brightness changes at each pixel.
#[kernel]
pub fn sobel(width: usize, height: usize, input: &[u8], slope: &mut [u8]) {
    let Dim3 { x, y, .. } = global_idx();
    if x >= width || y >= height {
        return;
    }
    let mut near = [[0.0; 3]; 3];
    for dy in 0..3 {
        let row = clamped(y + dy, 1, height) * width;
        for dx in 0..3 {
            near[dy][dx] = input[row + clamped(x + dx, 1, width)] as f32;
        }
    }
    let across =
        near[0][2] - near[0][0] + 2.0 * (near[1][2] - near[1][0]) + near[2][2] - near[2][0];
    let down = near[2][0] - near[0][0] + 2.0 * (near[2][1] - near[0][1]) + near[2][2] - near[0][2];
    slope[y * width + x] = (across * across + down * down).sqrt() as u8;
}

/// Counts the pixels of each level. A block has a thread for each level, and counts in shared
/// memory first.
#[kernel]
pub fn histogram(pixels: &[u8], counts: &[Atomic<u32>]) {
    let block_counts = shared::<Atomic<u32>, LEVELS>();
    let level = thread_idx().x;
    block_counts[level].store(0);
    sync_threads();
    let threads = grid_dim().x * block_dim().x;
    for i in (global_idx().x..pixels.len()).step_by(threads) {
        block_counts[pixels[i] as usize].fetch_add(1);
    }
    sync_threads();
    counts[level].fetch_add(block_counts[level].load());
}

/// Otsu's method: each thread scores one level by how far apart it sets the pixels up to it and
/// those above. The best score ends up in `best`, with its level in the lowest byte.
#[kernel]
pub fn choose_threshold(counts: &[u32], best: &[Atomic<u32>]) {
    let candidate = thread_idx().x;
    let mut pixels = [0u64; 2];
    let mut sums = [0u64; 2];
    for level in 0..counts.len() {
        let side = (level > candidate) as usize;
        pixels[side] += counts[level] as u64;
        sums[side] += counts[level] as u64 * level as u64;
    }
    if pixels[0] > 0 && pixels[1] > 0 {
        let gap = sums[1] as f32 / pixels[1] as f32 - sums[0] as f32 / pixels[0] as f32;
        let score = pixels[0] as f32 * pixels[1] as f32 * gap * gap;
        // Positive floats are in the order of their bits.
        best[0].fetch_max(score.to_bits() & !255 | candidate as u32);
    }
}

/// Turns the pixels above the chosen level white, and the rest black.
#[kernel]
pub fn threshold(best: &[u32], pixels: &mut [u8]) {
    let i = global_idx().x;
    if i < pixels.len() {
        pixels[i] = if pixels[i] > best[0] as u8 { 255 } else { 0 };
    }
}
