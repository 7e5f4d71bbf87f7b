//! For each C function: the `unsafe fn` that jumps through its slot, and the signature that a back
//! end's version must have.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ReturnType, Type};

use super::api::{Api, Function, Ty, type_name};
use super::{Subject, c_string, ident, trace};

pub fn emit(api: &Api, subject: &dyn Subject, refused: &[&str], traced: bool) -> TokenStream {
    // The map's order is the table's, which the loader searches by bisection.
    let (functions, failures): (Vec<_>, Vec<_>) = (api.functions.values())
        .filter(|function| subject.owns(&function.name))
        .filter_map(|function| Some((function, subject.failure(api, function)?)))
        .unzip();
    let count = functions.len();
    let names = functions.iter().map(|function| c_string(&function.name));
    let stubs = functions
        .iter()
        .zip(failures)
        .enumerate()
        .map(|(index, (function, failure))| {
            let mut body = call(index, function, &failure);
            if traced {
                body = trace::wrap(api, subject, function, body);
            }
            stub(function, &body)
        });
    let refused = refused
        .iter()
        .filter(|name| subject.owns(name))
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
            find: __find,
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

fn parameters(function: &Function) -> (Vec<proc_macro2::Ident>, Vec<&Type>) {
    let params = function.params.iter();
    params.map(|param| (ident(&param.name), &param.ty)).unzip()
}

fn call(index: usize, function: &Function, failure: &TokenStream) -> TokenStream {
    let ((params, types), output) = (parameters(function), &function.output);
    quote! {
        match SLOTS[#index].address(&TABLE, #index) {
            // SAFETY: the slot holds this function, and the caller keeps to its contract.
            Ok(__address) => unsafe {
                ::core::mem::transmute::<Address, unsafe extern "C" fn(#(#types),*) #output>(__address)(#(#params),*)
            },
            Err(__unbound) => #failure,
        }
    }
}

fn stub(function: &Function, body: &TokenStream) -> TokenStream {
    let Function { docs, output, .. } = function;
    let (name, (params, types)) = (ident(&function.name), parameters(function));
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
