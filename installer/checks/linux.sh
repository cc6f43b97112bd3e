# shellcheck shell=bash
# The .deb, the tarball and `cargo install`.

assert_only_settings_and_caches_written() {
    [[ -z $(find "$HOME" "$WORK/elsewhere" -type f ! -path "$HOME/.config/micro3d/*" ! -path "$HOME/.cache/*") ]]
}

# Away from its material and maps, the vase is blue only if the package's Assets directory is searched.
assert_renders_vase() {
    cp "$2/Models/Vase.obj" "$WORK"
    "$1" render "$WORK/Vase.obj" --output "$WORK/vase.png" --resolution 320,240 2>/dev/null
    assert_image_color blue "$WORK/vase.png" "$3"
}

get_content_type() {
    gio info --attributes=standard::content-type "$1" | sed -n 's/.*content-type: //p'
}

# assert_content_type NAME CONTENTS TYPE: CONTENTS may have backslash escapes.
assert_content_type() {
    printf '%b' "$2" >"$WORK/$1"
    [[ $(get_content_type "$WORK/$1") == "$3" ]] || fail "$1 is not of type $3"
}

check_deb() {
    local package file thumbnailer models=/usr/share/micro3d/Assets/Models
    ensure_packages desktop-file-utils shared-mime-info libglib2.0-bin man-db
    assert_fails test -e /usr/bin/micro3d
    package=$("$ROOT/installer/package" deb)
    start_desktop

    log_step "The .deb installs, with its desktop entry, icons, manual, completions and licences"
    defer run_as_root dpkg --purge micro3d
    run_as_root apt-get install -y -qq --no-install-recommends "$package" >/dev/null
    desktop-file-validate /usr/share/applications/micro3d.desktop
    test -s /usr/share/icons/hicolor/48x48/apps/micro3d.png
    dpkg --fsys-tarfile "$package" | tar -xO ./usr/share/man/man1/micro3d-render.1.gz | zcat | man -l - >"$WORK/manual"
    grep -q -- --camera-position "$WORK/manual"
    [[ $(bash -c 'source /usr/share/bash-completion/completions/micro3d
        COMP_WORDS=(micro3d rend) COMP_CWORD=1; _micro3d micro3d rend micro3d; echo "${COMPREPLY[@]}"') == render ]]
    grep -q 'assimp team' /usr/share/doc/micro3d/copyright
    assert_renders_vase micro3d "$models/.." deb-render

    log_step "The desktop offers it for each sample, and its thumbnailer draws each"
    for file in Vase.obj:blue Goblet.glb:red Pawn.fbx:green Top.dae:red; do
        local model=$models/${file%:*} type
        type=$(get_content_type "$model")
        [[ $(gio mime "$type") == *micro3d.desktop* ]]
        grep -qF "$type;" /usr/share/thumbnailers/micro3d.thumbnailer
        thumbnailer=$(sed -n "s|^Exec=\(.*\)%i %o %s|\1$model $WORK/thumbnail 128|p" /usr/share/thumbnailers/micro3d.thumbnailer)
        # shellcheck disable=SC2086 # It is a command line.
        env -i $thumbnailer
        assert_image_color "${file#*:}" "$WORK/thumbnail" "deb-thumbnail-${file%.*}"
    done

    log_step "Where formats share an extension, the contents decide"
    assert_content_type protein.pdb 'HEADER    HYDROLASE\n' chemical/x-pdb
    assert_content_type protein.ent 'HEADER    HYDROLASE\n' chemical/x-pdb
    assert_content_type symbols.pdb 'Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0' application/x-ms-pdb
    assert_content_type entities.ent '<!ENTITY a "b">\n' application/xml-external-parsed-entity
    assert_content_type mesh.off 'OFF\n3 1 0\n' model/x-off
    assert_content_type disabled.off 'key=value\n' text/plain
    assert_content_type mesh.obj 'v 0 0 0\n' model/obj
    assert_content_type compiled.obj '\x64\x86\x03\0\0\0' application/x-coff

    log_step "It starts from its desktop entry in another directory, opens a model and an asset, and saves a screenshot"
    gio launch /usr/share/applications/micro3d.desktop "$models/Pawn.fbx" &>/dev/null
    wait_until has_title "Pawn.fbx - micro3d"
    open_asset Top.dae
    assert_screenshot_color red "$HOME/micro3d" deb-screenshot
    quit_window
    assert_only_settings_and_caches_written

    log_step "Removing it leaves nothing"
    dpkg --listfiles micro3d | grep micro3d >"$WORK/installed"
    run_as_root apt-get remove -y -qq micro3d >/dev/null
    while read -r file; do assert_fails test -e "$file"; done <"$WORK/installed"
    assert_fails grep -rq micro3d /usr/share/applications /usr/share/mime
}

check_tarball() {
    local package directory
    ensure_packages weston
    package=$("$ROOT/installer/package" tarball)
    start_desktop

    log_step "The tarball runs where it is unpacked"
    directory="$WORK/Mes modèles"
    mkdir "$directory"
    tar --extract --file "$package" --directory "$directory" --strip-components=1
    assert_renders_vase "$directory/micro3d" "$directory/Assets" tarball-render

    export WAYLAND_DISPLAY=wayland-check
    run_in_background weston --backend=headless-backend.so --use-gl --debug --no-config --idle-time=0 \
        --socket="$WAYLAND_DISPLAY" --width=1100 --height=720 &>/dev/null
    wait_until test -S "$XDG_RUNTIME_DIR/$WAYLAND_DISPLAY"

    log_step "Given both X11 and Wayland it takes X11, where files can be dropped"
    run_in_background "$directory/micro3d" &>/dev/null
    wait_until has_title " - micro3d"
    quit_window

    log_step "Given only Wayland it draws there"
    run_in_background env -u DISPLAY "$directory/micro3d" "$directory/Assets/Models/Pawn.fbx" &>/dev/null
    wait_until assert_wayland_renders_pawn
}

assert_wayland_renders_pawn() (
    cd "$(mktemp -d -p "$WORK")" && weston-screenshooter && assert_image_color green ./*.png wayland
)

check_cargo() {
    local source version
    version=$(read_manifest_value version)
    ensure_packages git
    start_desktop

    log_step "cargo install works from a git URL and from the output of cargo package"
    git clone --quiet "$ROOT" "$WORK/checkout"
    cargo install --quiet --locked --git "file://$WORK/checkout" --root "$WORK/git"
    (cd "$WORK/checkout" && cargo package --quiet --locked --no-verify --target-dir "$WORK/checkout/target")
    tar --extract --file "$WORK/checkout/target/package/micro3d-$version.crate" --directory "$WORK"
    cargo install --quiet --locked --path "$WORK/micro3d-$version" --root "$WORK/crate"
    rm -rf "$WORK/checkout" "$WORK/micro3d-$version"

    printf 'COFF\n3 1 0\n0 0 0 200 0 0 255\n1 0 0 200 0 0 255\n0 1 0 200 0 0 255\n3 0 1 2\n' >"$WORK/red.off"
    for source in git crate; do
        log_step "With its source gone, the one from the $source opens a model and saves a screenshot"
        run_in_background "$WORK/$source/bin/micro3d" "$WORK/red.off" &>/dev/null
        wait_until has_title "red.off - micro3d"
        assert_screenshot_color red "$HOME/micro3d" "cargo-$source"
        quit_window
        assert_only_settings_and_caches_written
    done
}
