use cuport::prelude::*;
use image::{Rgba, RgbaImage};

use crate::{picture, pipeline};

/// The same steps in plain Rust, with no tiles and no threads.
fn on_the_host(picture: &RgbaImage) -> Vec<u8> {
    let (width, height) = (picture.width() as i32, picture.height() as i32);
    let convolve = |pixels: &[i32], across: &[i32], down: &[i32]| -> Vec<i32> {
        let taps =
            |weights: &[i32]| Vec::from_iter((-(weights.len() as i32 / 2)..).zip(weights.to_vec()));
        let (across, down) = (taps(across), taps(down));
        let at = |x: i32, y: i32| {
            pixels[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]
        };
        let row =
            |x: i32, y: i32| across.iter().map(|(dx, weight)| weight * at(x + dx, y)).sum::<i32>();
        let sum =
            |i: i32| down.iter().map(|(dy, weight)| weight * row(i % width, i / width + dy)).sum();
        (0..width * height).map(sum).collect()
    };
    let grey = Vec::from_iter(picture.pixels().map(|pixel| {
        let [r, g, b, a] = pixel.0.map(i32::from);
        255 - (255 - (77 * r + 150 * g + 29 * b + 128) / 256) * a / 255
    }));
    let bell = [1, 4, 6, 4, 1];
    let blurred = Vec::from_iter(convolve(&grey, &bell, &bell).iter().map(|sum| (sum + 128) / 256));
    let (dx, dy) =
        (convolve(&blurred, &[-1, 0, 1], &[1, 2, 1]), convolve(&blurred, &[1, 2, 1], &[-1, 0, 1]));
    let slopes =
        Vec::from_iter(dx.iter().zip(dy).map(|(dx, dy)| (dx * dx + dy * dy).isqrt().min(255)));

    let score = |level: i32| {
        let (low, high): (Vec<i32>, Vec<i32>) = slopes.iter().partition(|&&slope| slope <= level);
        let mean = |side: &[i32]| side.iter().sum::<i32>() as f32 / side.len() as f32;
        let gap = mean(&high) - mean(&low);
        let score = low.len() as f32 * high.len() as f32 * gap * gap;
        (!score.is_nan()).then_some((score.to_bits() >> 8, level))
    };
    let level = (0..256).filter_map(score).max().map_or(0, |(_, level)| level);
    slopes.iter().map(|&slope| if slope > level { 255 } else { 0 }).collect()
}

#[dual_test]
fn every_device_finds_the_edges_that_the_host_finds(stream: &Stream) -> cuport::Result<()> {
    let mut faded = picture::draw(131, 75);
    faded.enumerate_pixels_mut().for_each(|(x, _, pixel)| pixel[3] = 255 - x as u8);
    let edges = pipeline::find_edges(stream, &faded)?;
    assert!(edges.contains(&0) && edges.contains(&255));
    assert_eq!(edges, on_the_host(&faded));

    for small in
        [picture::draw(1, 1), picture::draw(2, 40), RgbaImage::from_pixel(17, 3, Rgba([9; 4]))]
    {
        assert_eq!(pipeline::find_edges(stream, &small)?, on_the_host(&small));
    }
    Ok(())
}

#[test]
fn a_picture_is_read_back_and_a_broken_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wrongly named.jpg");
    picture::write(&path, 2, 1, &[0, 255]).unwrap();
    assert_eq!(*picture::read(&path).unwrap(), [0, 0, 0, 255, 255, 255, 255, 255]);

    std::fs::write(&path, &std::fs::read(&path).unwrap()[..40]).unwrap();
    assert!(picture::read(&path).unwrap_err().to_string().contains("wrongly named.jpg"));
    assert!(picture::write(folder.path(), 1, 1, &[0]).is_err());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_emitted_source_is_as_reviewed() {
    for (target, language) in [(Target::Cuda, "cuda"), (Target::OpenCl, "opencl")] {
        for (name, with_checks, without) in pipeline::SOURCES {
            insta::assert_snapshot!(format!("{name}.{language}"), without(target).unwrap());
            if name == "blur" {
                insta::assert_snapshot!(
                    format!("{name}.checked.{language}"),
                    with_checks(target).unwrap()
                );
            }
        }
    }
}
