# shellcheck shell=bash
# Sourced by every script here: defines the paths, and installs missing dependencies on Debian or Ubuntu.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "error: $*" >&2
    exit 1
}

# The value of a top-level string in Cargo.toml.
read_manifest_value() {
    sed -n "s/^$1 = \"\(.*\)\"$/\1/p" "$ROOT/Cargo.toml"
}

# Sets SCRATCH to a directory that is removed when the script exits.
create_scratch_directory() {
    SCRATCH=$(mktemp -d)
    trap 'rm -rf "$SCRATCH"' EXIT
}

# Prints the name that MinGW and Rust use for x64 or x86.
get_mingw_processor() {
    if [[ $1 == x86 ]]; then echo i686; else echo x86_64; fi
}

run_as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

ensure_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "note: apt is not available; install the equivalents of: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    # One unreachable source should not stop packages from the others.
    run_as_root apt-get update -qq || true
    run_as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# Leaves the user's default toolchain and shell profile as they are.
ensure_rust() {
    local required_version installed_version
    required_version=$(read_manifest_value rust-version)
    PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    installed_version=$(rustc --version 2>/dev/null | cut -d' ' -f2) || installed_version=0
    if printf '%s\n' "$required_version" "$installed_version" | sort --version-sort --check=quiet; then return; fi
    if ! command -v rustup >/dev/null; then
        ensure_packages curl ca-certificates
        curl --proto =https --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
    fi
    export RUSTUP_TOOLCHAIN=$required_version
    rustup which rustc &>/dev/null || rustup toolchain install "$required_version" --profile minimal --component clippy,rustfmt
}

# Loaded at run time, so that no tool can find them in the program.
RUNTIME_PACKAGES=(
    libegl1 libgl1 libx11-6 libx11-xcb1 libxcb1 libxcursor1 libxi6 libxrender1
    libxkbcommon0 libxkbcommon-x11-0 libwayland-client0 libwayland-egl1
)

# Assimp is built from source; its build script needs libclang and OpenSSL.
ensure_build_tools() {
    ensure_packages build-essential cmake pkg-config libclang-dev libssl-dev ca-certificates "$@"
    ensure_rust
}

ensure_viewer_tools() {
    ensure_build_tools "${RUNTIME_PACKAGES[@]}" libgl1-mesa-dri zenity
}
