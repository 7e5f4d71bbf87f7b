//! The code that reports a call to `hip_sys::trace`.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::api::{Api, Function, Ty};
use super::text::{c_name, callback_address, is_printable};
use super::{Subject, ident};

/// Wraps `call`, the expression that calls `function`.
pub fn wrap(
    api: &Api,
    subject: &dyn Subject,
    function: &Function,
    call: TokenStream,
) -> TokenStream {
    let name = api.source_name(&function.name);
    let output = api.resolve_output(&function.output);
    let success = match &output {
        Ty::Enum(name) => subject.success(name).map(Literal::i64_unsuffixed),
        _ => None,
    };
    let succeeded = success.map_or(quote!(false), |success| quote!(__result.0 == #success));
    let result = value(&output, &quote!(__result));
    let arguments = function.params.iter().map(|param| {
        let (label, place) = (c_name(&param.name), ident(&param.name));
        let ty = api.resolve(&param.ty);
        let value = if subject.is_output(api, function, param) {
            // SAFETY (of the output): the function has just written one value there.
            quote!(unsafe { __trace::Output::read(#place, #succeeded) })
        } else if ty.is_c_string() && !subject.takes_c_strings() {
            quote!(#place)
        } else {
            value(&ty, &quote!(#place))
        };
        quote!((#label, &#value))
    });
    // Whatever is selected, since a launch may be traced without its lookup.
    let remember = match &function.params[..] {
        [kernel, _, symbol] if name == "hipModuleGetFunction" => {
            let (kernel, symbol) = (ident(&kernel.name), ident(&symbol.name));
            // SAFETY (of the output): the function has just written the handle of that name.
            quote!(if #succeeded { unsafe { __trace::Kernel::remember(#kernel.cast(), #symbol) } })
        }
        _ => quote!(),
    };
    quote! {
        let __call = __trace::Call::begin(#name);
        let __result = #call;
        #remember
        if let Some(__call) = __call {
            __call.end(&[#(#arguments),*], &#result);
        }
        __result
    }
}

fn value(ty: &Ty, place: &TokenStream) -> TokenStream {
    match ty {
        // SAFETY (of the output): a result of this type is a C string, as is a declared parameter.
        _ if ty.is_c_string() => {
            quote!(unsafe { __trace::Quoted::new(#place) })
        }
        Ty::Pointer { to, .. } if matches!(&**to, Ty::Record(name) if name == "ihipModuleSymbol_t") =>
        {
            quote!(__trace::Kernel(#place.cast()))
        }
        Ty::Callback(_) => callback_address(place),
        _ if is_printable(ty) => place.clone(),
        _ => quote!(hip_fmt::field::Hidden),
    }
}
