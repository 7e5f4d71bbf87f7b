//! Buffer descriptors.

use amdgpu_abi::BufferField::{self, *};
use amdgpu_abi::{BufferDescriptor, BufferFields, Error, Target};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const FIELDS: [BufferField; 11] = [
    Base,
    Stride,
    Records,
    DstSel,
    NumFormat,
    DataFormat,
    Format,
    IndexStride,
    AddTid,
    OobSelect,
    Type,
];

fn builder(target: &str) -> BufferFields {
    BufferDescriptor::builder(&target.parse().unwrap()).unwrap()
}

#[test]
fn words_are_those_that_llvm_builds() -> Result<(), Error> {
    for (target, stride, records, words) in [
        (
            "gfx942",
            0,
            4096,
            [0x34567000, 0x00007f12, 0x00001000, 0x00020000],
        ),
        (
            "gfx1100",
            16,
            1000,
            [0x34567000, 0x00107f12, 0x000003e8, 0x31004000],
        ),
        (
            "gfx1250",
            16,
            1000,
            [0x34567000, 0xd0007f12, 0x00000007, 0x00010000],
        ),
    ] {
        let built = builder(target)
            .with_base(0x7f12_3456_7000)?
            .with_stride(stride)?
            .with_records(records)?;
        assert_eq!(built.descriptor().words(), words, "{target}");
        let read = BufferDescriptor::from_words(words).decode(&target.parse()?)?;
        assert_eq!(
            (read.base(), read.stride(), read.records()),
            (0x7f12_3456_7000, stride, records)
        );
    }
    assert_eq!(
        builder("gfx1030").descriptor().words(),
        [0, 0, 0, 0x31014000]
    );
    assert_eq!(
        builder("gfx1201").descriptor().words(),
        [0, 0, 0, 0x31004000]
    );
    Ok(())
}

#[test]
fn the_last_word_has_its_fields_in_place() -> Result<(), Error> {
    for (target, field, value, word) in [
        ("gfx906", DstSel, 0xfff, 0xfff),
        ("gfx906", NumFormat, 7, 0x7000),
        ("gfx906", DataFormat, 15, 0x7_8000),
        ("gfx906", IndexStride, 3, 0x60_0000),
        ("gfx906", AddTid, 1, 0x80_0000),
        ("gfx906", Type, 3, 0xc000_0000),
        ("gfx1030", Format, 127, 0x7_f000),
        ("gfx1100", Format, 63, 0x3_f000),
        ("gfx1100", OobSelect, 3, 0x3000_0000),
    ] {
        let zero = BufferDescriptor::default().decode(&target.parse()?)?;
        assert_eq!(
            zero.with(field, value)?.descriptor().words(),
            [0, 0, 0, word],
            "{field}"
        );
        assert!(zero.with(field, value + 1).is_err(), "{field}");
    }
    Ok(())
}

#[test]
fn zero_text_and_layout() {
    assert!(BufferDescriptor::default().is_zero());
    assert!(!BufferDescriptor::from_words([0, 0, 0, 1]).is_zero());
    assert_eq!(
        BufferDescriptor::from_words([0x34567000, 0x7f12, 0x1000, 0x20000]).to_string(),
        "Buffer(desc0=0x34567000, desc1=0x7f12, desc2=0x1000, desc3=0x20000)"
    );
    assert_eq!(
        (
            size_of::<BufferDescriptor>(),
            align_of::<BufferDescriptor>()
        ),
        (16, 16)
    );
}

#[test]
fn what_a_target_cannot_hold_is_an_error() {
    assert_eq!(
        builder("gfx942")
            .with_base(1 << 48)
            .unwrap_err()
            .to_string(),
        "0x1000000000000 does not fit the 48 bits of a buffer descriptor's base field"
    );
    assert!(builder("gfx942").with_stride(1 << 14).is_err());
    assert!(builder("gfx942").with_records(1 << 32).is_err());
    assert!(builder("gfx1250").with_records((1 << 45) - 1).is_ok());
    assert!(builder("gfx1250").with_records(1 << 45).is_err());
    assert_eq!(
        builder("gfx942").with(OobSelect, 0),
        Err(Error::NoSuchField(OobSelect))
    );
    for name in ["gfx803", "gfx1400"] {
        let error = BufferDescriptor::builder(&name.parse().unwrap());
        assert_eq!(error, Err(Error::UnknownLayout(name.into())));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_change_touches_only_its_field(
        words: [u32; 4],
        other_words: [u32; 4],
        target in select(&["gfx90a", "gfx1030", "gfx1200", "gfx1250"]),
        field in select(&FIELDS),
    ) {
        let target: Target = target.parse()?;
        let before = BufferDescriptor::from_words(words).decode(&target)?;
        prop_assert_eq!(before.descriptor().words(), words);

        let other = BufferDescriptor::from_words(other_words).decode(&target)?;
        if let (Some(old), Some(new)) = (before.get(field), other.get(field)) {
            let after = before.with(field, new)?;
            for each in FIELDS {
                prop_assert_eq!(after.get(each), if each == field { Some(new) } else { before.get(each) });
            }
            prop_assert_eq!(after.with(field, old)?.descriptor().words(), words);
        }
    }
}
