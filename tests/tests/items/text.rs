//! Names, paths and line endings that are not plain ASCII.

use ruda::prelude::*;

use crate::run;

#[rustfmt::skip]
#[path = "odd földer/crlf and tabs.rs"]
mod odd;

#[test]
fn names_need_not_be_ascii() {
    #[device]
    const GRÖSSE: u32 = 2;
    #[device]
    fn 平方(数: u32) -> u32 {
        数 * 数
    }

    #[kernel]
    fn größe(länge: u32, out: &mut [u32]) {
        out[0] = 平方(länge) * GRÖSSE;
    }

    assert_eq!(run!(größe::launch, 3), [18]);
    assert!(größe::ptx(Variant::Checked).is_ascii());
}

#[test]
fn names_may_be_raw_or_words_of_ptx() {
    #[device]
    fn r#match(x: u32) -> u32 {
        x + 1
    }

    #[kernel]
    fn r#loop(out: &mut [u32]) {
        out[0] = r#match(1);
    }

    #[kernel]
    fn mov(out: &mut [u32]) {
        out[0] = r#match(2);
    }

    assert_eq!([run!(r#loop::launch), run!(mov::launch)], [[2], [3]]);
}

#[test]
fn a_report_quotes_a_file_with_crlf_tabs_and_spaces_in_its_path() {
    assert!(include_str!("odd földer/crlf and tabs.rs").contains("\r\n\t"));
    let device = Device::auto().unwrap();
    let mut out = device.zeros::<u32>(1).unwrap();
    odd::past_the_end::launch(&device, Launch::new(1, 1), &mut out).unwrap();
    let Err(ruda::Error::Fault(fault)) = device.synchronize() else { panic!("no fault") };

    let place = fault.location();
    assert!(place.file().ends_with("odd földer/crlf and tabs.rs"), "{}", place.file());
    assert_eq!((place.line(), place.column()), (5, 13));
    let report = fault.to_string();
    let mut lines = report.lines().skip_while(|line| !line.starts_with("5 |"));
    let (quoted, carets) = (lines.next().unwrap(), lines.next().unwrap());
    let column = |line: &str, text| line[..line.find(text).unwrap()].chars().count();
    assert_eq!(column(quoted, "out[é]"), column(carets, "^^^^^^ "), "{report}");
    assert!(!report.contains('\r'));
}
