//! Short names for the program's own items and variables, which leaves more of the file for weights.
//!
//! A name is replaced only where it cannot be the standard library's. Without types, `x.len()` could call anyone's
//! method, so methods are left to `dictionary`. Any other name is replaced everywhere, unless the program uses it anywhere
//! for something that it does not declare.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};

use crate::modules::declaration;
use crate::tokens::{is_among, is_mark, names};

/// What the program's declarations and paths say about its names.
#[derive(Default)]
struct Names {
    /// All that it declares.
    declared: HashSet<String>,
    /// Its modules, under each of their names.
    modules: HashSet<String>,
    /// Its structs and enums.
    types: HashSet<String>,
    /// Those that somewhere mean a thing that it does not declare.
    foreign: HashSet<String>,
    /// What the module that is being read declares and imports.
    in_scope: HashSet<String>,
    /// The first words of that module's paths. Those that are not in its scope come from the language's prelude.
    heads: HashSet<String>,
}

impl Names {
    fn of(program: &TokenStream) -> Names {
        let file: syn::File = syn::parse2(program.clone()).expect("our own source parses");
        let mut names = Names::default();
        // The language itself names the entry point, and the fields of `a..b`.
        names.foreign.extend(["_", "main", "start", "end"].map(String::from));
        names.modules.extend(["crate", "self"].map(String::from));
        for item in &file.items {
            if let syn::Item::Mod(module) = item {
                names.modules.insert(module.ident.to_string());
            }
        }
        names.read_module(&file.items);
        names
    }

    fn read_module(&mut self, items: &[syn::Item]) {
        let outer_scope = std::mem::take(&mut self.in_scope);
        let outer_heads = std::mem::take(&mut self.heads);
        for item in items {
            self.visit_item(item);
        }
        self.foreign.extend(self.heads.difference(&self.in_scope).cloned());
        self.in_scope = outer_scope;
        self.heads = outer_heads;
    }

    fn declare(&mut self, name: &Ident) {
        self.declared.insert(name.to_string());
        self.in_scope.insert(name.to_string());
    }

    /// The role of the word between the tokens `before` and `after`, which may stand directly in an `impl` or a trait.
    fn role(&self, word: &Ident, before: &[TokenTree], after: &[TokenTree], among_members: bool) -> Role {
        let is_call = matches!(after, [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Parenthesis)
            || matches!(after, [first, second, ..] if is_path_mark(first, second));
        let is_macro = matches!(after, [mark, TokenTree::Group(_), ..] if is_mark(mark, '!'));
        let is_in = |set: &HashSet<String>, token: &TokenTree| set.contains(&token.to_string());
        match before {
            _ if is_macro => Role::Apart,
            [.., keyword, _] if is_among(keyword, &["macro_rules"]) => Role::Apart,
            // This is the kind of a macro's argument, as in `$body:expr`.
            [.., dollar, _, colon] if is_mark(dollar, '$') && is_mark(colon, ':') => Role::Apart,
            [.., keyword] if among_members && is_among(keyword, &["fn"]) => Role::Apart,
            [.., other, dot] if is_call && is_mark(dot, '.') && !is_mark(other, '.') => Role::Apart,
            [.., owner, first, second] if is_path_mark(first, second) && !is_in(&self.modules, owner) => {
                if word.to_string().starts_with(char::is_lowercase) {
                    Role::Apart
                } else if is_in(&self.types, owner) || is_among(owner, &["Self"]) {
                    Role::Plain
                } else {
                    Role::Foreign
                }
            }
            _ => Role::Plain,
        }
    }

    /// `stream` with each word outside attributes replaced by what `replace` makes of it and its role.
    fn map_words(
        &self,
        stream: TokenStream,
        among_members: bool,
        replace: &mut impl FnMut(&Ident, Role) -> Ident,
    ) -> TokenStream {
        let tokens = Vec::from_iter(stream);
        let mut mapped = TokenStream::new();
        for (index, token) in tokens.iter().enumerate() {
            let before = &tokens[..index];
            mapped.extend([match token {
                TokenTree::Group(group) if !before.last().is_some_and(|last| is_mark(last, '#')) => {
                    let inner = self.map_words(group.stream(), opens_members(before), replace);
                    Group::new(group.delimiter(), inner).into()
                }
                TokenTree::Ident(word) => {
                    replace(word, self.role(word, before, &tokens[index + 1..], among_members)).into()
                }
                _ => token.clone(),
            }]);
        }
        mapped
    }
}

impl Visit<'_> for Names {
    fn visit_item(&mut self, item: &syn::Item) {
        if let Some((name, _)) = declaration(item) {
            self.declare(name);
            if matches!(item, syn::Item::Struct(_) | syn::Item::Enum(_)) {
                self.types.insert(name.to_string());
            }
        }
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.declare(&module.ident);
        if let Some((_, items)) = &module.content {
            self.read_module(items);
        }
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        let words = names(import.tree.to_token_stream());
        if self.modules.contains(&words[0]) {
            self.in_scope.extend(words);
            visit::visit_item_use(self, import);
        } else {
            self.foreign.extend(words);
        }
    }

    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        self.declare(&import.rename);
        if self.modules.contains(&import.ident.to_string()) {
            self.modules.insert(import.rename.to_string());
        }
    }

    fn visit_field(&mut self, field: &syn::Field) {
        self.declared.extend(field.ident.iter().map(Ident::to_string));
        visit::visit_field(self, field);
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        self.declared.insert(variant.ident.to_string());
        visit::visit_variant(self, variant);
    }

    fn visit_impl_item_const(&mut self, constant: &syn::ImplItemConst) {
        self.declared.insert(constant.ident.to_string());
        visit::visit_impl_item_const(self, constant);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        // A capital marks a constant or a variant, such as `None`.
        if pattern.ident.to_string().starts_with(char::is_uppercase) {
            self.heads.insert(pattern.ident.to_string());
        } else {
            self.declare(&pattern.ident);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.heads.extend(path.segments.first().map(|head| head.ident.to_string()));
        visit::visit_path(self, path);
    }

    fn visit_impl_item_type(&mut self, associated: &syn::ImplItemType) {
        self.foreign.insert(associated.ident.to_string());
        visit::visit_impl_item_type(self, associated);
    }

    fn visit_assoc_type(&mut self, associated: &syn::AssocType) {
        self.foreign.insert(associated.ident.to_string());
        visit::visit_assoc_type(self, associated);
    }

    /// A format string names variables where they cannot be replaced.
    fn visit_macro(&mut self, call: &syn::Macro) {
        for token in call.tokens.clone().into_iter().filter(|token| matches!(token, TokenTree::Literal(_))) {
            let text = token.to_string();
            let captures = text.split('{').skip(1).filter_map(|rest| rest.split([':', '}']).next());
            self.foreign.extend(captures.map(String::from));
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}

/// What a word is in the place where it stands.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A variable, a field, a variant, a constant or an item.
    Plain,
    /// A method or a macro. It keeps its name, and has nothing to do with a plain word of the same spelling.
    Apart,
    /// A variant or a constant of a type that may not be ours, as in `u8::MAX`.
    Foreign,
}

/// Whether the two tokens are `::`.
fn is_path_mark(first: &TokenTree, second: &TokenTree) -> bool {
    matches!(first, TokenTree::Punct(mark) if mark.as_char() == ':' && mark.spacing() == Spacing::Joint)
        && is_mark(second, ':')
}

/// Whether a group after the tokens `before` belongs to an `impl` or a trait, and not to a function.
fn opens_members(before: &[TokenTree]) -> bool {
    let ends_item = |token: &TokenTree| {
        is_mark(token, ';')
            || matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
    };
    let header = before.rsplit(ends_item).next().unwrap_or_default();
    let keyword = header.iter().find(|token| is_among(token, &["fn", "impl", "trait"]));
    keyword.is_some_and(|keyword| !is_among(keyword, &["fn"]))
}

/// Names of one character: the letters, and then ideographs, which the arena counts alike.
pub(crate) fn short_names() -> impl Iterator<Item = String> {
    ('a'..='z').chain('A'..='Z').chain('\u{4e00}'..='\u{9fa5}').map(String::from)
}

/// `program` with its own names replaced, the commonest by the shortest.
pub(crate) fn shorten_names(program: TokenStream) -> TokenStream {
    let known = Names::of(&program);
    let mut foreign = known.foreign.clone();
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    known.map_words(program.clone(), false, &mut |word, role| {
        match role {
            Role::Plain => *uses.entry(word.to_string()).or_default() += 1,
            Role::Foreign => drop(foreign.insert(word.to_string())),
            Role::Apart => {}
        }
        word.clone()
    });
    let is_own = |name: &&String| known.declared.contains(*name) && !foreign.contains(*name);
    let mut own = Vec::from_iter(uses.keys().filter(is_own));
    own.sort_by_key(|name| Reverse(uses[*name]));

    let taken: HashSet<String> = names(program.clone()).into_iter().collect();
    let unused = short_names().filter(|name| !taken.contains(name));
    let renamed: HashMap<&String, String> = own.into_iter().zip(unused).collect();
    known.map_words(program, false, &mut |word, role| match renamed.get(&word.to_string()) {
        Some(short) if role == Role::Plain => Ident::new(short, word.span()),
        _ => word.clone(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often each of `words` is left in `program` once its names are shortened.
    fn left<const N: usize>(program: &str, words: [&str; N]) -> [usize; N] {
        let all = names(shorten_names(program.parse().unwrap()));
        words.map(|word| all.iter().filter(|each| *each == word).count())
    }

    #[test]
    fn a_method_keeps_the_name_that_a_field_and_a_function_lose() {
        let program = "struct Text { len: usize }
            impl Text { fn len(&self) -> usize { self.len + \"\".len() + len() + str::len(\"\") } }
            fn len() -> usize { (0..len()).len() }";
        assert_eq!(left(program, ["len", "Text"]), [4, 0]);
    }

    #[test]
    fn a_name_stays_if_it_is_also_the_standard_librarys() {
        let program = "mod first { struct Option; struct Item; const MAX: u8 = 1; enum Order { Less, More } }
            mod second {
                use std::iter::zip;
                fn pairs(zip: Option<u8>) -> impl Iterator<Item = u8> { Ordering::Less; 0..u8::MAX }
            }";
        assert_eq!(left(program, ["Option", "Item", "MAX", "Less", "zip"]), [2; 5]);
        assert_eq!(left(program, ["first", "Order", "More", "pairs"]), [0; 4]);
    }

    #[test]
    fn a_variable_in_a_format_string_keeps_its_name() {
        let program = "fn show(row: u8, column: u8) { println!(\"{row:2} {}\", column) }";
        assert_eq!(left(program, ["row", "column"]), [1, 0]);
    }
}
