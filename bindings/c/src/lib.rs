//! The C library. `uttt.h` is generated from these files, and `cbindgen.toml` has the rules that all functions share.
//!
//! A handle is a `Box` when it is made or freed, and a reference in between. In an `Option`, each is a plain pointer that may be null.
#![expect(clippy::missing_safety_doc, reason = "the header states the rules once")]

pub mod analysis;
pub mod bot;
pub mod errors;
pub mod game;

#[cfg(test)]
mod tests {
    use std::{env, fs};

    #[test]
    fn the_header_is_the_generated_one() {
        let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
        let bindings =
            cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate().unwrap();
        if env::var_os("UPDATE_HEADER").is_some() {
            bindings.write_to_file("uttt.h");
        }
        let mut header = Vec::new();
        bindings.write(&mut header);
        assert!(header == fs::read("uttt.h").unwrap(), "run this test with UPDATE_HEADER=1");
    }
}
