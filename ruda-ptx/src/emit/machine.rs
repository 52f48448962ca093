//! Operations that only some GPUs have, and inline PTX.

use ruda_ir::{Machine, Value};

use super::emitter::Emitter;

impl Emitter<'_, '_> {
    pub fn machine(&mut self, op: &Machine, args: &[Value], results: &[Value]) {
        self.failures.start_stretch();
        match op {
            Machine::Inline(template) => {
                let mut operands: Vec<_> = results.iter().map(|&it| self.define(it)).collect();
                operands.extend(args.iter().map(|&it| self.register(it)));
                let mut text = template.clone();
                for (position, operand) in operands.iter().enumerate() {
                    text = text.replace(&format!("{{{position}}}"), &operand.to_string());
                }
                self.locate();
                self.line(format_args!("\t{{\n\t{text}\n\t}}"));
            }
        }
    }
}
