//! Quotes a command line so that the platform's shell passes each argument unchanged.

use anyhow::Result;

pub fn quote_command(arguments: &[String]) -> Result<String> {
    if cfg!(windows) { Ok(quote_for_windows(arguments)) } else { quote_for_posix(arguments) }
}

fn is_shell_safe(argument: &str, safe_symbols: &str) -> bool {
    !argument.is_empty()
        && argument.chars().all(|character| character.is_ascii_alphanumeric() || safe_symbols.contains(character))
}

fn quote_for_posix(arguments: &[String]) -> Result<String> {
    // `shlex` would also quote every comma and equals sign.
    let quote =
        |argument| Ok(if is_shell_safe(argument, "-_./,=+:") { argument.into() } else { shlex::try_quote(argument)? });
    Ok(arguments.iter().map(String::as_str).map(quote).collect::<Result<Vec<_>>>()?.join(" "))
}

/// Quotes for PowerShell. The result also works in cmd.exe, unless it uses single quotes or the program path is quoted.
fn quote_for_windows(arguments: &[String]) -> String {
    let quote = |argument: &String| {
        // PowerShell splits an unquoted `-1.5` or `--a=b.c` at the dot.
        if is_shell_safe(argument, r"-_./\:") && !(argument.starts_with('-') && argument.contains(['.', ':'])) {
            argument.clone()
        } else if !argument.contains(['$', '`', '%', '"', '“', '”', '„']) {
            format!("\"{argument}\"")
        } else {
            let escape_quote = |character| std::iter::repeat_n(character, 1 + usize::from("'‘’‚‛".contains(character)));
            format!("'{}'", argument.chars().flat_map(escape_quote).collect::<String>())
        }
    };
    let command_line = arguments.iter().map(quote).collect::<Vec<_>>().join(" ");
    if command_line.starts_with(['"', '\'']) { format!("& {command_line}") } else { command_line }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn round_trips_arguments_through_sh() {
        let arguments = ["a b", "it's", "$HOME `id` \"!\"", "#fff", "{a,b}", "*", "~", "é\n\\", "", "-1,2", "a.b=c"];
        let command_line = quote_for_posix(
            &["printf", "%s|"].iter().chain(&arguments).map(|&argument| argument.into()).collect::<Vec<_>>(),
        );
        let stdout = std::process::Command::new("sh").args(["-c", &command_line.unwrap()]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(stdout).unwrap(), arguments.join("|") + "|");
    }

    #[test]
    fn uses_single_quotes_on_windows_only_to_prevent_expansion() {
        let arguments = [r"C:\Program Files\micro3d", "--set", "1,2", r"C:\a.stl", r"C:\it's $5.stl"].map(String::from);
        assert_eq!(
            quote_for_windows(&arguments),
            r#"& "C:\Program Files\micro3d" --set "1,2" C:\a.stl 'C:\it''s $5.stl'"#
        );
    }
}
