//! Keeps the items that the program names, and those that they name in turn.
//!
//! Items are matched by name alone, whatever their module. That may keep a little too much, but never too little.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{ImplItem, Item, ItemImpl};

use crate::modules::{Module, declaration, subject};
use crate::tokens::{self, names};

/// The traits by which the engine writes its values to text and files and reads them back, which the bot never does.
const FORMAT_TRAITS: [&str; 4] = ["Debug", "Display", "FromStr", "TryFrom"];

fn member_name(member: &ImplItem) -> Option<String> {
    match member {
        ImplItem::Const(constant) => Some(constant.ident.to_string()),
        ImplItem::Fn(method) => Some(method.sig.ident.to_string()),
        _ => None,
    }
}

/// What is known to be needed.
struct Needs {
    /// The names of all items, needed or not.
    declared: HashSet<String>,
    /// The names of all traits. Code that calls a trait's methods imports it, but need not name it.
    traits: HashSet<String>,
    /// Every word of the code that is kept.
    named: HashSet<String>,
}

impl Needs {
    /// Whether `item` is needed. A trait's implementation is, once all that its first line names is.
    fn item(&self, item: &Item) -> bool {
        match item {
            Item::Impl(ItemImpl { trait_: Some((_, path, _)), self_ty, .. }) => {
                names(quote!(#path #self_ty)).iter().all(|name| {
                    !FORMAT_TRAITS.contains(&name.as_str())
                        && (self.named.contains(name) || !self.declared.contains(name))
                })
            }
            // The stand-in's macros define the function that they are given first.
            Item::Macro(call) => self.named.contains(&names(call.mac.tokens.clone())[0]),
            _ => subject(item).is_some_and(|name| self.named.contains(&name.to_string())),
        }
    }

    /// Whether `member` of a type's own `impl` is needed.
    fn member(&self, member: &ImplItem) -> bool {
        member_name(member).is_none_or(|name| self.named.contains(&name))
    }

    /// The words in what is needed of `module`, with the true names of those that it imports, and its imported traits.
    fn words(&self, module: &Module) -> Vec<String> {
        let mut code = TokenStream::from_iter([module.macros.clone(), module.fixed.clone()]);
        for item in module.items.iter().filter(|item| self.item(item)) {
            match item {
                Item::Impl(ItemImpl { trait_: None, generics, self_ty, items, .. }) => {
                    let members = items.iter().filter(|member| self.member(member));
                    code.extend(quote!(#generics #self_ty #(#members)*));
                }
                _ => item.to_tokens(&mut code),
            }
        }
        let words = names(tokens::strip(code));
        let imported = Vec::from_iter(
            words.iter().chain(&self.traits).flat_map(|word| module.imported_as(word)).cloned(),
        );
        [words, imported].concat()
    }
}

/// Takes from `modules` the items that their fixed code does not need.
pub(crate) fn prune(modules: &mut [Module]) {
    let names_where = |is_chosen: fn(&&Item) -> bool| {
        let items = modules.iter().flat_map(|module| &module.items).filter(is_chosen);
        items.filter_map(declaration).map(|(name, _)| name.to_string()).collect()
    };
    let traits = names_where(|item| matches!(item, Item::Trait(_)));
    let mut needs = Needs { declared: names_where(|_| true), traits, named: HashSet::new() };
    loop {
        let known = needs.named.len();
        for module in modules.iter() {
            needs.named.extend(needs.words(module));
        }
        if needs.named.len() == known {
            break;
        }
    }
    for module in modules {
        module.items.retain(|item| needs.item(item));
        for item in &mut module.items {
            if let Item::Impl(ItemImpl { trait_: None, items, .. }) = item {
                items.retain(|member| needs.member(member));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_needed_type_keeps_its_destructor_and_only_the_methods_that_are_called() {
        let library = "struct Used; struct Unused;
            impl Used { fn called() {} fn idle() {} }
            impl Drop for Used { fn drop(&mut self) { release() } }
            impl From<Unused> for Used {}
            impl Display for Used {}
            fn release() {}";
        let mut modules = [Module::stand_in(library), Module::root("fn main() { Used::called() }")];
        prune(&mut modules);
        let words = names(modules[0].code(&modules));
        let is_kept = |word: &str| words.iter().any(|each| each == word);
        assert_eq!(["called", "Drop", "release"].map(is_kept), [true; 3]);
        assert_eq!(["idle", "Unused", "Display"].map(is_kept), [false; 3]);
    }
}
