//! Damaged files give errors, without a panic and in bounded memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use amdgpu_abi::{Bundle, CodeObject, Envelope, Error, Kernel};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const V4: &[u8] = include_bytes!("fixtures/v4.co");
const PLAIN: &[u8] = include_bytes!("fixtures/plain.hipfb");
const COMPRESSED: &[u8] = include_bytes!("fixtures/compressed.hipfb");

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both calls go to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().saturating_add(layout.size()));
        // SAFETY: the contracts are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the contracts are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Reads a code object, or a bundle and all its code objects, in a few megabytes at most.
fn read(bytes: &[u8]) -> Result<Vec<CodeObject>, Error> {
    ALLOCATED.set(0);
    let result = if Bundle::is_bundle(bytes) {
        Bundle::parse(bytes).and_then(|bundle| {
            let entries = bundle
                .entries()
                .iter()
                .filter(|entry| entry.target().is_some());
            entries
                .map(|entry| CodeObject::parse(entry.bytes()))
                .collect()
        })
    } else {
        CodeObject::parse(bytes).map(|code| vec![code])
    };
    assert!(
        ALLOCATED.get() < 8 << 20,
        "{} bytes were allocated",
        ALLOCATED.get()
    );
    result
}

fn patched(file: &[u8], offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = file.to_vec();
    bytes
        .iter_mut()
        .skip(offset)
        .zip(patch)
        .for_each(|(byte, new)| *byte = *new);
    bytes
}

fn position(file: &[u8], text: &[u8]) -> usize {
    file.windows(text.len())
        .position(|window| window == text)
        .unwrap()
}

#[test]
fn every_truncation_is_an_error() {
    for file in [V4, PLAIN, COMPRESSED] {
        for length in 0..file.len() {
            assert!(read(&file[..length]).is_err(), "{length} of {}", file.len());
        }
    }
}

#[test]
fn errors_name_the_damage() {
    let section_table = u64::from_le_bytes(V4[40..48].try_into().unwrap()) as usize;
    let metadata = position(V4, b"amdhsa.kernels") - 2;
    let nested = [&b"\x81\xa1x"[..], &[0x91; 500]].concat();
    for (bytes, cause) in [
        (vec![], "it is empty"),
        (b"int main() {}".to_vec(), "not an ELF file"),
        (patched(V4, 18, &[62, 0]), "some other machine"),
        (patched(V4, 8, &[1]), "version 3"),
        (patched(V4, 32, &[0; 8]), "segment table is missing"),
        (
            patched(V4, 64 + 32, &[0xff; 8]),
            "segment 0 reaches past the end",
        ),
        (
            patched(V4, section_table + 2 * 64 + 32, &[0xff; 4]),
            "section 2 reaches past the end",
        ),
        (
            patched(V4, position(V4, b"AMDGPU"), b"X"),
            "no metadata note",
        ),
        (
            patched(&patched(V4, 48, &[0xff]), position(V4, b"gfx90a"), b"X"),
            "is not an AMD GPU target",
        ),
        (
            patched(V4, metadata + 16, &[0xdd, 0xff, 0xff, 0xff, 0xff]),
            "metadata is damaged",
        ),
        (patched(V4, metadata, &nested), "depth limit"),
        (patched(PLAIN, 24, &[0xff; 8]), "entry 3 has no readable id"),
        (
            patched(PLAIN, 40, &[0xff; 8]),
            "entry 0 reaches past the end",
        ),
        (patched(PLAIN, 40, &[0, 0x30]), "entries overlap"),
        (patched(COMPRESSED, 4, &[9]), "unknown version 9"),
        (patched(COMPRESSED, 6, &[9]), "unknown method 9"),
        (patched(COMPRESSED, 12, &[0xff; 4]), "expand to 4294967295"),
        (patched(COMPRESSED, 16, &[0; 8]), "checksum"),
    ] {
        let error = read(&bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn any_flipped_bit_or_lost_byte_spoils_an_envelope() {
    let intact = Envelope::write("cpu", &[Kernel::new("k", vec![])], b"payload");
    for (index, byte) in intact.iter().enumerate() {
        assert!(Envelope::parse(&intact[..index]).is_err());
        for bit in 0..8 {
            let bytes = patched(&intact, index, &[byte ^ 1 << bit]);
            assert!(Envelope::parse(&bytes).is_err());
            // SAFETY: the envelope has its full length.
            assert!(unsafe { Envelope::from_ptr(bytes.as_ptr()) }.is_err());
        }
    }
    // SAFETY: null is allowed.
    assert!(unsafe { Envelope::from_ptr(std::ptr::null()) }.is_err());
}

fn patches() -> impl Strategy<Value = Vec<(Index, Vec<u8>)>> {
    let patch = prop_oneof![
        vec(any::<u8>(), 1..4),
        vec(select(&[0, 0x7f, 0xdd, 0xff]), 1..9)
    ];
    vec((any::<Index>(), patch), 1..4)
}

fn damaged(file: &[u8], patches: &[(Index, Vec<u8>)]) -> Vec<u8> {
    patches.iter().fold(file.to_vec(), |bytes, (at, patch)| {
        patched(&bytes, at.index(file.len()), patch)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 2000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_survives_damage_is_still_consistent(file in select(&[V4, PLAIN]), patches in patches()) {
        for code in read(&damaged(file, &patches)).unwrap_or_default() {
            prop_assert_eq!(&code.target().to_string().parse::<amdgpu_abi::Target>()?, code.target());
            prop_assert!(code.kernels().len() <= 2);
        }
    }

    #[test]
    fn a_compressed_bundle_reads_the_same_or_not_at_all(patches in patches()) {
        if let Ok(code) = read(&damaged(COMPRESSED, &patches)) {
            prop_assert_eq!(code, read(PLAIN)?);
        }
    }
}
