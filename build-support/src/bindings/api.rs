//! The declarations, indexed by name, with C's typedefs resolved.

use std::collections::BTreeMap;

use hip_discovery::Version;
use syn::{
    Attribute, Expr, Fields, FnArg, ForeignItem, ImplItem, Item, Lit, Pat, ReturnType, Type,
};

/// A C type with no typedefs left in it.
#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Void,
    /// A number or `bool`, by its Rust name: `c_int`, `usize`.
    Scalar(String),
    Enum(String),
    Record(String),
    Pointer {
        mutable: bool,
        to: Box<Ty>,
    },
    Array(Box<Ty>, usize),
    /// A function pointer: its parameters, then its result.
    Callback(Vec<Ty>),
    /// A vector type, or one of bindgen's helpers.
    Other(String),
}

impl Ty {
    pub fn is_char(&self) -> bool {
        matches!(self, Self::Scalar(name) if name == "c_char")
    }

    /// Whether it is `const char*`.
    pub fn is_c_string(&self) -> bool {
        matches!(self, Self::Pointer { mutable: false, to } if to.is_char())
    }
}

/// A field or a parameter.
pub struct Named {
    pub name: String,
    pub ty: Type,
}

#[derive(Default)]
pub struct Enum {
    /// In declaration order, macros last.
    pub members: Vec<(String, i64)>,
}

impl Enum {
    pub fn value(&self, member: &str) -> Option<i64> {
        let found = self.members.iter().find(|(name, _)| name == member);
        found.map(|&(_, value)| value)
    }
}

pub struct Record {
    pub is_union: bool,
    pub is_packed: bool,
    /// Every field, bindgen's padding included.
    pub fields: Vec<Named>,
    pub bitfields: Vec<String>,
}

impl Record {
    pub fn is_opaque(&self) -> bool {
        self.fields.iter().all(|field| field.name == "_unused")
    }

    /// The fields that the header declares.
    pub fn declared_fields(&self) -> impl Iterator<Item = &Named> {
        let is_filler = |name: &str| {
            ["_unused", "_bindgen_", "__bindgen_padding", "_bitfield_"]
                .iter()
                .any(|prefix| name.starts_with(prefix))
        };
        self.fields
            .iter()
            .filter(move |field| !is_filler(&field.name))
    }
}

pub struct Function {
    pub name: String,
    pub docs: Vec<Attribute>,
    pub params: Vec<Named>,
    pub output: ReturnType,
}

#[cfg(feature = "library")]
impl Function {
    pub fn param(&self, name: &str) -> Option<&Named> {
        self.params.iter().find(|param| param.name == name)
    }
}

#[derive(Default)]
pub struct Api {
    pub enums: BTreeMap<String, Enum>,
    pub records: BTreeMap<String, Record>,
    pub functions: BTreeMap<String, Function>,
    pub constants: BTreeMap<String, syn::ItemConst>,
    pub typedefs: BTreeMap<String, Type>,
    /// Second names of types and functions, with the name that each stands for.
    pub renames: BTreeMap<String, String>,
}

impl Api {
    pub fn new<'a>(items: impl IntoIterator<Item = &'a Item> + Clone) -> Self {
        let mut api = Self::default();
        for item in items.clone() {
            api.add(item);
        }
        // A snapshot's additions may put an impl ahead of its type.
        for item in items {
            if let Item::Impl(block) = item {
                api.add_members(block);
            }
        }
        api
    }

    fn add(&mut self, item: &Item) {
        let Some(name) = item_name(item) else { return };
        match item {
            Item::Struct(item) if item.generics.params.is_empty() => match &item.fields {
                Fields::Named(fields) => {
                    self.records
                        .insert(name, record(&item.attrs, fields, false));
                }
                _ => {
                    self.enums.insert(name, Enum::default());
                }
            },
            Item::Union(item) => {
                self.records
                    .insert(name, record(&item.attrs, &item.fields, true));
            }
            Item::Type(item) => {
                self.typedefs.insert(name, (*item.ty).clone());
            }
            Item::Const(item) => {
                self.constants.insert(name, item.clone());
            }
            Item::Use(item) => self.renames.extend(rename(&item.tree)),
            Item::ForeignMod(block) => {
                self.functions.extend(
                    block
                        .items
                        .iter()
                        .filter_map(function)
                        .map(|f| (f.name.clone(), f)),
                );
            }
            _ => {}
        }
    }

    fn add_members(&mut self, block: &syn::ItemImpl) {
        let Some(owner) = type_name(&block.self_ty) else {
            return;
        };
        for item in &block.items {
            match (
                item,
                self.enums.get_mut(&owner),
                self.records.get_mut(&owner),
            ) {
                (ImplItem::Const(member), Some(owner), _) => {
                    if let Some(value) = member_value(&member.expr, owner) {
                        owner.members.push((member.ident.to_string(), value));
                    }
                }
                (ImplItem::Fn(method), _, Some(owner)) => {
                    let name = method.sig.ident.to_string();
                    if let Some(field) = name
                        .strip_prefix("set_")
                        .filter(|_| !name.ends_with("_raw"))
                    {
                        owner.bitfields.push(field.to_owned());
                    }
                }
                _ => {}
            }
        }
    }

    pub fn version(&self) -> Option<Version> {
        self.number("HIP_VERSION").map(Version::from_raw)
    }

    /// The value of a macro.
    pub fn number(&self, name: &str) -> Option<u32> {
        integer(&self.constants.get(name)?.expr)?.try_into().ok()
    }

    pub fn declares(&self, name: &str) -> bool {
        self.is_type(name) || self.functions.contains_key(name) || self.constants.contains_key(name)
    }

    pub fn is_type(&self, name: &str) -> bool {
        self.enums.contains_key(name)
            || self.records.contains_key(name)
            || self.typedefs.contains_key(name)
            || self
                .renames
                .get(name)
                .is_some_and(|target| self.is_type(target))
    }

    /// The name under which C programs call a function: `hipChooseDevice` for `hipChooseDeviceR0600`.
    pub fn source_name<'a>(&'a self, symbol: &'a str) -> &'a str {
        let alias = self
            .renames
            .iter()
            .find(|(alias, target)| *target == symbol && symbol.starts_with(*alias));
        alias.map_or(symbol, |(alias, _)| alias)
    }

    pub fn resolve(&self, ty: &Type) -> Ty {
        match ty {
            Type::Ptr(pointer) => Ty::Pointer {
                mutable: matches!(pointer.mutability, syn::PointerMutability::Mut(_)),
                to: Box::new(self.resolve(&pointer.elem)),
            },
            Type::Array(array) => {
                let length = integer(&array.len).and_then(|length| length.try_into().ok());
                Ty::Array(Box::new(self.resolve(&array.elem)), length.unwrap_or(0))
            }
            Type::FnPtr(function) => {
                let params = function.inputs.iter().map(|param| self.resolve(&param.ty));
                Ty::Callback(
                    params
                        .chain([self.resolve_output(&function.output)])
                        .collect(),
                )
            }
            _ => match option_content(ty) {
                Some(function) => self.resolve(function),
                None => self.resolve_name(&type_name(ty).unwrap_or_default()),
            },
        }
    }

    pub fn resolve_output(&self, output: &ReturnType) -> Ty {
        match output {
            ReturnType::Default => Ty::Void,
            ReturnType::Type(_, ty) => self.resolve(ty),
        }
    }

    pub fn resolve_name(&self, name: &str) -> Ty {
        const PRIMITIVES: [&str; 13] = [
            "bool", "f32", "f64", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64",
            "usize",
        ];
        if let Some(target) = self.typedefs.get(name) {
            self.resolve(target)
        } else if let Some(target) = self.renames.get(name) {
            self.resolve_name(target)
        } else if self.enums.contains_key(name) {
            Ty::Enum(name.to_owned())
        } else if self.records.contains_key(name) {
            Ty::Record(name.to_owned())
        } else if name == "c_void" {
            Ty::Void
        } else if name.starts_with("c_") || PRIMITIVES.contains(&name) {
            Ty::Scalar(name.to_owned())
        } else {
            Ty::Other(name.to_owned())
        }
    }
}

/// The name that an item declares; for an impl, the name of its type.
pub fn item_name(item: &Item) -> Option<String> {
    let ident = match item {
        Item::Struct(item) => &item.ident,
        Item::Union(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Const(item) if item.ident != "_" => &item.ident,
        Item::Impl(item) => return type_name(&item.self_ty),
        Item::Use(item) => return rename(&item.tree).map(|(alias, _)| alias),
        Item::ForeignMod(block) => match block.items.first()? {
            ForeignItem::Fn(function) => &function.sig.ident,
            _ => return None,
        },
        _ => return None,
    };
    Some(ident.to_string())
}

pub fn type_name(ty: &Type) -> Option<String> {
    let Type::Path(path) = ty else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

fn option_content(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path
        .path
        .segments
        .last()
        .filter(|last| last.ident == "Option")?;
    let syn::PathArguments::AngleBracketed(generics) = &last.arguments else {
        return None;
    };
    match generics.args.first()? {
        syn::GenericArgument::Type(content) => Some(content),
        _ => None,
    }
}

fn rename(tree: &syn::UseTree) -> Option<(String, String)> {
    match tree {
        syn::UseTree::Path(path) => rename(&path.tree),
        syn::UseTree::Rename(item) => Some((item.rename.to_string(), item.ident.to_string())),
        _ => None,
    }
}

fn record(attrs: &[Attribute], fields: &syn::FieldsNamed, is_union: bool) -> Record {
    let is_packed = attrs.iter().any(|attr| match &attr.meta {
        syn::Meta::List(list) => {
            list.path.is_ident("repr") && list.tokens.to_string().contains("packed")
        }
        _ => false,
    });
    let named = |field: &syn::Field| {
        Some(Named {
            name: field.ident.as_ref()?.to_string(),
            ty: field.ty.clone(),
        })
    };
    Record {
        is_union,
        is_packed,
        fields: fields.named.iter().filter_map(named).collect(),
        bitfields: Vec::new(),
    }
}

fn function(item: &ForeignItem) -> Option<Function> {
    let ForeignItem::Fn(function) = item else {
        return None;
    };
    // A Rust function cannot forward C's variable arguments, and a missing one has to return.
    let diverges =
        matches!(&function.sig.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)));
    if function.sig.variadic.is_some() || diverges {
        return None;
    }
    let param = |input: &FnArg| {
        let FnArg::Typed(typed) = input else {
            return None;
        };
        let Pat::Ident(pattern) = &*typed.pat else {
            return None;
        };
        Some(Named {
            name: pattern.ident.to_string(),
            ty: (*typed.ty).clone(),
        })
    };
    Some(Function {
        name: function.sig.ident.to_string(),
        docs: function
            .attrs
            .iter()
            .filter(|attr| attr.path().is_ident("doc"))
            .cloned()
            .collect(),
        params: function
            .sig
            .inputs
            .iter()
            .map(param)
            .collect::<Option<_>>()?,
        output: function.sig.output.clone(),
    })
}

/// The value of `Enum(3)`, or of `Enum::Earlier`.
fn member_value(expr: &Expr, owner: &Enum) -> Option<i64> {
    match expr {
        Expr::Call(call) => integer(call.args.first()?),
        Expr::Path(path) => owner.value(&path.path.segments.last()?.ident.to_string()),
        _ => None,
    }
}

pub fn integer(expr: &Expr) -> Option<i64> {
    match expr {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(number) => number.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)) => {
            integer(&unary.expr).map(|n| -n)
        }
        _ => None,
    }
}
