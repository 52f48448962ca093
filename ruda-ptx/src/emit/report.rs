//! Failing, printing and polling: the device's half of [`crate::abi`].

use std::mem::offset_of;

use ruda_ir::{Axis, Position, Report, Span, Value};

use super::emitter::Emitter;
use super::model::{Class, Operand, Reg, Target, Vector};
use super::signature::HEADER;
use crate::abi::{Header, Mailbox, Record, StreamState};
use crate::marks::POLL_COUNTER;

/// Turns between two polls.
const FUEL: i64 = 4096;

/// Further turns before a finite loop polls, so that a hang is blamed on a loop around it that
/// might never end, if there is one.
const FINITE_GRACE: i64 = 65536;

/// The failure paths, which follow the body so that they stay out of the hot code.
///
/// Each moves its values to a tail that writes the record and exits. Only the failures of one
/// stretch of code without waits share a tail: were a barrier between them, ptxas could hold a
/// failed thread at the tail for threads that wait for it at the barrier.
#[derive(Default)]
pub struct Failures {
    tails: Vec<Vec<Failure>>,
    stretch_start: usize,
}

struct Failure {
    target: Target,
    site: u32,
    span: Option<Span>,
    values: Vec<Value>,
}

/// A record's variable parts.
struct Contents {
    site: Operand,
    values: Vec<Reg>,
}

impl Failures {
    pub fn start_stretch(&mut self) {
        self.stretch_start = self.tails.len();
    }

    fn add(&mut self, failure: Failure) {
        let open = &mut self.tails[self.stretch_start..];
        match open.iter_mut().find(|tail| tail[0].values.len() == failure.values.len()) {
            Some(tail) => tail.push(failure),
            None => self.tails.push(vec![failure]),
        }
    }
}

impl Emitter<'_, '_> {
    pub fn check(&mut self, ok: Value, report: &Report) {
        let (ok, failure) = (self.register(ok), self.failure(report));
        ptx!(self, "@!{ok} bra {failure}");
    }

    /// Where to branch to make this report and end the thread.
    pub fn failure(&mut self, report: &Report) -> Target {
        let target = self.target();
        self.failures.add(Failure {
            target,
            site: self.tables.site(report.site),
            span: Some(self.kernel.sites[report.site.index()].span),
            values: report.values.clone(),
        });
        target
    }

    pub fn write_failures(&mut self) {
        for failures in std::mem::take(&mut self.failures.tails) {
            let contents = if let [only] = &failures[..] {
                self.enter_failure(only)
            } else {
                self.join_failures(&failures)
            };
            self.write_tail(&contents);
        }
    }

    fn enter_failure(&mut self, failure: &Failure) -> Contents {
        self.span = failure.span;
        self.bind(failure.target);
        self.contents(failure.site, &failure.values)
    }

    fn contents(&mut self, site: u32, values: &[Value]) -> Contents {
        Contents {
            site: Operand::Int(site.into()),
            values: values.iter().map(|&value| self.zero_extended_bits(value)).collect(),
        }
    }

    fn join_failures(&mut self, failures: &[Failure]) -> Contents {
        let (tail, site) = (self.target(), self.reg(Class::B32));
        let values: Vec<Reg> = failures[0].values.iter().map(|_| self.reg(Class::B64)).collect();
        for failure in failures {
            let own = self.enter_failure(failure);
            self.copy(site, own.site);
            for (&to, from) in values.iter().zip(own.values) {
                self.copy(to, from.into());
            }
            ptx!(self, "bra {tail}");
        }
        self.bind(tail);
        Contents { site: site.into(), values }
    }

    fn write_tail(&mut self, contents: &Contents) {
        let (state, launch) = (self.state(), self.header(offset_of!(Header, launch)));
        let [earlier, unused] = [Class::B64; 2].map(|class| self.reg(class));
        let [first, own, new] = [Class::Pred; 3].map(|class| self.reg(class));
        let at = |field: usize| format!("[{state}+{field}]");
        let failed_launch = at(offset_of!(StreamState, failed_launch));
        let failed_threads = at(offset_of!(StreamState, failed_threads));
        let later_launch = at(offset_of!(StreamState, later_launch));
        let later_launches = at(offset_of!(StreamState, later_launches));
        let same_launch = self.target();

        ptx!(self, "atom.global.cas.b64 {earlier}, {failed_launch}, 0, {launch}");
        ptx!(self, "setp.eq.u64 {first}, {earlier}, 0");
        ptx!(self, "setp.eq.u64 {own}, {earlier}, {launch}");
        ptx!(self, "or.pred {own}, {own}, {first}");
        ptx!(self, "@{own} bra {same_launch}");
        ptx!(self, "atom.global.exch.b64 {earlier}, {later_launch}, {launch}");
        ptx!(self, "setp.ne.u64 {new}, {earlier}, {launch}");
        ptx!(self, "@{new} atom.global.add.u64 {unused}, {later_launches}, 1");
        ptx!(self, "exit");

        self.bind(same_launch);
        ptx!(self, "atom.global.add.u64 {unused}, {failed_threads}, 1");
        ptx!(self, "@!{first} exit");
        let mailbox = self.state_field(state, offset_of!(StreamState, mailbox));
        self.write_record(mailbox, offset_of!(Mailbox, fault), contents);
        ptx!(self, "fence.acq_rel.sys");
        ptx!(self, "st.volatile.global.u32 [{mailbox}+{}], 1", offset_of!(Mailbox, published));
        ptx!(self, "exit");
    }

    pub fn print(&mut self, report: &Report) {
        self.prints = true;
        let (state, dropped) = (self.state(), self.target());
        let (slot, full) = (self.reg(Class::B64), self.reg(Class::Pred));
        let count = offset_of!(StreamState, print_count);
        ptx!(self, "atom.global.add.u64 {slot}, [{state}+{count}], 1");
        let capacity = self.state_field(state, offset_of!(StreamState, print_capacity));
        ptx!(self, "setp.ge.u64 {full}, {slot}, {capacity}");
        ptx!(self, "@{full} bra {dropped}");
        let record = self.state_field(state, offset_of!(StreamState, prints));
        ptx!(self, "mad.lo.u64 {record}, {slot}, {}, {record}", size_of::<Record>());
        let site = self.tables.site(report.site);
        let contents = self.contents(site, &report.values);
        self.write_record(record, 0, &contents);
        self.bind(dropped);
    }

    fn write_record(&mut self, base: Reg, start: usize, contents: &Contents) {
        let at = |field: usize| format!("[{base}+{}]", start + field);
        for (from, to) in [
            (offset_of!(Header, launch), offset_of!(Record, launch)),
            (offset_of!(Header, origin), offset_of!(Record, origin)),
        ] {
            let word = self.header(from);
            ptx!(self, "st.global.u64 {}, {word}", at(to));
        }
        ptx!(self, "st.global.u32 {}, {}", at(offset_of!(Record, site)), contents.site);

        // The record's four triples lie side by side, in this order.
        let mut shape = Vec::new();
        for position in
            [Position::ThreadIdx, Position::BlockIdx, Position::BlockDim, Position::GridDim]
        {
            for axis in [Axis::X, Axis::Y, Axis::Z] {
                shape.push(self.position(position, axis));
            }
        }
        for (index, pair) in shape.chunks(2).enumerate() {
            let field = at(offset_of!(Record, thread) + 8 * index);
            ptx!(self, "st.global.v2.u32 {field}, {}", Vector(pair));
        }
        for (index, value) in contents.values.iter().enumerate() {
            ptx!(self, "st.global.u64 {}, {value}", at(offset_of!(Record, values) + 8 * index));
        }
    }

    /// Now and then, ends the thread if another has failed, and in `Validate` fails if the host
    /// says stop. The volatile load also keeps ptxas from assuming that the loop ends.
    pub fn poll(&mut self, span: Span, finite: bool) {
        self.polls = true;
        let (resume, flag) = (self.target(), self.reg(Class::Pred));
        ptx!(self, "sub.s32 {POLL_COUNTER}, {POLL_COUNTER}, 1");
        ptx!(
            self,
            "setp.gt.s32 {flag}, {POLL_COUNTER}, {}",
            if finite { -FINITE_GRACE } else { 0 }
        );
        ptx!(self, "@{flag} bra {resume}");
        self.fill_fuel();
        let (state, failed) = (self.state(), self.reg(Class::B64));
        let field = offset_of!(StreamState, failed_launch);
        ptx!(self, "ld.volatile.global.u64 {failed}, [{state}+{field}]");
        ptx!(self, "setp.ne.u64 {flag}, {failed}, 0");
        ptx!(self, "@{flag} exit");
        if self.validating {
            let mailbox = self.state_field(state, offset_of!(StreamState, mailbox));
            let (stop, target) = (self.reg(Class::B32), self.target());
            ptx!(self, "ld.volatile.global.u32 {stop}, [{mailbox}+{}]", offset_of!(Mailbox, stop));
            ptx!(self, "setp.ne.u32 {flag}, {stop}, 0");
            ptx!(self, "@{flag} bra {target}");
            let (site, span) = (self.tables.loop_site(span), Some(span));
            self.failures.add(Failure { target, site, span, values: Vec::new() });
        }
        self.bind(resume);
    }

    pub fn fill_fuel(&mut self) {
        ptx!(self, "mov.b32 {POLL_COUNTER}, {FUEL}");
    }

    fn header(&mut self, field: usize) -> Reg {
        let word = self.reg(Class::B64);
        ptx!(self, "ld.param.u64 {word}, [{HEADER}+{field}]");
        word
    }

    fn state(&mut self) -> Reg {
        self.header(offset_of!(Header, state))
    }

    fn state_field(&mut self, state: Reg, field: usize) -> Reg {
        let word = self.reg(Class::B64);
        ptx!(self, "ld.global.u64 {word}, [{state}+{field}]");
        word
    }
}
