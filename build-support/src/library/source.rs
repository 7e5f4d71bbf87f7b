//! Where a library's declarations come from: its headers, a snapshot, or the crates that it imports.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs};

use hip_discovery::children;
use syn::Item;

use super::Declaration;
use crate::bindings::headers::{self, Failure};
use crate::bindings::script::HIP_SYS;
use crate::bindings::{Result, cargo, watch};

/// HIP has this type only in C++. A typedef `half` would clash with the crate of that name.
const PRELUDE: &str = "typedef struct { unsigned short x; } __half;\n#define half __half\n";

/// A crate whose types the library shares.
pub struct Import {
    pub crate_name: String,
    pub items: Vec<Item>,
}

/// The headers that the declarations came from.
pub struct Headers {
    pub include_dir: PathBuf,
    /// What a compiler needs to read them.
    pub flags: Vec<String>,
}

/// hip-sys, and then the declared imports.
pub fn imports(declaration: &Declaration<'_>) -> Result<Vec<Import>> {
    let mut imports = vec![Import {
        crate_name: "hip_sys".to_owned(),
        items: cargo::import(HIP_SYS)?,
    }];
    for &package in &declaration.imports {
        let prefix = env::vars_os().find_map(|(variable, value)| {
            let prefix = variable.to_str()?.strip_suffix("_DECLARED_BY")?;
            (value == package).then(|| prefix.to_owned())
        });
        let prefix = prefix.ok_or(format!(
            "{package} is imported, but it is no declared library with a `links` key under [dependencies]"
        ))?;
        imports.push(Import {
            crate_name: package.replace('-', "_"),
            items: cargo::import(&prefix)?,
        });
    }
    Ok(imports)
}

/// The library's headers, if they are beside those that hip-sys has read or in the rest of ROCm.
pub fn find_headers(declaration: &Declaration<'_>) -> Result<Option<Headers>> {
    let first = (declaration.headers.first()).ok_or("the declaration names no header")?;
    if let Some(header) = declaration
        .headers
        .iter()
        .find(|header| Path::new(header).is_absolute())
    {
        return Err(format!(
            "{header} must be named as #include names it, within ROCm's include folder"
        )
        .into());
    }
    let Some(hip) = env::var_os(format!("{HIP_SYS}_INCLUDE")).map(PathBuf::from) else {
        return Ok(None);
    };
    // Beside HIP_PATH, ROCM_PATH names the rest of ROCm.
    let rest = env::var_os("ROCM_PATH").map(|root| Path::new(&root).join("include"));
    let dirs: Vec<_> = [hip.clone()]
        .into_iter()
        .chain(rest.filter(|folder| folder.is_absolute()))
        .collect();
    let Some(include_dir) = dirs.iter().find(|dir| dir.join(first).is_file()) else {
        let awaited: Vec<_> = dirs.iter().map(|dir| dir.join(first)).collect();
        watch::await_paths(&awaited, &cargo::out_dir()?.join("awaited"))?;
        return Ok(None);
    };
    if let Some(header) = declaration
        .headers
        .iter()
        .find(|header| !dirs.iter().any(|dir| dir.join(header).is_file()))
    {
        return Err(format!("{} has {first}, but not {header}", include_dir.display()).into());
    }
    let includes = [include_dir, &hip].map(|dir| format!("-I{}", dir.display()));
    let defines = declaration
        .defines
        .iter()
        .map(|define| format!("-D{define}"));
    Ok(Some(Headers {
        include_dir: include_dir.clone(),
        flags: includes.into_iter().chain(defines).collect(),
    }))
}

/// The declarations, and the headers that they came from unless they are a snapshot.
pub fn declarations(
    declaration: &Declaration<'_>,
    hip_major: u32,
) -> Result<(Vec<Item>, Option<Headers>)> {
    let name = declaration.name;
    let reason = match find_headers(declaration)? {
        None if env::var_os(format!("{HIP_SYS}_INCLUDE")).is_none() => {
            "hip-sys found no ROCm headers, or no libclang".to_owned()
        }
        None => format!("the ROCm install lacks {}", declaration.headers[0]),
        Some(headers) => match read(declaration, &headers) {
            Ok(items) => return Ok((items, Some(headers))),
            Err(Failure::Broken(error))
                if declaration.rewrite.is_some() && declaration.snapshots.is_some() =>
            {
                let reason = error.to_string().replace('\n', " ");
                println!("cargo::warning={name}'s bindings come from a snapshot: {reason}");
                reason
            }
            Err(Failure::Broken(error)) => return Err(error),
            Err(Failure::NoLibclang(reason)) => reason,
        },
    };
    let folder = (declaration.snapshots).ok_or(format!(
        "{name} cannot be bound: {reason}, and its declaration has no snapshots"
    ))?;
    Ok((snapshot(Path::new(folder), hip_major)?, None))
}

fn read(
    declaration: &Declaration<'_>,
    headers: &Headers,
) -> std::result::Result<Vec<Item>, Failure> {
    let mut source = PRELUDE.to_owned();
    let mut included = &declaration.headers[..];
    if let Some(to_c) = declaration.rewrite {
        let path = headers.include_dir.join(included[0]);
        let broken =
            |cause: &dyn Display| Failure::Broken(format!("{}: {cause}", path.display()).into());
        let text = fs::read_to_string(&path).map_err(|error| broken(&error))?;
        source += &to_c(&text).ok_or_else(|| broken(&"it is of a release that is not bound"))?;
        included = &included[1..];
    }
    for header in included {
        source += &format!("#include <{header}>\n");
    }
    // The library's own folder, or else its header alone.
    let own = Path::new(declaration.headers[0]).iter().next();
    let folder = headers.include_dir.join(own.unwrap_or_default());
    watch::watch(&folder);
    let prefixes = &declaration.prefixes;
    headers::read(&folder, prefixes, |builder| {
        builder
            .header_contents("library.h", &source)
            .clang_args(&headers.flags)
            .allowlist_item(format!("({}).*", prefixes.join("|")))
    })
}

/// The snapshot that is nearest to HIP's major.
fn snapshot(folder: &Path, hip_major: u32) -> Result<Vec<Item>> {
    watch::watch(folder);
    let with_distance = |path: PathBuf| {
        let major: u32 = path
            .file_stem()?
            .to_str()?
            .strip_prefix("hip")?
            .parse()
            .ok()?;
        Some((major.abs_diff(hip_major), path))
    };
    let (_, path) = (children(folder).into_iter().filter_map(with_distance).min()).ok_or(
        format!("{} holds no snapshot, such as hip7.rs", folder.display()),
    )?;
    Ok(syn::parse_file(&fs::read_to_string(path)?)?.items)
}
