//! Source code as tokens: dropping what a lone file has no use for, and printing the rest tightly.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};

/// Attributes for readers, or for libraries that the file lacks.
const NEEDLESS_ATTRIBUTES: [&str; 5] = ["doc", "must_use", "non_exhaustive", "rustfmt", "serde"];
const NEEDLESS_DERIVES: [&str; 4] = ["Debug", "Deserialize", "Hash", "Serialize"];

/// The pairs of marks that read as one if no space parts them.
const JOINING: &str = ":: -> <- => == != <= >= && || << >> += -= *= /= %= ^= &= |= .. .= // /*";

/// Lines are broken after about this many characters, which editors can bear.
const LINE_LENGTH: usize = 200;

fn is_among(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(word) if words.iter().any(|own| word == own))
}

/// Whether `token` is the body of `#[inline]`, which matters only between crates.
fn is_hint(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.stream().to_string() == "inline")
}

/// `stream` without needless attributes and, unless it `is_module`, without visibilities.
pub(crate) fn strip(stream: TokenStream, is_module: bool) -> TokenStream {
    let mut tokens = stream.into_iter().peekable();
    let mut kept = Vec::new();
    let opens_with = |token: &TokenTree, words: &[&str]| matches!(token, TokenTree::Group(group) if group.stream().into_iter().next().is_some_and(|first| is_among(&first, words)));
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Punct(mark)
                if mark.as_char() == '#'
                    && tokens
                        .next_if(|next| opens_with(next, &NEEDLESS_ATTRIBUTES) || is_hint(next))
                        .is_some() => {}
            TokenTree::Group(group) => {
                kept.push(Group::new(group.delimiter(), strip(group.stream(), is_module)).into())
            }
            _ if is_among(&token, &NEEDLESS_DERIVES) => drop(tokens.next()),
            _ if is_among(&token, &["pub"]) && !is_module => {
                drop(tokens.next_if(|next| opens_with(next, &["crate", "super"])))
            }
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
