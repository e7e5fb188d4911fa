//! How a kernel of a design is launched. Bundles store this, so its names are part of their format.

use serde::{Deserialize, Serialize};

use crate::Argument;

/// The most bytes of a kernel's arguments on a board.
pub const MAX_ARGUMENT_BYTES: u64 = 256;

/// All that a launch needs to know of a compiled kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    /// The kernel's name in the source.
    pub entry: String,
    /// What becomes of the grid.
    pub launch: Launch,
    /// The only block that it runs.
    pub block: Option<[u64; 3]>,
    /// The most threads in a block that it runs.
    pub max_threads: Option<u64>,
    /// Its arguments, in order.
    pub arguments: Vec<Argument>,
    /// The bytes that those take.
    pub argument_bytes: u64,
    /// The further arguments in the buffer of [`Argument::Packed`], with their offsets in order.
    pub packed: Vec<(Argument, u64)>,
    /// The bytes of local memory that it declares.
    pub static_shared_bytes: u64,
    /// The most bytes of each argument in local memory, if it has any.
    pub dynamic_shared_bytes: Option<u64>,
}

/// The work-items that a grid becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Launch {
    /// One for each thread.
    Grid,
    /// The same, with those of a block along x alone.
    FlatGrid,
    /// One, which loops over the threads.
    Serial,
    /// One, for a grid of one thread.
    Single,
    /// None: the device starts the kernel itself.
    Autorun,
}

impl Interface {
    /// Says which rule of a board a launch would break. `shared` is its largest dynamic array.
    pub fn check(&self, [blocks, threads]: [[u64; 3]; 2], shared: u64) -> Result<(), String> {
        let total: u64 = threads.iter().product();
        if let Some(block) = self.block.filter(|&block| block != threads) {
            return Err(format!(
                "its hardware is for blocks of {block:?} threads, and this launch has {threads:?}; \
                 launch it with that block, or make the bundle for this one"
            ));
        }
        if let Some(most) = self.max_threads.filter(|&most| total > most) {
            return Err(format!(
                "its hardware is for blocks of at most {most} threads, and this launch has {total}; \
                 launch smaller blocks, or make the bundle for this one"
            ));
        }
        if let Some(most) = self.dynamic_shared_bytes.filter(|&most| shared > most) {
            return Err(format!(
                "its hardware has {most} bytes of dynamic shared memory, and this launch asks for \
                 {shared}; state more with `shared_bytes` or `--shared-bytes`"
            ));
        }
        let longest =
            if self.launch == Launch::FlatGrid { [total, threads[1], threads[2]] } else { threads };
        match (0..3).map(|axis| blocks[axis] * longest[axis]).find(|&items| items > u32::MAX.into())
        {
            Some(items) => Err(format!(
                "a board counts work-items in 32 bits, and this launch has {items} along one axis; \
                 split it into several"
            )),
            None => Ok(()),
        }
    }

    /// The global and the local size of a launch.
    pub fn work_items(&self, [blocks, threads]: [[u64; 3]; 2]) -> [[u64; 3]; 2] {
        let local = match self.launch {
            Launch::Grid => threads,
            Launch::FlatGrid => [threads.iter().product(), 1, 1],
            _ => return [[1; 3]; 2],
        };
        [[0, 1, 2].map(|axis| blocks[axis] * local[axis]), local]
    }
}
