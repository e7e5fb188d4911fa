use cuport::{Buffer, Result, Stream};

fn free_under_a_view(stream: &Stream, buffer: Buffer<u32>) -> Result<Vec<u32>> {
    let view = buffer.view(1..)?;
    drop(buffer);
    stream.download(view)
}

fn overlapping_copy(stream: &Stream, mut buffer: Buffer<u32>) -> Result<()> {
    stream.copy(buffer.view_mut(1..)?, buffer.view(..3)?)
}

fn read_while_mapped(stream: &Stream, mut buffer: Buffer<u32>) -> Result<Vec<u32>> {
    let _mapping = stream.map_mut(buffer.view_mut(..)?)?;
    stream.download(&buffer)
}

fn write_while_mapped(stream: &Stream, mut buffer: Buffer<u32>) -> Result<u32> {
    let mapping = stream.map(buffer.view(..)?)?;
    stream.fill(&mut buffer, 0)?;
    Ok(mapping[0])
}

fn main() {}
