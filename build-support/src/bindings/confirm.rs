// Included by the tests of the bindings, and not a module of this crate.

const PRELUDE: &str = r#"
#include <cstddef>
#include <cstdio>
#include <cstring>

template <class T> long long lowest_bit(void (*set)(T&)) {
  T value{};
  set(value);
  unsigned long long bits = 0;
  std::memcpy(&bits, &value, sizeof value < 8 ? sizeof value : 8);
  return __builtin_ctzll(bits);
}
"#;

/// Where a bit field begins.
#[allow(dead_code)]
fn lowest_bit<T: Default>(set: fn(&mut T)) -> u32 {
    let mut value = T::default();
    set(&mut value);
    // SAFETY: bindgen spells out the padding of structs with bit fields, so every byte is initialised.
    let bytes =
        unsafe { std::slice::from_raw_parts((&raw const value).cast::<u8>(), size_of::<T>()) };
    bytes
        .iter()
        .take(8)
        .rev()
        .fold(0u64, |bits, &byte| bits << 8 | u64::from(byte))
        .trailing_zeros()
}

/// Has `compiler` build `program`, which prints the facts, and panics unless it agrees with them.
fn confirm(
    mut compiler: std::process::Command,
    program: &std::path::Path,
    headers: &[&str],
    facts: &[(&str, i64)],
) {
    let mut text = String::new();
    for header in headers {
        text += &format!("#include <{header}>\n");
    }
    text += PRELUDE;
    text += "int main() {\n  long long all[] = {\n";
    for (expression, _) in facts {
        text += &format!("    (long long)({expression}),\n");
    }
    text += "  };\n  for (auto value : all) std::printf(\"%lld\\n\", value);\n}\n";
    let source = program.with_extension("cpp");
    std::fs::write(&source, text).unwrap();

    let run = |command: &mut std::process::Command| {
        let name = command.get_program().to_owned();
        let output = (command.output()).unwrap_or_else(|error| panic!("{name:?}: {error}"));
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{name:?} failed:\n{log}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    compiler.args(["-std=c++17", "-fno-access-control", "-w", "-o"]);
    run(compiler.arg(program).arg(source));
    let output = run(&mut std::process::Command::new(program));

    assert_eq!(output.lines().count(), facts.len());
    let wrong: Vec<_> = (facts.iter().zip(output.lines()))
        .filter(|((_, rust), cpp)| rust.to_string() != *cpp)
        .map(|((expression, rust), cpp)| format!("{expression} is {cpp} in C++ and {rust} in Rust"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    println!("C++ confirmed {} facts of {headers:?}", facts.len());
}
