//! Following light through spheres.

use ruda::prelude::*;

#[device]
pub mod tracing {
    use crate::vector::space::Vec3;

    const MOST_BOUNCES: usize = 12;

    #[derive(Clone, Copy)]
    pub struct Scene {
        pub spheres: [Sphere; 5],
        pub width: usize,
        pub height: usize,
        pub samples: usize,
    }

    #[derive(Clone, Copy)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
        pub material: Material,
    }

    #[derive(Clone, Copy)]
    pub enum Material {
        Matte(Vec3),
        Metal { tint: Vec3, fuzz: f32 },
        Glass { index: f32 },
        Lamp(Vec3),
    }

    #[derive(Clone, Copy)]
    struct Ray {
        origin: Vec3,
        /// Of length 1.
        direction: Vec3,
    }

    /// SplitMix64.
    struct Random(u64);

    impl Random {
        /// From 0 up to 1.
        fn fraction(&mut self) -> f32 {
            self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            (mixed >> 40) as f32 / (1 << 24) as f32
        }

        fn direction(&mut self) -> Vec3 {
            loop {
                let corner = Vec3::new(self.fraction(), self.fraction(), self.fraction());
                let point = corner * 2.0 - Vec3::ONE;
                if (1e-4..=1.0).contains(&point.dot(point)) {
                    return point.unit();
                }
            }
        }
    }

    impl Sphere {
        fn distance(&self, ray: Ray) -> Option<f32> {
            let offset = self.centre - ray.origin;
            let along = offset.dot(ray.direction);
            let square = along * along - offset.dot(offset) + self.radius * self.radius;
            let half_chord = (square > 0.0).then(|| square.sqrt())?;
            [along - half_chord, along + half_chord].into_iter().find(|&distance| distance > 1e-3)
        }
    }

    /// Where a ray goes at a glass surface: through it, or by chance back.
    fn refract(direction: Vec3, outward: Vec3, index: f32, chance: f32) -> Vec3 {
        let entering = direction.dot(outward) < 0.0;
        let (normal, ratio) = if entering { (outward, index.recip()) } else { (-outward, index) };
        let cosine = -direction.dot(normal);
        let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
        let head_on = (1.0 - ratio) * (1.0 - ratio) / ((1.0 + ratio) * (1.0 + ratio));
        let grazing: f32 = [1.0 - cosine; 5].iter().product();
        if square < 0.0 || chance < head_on + (1.0 - head_on) * grazing {
            direction.reflect(normal)
        } else {
            direction * ratio + normal * (ratio * cosine - square.sqrt())
        }
    }

    impl Scene {
        pub fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
            let mut random = Random((y * self.width + x) as u64);
            let (width, height) = (self.width as f32, self.height as f32);
            let light = (0..self.samples).fold(Vec3::default(), |light, _| {
                let right = x as f32 + random.fraction() - 0.5 * width;
                let up = 0.5 * height - y as f32 - random.fraction();
                let direction = Vec3::new(right, up, -1.1 * height).unit();
                light + self.trace(Ray { origin: Vec3::default(), direction }, &mut random)
            });
            let Vec3 { x, y, z } = light * (self.samples as f32).recip();
            [x, y, z].map(|level| (255.0 * level.sqrt()).round() as u8)
        }

        fn nearest(&self, ray: Ray) -> Option<(f32, &Sphere)> {
            self.spheres
                .iter()
                .filter_map(|sphere| Some((sphere.distance(ray)?, sphere)))
                .min_by(|a, b| a.0.total_cmp(&b.0))
        }

        fn trace(&self, mut ray: Ray, random: &mut Random) -> Vec3 {
            let mut filter = Vec3::ONE;
            for _ in 0..MOST_BOUNCES {
                let Some((distance, sphere)) = self.nearest(ray) else {
                    let blue = 0.5 * (ray.direction.y + 1.0);
                    return filter * (Vec3::ONE * (1.0 - blue) + Vec3::new(0.3, 0.5, 0.9) * blue);
                };
                let origin = ray.origin + ray.direction * distance;
                let normal = (origin - sphere.centre).unit();
                let (tint, direction) = match sphere.material {
                    Material::Lamp(light) => return filter * light,
                    Material::Matte(tint) => (tint, normal + random.direction()),
                    Material::Metal { tint, fuzz } => {
                        (tint, ray.direction.reflect(normal) + random.direction() * fuzz)
                    }
                    Material::Glass { index } => {
                        (Vec3::ONE, refract(ray.direction, normal, index, random.fraction()))
                    }
                };
                filter = filter * tint;
                ray = Ray { origin, direction: direction.unit() };
            }
            Vec3::default()
        }
    }
}
