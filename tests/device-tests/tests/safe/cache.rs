use std::fs;

use hip_safe::Stream;
use hip_safe::rtc::{Cache, Compiler};
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::compiling::{STORE_VALUE, stored};

pub fn tests() -> Vec<Test> {
    tests![
        a_hit_has_the_code_and_the_log,
        every_input_is_part_of_the_key,
        a_corrupt_entry_is_rebuilt,
        an_unusable_folder_only_costs_time,
        writers_of_one_entry_do_not_collide,
    ]
}

fn compiler(folder: &std::path::Path) -> Compiler {
    Compiler::new(format!("#warning kept\n{STORE_VALUE}"))
        .define("VALUE", 1)
        .cache(Cache::at(folder))
}

fn a_hit_has_the_code_and_the_log(_: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    let [first, second] = [
        compiler(folder.path()).compile()?,
        compiler(folder.path()).compile()?,
    ];
    assert_eq!(
        (first.is_from_cache(), second.is_from_cache()),
        (false, true)
    );
    assert!(first.as_bytes() == second.as_bytes() && second.log().contains("kept"));
    Ok(())
}

fn every_input_is_part_of_the_key(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("outer.h"), "#include \"inner.h\"")?;
    let value_of = |source: i32, header: i32, define: i32, nested: i32| {
        fs::write(
            folder.path().join("inner.h"),
            format!("#define NESTED {nested}"),
        )
        .unwrap();
        let sum = format!("#define VALUE {source} + HEADER + DEFINE + NESTED");
        let code = Compiler::new(format!("#include \"header.h\"\n{sum}\n{STORE_VALUE}"))
            .header(
                "header.h",
                format!("#include <outer.h>\n#define HEADER {header}"),
            )
            .define("DEFINE", define)
            .include_path(folder.path())
            .cache(Cache::at(folder.path().join("cache")))
            .compile()?;
        hip_safe::Result::<_>::Ok((stored(stream, &code, "store")?, code.is_from_cache()))
    };
    assert_eq!(value_of(0, 0, 0, 0)?, (0, false));
    assert_eq!(value_of(1, 0, 0, 0)?, (1, false));
    assert_eq!(value_of(0, 2, 0, 0)?, (2, false));
    assert_eq!(value_of(0, 0, 3, 0)?, (3, false));
    assert_eq!(value_of(0, 0, 0, 4)?, (4, false));
    assert_eq!(value_of(0, 0, 0, 0)?, (0, true));
    Ok(())
}

fn a_corrupt_entry_is_rebuilt(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    compiler(folder.path()).compile()?;
    let entry = fs::read_dir(folder.path())?.next().unwrap()?.path();
    let bytes = fs::read(&entry)?;
    fs::write(&entry, &bytes[..bytes.len() / 2])?;

    let rebuilt = compiler(folder.path()).compile()?;
    assert_eq!(
        (stored(stream, &rebuilt, "store")?, rebuilt.is_from_cache()),
        (1, false)
    );
    assert!(compiler(folder.path()).compile()?.is_from_cache());
    Ok(())
}

fn an_unusable_folder_only_costs_time(stream: &Stream) -> TestResult {
    // A file in the way stops root too, which permissions would not.
    let file = tempfile::NamedTempFile::new()?;
    assert_eq!(
        stored(
            stream,
            &compiler(&file.path().join("cache")).compile()?,
            "store"
        )?,
        1
    );
    Ok(())
}

fn writers_of_one_entry_do_not_collide(stream: &Stream) -> TestResult {
    let folder = tempfile::tempdir()?;
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| compiler(folder.path()).compile().unwrap());
        }
    });
    assert_eq!(fs::read_dir(folder.path())?.count(), 1);
    let code = compiler(folder.path()).compile()?;
    assert_eq!(
        (stored(stream, &code, "store")?, code.is_from_cache()),
        (1, true)
    );
    Ok(())
}
