//! Files as other tools write them: several bundles, host libraries and the newer triple.

use amdgpu_abi::{Bundle, CodeObject};

const LIBRARY: &[u8] = include_bytes!("fixtures/two_bundles_in_a_library.so");
const TWO_COMPRESSED: &[u8] = include_bytes!("fixtures/two_compressed_bundles.fatbin");
const PLAIN: &[u8] = include_bytes!("fixtures/plain.hipfb");
const COMPRESSED: &[u8] = include_bytes!("fixtures/compressed.hipfb");

/// Each kernel's name, after the number of its bundle.
fn kernels(bytes: &[u8]) -> Vec<String> {
    let bundle = Bundle::parse(bytes).unwrap();
    let mut names = Vec::new();
    for entry in bundle.entries().iter().filter(|it| it.target().is_some()) {
        let code = CodeObject::parse(entry.bytes()).unwrap();
        let named = |kernel: &amdgpu_abi::Kernel| format!("{} {}", entry.unit(), kernel.name());
        names.extend(code.kernels().iter().map(named));
    }
    // A kernel comes once for each target.
    names.dedup();
    names
}

#[test]
fn the_triple_may_name_amdgpu() {
    let code = CodeObject::parse(include_bytes!("fixtures/new_triple.hsaco")).unwrap();
    assert_eq!(code.target().to_string(), "gfx942");
    assert_eq!(code.kernels()[0].name(), "bump");
}

#[test]
fn the_target_comes_from_the_elf_header() {
    let target = |file: &[u8], flags: u32| {
        let mut bytes = file.to_vec();
        bytes[48..52].copy_from_slice(&flags.to_le_bytes());
        CodeObject::parse(&bytes).map(|code| code.target().to_string())
    };
    let assembled = include_bytes!("fixtures/no_target.co");
    let code = CodeObject::parse(assembled).unwrap();
    assert_eq!(code.target().to_string(), "gfx942");
    assert_eq!(code.kernels()[0].name(), "answer");
    // As llvm-readobj names them.
    for (flags, name) in [
        (0x20, "gfx600"),
        (0xe3f, "gfx90a:sramecc+:xnack-"),
        (0xb4f, "gfx950:sramecc-:xnack+"),
        (0x41, "gfx1100"),
        (0x100_055f, "gfx9-4-generic"),
    ] {
        assert_eq!(target(assembled, flags).unwrap(), name);
    }
    // The metadata counts only for a processor that is not known.
    let compiled = include_bytes!("fixtures/v4.co");
    assert_eq!(target(compiled, 0x54c).unwrap(), "gfx942");
    for unknown in [0, 0x27, 0xff] {
        assert_eq!(target(compiled, unknown).unwrap(), "gfx90a:xnack-");
        let error = target(assembled, unknown).unwrap_err().to_string();
        assert!(error.contains("unknown number"), "{error}");
    }
}

#[test]
fn every_bundle_is_read() {
    assert!(Bundle::is_host_file(LIBRARY) && !Bundle::is_host_file(TWO_COMPRESSED));
    for file in [LIBRARY, TWO_COMPRESSED] {
        assert_eq!(kernels(file), ["0 from_a", "1 from_b"]);
    }
}

#[test]
fn bundles_of_any_kind_follow_each_other_with_any_padding() {
    // The first version of the header has no length. The stream's own end has to do.
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(PLAIN, 6);
    let size = (PLAIN.len() as u32).to_le_bytes();
    let digest = md5::compute(PLAIN);
    let oldest = [b"CCOB\x01\0\0\0", &size[..], &digest[..8], &stream].concat();
    let kinds = [PLAIN, COMPRESSED, &oldest];
    for (first, second) in kinds.iter().flat_map(|a| kinds.map(|b| (*a, b))) {
        for padding in [0, 1, 4096] {
            let joined = [first, &vec![0; padding], second, b"\n"].concat();
            let found = kernels(&joined);
            assert_eq!(found.len(), kernels(first).len() + kernels(second).len());
            assert!(found.last().unwrap().starts_with("1 "));
        }
    }
}

#[test]
fn a_damaged_later_bundle_is_not_dropped() {
    for second in [PLAIN, COMPRESSED] {
        let mut unsigned = second.to_vec();
        unsigned[1] ^= 1;
        for damaged in [&second[..2], &second[..second.len() / 2], &unsigned] {
            let error = Bundle::parse(&[PLAIN, damaged].concat()).unwrap_err();
            assert!(error.to_string().contains("in bundle 2"), "{error}");
        }
    }
}

#[test]
fn a_library_that_is_cut_short_or_has_no_kernels_says_so() {
    let error = |bytes: &[u8]| Bundle::parse(bytes).unwrap_err().to_string();
    assert!(error(&LIBRARY[..LIBRARY.len() / 2]).contains("cut short"));
    let mut renamed = LIBRARY.to_vec();
    for at in memchr::memmem::find_iter(LIBRARY, b".hip_fatbin") {
        renamed[at + 1] = b'z';
    }
    assert!(error(&renamed).contains("no .hip_fatbin section"));
    let mut unlinked = LIBRARY.to_vec();
    for at in memchr::memmem::find_iter(LIBRARY, b".hip_fatbin") {
        unlinked[at..at + 16].copy_from_slice(b".llvm.offloading");
    }
    assert!(error(&unlinked).contains("-fgpu-rdc"));
}

#[test]
fn spirv_and_bitcode_are_named() {
    let spirv = b"\x03\x02\x23\x07....";
    let bytes = Bundle::write(&[("hip-spirv64-amd-amdhsa--amdgcnspirv", spirv)]);
    let bundle = Bundle::parse(&bytes).unwrap();
    assert!(bundle.entries()[0].is_spirv() && bundle.entries()[0].target().is_none());
    let error = |bytes: &[u8]| CodeObject::parse(bytes).unwrap_err().to_string();
    assert!(error(spirv).contains("SPIR-V") && error(b"BC\xc0\xde").contains("bitcode"));
}
