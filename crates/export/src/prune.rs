//! Takes from the engine's source the items that a program names, and those that they name in turn.
//!
//! Items are matched by name alone, and all land in one namespace. That may keep a little too much, but never too little.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, ImplItem, Item, ItemImpl, Type};

use crate::tokens::{self, names};

/// The traits that code uses without naming them.
const IMPLICIT_TRAITS: [&str; 6] = ["Add", "Default", "ExactSizeIterator", "From", "Iterator", "Mul"];

fn parse(source: &str) -> Vec<Item> {
    syn::parse_file(source).expect("our own source parses").items
}

/// The name that an item declares, or that of the type that it implements. Modules and imports have none.
fn subject(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Impl(ItemImpl { self_ty, generics, .. }) => match &**self_ty {
            Type::Path(path) if !generics.type_params().any(|any| path.path.is_ident(&any.ident)) => {
                &path.path.segments.last()?.ident
            }
            _ => return Some(String::new()),
        },
        _ => return None,
    };
    Some(name.to_string())
}

/// The names that `item` declares: its own, or those of its methods and constants.
fn declarations(item: &Item) -> Vec<String> {
    match item {
        Item::Impl(block) => block.items.iter().filter_map(member_name).collect(),
        _ => Vec::from_iter(subject(item)),
    }
}

fn member_name(member: &ImplItem) -> Option<String> {
    match member {
        ImplItem::Const(constant) => Some(constant.ident.to_string()),
        ImplItem::Fn(method) => Some(method.sig.ident.to_string()),
        _ => None,
    }
}

/// Whether `attributes` mark code that is only for tests or for training.
fn is_conditional(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg"))
}

/// `item` without such code.
fn unconditional(mut item: Item) -> Option<Item> {
    let attributes = match &mut item {
        Item::Impl(block) => {
            block
                .items
                .retain(|member| !matches!(member, ImplItem::Fn(method) if is_conditional(&method.attrs)));
            &block.attrs[..]
        }
        Item::Struct(item) => &item.attrs,
        _ => &[],
    };
    (!is_conditional(attributes)).then_some(item)
}

/// What is needed of `item`, if anything.
fn needed(item: &Item, wanted: &HashSet<String>) -> Option<TokenStream> {
    let is_wanted = wanted.contains(&subject(item)?);
    match item {
        Item::Impl(ItemImpl { trait_: Some((_, path, _)), .. }) => (is_wanted
            && wanted.contains(&path.segments.last()?.ident.to_string()))
        .then(|| item.to_token_stream()),
        Item::Impl(block) if is_wanted => {
            let mut block: ItemImpl = syn::parse2(block.to_token_stream()).ok()?;
            block.items.retain(|member| member_name(member).is_none_or(|name| wanted.contains(&name)));
            Some(block.to_token_stream())
        }
        _ => is_wanted.then(|| item.to_token_stream()),
    }
}

/// The `own` files, the module `grid`, and what they need of `stand_ins` and of `parts`.
/// A struct of `stand_ins` replaces its namesake in `parts`.
pub(crate) fn program(own: &[&str], stand_ins: &str, grid: &str, parts: &[&str]) -> TokenStream {
    let (stand_ins, macros_and_imports): (Vec<Item>, Vec<Item>) =
        parse(stand_ins).into_iter().partition(|item| subject(item).is_some());
    let replaced: HashSet<String> =
        stand_ins.iter().filter(|item| matches!(item, Item::Struct(_))).filter_map(subject).collect();
    let mut parts: Vec<Item> =
        parts.iter().flat_map(|source| parse(source)).filter_map(unconditional).collect();
    parts.retain(|item| subject(item).is_some_and(|name| !replaced.contains(&name)));
    parts.extend(stand_ins);

    let own = macros_and_imports.into_iter().chain(own.iter().flat_map(|source| parse(source)));
    let own: TokenStream = own.map(ToTokens::into_token_stream).collect();
    let grid: TokenStream = parse(grid).iter().map(ToTokens::to_token_stream).collect();
    // Only the engine's own names count, so that a word such as `Debug` in a derive asks for nothing.
    let declared: HashSet<String> = parts.iter().flat_map(declarations).collect();
    // The empty name is that of `()`, and of a blanket implementation's type.
    let mut wanted: HashSet<String> = IMPLICIT_TRAITS.into_iter().chain([""]).map(String::from).collect();
    loop {
        let kept = parts.iter().filter_map(|item| needed(item, &wanted));
        let all = tokens::strip([own.clone()].into_iter().chain(kept).collect(), false);
        let known = wanted.len();
        wanted.extend(names(all.clone()).into_iter().filter(|name| declared.contains(name)));
        if wanted.len() == known {
            let grid = tokens::strip(grid, true);
            return quote!(mod grid { #grid } #all);
        }
    }
}
