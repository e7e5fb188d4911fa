//! Streams and events.

use crate::abi::{Out, api};
use crate::graph::{HostFunction, Operation};
use crate::status::{Result, Status, require};
use crate::{context, event, process, stream};

/// A `cudaStreamCallback_t`.
type Callback = extern "C" fn(usize, Status, usize);

fn create(out: Out<usize>, flags: u32) -> Result {
    require(!out.is_null() && flags <= stream::NON_BLOCKING)?;
    out.set(stream::create(flags)?)
}

fn create_event(out: Out<usize>, flags: u32) -> Result {
    require(!out.is_null() && flags < 8)?;
    out.set(event::create(flags)?)
}

api! {
    fn cudaStreamCreate(out: Out<usize>) { create(out, 0) }
    fn cudaStreamCreateWithFlags(out: Out<usize>, flags: u32) { create(out, flags) }
    // There is one priority, and CUDA clamps to the range.
    fn cudaStreamCreateWithPriority(out: Out<usize>, flags: u32, _priority: i32) {
        create(out, flags)
    }
    fn cudaDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) {
        context::slots()?;
        least.offer(0);
        greatest.offer(0);
        Ok(())
    }
    fn cudaStreamGetPriority(stream: usize, priority: Out<i32>) {
        stream::find(stream).and_then(|_| priority.set(0))
    }
    fn cudaStreamGetFlags(stream: usize, flags: Out<u32>) {
        flags.set(stream::find(stream)?.1.flags)
    }
    // The attributes tune caches and priority.
    fn cudaStreamSetAttribute(stream: usize, attribute: i32, value: usize) {
        stream::find(stream).and_then(|_| require(matches!(attribute, 1 | 8) && value != 0))
    }
    fn cudaStreamDestroy(stream: usize) {
        if process::is_unloaded() { Ok(()) } else { stream::destroy(stream) }
    }
    fn cudaStreamSynchronize(stream: usize) {
        if process::is_unloaded() {
            return Ok(());
        }
        let (context, stream) = stream::find(stream)?;
        stream.synchronize(context)
    }
    fn cudaStreamQuery(stream: usize) {
        let (context, stream) = stream::find(stream)?;
        stream.query(context)
    }
    fn cudaStreamWaitEvent(stream: usize, event: usize, flags: u32) {
        require(flags <= 1).and_then(|()| event::wait(event, stream, flags == 1))
    }
    fn cudaStreamAddCallback(handle: usize, callback: Option<Callback>, data: usize, flags: u32) {
        let callback = callback.filter(|_| flags == 0).ok_or(Status::InvalidValue)?;
        let (context, stream) = stream::find(handle)?;
        stream.refuse_capture()?;
        stream.call(context, move |status| callback(handle, status, data))
    }
    fn cudaLaunchHostFunc(stream: usize, function: Option<HostFunction>, data: usize) {
        stream::enqueue(stream, &Operation::Call(function.ok_or(Status::InvalidValue)?, data))
    }

    fn cudaEventCreate(out: Out<usize>) { create_event(out, 0) }
    fn cudaEventCreateWithFlags(out: Out<usize>, flags: u32) { create_event(out, flags) }
    fn cudaEventDestroy(event: usize) {
        if process::is_unloaded() { Ok(()) } else { event::HANDLES.remove(event).map(drop) }
    }
    fn cudaEventRecord(event: usize, stream: usize) { event::record(event, stream, false) }
    fn cudaEventRecordWithFlags(event: usize, stream: usize, flags: u32) {
        require(flags <= 1).and_then(|()| event::record(event, stream, flags == 1))
    }
    fn cudaEventQuery(event: usize) { event::HANDLES.get(event)?.query() }
    fn cudaEventSynchronize(event: usize) { event::HANDLES.get(event)?.synchronize() }
    fn cudaEventElapsedTime(milliseconds: Out<f32>, start: usize, end: usize) {
        milliseconds.set(event::HANDLES.get(end)?.since(&*event::HANDLES.get(start)?)?)
    }
}
