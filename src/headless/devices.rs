//! `micro3d devices`.

use std::io::{Write, stdout};

use anyhow::{Result, ensure};

use crate::gl::{NO_OPENGL_ADVICE, open_devices};

/// Prints the driver and limits of each device, in the order that `--device` numbers them.
pub fn print_devices(as_json: bool) -> Result<()> {
    let devices: Vec<_> = open_devices()?.map(|gl| gl.capabilities().clone()).collect();
    ensure!(!devices.is_empty(), NO_OPENGL_ADVICE);
    for (number, capabilities) in (1..).zip(devices) {
        if as_json {
            writeln!(stdout(), "{}", serde_json::to_string(&capabilities)?)?;
        } else {
            writeln!(stdout(), "[device.{number}]\n{}", toml::to_string(&capabilities)?)?;
        }
    }
    Ok(())
}
