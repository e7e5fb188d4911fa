//! Recorded work. A graph runs as its operations do in one stream, in an order that its edges allow.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::abi::new_handle;
use crate::context::Context;
use crate::event::Event;
use crate::libraries::Job;
use crate::memory::{Fill, Scratch, Transfer};
use crate::recorded::Recorded;
use crate::replay::Batch;
use crate::status::{Result, Status, require};
use crate::stream::Stream;

/// A `cudaHostFn_t`.
pub type HostFunction = extern "C" fn(usize);

/// One piece of work for a stream.
#[derive(Clone)]
pub enum Operation {
    Launch(Arc<Recorded>),
    Copy(Transfer),
    Fill(Fill),
    Call(HostFunction, usize),
    Library(Arc<Job>),
    Record(Arc<Event>),
    Wait(Arc<Event>),
    /// Operations in order. There may be none.
    Sequence(Vec<Operation>),
    /// The same, once they are instantiated.
    Batch(Arc<Batch>),
    /// It does nothing but keep memory alive.
    Keep(#[allow(dead_code, reason = "it is there to be dropped")] Arc<Scratch>),
}

impl Operation {
    pub fn run(&self, context: &'static Context, stream: &Arc<Stream>) -> Result {
        match self {
            Self::Launch(launch) => launch.run(context, stream),
            Self::Copy(copy) => copy.run(context, stream, true),
            Self::Fill(fill) => fill.run(context, stream),
            &Self::Call(function, data) => stream.call(context, move |status| {
                if status == Status::Success {
                    function(data);
                }
            }),
            Self::Library(job) => job.run(context, stream),
            Self::Record(event) => event.record(context, stream),
            Self::Wait(event) => event.hold_back(context, stream),
            Self::Sequence(steps) => steps.iter().try_for_each(|step| step.run(context, stream)),
            Self::Batch(batch) => batch.run(context, stream),
            Self::Keep(_) => Ok(()),
        }
    }

    /// Whether it needs nothing of the host once it is queued, so that it can be recorded.
    pub fn stays_on(&self, context: &Context) -> bool {
        match self {
            Self::Launch(launch) => launch.stays_on(context),
            Self::Copy(copy) => copy.stays_on(context),
            Self::Fill(fill) => fill.stays_on(context),
            Self::Keep(_) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Default)]
pub struct Graph {
    /// In order of their handles.
    nodes: Vec<Node>,
}

#[derive(Clone)]
struct Node {
    handle: usize,
    operation: Operation,
    /// The positions of the nodes that wait for it.
    successors: Vec<usize>,
}

impl Graph {
    pub fn nodes(&self) -> Vec<usize> {
        self.nodes.iter().map(|node| node.handle).collect()
    }

    fn position(&self, handle: usize) -> Result<usize> {
        self.nodes.binary_search_by_key(&handle, |node| node.handle).or(Err(Status::InvalidValue))
    }

    /// Adds a node after some others, and returns its handle.
    pub fn add(&mut self, operation: Operation, after: &[usize]) -> Result<usize> {
        after.iter().try_for_each(|&node| self.position(node).map(drop))?;
        let handle = new_handle();
        self.nodes.push(Node { handle, operation, successors: Vec::new() });
        after.iter().try_for_each(|&node| self.connect(node, handle)).map(|()| handle)
    }

    pub fn connect(&mut self, from: usize, to: usize) -> Result {
        let (from, to) = (self.position(from)?, self.position(to)?);
        self.nodes[from].successors.push(to);
        Ok(())
    }

    /// Gives a node another operation of the same kind.
    pub fn replace(&mut self, node: usize, operation: Operation) -> Result {
        let at = self.position(node)?;
        let old = &mut self.nodes[at].operation;
        require(std::mem::discriminant(old) == std::mem::discriminant(&operation))?;
        *old = operation;
        Ok(())
    }

    /// All of it as one operation, with older nodes first where edges allow. A cycle is an error.
    pub fn flatten(&self) -> Result<Operation> {
        let mut waits = vec![0usize; self.nodes.len()];
        self.nodes.iter().flat_map(|node| &node.successors).for_each(|&at| waits[at] += 1);
        let mut ready: BTreeSet<_> = (0..waits.len()).filter(|&at| waits[at] == 0).collect();
        let mut steps = Vec::new();
        while let Some(at) = ready.pop_first() {
            steps.push(self.nodes[at].operation.clone());
            for &next in &self.nodes[at].successors {
                waits[next] -= 1;
                if waits[next] == 0 {
                    ready.insert(next);
                }
            }
        }
        require(steps.len() == self.nodes.len()).map(|()| Operation::Sequence(steps))
    }
}

/// A graph that streams are adding to. The order of the calls is one that all their waits allow.
pub struct Capture {
    /// What tells it from every other.
    pub id: usize,
    state: Mutex<Capturing>,
}

struct Capturing {
    /// `None` once an error has spoilt it.
    graph: Option<Graph>,
    /// The stream that began it comes first.
    streams: Vec<Weak<Stream>>,
}

impl Capture {
    pub fn begin(stream: &Arc<Stream>) -> Result {
        if stream.capture().is_some() {
            return Err(Status::IllegalState);
        }
        let state = Capturing { graph: Some(Graph::default()), streams: Vec::new() };
        Arc::new(Self { id: new_handle(), state: Mutex::new(state) }).join(stream)
    }

    pub fn join(self: Arc<Self>, stream: &Arc<Stream>) -> Result {
        match stream.capture() {
            Some(other) if Arc::ptr_eq(&other, &self) => Ok(()),
            Some(other) => Err(other.invalidate(Status::StreamCaptureMerge)),
            None => {
                stream.set_capture(Some(self.clone()))?;
                self.state.lock().streams.push(Arc::downgrade(stream));
                Ok(())
            }
        }
    }

    pub fn add(&self, operation: Operation) -> Result {
        let mut state = self.state.lock();
        let graph = state.graph.as_mut().ok_or(Status::StreamCaptureInvalidated)?;
        let last = graph.nodes.last().map(|node| node.handle);
        graph.add(operation, last.as_slice()).map(drop)
    }

    pub fn is_valid(&self) -> bool {
        self.state.lock().graph.is_some()
    }

    /// Spoils it, and passes on the cause.
    pub fn invalidate(&self, cause: Status) -> Status {
        self.state.lock().graph = None;
        cause
    }

    pub fn end(stream: &Arc<Stream>) -> Result<Graph> {
        let capture = stream.capture().ok_or(Status::IllegalState)?;
        let mut state = capture.state.lock();
        if state.streams.first().is_none_or(|first| first.as_ptr() != Arc::as_ptr(stream)) {
            return Err(Status::StreamCaptureUnmatched);
        }
        for stream in state.streams.drain(..).filter_map(|stream| stream.upgrade()) {
            stream.set_capture(None)?;
        }
        state.graph.take().ok_or(Status::StreamCaptureInvalidated)
    }
}
