//! `uttt completions`.

use std::process::Command;

use crate::sandbox::{Sandbox, uttt};

#[test]
fn bash_completes_a_command_and_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("uttt.bash", sandbox.run("completions bash").ok().out);
    let complete = |words: &str| {
        let script = format!(
            "source uttt.bash; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1));
             _uttt uttt ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[@]}}"
        );
        let output = Command::new("bash").args(["-c", &script]).current_dir(sandbox.path("")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!([complete("uttt gau"), complete("uttt gauntlet --ag")], ["gauntlet\n", "--against\n"]);
}

#[test]
fn other_shells_get_scripts_too() {
    for shell in ["zsh", "fish", "PowerShell", "elvish"] {
        uttt(&format!("completions {shell}")).ok().prints("gauntlet");
    }
    uttt("completions csh").fails(2, "possible values");
}
