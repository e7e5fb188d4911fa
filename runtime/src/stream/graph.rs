//! Recording work once, and running it many times.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::channels::Stage;
use super::command::Command;
use super::lane::{Lane, Role, Use};
use crate::backend::{Memory, Queue, Replay};
use crate::memory::Allocation;
use crate::{Device, Result, Stream};

/// A graph keeps the driver's form of itself for this many streams.
const MAX_INSTANCES: usize = 16;

type Instance = Option<Box<dyn Replay>>;

/// What a recording stream has been given.
#[derive(Default)]
pub struct Tape {
    pub commands: Vec<Command>,
    /// The kernels with channels, if it is for a pipeline.
    pub stages: Option<Vec<Stage>>,
    /// By address, and whether any command writes it.
    uses: BTreeMap<usize, (Arc<Allocation>, bool)>,
}

impl Tape {
    pub fn note(&mut self, uses: &[Use<'_>]) {
        for &(allocation, writes) in uses {
            let entry = self.uses.entry(std::ptr::from_ref(allocation) as usize);
            entry.or_insert_with(|| (allocation.share(), false)).1 |= writes;
        }
    }
}

/// Launches, copies and fills that [`Device::capture`] has recorded, for [`Stream::replay`].
///
/// It holds the values and the grids that it was recorded with, and keeps its buffers alive. It
/// borrows nothing, so they can be written and read between replays.
///
/// ```
/// # use cuport::prelude::*;
/// #[kernel]
/// fn double(values: &mut [u32]) {
///     values[global_idx().x] *= 2;
/// }
///
/// # let device = Device::open("reference")?;
/// let stream = device.stream()?;
/// let mut values = stream.upload(&[1, 2])?;
/// let graph = device.capture(|recorder| {
///     (0..3).try_for_each(|_| double::launch(recorder, Grid::new(1, 2), &mut values))
/// })?;
/// stream.replay(&graph)?;
/// stream.replay(&graph)?;
/// assert_eq!(stream.download(&values)?, [64, 128]);
/// # cuport::Result::<()>::Ok(())
/// ```
pub struct Graph {
    device: Device,
    tape: Tape,
    takes_report: bool,
    /// The driver's form, if it has one, by the report buffer that its kernels write to.
    instances: Mutex<Vec<(Memory, Instance)>>,
}

impl Device {
    /// Records the launches, fills and copies within the device that `work` gives to the stream
    /// that it is passed. None of them runs.
    ///
    /// That stream refuses all that involves the host or an event.
    pub fn capture(&self, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        let recorder = Stream { lane: Lane::new(self, Role::Recorder)? };
        work(&recorder).map(|()| Graph::from_recorder(&recorder))
    }
}

impl Graph {
    pub(crate) fn from_recorder(recorder: &Stream) -> Self {
        let tape = recorder.lane.lock().tape().map(std::mem::take).unwrap_or_default();
        let takes_report = tape.commands.iter().any(Command::takes_report);
        Self { device: recorder.device().clone(), tape, takes_report, instances: Mutex::default() }
    }
}

impl Stream {
    /// Queues all the work of a graph. It is ordered against other streams as one operation.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let (lane, Tape { commands, uses, .. }) = (&self.lane, &graph.tape);
        lane.device.check_owns(&graph.device)?;
        let uses: SmallVec<[Use<'_>; 32]> =
            uses.values().map(|(it, writes)| (&**it, *writes)).collect();
        let mut turn = lane.begin_steps(&uses, commands.len().max(1) as u64)?;
        if let Some(tape) = turn.tape() {
            tape.commands.extend_from_slice(commands);
            return Ok(());
        }
        turn.note_long_work();
        let report = if graph.takes_report { turn.report()? } else { Memory::NONE };
        // SAFETY: the turn has claimed the memory, and the report is the lane's.
        let run = |command: &Command, queue: &dyn Queue| unsafe { command.run(queue, report) };

        // A profile times each command, and one command gains nothing.
        if !lane.is_profiled() && commands.len() > 1 {
            let mut instances = graph.instances.lock();
            let at = match instances.iter().position(|(known, _)| *known == report) {
                Some(at) => at,
                None => {
                    let all = |queue: &dyn Queue| commands.iter().try_for_each(|it| run(it, queue));
                    let instance = lane.device.context().record(&all)?;
                    instances.truncate(MAX_INSTANCES - 1);
                    instances.insert(0, (report, instance));
                    0
                }
            };
            if let Some(instance) = &instances[at].1 {
                // SAFETY: as above.
                return unsafe { instance.launch(&*lane.queue) };
            }
        }
        commands.iter().try_for_each(|it| lane.run(|| it.activity(), |queue| run(it, queue)))
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = self.tape.commands.len();
        f.debug_struct("Graph").field("commands", &commands).field("device", &self.device).finish()
    }
}
