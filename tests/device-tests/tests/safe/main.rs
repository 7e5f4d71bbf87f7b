//! hip-safe on whichever back end is chosen.

mod allocator;
mod cache;
mod compiling;
mod devices;
mod dynamic;
mod forks;
mod futures;
mod graph_updates;
mod graphs;
mod launches;
mod lifetimes;
mod memory;
mod model;
mod modules;
mod pinned;
mod raw;
mod saved;
mod sharing;
mod streams;
mod support;
mod types;
mod work;

fn main() -> std::process::ExitCode {
    allocator::install_if_asked();
    device_tests::run_modules([
        ("allocator", allocator::tests()),
        ("cache", cache::tests()),
        ("compiling", compiling::tests()),
        ("devices", devices::tests()),
        ("dynamic", dynamic::tests()),
        ("forks", forks::tests()),
        ("futures", futures::tests()),
        ("graph_updates", graph_updates::tests()),
        ("graphs", graphs::tests()),
        ("launches", launches::tests()),
        ("lifetimes", lifetimes::tests()),
        ("memory", memory::tests()),
        ("model", model::tests()),
        ("modules", modules::tests()),
        ("pinned", pinned::tests()),
        ("raw", raw::tests()),
        ("saved", saved::tests()),
        ("sharing", sharing::tests()),
        ("streams", streams::tests()),
        ("types", types::tests()),
        ("work", work::tests()),
    ])
}
