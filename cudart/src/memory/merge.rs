//! Finding what changed in memory that both the host and a device write, against a twin that holds
//! what the two last agreed on. Other threads of the program may be writing the host's side.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// Changes are looked for in pieces of this size.
const PIECE: usize = 16 << 10;
/// Less than this is not worth a thread.
const SHARE: usize = 256 * PIECE;

/// Does some work on each share of a twin, with the share's offset, on all cores if it is large.
fn in_shares<T: Send>(twin: &mut [u8], work: impl Fn(usize, &mut [u8]) -> T + Sync) -> Vec<T> {
    if twin.len() < 2 * SHARE {
        return vec![work(0, twin)];
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (share, work) = (twin.len().div_ceil(cores).next_multiple_of(SHARE), &work);
    std::thread::scope(|scope| {
        let start = |(number, part)| scope.spawn(move || work(number * share, part));
        let threads: Vec<_> = twin.chunks_mut(share).enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().expect("it only compares bytes")).collect()
    })
}

/// # Safety
///
/// The host has as many bytes at `host` as the twin.
unsafe fn differs(host: usize, twin: &[u8]) -> bool {
    // SAFETY: the caller's contract.
    unsafe { libc::memcmp(host as _, twin.as_ptr().cast(), twin.len()) != 0 }
}

/// Whether the host has changed anything.
///
/// # Safety
///
/// The host has as many bytes at `host` as the twin.
pub unsafe fn has_changed(host: usize, twin: &mut [u8]) -> bool {
    // SAFETY: the caller's contract.
    in_shares(twin, |offset, part| unsafe { differs(host + offset, part) }).contains(&true)
}

/// Copies the host's changes into the twin, and returns ranges that cover them.
///
/// # Safety
///
/// The host has as many bytes at `host` as the twin.
pub unsafe fn take_changes(host: usize, twin: &mut [u8]) -> Vec<Range<usize>> {
    let shares = in_shares(twin, |offset, part| {
        let mut changed = Vec::new();
        for (start, piece) in (offset..).step_by(PIECE).zip(part.chunks_mut(PIECE)) {
            // SAFETY: the caller's contract.
            unsafe {
                if differs(host + start, piece) {
                    piece.as_mut_ptr().copy_from((host + start) as *const u8, piece.len());
                    changed.push(start..start + piece.len());
                }
            }
        }
        changed
    });
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for piece in shares.into_iter().flatten() {
        match ranges.last_mut() {
            // A transfer costs as much as a few pieces do.
            Some(last) if piece.start <= last.end + 4 * PIECE => last.end = piece.end,
            _ => ranges.push(piece),
        }
    }
    ranges
}

/// Gives the host and the twin each byte in which the device's copy differs from the twin, and
/// touches no other. Returns whether the host had changed any of those too.
///
/// # Safety
///
/// The host has as many writable bytes at `host` as the twin and the copy.
pub unsafe fn give_changes(host: usize, twin: &mut [u8], device: &[u8]) -> bool {
    let collisions = in_shares(twin, |offset, part| {
        let mut collides = false;
        for (start, old) in (offset..).step_by(PIECE).zip(part.chunks_mut(PIECE)) {
            let new = &device[start..][..old.len()];
            if old != new {
                // SAFETY: the caller's contract.
                unsafe {
                    let (done, in_lines) = write_lines(host + start, old, new);
                    let in_rest =
                        write_differences(host + start + done, &old[done..], &new[done..]);
                    collides |= in_lines || in_rest;
                }
                old.copy_from_slice(new);
            }
        }
        collides
    });
    collisions.contains(&true)
}

/// Does the work of [`write_differences`] for the bytes at the start that a processor with masked
/// stores can take, and counts those. A number seldom changes in all its bytes, and without such
/// stores each then takes a locked instruction.
///
/// # Safety
///
/// The host has as many writable bytes at `host` as `old` and `new`.
unsafe fn write_lines(host: usize, old: &[u8], new: &[u8]) -> (usize, bool) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        let (lines, mut collisions) = (old.len() / 64, 0u64);
        for at in (0..lines).map(|line| 64 * line) {
            // SAFETY: all three have 64 bytes there. Its intrinsics need a later Rust than ours.
            unsafe {
                std::arch::asm!(
                    "vmovdqu8 zmm16, [{old}]",
                    "vmovdqu8 zmm17, [{new}]",
                    "vpcmpneqb k1, zmm16, zmm17",
                    "vpcmpneqb k2 {{k1}}, zmm16, [{host}]",
                    "vmovdqu8 [{host}] {{k1}}, zmm17",
                    "kmovq {old}, k2",
                    "or {collisions}, {old}",
                    old = inout(reg) old.as_ptr().add(at) => _,
                    new = in(reg) new.as_ptr().add(at),
                    host = in(reg) host + at,
                    collisions = inout(reg) collisions,
                    out("zmm16") _, out("zmm17") _, out("k1") _, out("k2") _,
                    options(nostack),
                );
            }
        }
        return (64 * lines, collisions != 0);
    }
    let _ = (host, old, new);
    (0, false)
}

/// # Safety
///
/// The host has as many writable bytes at `host` as `old` and `new`.
unsafe fn write_differences(host: usize, old: &[u8], new: &[u8]) -> bool {
    const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let mut collides = false;
    let head = (host.wrapping_neg() % 8).min(old.len());
    let (olds, news) = (old[head..].as_chunks().0, new[head..].as_chunks().0);
    for at in (0..head).chain(head + 8 * olds.len()..old.len()).filter(|&at| old[at] != new[at]) {
        // SAFETY: the caller's contract.
        let byte = unsafe { AtomicU8::from_ptr((host + at) as _) };
        collides |= byte.swap(new[at], Relaxed) != old[at];
    }
    for ((old, new), address) in olds.iter().zip(news).zip((host + head..).step_by(8)) {
        let new = u64::from_le_bytes(*new);
        let changes = u64::from_le_bytes(*old) ^ new;
        // All ones in each byte that has changed.
        let mask = (((((changes & LOW) + LOW) | changes) & !LOW) >> 7) * 0xff;
        // SAFETY: the caller's contract, and the address is aligned.
        let word = unsafe { AtomicU64::from_ptr(address as _) };
        collides |= (word.load(Relaxed) ^ u64::from_le_bytes(*old)) & mask != 0;
        match mask {
            0 => {}
            u64::MAX => word.store(new, Relaxed),
            _ => _ = word.fetch_update(Relaxed, Relaxed, |now| Some(now & !mask | new & mask)),
        }
    }
    collides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_byte_that_both_changed_is_a_collision() {
        for (at, theirs) in [(3, 3), (3, 4), (70, 70), (70, 71), (130, 130), (130, 129)] {
            let (mut host, mut device) = ([0u8; 133], [0u8; 133]);
            (host[at], device[theirs]) = (1, 2);
            // SAFETY: all three have as many bytes.
            let collides = unsafe { give_changes(host.as_mut_ptr() as _, &mut [0; 133], &device) };
            assert!(collides == (at == theirs) && host[theirs] == 2);
            assert_eq!(host[at], if collides { 2 } else { 1 });
        }
    }

    #[test]
    fn neither_side_loses_a_byte() {
        let mut random = fastrand::Rng::with_seed(3);
        for (skew, len) in [(0, 5), (3, 4), (1, 100), (5, 3 * PIECE + 9), (0, 2 * SHARE + 77)] {
            let mut twin = vec![0x80; len];
            let (mut storage, mut device) = (vec![0x80; skew + len], twin.clone());
            let (host, mut expected) = (&mut storage[skew..], twin.clone());
            for _ in 0..300 {
                let (at, value) = (random.usize(..len), random.u8(..));
                if at % 3 == 0 {
                    host[at] = value
                } else {
                    device[at] = value
                }
                expected[at] = value;
            }
            let address = host.as_mut_ptr() as usize;
            // SAFETY: all three have `len` bytes.
            unsafe {
                give_changes(address, &mut twin, &device);
                assert!(has_changed(address, &mut twin));
                for range in take_changes(address, &mut twin) {
                    device[range.clone()].copy_from_slice(&twin[range]);
                }
                assert!(!has_changed(address, &mut twin));
            }
            assert!(storage[skew..] == expected && device == expected);
        }
    }
}
