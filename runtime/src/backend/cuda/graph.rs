//! CUDA graphs, which the driver records from a stream that nothing else uses.

use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUstreamCaptureMode};

use super::Gpu;
use super::driver::{self, Handle, call, create, release};
use super::queue::CudaQueue;
use crate::Result;
use crate::backend::{Queue, Replay, own};

struct CudaGraph {
    gpu: Gpu,
    instance: Handle<sys::CUgraphExec>,
}

pub(super) fn record(
    gpu: Gpu,
    work: &dyn Fn(&dyn Queue) -> Result<()>,
) -> Result<Option<Box<dyn Replay>>> {
    if !driver::has("cuGraphInstantiateWithFlags") {
        return Ok(None);
    }
    let queue = CudaQueue::new(gpu, false)?;
    let (stream, mut graph, mut instance) = (queue.enter()?, null_mut(), null_mut());
    // In any other mode, the driver refuses some calls of other threads meanwhile.
    let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the stream is ours, and the capture is ended and its graph destroyed on every path.
    unsafe {
        call!(cuStreamBeginCapture_v2(stream, mode))?;
        let recorded = work(&queue);
        let ended =
            driver::check("cuStreamEndCapture", sys::cuStreamEndCapture(stream, &mut graph));
        let made = recorded
            .and(ended)
            .and_then(|()| create!(cuGraphInstantiateWithFlags(&mut instance, graph, 0)));
        if !graph.is_null() {
            sys::cuGraphDestroy(graph);
        }
        made.map(|()| Some(Box::new(CudaGraph { gpu, instance: Handle(instance) }) as _))
    }
}

impl Replay for CudaGraph {
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()> {
        let stream = own::<CudaQueue>(queue).enter()?;
        // SAFETY: the trait's contract.
        unsafe { call!(cuGraphLaunch(self.instance.0, stream)) }
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: the instance is ours. The driver lets a launch of it finish.
        unsafe { release!(self.gpu, cuGraphExecDestroy(self.instance.0)) };
    }
}
