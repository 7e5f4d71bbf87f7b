//! Target names.

use amdgpu_abi::{Family, Target};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn target(text: &str) -> Target {
    text.parse().unwrap()
}

#[test]
fn spellings_print_canonically() {
    for (text, canonical) in [
        ("gfx942:sramecc+:xnack-", "gfx942:sramecc+:xnack-"),
        ("gfx90a:xnack+:sramecc-", "gfx90a:sramecc-:xnack+"),
        (" \tGFX90A\r\n", "gfx90a"),
        ("amdgcn-amd-amdhsa--gfx1100", "gfx1100"),
        ("amdgcn-amd-amdhsa-unknown-gfx906:xnack-", "gfx906:xnack-"),
        ("amdgcn-amd-amdhsa-gfx906", "gfx906"),
        ("gfx9-4-generic:xnack+", "gfx9-4-generic:xnack+"),
    ] {
        assert_eq!(target(text).to_string(), canonical);
    }
    assert_eq!(format!("{:>8}|", target("gfx908")), "  gfx908|");
}

#[test]
fn families_and_wavefronts() {
    for (name, family, wavefront) in [
        ("gfx803", Family::Gcn, Some(64)),
        ("gfx906", Family::Gcn, Some(64)),
        ("gfx908", Family::Cdna1, Some(64)),
        ("gfx90a", Family::Cdna2, Some(64)),
        ("gfx942", Family::Cdna3, Some(64)),
        ("gfx950", Family::Cdna4, Some(64)),
        ("gfx1012", Family::Rdna1, Some(32)),
        ("gfx10-3-generic", Family::Rdna2, Some(32)),
        ("gfx1151", Family::Rdna3, Some(32)),
        ("gfx1201", Family::Rdna4, Some(32)),
        ("gfx1250", Family::Gfx125, Some(32)),
        ("gfx1400", Family::Unknown, None),
        ("gfx9080", Family::Unknown, None),
    ] {
        assert_eq!(
            (target(name).family(), target(name).wavefront_size()),
            (family, wavefront),
            "{name}"
        );
    }
}

#[test]
fn malformed_names_say_what_is_wrong() {
    for (text, reason) in [
        ("", "name is missing"),
        ("amdgcn-amd-amdhsa--", "name is missing"),
        ("sm_90", "starts with gfx"),
        ("gfx", "two hexadecimal digits"),
        ("gfx94", "two hexadecimal digits"),
        ("gfx9é", "two hexadecimal digits"),
        ("gfx+942", "two hexadecimal digits"),
        ("gfx942,gfx90a", "it is a list"),
        ("gfx-generic", "like gfx11-generic"),
        ("gfx942:", "\"\" is not sramecc or xnack"),
        ("gfx942:turbo+", "\"turbo\" is not sramecc or xnack"),
        ("gfx942:xnack", "must end in + or -"),
        ("gfx942:xnack+:xnack-", "given twice"),
    ] {
        let error = text.parse::<Target>().unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn code_runs_where_processor_and_features_fit() {
    for (code, device, runs) in [
        ("gfx942", "gfx942:sramecc+:xnack-", true),
        ("gfx942:xnack-", "gfx942:sramecc+:xnack-", true),
        ("gfx942:xnack+", "gfx942:sramecc+:xnack-", false),
        ("gfx942:sramecc-", "gfx942:sramecc+:xnack-", false),
        ("gfx1100", "gfx1101", false),
        ("gfx908", "gfx9080", false),
        ("gfx11-generic", "gfx1151", true),
        ("gfx11-generic", "gfx1200", false),
        ("gfx1100", "gfx11-generic", false),
        ("gfx9-generic", "gfx906:xnack-", true),
        ("gfx9-generic", "gfx90a", false),
        ("gfx9-4-generic", "gfx950", true),
        ("gfx12-generic", "gfx1250", false),
    ] {
        assert_eq!(
            target(code).runs_on(&target(device)),
            runs,
            "{code} on {device}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn well_formed_names_round_trip(
        name in "gfx([6-9]|[1-9][0-9])([0-9a-f]{2}|(-[0-9])?-generic)(:sramecc[+-])?(:xnack[+-])?"
    ) {
        let parsed = target(&name);
        prop_assert_eq!(&parsed.to_string(), &name);
        prop_assert_eq!(parsed.is_generic(), name.contains("generic"));
        prop_assert_eq!(target(&format!(" amdgcn-amd-amdhsa--{name} ").to_uppercase()), parsed);
    }

    #[test]
    fn any_text_round_trips_or_is_quoted_in_the_error(text in "(gfx)?[0-9aé:+-]{0,5}\\PC{0,2}") {
        match text.parse::<Target>() {
            Ok(parsed) => prop_assert_eq!(target(&parsed.to_string()), parsed),
            Err(error) => prop_assert!(error.to_string().starts_with(&format!("{text:?}")), "{}", error),
        }
    }
}

#[test]
fn every_spelling_of_the_triple_is_taken() {
    for triple in [
        "amdgpu9.42-amd-amdhsa-unknown-",
        "amdgpu9.42-amd-amdhsa--",
        "amdgpu-amd-amdhsa-unknown-",
        "amdgpu-amd-amdhsa--",
    ] {
        let target: Target = format!("{triple}gfx942:xnack-").parse().unwrap();
        assert_eq!(target.to_string(), "gfx942:xnack-");
    }
    assert!("nvptx64-amd-amdhsa--gfx942".parse::<Target>().is_err());
}

#[test]
fn the_newest_processors_are_matched() {
    let runs = |code: &str, device: &str| {
        let code: Target = code.parse().unwrap();
        code.runs_on(&device.parse().unwrap())
    };
    assert!(runs("gfx11-7-generic", "gfx1170") && !runs("gfx11-generic", "gfx1170"));
    assert!(runs("gfx1250-strict", "gfx1250-strict:xnack-"));
    assert!(!runs("gfx1250", "gfx1250-strict") && !runs("gfx1250-strict", "gfx1250"));
}

#[test]
fn lists_are_split_and_other_names_are_explained() {
    for list in ["gfx90a;gfx942", "gfx90a, gfx942,", " gfx90a gfx942\ngfx90a"] {
        let targets = Target::parse_list(list).unwrap();
        assert!(
            targets
                .iter()
                .map(Target::processor)
                .eq(["gfx90a", "gfx942"])
        );
    }
    assert!(Target::parse_list(" ; ").is_err());
    for (name, meaning) in [
        ("gfx90a;gfx942", "a list"),
        ("gfx110X-all", "family of ROCm packages"),
        ("gfx950-dcgpu", "family of ROCm packages"),
        ("native", "whichever machine"),
        ("amdgcnspirv", "SPIR-V"),
    ] {
        let error = name.parse::<Target>().unwrap_err().to_string();
        assert!(error.contains(meaning), "{error}");
    }
}
