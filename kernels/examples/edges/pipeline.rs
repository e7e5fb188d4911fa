//! The host's side of edge detection.

use cuport::Result;
use cuport::prelude::*;
use image::RgbaImage;

use crate::kernels::*;

/// The pixels that one thread of the histogram counts.
const PIXELS_PER_THREAD: usize = 16;

/// One byte for each pixel: 255 on an edge, and 0 elsewhere. Nothing returns to the host on the way.
pub fn find_edges(stream: &Stream, picture: &RgbaImage) -> Result<Vec<u8>> {
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let len = width * height;
    let colour = stream.upload(picture.as_raw())?;
    let (mut pixels, mut blurred) = (stream.zeros(len)?, stream.zeros(len)?);
    let (mut counts, mut best) = (stream.zeros(LEVELS)?, stream.zeros(1)?);

    let tiles = Grid::tiles((width, height), (TILE, TILE));
    let counters = Grid::tiles(len.div_ceil(PIXELS_PER_THREAD), LEVELS);
    to_grey::launch(stream, Grid::cover(len), colour.view(..)?.cast()?, &mut pixels)?;
    blur::launch(stream, tiles, width, height, &pixels, &mut blurred)?;
    sobel::launch(stream, tiles, width, height, &blurred, &mut pixels)?;
    histogram::launch(stream, counters, &pixels, &mut counts)?;
    choose_threshold::launch(stream, Grid::new(1, LEVELS), &counts, &mut best)?;
    threshold::launch(stream, Grid::cover(len), &best, &mut pixels)?;
    stream.download(&pixels)
}

type Source = fn(Target) -> Result<String>;

/// Each kernel's name, and its source with and without checks.
pub const SOURCES: [(&str, Source, Source); 6] = [
    ("to_grey", to_grey::source, to_grey::source_unchecked),
    ("blur", blur::source, blur::source_unchecked),
    ("sobel", sobel::source, sobel::source_unchecked),
    ("histogram", histogram::source, histogram::source_unchecked),
    ("choose_threshold", choose_threshold::source, choose_threshold::source_unchecked),
    ("threshold", threshold::source, threshold::source_unchecked),
];
