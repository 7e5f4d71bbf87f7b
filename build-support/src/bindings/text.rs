//! Expands hip-fmt's macros for every enum, struct and union.

use proc_macro2::TokenStream;
use quote::quote;

use super::api::{Api, Enum, Named, Record, Ty};
use super::{Subject, ident};

/// Tags that are not spelled like the union member they select, without their enum's prefix, in
/// lower case. A tag that is neither here nor a member's name selects nothing, which is always safe.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("mipmappedarray", &["mipmap"]),
    ("pointer", &["ptr"]),
    ("generic", &["memHandle"]),
    ("waitevent", &["eventWait"]),
    ("extsemaphoresignal", &["extSemSignal"]),
    ("extsemaphorewait", &["extSemWait"]),
    ("memalloc", &["alloc"]),
    ("memfree", &["free"]),
    ("synchronizationpolicy", &["syncPolicy"]),
    ("waitvalue32", &["waitValue", "value"]),
    ("waitvalue64", &["waitValue", "value64"]),
    ("writevalue32", &["writeValue", "value"]),
    ("writevalue64", &["writeValue", "value64"]),
    ("barrier", &["memoryBarrier"]),
    ("opaquefd", &["fd"]),
    ("keyedmutex", &["win32"]),
    ("keyedmutexkmt", &["win32"]),
    ("timelinesemaphorefd", &["fd"]),
    ("timelinesemaphorewin32", &["win32"]),
    ("opaquewin32", &["win32"]),
    ("opaquewin32kmt", &["win32"]),
    ("d3d11fence", &["win32"]),
    ("d3d11resource", &["win32"]),
    ("d3d11resourcekmt", &["win32"]),
    ("d3d12fence", &["win32"]),
    ("d3d12heap", &["win32"]),
    ("d3d12resource", &["win32"]),
    ("nvscibuf", &["nvSciBufObject"]),
    ("nvscisync", &["NvSciSyncObj"]),
];

pub fn emit(api: &Api, subject: &dyn Subject) -> TokenStream {
    let enums = api
        .enums
        .iter()
        .filter(|(name, _)| subject.owns(name))
        .map(|(name, e)| enumeration(name, e));
    let records = api
        .records
        .iter()
        .filter(|(name, _)| subject.owns(name))
        .map(|(name, record)| {
            if record.is_union {
                union(api, name, record)
            } else {
                structure(api, name, record)
            }
        });
    enums.chain(records).collect()
}

fn enumeration(name: &str, enumeration: &Enum) -> TokenStream {
    let members = enumeration
        .members
        .iter()
        .map(|(member, _)| (member.as_str(), member));
    // An API id prints as its function, so those names go first. Id 0 is shared by all that have none.
    let functions = enumeration.members.iter().filter_map(|(member, value)| {
        let function = member.strip_prefix("HIP_API_ID_")?;
        (*value != 0 && function.contains("hip")).then_some((function, member))
    });
    let (texts, members): (Vec<_>, Vec<_>) = functions
        .chain(members)
        .map(|(text, member)| (text, ident(member)))
        .unzip();
    let ty = ident(name);
    quote!(hip_fmt::enumeration!(#ty { #(#texts => #members),* });)
}

fn structure(api: &Api, name: &str, record: &Record) -> TokenStream {
    let mut tag: Option<(String, TokenStream)> = None;
    let mut fields = Vec::new();
    for field in record.declared_fields() {
        let (label, member) = (c_name(&field.name), ident(&field.name));
        // A packed field cannot be borrowed, but a copy can.
        let place = if record.is_packed {
            quote!({ this.#member })
        } else {
            quote!(this.#member)
        };
        let ty = api.resolve(&field.ty);
        let selected = tag
            .as_ref()
            .and_then(|(tag, tag_place)| selection(api, tag, tag_place, &ty, &place));
        let value = selected.unwrap_or_else(|| field_value(field, &ty, &place));
        fields.push(quote!(#label => #value));
        if let Ty::Enum(name) = ty {
            tag = Some((name, place));
        }
    }
    for bitfield in &record.bitfields {
        let (label, getter) = (c_name(bitfield), ident(bitfield));
        fields.push(quote!(#label => this.#getter()));
    }
    let ty = ident(name);
    quote!(hip_fmt::structure!(#ty, this { #(#fields),* });)
}

fn union(api: &Api, name: &str, record: &Record) -> TokenStream {
    let first = record
        .fields
        .first()
        .map(|first| (ident(&first.name), api.resolve(&first.ty)));
    let value = match first {
        // SAFETY (of the output): whichever member was written, this one has its type.
        Some((member, ty)) if is_uniform(api, record) && is_printable(&ty) => {
            Some(quote!(*unsafe { &this.#member }))
        }
        // A union that starts with an enum carries its own tag.
        Some((member, Ty::Enum(tag))) => selection(
            api,
            &tag,
            &quote!(unsafe { this.#member }),
            &Ty::Record(name.to_owned()),
            &quote!(this),
        ),
        _ => None,
    };
    let (ty, value) = (ident(name), value.unwrap_or(quote!(hip_fmt::field::Hidden)));
    quote!(hip_fmt::union!(#ty, this => #value);)
}

/// Whether all of a union's members have one type, which makes them names for one value.
fn is_uniform(api: &Api, record: &Record) -> bool {
    record
        .fields
        .windows(2)
        .all(|pair| api.resolve(&pair[0].ty) == api.resolve(&pair[1].ty))
}

/// The member of the union at `place` that a tag selects, if `ty` is a union that `tag` governs.
fn selection(
    api: &Api,
    tag: &str,
    tag_place: &TokenStream,
    ty: &Ty,
    place: &TokenStream,
) -> Option<TokenStream> {
    let Ty::Record(name) = ty else { return None };
    let record = Some(&api.records[name]).filter(|record| record.is_union && !record.is_packed)?;
    if is_uniform(api, record) {
        let first = record.fields.first()?;
        let member = ident(&first.name);
        return selection(
            api,
            tag,
            tag_place,
            &api.resolve(&first.ty),
            &quote!(#place.#member),
        );
    }
    let tags = &api.enums[tag].members;
    let prefix = common_prefix(tags);
    let tag = ident(tag);
    let arms: Vec<_> = tags
        .iter()
        .filter_map(|(name, _)| {
            let key = name.get(prefix..)?.replace('_', "").to_lowercase();
            let synonyms = SYNONYMS
                .iter()
                .find(|(tag, _)| *tag == key)
                .map_or(&[][..], |(_, members)| members);
            let member = record.fields.iter().find(|member| {
                (member.name.eq_ignore_ascii_case(&key) || synonyms.contains(&member.name.as_str()))
                    && is_printable(&api.resolve(&member.ty))
            })?;
            let (name, member) = (ident(name), ident(&member.name));
            // SAFETY (of the output): `Selected` runs this only under `hip_fmt::with_unions`.
            Some(quote!(#tag::#name => Some(unsafe { &#place.#member } as &dyn hip_fmt::Text),))
        })
        .collect();
    (!arms.is_empty())
        .then(|| quote!(hip_fmt::field::Selected(|| match #tag_place { #(#arms)* _ => None })))
}

/// The length of what the names of an enum's members start with, such as `hipResourceType`.
fn common_prefix(members: &[(String, i64)]) -> usize {
    let Some((first, _)) = members.first() else {
        return 0;
    };
    // Macros add second names with other prefixes, so each value counts once.
    let originals = members
        .iter()
        .enumerate()
        .filter(|(i, (_, value))| members[..*i].iter().all(|m| m.1 != *value));
    let shared = originals.map(|(_, (name, _))| {
        name.bytes()
            .zip(first.bytes())
            .take_while(|(a, b)| a == b)
            .count()
    });
    shared.min().unwrap_or(0)
}

fn field_value(field: &Named, ty: &Ty, place: &TokenStream) -> TokenStream {
    const BINARY: [&str; 7] = [
        "reserved", "pad", "bytes", "luid", "uuid", "data", "internal",
    ];
    match ty {
        Ty::Array(element, _) if element.is_char() => {
            if BINARY.iter().any(|prefix| field.name.starts_with(prefix)) {
                quote!(hip_fmt::field::Hex(&#place))
            } else {
                quote!(hip_fmt::field::Chars(&#place))
            }
        }
        Ty::Callback(_) => callback_address(place),
        _ if is_printable(ty) => place.clone(),
        _ => quote!(hip_fmt::field::Hidden),
    }
}

pub fn callback_address(place: &TokenStream) -> TokenStream {
    quote!(#place.map_or(::core::ptr::null(), |function| function as *const ()))
}

/// Whether the type implements `hip_fmt::Text`.
pub fn is_printable(ty: &Ty) -> bool {
    match ty {
        Ty::Void | Ty::Callback(_) => false,
        Ty::Other(name) => !name.starts_with("__") && !name.is_empty(),
        Ty::Array(element, _) => is_printable(element),
        _ => true,
    }
}

/// Undoes bindgen's escaping of Rust keywords, as in `type_`, and its names for unnamed members.
pub fn c_name(name: &str) -> &str {
    let is_keyword = |word: &&str| *word == "str" || syn::parse_str::<syn::Ident>(word).is_err();
    if name.starts_with("__bindgen_anon") {
        "_"
    } else {
        name.strip_suffix('_').filter(is_keyword).unwrap_or(name)
    }
}
