//! Reading, drawing and writing pictures.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::codecs::png::PngEncoder;
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader, Rgba, RgbaImage,
};

/// The most pixels in a picture.
const MAX_PIXELS: u64 = 1 << 27;

/// Reads a PNG or a JPEG, whatever its name, and turns it upright.
pub fn read(path: &Path) -> Result<RgbaImage> {
    let decode = || -> Result<RgbaImage> {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        let (width, height) = decoder.dimensions();
        let pixels = u64::from(width) * u64::from(height);
        ensure!(pixels <= MAX_PIXELS, "it has {pixels} pixels, and the limit is {MAX_PIXELS}");
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        Ok(picture.into_rgba8())
    };
    decode().with_context(|| format!("cannot read {} as a PNG or a JPEG", path.display()))
}

/// Rings and a chequered corner on a gradient.
pub fn draw(width: u32, height: u32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        let distance = (x.abs_diff(width / 2).pow(2) + y.abs_diff(height / 2).pow(2)).isqrt();
        let is_ring = distance < height * 2 / 5 && distance / 24 % 2 == 0;
        let is_square = x < width / 5 && y < height / 3 && (x / 20 + y / 20) % 2 == 0;
        Rgba(match (is_ring, is_square) {
            (true, _) => [250, 210, 60, 255],
            (_, true) => [240, 240, 240, 255],
            _ => [20, (x * 90 / width) as u8, (60 + y * 120 / height) as u8, 255],
        })
    })
}

/// Writes a grey PNG. The file appears whole or not at all.
pub fn write(path: &Path, width: u32, height: u32, pixels: &[u8]) -> Result<()> {
    let encode = || -> Result<()> {
        let folder = std::path::absolute(path)?.parent().context("it is a folder")?.to_owned();
        let mut png = Vec::new();
        PngEncoder::new(&mut png).write_image(pixels, width, height, ExtendedColorType::L8)?;
        let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        draft.as_file().write_all(&png)?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    encode().with_context(|| format!("cannot write {}", path.display()))
}
