//! Source code as tokens: dropping what a lone file has no use for, and printing the rest tightly.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};

/// Attributes for readers, or for libraries that the file lacks.
const NEEDLESS_ATTRIBUTES: [&str; 6] = ["doc", "expect", "must_use", "non_exhaustive", "rustfmt", "serde"];
const NEEDLESS_DERIVES: [&str; 4] = ["Debug", "Deserialize", "Hash", "Serialize"];

/// The words that begin a statement which needs no semicolon.
const BLOCKS: [&str; 5] = ["for", "if", "loop", "match", "while"];

/// The pairs of marks that read as one if no space parts them.
const JOINING: &str = ":: -> <- => == != <= >= && || << >> += -= *= /= %= ^= &= |= .. .= // /*";

/// Lines are broken after about this many bytes, which editors can bear.
const LINE_LENGTH: usize = 1000;

pub(crate) fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(own) if own.as_char() == mark)
}

pub(crate) fn is_among(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(word) if words.iter().any(|own| word == own))
}

/// Whether `token` is the body of `#[inline]`, which matters only between crates.
fn is_hint(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.stream().to_string() == "inline")
}

fn opens_with(token: &TokenTree, words: &[&str]) -> bool {
    let TokenTree::Group(group) = token else { return false };
    group.stream().into_iter().next().is_some_and(|first| is_among(&first, words))
}

/// Whether `token` is the body of `#[cfg(feature = …)]` or `#[cfg_attr(feature = …)]`. The file has no features.
fn asks_for_feature(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else { return false };
    opens_with(token, &["cfg", "cfg_attr"])
        && group.stream().into_iter().any(|list| opens_with(&list, &["feature"]))
}

/// The `list` of a derive, without the needless ones.
fn strip_derives(list: &Group) -> TokenTree {
    let tokens = Vec::from_iter(list.stream());
    let derives = tokens.split_inclusive(|token| is_mark(token, ','));
    let kept = derives.filter(|derive| !is_among(&derive[0], &NEEDLESS_DERIVES));
    Group::new(list.delimiter(), kept.flatten().cloned().collect()).into()
}

/// `stream` without needless attributes and the fields and statements of features, and with `pub` for each narrower visibility.
pub(crate) fn strip(stream: TokenStream) -> TokenStream {
    let mut tokens = stream.into_iter().peekable();
    let mut kept = Vec::new();
    while let Some(token) = tokens.next() {
        let is_needless = |next: &TokenTree| opens_with(next, &NEEDLESS_ATTRIBUTES) || is_hint(next);
        if is_mark(&token, '#') && tokens.next_if(is_needless).is_some() {
            continue;
        }
        if is_mark(&token, '#')
            && let Some(attribute) = tokens.next_if(asks_for_feature)
        {
            if opens_with(&attribute, &["cfg"]) {
                let is_plain = tokens
                    .peek()
                    .is_some_and(|first| matches!(first, TokenTree::Ident(_)) && !is_among(first, &BLOCKS));
                assert!(is_plain, "in a portable file, a statement under `#[cfg]` must end in a semicolon");
                tokens.find(|next| is_mark(next, ',') || is_mark(next, ';'));
            }
            continue;
        }
        let follows = |word| kept.last().is_some_and(|last| is_among(last, &[word]));
        match &token {
            TokenTree::Group(_) if follows("pub") && opens_with(&token, &["crate", "super"]) => {}
            TokenTree::Group(list) if follows("derive") => kept.push(strip_derives(list)),
            TokenTree::Group(group) => kept.push(Group::new(group.delimiter(), strip(group.stream())).into()),
            _ => kept.push(token),
        }
    }
    kept.into_iter().collect()
}

/// Every word in `stream`.
pub(crate) fn names(stream: TokenStream) -> Vec<String> {
    let within = |token: TokenTree| match token {
        TokenTree::Ident(word) => vec![word.to_string()],
        TokenTree::Group(group) => names(group.stream()),
        _ => Vec::new(),
    };
    stream.into_iter().flat_map(within).collect()
}

/// `stream` with a space only where two tokens would otherwise run together.
pub(crate) fn print(stream: TokenStream) -> String {
    let mut text = String::new();
    append(stream, &mut text);
    text
}

fn append(stream: TokenStream, text: &mut String) {
    let mut last: Option<TokenTree> = None;
    for token in stream {
        match (&last, &token) {
            (
                Some(TokenTree::Ident(_) | TokenTree::Literal(_)),
                TokenTree::Ident(_) | TokenTree::Literal(_),
            ) => text.push(' '),
            // Since Rust 2021, a word right before these would be a prefix.
            (Some(TokenTree::Ident(_)), next) if is_mark(next, '#') || is_mark(next, '\'') => text.push(' '),
            (Some(TokenTree::Punct(first)), TokenTree::Punct(second))
                if first.spacing() == Spacing::Alone =>
            {
                let pair = format!("{first}{second}");
                text.extend(JOINING.split(' ').any(|joining| joining == pair).then_some(' '));
            }
            _ => {}
        }
        if let TokenTree::Group(group) = &token {
            let (open, close) = match group.delimiter() {
                Delimiter::Parenthesis => ("(", ")"),
                Delimiter::Brace => ("{", "}"),
                Delimiter::Bracket => ("[", "]"),
                Delimiter::None => (" ", " "),
            };
            text.push_str(open);
            append(group.stream(), text);
            // Only between round brackets can a last comma mean something.
            if group.delimiter() != Delimiter::Parenthesis && text.ends_with(',') {
                text.pop();
            }
            text.push_str(close);
        } else {
            text.push_str(&token.to_string());
        }
        if text.ends_with([';', '}']) && text.len() - text.rfind('\n').unwrap_or(0) > LINE_LENGTH {
            text.push('\n');
        }
        last = Some(token);
    }
}
