//! Which functions a program built against one major version must not call in another's runtime.

use std::collections::BTreeSet;

use super::api::{Api, Enum, Function, Ty};

/// The functions of `ours` that `theirs` declares differently, following types at any depth, or
/// does not declare at all. Sorted.
pub fn incompatible<'a>(ours: &'a Api, theirs: &Api) -> Vec<&'a str> {
    let differs = |function: &Function| {
        let Some(other) = theirs.functions.get(&function.name) else {
            return true;
        };
        let mut comparison = Comparison {
            ours,
            theirs,
            entered: BTreeSet::new(),
        };
        !comparison.all_match(&signature(ours, function), &signature(theirs, other))
    };
    ours.functions
        .values()
        .filter(|function| differs(function))
        .map(|function| function.name.as_str())
        .collect()
}

fn signature(api: &Api, function: &Function) -> Vec<Ty> {
    let params = function.params.iter().map(|param| api.resolve(&param.ty));
    params
        .chain([api.resolve_output(&function.output)])
        .collect()
}

struct Comparison<'a> {
    ours: &'a Api,
    theirs: &'a Api,
    /// The pairs of records being compared, since they may point to themselves.
    entered: BTreeSet<(String, String)>,
}

impl Comparison<'_> {
    fn all_match(&mut self, ours: &[Ty], theirs: &[Ty]) -> bool {
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| self.matches(a, b))
    }

    fn matches(&mut self, ours: &Ty, theirs: &Ty) -> bool {
        match (ours, theirs) {
            (Ty::Scalar(a), Ty::Scalar(b)) => scalar(a) == scalar(b),
            (Ty::Enum(a), Ty::Enum(b)) => enums_agree(&self.ours.enums[a], &self.theirs.enums[b]),
            (Ty::Record(a), Ty::Record(b)) => {
                let pair = (a.clone(), b.clone());
                if !self.entered.insert(pair.clone()) {
                    return true;
                }
                let agree = self.records_agree(ours, theirs);
                self.entered.remove(&pair);
                agree
            }
            // Constness is no part of the ABI, and a handle has no layout to get wrong.
            (Ty::Pointer { to: a, .. }, Ty::Pointer { to: b, .. }) => {
                is_handle(self.ours, a) && is_handle(self.theirs, b) || self.matches(a, b)
            }
            (Ty::Array(a, m), Ty::Array(b, n)) => m == n && self.matches(a, b),
            (Ty::Callback(a), Ty::Callback(b)) => self.all_match(a, b),
            _ => ours == theirs,
        }
    }

    /// A field may be renamed, carved from reserved space, or added to a union. It may not move.
    fn records_agree(&mut self, ours: &Ty, theirs: &Ty) -> bool {
        let (a, b) = (layout(self.ours, ours), layout(self.theirs, theirs));
        (a.size, a.align) == (b.size, b.align)
            && a.fields
                .iter()
                .all(|field| field.fits(&b.fields, |other| self.matches(&field.ty, other)))
            && b.fields
                .iter()
                .all(|field| field.fits(&a.fields, |other| self.matches(other, &field.ty)))
    }
}

fn is_handle(api: &Api, target: &Ty) -> bool {
    match target {
        Ty::Record(name) => api.records[name].is_opaque(),
        _ => *target == Ty::Void,
    }
}

/// New members are harmless, since enums are open. So is the move of an end marker.
fn enums_agree(ours: &Enum, theirs: &Enum) -> bool {
    let is_highest = |e: &Enum, value: i64| e.members.iter().all(|member| member.1 <= value);
    ours.members.iter().all(|(name, value)| {
        let Some(other) = theirs.value(name) else {
            return true;
        };
        let plain = name.replace('_', "").to_lowercase();
        let ends = |endings: &[&str]| endings.iter().any(|ending| plain.ends_with(ending));
        *value == other
            || ends(&["numoptions", "inputtypes"])
            || ends(&["range", "count", "max", "tbd", "last", "end"])
                && is_highest(ours, *value)
                && is_highest(theirs, other)
    })
}

/// A scalar's kind and size on 64-bit Linux.
fn scalar(name: &str) -> (char, usize) {
    match name.trim_start_matches("c_") {
        "bool" => ('b', 1),
        "char" | "schar" | "i8" => ('i', 1),
        "uchar" | "u8" => ('u', 1),
        "short" | "i16" => ('i', 2),
        "ushort" | "u16" => ('u', 2),
        "int" | "i32" => ('i', 4),
        "uint" | "u32" => ('u', 4),
        "float" | "f32" => ('f', 4),
        "double" | "f64" => ('f', 8),
        "long" | "longlong" | "i64" | "isize" => ('i', 8),
        _ => ('u', 8),
    }
}

struct Layout {
    size: usize,
    align: usize,
    /// With the members of unnamed structs and unions lifted into their parent, as in C.
    fields: Vec<Field>,
}

struct Field {
    name: String,
    ty: Ty,
    offset: usize,
    size: usize,
    in_union: bool,
}

impl Field {
    fn is_spare(&self) -> bool {
        [
            "reserved",
            "hipReserved",
            "pad",
            "__bindgen_padding",
            "_bindgen_align",
        ]
        .iter()
        .any(|prefix| self.name.starts_with(prefix))
    }

    /// Whether the other version of the record, with `others`, agrees about this field.
    fn fits(&self, others: &[Field], mut matches: impl FnMut(&Ty) -> bool) -> bool {
        let mut is_same = |other: &Field| other.offset == self.offset && matches(&other.ty);
        let overlaps = |other: &&Field| {
            other.offset < self.offset + self.size && self.offset < other.offset + other.size
        };
        if self.is_spare() {
            true
        } else if let Some(namesake) = others.iter().find(|other| other.name == self.name) {
            is_same(namesake)
        } else {
            self.in_union
                || others
                    .iter()
                    .filter(overlaps)
                    .all(|other| other.is_spare() || is_same(other))
        }
    }
}

fn layout(api: &Api, ty: &Ty) -> Layout {
    let plain = |size, align| Layout {
        size,
        align,
        fields: Vec::new(),
    };
    let record = match ty {
        Ty::Record(name) => &api.records[name],
        Ty::Scalar(name) => return plain(scalar(name).1, scalar(name).1),
        Ty::Enum(_) => return plain(4, 4),
        Ty::Array(element, length) => {
            let element = layout(api, element);
            return plain(element.size * length, element.align);
        }
        // An `Other` matches only itself, so any one size serves.
        Ty::Pointer { .. } | Ty::Callback(_) | Ty::Void | Ty::Other(_) => return plain(8, 8),
    };
    let mut whole = plain(0, 1);
    for field in &record.fields {
        let ty = api.resolve(&field.ty);
        let part = layout(api, &ty);
        let align = if record.is_packed { 1 } else { part.align };
        let offset = if record.is_union {
            0
        } else {
            whole.size.next_multiple_of(align)
        };
        whole.size = whole.size.max(offset + part.size);
        whole.align = whole.align.max(align);
        if field.name.starts_with("__bindgen_anon") {
            whole
                .fields
                .extend(part.fields.into_iter().map(|inner| Field {
                    offset: offset + inner.offset,
                    ..inner
                }));
        } else {
            whole.fields.push(Field {
                name: field.name.clone(),
                ty,
                offset,
                size: part.size,
                in_union: record.is_union,
            });
        }
    }
    whole.size = whole.size.next_multiple_of(whole.align);
    whole
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bindings::snapshot;

    /// Whether `f(*mut Outer)` is refused, where `Outer` points to itself and to `T`.
    fn refused(ours: &str, theirs: &str) -> bool {
        let api = |declarations: &str| {
            let source = format!(
                "{declarations} struct Outer {{ next: *mut Outer, inner: *const Alias }} type Alias = T;
                 unsafe extern \"C\" {{ fn f(outer: *mut Outer); }}"
            );
            Api::new(&syn::parse_file(&source).unwrap().items)
        };
        let (ours, theirs) = (api(ours), api(theirs));
        let verdict = !incompatible(&ours, &theirs).is_empty();
        assert_eq!(
            verdict,
            !incompatible(&theirs, &ours).is_empty(),
            "the answer must hold both ways"
        );
        verdict
    }

    #[test]
    fn a_change_deep_inside_a_type_refuses_the_function() {
        let base = "struct T { a: c_int, b: c_int }";
        assert!(!refused(base, base));
        assert!(refused(base, "struct T { a: c_int, b: c_int, c: c_int }"));
        assert!(refused(base, "struct T { b: c_int, a: c_int }"));
        assert!(refused(base, "struct T { a: c_int, b: f32 }"));
        assert!(refused(base, "struct T { a: c_int, c: f32 }"));
        assert!(refused(
            "type T = Option<fn(a: c_int)>;",
            "type T = Option<fn(a: c_int, b: c_int)>;"
        ));
    }

    #[test]
    fn changes_that_keep_the_abi_refuse_nothing() {
        let base = "struct T { a: c_int, reserved: [c_int; 3usize] }";
        assert!(!refused(
            base,
            "struct T { renamed: c_int, reserved: [c_int; 3usize] }"
        ));
        assert!(!refused(
            base,
            "struct T { a: c_int, b: f32, reserved: [c_int; 2usize] }"
        ));
        let wrapped = "union U { a: c_int, b: c_int } struct T { __bindgen_anon_1: U, reserved: [c_int; 3usize] }";
        assert!(!refused(base, wrapped));
        assert!(!refused(
            "type T = *mut u64;",
            "type T = *const c_ulonglong;"
        ));
    }

    #[test]
    fn an_enum_may_grow_but_not_be_renumbered() {
        let with = |members: &str| format!("struct T(c_uint); impl T {{ {members} }}");
        let base = with("const A: T = T(0); const B: T = T(1); const TCount: T = T(2);");
        assert!(!refused(
            &base,
            &with(
                "const A: T = T(0); const B: T = T(1); const C: T = T(2); const TCount: T = T(3);"
            )
        ));
        assert!(refused(
            &base,
            &with("const A: T = T(1); const B: T = T(0); const TCount: T = T(2);")
        ));
    }

    #[test]
    fn the_snapshots_differ_in_these_functions() {
        let [six, seven] = [6, 7].map(|major| Api::new(&snapshot::nearest(Some(major)).unwrap()));
        let shared = |ours: &Api, theirs: &Api| -> Vec<String> {
            let names = incompatible(ours, theirs).into_iter();
            names
                .filter(|name| theirs.functions.contains_key(*name))
                .map(str::to_owned)
                .collect()
        };
        let expected = [
            "hipCtxGetApiVersion",
            "hipDeviceGetTexture1DLinearMaxWidth",
            "hipDrvGraphAddMemsetNode",
            "hipDrvGraphExecMemsetNodeSetParams",
            "hipGraphKernelNodeGetAttribute",
            "hipGraphKernelNodeSetAttribute",
        ];
        assert_eq!(shared(&six, &seven), expected);
        assert_eq!(shared(&seven, &six), expected);
    }
}
