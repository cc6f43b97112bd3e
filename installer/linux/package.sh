# shellcheck shell=bash
# The Linux packages, for this machine's processor. Each `make_` function sets PACKAGE.

# stage_linux PROGRAMS DATA DOCUMENTS SHARE: the directories that each kind of file goes in.
stage_linux() {
    ensure_packages librsvg2-bin
    cargo build --release --locked
    install -D "$TARGET/release/micro3d" "$1/micro3d"
    generate assets "$2/Assets"
    stage_documents "$3" "$(rustc --print host-tuple)"
    generate desktop "$4"
    gzip --best --no-name "$4"/man/man1/*
    local size
    for size in 16 24 32 48 64 128 256; do
        rsvg-convert --width "$size" assets/icon.svg |
            install -D --mode=644 /dev/stdin "$4/icons/hicolor/${size}x$size/apps/micro3d.png"
    done
}

make_tarball() {
    local directory=$SCRATCH/micro3d-$VERSION
    stage_linux "$directory" "$directory" "$directory" "$directory/share"
    # File managers run thumbnailers in a sandbox that sees only /usr.
    rm -r "$directory/share/thumbnailers"
    PACKAGE=$PACKAGES/micro3d-$VERSION-linux-$(uname -m).tar.gz
    tar --create --gzip --sort=name --owner=0 --group=0 --file "$PACKAGE" --directory "$SCRATCH" "micro3d-$VERSION"
}

# The packages of the libraries that a program links. dpkg-shlibdeps insists on a source package's directory.
list_linked_packages() (
    cd "$SCRATCH" || exit
    install -D /dev/null debian/control
    dpkg-shlibdeps -O "$1" | sed 's/^shlibs:Depends=//'
)

# The triggers of other packages refresh the desktop's caches, so this needs no maintainer scripts.
make_deb() {
    local root=$SCRATCH/root architecture linked
    local documents=$root/usr/share/doc/micro3d
    ensure_packages dpkg-dev
    stage_linux "$root/usr/bin" "$root/usr/share/micro3d" "$documents" "$root/usr/share"
    install -D installer/linux/thumbnail "$root/usr/libexec/micro3d/thumbnail"
    # Where documents are left out to save space, this file is still installed.
    (cd "$documents" && cat LICENSE-* THIRD-PARTY-LICENSES.txt >copyright && rm LICENSE-* THIRD-PARTY-LICENSES.txt)
    architecture=$(dpkg --print-architecture)
    mkdir "$root/DEBIAN"
    linked=$(list_linked_packages "$root/usr/bin/micro3d")
    cat >"$root/DEBIAN/control" <<END
Package: micro3d
Version: $VERSION
Architecture: $architecture
Maintainer: The micro3d authors
Installed-Size: $(du --summarize --block-size=1K "$root" | cut -f1)
Depends: $linked, $(printf '%s, ' "${RUNTIME_PACKAGES[@]}")zenity
Recommends: libgl1-mesa-dri, shared-mime-info, hicolor-icon-theme
Section: graphics
Priority: optional
Description: fast real-time PBR model viewer
 Opens glTF, FBX, OBJ, COLLADA, STL, PLY, 3MF and other models, lights them
 with environment maps and saves images, in a window or from the command line.
 It also makes thumbnails for file managers. It needs OpenGL 4.5.
END
    (cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
    PACKAGE=$PACKAGES/micro3d_${VERSION}_$architecture.deb
    dpkg-deb --root-owner-group -Zxz --build "$root" "$PACKAGE"
}
