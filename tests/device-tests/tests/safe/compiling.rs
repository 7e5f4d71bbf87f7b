use std::fs;

use hip_safe::rtc::{Cache, Compiler, link};
use hip_safe::{Code, ErrorKind, Launch, Out, Stream};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::support::assert_fails;

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        headers_paths_and_defines_reach_the_kernel,
        a_file_saved_on_windows_compiles_the_same,
        a_latin_1_comment_compiles,
        name_expressions_find_templates,
        a_failure_has_the_full_log,
        a_success_has_the_warnings,
        bad_input_is_named,
        loading_never_runs_a_constructor,
    ];
    let linking = tests![objects_link, an_unresolved_function_fails_the_link];
    all.extend(linking.into_iter().map(|test| {
        test.ignore_if(|_| {
            (!hip_safe::hiprtc_sys::is_available("hiprtcLinkCreate"))
                .then(|| "this hiprtc cannot link".to_owned())
        })
    }));
    all
}

pub const STORE_VALUE: &str = "extern \"C\" __global__ void store(int* out) { *out = VALUE; }\n";

/// Runs a kernel that stores one number.
pub fn stored(stream: &Stream, code: &Code, kernel: &str) -> hip_safe::Result<i32> {
    let kernel = stream.device().load(code)?.kernel::<(Out<i32>,)>(kernel)?;
    let mut out = stream.zeros(1)?;
    // SAFETY: one thread writes one element.
    unsafe { kernel.launch(stream, Launch::new(1, 1), (&mut out,)) }?;
    Ok(out.to_vec()?[0])
}

fn headers_paths_and_defines_reach_the_kernel(stream: &Stream) -> TestResult {
    let folder = tempfile::Builder::new().prefix("with space").tempdir()?;
    fs::write(
        folder.path().join("disk.h"),
        "\u{feff}#define ON_DISK \\\r\n 20\r\n",
    )?;
    let code = Compiler::new(format!(
        "#include \"memory.h\"\n#include \"empty.h\"\n#include <disk.h>\n{STORE_VALUE}"
    ))
    .header("empty.h", "")
    .header("memory.h", "#define IN_MEMORY 0")
    .header("memory.h", "\u{feff}#define IN_MEMORY 100\r\n")
    .include_path(folder.path())
    .define("VALUE", "IN_MEMORY + ON_DISK + 3")
    .cache(Cache::off())
    .compile()?;
    assert_eq!(stored(stream, &code, "store")?, 123);
    Ok(())
}

fn a_file_saved_on_windows_compiles_the_same(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    let (path, cache) = (folder.path().join("store.hip"), Cache::at(folder.path()));
    let source = format!("#include \"beside.h\"\n#define VALUE \\\n BESIDE\n{STORE_VALUE}");
    fs::write(folder.path().join("beside.h"), "#define BESIDE 4")?;
    fs::write(&path, format!("\u{feff}{}", source.replace('\n', "\r\n")))?;
    assert_eq!(
        stored(
            stream,
            &Compiler::from_file(&path)?.cache(cache.clone()).compile()?,
            "store"
        )?,
        4
    );
    fs::write(&path, source)?;
    assert!(
        Compiler::from_file(&path)?
            .cache(cache)
            .compile()?
            .is_from_cache()
    );
    Ok(())
}

fn a_latin_1_comment_compiles(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("store.hip");
    fs::write(&path, [b"// Andr\xe9\n", STORE_VALUE.as_bytes()].concat())?;
    let code = Compiler::from_file(&path)?.define("VALUE", 5).compile()?;
    assert_eq!(stored(stream, &code, "store")?, 5);
    Ok(())
}

fn name_expressions_find_templates(stream: &Stream) -> TestResult {
    let source =
        "namespace ns { template <class T, int N> __global__ void store(T* out) { *out = N; } }";
    let code = Compiler::new(source)
        .name_expression("ns::store<int, 1>")
        .name_expression("ns::store<int, 2>")
        .name_expression("&ns::store<int, 1>")
        .target("native")
        .compile()?;
    assert_eq!(stored(stream, &code, "&ns::store<int, 1>")?, 1);
    assert_eq!(stored(stream, &code, "ns::store<int, 1>")?, 1);
    assert_eq!(
        stored(
            stream,
            &code,
            code.lowered_name("ns::store<int, 2>").unwrap()
        )?,
        2
    );
    assert_fails(
        stored(stream, &code, "store"),
        ErrorKind::NotFound,
        "ns::store<int, 2>",
    );
    Ok(())
}

fn a_failure_has_the_full_log(_: &Stream) -> TestResult {
    let source =
        "__global__ void broken(int* out) {\n*out = first_unknown;\n*out = second_unknown;\n}";
    let error = assert_fails(
        Compiler::new(source).name("broken.hip").compile(),
        ErrorKind::Compile,
        "first_unknown",
    );
    let log = error.log().unwrap();
    assert!(log.contains("second_unknown"), "{log}");
    assert!(
        log.contains("broken.hip:3") || log.contains("broken.hip(3)"),
        "{log}"
    );
    Ok(())
}

fn a_success_has_the_warnings(_: &Stream) -> TestResult {
    let code = Compiler::new(format!("#warning mind the gap\n{STORE_VALUE}"))
        .define("VALUE", 1)
        .compile()?;
    assert!(code.log().contains("mind the gap"), "{}", code.log());
    Ok(())
}

fn bad_input_is_named(_: &Stream) -> TestResult {
    let compiler = || Compiler::new(STORE_VALUE).define("VALUE", 1);
    assert_fails(
        Compiler::new("ab\0").compile(),
        ErrorKind::InvalidInput,
        "source has a NUL byte at offset 2",
    );
    assert_fails(
        compiler().option("-D\0").compile(),
        ErrorKind::InvalidInput,
        "an option has a NUL",
    );
    assert_fails(
        compiler().target("").compile(),
        ErrorKind::InvalidInput,
        "target \"\"",
    );
    assert_fails(
        compiler().target("radeon").compile(),
        ErrorKind::InvalidInput,
        "radeon",
    );
    assert_fails(
        compiler().option("--no-such-option").compile(),
        ErrorKind::Compile,
        "no-such-option",
    );
    assert_fails(
        Compiler::from_file("no/such.hip"),
        ErrorKind::Io,
        "no/such.hip",
    );
    Ok(())
}

fn loading_never_runs_a_constructor(stream: &Stream) -> TestResult {
    let constructor =
        "__device__ int ran;\n__device__ __attribute__((constructor)) void early() { ran = 1; }";
    match Compiler::new(format!("{constructor}\n{STORE_VALUE}"))
        .define("VALUE", "ran")
        .compile()
    {
        Ok(code) => assert_eq!(stored(stream, &code, "store")?, 0),
        Err(error) => assert!(error.to_string().contains("constructor"), "{error}"),
    }
    Ok(())
}

fn caller() -> Compiler {
    Compiler::new(format!("__device__ int twice(int);\n{STORE_VALUE}")).define("VALUE", "twice(21)")
}

fn objects_link(stream: &Stream) -> TestResult {
    let library =
        Compiler::new("__device__ int twice(int x) { return 2 * x; }").compile_object()?;
    let code = link(stream.device(), [&caller().compile_object()?, &library])?;
    assert_eq!(stored(stream, &code, "store")?, 42);
    Ok(())
}

fn an_unresolved_function_fails_the_link(stream: &Stream) -> TestResult {
    assert_fails(
        link(stream.device(), [&caller().compile_object()?]),
        ErrorKind::Compile,
        "linking for",
    );
    assert_fails(
        link(stream.device(), []),
        ErrorKind::InvalidInput,
        "no objects",
    );
    Ok(())
}
