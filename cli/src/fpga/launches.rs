//! The blocks that a program's host code launches its kernels with, where they are constants.
//!
//! They are read from the host's optimised LLVM IR, in which a launch is a call that pushes the
//! configuration and then a use of the kernel's stub. Any other use of a stub leaves that kernel's
//! launches unknown.

use std::collections::HashMap;

use cuport_compiler::MAX_BLOCK_THREADS;
use cuport_compiler::ir::Hardware;

const PUSH: &str = "@__cudaPushCallConfiguration(";
const STUB: &str = "__device_stub__";

#[derive(Clone, Copy, Default)]
struct Launch {
    block: Option<[u64; 3]>,
    shared_bytes: Option<u64>,
}

/// By the mangled name of the kernel.
#[derive(Default)]
pub struct Launches(HashMap<String, Vec<Launch>>);

impl Launches {
    pub fn read(&mut self, llvm: &str) {
        let (mut pushed, mut is_in_stub) = (Vec::new(), false);
        for line in llvm.lines() {
            if line.starts_with("define ") {
                (pushed, is_in_stub) = (Vec::new(), stubs(line).next().is_some());
            } else if line == "}" {
                is_in_stub = false;
            } else if is_in_stub || line.starts_with("declare ") || line.starts_with("@llvm.") {
                continue;
            } else if let Some((_, arguments)) = line.split_once(PUSH) {
                pushed.push(configuration(arguments));
            } else {
                for kernel in stubs(line) {
                    let is_call = line.contains("call ") || line.contains("invoke ");
                    let launch = match std::mem::take(&mut pushed)[..] {
                        [launch] if is_call => launch,
                        _ => Launch::default(),
                    };
                    self.0.entry(kernel).or_default().push(launch);
                }
            }
        }
    }

    /// Says what all launches of a kernel have in common.
    pub fn describe(&self, symbol: &str, hardware: &mut Hardware) {
        let Some(all) = self.0.get(symbol) else { return };
        if let Some(blocks) = all.iter().map(|it| it.block).collect::<Option<Vec<_>>>() {
            hardware.block = blocks.iter().all(|it| *it == blocks[0]).then_some(blocks[0]);
            hardware.max_threads = blocks.iter().map(|block| block.iter().product()).max();
        }
        let sizes = all.iter().map(|launch| launch.shared_bytes).collect::<Option<Vec<_>>>();
        hardware.shared_bytes = sizes.and_then(|sizes| sizes.into_iter().max());
    }
}

/// Each `dim3` is two arguments, the first of which holds x and y.
fn configuration(arguments: &str) -> Launch {
    let number = |at: usize| arguments.split(',').nth(at)?.rsplit(' ').next()?.parse::<u64>().ok();
    let block = number(2).zip(number(3)).map(|(xy, z)| [xy & u64::from(u32::MAX), xy >> 32, z]);
    let threads = |block: &[u64; 3]| block.iter().copied().fold(1, u64::saturating_mul);
    let block = block.filter(|block| (1..=MAX_BLOCK_THREADS).contains(&threads(block)));
    Launch { block, shared_bytes: number(4) }
}

/// The kernels whose stubs a line names. A mangled name gives the length of each of its parts.
fn stubs(line: &str) -> impl Iterator<Item = String> {
    line.split('@').skip(1).filter_map(|rest| {
        let end = rest.find(|it: char| !it.is_alphanumeric() && !"_$.".contains(it));
        let (before, after) = rest[..end.unwrap_or(rest.len())].split_once(STUB)?;
        if before.is_empty() {
            return Some(after.to_owned());
        }
        // The part before may end in digits too, so the length is the shortest that fits.
        (2..=3).find_map(|digits| {
            let (start, length) = before.split_at_checked(before.len().checked_sub(digits)?)?;
            let length = length.parse::<usize>().ok()?.checked_sub(STUB.len())?;
            (1..=after.len()).contains(&length).then(|| format!("{start}{length}{after}"))
        })
    })
}
