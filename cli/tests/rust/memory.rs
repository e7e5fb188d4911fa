// The kernels of memory.cu. As under `nvcc -fmad=false`, floats fuse only where that is written.

use cuport::prelude::*;

pub const THREADS: i32 = 64;

/// Each thread has this many outputs of each type.
pub const SLOTS: i32 = 32;

pub const TILE: i32 = 8;

/// CUDA's vector of 3.
#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
pub struct Float3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A point with a mass.
#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C, align(16))]
pub struct Body {
    pub position: Float3,
    /// in kilograms
    pub mass: f32,
    pub is_fixed: u8,
    pub links: [i32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
#[allow(non_camel_case_types)]
pub struct range_t {
    pub low: f32,
    pub high: f32,
    pub count: i32,
}

#[device]
impl range_t {
    pub fn new(first: f32) -> Self {
        range_t { low: first, high: first, count: 0 }
    }

    pub fn add(&mut self, value: f32) {
        self.low = min(self.low, value);
        self.high = max(self.high, value);
        self.count += 1;
    }

    pub fn width(&self) -> f32 {
        self.high - self.low
    }
}

#[device]
pub fn add(a: Float3, b: &Float3) -> Float3 {
    Float3 { x: a.x + b.x, y: a.y + b.y, z: a.z + b.z }
}

#[device]
pub fn sum_i32_3(values: &[i32]) -> i32 {
    const N: i32 = 3;
    let mut total: i32 = 0;
    for i in 0..N {
        total += values[i as usize];
    }
    total
}

#[device]
pub fn sum_f32_4(values: &[f32]) -> f32 {
    const N: i32 = 4;
    let mut total: f32 = 0.0;
    for i in 0..N {
        total += values[i as usize];
    }
    total
}

#[device]
pub fn divide(a: i32, b: i32, quotient: &mut i32, rest: &mut i32, is_exact: &mut u8) {
    *quotient = a / b;
    *rest = a % b;
    *is_exact = (*rest == 0) as u8;
}

/// It looks before the pointer that it is given.
#[device]
pub fn slope(at: &[f32], at_at: usize, by: i32) -> f32 {
    at[at_at + by as usize] - at[at_at + -by as usize]
}

#[device]
pub fn order(memory: &mut [i32], a_at: usize, b_at: usize) {
    if memory[a_at] > memory[b_at] {
        let larger = memory[a_at];
        memory[a_at] = memory[b_at];
        memory[b_at] = larger;
    }
}

#[kernel]
pub fn pointers(ints: &[i32], in_: &[f32], out: &mut [i32], result: &mut [f32], n: i32) {
    let t = global_idx().x as i32;
    let own = (t * SLOTS) as usize;
    let row = (t * SLOTS) as usize;

    let mut body = Body {
        position: Float3 { x: in_[t as usize], y: 1.0, z: 2.0 },
        mass: 3.0,
        is_fixed: (t > 5) as u8,
        links: [0; 3],
    };
    body.position = add(body.position, &Float3 { x: 1.0, y: in_[0], z: t as f32 });
    let mut link: usize = 0;
    while link as i64 != 3 {
        body.links[link] = ints[link] + t;
        link += 1;
    }
    out[own] = sum_i32_3(&body.links) + (body.is_fixed != 0) as i32;
    result[row] = body.position.x * body.position.z + sum_f32_4(&in_[(t / 2) as usize..]);

    let mut range = <range_t>::new(in_[t as usize]);
    let mut p = t as usize;
    let end = n as usize;
    while (p as i64) < end as i64 {
        range.add(in_[p]);
        p += 16;
    }
    result[row + 1] = range.width() / range.count as f32;
    if t > 0 && t < n - 1 {
        result[row + 2] = slope(in_, t as usize, 1);
    }

    let mut is_exact: u8 = 0;
    let mut quotient: i32 = 0;
    divide(ints[t as usize], 3, &mut quotient, &mut out[own + 1], &mut is_exact);
    out[own + 2] = if is_exact != 0 { quotient } else { out[own + 1] };
    order(out, own + 1, own + 2);
    let chosen_at = own + (3 + t % 2) as usize;
    out[chosen_at] += 7;

    let mut four = in_.as_vectors::<Float4>()[(t / 4) as usize];
    four.y = four.w;
    result[row + 4..].as_vectors_mut::<Float4>()[0] = four;
    let mut kept = [0.0_f32; 4];
    kept[0] = four.x;
    kept[1] = four.y;
    kept[2] = four.z;
    kept[3] = four.w;
    result[row + 8] = kept[(t % 4) as usize];
    if !in_.is_empty() {
        result[row + 9] = 1.0;
    }

    let pitch = 8 * (const { size_of::<f32>() });
    let line = (((t / 8) as usize * pitch) as i64 / 4) as usize;
    result[row + 10] =
        in_[line + (t % 8) as usize] - in_[line + 2 + (-((2 * pitch / 8) as i64) / 4) as usize];
}

#[kernel]
pub fn tiles(ints: &[i32], floats: &[f32], out: &mut [i32], result: &mut [f32], _unnamed: i32) {
    let tile = shared::<[f32; TILE as usize + 1], { TILE as usize }>();
    let even = shared::<i32, { THREADS as usize }>();
    let odd = shared::<i32, { THREADS as usize }>();
    let first = shared::<i32, 1>();
    let tx = thread_idx().x as i32 % TILE;
    let ty = thread_idx().x as i32 / TILE;
    let t = global_idx().x as i32;

    tile[ty as usize][tx as usize] = floats[t as usize];
    if tx == 0 {
        tile[ty as usize][TILE as usize] = 0.0;
    }
    if thread_idx().x == 0 {
        first[0] = ints[t as usize];
    }
    even[thread_idx().x] = ints[t as usize] & 0xff;
    sync_threads();
    result[t as usize] =
        tile[tx as usize][ty as usize] + tile[thread_idx().x / 9][thread_idx().x % 9];

    // A scan that goes back and forth between two arrays.
    let mut from_choice: usize = 0;
    let mut to_choice: usize = 1;
    let mut step: u32 = 1;
    while step < THREADS as u32 {
        (if to_choice == 0 { &mut even[..] } else { &mut odd[..] })[thread_idx().x] =
            (if from_choice == 0 { &even[..] } else { &odd[..] })[thread_idx().x]
                + (if thread_idx().x as u32 >= step {
                    (if from_choice == 0 { &even[..] } else { &odd[..] })
                        [(thread_idx().x as u32 - step) as usize]
                } else {
                    0
                });
        sync_threads();
        let spare_choice = from_choice;
        from_choice = to_choice;
        to_choice = spare_choice;
        step <<= 1;
    }
    out[t as usize] =
        (if from_choice == 0 { &even[..] } else { &odd[..] })[thread_idx().x] ^ first[0];
}

#[device]
pub fn finish(partial: &mut [i32], lane: i32) {
    let mut by: i32 = 32;
    while by > 0 {
        if lane < by {
            let value = partial[lane as usize] + partial[(lane + by) as usize];
            sync_warp();
            partial[lane as usize] = value;
            sync_warp();
        }
        by /= 2;
    }
}

#[device]
pub fn atomic_max(address: &Atomic<f32>, value: f32) -> f32 {
    let mut old = address.load().to_bits() as i32;
    let mut assumed: i32;
    loop {
        assumed = old;
        old = address
            .compare_and_swap(
                f32::from_bits(assumed as u32),
                max(value, f32::from_bits(assumed as u32)),
            )
            .to_bits() as i32;
        if assumed == old {
            break;
        }
    }
    f32::from_bits(old as u32)
}

#[kernel]
pub fn together(
    ints: &[i32],
    floats: &[f32],
    out: &[Atomic<i32>],
    result: &[Atomic<f32>],
    n: i32,
    #[shared] bytes: &mut [i32],
) {
    let spare = THREADS as usize;
    let bins = shared::<Atomic<u32>, 4>();
    let lane = thread_idx().x as u32;
    let t = (block_idx().x as u32 * block_dim().x as u32 + lane) as i32;

    if lane < 4 {
        bins[lane as usize].store(0);
    }
    sync_warp();
    bytes[lane as usize] = ints[t as usize] % 1000;
    sync_warp();
    bytes[spare + lane as usize] = floats[t as usize].to_bits() as i32;
    sync_warp();
    let positive = sync_threads_count(ints[t as usize] > 0) as i32;
    atomic_inc(&bins[(ints[t as usize] & 3) as usize], 9);
    // The lanes of a warp run in step here.
    if lane < 32 {
        finish(bytes, lane as i32);
    }
    sync_threads();
    if lane == 0 {
        out[0].fetch_add(bytes[0] + positive);
    }
    out[1].fetch_max(ints[t as usize]);
    atomic_max(
        &result[0],
        f32::from_bits(bytes[spare + ((THREADS - 1) as u32 - lane) as usize] as u32),
    );
    out[(n + t) as usize].store(bins[(lane % 4) as usize].load() as i32);

    let mut value = floats[t as usize];
    let mut by = WARP_SIZE as i32 / 2;
    while by > 0 {
        value += warp_shuffle_down(value, by as usize);
        by >>= 1;
    }
    result[(n + t) as usize].store(value);
    result[(2 * n + t) as usize].store(
        warp_shuffle_xor_within(value, 5, 8)
            + warp_shuffle_up_within(value, 3, 16)
            + warp_shuffle_within(value, 9, 4)
            + warp_shuffle_down_within(value, 2, 4),
    );
    out[(2 * n + t) as usize]
        .store((warp_ballot(value > 0.0) + warp_any(ints[t as usize] == 0) as u32) as i32);
}

/// CUDA's `atomicInc`.
#[device]
fn atomic_inc(counter: &Atomic<u32>, limit: u32) -> u32 {
    loop {
        let old = counter.load();
        if counter.compare_and_swap(old, if old >= limit { 0 } else { old + 1 }) == old {
            return old;
        }
    }
}

/// A shuffle from a higher lane, within each group of `lanes` lanes.
#[device]
fn warp_shuffle_down_within<T: cuport::Number>(value: T, distance: usize, lanes: usize) -> T {
    let own_lane = cuport::lane_idx();
    let is_inside = own_lane % lanes + distance < lanes;
    cuport::warp_shuffle(value, if is_inside { own_lane + distance } else { own_lane })
}

/// A shuffle from a lower lane, within each group of `lanes` lanes.
#[device]
fn warp_shuffle_up_within<T: cuport::Number>(value: T, distance: usize, lanes: usize) -> T {
    let own_lane = cuport::lane_idx();
    let is_inside = own_lane % lanes >= distance;
    cuport::warp_shuffle(value, if is_inside { own_lane - distance } else { own_lane })
}

/// A shuffle within each group of `lanes` lanes.
#[device]
fn warp_shuffle_within<T: cuport::Number>(value: T, source: usize, lanes: usize) -> T {
    cuport::warp_shuffle(value, (cuport::lane_idx() & !(lanes - 1)) | (source & (lanes - 1)))
}

/// A butterfly shuffle, which reads no later group of `lanes` lanes.
#[device]
fn warp_shuffle_xor_within<T: cuport::Number>(value: T, flipped: usize, lanes: usize) -> T {
    let own_lane = cuport::lane_idx();
    let is_inside = own_lane ^ flipped <= own_lane | (lanes - 1);
    cuport::warp_shuffle(value, if is_inside { own_lane ^ flipped } else { own_lane })
}
