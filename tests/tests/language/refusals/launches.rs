use cuport::prelude::*;

#[kernel]
fn scale(a: f32, x: &[f32], #[shared] tile: &mut [f32], y: &mut [f32]) {
    tile[0] = a * x[0];
    y[0] = tile[0];
}

fn main() -> cuport::Result<()> {
    let stream = Device::open_default()?.stream()?;
    let (x, mut y, whole) = (stream.zeros::<f32>(1)?, stream.zeros::<f32>(1)?, stream.zeros::<i32>(1)?);
    let (grid, tile) = (Grid::cover(1), SharedLen(1));

    scale::launch(&stream, grid, 2.0, &[1.0f32][..], tile, &mut y)?;
    scale::launch(&stream, grid, 2.0, &whole, tile, &mut y)?;
    scale::launch(&stream, grid, 2.0, &x, tile, &y)?;
    scale::launch(&stream, grid, 2.0, &x, 4 * size_of::<f32>(), &mut y)?;
    Ok(())
}
