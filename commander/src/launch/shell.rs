//! How a `<shell>` script is run.

pub const SHELL: [&str; 3] = ["bash", "-euo", "pipefail"];
/// Put before a `<shell>` script on its first line, so that bash's line numbers are the script's.
pub const SHELL_PREFIX: &str = r#"exec 3<&-; source "$COMMANDER_SHELL_KIT"; "#;
