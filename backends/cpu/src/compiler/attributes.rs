//! Gives attributes and pragmas AMD's meaning, where the host's compiler has another or none.

use std::ops::Range;

use super::tokens::Source;

const NEEDS_CLANG: &str = "install clang++ 17 or later, or name it in CXX";

/// They change no result on AMD. Here they have another meaning, or would let the optimiser move a
/// wavefront function.
const DROPPED: &str = "amdgpu_max_num_work_groups amdgpu_num_sgpr amdgpu_num_vgpr amdgpu_waves_per_eu \
    const grid_constant leaf optimize pure scalar_storage_order target";
/// g++ does not know them, and no result depends on them.
const HINTS: &str = "address_space align_value annotate assume convergent lifetimebound \
    loader_uninitialized maybe_undef minsize nodebug noduplicate noescape nomerge opencl_unroll_hint \
    optnone overloadable uninitialized";
/// clang++ knows them for a GPU alone.
const GPU_ONLY: [&str; 3] = ["amdgpu_", "device_builtin", "opencl_"];
/// g++ reads them as clang++ does.
const PORTABLE: &str = "abi_tag alias aligned alloc_align alloc_size always_inline artificial \
    assume_aligned carries_dependency cleanup cold constructor deprecated destructor error \
    fallthrough flatten format format_arg gnu_inline hot ifunc init_priority likely malloc \
    may_alias maybe_unused mode no_instrument_function no_sanitize no_sanitize_address \
    no_unique_address noclone nodiscard noinline noipa nonnull noreturn nothrow packed retain \
    returns_nonnull section unavailable unlikely unused used vector_size visibility \
    warn_unused_result warning weak weakref";

/// They decide what a source means, and g++ lacks them.
const CLANG_ONLY: &str = "enable_if ext_vector_type";
/// A pointer into one of these address spaces has 32 bits on AMD.
const NARROW_SPACES: [&str; 4] = ["2", "3", "5", "6"];
/// With these a source can tell the size of a pointer.
const TELL_SIZES: &str =
    "__alignof __alignof__ __builtin_bit_cast alignof class sizeof struct union";

/// AMD's compiler ignores them or takes them as hints, such as a count that suits a GPU.
const DROPPED_PRAGMAS: [&str; 7] = [
    "GCC optimize",
    "GCC target",
    "clang force_cuda_host_device",
    "clang loop",
    "nounroll",
    "scalar_storage_order",
    "unroll",
];
/// Those of clang++ that g++ may ignore. `fp` changes only how results are rounded.
const HARMLESS_PRAGMAS: [&str; 5] = [
    "deprecated",
    "diagnostic",
    "fp",
    "optimize",
    "system_header",
];

/// Macros with which a source takes the same path under g++ as under AMD's clang++. What g++ lacks on
/// that path is then an error. `__has_cpp_attribute` knows GNU's attributes too.
pub(super) fn macros_of_clang() -> String {
    let known = [HINTS, CLANG_ONLY, "amdgpu_flat_work_group_size", DROPPED];
    let known = known.iter().flat_map(|names| names.split(' '));
    let has = |name| format!("#define __HIPCPU_HAS_{name} 1\n#define __HIPCPU_HAS___{name}__ 1\n");
    known.map(has).collect::<String>() + include_str!("../../prelude/as_clang.h")
}

pub(super) fn rewrite(source: &mut Source<'_>, is_clang: bool) -> Result<(), String> {
    for index in source
        .indices()
        .filter(|&index| !source.is_builtin(index))
        .collect::<Vec<_>>()
    {
        let opening = match [0, 1, 2].map(|ahead| source.word(index + ahead)) {
            ["__attribute__" | "__attribute", "(", "("] => index + 2,
            ["[", "[", _] => index + 1,
            _ => continue,
        };
        let (mut start, end) = (opening + 1, source.partner(opening));
        while start < end {
            let next = source.seek(start, &[",", ")", "]"]).min(end);
            if start < next {
                attribute(source, index, start..next, is_clang)?;
            }
            start = next + 1;
        }
    }
    for (location, pragma) in source.pragmas() {
        let mut words = pragma.split_whitespace();
        if let (false, Some("clang"), Some(kind)) = (is_clang, words.next(), words.next())
            && !HARMLESS_PRAGMAS.contains(&kind)
            && !DROPPED_PRAGMAS
                .iter()
                .any(|start| pragma.starts_with(start))
        {
            let location = source.location_of_byte(location);
            return Err(format!(
                "{location}: error: g++ would ignore #pragma clang {kind}; {NEEDS_CLANG}"
            ));
        }
    }
    source.drop_pragmas(&DROPPED_PRAGMAS);
    Ok(())
}

/// A number that only the compiler can work out may be any.
fn is_wide_space(source: &Source<'_>, attribute: usize) -> bool {
    let number = source.word(attribute + 2);
    source.word(attribute + 3) == ")"
        && number.parse::<u32>().is_ok()
        && !NARROW_SPACES.contains(&number)
}

fn tells_sizes(source: &Source<'_>) -> bool {
    let mut users = source.indices().filter(|&index| !source.is_builtin(index));
    users.any(|index| TELL_SIZES.split(' ').any(|word| word == source.word(index)))
}

/// `tokens` are one attribute of the list that starts at `list`.
fn attribute(
    source: &mut Source<'_>,
    list: usize,
    tokens: Range<usize>,
    is_clang: bool,
) -> Result<(), String> {
    let at = tokens.start + 2 * usize::from(source.word(tokens.start + 1) == "::");
    let name = source.word(at).trim_matches('_');
    let is_among = |names: &str| names.split(' ').any(|known| known == name);
    let refuse = |problem| Err(format!("{}: error: {problem}", source.location(at)));
    match name {
        "shared" => source.insert_before(source.start_of_declaration(list), "__shared__"),
        "global" | "device" | "host" => source.insert_before(list, &format!("__{name}__")),
        "constant" | "managed" => source.insert_before(list, "__device__"),
        "launch_bounds" => {
            let bounds = source.spell(at + 1..tokens.end);
            source.insert_before(list, &format!("__launch_bounds__{bounds}"));
        }
        "amdgpu_flat_work_group_size" => {
            let most = source.spell(source.seek(at + 2, &[",", ")"]) + 1..tokens.end);
            source.insert_before(list, &format!("__launch_bounds__({most}"));
        }
        // Its optimiser may run one itself, and leave nothing for load_time.rs to find.
        "constructor" if is_clang => {
            return refuse("a global constructor or destructor would run without a launch".into());
        }
        "address_space" if !is_wide_space(source, at) && tells_sizes(source) => {
            return refuse(
                "a pointer into this address space has 4 bytes on AMD and 8 on the CPU device, and \
                 the source has sizeof or a class; use a plain pointer where __HIP_CPU_DEVICE__ is defined"
                    .into(),
            );
        }
        _ if is_among(DROPPED) || !is_clang && is_among(HINTS) => {}
        _ if !is_among(HINTS) && GPU_ONLY.iter().any(|start| name.starts_with(start)) => {
            return refuse(format!(
                "the CPU device does not have the attribute {name}; leave it out where \
                 __HIP_CPU_DEVICE__ is defined"
            ));
        }
        _ if is_clang || is_among(PORTABLE) => return Ok(()),
        _ => {
            return refuse(format!(
                "on the CPU device, the attribute {name} needs clang++: {NEEDS_CLANG}"
            ));
        }
    }
    tokens.for_each(|index| source.replace(index, ""));
    Ok(())
}
