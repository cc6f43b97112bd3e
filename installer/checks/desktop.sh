# shellcheck shell=bash
# A private home and display, and helpers that drive the window on it.

log_step() {
    echo "- $*"
}

# Fails if the command succeeds. Under `set -e`, a bare `!` would not.
assert_fails() {
    if "$@"; then fail "this should have failed: $*"; fi
}

wait_until() {
    local deadline=$((SECONDS + 180))
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || fail "timed out waiting for: $*"
        sleep 0.2
    done
}

# Runs a command when the check ends, however it ends, before those given earlier.
defer() {
    DEFERRED="{ $(printf '%q ' "$@"); } &>/dev/null || true; ${DEFERRED-}"
    trap 'eval "$DEFERRED"' EXIT
}

run_in_background() {
    "$@" &
    defer kill $!
}

# From here on nothing sees the user's own home, display or session bus.
start_desktop() {
    WORK=$(mktemp -d)
    defer rm -rf "$WORK"
    export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
    export HOME=$WORK/home XDG_RUNTIME_DIR=$WORK/run DBUS_SESSION_BUS_ADDRESS=unix:path=$WORK/no-bus
    unset WAYLAND_DISPLAY XDG_{CONFIG,CACHE,DATA,STATE}_HOME XDG_DATA_DIRS
    mkdir --mode=700 "$HOME" "$XDG_RUNTIME_DIR" "$WORK/elsewhere"
    cd "$WORK/elsewhere" || exit
    run_in_background Xvfb -displayfd 3 -screen 0 1100x720x24 -nolisten tcp -noreset 3>"$WORK/display" 2>/dev/null
    wait_until test -s "$WORK/display"
    DISPLAY=:$(<"$WORK/display")
    export DISPLAY
    run_in_background env HOME="$WORK" openbox --startup "touch $WORK/managed" &>/dev/null
    wait_until test -e "$WORK/managed"
}

has_title() {
    [[ $(xdotool getwindowfocus getwindowname) == *"$1" ]]
}

has_no_window() {
    ! xdotool search --onlyvisible --name micro3d
}

press_control() {
    xdotool keydown ctrl sleep 0.2 key "$1" sleep 0.3 keyup ctrl sleep 1
}

type_line() {
    xdotool type --delay 40 -- "$1"
    xdotool sleep 0.5 key Return
}

# Opens a model of the package's Assets directory from the palette.
open_asset() {
    press_control k
    type_line "$1"
    wait_until has_title "$1 - micro3d"
}

quit_window() {
    press_control q
    wait_until has_no_window
}

# assert_image_color red|green|blue IMAGE NAME: at least 1% of it is of that colour. Keeps it as NAME.png.
assert_image_color() {
    local -A excess=([red]='r-max(g,b)' [green]='g-max(r,b)' [blue]='b-max(r,g)')
    cp "$2" "$IMAGES/$3.png"
    [[ $(convert "$IMAGES/$3.png" -alpha remove -scale 160 -fx "${excess[$1]}>0.1" -format '%[fx:mean>0.01]' info:) == 1 ]] ||
        fail "$IMAGES/$3.png shows no $1 model"
}

# assert_screenshot_color COLOUR DIRECTORY NAME: presses Ctrl+S, and looks at the image that appears in the directory.
assert_screenshot_color() {
    press_control s
    wait_until compgen -G "$2/*.png"
    assert_image_color "$1" "$2"/*.png "$3"
    rm -r "$2"
}
