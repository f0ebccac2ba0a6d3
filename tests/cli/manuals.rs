//! Shell completions and man pages.

use std::process::Command;

use crate::Folder;

#[test]
fn each_shell_gets_the_subcommands_and_their_flags() {
    let folder = Folder::new("completions");
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = folder.run(&format!("completions {shell}"), b"", 0);
        assert!(["roundtrip", "workgroup-size"].iter().all(|word| script.text().contains(word)), "{shell}");
    }
    folder.run("completions csh", b"", 2);
}

#[test]
fn each_subcommand_says_of_itself_what_the_list_says() {
    let folder = Folder::new("summaries");
    let list = folder.run("--help", b"", 0);
    for name in ["translate", "check", "explain", "reflect", "roundtrip", "diff", "run", "completions", "man"] {
        let listed = list.text().lines().find_map(|line| Some(line.trim().strip_prefix(name)?.trim().to_owned()));
        assert_eq!(folder.run(&format!("{name} -h"), b"", 0).text().lines().next(), listed.as_deref());
    }
}

#[test]
fn each_subcommand_has_a_man_page() {
    let folder = Folder::new("man").with("file", "");
    folder.run("man --out-dir share/man1", b"", 0);
    let page = |name: &str| String::from_utf8(folder.read(&format!("share/man1/{name}.1"))).unwrap();
    assert!(page("spivot").contains("spivot\\-translate(1)") && page("spivot").contains("Exit status"));
    assert!(page("spivot-translate").contains("\\-\\-workgroup\\-size"));
    assert!(folder.run("man --out-dir file", b"", 1).errors.contains("cannot write to file"));
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_subcommands_flags_and_targets() {
    let script = Folder::new("bash").run("completions bash", b"", 0);
    for (line, expected) in
        [("rou", "roundtrip"), ("translate --auto-bi", "--auto-bind"), ("check --target msl3.1", "msl3.1 msl3.1-ios")]
    {
        let press_tab = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                           _spivot spivot "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
                           echo "${COMPREPLY[*]}""#;
        let folder =
            Folder::new("bash").with("test.sh", format!("{}\nCOMP_WORDS=(spivot {line})\n{press_tab}", script.text()));
        let printed = Command::new("bash").arg(folder.0.join("test.sh")).output().unwrap();
        assert_eq!(str::from_utf8(&printed.stdout).unwrap().trim(), expected);
    }
}
