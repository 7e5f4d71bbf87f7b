//! The macros that bindgen drops: second names, and numbers cast to a type.

use quote::quote;
use syn::Item;

use super::api::Api;
use super::{Result, ident};

/// A macro as the preprocessor saw it.
#[derive(Debug)]
pub struct Macro {
    pub name: String,
    pub body: Vec<String>,
}

pub fn declare(api: &Api, macros: &[Macro]) -> Result<Vec<Item>> {
    let mut declared: Vec<&str> = Vec::new();
    let mut tokens = quote!();
    for Macro { name, body } in macros {
        if api.declares(name) || declared.contains(&name.as_str()) {
            continue;
        }
        let item = match body.as_slice() {
            [target] => second_name(api, name, expand(target, macros)),
            _ => cast(api, name, body),
        };
        if let Some(item) = item {
            declared.push(name);
            tokens.extend(item);
        }
    }
    // Where an inline function redirects a name to its revision, bindgen drops that too.
    for symbol in api.functions.keys().rev() {
        if let Some(name) = without_revision(symbol)
            && !api.declares(name)
            && !declared.contains(&name)
        {
            declared.push(name);
            tokens.extend(second_name(api, name, symbol));
        }
    }
    Ok(syn::parse2::<syn::File>(tokens)?.items)
}

/// Follows a chain of macros that each stand for one name.
fn expand<'a>(mut name: &'a str, macros: &'a [Macro]) -> &'a str {
    for _ in macros {
        match macros
            .iter()
            .find(|other| other.name == name)
            .map(|other| other.body.as_slice())
        {
            Some([next]) => name = next,
            _ => break,
        }
    }
    name
}

/// `hipChooseDevice` for `hipChooseDeviceR0600`.
fn without_revision(symbol: &str) -> Option<&str> {
    let (name, revision) = symbol.rsplit_once('R')?;
    (revision.len() == 4 && revision.bytes().all(|byte| byte.is_ascii_digit())).then_some(name)
}

fn second_name(api: &Api, name: &str, target: &str) -> Option<proc_macro2::TokenStream> {
    let name = ident(name);
    if api.declares(target) {
        let target = ident(target);
        return Some(quote!(pub use self::#target as #name;));
    }
    let (owner, _) = api.enums.iter().find(|(_, e)| e.value(target).is_some())?;
    let (owner, target) = (ident(owner), ident(target));
    Some(quote!(impl #owner { pub const #name: #owner = #owner::#target; }))
}

/// `((hipStream_t)2)`, `((void*)0x01)` or `((int)-1)`.
fn cast(api: &Api, name: &str, body: &[String]) -> Option<proc_macro2::TokenStream> {
    let text = body.concat();
    let (c_type, number) = text
        .strip_prefix('(')?
        .trim_start_matches('(')
        .split_once(')')?;
    let number = number
        .trim_matches(['(', ')'])
        .trim_end_matches(['u', 'U', 'l', 'L']);
    let value = match number.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok()?,
        None => number.parse().ok()?,
    };
    let (name, value) = (ident(name), proc_macro2::Literal::i64_unsuffixed(value));
    let (ty, value) = match c_type {
        "int" => (quote!(::core::ffi::c_int), quote!(#value)),
        "unsigned" | "unsignedint" => (quote!(::core::ffi::c_uint), quote!(#value as _)),
        "void*" => (quote!(*mut ::core::ffi::c_void), quote!(#value as _)),
        _ if api.is_type(c_type) => {
            let ty = ident(c_type);
            match api.resolve_name(c_type) {
                super::api::Ty::Enum(owner) => {
                    let owner = ident(&owner);
                    (quote!(#ty), quote!(#owner(#value as _)))
                }
                _ => (quote!(#ty), quote!(#value as _)),
            }
        }
        _ => return None,
    };
    Some(quote!(pub const #name: #ty = #value;))
}
