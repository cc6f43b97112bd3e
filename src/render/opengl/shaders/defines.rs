//! The macros that select one variant of a shader.

use std::fmt::{Display, Write};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Defines(String);

impl Defines {
    pub const NONE: Self = Self(String::new());

    /// A `bool` is for a plain `if`, which the compiler folds away.
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        writeln!(self.0, "#define {name} {value}").expect("writing to a String cannot fail");
        self
    }

    /// Defines `name` as a `bool`, and `IF_name` as 0 or 1 for the preprocessor, which has no `true`.
    pub fn with_switch(self, name: &str, is_enabled: bool) -> Self {
        self.with(name, is_enabled).with(&format!("IF_{name}"), u8::from(is_enabled))
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.0 += &other.0;
        self
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
