; The Windows installer. package.sh defines ARCHITECTURE, VERSION, FILES, LISTS, KILOBYTES and OUTPUT.
; Switches: /S (silent), /CurrentUser, /Desktop and, last and unquoted, /D=DIRECTORY.

!if ${ARCHITECTURE} == x64
  Target amd64-unicode
  !define PROGRAM_FILES $PROGRAMFILES64
!else
  Target x86-unicode
  !define PROGRAM_FILES $PROGRAMFILES32
!endif
SetCompressor /SOLID lzma

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include x64.nsh
!include "${LISTS}"

!define PROGRAM "$INSTDIR\micro3d.exe"
!define FILE_TYPE "micro3d.model"
!define CLASSES "Software\Classes"
!define APPLICATION_KEY "${CLASSES}\Applications\micro3d.exe"
!define PATH_KEY "Software\Microsoft\Windows\CurrentVersion\App Paths\micro3d.exe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\micro3d"
!define ERROR_ELEVATION_REQUIRED 740

Name micro3d
OutFile "${OUTPUT}"
; Browse adds the last part of this to the directory that is picked. .onInit puts the real default in its place.
!define UNSET_DIRECTORY "$TEMP\unchosen\micro3d"
InstallDir "${UNSET_DIRECTORY}"
BrandingText "micro3d ${VERSION}"
ManifestDPIAware true
; An administrator is asked for rights. Anyone else installs for themselves, with no question.
RequestExecutionLevel highest

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName micro3d
VIAddVersionKey FileDescription "micro3d Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey LegalCopyright "Copyright The micro3d authors"

!define MUI_ICON "../../assets/icon.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION LaunchProgram
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Where the version that this one replaces is, if there is one.
Var Previous

; One view of the registry, so that the x86 and x64 builds replace each other.
!macro UseNativeRegistry
  !if ${ARCHITECTURE} == x86
    ${IfThen} ${RunningX64} ${|} SetRegView 64 ${|}
  !endif
!macroend

; Windows will not replace or delete a program that is running.
!macro RequireClosed DIRECTORY
  ${DoWhile} ${FileExists} "${DIRECTORY}\micro3d.exe"
    ClearErrors
    FileOpen $0 "${DIRECTORY}\micro3d.exe" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close micro3d to continue." /SD IDCANCEL IDRETRY +2
    Abort "micro3d is running, or its folder cannot be changed."
  ${Loop}
!macroend

; This adds to "Open with", and leaves the extension's default as it is.
!macro RegisterExtension EXTENSION
  WriteRegStr SHCTX "${CLASSES}\${EXTENSION}\OpenWithProgids" "${FILE_TYPE}" ""
  WriteRegStr SHCTX "${APPLICATION_KEY}\SupportedTypes" "${EXTENSION}" ""
!macroend

!macro UnregisterExtension EXTENSION
  DeleteRegValue SHCTX "${CLASSES}\${EXTENSION}\OpenWithProgids" "${FILE_TYPE}"
  DeleteRegKey /ifempty SHCTX "${CLASSES}\${EXTENSION}\OpenWithProgids"
  DeleteRegKey /ifempty SHCTX "${CLASSES}\${EXTENSION}"
!macroend

; SHChangeNotify with SHCNE_ASSOCCHANGED.
!macro NotifyExplorer
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section micro3d
  SectionIn RO
  !insertmacro RequireClosed $INSTDIR
  ${If} $Previous != ""
  ${AndIf} ${FileExists} "$Previous\Uninstall.exe"
    !insertmacro RequireClosed $Previous
    ; With _?= it runs in place and is waited for, but cannot delete itself.
    ExecWait '"$Previous\Uninstall.exe" /S _?=$Previous'
    Delete "$Previous\Uninstall.exe"
    RMDir $Previous
  ${EndIf}

  SetOutPath $INSTDIR
  File /r "${FILES}/*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  ${IfNot} ${FileExists} "${PROGRAM}"
    Abort "$INSTDIR cannot be written to."
  ${EndIf}
  CreateShortcut "$SMPROGRAMS\micro3d.lnk" "${PROGRAM}"

  WriteRegStr SHCTX "${CLASSES}\${FILE_TYPE}" "" "3D model"
  WriteRegStr SHCTX "${CLASSES}\${FILE_TYPE}\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr SHCTX "${CLASSES}\${FILE_TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
  WriteRegStr SHCTX "${APPLICATION_KEY}\shell\open\command" "" '"${PROGRAM}" "%1"'
  WriteRegStr SHCTX "${PATH_KEY}" "" "${PROGRAM}"
  !insertmacro EachExtension RegisterExtension
  !insertmacro NotifyExplorer

  WriteRegStr SHCTX "${UNINSTALL_KEY}" DisplayName micro3d
  WriteRegStr SHCTX "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" DisplayIcon "${PROGRAM},0"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" Publisher "The micro3d authors"
  WriteRegStr SHCTX "${UNINSTALL_KEY}" InstallLocation $INSTDIR
  WriteRegStr SHCTX "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr SHCTX "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section /o "Desktop shortcut" DESKTOP_SECTION
  CreateShortcut "$DESKTOP\micro3d.lnk" "${PROGRAM}"
  WriteRegDWORD SHCTX "${UNINSTALL_KEY}" DesktopShortcut 1
SectionEnd

Function .onInit
  !insertmacro UseNativeRegistry
  ${GetParameters} $R0
  UserInfo::GetAccountType
  Pop $0
  ClearErrors
  ${GetOptions} $R0 /CurrentUser $1
  ${If} ${Errors}
  ${AndIf} $0 == Admin
    SetShellVarContext all
    StrCpy $R1 "${PROGRAM_FILES}\micro3d"
  ${Else}
    StrCpy $R1 "$LOCALAPPDATA\Programs\micro3d"
  ${EndIf}

  ReadRegStr $Previous SHCTX "${UNINSTALL_KEY}" InstallLocation
  ; /D= has set it, if that was given.
  ${IfThen} $INSTDIR == "${UNSET_DIRECTORY}" ${|} StrCpy $INSTDIR $Previous ${|}
  ${IfThen} $INSTDIR == "" ${|} StrCpy $INSTDIR $R1 ${|}

  ReadRegDWORD $0 SHCTX "${UNINSTALL_KEY}" DesktopShortcut
  ClearErrors
  ${GetOptions} $R0 /Desktop $1
  ${IfNot} ${Errors}
  ${OrIf} $0 == 1
    SectionSetFlags ${DESKTOP_SECTION} ${SF_SELECTED}
  ${EndIf}
FunctionEnd

; By way of Explorer it runs without the installer's rights, which would stop files from being dropped on it.
Function LaunchProgram
  Exec '"$WINDIR\explorer.exe" "${PROGRAM}"'
FunctionEnd

Function un.onInit
  !insertmacro UseNativeRegistry
  ReadRegStr $0 HKLM "${UNINSTALL_KEY}" InstallLocation
  ${If} $0 == $INSTDIR
    SetShellVarContext all
    UserInfo::GetAccountType
    Pop $0
    ${If} $0 != Admin
      MessageBox MB_ICONSTOP "micro3d is installed for all users, so only an administrator can remove it." /SD IDOK
      SetErrorLevel ${ERROR_ELEVATION_REQUIRED}
      Quit
    ${EndIf}
  ${EndIf}
FunctionEnd

; Settings stay, and so does anything that the user put in the directory.
Section Uninstall
  !insertmacro RequireClosed $INSTDIR
  !insertmacro DeleteFiles
  Delete "$INSTDIR\Uninstall.exe"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\micro3d.lnk"
  ReadRegDWORD $0 SHCTX "${UNINSTALL_KEY}" DesktopShortcut
  ${IfThen} $0 == 1 ${|} Delete "$DESKTOP\micro3d.lnk" ${|}

  !insertmacro EachExtension UnregisterExtension
  DeleteRegKey SHCTX "${CLASSES}\${FILE_TYPE}"
  DeleteRegKey SHCTX "${APPLICATION_KEY}"
  DeleteRegKey SHCTX "${PATH_KEY}"
  DeleteRegKey SHCTX "${UNINSTALL_KEY}"
  !insertmacro NotifyExplorer
SectionEnd
