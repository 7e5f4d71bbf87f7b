//! hip-safe on whichever back end is chosen.

mod cache;
mod compiling;
mod devices;
mod graphs;
mod launches;
mod lifetimes;
mod memory;
mod modules;
mod raw;
mod saved;
mod streams;
mod support;

use hiptensor_test_util::harness;

fn main() -> std::process::ExitCode {
    let modules = [
        ("cache", cache::tests()),
        ("compiling", compiling::tests()),
        ("devices", devices::tests()),
        ("graphs", graphs::tests()),
        ("launches", launches::tests()),
        ("lifetimes", lifetimes::tests()),
        ("memory", memory::tests()),
        ("modules", modules::tests()),
        ("raw", raw::tests()),
        ("saved", saved::tests()),
        ("streams", streams::tests()),
    ];
    let named = modules
        .into_iter()
        .flat_map(|(module, tests)| tests.into_iter().map(|test| test.in_module(module)));
    harness::run(named.collect())
}
