//! Lists everything that the bindings declare, for tests that must cover all of it.

use quote::ToTokens;

use super::api::{Api, Ty};
use super::runtime::is_hiprtc;
use super::text::c_name;

/// `check_enum!(Type: A B);` for each enum.
pub fn enums(api: &Api) -> String {
    let line = |(name, enumeration): (&String, &super::api::Enum)| {
        let members: Vec<_> = enumeration
            .members
            .iter()
            .map(|(member, _)| member.as_str())
            .collect();
        format!("check_enum!({name}: {});\n", members.join(" "))
    };
    format!("{{\n{}}}", api.enums.iter().map(line).collect::<String>())
}

/// `check_record!(Type: fields);` for each struct and union, with the number of fields that a
/// struct must print.
pub fn records(api: &Api) -> String {
    let line = |(name, record): (&String, &super::api::Record)| {
        let fields =
            (!record.is_union).then(|| record.declared_fields().count() + record.bitfields.len());
        format!("check_record!({name}: {fields:?});\n")
    };
    format!("{{\n{}}}", api.records.iter().map(line).collect::<String>())
}

/// The source of `confirm`, which has the C++ compiler judge [`facts`].
pub const CONFIRM: &str = include_str!("confirm.rs");

/// An array of pairs: a C++ expression, and the value that the bindings give it.
pub fn facts(api: &Api, owned: &dyn Fn(&str) -> bool) -> String {
    let mut facts = Facts {
        api,
        text: String::new(),
    };
    for (name, enumeration) in &api.enums {
        for (member, _) in &enumeration.members {
            // hiprtc.h adds names to two of the runtime's enums.
            if owned(if is_hiprtc(member) { member } else { name }) {
                facts.add(member, &format!("{name}::{member}.0"));
            }
        }
    }
    for (name, constant) in api.constants.iter().filter(|(name, _)| owned(name)) {
        match api.resolve(&constant.ty) {
            Ty::Scalar(_) | Ty::Pointer { .. } => facts.add(name, name),
            Ty::Enum(_) => facts.add(name, &format!("{name}.0")),
            _ => {}
        }
    }
    let types = api
        .enums
        .keys()
        .chain(api.records.keys())
        .chain(api.typedefs.keys())
        .chain(api.renames.keys());
    for name in types.filter(|name| owned(name) && api.is_type(name) && !is_nested(api, name)) {
        if !matches!(api.resolve_name(name), Ty::Record(record) if api.records[&record].is_opaque())
        {
            facts.size_and_alignment(name, name);
        }
        if api.records.contains_key(name) {
            facts.fields(name, name, "", "");
        }
    }
    format!("[\n{}]", facts.text)
}

/// Whether C++ knows a type only through the record that it is declared in.
fn is_nested(api: &Api, name: &str) -> bool {
    api.records.iter().any(|(outer, record)| {
        name.strip_prefix(outer.as_str())
            .is_some_and(|rest| rest.starts_with('_'))
            && record
                .fields
                .iter()
                .any(|field| field.ty.to_token_stream().to_string() == name)
    })
}

struct Facts<'a> {
    api: &'a Api,
    text: String,
}

impl Facts<'_> {
    fn add(&mut self, cpp: &str, rust: &str) {
        self.text += &format!("({cpp:?}, {rust} as i64),\n");
    }

    fn size_and_alignment(&mut self, cpp: &str, rust: &str) {
        self.add(&format!("sizeof({cpp})"), &format!("size_of::<{rust}>()"));
        self.add(&format!("alignof({cpp})"), &format!("align_of::<{rust}>()"));
    }

    /// The fields of `record`, which lies within `outer` at these paths.
    fn fields(&mut self, outer: &str, record: &str, cpp_path: &str, rust_path: &str) {
        let api = self.api;
        for field in api.records[record].declared_fields() {
            let (cpp, rust) = (
                format!("{cpp_path}{}", c_name(&field.name)),
                format!("{rust_path}{}", field.name),
            );
            let ty = field.ty.to_token_stream().to_string();
            let is_unnamed = field.name.starts_with("__bindgen_anon");
            if !is_unnamed {
                self.add(
                    &format!("offsetof({outer}, {cpp})"),
                    &format!("offset_of!({outer}, {rust})"),
                );
                self.size_and_alignment(&format!("decltype((({outer}*)0)->{cpp})"), &ty);
            }
            if api.records.contains_key(&ty) && is_nested(api, &ty) {
                let cpp_path = if is_unnamed {
                    cpp_path.to_owned()
                } else {
                    format!("{cpp}.")
                };
                self.fields(outer, &ty, &cpp_path, &format!("{rust}."));
            }
        }
        for bitfield in api.records[record]
            .bitfields
            .iter()
            .filter(|_| record == outer)
        {
            let cpp =
                format!("lowest_bit<{outer}>([]({outer}& value) {{ value.{bitfield} = 1; }})");
            self.add(
                &cpp,
                &format!("lowest_bit::<{outer}>(|value| value.set_{bitfield}(1))"),
            );
        }
    }
}
