//! Short names for the program's own items and variables, which leaves more of the file for weights.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};

use crate::tokens::names;

/// Names that the program may declare, but that the compiler or the standard library uses too.
/// If one is missing here, the exported file does not build, and the error has a short name where it stood.
const STANDARD: &str = "_ Item Output add all any as_slice bytes chain clear cmp contains count default end entry eq fill \
    filter find first from get index insert is_empty iter last len lines lock main map max min mul new next nth \
    parse push range round size_hint split start store sum swap take time zip";

/// The names that the program declares.
#[derive(Default)]
struct Declared {
    own: HashSet<String>,
    /// Those that stand in attributes, imports and macros, where they may mean something else.
    shared: HashSet<String>,
}

impl Visit<'_> for Declared {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Const(syn::ItemConst { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. })
            | syn::Item::Mod(syn::ItemMod { ident, .. })
            | syn::Item::Static(syn::ItemStatic { ident, .. })
            | syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Trait(syn::ItemTrait { ident, .. })
            | syn::Item::Type(syn::ItemType { ident, .. }) => {
                self.own.insert(ident.to_string());
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_signature(&mut self, function: &syn::Signature) {
        self.own.insert(function.ident.to_string());
        visit::visit_signature(self, function);
    }

    fn visit_field(&mut self, field: &syn::Field) {
        self.own.extend(field.ident.iter().map(Ident::to_string));
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        self.own.insert(variant.ident.to_string());
        visit::visit_variant(self, variant);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        // A capital marks a variant, such as `None`.
        if name.starts_with(char::is_lowercase) {
            self.own.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.shared.extend(names(quote::quote!(#attribute)));
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        self.shared.extend(names(quote::quote!(#import)));
    }

    fn visit_item_macro(&mut self, call: &syn::ItemMacro) {
        self.shared.extend(names(quote::quote!(#call)));
    }
}

/// Names of one or two letters, the shortest first. The capitals keep them from being keywords.
fn short_names() -> impl Iterator<Item = String> {
    let letters = || ('a'..='z').chain('A'..='Z');
    let pairs = ('A'..='Z').flat_map(move |first| letters().map(move |second| format!("{first}{second}")));
    letters().map(String::from).chain(pairs).filter(|name| name != "Fn" && name != "Eq" && name != "Ok")
}

fn rename(stream: TokenStream, renamed: &HashMap<String, String>) -> TokenStream {
    let rename_one = |token: TokenTree| match &token {
        TokenTree::Group(group) => Group::new(group.delimiter(), rename(group.stream(), renamed)).into(),
        TokenTree::Ident(name) => renamed
            .get(&name.to_string())
            .map_or(token.clone(), |short| Ident::new(short, name.span()).into()),
        _ => token,
    };
    stream.into_iter().map(rename_one).collect()
}

/// `program` with each of its own names replaced everywhere, the commonest by the shortest.
pub(crate) fn shorten_names(program: TokenStream) -> TokenStream {
    let mut declared = Declared::default();
    declared.visit_file(&syn::parse2(program.clone()).expect("our own source parses"));
    declared.shared.extend(STANDARD.split_whitespace().map(String::from));

    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    for name in names(program.clone()) {
        *uses.entry(name).or_default() += 1;
    }
    let mut own: Vec<&String> =
        uses.keys().filter(|name| declared.own.contains(*name) && !declared.shared.contains(*name)).collect();
    own.sort_by_key(|name| Reverse(uses[*name]));
    let unused = short_names().filter(|name| !uses.contains_key(name));
    let renamed = own.into_iter().cloned().zip(unused).collect();
    rename(program, &renamed)
}
