//! Blurs a PNG and finds its edges.
//!
//!     cargo run --release --example image -- photo.png edges.png blurred.png
//!
//! It writes only the outputs that are named. With no input it uses a test pattern.

use std::path::PathBuf;
use std::process::ExitCode;

use ruda::prelude::*;
use ruda_examples::{Picture, Result, exit_code, expect_same};

#[device]
type Pixel = [u8; 3];

/// A 5 x 5 Gaussian blur. Pixels beyond the border repeat the nearest one.
#[device]
fn blurred_at(pixels: &[Pixel], width: usize, height: usize, x: usize, y: usize) -> Pixel {
    let weights = [1u32, 4, 6, 4, 1];
    let mut sum = [0u32; 3];
    for dy in 0..5 {
        for dx in 0..5 {
            let row = (y + dy).saturating_sub(2).min(height - 1);
            let column = (x + dx).saturating_sub(2).min(width - 1);
            let pixel = pixels[row * width + column];
            for channel in 0..3 {
                sum[channel] += weights[dy] * weights[dx] * u32::from(pixel[channel]);
            }
        }
    }
    sum.map(|total| ((total + 128) / 256) as u8)
}

/// The strength of the Sobel gradient of the brightness, as a grey.
#[device]
fn edge_at(pixels: &[Pixel], width: usize, height: usize, x: usize, y: usize) -> Pixel {
    let light = |x: usize, y: usize| {
        let [red, green, blue] = pixels[y * width + x];
        (77 * red as i32 + 150 * green as i32 + 29 * blue as i32) / 256
    };
    let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
    let (up, down) = (y.saturating_sub(1), (y + 1).min(height - 1));
    let column = |x: usize| light(x, up) + 2 * light(x, y) + light(x, down);
    let row = |y: usize| light(left, y) + 2 * light(x, y) + light(right, y);
    let (dx, dy) = (column(right) - column(left), row(down) - row(up));
    [((dx * dx + dy * dy) as f32).sqrt() as u8; 3]
}

#[kernel(block = (32, 8))]
fn blur(input: &[Pixel], output: &mut [Pixel], width: usize, height: usize) {
    let Dim3 { x, y, .. } = global_idx();
    if x < width && y < height {
        output[y * width + x] = blurred_at(input, width, height, x, y);
    }
}

#[kernel(block = (32, 8))]
fn find_edges(input: &[Pixel], output: &mut [Pixel], width: usize, height: usize) {
    let Dim3 { x, y, .. } = global_idx();
    if x < width && y < height {
        output[y * width + x] = edge_at(input, width, height, x, y);
    }
}

fn test_pattern() -> Picture {
    Picture::from_fn(75, 50, |x, y| {
        let in_disc = x.abs_diff(37).pow(2) + y.abs_diff(25).pow(2) < 300;
        if in_disc { [250, 200, 40] } else { [x as u8, 4 * y as u8, (x / 10 % 2 * 200) as u8] }
    })
}

fn run() -> Result {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.len() > 3 || paths.iter().any(|path| path.to_string_lossy().starts_with('-')) {
        return Err("usage: image [INPUT.png [EDGES.png [BLURRED.png]]]".into());
    }
    let picture = paths.first().map_or_else(|| Ok(test_pattern()), |path| Picture::read(path))?;
    let Picture { width, height, .. } = picture;

    let device = Device::auto()?;
    let input = device.upload(&picture.pixels)?;
    let mut blurred = device.zeros::<Pixel>(input.len())?;
    let mut edges = device.zeros::<Pixel>(input.len())?;
    let shape = Launch::threads((width, height));
    blur::launch(&device, shape, &input, &mut blurred, width, height)?;
    find_edges::launch(&device, shape, &blurred, &mut edges, width, height)?;
    let blurred = Picture { width, height, pixels: blurred.to_vec()? };
    let edges = Picture { width, height, pixels: edges.to_vec()? };

    // `#[device]` functions are ordinary Rust too, so the host can check every pixel.
    let host =
        Picture::from_fn(width, height, |x, y| blurred_at(&picture.pixels, width, height, x, y));
    expect_same("blurred pixels", &blurred.pixels, &host.pixels)?;
    let host = Picture::from_fn(width, height, |x, y| edge_at(&host.pixels, width, height, x, y));
    expect_same("edges", &edges.pixels, &host.pixels)?;
    println!("{width} x {height} pixels, as on the host; checksum {:016x}", edges.checksum());

    for (path, output) in paths.iter().skip(1).zip([edges, blurred]) {
        output.write(path)?;
        println!("wrote {}", path.display());
    }
    Ok(())
}

fn main() -> ExitCode {
    exit_code(run())
}
