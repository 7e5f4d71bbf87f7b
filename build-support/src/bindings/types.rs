//! One crate's types and constants, with the impls that need no formatting.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Item;

use super::api::{Api, Ty, item_name};
use super::{Subject, ident};

pub fn emit(api: &Api, items: &[Item], subject: &dyn Subject, fmt: bool) -> TokenStream {
    let mut tokens = TokenStream::new();
    let mut shared = BTreeSet::new();
    for item in items {
        let Some(name) = item_name(item).or_else(|| asserted_type(item)) else {
            continue;
        };
        if !subject.owns(&name) {
            continue;
        }
        match item {
            Item::ForeignMod(_) => {}
            // bindgen measured these with C's under-aligned vector types.
            Item::Const(_) if holds_vector(api, &api.resolve_name(&name)) => {}
            Item::Use(item) if !subject.owns(&api.renames[&name]) => {
                let (docs, alias, target) = (&item.attrs, ident(&name), ident(&api.renames[&name]));
                let home = ident(subject.home_of(&api.renames[&name]));
                tokens.extend(quote!(#(#docs)* pub use ::#home::#target as #alias;));
                if shared.insert(target.clone()) {
                    tokens.extend(quote!(pub use ::#home::#target;));
                }
            }
            Item::Struct(_) if api.enums.contains_key(&name) || api.records.contains_key(&name) => {
                if !fmt {
                    tokens.extend(quote!(#[derive(Debug)]));
                }
                if subject.success(&name).is_some() {
                    tokens.extend(
                        quote!(#[must_use = "the call may have failed; `.result()?` checks it"]),
                    );
                }
                item.to_tokens(&mut tokens);
                tokens.extend(zeroed_default(&name));
                if api.enums.contains_key(&name) && name.ends_with("Flags") {
                    tokens.extend(flag_operators(&name));
                }
            }
            Item::Union(_) => {
                item.to_tokens(&mut tokens);
                tokens.extend(zeroed_default(&name));
                if !fmt {
                    tokens.extend(opaque_debug(&name));
                }
            }
            _ => item.to_tokens(&mut tokens),
        }
    }
    tokens
}

/// The type whose layout one of bindgen's `const _: () = { ["Size of T"][..]; .. }` blocks asserts.
fn asserted_type(item: &Item) -> Option<String> {
    let Item::Const(constant) = item else {
        return None;
    };
    let syn::Expr::Block(block) = &*constant.expr else {
        return None;
    };
    let first = block.block.stmts.first()?.to_token_stream().to_string();
    Some(
        first
            .split_once("\"Size of ")?
            .1
            .split_once('"')?
            .0
            .to_owned(),
    )
}

fn holds_vector(api: &Api, ty: &Ty) -> bool {
    match ty {
        Ty::Other(name) => !name.starts_with("__") && !api.constants.contains_key(name),
        Ty::Array(element, _) => holds_vector(api, element),
        Ty::Record(name) => api.records[name]
            .fields
            .iter()
            .any(|f| holds_vector(api, &api.resolve(&f.ty))),
        _ => false,
    }
}

fn zeroed_default(name: &str) -> TokenStream {
    let name = ident(name);
    quote! {
        impl Default for #name {
            #[inline]
            fn default() -> Self {
                // SAFETY: all-zero bytes are a value of every C type, as bindgen writes them.
                unsafe { ::core::mem::zeroed() }
            }
        }
    }
}

fn flag_operators(name: &str) -> TokenStream {
    let name = ident(name);
    let operators = [("BitOr", "bitor"), ("BitAnd", "bitand")].map(|(operator, method)| {
        let [assign, assign_method] = [format!("{operator}Assign"), format!("{method}_assign")];
        let [operator, method, assign, assign_method] =
            [operator, method, &assign, &assign_method].map(ident);
        quote! {
            impl ::core::ops::#operator for #name {
                type Output = Self;
                #[inline]
                fn #method(self, other: Self) -> Self {
                    Self(::core::ops::#operator::#method(self.0, other.0))
                }
            }
            impl ::core::ops::#assign for #name {
                #[inline]
                fn #assign_method(&mut self, other: Self) {
                    ::core::ops::#assign::#assign_method(&mut self.0, other.0);
                }
            }
        }
    });
    quote! {
        #(#operators)*
        impl #name {
            /// Whether every flag of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }
    }
}

fn opaque_debug(name: &str) -> TokenStream {
    let ty = ident(name);
    quote! {
        impl ::core::fmt::Debug for #ty {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.debug_struct(#name).finish_non_exhaustive()
            }
        }
    }
}
