//! Running an instantiated graph. Each stretch of it that stays on the device is recorded once, as
//! a graph of the runtime, and the rest is queued operation by operation.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::context::Context;
use crate::graph::Operation;
use crate::status::Result;
use crate::stream::Stream;
use crate::{diff, process};

/// Counts the changes of memory that a plan may depend on.
static EPOCH: AtomicU64 = AtomicU64::new(0);
static BATCHES: Mutex<Vec<Weak<Batch>>> = Mutex::new(Vec::new());

/// Operations in order, and how they were last run.
pub struct Batch {
    operations: Vec<Operation>,
    /// Recording costs many launches, so a graph that has been changed runs once without.
    is_worth_recording: AtomicBool,
    plan: Mutex<Option<Arc<Plan>>>,
}

struct Plan {
    ordinal: usize,
    epoch: u64,
    steps: Vec<Step>,
}

enum Step {
    Recorded(cuport::Graph),
    /// The position of an operation.
    Plain(usize),
}

/// Has each plan made again before it is next used.
pub fn outdate_plans() {
    EPOCH.fetch_add(1, Ordering::AcqRel);
}

/// Also lets go of the memory that plans keep alive.
pub fn forget_plans() {
    outdate_plans();
    let batches: Vec<_> = BATCHES.lock().iter().filter_map(Weak::upgrade).collect();
    for batch in batches {
        let plan = batch.plan.lock().take();
        drop(plan);
    }
}

impl Batch {
    pub fn new(work: Operation, is_changed: bool) -> Arc<Self> {
        fn unnest(work: Operation, all: &mut Vec<Operation>) {
            match work {
                Operation::Sequence(steps) => steps.into_iter().for_each(|it| unnest(it, all)),
                Operation::Batch(batch) => all.extend_from_slice(&batch.operations),
                single => all.push(single),
            }
        }
        let mut operations = Vec::new();
        unnest(work, &mut operations);
        let (is_worth_recording, plan) = (AtomicBool::new(!is_changed), Mutex::default());
        let batch = Arc::new(Self { operations, is_worth_recording, plan });
        let mut batches = BATCHES.lock();
        batches.retain(|batch| batch.strong_count() > 0);
        batches.push(Arc::downgrade(&batch));
        batch
    }

    pub fn run(&self, context: &'static Context, stream: &Arc<Stream>) -> Result {
        let Some(plan) = self.plan(context) else {
            return self.operations.iter().try_for_each(|it| it.run(context, stream));
        };
        plan.steps.iter().try_for_each(|step| match step {
            Step::Recorded(graph) => stream.submit(context, |queue| Ok(queue.replay(graph)?)),
            Step::Plain(at) => self.operations[*at].run(context, stream),
        })
    }

    /// The plan for a device. If there is none, running the operations tells of any fault in them.
    fn plan(&self, context: &'static Context) -> Option<Arc<Plan>> {
        let (ordinal, epoch) = (context.ordinal, EPOCH.load(Ordering::Acquire));
        let known = self.plan.lock().clone();
        if let Some(plan) = known.filter(|plan| plan.ordinal == ordinal && plan.epoch == epoch) {
            return Some(plan);
        }
        if !self.is_worth_recording.swap(true, Ordering::Relaxed)
            || process::is_exiting()
            || diff::is_on()
        {
            return None;
        }
        let plan = Arc::new(Plan { ordinal, epoch, steps: self.record(context).ok()? });
        *self.plan.lock() = Some(plan.clone());
        Some(plan)
    }

    fn record(&self, context: &'static Context) -> Result<Vec<Step>> {
        let (recorder, mut steps) = (Stream::recorder(context)?, Vec::new());
        let mut is_open = false;
        for (at, operation) in self.operations.iter().enumerate() {
            if operation.stays_on(context) {
                operation.run(context, &recorder)?;
                is_open = true;
            } else {
                steps.extend(
                    std::mem::take(&mut is_open).then(|| Step::Recorded(recorder.take_graph())),
                );
                steps.push(Step::Plain(at));
            }
        }
        steps.extend(is_open.then(|| Step::Recorded(recorder.take_graph())));
        Ok(steps)
    }
}
