# shellcheck shell=bash
# The Windows packages, cross-built with MinGW. Each `make_` function takes x64 or x86, and sets PACKAGE.

# stage_windows DIRECTORY ARCHITECTURE
stage_windows() {
    local processor
    processor=$(get_mingw_processor "$2")
    local triple=$processor-pc-windows-gnu
    ensure_packages "g++-mingw-w64-${processor/_/-}-posix"
    [[ -d $(rustc --print target-libdir --target "$triple") ]] || rustup target add "$triple"
    cargo build --release --locked --target "$triple"
    install -D "$TARGET/$triple/release/micro3d.exe" "$1/micro3d.exe"
    rustc installer/windows/console.rs --edition=2024 --target "$triple" -o "$1/micro3d.com" \
        -C linker="$processor-w64-mingw32-gcc-posix" -C opt-level=s -C lto -C panic=abort -C strip=symbols
    generate assets "$1/Assets"
    stage_documents "$1" "$triple"
    {
        printf '\n\nThe MinGW-w64 run-time and winpthreads libraries\n\n'
        cat /usr/share/doc/mingw-w64-common/copyright
        printf '\n\nlibstdc++ and libgcc are linked under the GCC Runtime Library Exception, version 3.1.\n'
    } >>"$1/THIRD-PARTY-LICENSES.txt"
}

make_zip() {
    local architecture=${1:-x64}
    ensure_packages zip
    stage_windows "$SCRATCH/micro3d-$VERSION" "$architecture"
    PACKAGE=$PACKAGES/micro3d-$VERSION-windows-$architecture.zip
    (cd "$SCRATCH" && zip --quiet --recurse-paths portable.zip "micro3d-$VERSION" && mv portable.zip "$PACKAGE")
}

# The lists that setup.nsi goes through: the extensions to offer, and exactly what to uninstall.
# shellcheck disable=SC2016 # The dollars are NSIS's.
write_lists() {
    echo '!macro EachExtension ACTION'
    generate extensions | sed 's/.*/!insertmacro ${ACTION} .&/'
    printf '!macroend\n!macro DeleteFiles\n'
    find "$1" -depth -mindepth 1 -type f -printf 'Delete "$INSTDIR/%P"\n' -o -printf 'RMDir "$INSTDIR/%P"\n' |
        sed 's|/|\\|g'
    echo '!macroend'
}

make_setup() {
    local architecture=${1:-x64} files=$SCRATCH/files
    ensure_packages nsis
    stage_windows "$files" "$architecture"
    write_lists "$files" >"$SCRATCH/lists.nsh"
    PACKAGE=$PACKAGES/micro3d-Setup-$architecture.exe
    LC_ALL=C.UTF-8 makensis -V2 -WX -DARCHITECTURE="$architecture" -DVERSION="$VERSION" -DFILES="$files" \
        -DLISTS="$SCRATCH/lists.nsh" -DKILOBYTES="$(du --summarize --block-size=1K "$files" | cut -f1)" \
        -DOUTPUT="$PACKAGE" installer/windows/setup.nsi
}
