//! Pipelines give the same bits and the same errors on every device.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceStruct)]
#[repr(C)]
struct Sample {
    at: u8,
    value: f64,
}

declare! {
    Sums: f32, 16;
    Raw: f32, 4;
    Filtered: f32, 4;
    Numbers: u32, 2;
    Samples: Sample, 0;
    Back: u32, 1;
}

/// Numbers whose sums and products all round.
fn noise(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32() * 2.0 - 1.0).collect()
}

#[kernel(single)]
fn add(a: &[f32], b: &[f32]) {
    for i in 0..a.len() {
        write_channel::<Sums>(a[i] + b[i]);
    }
}

#[kernel(single)]
pub fn multiply(c: &[f32], d: &mut [f32]) {
    #[ii(1)]
    #[unsafe(ivdep)]
    for i in 0..d.len() {
        d[i] = read_channel::<Sums>() * c[i];
    }
}

#[dual_test]
fn a_sum_goes_through_a_channel_to_a_product(stream: &Stream) -> Result<()> {
    for len in [300, 0, 1] {
        let [a, b, c] = [1, 2, 3].map(|seed| noise(seed, len));
        let expected: Vec<f32> = (0..len).map(|i| (a[i] + b[i]) * c[i]).collect();
        let [a, b, c] = [stream.upload(&a)?, stream.upload(&b)?, stream.upload(&c)?];
        let mut d = stream.zeros(len)?;
        // The reader comes first, which on one queue would wait for ever.
        stream.pipeline(len, |stages| {
            multiply::launch(stages, one(), &c, &mut d)?;
            add::launch(stages, one(), &a, &b)
        })?;
        assert_eq!(stream.download(&d)?, expected);
    }
    Ok(())
}

const TAPS: [f32; 5] = [0.1, 0.25, 0.3, 0.25, 0.1];

#[device]
fn convolve<const N: usize>(window: &mut [f32; N], taps: [f32; N], sample: f32) -> f32 {
    shift(window, sample);
    let mut sum = 0.0;
    #[unroll]
    for tap in 0..N {
        sum += taps[tap] * window[tap];
    }
    sum
}

fn filtered(input: &[f32]) -> Vec<f32> {
    let past = |i: usize, tap: usize| i.checked_sub(tap).map_or(0.0, |at| input[at]);
    (0..input.len()).map(|i| (0..5).fold(0.0, |sum, tap| sum + TAPS[tap] * past(i, tap))).collect()
}

#[kernel(single)]
pub fn fir<const N: usize>(taps: [f32; N], input: &[f32], output: &mut [f32]) {
    let mut window = [0.0; N];
    for i in 0..min(input.len(), output.len()) {
        output[i] = convolve(&mut window, taps, input[i]);
    }
}

#[dual_test]
fn a_shift_register_filters(stream: &Stream) -> Result<()> {
    let (input, mut output) = (noise(4, 1000), stream.zeros(1000)?);
    fir::launch(stream, one(), TAPS, &stream.upload(&input)?, &mut output)?;
    assert_eq!(stream.download(&output)?, filtered(&input));
    Ok(())
}

#[kernel(single)]
fn feed(input: &[f32]) {
    for i in 0..input.len() {
        write_channel::<Raw>(input[i]);
    }
}

#[kernel(autorun)]
fn smooth() {
    let mut window = [0.0; 5];
    loop {
        write_channel::<Filtered>(convolve(&mut window, TAPS, read_channel::<Raw>()));
    }
}

#[kernel(single)]
fn collect(output: &mut [f32]) {
    for i in 0..output.len() {
        output[i] = read_channel::<Filtered>();
    }
}

#[dual_test]
fn an_autorun_kernel_starts_afresh_in_each_run(stream: &Stream) -> Result<()> {
    for seed in [5, 6] {
        let (input, mut output) = (noise(seed, 40), stream.zeros(40)?);
        let there = stream.upload(&input)?;
        stream.pipeline(40, |stages| {
            feed::launch(stages, one(), &there)?;
            smooth::launch(stages, one())?;
            collect::launch(stages, one(), &mut output)
        })?;
        assert_eq!(stream.download(&output)?, filtered(&input));
    }
    Ok(())
}

/// Sends on two channels from a helper, and says whether to go on.
#[device]
fn send(values: &[u32], at: usize) -> bool {
    if values[at] == 0 {
        return false;
    }
    write_channel::<Numbers>(values[at]);
    write_channel::<Samples>(Sample { at: at as u8, value: values[at] as f64 / 3.0 });
    true
}

#[kernel(single)]
fn source(values: &[u32], count: usize) {
    for at in 0..count {
        if !send(values, at) {
            return;
        }
    }
}

#[kernel(single)]
fn sink(count: usize, out: &mut [Sample]) {
    for at in 0..count {
        let (number, sample) = (read_channel::<Numbers>(), read_channel::<Samples>());
        out[at] = Sample { value: sample.value + number as f64, ..sample };
    }
}

fn pass(stream: &Stream, values: &[u32], [written, read, room]: [usize; 3]) -> Result<Vec<Sample>> {
    let (values, mut out) = (stream.upload(values)?, stream.zeros(room)?);
    stream.pipeline(8, |stages| {
        source::launch(stages, one(), &values, written)?;
        sink::launch(stages, one(), read, &mut out)
    })?;
    stream.download(&out)
}

#[dual_test]
fn no_mismatch_and_no_failure_hangs_or_spoils_the_next_run(stream: &Stream) -> Result<()> {
    let values = [3, 6, 9, 12, 15, 18, 0, 21];
    let right = [(0, 4.0), (1, 8.0)].map(|(at, value)| Sample { at, value });
    for (counts, parts) in [
        ([8, 7, 8], ["`sink`", "`Numbers` is read after its last item"]),
        ([6, 1, 8], ["`sink`", "ends before the last item of"]),
        ([6, 6, 1], ["`sink`", "index 1 is out of range for length 1"]),
    ] {
        refused(pass(stream, &values, counts), &parts);
        assert_eq!(pass(stream, &values, [2, 2, 2])?, right);
    }
    refused(pass(stream, &values[..4], [6, 6, 6]), &["`source`", "index 4 is out of range"]);
    assert_eq!(pass(stream, &values, [2, 2, 2])?, right);
    if !stream.device().info().fpga {
        refused(pass(stream, &[1; 9], [9, 9, 9]), &["more items are written to `Numbers`"]);
    }
    Ok(())
}

#[dual_test]
fn a_cycle_runs_on_an_fpga_and_is_refused_elsewhere(stream: &Stream) -> Result<()> {
    #[kernel(single)]
    fn ask(out: &mut [u32]) {
        let mut value = 1;
        for i in 0..out.len() {
            write_channel::<Numbers>(value);
            value = read_channel::<Back>();
            out[i] = value;
        }
    }

    #[kernel(single)]
    fn reply(count: u32) {
        for _ in 0..count {
            write_channel::<Back>(3 * read_channel::<Numbers>());
        }
    }

    let mut out = stream.zeros(4)?;
    let outcome = stream.pipeline(4, |stages| {
        ask::launch(stages, one(), &mut out)?;
        reply::launch(stages, one(), 4)
    });
    if stream.device().info().fpga {
        outcome?;
        assert_eq!(stream.download(&out)?, [3, 9, 27, 81]);
    } else {
        refused(outcome, &["`ask`, `reply` form a cycle"]);
    }
    Ok(())
}

#[dual_test]
fn a_pipeline_that_could_not_end_is_refused(stream: &Stream) -> Result<()> {
    let (a, mut d) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
    refused(add::launch(stream, one(), &a, &a), &["`add`", "Stream::pipeline"]);
    let lone = stream.pipeline(4, |stages| multiply::launch(stages, one(), &a, &mut d));
    refused(lone, &["channels.rs:", "reads the channel `Sums`, which no kernel writes"]);
    let twice = stream.pipeline(4, |stages| {
        (0..2).try_for_each(|_| add::launch(stages, one(), &a, &a))?;
        multiply::launch(stages, one(), &a, &mut d)
    });
    refused(twice, &["one writer and one reader"]);
    let racing = stream.pipeline(4, |stages| {
        add::launch(stages, one(), &a, &d)?;
        multiply::launch(stages, one(), &a, &mut d)
    });
    refused(racing, &["`add` and `multiply`", "one writes an allocation"]);
    refused(stream.pipeline(4, |stages| stages.fill(&mut d, 1.0)), &["only kernels with channels"]);
    stream.pipeline(4, |_| Ok(()))
}

#[dual_test]
fn the_runs_of_two_streams_do_not_cross(stream: &Stream) -> Result<()> {
    let run = |value: f32| {
        let stream = stream.device().stream()?;
        let (a, mut d) = (stream.upload(&[value; 20])?, stream.zeros(20)?);
        for _ in 0..3 {
            stream.pipeline(20, |stages| {
                add::launch(stages, one(), &a, &a)?;
                multiply::launch(stages, one(), &a, &mut d)
            })?;
            assert_eq!(stream.download(&d)?, [2.0 * value * value; 20]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| run(2.0));
        run(3.0).and(other.join().unwrap())
    })
}
