# shellcheck shell=bash
# The Windows installer and zip, under Wine. ARCHITECTURE=x86 checks those, given a 32-bit Wine.

INSTALL_DIRECTORY='C:\Mes Applis\Visionneuse 3D éü'
UNINSTALL_KEY='Software\Microsoft\Windows\CurrentVersion\Uninstall\micro3d'

check_windows() {
    local architecture=${ARCHITECTURE:-x64}
    ensure_packages wine wine64 unzip bsdutils
    SETUP=$("$ROOT/installer/package" setup "$architecture")
    ZIP=$("$ROOT/installer/package" zip "$architecture")
    start_desktop
    start_wine "$architecture"
    # Another program's claim to an extension, which must outlast ours.
    wine reg add 'HKLM\Software\Classes\.stl' /ve /d Slicer.Model /f >/dev/null
    list_system_state >"$WORK/before"

    install_for_all
    test_window
    test_terminal
    test_upgrade
    test_uninstall "$INSTALLED"
    install_for_user
    test_zip
}

start_wine() {
    export WINEPREFIX=$WORK/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=d'
    defer wineserver --kill
    wine wineboot --init &>/dev/null
    DRIVE=$WINEPREFIX/drive_c
    PROFILE=$DRIVE/users/$(id -un)
    INSTALLED=$(wine winepath --unix "$INSTALL_DIRECTORY" | sed 's|dosdevices/c:|drive_c|')
    mkdir -p "${INSTALLED%/*}" "$PROFILE/AppData/Local/Programs"
    if [[ ! -e $DRIVE/windows/system32/bcryptprimitives.dll ]]; then
        "$(get_mingw_processor "$1")-w64-mingw32-gcc-posix" -shared -Wl,--kill-at "$ROOT/installer/checks/bcryptprimitives.c" \
            -o "$DRIVE/windows/system32/bcryptprimitives.dll"
    fi
}

# Runs lines of a batch file, which is the only way to pass an argument with spaces and no quotes.
run_batch_lines() {
    printf '%s\r\n' '@echo off' "$@" 'exit /b %errorlevel%' >"$WORK/lines.bat"
    SETUP=$(wine winepath --windows "$SETUP") DIRECTORY=$INSTALL_DIRECTORY wine cmd /c "$(wine winepath --windows "$WORK/lines.bat")"
}

# Every file, and the registry keys that an installer touches, but for the user's settings and caches.
list_system_state() {
    wineserver --wait
    find "$DRIVE" \( -path "$PROFILE/AppData/*/micro3d" ! -path '*/Programs/*' -o -name Temp \) -prune -o -print | sort
    grep -hiE 'micro3d|Slicer|^\[Software\\\\Classes\\\\\.' "$WINEPREFIX"/{system,user}.reg | sed 's/\] [0-9]*$/]/'
}

install_for_all() {
    log_step "The installer runs silently, into a path with spaces and accents"
    run_batch_lines '"%SETUP%" /S /Desktop /D=%DIRECTORY%'
    test -s "$DRIVE/users/Public/Desktop/micro3d.lnk"
    grep -q 'assimp team' "$INSTALLED/THIRD-PARTY-LICENSES.txt"
    wine reg query "HKLM\\$UNINSTALL_KEY" /v DisplayVersion | grep -F "$(read_manifest_value version)" >/dev/null
    wine reg query 'HKLM\Software\Classes\.stl\OpenWithProgids' /v micro3d.model >/dev/null
    wine reg query 'HKLM\Software\Classes\.stl' /ve | grep Slicer.Model >/dev/null

    log_step "The program is windowed, has an icon, a version and a manifest, asks for the discrete GPU and needs no DLL of MinGW's"
    x86_64-w64-mingw32-objdump --private-headers "$INSTALLED/micro3d.exe" >"$WORK/headers"
    local sign
    for sign in 'Windows GUI' NvOptimusEnablement AmdPowerXpressRequestHighPerformance 'Entry: ID: 0x0000'{0e,10,18}; do
        grep -q "$sign" "$WORK/headers"
    done
    assert_fails grep 'DLL Name: lib' "$WORK/headers"
}

test_window() {
    local images=$PROFILE/Pictures/micro3d
    log_step "It starts from the Start Menu, opens a DAE, an FBX and a GLB, and saves a screenshot of each"
    cp "$INSTALLED/Assets/Models/Top.dae" "$PROFILE/Temp"
    wine start 'C:\ProgramData\Microsoft\Windows\Start Menu\Programs\micro3d.lnk'
    wait_until has_title " - micro3d"
    press_control o
    wait_until has_title "Load Model"
    type_line "$(wine winepath --windows "$PROFILE/Temp/Top.dae")"
    wait_until has_title "Top.dae - micro3d"
    assert_screenshot_color red "$images" windows-dae
    open_asset Pawn.fbx
    assert_screenshot_color green "$images" windows-fbx
    open_asset Goblet.glb
    assert_screenshot_color red "$images" windows-glb
    import -window root "$IMAGES/windows-window.png"
    press_control k
    type_line "light.intensity=3"

    log_step "The installer will not replace it while it runs"
    assert_fails run_batch_lines '"%SETUP%" /S'
    quit_window

    log_step "Open with opens a model"
    wine start /ProgIDOpen micro3d.model "$INSTALL_DIRECTORY\\Assets\\Models\\Vase.obj"
    wait_until has_title "Vase.obj - micro3d"
    quit_window

    log_step "Without OpenGL 4.5 there is a message box and a log"
    wineserver --wait
    MESA_GL_VERSION_OVERRIDE=3.3 wine start 'C:\users\Public\Desktop\micro3d.lnk' &>/dev/null </dev/null
    wait_until has_title "micro3d cannot continue"
    import -window root "$IMAGES/windows-message.png"
    xdotool key Return
    wineserver --wait
    grep -q 'error: micro3d needs OpenGL 4.5' "$PROFILE/AppData/Local/micro3d/cache/micro3d.log"
}

test_terminal() {
    log_step "In a terminal, render and info print and give their exit status"
    local on_path='set PATH=%DIRECTORY%;%PATH%' status=0
    run_batch_lines "$on_path" 'micro3d render "%DIRECTORY%\Assets\Models\Vase.obj" --resolution 320,240 --output %TEMP%\vase.png'
    assert_image_color blue "$PROFILE/Temp/vase.png" windows-render
    run_batch_lines "$on_path" 'micro3d info --json "%DIRECTORY%\Assets\Models\Top.dae" >%TEMP%\report'
    grep -q '"triangles":[1-9]' "$PROFILE/Temp/report"
    run_batch_lines "$on_path" 'micro3d render' 2>/dev/null || status=$?
    ((status == 2))
    # `script` gives Wine a terminal, for which it makes a console.
    script --quiet --return --command "wine '$INSTALLED/micro3d.com' info absent.stl" \
        "$WORK/terminal" >/dev/null </dev/null || status=$?
    ((status == 1))
    grep -q absent.stl: "$WORK/terminal"
}

test_upgrade() {
    log_step "An upgrade keeps the directory, the desktop shortcut, the settings and the user's files"
    touch "$INSTALLED/Assets/Models/mine.stl"
    rm "$INSTALLED/micro3d.com"
    run_batch_lines '"%SETUP%" /S'
    test -s "$INSTALLED/micro3d.com"
    test -s "$DRIVE/users/Public/Desktop/micro3d.lnk"
    grep -q 'intensity = 3' "$PROFILE/AppData/Roaming/micro3d/config/settings.toml"
    rm "$INSTALLED/Assets/Models/mine.stl"
}

test_uninstall() {
    log_step "Uninstalling leaves nothing"
    wine "$1/Uninstall.exe" /S
    list_system_state | diff "$WORK/before" -
}

install_for_user() {
    log_step "It installs for one user, and by default in Program Files"
    run_batch_lines '"%SETUP%" /S /CurrentUser'
    test -s "$PROFILE/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/micro3d.lnk"
    wine reg query "HKCU\\$UNINSTALL_KEY" >/dev/null
    assert_fails wine reg query "HKLM\\$UNINSTALL_KEY" &>/dev/null
    test_uninstall "$PROFILE/AppData/Local/Programs/micro3d"
    run_batch_lines '"%SETUP%" /S'
    test_uninstall "$DRIVE/Program Files/micro3d"
}

test_zip() {
    log_step "The zip runs where it is unpacked"
    unzip -q "$ZIP" -d "$DRIVE/portable"
    cd "$DRIVE"/portable/* || exit
    wine micro3d.com render 'Assets\Models\Pawn.fbx' --hdri-file 'Assets\HDRI\Daylight.hdr' --resolution 320,240 --output pawn.png
    assert_image_color green pawn.png windows-zip
}
