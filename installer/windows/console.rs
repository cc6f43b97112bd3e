//! `micro3d.com`, which runs the `micro3d.exe` beside it and waits.
//!
//! A shell does not wait for a windowed program, and so loses its exit status. It does for this console program,
//! which it prefers when given the name `micro3d`, because `.COM` comes first in `PATHEXT`.

use std::{env, io, process};

fn main() -> io::Result<()> {
    let program = env::current_exe()?.with_extension("exe");
    let status = process::Command::new(program).args(env::args_os().skip(1)).status()?;
    process::exit(status.code().unwrap_or(1))
}
