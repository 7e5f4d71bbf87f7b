//! For each C function: the `unsafe fn` that jumps through its slot, and the signature that a back
//! end's version must have.

use std::ffi::CString;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{ReturnType, Type};

use super::api::{Api, Function, Ty, type_name};
use super::{Crate, ident, trace};

/// `refused` names the functions that must not be taken from a runtime of another major version.
pub fn emit(api: &Api, owner: Crate, refused: &[&str], traced: bool) -> TokenStream {
    // The map's order is the table's, which the loader searches by bisection.
    let functions: Vec<_> = api
        .functions
        .values()
        .filter(|f| Crate::owning(&f.name) == owner)
        .collect();
    let count = functions.len();
    let names = functions.iter().map(|function| c_string(&function.name));
    let stubs = functions
        .iter()
        .enumerate()
        .map(|(index, function)| stub(api, index, function, traced));
    let refused = refused
        .iter()
        .filter(|name| Crate::owning(name) == owner)
        .map(|name| c_string(name));
    let signatures = functions.iter().map(|function| signature(api, function));
    let (aliases, targets): (Vec<_>, Vec<_>) = api
        .renames
        .iter()
        .filter(|(_, target)| functions.iter().any(|f| f.name == **target))
        .unzip();
    let alias_idents = aliases.iter().map(|alias| ident(alias));
    let target_idents = targets.iter().map(|target| ident(target));
    quote! {
        static SLOTS: [Slot; #count] = [const { Slot::empty() }; #count];
        pub(crate) static TABLE: Table = Table {
            names: &[#(#names),*],
            slots: &SLOTS,
            aliases: &[#((#aliases, #targets)),*],
            refused: &[#(#refused),*],
            find: crate::loader::find,
        };
        #(#stubs)*
        #[doc(hidden)]
        pub mod __signatures {
            use super::*;
            #(#signatures)*
            #(pub use self::#target_idents as #alias_idents;)*
        }
    }
}

fn c_string(text: &str) -> Literal {
    Literal::c_string(&CString::new(text).unwrap_or_default())
}

fn stub(api: &Api, index: usize, function: &Function, traced: bool) -> TokenStream {
    let Function { docs, output, .. } = function;
    let name = ident(&function.name);
    let params: Vec<_> = function
        .params
        .iter()
        .map(|param| ident(&param.name))
        .collect();
    let types: Vec<_> = function.params.iter().map(|param| &param.ty).collect();
    let failure = failure(api, function);
    let call = quote! {
        match SLOTS[#index].address(&TABLE, #index) {
            // SAFETY: the slot holds this function, and the caller keeps to its contract.
            Ok(__address) => unsafe {
                ::core::mem::transmute::<Address, unsafe extern "C" fn(#(#types),*) #output>(__address)(#(#params),*)
            },
            Err(__unbound) => #failure,
        }
    };
    let body = if traced {
        trace::wrap(api, function, call)
    } else {
        call
    };
    let summary = docs.is_empty().then(|| {
        let text = format!(" The C function `{}`.", function.name);
        quote!(#[doc = #text])
    });
    quote! {
        #summary
        #(#docs)*
        #[doc = ""]
        #[doc = " # Safety"]
        #[doc = ""]
        #[doc = " The arguments must meet the requirements of the C function."]
        #[inline]
        pub unsafe fn #name(#(#params: #types),*) #output {
            #body
        }
    }
}

/// What a function returns when there is nothing to call.
fn failure(api: &Api, function: &Function) -> TokenStream {
    match api.resolve_output(&function.output) {
        Ty::Void => quote!(()),
        Ty::Enum(name) if name == "hipError_t" => quote!(__unbound.status()),
        Ty::Enum(name) if name == "hiprtcResult" => {
            quote!(hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR)
        }
        // Callers print these strings without a check for null.
        Ty::Pointer { mutable: false, to } if to.is_char() => quote!(__unbound.text().as_ptr()),
        Ty::Scalar(name) if name == "c_int" => quote!(-1),
        _ => quote!(Default::default()),
    }
}

fn signature(api: &Api, function: &Function) -> TokenStream {
    let (name, symbol) = (ident(&function.name), c_string(&function.name));
    let types = function
        .params
        .iter()
        .map(|param| without_const(api, &param.ty));
    let output = match &function.output {
        ReturnType::Default => quote!(),
        ReturnType::Type(_, ty) => {
            let ty = without_const(api, ty);
            quote!(-> #ty)
        }
    };
    quote! {
        pub const fn #name(function: unsafe extern "C" fn(#(#types),*) #output) -> Symbol {
            // SAFETY: the function has this symbol's signature, but for constness.
            unsafe { Symbol::__new(#symbol, function as *const ()) }
        }
    }
}

/// Constness moves between HIP versions, so back ends write `*mut` throughout.
fn without_const(api: &Api, ty: &Type) -> TokenStream {
    if let Type::Ptr(pointer) = ty {
        let element = without_const(api, &pointer.elem);
        return quote!(*mut #element);
    }
    match type_name(ty).and_then(|name| api.typedefs.get(&name)) {
        Some(target) if matches!(api.resolve(target), Ty::Pointer { .. }) => {
            without_const(api, target)
        }
        _ => quote!(#ty),
    }
}
