use cuport::{Buffer, DevicePtr, Result, Stream};

fn write_through_a_shared_view(stream: &Stream, buffer: Buffer<u32>) -> Result<()> {
    stream.fill(buffer.view(..)?, 0u32)
}

fn host_memory(stream: &Stream, mut buffer: Buffer<u32>) -> Result<()> {
    stream.copy::<u32>(&mut buffer, &vec![1u32])
}

fn pointer_in_safe_code(stream: &Stream, pointer: DevicePtr<u32>) -> Result<Vec<u32>> {
    stream.download(pointer)
}

fn main() {}
