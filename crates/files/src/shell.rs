//! Commands as people type them. On Windows a backslash parts a path, and elsewhere it escapes what follows.

/// Stands for a backslash while a command is split. No command can hold one of its own.
const STAND_IN: &str = "\0";

fn starts_with_drive(command: &str) -> bool {
    matches!(command.trim_start_matches([' ', '"', '\'']).as_bytes(), [letter, b':', b'\\', ..] if letter.is_ascii_alphabetic())
}

/// The words of `command`, unless a quote is left open. One that starts with a drive is for Windows on any system.
pub fn split(command: &str) -> Option<Vec<String>> {
    if !(cfg!(windows) || starts_with_drive(command)) {
        return shlex::split(command);
    }
    let words = shlex::split(&command.replace('\\', STAND_IN))?;
    Some(words.iter().map(|word| word.replace(STAND_IN, "\\")).collect())
}

/// `word` as this system's shell must be given it.
pub fn quote(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || r"\/:._-".contains(letter);
    match cfg!(windows) {
        true if !word.is_empty() && word.chars().all(is_plain) => word.into(),
        true => format!("\"{word}\""),
        false => shlex::try_quote(word).map_or_else(|_| word.into(), String::from),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes_in_any_quotes() {
        assert_eq!(split(r"C:\bots\my.exe \\host\book").unwrap(), [r"C:\bots\my.exe", r"\\host\book"]);
        assert_eq!(split(r#""c:\my bots\" 'a\b'"#).unwrap(), [r"c:\my bots\", r"a\b"]);
    }

    #[test]
    fn a_quoted_word_is_split_into_itself() {
        for word in ["runs/a", r"runs\my run", "it's", ""] {
            assert_eq!(split(&quote(word)).unwrap(), [word]);
        }
    }
}
