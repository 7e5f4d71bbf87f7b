use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use hip_safe::ErrorKind;
use hip_safe::rtc::{Cache, Compiler};
use hiptensor_test_util::harness::TestResult;

use crate::child::Project;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    a_daemon_compiles,
    a_typo_is_compiled_once,
    a_profiler_stays_out,
    the_cache_follows_the_umask,
    a_pipe_is_no_header,
    a_missing_tmpdir_is_named,
    the_deadline_is_kept,
    a_killed_program_leaves_nothing,
];

const KERNEL: &str = "extern \"C\" __global__ void from_first() {}";

/// NVRTC runs in this process, and needs no folder.
fn has_own_process(target: &str) -> bool {
    !target.starts_with("sm_")
}

/// It keeps a preprocessor busy for years.
const ENDLESS: &str =
    "#if __INCLUDE_LEVEL__ < 60\n#include \"endless.h\"\n#include \"endless.h\"\n#endif\n";

fn a_daemon_compiles(target: &str) -> TestResult {
    let project = Project::new(target, KERNEL);
    let outcome = project.outcome(project.child().env("CHILD_IS_A_DAEMON", "1"));
    assert_eq!(outcome, "from_first");
    Ok(())
}

fn a_typo_is_compiled_once(target: &str) -> TestResult {
    let source = "#include <hip/hip_fp16.h>\n#include <stdint.h>\n__global__ void k(__half* x, uint32_t n) {\n\
        #if defined(__HIP_PLATFORM_AMD__) || defined(__CUDACC_RTC__)\n*x = min(n, 3u)\n#endif\n}";
    let project = Project::new(target, source);
    let trace = fs::File::create(project.path("trace"))?;
    let outcome = project.outcome(project.child().env("HIP_TRACE", "1").stderr(trace));
    assert_eq!(outcome.matches("error:").count(), 1, "{outcome}");
    let trace = fs::read_to_string(project.path("trace"))?;
    assert_eq!(trace.matches("hiprtcCompileProgram(").count(), 1, "{trace}");
    Ok(())
}

fn a_profiler_stays_out(target: &str) -> TestResult {
    let project = Project::new(target, KERNEL);
    // The loader complains in each process that is to preload it.
    let preloaded = format!(
        "{} librocprofiler-absent.so",
        env::var("LD_PRELOAD").unwrap_or_default()
    );
    project.write("k.hip", "#error this shows the log");
    let outcome = project.outcome(
        project
            .child()
            .env("LD_PRELOAD", preloaded)
            .stderr(Stdio::null()),
    );
    assert!(
        outcome.contains("shows the log") && !outcome.contains("rocprofiler"),
        "{outcome}"
    );
    Ok(())
}

fn the_cache_follows_the_umask(target: &str) -> TestResult {
    let project = Project::new(target, KERNEL);
    assert_eq!(project.outcome(&mut project.child()), "from_first");
    let entry = fs::read_dir(project.path("cache"))?.next().unwrap()?;
    assert_eq!(
        entry.metadata()?.permissions(),
        fs::metadata(project.path("k.hip"))?.permissions()
    );
    Ok(())
}

fn a_pipe_is_no_header(target: &str) -> TestResult {
    let project = Project::new(target, "#include <pipe.h>");
    assert!(
        Command::new("mkfifo")
            .arg(project.path("pipe.h"))
            .status()?
            .success()
    );
    let options = format!("-I{}", project.path("").display());
    let outcome = project.outcome(project.child().env("CHILD_OPTIONS", options));
    assert!(outcome.contains("pipe.h is a pipe"), "{outcome}");
    Ok(())
}

fn a_missing_tmpdir_is_named(target: &str) -> TestResult {
    let project = Project::new(target, KERNEL);
    let outcome = project.outcome(project.child().env("TMPDIR", "/no/such/folder"));
    let expected = match has_own_process(target) {
        true => "/no/such/folder (see TMPDIR): No such file",
        false => "from_first",
    };
    assert!(outcome.contains(expected), "{outcome}");
    Ok(())
}

fn the_deadline_is_kept(target: &str) -> TestResult {
    let compiler = Compiler::new(KERNEL).target(target).cache(Cache::off());
    let error = compiler.deadline(Duration::from_millis(1)).compile();
    assert_eq!(error.unwrap_err().kind(), ErrorKind::TimedOut);

    let project = Project::new(target, KERNEL);
    let outcome = project.outcome(project.child().env("HIP_COMPILE_DEADLINE", "soon"));
    assert!(
        outcome.contains("a positive number of seconds"),
        "{outcome}"
    );
    if has_own_process(target) {
        let outcome = project.outcome(endless_child(&project).env("HIP_COMPILE_DEADLINE", "1.5"));
        assert!(
            outcome.starts_with("TimedOut") && outcome.contains("1.5s"),
            "{outcome}"
        );
    }
    Ok(())
}

fn endless_child(project: &Project) -> Command {
    project.write("k.hip", "#include <endless.h>");
    project.write("endless.h", ENDLESS);
    let mut child = project.child();
    child.env("CHILD_OPTIONS", format!("-I{}", project.path("").display()));
    child.env("HIP_COMPILE_DEADLINE", "60");
    child
}

fn a_killed_program_leaves_nothing(target: &str) -> TestResult {
    if !has_own_process(target) {
        return a_daemon_compiles(target);
    }
    let wait_until = |holds: &dyn Fn() -> bool| {
        let mut turns = (0..12_000).map(|_| thread::sleep(Duration::from_millis(10)));
        assert!(turns.any(|()| holds()));
    };
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let project = Project::new(target, "");
        let tmp = project.path("tmp").display().to_string();
        let users = || {
            let processes = fs::read_dir("/proc").unwrap().flatten();
            let lines = processes.filter_map(|it| fs::read(it.path().join("cmdline")).ok());
            lines
                .filter(|line| String::from_utf8_lossy(line).contains(&tmp))
                .count()
        };
        let mut child = endless_child(&project).process_group(0).spawn()?;
        // The keeper and a compiler.
        wait_until(&|| users() >= 2);
        // SAFETY: the group is the child's, which has not been waited for.
        unsafe { libc::kill(-child.id().cast_signed(), signal) };
        assert_eq!(child.wait()?.signal(), Some(signal));
        wait_until(&|| users() == 0 && project.is_clean());
    }
    Ok(())
}
