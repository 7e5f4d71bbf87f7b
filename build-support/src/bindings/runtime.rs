//! The rules of HIP's own functions. They are known to hold there, and for no other library.

use proc_macro2::TokenStream;
use quote::quote;

use super::api::{Api, Function, Named, Ty};
use super::{Result, Subject, compat, snapshot};

/// What hip-sys binds.
pub struct Runtime;

/// hiprtc.h adds names to the runtime's enums, so the two are read together and divided by name.
pub fn is_hiprtc(name: &str) -> bool {
    let start = name.trim_start_matches(['_', 'i']).get(..6);
    start.is_some_and(|start| start.eq_ignore_ascii_case("hiprtc"))
}

/// The functions that must not be taken from a runtime of the other major version.
pub fn refused(api: &Api) -> Result<Vec<&str>> {
    let other = match api.version().map(|version| version.major) {
        Some(6) => 7,
        Some(7) => 6,
        // The loader refuses every other major outright.
        _ => return Ok(Vec::new()),
    };
    let theirs = Api::new(&snapshot::nearest(Some(other))?);
    Ok(compat::incompatible(api, &theirs))
}

impl Subject for Runtime {
    fn owns(&self, name: &str) -> bool {
        !is_hiprtc(name)
    }

    fn success(&self, name: &str) -> Option<i64> {
        (name == "hipError_t").then_some(0)
    }

    fn failure(&self, api: &Api, function: &Function) -> Option<TokenStream> {
        Some(match api.resolve_output(&function.output) {
            Ty::Void => quote!(()),
            Ty::Enum(name) if name == "hipError_t" => quote!(__unbound.status()),
            // Callers print these strings without a check for null.
            ty if ty.is_c_string() => quote!(__unbound.text().as_ptr()),
            Ty::Scalar(name) if name == "c_int" => quote!(-1),
            _ => quote!(Default::default()),
        })
    }

    fn is_output(&self, api: &Api, _: &Function, param: &Named) -> bool {
        is_output(param, &api.resolve(&param.ty))
    }

    fn takes_c_strings(&self) -> bool {
        true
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
