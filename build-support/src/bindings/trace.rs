//! The code that reports a call to `hip_sys::trace`.

use proc_macro2::TokenStream;
use quote::quote;

use super::api::{Api, Function, Named, Ty};
use super::ident;
use super::text::{c_name, callback_address, is_printable};

/// Wraps `call`, the expression that calls `function`.
pub fn wrap(api: &Api, function: &Function, call: TokenStream) -> TokenStream {
    let name = api.source_name(&function.name);
    let output = api.resolve_output(&function.output);
    let succeeded = match &output {
        Ty::Enum(name) if name == "hipError_t" || name == "hiprtcResult" => quote!(__result.0 == 0),
        _ => quote!(false),
    };
    let result = value(&output, &quote!(__result));
    let arguments = function.params.iter().map(|param| {
        let (label, place) = (c_name(&param.name), ident(&param.name));
        let ty = api.resolve(&param.ty);
        let value = if is_output(param, &ty) {
            // SAFETY (of the output): the function has just written one value there.
            quote!(unsafe { __trace::Output::read(#place, #succeeded) })
        } else {
            value(&ty, &quote!(#place))
        };
        quote!((#label, &#value))
    });
    quote! {
        let __call = __trace::Call::begin(#name);
        let __result = #call;
        if let Some(__call) = __call {
            __call.end(&[#(#arguments),*], &#result);
        }
        __result
    }
}

fn value(ty: &Ty, place: &TokenStream) -> TokenStream {
    match ty {
        // SAFETY (of the output): HIP's `const char*` parameters and results are all C strings.
        Ty::Pointer { mutable: false, to } if to.is_char() => {
            quote!(unsafe { __trace::Quoted::new(#place) })
        }
        Ty::Callback(_) => callback_address(place),
        _ if is_printable(ty) => place.clone(),
        _ => quote!(::hip_fmt::field::Hidden),
    }
}

/// Whether the function returns one value through this parameter.
///
/// C does not tell that from an array, which may be empty and must not be read, and snapshots have
/// no documentation to ask. So anything that is named like an array is left alone.
fn is_output(param: &Named, ty: &Ty) -> bool {
    let Ty::Pointer { mutable: true, to } = ty else {
        return false;
    };
    let is_value = match &**to {
        Ty::Scalar(name) => !["c_char", "c_uchar", "u8", "bool"].contains(&name.as_str()),
        Ty::Enum(_) | Ty::Pointer { .. } => true,
        _ => false,
    };
    let name = param.name.to_lowercase();
    let name = name.trim_end_matches("_out");
    let is_single = ["flags", "status", "bytes", "bias", "address"]
        .iter()
        .any(|end| name.ends_with(end))
        || name == "ms"
        || name.trim_start_matches('p').starts_with("num");
    let is_array = name.ends_with('s') && !is_single
        || ["option", "_arr", "mask", "list"]
            .iter()
            .any(|part| name.contains(part))
        || ["extra", "from", "to", "data"].contains(&name);
    is_value && !is_array
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bindings::snapshot;

    #[test]
    fn outputs_are_read_and_arrays_are_not() {
        let api = Api::new(&snapshot::nearest(Some(7)).unwrap());
        let outputs = |function: &str| -> Vec<&str> {
            let params = api.functions[function].params.iter();
            params
                .filter(|param| is_output(param, &api.resolve(&param.ty)))
                .map(|param| &*param.name)
                .collect()
        };
        assert_eq!(outputs("hipMalloc"), ["ptr"]);
        assert_eq!(outputs("hipEventElapsedTime"), ["ms"]);
        assert_eq!(outputs("hipModuleGetGlobal"), ["dptr", "bytes"]);
        assert_eq!(outputs("hipGraphGetEdges"), ["numEdges"]);
        assert_eq!(outputs("hiprtcCreateProgram"), ["prog"]);
        assert_eq!(outputs("hiprtcLinkCreate"), ["hip_link_state_ptr"]);
        for function in [
            "hipModuleLaunchKernel",
            "hipLaunchKernel",
            "hipSetValidDevices",
            "hipExtStreamGetCUMask",
        ] {
            assert!(outputs(function).is_empty(), "{function}");
        }
    }
}
