//! The environment variables that shape the device.

use std::env;
use std::num::NonZero;
use std::sync::LazyLock;
use std::time::Duration;

use hip_sys::hipError_t;

use crate::Result;
use crate::target::{CDNA, RDNA, Target};

/// What every call returns while a setting is bad.
pub(crate) const BAD_SETTING: hipError_t = hipError_t::hipErrorNotInitialized;
pub(crate) const MAX_DEVICES: usize = 64;
const TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Settings {
    pub target: Target,
    pub wavefront: u32,
    pub devices: usize,
    /// Bytes for each device.
    pub memory: usize,
    pub cores: usize,
    pub is_checking: bool,
    /// How long one block may take, or zero.
    timeout: Duration,
}

static SETTINGS: LazyLock<Result<Settings, String>> = LazyLock::new(|| {
    let target = read_target()?;
    let devices = |text: &str| text.parse().ok().filter(|&count| count <= MAX_DEVICES);
    let switch = |text: &str| matches!(text, "0" | "1").then(|| text == "1");
    let is_checking = read("HIP_CPU_CHECK", "0 or 1", switch)?.unwrap_or(false);
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    Ok(Settings {
        target,
        wavefront: target.wavefront(),
        devices: read("HIP_CPU_DEVICES", "a number from 0 to 64", devices)?.unwrap_or(1),
        memory: read(
            "HIP_CPU_MEMORY",
            "a size such as 1048576, 512M or 4G",
            parse_size,
        )?
        .unwrap_or_else(|| physical_memory() / 2),
        // The checks take a launch's blocks one at a time.
        cores: if is_checking { 1 } else { cores },
        is_checking,
        timeout: read("HIP_CPU_TIMEOUT", "a number of seconds", seconds)?.unwrap_or(TIMEOUT),
    })
});

pub(crate) fn get() -> Result<&'static Settings> {
    SETTINGS.as_ref().map_err(|_| BAD_SETTING)
}

pub(crate) fn is_checking() -> bool {
    get().is_ok_and(|settings| settings.is_checking)
}

/// With a bad setting there is no device, but the compiler still works.
pub(crate) fn target() -> Target {
    get().map_or(Target::default_for(64), |settings| settings.target)
}

pub(crate) fn timeout() -> Option<Duration> {
    Some(get().ok()?.timeout).filter(|limit| !limit.is_zero())
}

pub(crate) fn problem() -> Option<&'static str> {
    SETTINGS.as_ref().err().map(String::as_str)
}

fn read_target() -> Result<Target, String> {
    let size = |text: &str| text.parse().ok().filter(|size| matches!(size, 32 | 64));
    let wavefront = read("HIP_CPU_WAVEFRONT", "32 or 64", size)?;
    let known = format!("one of {}", Target::list(CDNA | RDNA));
    match (read("HIP_CPU_TARGET", &known, Target::named)?, wavefront) {
        (Some(target), Some(size)) if size != target.wavefront() => Err(format!(
            "HIP_CPU_WAVEFRONT is {size}, but HIP_CPU_TARGET is {target}, whose wavefront is {}; \
             set only one of them",
            target.wavefront()
        )),
        (Some(target), _) => Ok(target),
        (None, size) => Ok(Target::default_for(size.unwrap_or(64))),
    }
}

fn read<T>(name: &str, expected: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>, String> {
    let text = env::var_os(name).unwrap_or_default();
    match text.to_string_lossy().trim() {
        "" => Ok(None),
        text => parse(text)
            .map(Some)
            .ok_or_else(|| format!("{name} is {text:?}; it must be {expected}")),
    }
}

fn parse_size(text: &str) -> Option<usize> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    usize::try_from(bytes.ok()?).ok().filter(|&bytes| bytes > 0)
}

pub(crate) fn page_size() -> usize {
    // SAFETY: sysconf takes any name.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub(crate) fn physical_memory() -> usize {
    // SAFETY: sysconf takes any name.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    usize::try_from(pages).map_or(8 << 30, |pages| pages * page_size())
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_units() {
        assert_eq!(parse_size("1000"), Some(1000));
        assert_eq!(parse_size("512m"), Some(512 << 20));
        assert_eq!(parse_size("4 GiB"), Some(4 << 30));
        assert_eq!(parse_size("2K"), Some(2 << 10));
        assert_eq!(parse_size("1T"), Some(1 << 40));
        assert_eq!(parse_size("1.5G"), Some(3 << 29));
        for bad in ["0", "-1", "G", "4 parsecs", "99999999999T"] {
            assert_eq!(parse_size(bad), None, "{bad}");
        }
    }
}
