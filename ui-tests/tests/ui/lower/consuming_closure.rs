use ruda::prelude::*;

#[device]
struct Token(u32);

#[device]
fn spend(token: Token) -> u32 {
    token.0
}

#[kernel]
fn replaced_before_the_call(out: &mut [u32]) {
    let mut token = Token(1);
    let later = || {
        token.0 += 1;
        spend(token)
    };
    token = Token(5);
    out[0] = later() + spend(token);
}

fn main() {}
