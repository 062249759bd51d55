//! Short names for the program's own items and variables, which leaves more of the file for weights.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};

use crate::tokens::names;

/// Names that the program declares, but that mean something to the compiler.
const REQUIRED: [&str; 2] = ["_", "main"];

/// The names that the program declares, apart from the members of the traits that it implements.
#[derive(Default)]
struct Declared {
    own: HashSet<String>,
    /// These may be the standard library's too.
    shared: HashSet<String>,
}

impl Visit<'_> for Declared {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Const(syn::ItemConst { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. })
            | syn::Item::Static(syn::ItemStatic { ident, .. })
            | syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Trait(syn::ItemTrait { ident, .. })
            | syn::Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. }) => {
                self.own.insert(ident.to_string());
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        // A capital marks a variant, such as `None`.
        if name.starts_with(char::is_lowercase) {
            self.own.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        self.shared.insert(method.sig.ident.to_string());
        visit::visit_impl_item_fn(self, method);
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

/// Adds the names that may be another crate's: those after `::`, and those that are called after a `.`.
fn add_members(stream: TokenStream, members: &mut HashSet<String>) {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let is_mark = |place: usize, mark: char| matches!(tokens.get(place), Some(TokenTree::Punct(own)) if own.as_char() == mark);
    for (place, token) in tokens.iter().enumerate() {
        let follows = |mark: char, distance: usize| is_mark(place.wrapping_sub(distance), mark);
        match token {
            TokenTree::Group(group) => add_members(group.stream(), members),
            TokenTree::Ident(name) => {
                let is_called =
                    is_mark(place + 1, ':') || matches!(tokens.get(place + 1), Some(TokenTree::Group(_)));
                // A range is the only type of the standard library whose fields are read.
                let is_member = follows('.', 1) && (is_called || name == "start" || name == "end");
                if is_member || follows(':', 1) && follows(':', 2) || is_mark(place + 1, '!') {
                    members.insert(name.to_string());
                }
            }
            _ => {}
        }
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

/// `program` with each name that is surely its own replaced everywhere, the commonest by the shortest.
pub(crate) fn shorten_names(program: TokenStream) -> TokenStream {
    let mut declared = Declared::default();
    declared.visit_file(&syn::parse2(program.clone()).expect("our own source parses"));
    declared.shared.extend(REQUIRED.map(String::from));
    add_members(program.clone(), &mut declared.shared);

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
