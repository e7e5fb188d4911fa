//! Each kernel on each back end, against its peer.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use cuport::{Device, Stream};

use crate::Row;
use crate::bare_cuda::BareCuda;
use crate::cases::{Buffers, Case};
use crate::timing::{Batch, race};

const ROUNDS: usize = 9;
const LAUNCHES: usize = 20;

pub fn measure(
    cases: &[Case],
    devices: &[Device],
    peer: &BareCuda,
    inputs: [&[f32]; 2],
) -> Result<Vec<Row>> {
    let prepare = |device: &Device| -> Result<(Stream, RefCell<Buffers>)> {
        let stream = device.stream()?;
        let output = stream.zeros(inputs[0].len())?;
        let inputs = [stream.upload(inputs[0])?, stream.upload(inputs[1])?];
        Ok((stream, RefCell::new(Buffers { inputs, output })))
    };
    let ours: Vec<_> = devices.iter().map(prepare).collect::<Result<_>>()?;
    let variants: Vec<_> = ours.iter().flat_map(|own| [(own, false), (own, true)]).collect();

    let mut rows = Vec::new();
    for case in cases {
        // This also refuses a case that is longer than the buffers.
        let theirs = peer.prepare(Some(case))?;
        let expected = peer.output_of(&theirs, case.len)?;
        let mut rivals: Vec<Batch<'_>> = vec![Box::new(|launches| {
            (0..launches).try_for_each(|_| peer.launch(&theirs))?;
            peer.synchronize()
        })];
        for &((stream, buffers), checked) in &variants {
            let batch = move |launches: usize| -> Result<()> {
                let buffers = &mut *buffers.borrow_mut();
                // SAFETY: the buffers are as long as the peer's.
                (0..launches).try_for_each(|_| unsafe { case.launch(stream, checked, buffers) })?;
                Ok(stream.synchronize()?)
            };
            stream.fill(&mut buffers.borrow_mut().output, 0.0)?;
            batch(1)?;
            let is_same = stream.download(buffers.borrow().output.view(..case.len)?)? == expected;
            ensure!(is_same, "{} on {} disagrees with its peer", case.name, stream.device());
            rivals.push(Box::new(batch));
        }

        let times = race(&mut rivals, ROUNDS, LAUNCHES)?;
        rows.extend(variants.iter().zip(&times[1..]).map(|(((stream, _), checked), time)| Row {
            name: format!("{}/{}", case.name, if *checked { "checked" } else { "unchecked" }),
            device: stream.device().to_string(),
            peer: "nvcc",
            ours: case.work / time,
            theirs: case.work / times[0],
            unit: case.unit,
            ratio: times[0] / time,
        }));
    }
    Ok(rows)
}
