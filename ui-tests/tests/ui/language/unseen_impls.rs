use ruda::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Vec2 {
    x: f32,
    y: f32,
}

impl Vec2 {
    fn length(self) -> f32 {
        self.x.hypot(self.y)
    }
}

#[kernel]
fn measures(v: Vec2, out: &mut [f32]) {
    out[0] = v.length();
}

fn main() {}
