//! Capturing, building and running graphs.

use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;

use super::copy::Copy3d;
use crate::abi::{Handles, In, Out, api};
use crate::graph::{Capture, Graph, HostFunction, Operation};
use crate::launch::{Arguments, Dim3, Shape};
use crate::memory::{Direction, Fill, Rows, Transfer};
use crate::replay::Batch;
use crate::status::{Result, Status, require};
use crate::{context, process, recorded, registry, stream};

static GRAPHS: Handles<Arc<Mutex<Graph>>> = Handles::new();
static INSTANCES: Handles<Arc<Mutex<Instance>>> = Handles::new();

/// A copy of a graph, and its operations in order.
struct Instance {
    graph: Graph,
    work: Operation,
}

impl Instance {
    fn new(graph: Graph, is_changed: bool) -> Result<Self> {
        Ok(Self { work: Operation::Batch(Batch::new(graph.flatten()?, is_changed)), graph })
    }
}

/// A `cudaKernelNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct KernelNode {
    stub: usize,
    grid: Dim3,
    block: Dim3,
    shared_bytes: u32,
    arguments: Arguments,
    extra: usize,
}

/// A `cudaMemsetParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct FillNode {
    address: usize,
    pitch: usize,
    value: u32,
    element_bytes: u32,
    width: usize,
    height: usize,
}

/// A `cudaHostNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct HostNode {
    function: Option<HostFunction>,
    data: usize,
}

fn kernel(node: &In<KernelNode>) -> Result<Operation> {
    let KernelNode { stub, grid, block, shared_bytes, arguments, extra } = node.get()?;
    if extra != 0 {
        return Err(process::unsupported("a kernel node whose arguments are in `extra`"));
    }
    let shape = Shape { grid, block, shared_bytes: shared_bytes as usize };
    // SAFETY: CUDA's rules for a kernel node.
    unsafe { recorded::record(context::current()?, registry::function(stub)?, &shape, arguments) }
}

fn graph(handle: usize) -> Result<Arc<Mutex<Graph>>> {
    GRAPHS.get(handle).or(Err(Status::InvalidValue))
}

fn instance(handle: usize) -> Result<Arc<Mutex<Instance>>> {
    INSTANCES.get(handle).or(Err(Status::InvalidValue))
}

fn give(out: &Out<usize>, graph: Graph) -> Result {
    require(!out.is_null())?;
    out.set(GRAPHS.add(Arc::new(Mutex::new(graph))))
}

/// Adds a node, after `count` others.
fn add(node: Out<usize>, to: usize, after: In<usize>, count: usize, work: Operation) -> Result {
    require(!node.is_null())?;
    // SAFETY: CUDA's rules for the calls that add a node.
    node.set(graph(to)?.lock().add(work, &unsafe { after.list(count) }?)?)
}

fn instantiate(out: Out<usize>, handle: usize) -> Result {
    require(!out.is_null())?;
    let instance = Instance::new(graph(handle)?.lock().clone(), false)?;
    out.set(INSTANCES.add(Arc::new(Mutex::new(instance))))
}

/// A stream's capture, whose `cudaStreamCaptureStatus` it gives to C.
fn capture_of(stream: usize, status: &Out<i32>) -> Result<Option<Arc<Capture>>> {
    let capture = stream::find(stream)?.1.capture();
    status.set(capture.as_ref().map_or(0, |capture| if capture.is_valid() { 1 } else { 2 }))?;
    Ok(capture)
}

api! {
    fn cudaStreamBeginCapture(stream: usize, mode: i32) {
        require((0..3).contains(&mode))?;
        Capture::begin(&stream::find(stream)?.1)
    }
    fn cudaStreamEndCapture(stream: usize, out: Out<usize>) {
        out.offer(0);
        give(&out, Capture::end(&stream::find(stream)?.1)?)
    }
    fn cudaStreamIsCapturing(stream: usize, status: Out<i32>) { capture_of(stream, &status).map(drop) }
    fn cudaStreamGetCaptureInfo(stream: usize, status: Out<i32>, id: Out<u64>) {
        capture_of(stream, &status).map(|found| found.iter().for_each(|it| id.offer(it.id as u64)))
    }
    // No mode forbids a call, so the thread only remembers its own.
    fn cudaThreadExchangeStreamCaptureMode(mode: Option<&mut i32>) {
        thread_local!(static MODE: Cell<i32> = const { Cell::new(0) });
        let mode = mode.filter(|mode| (0..3).contains(*mode)).ok_or(Status::InvalidValue)?;
        *mode = MODE.replace(*mode);
        Ok(())
    }

    fn cudaGraphCreate(out: Out<usize>, flags: u32) {
        require(flags == 0).and_then(|()| give(&out, Graph::default()))
    }
    fn cudaGraphClone(out: Out<usize>, original: usize) {
        let copy = graph(original)?.lock().clone();
        give(&out, copy)
    }
    fn cudaGraphDestroy(graph: usize) { require(GRAPHS.remove(graph).is_ok()) }
    fn cudaGraphAddKernelNode(
        node: Out<usize>, to: usize, after: In<usize>, count: usize, launch: In<KernelNode>,
    ) {
        add(node, to, after, count, kernel(&launch)?)
    }
    fn cudaGraphAddMemcpyNode(
        node: Out<usize>, to: usize, after: In<usize>, count: usize, copy: In<Copy3d>,
    ) {
        add(node, to, after, count, Operation::Copy(copy.get()?.transfer()?))
    }
    fn cudaGraphAddMemcpyNode1D(
        node: Out<usize>, to: usize, after: In<usize>, count: usize, target: usize, source: usize,
        bytes: usize, way: Direction,
    ) {
        add(node, to, after, count, Operation::Copy(Transfer::linear(target, source, bytes, way)))
    }
    fn cudaGraphAddMemsetNode(
        node: Out<usize>, to: usize, after: In<usize>, count: usize, fill: In<FillNode>,
    ) {
        let FillNode { address, pitch, value, element_bytes, width, height } = fill.get()?;
        let element = element_bytes as usize;
        require(matches!(element, 1 | 2 | 4) && address.is_multiple_of(element))?;
        let (rows, extent) = (Rows::flat(address, pitch, height), [width.saturating_mul(element), height, 1]);
        add(node, to, after, count, Operation::Fill(Fill { to: rows, extent, value, width: element }))
    }
    fn cudaGraphAddHostNode(
        node: Out<usize>, to: usize, after: In<usize>, count: usize, call: In<HostNode>,
    ) {
        let HostNode { function, data } = call.get()?;
        add(node, to, after, count, Operation::Call(function.ok_or(Status::InvalidValue)?, data))
    }
    fn cudaGraphAddChildGraphNode(
        node: Out<usize>, to: usize, after: In<usize>, count: usize, child: usize,
    ) {
        let work = graph(child)?.lock().flatten()?;
        add(node, to, after, count, work)
    }
    fn cudaGraphAddEmptyNode(node: Out<usize>, to: usize, after: In<usize>, count: usize) {
        add(node, to, after, count, Operation::Sequence(Vec::new()))
    }
    fn cudaGraphAddDependencies(handle: usize, from: In<usize>, to: In<usize>, count: usize) {
        // SAFETY: CUDA's rules for the call.
        let (from, to) = unsafe { (from.list(count)?, to.list(count)?) };
        let graph = graph(handle)?;
        from.into_iter().zip(to).try_for_each(|(from, to)| graph.lock().connect(from, to))
    }
    fn cudaGraphGetNodes(handle: usize, out: *mut usize, count: Option<&mut usize>) {
        let (nodes, count) = (graph(handle)?.lock().nodes(), count.ok_or(Status::InvalidValue)?);
        let room = if out.is_null() { 0 } else { *count };
        // SAFETY: CUDA's rules for the call.
        (0..room).for_each(|at| unsafe { out.add(at).write(nodes.get(at).copied().unwrap_or(0)) });
        *count = if out.is_null() { nodes.len() } else { nodes.len().min(room) };
        Ok(())
    }

    fn cudaGraphInstantiate(out: Out<usize>, graph: usize, _flags: u64) { instantiate(out, graph) }
    fn cudaGraphInstantiateWithFlags(out: Out<usize>, graph: usize, _flags: u64) {
        instantiate(out, graph)
    }
    fn cudaGraphExecKernelNodeSetParams(handle: usize, node: usize, launch: In<KernelNode>) {
        let (instance, launch) = (instance(handle)?, kernel(&launch)?);
        let Instance { graph, work } = &mut *instance.lock();
        graph.replace(node, launch)?;
        *work = Operation::Batch(Batch::new(graph.flatten()?, true));
        Ok(())
    }
    // Any change is possible, so the result and its two nodes are all zero.
    fn cudaGraphExecUpdate(handle: usize, from: usize, result: Out<[usize; 3]>) {
        let updated = Instance::new(graph(from)?.lock().clone(), true)?;
        *instance(handle)?.lock() = updated;
        result.set([0; 3])
    }
    fn cudaGraphUpload(handle: usize, stream: usize) {
        instance(handle).and(stream::find(stream)).map(drop)
    }
    fn cudaGraphLaunch(handle: usize, stream: usize) {
        let work = instance(handle)?.lock().work.clone();
        stream::enqueue(stream, &work)
    }
    fn cudaGraphExecDestroy(instance: usize) { require(INSTANCES.remove(instance).is_ok()) }
}
