//! Reading and writing PNG files.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::path::Path;

use crate::Result;

/// Red, green and blue.
pub type Pixel = [u8; 3];

#[derive(Hash)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Row by row, from the top.
    pub pixels: Vec<Pixel>,
}

const MOST_PIXELS: usize = 1 << 28;

impl Picture {
    pub fn from_fn(width: usize, height: usize, pixel: impl Fn(usize, usize) -> Pixel) -> Picture {
        let pixels = (0..width * height).map(|i| pixel(i % width, i / width)).collect();
        Picture { width, height, pixels }
    }

    /// Reads a PNG of any colour type and depth. What is transparent shows a white background.
    pub fn read(path: &Path) -> Result<Picture> {
        Picture::decode(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()).into())
    }

    pub fn write(&self, path: &Path) -> Result {
        self.encode(path)
            .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
    }

    /// For comparing two runs of one build by eye.
    pub fn checksum(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }

    fn decode(path: &Path) -> Result<Picture> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let header = decoder.read_header_info()?;
        if header.width as usize * header.height as usize > MOST_PIXELS {
            return Err(format!("it has more than {MOST_PIXELS} pixels").into());
        }
        let mut reader = decoder.read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        let samples = bytes[..frame.buffer_size()].chunks_exact(frame.color_type.samples());
        let pixels = samples.map(over_white).collect();
        Ok(Picture { width: frame.width as usize, height: frame.height as usize, pixels })
    }

    fn encode(&self, path: &Path) -> Result {
        let mut bytes = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut bytes, self.width.try_into()?, self.height.try_into()?);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(fs::write(path, bytes)?)
    }
}

fn over_white(samples: &[u8]) -> Pixel {
    let (colour, alpha) = match *samples {
        [grey] => ([grey; 3], 255),
        [grey, alpha] => ([grey; 3], alpha),
        [red, green, blue] => ([red, green, blue], 255),
        [red, green, blue, alpha] => ([red, green, blue], alpha),
        _ => unreachable!("a PNG has one to four samples a pixel"),
    };
    colour.map(|level| 255 - (u32::from(255 - level) * u32::from(alpha) / 255) as u8)
}

#[cfg(test)]
mod tests {
    use png::{BitDepth, ColorType};

    use super::*;

    #[test]
    fn reads_every_colour_type_and_depth() {
        let (black, white, red) = ([0; 3], [255; 3], [255, 0, 0]);
        let cases: [(_, _, &[u8], _); 8] = [
            (ColorType::Grayscale, BitDepth::One, &[0b0100_0000], [black, white]),
            (ColorType::Grayscale, BitDepth::Four, &[0x3f], [[51; 3], white]),
            (ColorType::Grayscale, BitDepth::Sixteen, &[9, 1, 255, 255], [[9; 3], white]),
            (ColorType::GrayscaleAlpha, BitDepth::Eight, &[0, 255, 0, 0], [black, white]),
            (ColorType::Indexed, BitDepth::Two, &[0b0100_0000], [red, white]),
            (ColorType::Rgb, BitDepth::Eight, &[1, 2, 3, 255, 0, 0], [[1, 2, 3], red]),
            (
                ColorType::Rgb,
                BitDepth::Sixteen,
                &[255, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
                [red, black],
            ),
            (ColorType::Rgba, BitDepth::Eight, &[255, 0, 0, 255, 0, 0, 0, 51], [red, [204; 3]]),
        ];
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("två pixlar.png");
        for (colour, depth, data, expected) in cases {
            let mut encoder = png::Encoder::new(File::create(&path).unwrap(), 2, 1);
            encoder.set_color(colour);
            encoder.set_depth(depth);
            if colour == ColorType::Indexed {
                encoder.set_palette(&[0, 0, 0, 255, 0, 0][..]);
                encoder.set_trns(&[0][..]);
            }
            encoder.write_header().unwrap().write_image_data(data).unwrap();
            let picture = Picture::read(&path).unwrap();
            assert_eq!(picture.pixels, expected, "{colour:?}, {depth:?}");

            picture.write(&path).unwrap();
            assert_eq!(Picture::read(&path).unwrap().pixels, expected);
        }
    }

    #[test]
    fn names_a_file_that_is_not_a_png() {
        let error = Picture::read(Path::new("Cargo.toml")).err().unwrap();
        assert!(error.to_string().starts_with("cannot read Cargo.toml: "), "{error}");
    }
}
