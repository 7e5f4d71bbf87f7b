use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use crate::Error;

/// Marks an early revision of a chip, which is a processor of its own.
const STRICT: &str = "-strict";

/// An AMD GPU target: a processor, and the features that are required on or off.
///
/// Parsing ignores surrounding spaces and capital letters, and takes a triple in front, such as
/// `amdgcn-amd-amdhsa--` or `amdgpu9.42-amd-amdhsa-unknown-`. A well-formed name of a chip that
/// this crate does not know parses too. `Display` prints the form that compilers take.
///
/// ```
/// let target: amdgpu_abi::Target = " amdgcn-amd-amdhsa--GFX90A:xnack-:sramecc+ ".parse()?;
/// assert_eq!(target.to_string(), "gfx90a:sramecc+:xnack-");
/// # Ok::<(), amdgpu_abi::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    processor: String,
    version: Version,
    sramecc: Option<bool>,
    xnack: Option<bool>,
}

/// A generation of AMD GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// gfx6 to gfx8, and the gfx9 chips that are not CDNA.
    Gcn,
    /// gfx908.
    Cdna1,
    /// gfx90a.
    Cdna2,
    /// gfx94x.
    Cdna3,
    /// gfx95x.
    Cdna4,
    /// gfx101x.
    Rdna1,
    /// gfx103x.
    Rdna2,
    /// gfx11xx.
    Rdna3,
    /// gfx120x.
    Rdna4,
    /// gfx125x.
    Gfx125,
    /// A chip that this crate does not know.
    Unknown,
}

/// The numbers in a processor's name. A generic target has no stepping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Version {
    major: u8,
    minor: u8,
    stepping: Option<u8>,
}

impl Target {
    /// Reads targets with semicolons, commas or spaces between them, as `GPU_TARGETS` and
    /// `PYTORCH_ROCM_ARCH` have them. Repeats are dropped.
    ///
    /// # Errors
    /// There is no target, or one does not parse.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, Error> {
        let mut seen = HashSet::new();
        let mut targets = Vec::new();
        for name in text.split(is_separator).filter(|name| !name.is_empty()) {
            let target: Self = name.parse()?;
            if seen.insert(target.clone()) {
                targets.push(target);
            }
        }
        if targets.is_empty() {
            return "".parse().map(|target| vec![target]);
        }
        Ok(targets)
    }

    /// The processor without features, such as `gfx90a` or `gfx11-generic`.
    pub fn processor(&self) -> &str {
        &self.processor
    }

    /// Whether ECC on the chip's SRAM is on or off. `None` if the name does not say.
    pub fn sramecc(&self) -> Option<bool> {
        self.sramecc
    }

    /// Whether retrying after a page fault is on or off. `None` if the name does not say.
    pub fn xnack(&self) -> Option<bool> {
        self.xnack
    }

    /// Whether this names a group of processors, as `gfx10-3-generic` does.
    pub fn is_generic(&self) -> bool {
        self.version.stepping.is_none()
    }

    /// The generation that the processor belongs to.
    pub fn family(&self) -> Family {
        match (
            self.version.major,
            self.version.minor,
            self.version.stepping,
        ) {
            (9, 0, Some(0x8)) => Family::Cdna1,
            (9, 0, Some(0xa)) => Family::Cdna2,
            (9, 4, _) => Family::Cdna3,
            (9, 5, _) => Family::Cdna4,
            (6..=8, ..) | (9, 0, _) => Family::Gcn,
            (10, 1, _) => Family::Rdna1,
            (10, 3, _) => Family::Rdna2,
            (11, ..) => Family::Rdna3,
            (12, 0, _) => Family::Rdna4,
            (12, 5, _) => Family::Gfx125,
            _ => Family::Unknown,
        }
    }

    /// The number of threads in a wavefront of HIP code. `None` if the family is unknown.
    pub fn wavefront_size(&self) -> Option<u32> {
        let size = if self.version.major < 10 { 64 } else { 32 };
        (self.family() != Family::Unknown).then_some(size)
    }

    /// Whether code compiled for this target runs on `device`.
    ///
    /// The processor must be the same, or one of a generic target's group. A feature that this
    /// target names must be set alike on the device; one that it leaves out may be either way.
    pub fn runs_on(&self, device: &Target) -> bool {
        let agrees = |code: Option<bool>, device| code.is_none() || code == device;
        (self.processor == device.processor || device.generic_processor() == Some(&self.processor))
            && agrees(self.sramecc, device.sramecc)
            && agrees(self.xnack, device.xnack)
    }

    fn generic_processor(&self) -> Option<&str> {
        // A strict chip lacks instructions that the rest of its group has.
        if self.processor.ends_with(STRICT) {
            return None;
        }
        match (
            self.version.major,
            self.version.minor,
            self.version.stepping?,
        ) {
            (9, 0, 0x0 | 0x2 | 0x4 | 0x6 | 0x9 | 0xc) => Some("gfx9-generic"),
            (9, 4 | 5, _) => Some("gfx9-4-generic"),
            (10, 1, _) => Some("gfx10-1-generic"),
            (10, 3, _) => Some("gfx10-3-generic"),
            (11, 0 | 5, _) => Some("gfx11-generic"),
            (11, 7, _) => Some("gfx11-7-generic"),
            (12, 0, _) => Some("gfx12-generic"),
            (12, 5, _) => Some("gfx12-5-generic"),
            _ => None,
        }
    }

    fn parse(name: &str) -> Result<Self, String> {
        if name.contains(is_separator) {
            return Err("it is a list, and only one target can be used here".into());
        }
        let mut parts = without_triple(name).split(':');
        let processor = parts.next().unwrap_or_default();
        let mut target = Self {
            processor: processor.to_owned(),
            version: Version::parse(processor)?,
            sramecc: None,
            xnack: None,
        };
        for part in parts {
            let feature = part.strip_suffix(['+', '-']).unwrap_or(part);
            let setting = match feature {
                "sramecc" => &mut target.sramecc,
                "xnack" => &mut target.xnack,
                _ => return Err(format!("the feature {feature:?} is not sramecc or xnack")),
            };
            if feature == part {
                return Err(format!("{feature} must end in + or -"));
            }
            if setting.replace(part.ends_with('+')).is_some() {
                return Err(format!("{feature} is given twice"));
            }
        }
        Ok(target)
    }
}

fn is_separator(letter: char) -> bool {
    matches!(letter, ';' | ',') || letter.is_whitespace()
}

fn without_triple(name: &str) -> &str {
    let is_version = |text: &str| {
        text.chars()
            .all(|letter| letter == '.' || letter.is_ascii_alphanumeric())
    };
    let is_amd_gpu = |architecture: &str| {
        matches!(architecture, "amdgcn" | "spirv64")
            || architecture.strip_prefix("amdgpu").is_some_and(is_version)
    };
    match name.split_once("-amd-amdhsa-") {
        // Tools write the triple's environment as empty or `unknown`, or leave it out.
        Some((architecture, rest)) if is_amd_gpu(architecture) => {
            let rest = rest.strip_prefix("unknown").unwrap_or(rest);
            rest.strip_prefix('-').unwrap_or(rest)
        }
        _ => name,
    }
}

/// What a name means that build tools take in place of a processor.
fn other_meaning(name: &str) -> Option<&'static str> {
    let (start, end) = name.split_once('-').unwrap_or((name, ""));
    let is_package = start
        .strip_prefix("gfx")
        .is_some_and(|rest| !rest.is_empty())
        && (start.ends_with('x') || ["all", "dcgpu", "dgpu", "igpu"].contains(&end));
    match name {
        "" => Some("the processor's name is missing"),
        "native" => Some(
            "it stands for the GPUs of whichever machine compiles; \
             name their processors, which `rocminfo` lists",
        ),
        "amdgcnspirv" => Some(
            "it stands for SPIR-V, which is not machine code and does not describe \
             its kernels' arguments; name a processor, such as gfx942",
        ),
        _ if is_package => Some(
            "it names a family of ROCm packages; name the family's processors, \
             as in gfx1100;gfx1101, or a generic target, such as gfx11-generic",
        ),
        _ => None,
    }
}

impl Version {
    fn parse(processor: &str) -> Result<Self, &'static str> {
        if let Some(meaning) = other_meaning(processor) {
            return Err(meaning);
        }
        let digits = processor
            .strip_prefix("gfx")
            .ok_or("a processor's name starts with gfx, as in gfx942")?;
        match digits.strip_suffix("-generic") {
            Some(group) => Self::of_group(group)
                .ok_or("a generic target is written like gfx11-generic or gfx10-3-generic"),
            None => Self::of_chip(digits.strip_suffix(STRICT).unwrap_or(digits)).ok_or(
                "gfx must be followed by a major version and two hexadecimal digits, \
                 as in gfx90a or gfx1100, and features by a colon each",
            ),
        }
    }

    fn of_group(text: &str) -> Option<Self> {
        let (major, minor) = text.split_once('-').unwrap_or((text, "0"));
        Some(Self {
            major: major_version(major)?,
            minor: hex_digit(minor)?,
            stepping: None,
        })
    }

    fn of_chip(text: &str) -> Option<Self> {
        let (major, rest) = text.split_at_checked(text.len().checked_sub(2)?)?;
        let (minor, stepping) = rest.split_at_checked(1)?;
        Some(Self {
            major: major_version(major)?,
            minor: hex_digit(minor)?,
            stepping: Some(hex_digit(stepping)?),
        })
    }
}

fn major_version(text: &str) -> Option<u8> {
    let major = text.parse().ok()?;
    ((6..100).contains(&major) && !text.starts_with(['+', '0'])).then_some(major)
}

fn hex_digit(text: &str) -> Option<u8> {
    u8::from_str_radix(text, 16)
        .ok()
        .filter(|_| text.len() == 1)
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(&text.trim().to_ascii_lowercase()).map_err(|reason| Error::Target {
            text: text.to_owned(),
            reason,
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = self.processor.clone();
        for (feature, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            if let Some(on) = setting {
                name.push_str(feature);
                name.push(if on { '+' } else { '-' });
            }
        }
        f.pad(&name)
    }
}
