//! Stores sources where a crate expects PTX.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::builder::stem;
use crate::{Error, KernelBuilder, Result, watch};

/// The modules that [`KernelBuilder::build_ptx`] wrote.
#[derive(Clone, Debug)]
pub struct PtxOutput {
    /// Each file, by the name of its constant.
    files: BTreeMap<String, PathBuf>,
}

impl PtxOutput {
    /// Writes Rust source with a `&str` constant for each module: `AFFINE` for `affine.cu`.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<()> {
        let constant = |(name, file)| format!("pub const {name}: &str = include_str!({file:?});\n");
        let text: String = self.files.iter().map(constant).collect();
        fs::write(&out, text).map_err(Error::at(out.as_ref()))
    }
}

pub(crate) fn build(builder: &KernelBuilder) -> Result<PtxOutput> {
    let folder = builder.output_folder()?;
    let (mut files, mut read) = (BTreeMap::new(), BTreeSet::new());
    for source in builder.sources()? {
        let name = stem(&source);
        let text = builder
            .build_of(&name, &source, &[])?
            .embedded_source(&mut read);
        let file = folder.join(format!("{name}.ptx"));
        let constant = name
            .to_uppercase()
            .replace(|letter: char| !letter.is_alphanumeric(), "_");
        if files.insert(constant.clone(), file.clone()).is_some() {
            let source = source.display();
            return Err(Error(format!(
                "{source} and another source would both be the module {constant}"
            )));
        }
        fs::write(&file, text.map_err(Error::of)?).map_err(Error::at(&file))?;
    }
    read.iter().for_each(|file| watch(file));
    Ok(PtxOutput { files })
}
