//! The harness's verdicts, on a suite that this program runs as its own child.

use std::process::{Command, ExitCode};
use std::{env, fs};

use hiptensor_test_util::harness::{self, Test};

const CHILD: &str = "HARNESS_TEST_CHILD";

fn suite() -> Vec<Test> {
    vec![
        Test::without_device("passes", || Ok(())),
        Test::without_device("errs", || Err("wrong".into())),
        Test::without_device("panics", || panic!("wrong")),
        Test::without_device("crashes", || std::process::abort()),
        Test::without_device("lacks", || std::process::abort()).ignore_for(Some("needs a tool")),
    ]
}

/// Whether the suite passes with these known failures, and its words.
fn run_with(known: &str) -> (bool, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, known).unwrap();
    // Not `current_exe`, which is the dynamic loader if the test was started through one.
    let mut child = Command::new(env::args_os().next().unwrap());
    child
        .env(CHILD, "1")
        .env("HIP_TEST_KNOWN_FAILURES", file.path());
    let output = child.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (
        output.status.success(),
        Vec::from_iter(text.split_whitespace()).join(" "),
    )
}

const KNOWN: &str = "\u{feff}# a comment\r\n\r\nfails\terrs  a bad add\r\nfails panics a bad shift\nskip crashes a bad load\n";

fn known_failures_are_ignored_with_their_reasons() {
    let (passed, text) = run_with(KNOWN);
    assert!(
        passed && text.contains("1 passed; 0 failed; 4 ignored"),
        "{text}"
    );
    for reason in [
        "failure: a bad add",
        "failure: a bad shift",
        "failure: a bad load",
        "needs a tool",
    ] {
        assert!(text.contains(reason), "{text}");
    }
}

fn an_unexpected_pass_fails() {
    let (passed, text) = run_with(&format!("{KNOWN}fails passes an old fault"));
    assert!(!passed && text.contains("0 passed; 1 failed"), "{text}");
    assert!(
        text.contains("it passed, but is a known failure: an old fault"),
        "{text}"
    );
}

fn a_bad_line_is_named() {
    for line in ["fails errs", "fail errs a bad add"] {
        let (passed, text) = run_with(&format!("# first\n{line}"));
        assert!(!passed && text.contains("line 2 is not"), "{text}");
    }
}

fn main() -> ExitCode {
    if env::var_os(CHILD).is_some() {
        return harness::run(suite());
    }
    harness::run(harness::tests_without_device![
        known_failures_are_ignored_with_their_reasons,
        an_unexpected_pass_fails,
        a_bad_line_is_named
    ])
}
