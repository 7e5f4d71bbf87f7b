//! Ways in which another header comes to win, with no change to the source or the options.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use hiptensor_test_util::harness::TestResult;

use crate::child::Project;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    a_link_is_turned,
    a_continued_include_is_followed,
    the_working_folder_changes,
    two_names_of_one_folder_part,
    a_missing_folder_appears,
    the_compilers_wrapper_changes,
    a_define_asks_for_a_header,
    variables_that_name_folders_change,
    the_time_is_never_cached,
];

/// A source whose kernel is named by `first/name.h` or by `second/name.h`.
fn two_headers(target: &str) -> Project {
    let project = Project::new(
        target,
        "#include <name.h>\nextern \"C\" __global__ void NAME() {}",
    );
    project.write("first/name.h", "#define NAME from_first");
    project.write("second/name.h", "#define NAME from_second");
    project
}

fn with_options(project: &Project, options: &str) -> Command {
    let mut child = project.child();
    child
        .env("CHILD_OPTIONS", options)
        .current_dir(project.path(""));
    child
}

/// The first kernel is cached, until `change` makes the second one right.
fn notices(project: &Project, mut child: Command, change: impl FnOnce(&mut Command)) -> TestResult {
    assert_eq!(project.outcome(&mut child), "from_first");
    assert_eq!(project.outcome(&mut child), "from_first, cached");
    change(&mut child);
    assert_eq!(project.outcome(&mut child), "from_second");
    Ok(())
}

fn a_continued_include_is_followed(target: &str) -> TestResult {
    let project = two_headers(target);
    // NVRTC does not join such lines.
    let blank = if target.starts_with("sm_") { "" } else { " " };
    project.write(
        "k.hip",
        &format!("#include \\{blank}\n<name.h>\nextern \"C\" __global__ void NAME() {{}}"),
    );
    notices(&project, with_options(&project, "-Ifirst"), |_| {
        project.write("first/name.h", "#define NAME from_second");
    })
}

fn a_link_is_turned(target: &str) -> TestResult {
    let project = two_headers(target);
    symlink("first", project.path("link"))?;
    notices(
        &project,
        with_options(&project, "-Ilink\n-Ifirst\n-Isecond"),
        |_| {
            fs::remove_file(project.path("link")).unwrap();
            symlink("second", project.path("link")).unwrap();
        },
    )
}

fn the_working_folder_changes(target: &str) -> TestResult {
    let project = two_headers(target);
    let mut child = with_options(&project, "-I.\n-I../first\n-I../second");
    child.current_dir(project.path("first"));
    notices(&project, child, |child| {
        _ = child.current_dir(project.path("second"))
    })
}

fn two_names_of_one_folder_part(target: &str) -> TestResult {
    let project = two_headers(target);
    project.write("empty/other.h", "");
    symlink("empty", project.path("link"))?;
    let child = with_options(&project, "-Iempty\n-Ilink\n-Ifirst");
    notices(&project, child, |_| {
        fs::remove_file(project.path("link")).unwrap();
        symlink("second", project.path("link")).unwrap();
    })?;

    let mut child = with_options(&project, "-I../empty\n-I.\n-I../first");
    child.current_dir(project.path("empty"));
    notices(&project, child, |child| {
        _ = child.current_dir(project.path("second"))
    })
}

/// Only the CPU device's compiler is a program, so the others must take no notice.
fn the_compilers_wrapper_changes(target: &str) -> TestResult {
    let project = Project::new(target, "extern \"C\" __global__ void from_first() {}");
    let wrap = |option| project.write("wrapper", &format!("exec c++ {option} \"$@\""));
    let mut child = project.child();
    child
        .current_dir(project.path(""))
        .env("CXX", "sh ./wrapper");
    wrap("");
    assert_eq!(project.outcome(&mut child), "from_first");
    wrap("-Dfrom_first=from_second");
    let expected = if target == "cpu" {
        "from_second"
    } else {
        "from_first, cached"
    };
    assert_eq!(project.outcome(&mut child), expected);
    Ok(())
}

fn a_missing_folder_appears(target: &str) -> TestResult {
    let project = two_headers(target);
    notices(&project, with_options(&project, "-Ilater\n-Ifirst"), |_| {
        fs::rename(project.path("second"), project.path("later")).unwrap();
    })
}

fn a_define_asks_for_a_header(target: &str) -> TestResult {
    let source = "#if HAS\n#define from_first from_second\n#endif\nextern \"C\" __global__ void from_first() {}";
    let project = Project::new(target, source);
    let child = with_options(&project, "-I.\n-DHAS=__has_include(<maybe.h>)");
    notices(&project, child, |_| project.write("maybe.h", ""))
}

fn variables_that_name_folders_change(target: &str) -> TestResult {
    let project = two_headers(target);
    let mut child = with_options(&project, "");
    if target.starts_with("sm_") {
        let outcome = project.outcome(child.env("CPATH", "first"));
        assert!(
            outcome.starts_with("Compile"),
            "NVRTC has no such variable: {outcome}"
        );
        return Ok(());
    }
    child.env("CPATH", "first:second");
    notices(&project, child, |child| {
        _ = child.env("CPATH", "second:first")
    })?;

    let mut child = with_options(&project, "");
    child.envs(["CXXFLAGS", "HIPRTC_COMPILE_OPTIONS_APPEND"].map(|name| (name, "-Ifirst")));
    notices(&project, child, |_| {
        project.write("first/name.h", "#define NAME from_second")
    })
}

fn the_time_is_never_cached(target: &str) -> TestResult {
    let project = two_headers(target);
    project.write(
        "first/name.h",
        "#define NAME from_first\nstatic_assert(sizeof __TIME__, \"\");",
    );
    for _ in 0..2 {
        assert_eq!(
            project.outcome(&mut with_options(&project, "-Ifirst")),
            "from_first"
        );
    }
    Ok(())
}
