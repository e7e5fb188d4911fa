//! Emitted source, which people read. `cargo insta review` accepts a change.

use cuport::prelude::*;

#[derive(Clone, Copy, DeviceStruct)]
#[repr(C)]
struct Particle {
    position: Float2,
    mass: f32,
    kind: u8,
}

#[device]
impl Particle {
    /// Gravity pulls harder on heavier particles.
    fn weight(&self, gravity: f32) -> f32 {
        self.mass * gravity
    }
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

#[kernel]
fn control(particles: &mut [Particle], gravity: f32, steps: i32) {
    let particle = &mut particles[global_idx().x];
    'fall: for step in 0..steps {
        let drag = match particle.kind {
            0 => 1.0,
            1 | 2 => 0.5,
            _ => break,
        };
        #[unroll]
        for _ in 0..4 {
            particle.position.y -= drag * particle.weight(gravity);
            if particle.position.y < 0.0 {
                println!("landed after {step} steps");
                break 'fall;
            }
        }
    }
}

#[kernel]
fn early_return(input: &[u32], #[shared] tile: &mut [u32], total: &[Atomic<u32>]) {
    let i = global_idx().x;
    if i >= input.len() {
        return;
    }
    tile[thread_idx().x] = input[i];
    sync_threads();
    let sum = warp_sum(tile[0]);
    if lane_idx() == 0 {
        total[0].fetch_add(sum);
    }
}

#[test]
fn the_emitted_source_is_as_reviewed() {
    for (target, language) in [(Target::Cuda, "cuda"), (Target::OpenCl, "opencl")] {
        let sources = [
            ("saxpy", saxpy::source(target)),
            ("control", control::source_unchecked(target)),
            ("early_return", early_return::source_unchecked(target)),
        ];
        for (name, source) in sources {
            insta::assert_snapshot!(format!("{name}.{language}"), source.unwrap());
        }
    }
}
