//! A summed-area table of an image: a scan of each row, and then one of each column.

use impel::prelude::*;

const WIDTH: usize = 640;
const HEIGHT: usize = 480;

fn main() -> impel::Result<()> {
    let gpu = Device::open()?;
    let image = gpu.collect(uniform(0u8.., WIDTH * HEIGHT, 1))?;
    let mut table = gpu.segmented_inclusive_scan(image.cast::<u32>(), rows(WIDTH), Plus)?;
    gpu.segmented_inclusive_scan_in_place(&mut table, along(&[HEIGHT, WIDTH], 0), Plus)?;

    let (table, image) = (table.to_vec()?, image.to_vec()?);
    let at = |x: usize, y: usize| table[y * WIDTH + x];
    let sum = at(400, 300) + at(99, 49) - at(99, 300) - at(400, 49);
    println!("the pixels from (100, 50) to (400, 300) add up to {sum}");
    let pixels = (50..=300).flat_map(|y| &image[y * WIDTH..][100..=400]);
    assert_eq!(sum, pixels.map(|&pixel| u32::from(pixel)).sum::<u32>());
    Ok(())
}
