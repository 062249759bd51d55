//! Short forms for the words that cannot be renamed: keywords, methods, attributes and the standard library's names.
//!
//! The program becomes the body of a macro, whose arguments are those words. Each use then takes two characters, as in `$k`.
//! A word is replaced wherever it stands, so the macro's hygiene cannot part a variable from its uses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{format_ident, quote};

use crate::minify::short_names;
use crate::tokens::{is_mark, print};

/// What a word costs beside its own length, as a parameter and an argument of the macro.
const ENTRY_CHARACTERS: usize = "$k:tt ".len();

/// `stream` with each word, and each attribute's body, replaced by what `replace` makes of its text.
/// That is also told whether a space must precede it.
fn map_words(stream: TokenStream, replace: &mut impl FnMut(&TokenTree, bool) -> TokenStream) -> TokenStream {
    let mut mapped = TokenStream::new();
    let mut last: Option<TokenTree> = None;
    for token in stream {
        let follows = |mark: char| last.as_ref().is_some_and(|last| is_mark(last, mark));
        let has_space = matches!(last, Some(TokenTree::Ident(_) | TokenTree::Literal(_)));
        mapped.extend(match &token {
            TokenTree::Ident(_) if !follows('\'') => replace(&token, has_space),
            TokenTree::Group(_) if follows('#') => replace(&token, false),
            TokenTree::Group(group) => {
                TokenTree::from(Group::new(group.delimiter(), map_words(group.stream(), replace))).into()
            }
            _ => TokenStream::from(token.clone()),
        });
        last = Some(token);
    }
    mapped
}

/// `program`, which defines no macro itself, as the call of a macro that is shorter.
pub(crate) fn abbreviate(program: TokenStream) -> TokenStream {
    let text = |token: &TokenTree| print(token.clone().into());
    let mut savings: BTreeMap<String, (TokenTree, usize)> = BTreeMap::new();
    map_words(program.clone(), &mut |token, has_space| {
        let length = text(token).chars().count();
        if length > 1 {
            savings.entry(text(token)).or_insert((token.clone(), 0)).1 += length + usize::from(has_space) - 2;
        }
        TokenStream::new()
    });
    // A format string names variables where they cannot be replaced.
    let whole = program.to_string();
    let is_captured = |word: &str| whole.contains(&format!("{{{word}"));
    savings.retain(|word, (_, saved)| *saved > word.len() + ENTRY_CHARACTERS && !is_captured(word));
    let mut entries = Vec::from_iter(savings);
    entries.sort_by_key(|(_, (_, saved))| Reverse(*saved));

    let parameters = Vec::from_iter(short_names().take(entries.len()).map(|name| format_ident!("{name}")));
    let by_word: HashMap<_, _> = entries.iter().map(|(word, _)| word).zip(&parameters).collect();
    let body = map_words(program, &mut |token, _| match by_word.get(&text(token)) {
        Some(parameter) => quote!($#parameter),
        None => quote!(#token),
    });
    let arguments = entries.iter().map(|(_, (token, _))| token);
    quote! {
        macro_rules! program { (#($#parameters:tt)*) => { #body } }
        program! { #(#arguments)* }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_words_and_attributes_become_arguments_but_no_lifetime_or_captured_variable_does() {
        let function =
            "#[inline(always)] fn f(shown: &'static u8) { print!(\"{shown}\"); shown.count_ones() }";
        let short = print(abbreviate((function.repeat(9) + "fn lonely() {}").parse().unwrap()));
        let uses =
            ["inline", "count_ones", "static", "shown", "lonely"].map(|word| short.matches(word).count());
        assert_eq!(uses, [1, 1, 9, 27, 1]);
    }
}
