//! Declarations from installed headers, through bindgen.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bindgen::callbacks::{DeriveTrait, ImplementsTrait, ParseCallbacks, Token, TokenKind};
use hip_discovery::{Error, children};
use syn::Item;

use super::api::{integer, item_name, type_name};
use super::macros::{self, Macro};
use super::{Result, docs};

/// The C functions of `hip_ext.h`, whose remainder is C++.
const LAUNCH_EXTENSIONS: [&str; 2] = ["hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel"];

/// What bindgen reports on the way.
#[derive(Debug, Default)]
struct Seen {
    macros: Vec<Macro>,
    files: Vec<PathBuf>,
}

#[derive(Debug)]
struct Observer {
    seen: Rc<RefCell<Seen>>,
    /// How the names of the macros start that are of interest.
    prefixes: Vec<String>,
}

impl ParseCallbacks for Observer {
    fn modify_macro(&self, name: &str, tokens: &mut Vec<Token>) {
        if self.prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            let code = tokens
                .iter()
                .skip(1)
                .filter(|token| token.kind != TokenKind::Comment);
            let body = code
                .map(|token| String::from_utf8_lossy(&token.raw).into_owned())
                .collect();
            self.seen.borrow_mut().macros.push(Macro {
                name: name.to_owned(),
                body,
            });
        }
    }

    fn include_file(&self, file: &str) {
        self.seen.borrow_mut().files.push(file.into());
    }

    /// Only the vector types are blocklisted, and hip-sys writes those by hand.
    fn blocklisted_type_implements_trait(
        &self,
        _: &str,
        _: DeriveTrait,
    ) -> Option<ImplementsTrait> {
        Some(ImplementsTrait::Yes)
    }
}

/// Why headers that are there give no declarations.
pub enum Failure {
    /// Nothing here can read C. A snapshot may stand in.
    NoLibclang(String),
    /// The headers are at fault.
    Broken(Box<dyn std::error::Error>),
}

pub fn read_hip(include_dir: &Path) -> std::result::Result<Vec<Item>, Failure> {
    read(
        &include_dir.join("hip"),
        &["hip", "Hip", "HIP"],
        |builder| {
            builder
                .header_contents("hip-sys.h", &wrapper(include_dir))
                .clang_args(["-I", &include_dir.to_string_lossy()])
                .allowlist_file(r".*[/\\]hip[/\\](amd_detail[/\\])?[^/\\]*\.h")
                .allowlist_type("hip_api_id_t")
                .allowlist_function(LAUNCH_EXTENSIONS.join("|"))
        },
    )
}

/// What `select` chooses of the headers in `folder`, with their macros that have one of `prefixes`.
pub fn read(
    folder: &Path,
    prefixes: &[&str],
    select: impl FnOnce(bindgen::Builder) -> bindgen::Builder,
) -> std::result::Result<Vec<Item>, Failure> {
    // bindgen panics if it has to load libclang itself and cannot.
    clang_sys::load().map_err(|_| Failure::NoLibclang("libclang was not found".to_owned()))?;
    let seen = Rc::default();
    let observer = Observer {
        seen: Rc::clone(&seen),
        prefixes: prefixes.iter().map(|&prefix| prefix.to_owned()).collect(),
    };
    let bindings = select(builder())
        .parse_callbacks(Box::new(observer))
        .generate();
    let source = match bindings {
        Ok(bindings) => bindings.to_string(),
        Err(error) if error.to_string().contains("'stddef.h' file not found") => {
            return Err(Failure::NoLibclang(
                "libclang lacks its own headers, such as stddef.h".to_owned(),
            ));
        }
        Err(error) => {
            return Err(Failure::Broken(Error::damaged(folder, error).into()));
        }
    };
    complete(&source, folder, &seen.borrow()).map_err(Failure::Broken)
}

fn builder() -> bindgen::Builder {
    let mut builder = bindgen::builder()
        .clang_arg("-D__HIP_PLATFORM_AMD__")
        // HIP's headers stay ordinary ones when they live in /usr/include.
        .clang_arg("-fretain-comments-from-system-headers")
        // C sees these under-aligned.
        .blocklist_file(r".*(hip_vector_types|hip_complex)\.h")
        .default_enum_style(bindgen::EnumVariation::NewType {
            is_bitfield: false,
            is_global: false,
        })
        .derive_debug(false)
        .use_core()
        .formatter(bindgen::Formatter::None);
    if let Some(dir) = resource_headers() {
        builder = builder.clang_args(["-idirafter", &dir.to_string_lossy()]);
    }
    builder
}

fn wrapper(include_dir: &Path) -> String {
    let mut source = "#include <hip/hip_runtime_api.h>\n".to_owned();
    for header in ["hip/library_types.h", "hip/hiprtc.h"] {
        if include_dir.join(header).is_file() {
            source += &format!("#include <{header}>\n");
        }
    }
    let read = |header: &str| fs::read_to_string(include_dir.join(header)).unwrap_or_default();
    // HIP 5 has OpenGL's part in its main header. Since then, some installs ship only this one.
    let open_gl = "hip/amd_detail/amd_hip_gl_interop.h";
    let declares_gl = |header| read(header).contains("hipError_t hipGLGetDevices");
    if declares_gl(open_gl) && !declares_gl("hip/hip_runtime_api.h") {
        source += &format!("#include <{open_gl}>\n");
    }
    let extensions = read("hip/hip_ext.h");
    source.extend(
        LAUNCH_EXTENSIONS
            .iter()
            .filter_map(|name| c_function(&extensions, name)),
    );
    source + &api_ids(include_dir).unwrap_or_default()
}

/// The declaration of a function that has C linkage, without its default arguments.
fn c_function(header: &str, name: &str) -> Option<String> {
    let (_, rest) = header.split_once(&format!("extern \"C\" hipError_t {name}("))?;
    let (parameters, _) = rest.split_once(");")?;
    let parameters: Vec<_> = (parameters.split(','))
        .filter_map(|parameter| parameter.split('=').next())
        .collect();
    Some(format!("hipError_t {name}({});\n", parameters.join(",")))
}

/// The enum of API ids, cut from a header whose remainder is C++.
fn api_ids(include_dir: &Path) -> Option<String> {
    let text = fs::read_to_string(include_dir.join("hip/amd_detail/hip_prof_str.h")).ok()?;
    let (before, rest) = text.split_once("enum hip_api_id_t {")?;
    let (members, _) = rest.split_once("};")?;
    let helpers: Vec<_> = before
        .lines()
        .filter(|line| line.starts_with("#define HIP_API_ID_"))
        .collect();
    Some(format!(
        "{}\nenum hip_api_id_t {{{members}}};\n",
        helpers.join("\n")
    ))
}

/// The folder with `stddef.h` that came with libclang. A libclang that was unpacked somewhere,
/// with no `clang` program beside it, does not find it alone.
fn resource_headers() -> Option<PathBuf> {
    let library = fs::canonicalize(clang_sys::get_library()?.path()).ok()?;
    let dir = library.parent()?;
    let is_llvm = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("llvm-"))
    };
    let debian = children(dir.parent()?)
        .into_iter()
        .rev()
        .filter(is_llvm)
        .map(|llvm| llvm.join("lib"));
    let versions = [dir.to_owned()]
        .into_iter()
        .chain(debian)
        .flat_map(|lib| children(&lib.join("clang")));
    versions
        .map(|version| version.join("include"))
        .find(|include| include.join("stddef.h").is_file())
}

fn complete(source: &str, folder: &Path, seen: &Seen) -> Result<Vec<Item>> {
    let mut items: Vec<_> = syn::parse_file(source)?
        .items
        .into_iter()
        .filter_map(tidy)
        .collect();
    let dropped = macros::declare(&super::api::Api::new(&items), &seen.macros)?;
    items.extend(dropped);
    let headers = seen.files.iter().filter(|file| file.starts_with(folder));
    let headers = headers
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(|file| fs::read_to_string(file).ok());
    let comments = headers
        .flat_map(|text| docs::macro_comments(&text))
        .collect();
    for item in &mut items {
        add_macro_comment(item, &comments);
        // bindgen documents its own helpers in Markdown already.
        if !item_name(item).is_some_and(|name| name.starts_with("__Bindgen")) {
            docs::convert(item);
        }
    }
    Ok(items)
}

fn add_macro_comment(item: &mut Item, comments: &BTreeMap<String, String>) {
    let name = item_name(item).unwrap_or_default();
    let (name, attrs) = match item {
        Item::Const(constant) => (name, &mut constant.attrs),
        Item::Impl(block) => match block.items.as_mut_slice() {
            [syn::ImplItem::Const(member)] => (member.ident.to_string(), &mut member.attrs),
            _ => return,
        },
        _ => return,
    };
    if let Some(comment) = comments.get(&name).filter(|_| attrs.is_empty()) {
        attrs.push(syn::parse_quote!(#[doc = #comment]));
    }
}

/// Turns the members of unnamed enums into plain constants, and drops the preprocessor's own flags.
fn tidy(item: Item) -> Option<Item> {
    let name = item_name(&item).unwrap_or_default();
    match item {
        _ if name.starts_with("_bindgen_ty_") => None,
        Item::Const(_) if name.starts_with("__") || name.ends_with("DEPRECATED_MSG") => None,
        Item::Const(mut constant)
            if type_name(&constant.ty).is_some_and(|ty| ty.starts_with("_bindgen_ty_")) =>
        {
            let syn::Expr::Call(call) = &*constant.expr else {
                return None;
            };
            let value = call.args.first()?.clone();
            *constant.ty = if integer(&value)? < 0 {
                syn::parse_quote!(i32)
            } else {
                syn::parse_quote!(u32)
            };
            *constant.expr = value;
            Some(Item::Const(constant))
        }
        // bindgen derives it for opaque types whatever it is told, and the pass writes its own.
        Item::Struct(mut item) => {
            item.attrs
                .retain(|attr| *attr != syn::parse_quote!(#[derive(Debug)]));
            Some(Item::Struct(item))
        }
        item => Some(item),
    }
}
