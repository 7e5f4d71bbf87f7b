//! How a library tells its version.

use hip_discovery::Version;
use proc_macro2::TokenStream;
use quote::quote;

use crate::bindings::api::{Api, Ty};
use crate::bindings::{Result, c_string};

/// The functions through which a loaded library tells its version.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum VersionCall<'a> {
    /// `status function(int*)`, and the factor of the major in that number. The minor's is 100.
    Number(&'a str, u32),
    /// `status function(char*, size_t)`, which writes text that starts like `5.2.0`.
    Text(&'a str),
    /// `uint32_t function()` for the major, and another for the minor.
    Parts(&'a str, &'a str),
    /// For a library that tells it in no such way. It is taken to have its headers' version, so
    /// none is refused.
    Unchecked,
}

impl VersionCall<'_> {
    /// The version that the headers' `macros` give.
    pub(super) fn of_headers(self, api: &Api, macros: &[&str]) -> Result<Version> {
        let number = |&name: &&str| {
            (api.number(name)).ok_or(format!(
                "the headers do not define {name} as a number, or it has none of the prefixes"
            ))
        };
        let numbers: std::result::Result<Vec<_>, _> = macros.iter().map(number).collect();
        match (numbers?.as_slice(), self) {
            (&[packed], Self::Number(_, factor)) => Ok(Version::unpack(packed, factor)),
            (&[major, minor], _) => Ok(Version::new(major, minor, 0)),
            (&[major, minor, patch], _) => Ok(Version::new(major, minor, patch)),
            _ => Err(format!("{macros:?} are not a major, a minor and perhaps a patch").into()),
        }
    }

    /// The same for hip-sys's loader, which relies on the signatures that are checked here.
    pub(super) fn to_tokens(self, api: &Api) -> Result<TokenStream> {
        let scalar = |name: &str| Ty::Scalar(name.to_owned());
        let pointer = |name| Ty::Pointer {
            mutable: true,
            to: Box::new(scalar(name)),
        };
        let checked = |name: &str, params: &[Ty]| {
            let function = (api.functions.get(name))
                .ok_or(format!("the headers do not declare the function {name}"))?;
            let actual: Vec<_> = (function
                .params
                .iter()
                .map(|parameter| api.resolve(&parameter.ty)))
            .collect();
            let returns_int = match api.resolve_output(&function.output) {
                Ty::Scalar(name) => ["u32", "i32", "c_int", "c_uint"].contains(&name.as_str()),
                other => matches!(other, Ty::Enum(_)),
            };
            (actual == params && returns_int)
                .then(|| c_string(name))
                .ok_or(format!("{name} lacks the signature that VersionCall documents for {self:?}; VersionCall::Unchecked needs none"))
        };
        Ok(match self {
            Self::Unchecked => quote!(Unchecked),
            Self::Number(name, factor) => {
                let name = checked(name, &[pointer("c_int")])?;
                quote!(Number(#name, #factor))
            }
            Self::Text(name) => {
                let name = checked(name, &[pointer("c_char"), scalar("usize")])?;
                quote!(Text(#name))
            }
            Self::Parts(major, minor) => {
                let (major, minor) = (checked(major, &[])?, checked(minor, &[])?);
                quote!(Parts(#major, #minor))
            }
        })
    }
}
