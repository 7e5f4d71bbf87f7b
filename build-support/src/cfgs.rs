use hip_discovery::Version;

/// Lets the calling crate write `#[cfg(hip_at_least = "6.4")]`.
///
/// Call it from the build script of a crate that depends directly on hip-sys. The cfg is set for
/// every `major.minor` from 5.0 up to the version of the bindings. It describes what is declared,
/// not the runtime that a program later finds.
///
/// If the crate does not depend on hip-sys, the build fails with a message that says so.
pub fn emit_version_cfgs() {
    let version = std::env::var("DEP_AMDHIP64_VERSION").ok();
    match version.as_deref().and_then(Version::parse) {
        Some(version) => emit_for(version),
        None => println!(
            "cargo::error=emit_version_cfgs needs hip-sys under [dependencies] of the calling crate"
        ),
    }
}

pub(crate) fn emit_for(version: Version) {
    println!("cargo::rustc-check-cfg=cfg(hip_at_least, values(any()))");
    for (major, minor) in releases_up_to(version) {
        println!("cargo::rustc-cfg=hip_at_least=\"{major}.{minor}\"");
    }
}

fn releases_up_to(version: Version) -> impl Iterator<Item = (u32, u32)> {
    (5..=version.major).flat_map(move |major| {
        // HIP 5 and 6 are finished. Later majors may use every minor that HIP_VERSION can encode.
        let last = match major {
            _ if major == version.major => version.minor,
            5 | 6 => 9,
            _ => 99,
        };
        (0..=last).map(move |minor| (major, minor))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_earlier_release_is_set_and_no_later_one() {
        let releases: Vec<_> = releases_up_to(Version::new(8, 1, 5)).collect();
        for release in [(5, 0), (5, 7), (6, 4), (7, 15), (8, 0), (8, 1)] {
            assert!(releases.contains(&release), "{release:?}");
        }
        assert!(!releases.contains(&(8, 2)));
        assert_eq!(releases_up_to(Version::new(5, 2, 0)).last(), Some((5, 2)));
    }
}
