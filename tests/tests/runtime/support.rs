use std::fmt::Debug;
use std::process::Command;
use std::sync::{Arc, Mutex};

use ruda::prelude::*;
use ruda::{Error, Fault};

pub fn device() -> Device {
    Device::auto().unwrap()
}

pub fn device_with(checks: Checks) -> Device {
    let device = device();
    device.set_checks(checks);
    device
}

pub fn gpu() -> Device {
    Device::cuda(0).unwrap()
}

#[track_caller]
pub fn fault<T: Debug>(result: ruda::Result<T>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, got {other:?}"),
    }
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Collects what the device's kernels print. Calling the result takes the lines so far.
pub fn printed(device: &Device) -> impl Fn() -> Vec<String> + use<> {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let sink = lines.clone();
    device.set_print_sink(move |line| sink.lock().unwrap().push(line.to_owned()));
    move || std::mem::take(&mut *lines.lock().unwrap())
}

/// Runs `body` in a new process with these variables, and returns its standard error.
///
/// The process reruns the calling test, so a test calls this once, or always with one `body`.
#[track_caller]
pub fn in_process(variables: &[(&str, &str)], body: impl FnOnce()) -> String {
    const CHILD: &str = "RUNTIME_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        body();
        std::process::exit(0);
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--include-ignored",
            "--nocapture",
        ])
        .env(CHILD, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{errors}");
    errors
}
