//! Kernels that are joined by channels. On an FPGA they run at once, each on a queue of its own.
//! Elsewhere each runs after those that it reads from, and a buffer stands for each channel.

use std::panic::Location;
use std::sync::Arc;

use cuport_compiler::fpga::{Link, links};
use cuport_compiler::{CompileError, Options, buffer_channels};

use super::command::KeptArg;
use super::lane::{Lane, Role, Use};
use crate::backend::{Arg, Launch};
use crate::launch::{Built, Family};
use crate::ledger::Origin;
use crate::memory::Allocation;
use crate::{Device, Error, Result, Stream};

const ONE_THREAD: [[u64; 3]; 2] = [[1; 3]; 2];

/// A launch that waits for the rest of its pipeline.
#[derive(Clone)]
pub struct Stage {
    family: &'static Family,
    args: Vec<KeptArg>,
    uses: Vec<(Arc<Allocation>, bool)>,
}

fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Pipeline { cause: cause.into() })
}

impl Stream {
    /// Queues kernels that are joined by [channels](crate::fpga::Channel), as one operation.
    /// `launches` gives each of them once, in any order, to the stream that it is passed.
    ///
    /// A device without channels needs room for all that passes through one, which is at most
    /// `items`. It refuses kernels whose channels form a cycle.
    #[track_caller]
    pub fn pipeline(
        &self,
        items: usize,
        launches: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<()> {
        self.lane.refuse_recording("a pipeline")?;
        let recorder = Stream { lane: Lane::new(self.device(), Role::Recorder)? };
        recorder.lane.lock().tape().into_iter().for_each(|tape| tape.stages = Some(Vec::new()));
        launches(&recorder)?;
        let tape = recorder.lane.lock().tape().map(std::mem::take).unwrap_or_default();
        if !tape.commands.is_empty() {
            return refuse(
                "it holds only kernels with channels; queue other work before or after it",
            );
        }
        let stages = tape.stages.unwrap_or_default();
        let modules: Vec<_> = stages.iter().map(|stage| &stage.family.module).collect();
        let (links, mut faults) = links(&modules);
        if let Some((_, fault)) = faults.pop() {
            return refuse(CompileError::from(fault).to_string());
        }
        check_memory(&stages)?;

        let (device, origin) = (self.device(), Origin::Line(Location::caller()));
        let key = stages.iter().map(|stage| std::ptr::from_ref(stage.family) as usize).collect();
        let mut pipelines = device.kernels().pipelines.lock();
        let built = match pipelines.entry(key) {
            std::collections::btree_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::btree_map::Entry::Vacant(new) => new.insert(build(device, &stages)?),
        };
        match device.info().fpga {
            true => self.run_at_once(&stages, built),
            false => self.run_in_turn(&stages, built, &links, items, origin),
        }
    }

    /// Keeps the launch of a kernel with channels for the pipeline that this stream gathers.
    #[cold]
    pub(crate) fn add_stage(
        &self,
        family: &'static Family,
        args: &[Arg<'_>],
        uses: &[Use<'_>],
    ) -> Result<()> {
        let mut turn = self.lane.lock();
        let Some(stages) = turn.tape().and_then(|tape| tape.stages.as_mut()) else {
            let cause = "it uses channels, so launch it with the kernels at their other ends in \
                         `Stream::pipeline`";
            return Err(Error::Unfit { kernel: family.name.clone(), cause: cause.to_owned() });
        };
        uses.iter().try_for_each(|(allocation, _)| self.device().check_owns(&allocation.device))?;
        let uses = uses.iter().map(|&(allocation, writes)| (allocation.share(), writes)).collect();
        stages.push(Stage { family, args: args.iter().map(KeptArg::new).collect(), uses });
        Ok(())
    }

    fn run_at_once(&self, stages: &[Stage], built: &[Built]) -> Result<()> {
        let uses: Vec<Use<'_>> = stages.iter().flat_map(Stage::uses).collect();
        let args: Vec<Vec<Arg<'_>>> = stages.iter().map(Stage::args).collect();
        let mut turn = self.lane.begin(&uses)?;
        turn.note_long_work();
        let (report, [blocks, threads]) = (turn.report()?, ONE_THREAD);
        let launch =
            |at: usize| Launch { blocks, threads, args: &args[at], report, tag: built[at].tag };
        let (queue, mut kernels) =
            (&*self.lane.queue, built.iter().map(|it| it.kernel).enumerate());
        // A kernel that starts without the others would wait for ever.
        kernels.clone().try_for_each(|(at, kernel)| kernel.check(&launch(at)))?;
        for (at, kernel) in kernels.clone() {
            // SAFETY: `launch` has checked the arguments, and the turn has claimed their memory.
            unsafe { kernel.launch(queue, &launch(at)) }?;
        }
        kernels.try_for_each(|(_, kernel)| kernel.join(queue))
    }

    fn run_in_turn(
        &self,
        stages: &[Stage],
        built: &[Built],
        links: &[Link<'_>],
        items: usize,
        origin: Origin,
    ) -> Result<()> {
        let order = writers_first(self.device(), stages, links)?;
        let allocate = |size| Allocation::new(self.device(), size, origin, Some(&self.lane));
        let buffers = links.iter().map(|link| allocate([items, link.channel.item.size() as usize]));
        let (buffers, counts) = (buffers.collect::<Result<Vec<_>>>()?, allocate([links.len(), 8])?);
        if links.is_empty() {
            return Ok(());
        }
        // SAFETY: these are the bytes of the allocation, which the turn claims.
        unsafe {
            self.lane.begin(&[(&counts, true)])?.fill(counts.memory().at(0), counts.bytes, &[0; 4])
        }?;
        let room = (items as u64).to_le_bytes();
        for at in order {
            let (mut args, mut uses) = (stages[at].args(), Vec::from_iter(stages[at].uses()));
            uses.push((&counts, true));
            for channel in &stages[at].family.module.channels {
                let link = links.iter().take_while(|link| link.channel.key != channel.key).count();
                let (start, count) = (buffers[link].memory().at(0), counts.memory().at(8 * link));
                args.extend([Arg::Pointer(start), Arg::Value(&room), Arg::Pointer(count)]);
                uses.push((&buffers[link], channel.is_written));
            }
            let bytes = || uses.iter().map(|(allocation, _)| allocation.bytes as u64).sum();
            // SAFETY: `launch` has checked the kernel's own arguments, and these follow them.
            unsafe { self.lane.begin(&uses)?.launch(built[at], ONE_THREAD, &args, bytes) }?;
        }
        Ok(())
    }
}

impl Stage {
    fn args(&self) -> Vec<Arg<'_>> {
        self.args.iter().map(KeptArg::get).collect()
    }

    fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        self.uses.iter().map(|(allocation, writes)| (&**allocation, *writes))
    }
}

fn check_memory(stages: &[Stage]) -> Result<()> {
    for (at, stage) in stages.iter().enumerate() {
        let conflicts = |other: &&Stage| {
            let is_rival = |(a, writes): Use<'_>| {
                other.uses().any(|(b, also)| std::ptr::eq(a, b) && (writes || also))
            };
            stage.uses().any(is_rival)
        };
        if let Some(other) = stages[..at].iter().find(conflicts) {
            return refuse(format!(
                "`{}` and `{}` run at the same time on an FPGA, and one writes an allocation that the \
                 other uses; give each its own",
                other.family.name, stage.family.name
            ));
        }
    }
    Ok(())
}

fn build(device: &Device, stages: &[Stage]) -> Result<Vec<Built>> {
    let parts: Vec<_> =
        stages.iter().map(|it| (it.family.module.clone(), it.family.options)).collect();
    let buffered = |(module, options): &(_, Options)| {
        let (module, options) = (buffer_channels(module)?, Options { checked: true, ..*options });
        crate::testing::cross_check(&module, options)?;
        device.context().build(&module, options)
    };
    let kernels = match device.context().connect(&parts)? {
        Some(kernels) => kernels,
        None => parts.iter().map(buffered).collect::<Result<_>>()?,
    };
    Ok(kernels.into_iter().map(|kernel| device.kernels().keep(kernel)).collect())
}

/// An order in which each stage follows those that it reads from.
fn writers_first(device: &Device, stages: &[Stage], links: &[Link<'_>]) -> Result<Vec<usize>> {
    let mut order = Vec::new();
    while order.len() < stages.len() {
        let mut waiting = (0..stages.len()).filter(|at| !order.contains(at));
        let is_fed =
            |at: &usize| links.iter().all(|it| it.reader != *at || order.contains(&it.writer));
        let Some(next) = waiting.clone().find(is_fed) else {
            let names =
                Vec::from_iter(waiting.by_ref().map(|at| format!("`{}`", stages[at].family.name)));
            return refuse(format!(
                "the channels of {} form a cycle, and {device} runs one kernel after another; use an \
                 FPGA or its emulator",
                names.join(", ")
            ));
        };
        order.push(next);
    }
    Ok(order)
}
