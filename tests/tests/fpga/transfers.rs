//! Copies and fills at every alignment, which an FPGA makes with aligned DMA and with a kernel.

use super::*;

#[dual_test]
fn any_host_address_and_any_offset_move_the_right_bytes(stream: &Stream) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let large = (4 << 20) + 333;
    let host: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(large + 200).collect();
    let (mut model, mut buffer) = (vec![0u8; host.len()], stream.zeros::<u8>(host.len())?);
    let mut back = vec![0u8; host.len()];
    for round in 0..200 {
        let len = if round < 2 { large } else { random.usize(1..200) };
        let [from, to, filled, read] = [(); 4].map(|()| random.usize(..200));
        stream.write(buffer.view_mut(to..to + len)?, &host[from..from + len])?;
        model[to..to + len].copy_from_slice(&host[from..from + len]);
        stream.fill(buffer.view_mut(filled..filled + from)?, round as u8)?;
        model[filled..filled + from].fill(round as u8);
        stream.read(buffer.view(read..read + len)?, &mut back[to..to + len])?;
        assert!(back[to..to + len] == model[read..read + len], "in round {round}");
    }
    assert!(stream.download(&buffer)? == model);
    Ok(())
}
