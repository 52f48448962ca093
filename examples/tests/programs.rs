//! Runs the example programs as a user does. Each checks its own results, and on the simulator
//! the sanitizers watch it.

use std::env;
use std::path::Path;
use std::process::Command;

use ruda_examples::Picture;

/// What the program printed: `Ok` with its output, or `Err` with its errors.
fn run(name: &str, arguments: &[&str], folder: &Path) -> Result<String, String> {
    let program =
        env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(name);
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output = output.expect("`cargo test` builds the examples, but not with `--test`");
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn each_passes_its_own_check_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["first", "image", "path_tracer", "normalise", "scan", "hash_table", "monte_carlo"]
    {
        run(name, &[], folder.path()).unwrap_or_else(|errors| panic!("{name}: {errors}"));
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_least_sizes_work() {
    for name in ["normalise", "scan", "hash_table", "monte_carlo"] {
        run(name, &["1"], Path::new(".")).unwrap_or_else(|errors| panic!("{name}: {errors}"));
    }
}

#[test]
fn a_traced_picture_goes_through_the_filters() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    run("path_tracer", &["små kulor.png", "38", "2"], folder).unwrap();
    run("image", &["små kulor.png", "edges.png", "blurred.png"], folder).unwrap();
    let [edges, blurred] =
        ["edges.png", "blurred.png"].map(|name| Picture::read(&folder.join(name)).unwrap());
    assert_eq!((edges.width, edges.height, blurred.width, blurred.height), (38, 19, 38, 19));
    assert!(edges.pixels[0][0] < 20, "the sky is smooth");
    assert!(edges.pixels.iter().any(|pixel| pixel[0] > 100), "the spheres have outlines");
    assert!(blurred.pixels[0][2] > blurred.pixels[0][0], "the sky is blue");
}

#[test]
fn bad_arguments_get_a_message() {
    let cases: [(&str, &[&str], &str); 6] = [
        ("image", &["missing.png"], "cannot read missing.png: "),
        ("image", &["--help"], "usage: image"),
        ("path_tracer", &["no/such/folder.png"], "cannot write no/such/folder.png: "),
        ("path_tracer", &["out.png", "wide"], "usage: path_tracer"),
        ("scan", &["0"], "the number of items, from 1 to"),
        ("hash_table", &["1", "2"], "expected one argument"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, arguments, expected) in cases {
        let errors = run(name, arguments, folder.path()).unwrap_err();
        assert!(errors.contains(expected), "{name} {arguments:?}: {errors}");
    }
}
