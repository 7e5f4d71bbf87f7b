//! The diagnosis as a table.

use std::fmt::{self, Display, Formatter};

use super::rocm::{Compiler, Library, Loaded};
use super::{Diagnosis, Problem};

fn row(f: &mut Formatter<'_>, mut label: &str, value: impl Display) -> fmt::Result {
    for line in value.to_string().lines() {
        writeln!(f, "{:<12}{line}", std::mem::take(&mut label))?;
    }
    Ok(())
}

impl Display for Diagnosis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.verdict)?;
        self.write_rocm(f)?;
        self.backend
            .iter()
            .try_for_each(|name| row(f, "Back end", name))?;
        for (ordinal, device) in self.devices.iter().enumerate() {
            let gibibytes = device.memory_bytes as f64 / f64::from(1 << 30);
            let text = format_args!(
                "{}, {}, {} compute units, wavefront {}, {gibibytes:.1} GiB",
                device.name, device.target, device.compute_units, device.wavefront_size
            );
            row(f, &format!("Device {ordinal}"), text)?;
        }
        self.libraries
            .iter()
            .try_for_each(|library| self.write_library(f, library))?;

        let labels = [("Problem", "To do"), ("Note", "For AMD")];
        for (problems, (heading, advice)) in [&self.problems, &self.notes].into_iter().zip(labels) {
            for Problem { what, remedy } in problems {
                writeln!(f)?;
                row(f, heading, what)?;
                row(f, advice, remedy)?;
            }
        }
        if self.passed && self.problems.is_empty() && self.notes.is_empty() {
            writeln!(f, "\nNo problems found.")?;
        }
        Ok(())
    }
}

impl Diagnosis {
    fn write_rocm(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(install) = &self.install {
            row(
                f,
                "Install",
                format_args!("{}, found through {}", install.root, install.found_through),
            )?;
            match &install.headers {
                Some(version) => row(f, "Headers", format_args!("HIP {version}")),
                None => row(f, "Headers", "none; kernels cannot include HIP's headers"),
            }
        } else {
            row(f, "Install", "none")
        }?;
        row(f, "Bindings", &self.bindings)?;
        match &self.runtime {
            Some(runtime) => row(f, "Runtime", format_args!("HIP {runtime}")),
            None => row(f, "Runtime", "not loaded"),
        }?;
        self.compiler
            .iter()
            .try_for_each(|compiler| compiler.fmt(f))
    }

    fn write_library(&self, f: &mut Formatter<'_>, library: &Library) -> fmt::Result {
        let mut text = match &library.loaded {
            Some(loaded) => loaded.to_string(),
            None if library.is_installed => "not loaded".to_owned(),
            None => "not installed".to_owned(),
        };
        if let Some(backend) = self.backend.as_ref().filter(|&name| name != "amd") {
            let instead = library.replacement.as_deref().unwrap_or("nothing");
            text += &format!("; the {backend} back end has {instead}");
        }
        row(f, library.name, text)
    }
}

impl Display for Loaded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.version, self.path)
    }
}

impl Display for Compiler {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (label, file) in ["hiprtc", "comgr"].into_iter().zip(&self.files) {
            row(f, label, file)?;
        }
        for (label, names) in [
            ("Targets", &self.targets),
            ("Refused", &self.refused_targets),
        ] {
            let lines: Vec<_> = names.chunks(8).map(|line| line.join(" ")).collect();
            row(f, label, lines.join("\n"))?;
        }
        Ok(())
    }
}
