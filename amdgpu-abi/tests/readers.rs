//! Code objects, bundles and envelopes that are intact.

use amdgpu_abi::ArgKind::{Pointer, Unknown, Value};
use amdgpu_abi::{Arg, Bundle, CodeObject, Envelope, Kernel};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const V4: &[u8] = include_bytes!("fixtures/v4.co");
const PLAIN: &[u8] = include_bytes!("fixtures/plain.hipfb");
const COMPRESSED: &[u8] = include_bytes!("fixtures/compressed.hipfb");

fn check_kernels(code: &CodeObject) {
    let [scale, nothing] = code.kernels() else {
        panic!("{code:?}");
    };
    let args = [
        (0, 4, Value),
        (8, 8, Pointer),
        (16, 8, Pointer),
        (24, 16, Value),
        (40, 1, Value),
    ];
    assert_eq!(
        scale.args(),
        args.map(|(offset, size, kind)| Arg::new(offset, size, kind))
    );
    assert_eq!(
        (scale.name(), scale.shared_bytes(), scale.max_block_size()),
        ("scale", 256, Some(128))
    );
    assert_eq!(scale.wavefront_size(), code.target().wavefront_size());
    assert_eq!((nothing.name(), nothing.args()), ("nothing", &[][..]));
}

#[test]
fn a_code_object_describes_its_kernels() {
    let code = CodeObject::parse(V4).unwrap();
    assert_eq!(
        (code.version(), code.target().to_string()),
        (4, "gfx90a:xnack-".into())
    );
    check_kernels(&code);
    // As llvm-readelf prints them.
    let scale = &code.kernels()[0];
    assert_eq!((scale.scalar_registers(), scale.vector_registers()), (9, 5));
    assert_eq!(
        (
            scale.scalar_spills(),
            scale.vector_spills(),
            scale.private_bytes()
        ),
        (0, 0, 0)
    );
}

#[test]
fn bytes_need_no_alignment() {
    let shifted = [&[0], V4].concat();
    assert_eq!(CodeObject::parse(&shifted[1..]), CodeObject::parse(V4));
}

/// Each version of clang's compression header, around zlib data.
fn zlib_bundles() -> [Vec<u8>; 3] {
    let data = miniz_oxide::deflate::compress_to_vec_zlib(PLAIN, 6);
    let size = (PLAIN.len() as u64).to_le_bytes();
    let total = |header: usize| ((header + data.len()) as u64).to_le_bytes();
    let digest = &md5::compute(PLAIN)[..8];
    [
        [b"CCOB\x01\0\0\0", &size[..4], digest, &data].concat(),
        [
            b"CCOB\x02\0\0\0",
            &total(24)[..4],
            &size[..4],
            digest,
            &data,
        ]
        .concat(),
        [&b"CCOB\x03\0\0\0"[..], &total(32), &size, digest, &data].concat(),
    ]
}

#[test]
fn clangs_bundles_hold_a_code_object_for_each_target() {
    for bytes in [PLAIN.to_vec(), COMPRESSED.to_vec()]
        .into_iter()
        .chain(zlib_bundles())
    {
        assert!(Bundle::is_bundle(&bytes));
        let bundle = Bundle::parse(&bytes).unwrap();
        let [host, generic, gfx942] = bundle.entries() else {
            panic!("{bundle:?}");
        };
        assert_eq!(
            (host.target(), host.bytes(), bundle.source()),
            (None, &[][..], None)
        );
        for (entry, name) in [(generic, "gfx11-generic"), (gfx942, "gfx942")] {
            let code = CodeObject::parse(entry.bytes()).unwrap();
            assert_eq!((code.version(), code.target().processor()), (6, name));
            assert_eq!(entry.target().as_ref(), Some(code.target()));
            check_kernels(&code);
        }
    }
}

#[test]
fn a_bundle_may_carry_its_source() {
    let bytes = Bundle::write(&[
        ("hipv4-amdgcn-amd-amdhsa--gfx90a", V4),
        (Bundle::SOURCE_ID, b"int x;"),
    ]);
    let bundle = Bundle::parse(&bytes).unwrap();
    assert_eq!(
        (bundle.source(), bundle.entries()[1].target()),
        (Some("int x;"), None)
    );
}

fn kernels() -> impl Strategy<Value = Vec<Kernel>> {
    let arg = (
        any::<u32>(),
        any::<u32>(),
        select(&[Pointer, Value, Unknown]),
    );
    let args = vec(
        arg.prop_map(|(offset, size, kind)| Arg::new(offset, size, kind)),
        0..5,
    );
    let kernel = ("\\PC{0,8}", args, any::<u32>(), any::<Option<u32>>()).prop_map(
        |(name, args, shared, block)| {
            Kernel::new(name, args)
                .with_shared_bytes(shared)
                .with_max_block_size(block)
        },
    );
    vec(kernel, 0..4)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn bundles_round_trip(entries in vec(("\\PC{1,20}", vec(any::<u8>(), 0..40)), 0..5)) {
        let entries: Vec<_> = entries.iter().map(|(id, bytes)| (&id[..], &bytes[..])).collect();
        let bytes = Bundle::write(&entries);
        let bundle = Bundle::parse(&bytes)?;
        let read: Vec<_> = bundle.entries().iter().map(|entry| (entry.id(), entry.bytes())).collect();
        prop_assert_eq!(read, entries);
    }

    #[test]
    fn envelopes_round_trip(target in "\\PC{0,8}", kernels in kernels(), payload: Vec<u8>) {
        let mut bytes = Envelope::write(&target, &kernels, &payload);
        prop_assert_eq!((bytes.len() - payload.len()) % 16, 0);
        bytes.extend(b"whatever follows");
        let envelope = Envelope::parse(&bytes)?;
        prop_assert_eq!((envelope.target(), envelope.kernels(), envelope.payload()), (&target[..], &kernels[..], &payload[..]));
        // SAFETY: the bytes hold a whole envelope.
        prop_assert_eq!(unsafe { Envelope::from_ptr(bytes.as_ptr()) }?, envelope);
    }
}
