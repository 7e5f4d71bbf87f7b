//! A declaration, checked against the headers and put in the generator's terms.

use std::collections::BTreeMap;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::{Declaration, Status};
use crate::bindings::api::{Api, Function, Named, Ty};
use crate::bindings::{Result, Subject, c_string, ident};

pub struct Rules<'a> {
    declaration: &'a Declaration<'a>,
    /// The names that other crates declare, each with its crate.
    imported: BTreeMap<String, &'a str>,
    /// By the name of the enum, with the number for success.
    statuses: BTreeMap<String, (i64, Status<'a>)>,
}

impl<'a> Rules<'a> {
    pub fn new(
        declaration: &'a Declaration<'a>,
        api: &Api,
        imported: BTreeMap<String, &'a str>,
    ) -> Result<Self> {
        let statuses = declaration.statuses.iter().map(|&it| resolve(api, it));
        let rules = Self {
            declaration,
            imported,
            statuses: statuses.collect::<Result<_>>()?,
        };
        rules.check_outputs(api)?;
        Ok(rules)
    }

    /// The functions whose result the declaration leaves open.
    pub fn undeclared<'b>(&self, api: &'b Api) -> Vec<&'b str> {
        (api.functions.values())
            .filter(|function| self.owns(&function.name) && self.failure(api, function).is_none())
            .map(|function| function.name.as_str())
            .collect()
    }

    /// The parameters and functions that are declared to no effect. Only misspelling one, or another
    /// version's headers, can cause that.
    pub fn unused(&self, api: &Api) -> Vec<String> {
        let lacks = |function, name| {
            api.functions
                .get(function)
                .is_some_and(|found| found.param(name).is_none())
        };
        let outputs = (self.declaration.outputs.iter())
            .filter(|&&(function, name)| lacks(function, name))
            .map(|(function, name)| format!("the parameter {name} of {function}"));
        let functions = (self.declaration.failures.iter())
            .filter(|(function, _)| !api.functions.contains_key(*function))
            .map(|(function, _)| format!("the function {function}"));
        outputs.chain(functions).collect()
    }

    /// A function that these headers lack is no fault, since it may be of another version.
    fn check_outputs(&self, api: &Api) -> Result<()> {
        for &(function, name) in &self.declaration.outputs {
            if let Some(param) = api
                .functions
                .get(function)
                .and_then(|found| found.param(name))
                && !matches!(api.resolve(&param.ty), Ty::Pointer { mutable: true, to } if *to != Ty::Void)
            {
                return Err(format!("{name} of {function} is no pointer to an output").into());
            }
        }
        Ok(())
    }

    /// `result()`, `Error` and, where hip-fmt does not give it, `Display`.
    pub fn status_impls(&self, fmt: bool) -> TokenStream {
        let own = self.statuses.iter().filter(|(name, _)| self.owns(name));
        let impls =
            own.map(|(name, (_, status))| {
                let (ty, success) = (ident(name), ident(status.success));
                let doc = format!(
                    " `Ok` for `{success}`, and otherwise the status as an error, for use with `?`."
                );
                let pattern = format!("{}({{}})", status.name);
                let display = (!fmt).then(|| quote! {
                impl ::core::fmt::Display for #ty {
                    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                        f.pad(&format!(#pattern, self.0))
                    }
                }
            });
                quote! {
                    impl #ty {
                        #[doc = #doc]
                        #[inline]
                        pub const fn result(self) -> Result<(), Self> {
                            if self.0 == Self::#success.0 { Ok(()) } else { Err(self) }
                        }
                    }
                    impl ::std::error::Error for #ty {}
                    #display
                }
            });
        impls.collect()
    }
}

fn resolve<'a>(api: &Api, status: Status<'a>) -> Result<(String, (i64, Status<'a>))> {
    let Ty::Enum(name) = api.resolve_name(status.name) else {
        return Err(format!("the status {} is not an enum of the headers", status.name).into());
    };
    let value = |member: &str| {
        api.enums[&name]
            .value(member)
            .ok_or(format!("{} has no member {member}", status.name))
    };
    let success = value(status.success)?;
    for failure in [status.no_library, status.no_function] {
        if value(failure)? == success {
            return Err(format!(
                "{failure} means success, so it cannot stand for something missing"
            )
            .into());
        }
    }
    Ok((name, (success, status)))
}

impl Subject for Rules<'_> {
    fn owns(&self, name: &str) -> bool {
        !self.imported.contains_key(name)
    }

    fn home_of(&self, name: &str) -> &str {
        self.imported[name]
    }

    fn success(&self, name: &str) -> Option<i64> {
        self.statuses.get(name).map(|&(success, _)| success)
    }

    fn failure(&self, api: &Api, function: &Function) -> Option<TokenStream> {
        let mut declared = self.declaration.failures.iter();
        let declared = declared.find(|(name, _)| *name == function.name);
        let declared = declared.map(|&(_, value)| Literal::i64_suffixed(value));
        match api.resolve_output(&function.output) {
            Ty::Void => Some(quote!(())),
            Ty::Enum(name) if name == "hipError_t" => Some(quote!(__unbound.status())),
            Ty::Enum(name) => {
                let ty = ident(&name);
                let Some((_, status)) = self.statuses.get(&name) else {
                    return declared.map(|value| quote!(#ty(#value as _)));
                };
                let (no_function, no_library) =
                    (ident(status.no_function), ident(status.no_library));
                Some(
                    quote!(if __unbound.is_function() { #ty::#no_function } else { #ty::#no_library }),
                )
            }
            // Callers print these strings without a check for null.
            ty if ty.is_c_string() => {
                let name = self.declaration.name;
                let text = c_string(&format!(
                    "{name} could not be loaded, or lacks this function"
                ));
                Some(quote!(#text.as_ptr()))
            }
            Ty::Pointer { .. } => Some(quote!(::core::ptr::null_mut())),
            Ty::Scalar(name) if name == "bool" => {
                Some(declared.map_or(quote!(false), |parameter| quote!(#parameter != 0)))
            }
            Ty::Scalar(_) => declared.map(|value| quote!(#value as _)),
            _ => None,
        }
    }

    fn is_output(&self, _: &Api, function: &Function, param: &Named) -> bool {
        (self.declaration.outputs).contains(&(&function.name, &param.name))
    }

    fn takes_c_strings(&self) -> bool {
        self.declaration.takes_c_strings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bindings::{Features, generate};

    const HEADERS: &str = r#"
        pub struct status(pub u32);
        impl status {
            pub const bad: status = status(0);
            pub const good: status = status(1);
            pub const absent: status = status(2);
        }
        unsafe extern "C" { pub fn create(handle: *mut *mut u8, on_device: *mut f32, data: *const c_char) -> status; }
        unsafe extern "C" { pub fn depth(level: u32) -> c_int; }
    "#;
    const STATUS: Status<'_> = Status {
        name: "status",
        success: "good",
        no_library: "bad",
        no_function: "absent",
    };

    /// The functions that are left open, and the traced bindings without spaces.
    fn outcome(declaration: Declaration<'_>) -> Result<(String, String)> {
        let items = syn::parse_file(HEADERS)?.items;
        let api = Api::new(&items);
        let rules = Rules::new(&declaration, &api, BTreeMap::new())?;
        let features = Features {
            fmt: true,
            trace: true,
        };
        let code = generate(&api, &items, &rules, &[], features).to_string();
        Ok((rules.undeclared(&api).join(" "), code.replace(' ', "")))
    }

    fn declaration() -> Declaration<'static> {
        Declaration::new("mock", "mock")
    }

    #[test]
    fn no_result_is_made_up() {
        assert_eq!(outcome(declaration()).unwrap().0, "create depth");
        let (open, code) = outcome(declaration().status(STATUS)).unwrap();
        assert_eq!(open, "depth");
        assert!(code.contains("fncreate") && !code.contains("fndepth"));
        let (open, code) = outcome(declaration().status(STATUS).when_missing("depth", -1)).unwrap();
        assert_eq!(open, "");
        assert!(code.contains("Err(__unbound)=>-1i64as_"));
    }

    #[test]
    fn a_trace_follows_only_declared_pointers() {
        let (_, code) = outcome(declaration().status(STATUS)).unwrap();
        assert!(!code.contains("Output::read") && !code.contains("Quoted"));
        let declared = declaration()
            .status(STATUS)
            .outputs("create", &["handle"])
            .c_strings();
        let (_, code) = outcome(declared).unwrap();
        assert_eq!(code.matches("Output::read").count(), 1);
        assert!(
            code.contains("Output::read(handle,__result.0==1)")
                && code.contains("Quoted::new(data)")
        );
    }

    #[test]
    fn misspelled_names_are_listed() {
        let api = Api::new(&syn::parse_file(HEADERS).unwrap().items);
        let declared = declaration()
            .outputs("create", &["handle", "hand"])
            .when_missing("dept", -1);
        let unused = Rules::new(&declared, &api, BTreeMap::new())
            .unwrap()
            .unused(&api);
        assert_eq!(
            unused,
            ["the parameter hand of create", "the function dept"]
        );
    }

    #[test]
    fn a_wrong_declaration_is_named() {
        let with = |status| declaration().status(status);
        for (declaration, expected) in [
            (
                with(Status {
                    name: "state",
                    ..STATUS
                }),
                "the status state is not an enum",
            ),
            (
                with(Status {
                    success: "fine",
                    ..STATUS
                }),
                "status has no member fine",
            ),
            (
                with(Status {
                    no_function: "good",
                    ..STATUS
                }),
                "good means success",
            ),
            (
                declaration().outputs("depth", &["level"]),
                "level of depth is no pointer",
            ),
        ] {
            let error = outcome(declaration).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
