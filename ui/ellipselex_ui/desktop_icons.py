"""Icons that start the program: on the desktop, in the system's menu of programs, and at log-in."""

import plistlib
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ellipselex.files import check_writable, explained, write_atomically
from ellipselex_ui.window.display import icon_file

WINDOWED_PROGRAM = "ellipselex-app"  # in a self-contained folder; on Windows it opens no console
_PURPOSE = "Select objects in pictures with a switch"


class IconPaths(NamedTuple):
    menu: Path
    desktop: Path
    login: Path


def make_icons(name: str, arguments: list[str], *, at_login: bool) -> list[Path]:
    """Make the icons of this name, in the place of any earlier ones, and give their paths."""
    paths, command = _paths(name), [*_program(), *arguments]
    wanted = [paths.menu, paths.desktop, *[paths.login] * at_login]
    for path in wanted:  # first, so that a folder which cannot be written costs no earlier icon
        with explained("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path.parent)
    remove_icons(name)
    for path in wanted:
        with explained("write", path):
            if sys.platform == "win32":
                _write_windows_link(path, command)
            elif sys.platform != "darwin":
                _write_desktop_entry(path, name, command)
            elif path == paths.menu:
                _write_mac_application(path, command)
            elif path == paths.desktop:
                path.symlink_to(paths.menu)
            else:
                agent = {"Label": path.stem, "ProgramArguments": ["/usr/bin/open", str(paths.menu)], "RunAtLoad": True}
                write_atomically(path, plistlib.dumps(agent))
    return wanted


def remove_icons(name: str) -> list[Path]:
    """Remove the icons of this name, and give the paths of those that there were."""
    found = [path for path in _paths(name) if path.is_symlink() or path.exists()]
    for path in found:
        with explained("delete", path):
            if path.suffix == ".app" and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    return found


def _program() -> list[str]:
    """With -P, no file in the person's home folder is taken for a module."""
    executable = Path(sys.executable)
    if hasattr(sys, "_MEIPASS"):  # PyInstaller sets it
        return [str(executable.with_stem(WINDOWED_PROGRAM))]
    python = executable.with_name("pythonw.exe") if sys.platform == "win32" else executable
    return [str(python), "-P", "-m", __package__]


def _paths(name: str) -> IconPaths:
    desktop, plain = platformdirs.user_desktop_path(), name.lower().replace(" ", ".")
    if sys.platform == "win32":
        from win32com.shell import shell, shellcon

        folders = shellcon.CSIDL_PROGRAMS, shellcon.CSIDL_DESKTOPDIRECTORY, shellcon.CSIDL_STARTUP
        return IconPaths(*(Path(shell.SHGetSpecialFolderPath(0, each, True), f"{name}.lnk") for each in folders))
    if sys.platform == "darwin":
        agent = Path.home() / "Library" / "LaunchAgents" / f"{plain}.plist"
        return IconPaths(Path.home() / "Applications" / f"{name}.app", desktop / f"{name}.app", agent)
    folders_here = (
        platformdirs.user_data_path() / "applications",
        desktop,
        platformdirs.user_config_path() / "autostart",
    )
    return IconPaths(*(folder / f"{plain}.desktop" for folder in folders_here))


def _stored_picture(format: str) -> Path:
    path = platformdirs.user_data_path("ellipselex", False) / f"icon.{format}"
    write_atomically(path, icon_file(format))
    return path


def _write_desktop_entry(path: Path, name: str, command: list[str]) -> None:
    """As in freedesktop.org's Desktop Entry Specification, which escapes an argument and then the whole value."""
    quoted = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"' for word in command)
    fields = {
        "Type": "Application",
        "Name": name,
        "Comment": _PURPOSE,
        "Exec": " ".join(quoted),
        "Icon": str(_stored_picture("png")),
        "Categories": "Graphics;2DGraphics;",
        "Terminal": "false",
    }
    lines = (f"{key}={value}".replace("\\", "\\\\").replace("\n", "\\n") for key, value in fields.items())
    write_atomically(path, "\n".join(["[Desktop Entry]", *lines, ""]).encode(errors="surrogateescape"))
    path.chmod(0o755)  # a desktop starts only an executable entry


def _write_mac_application(path: Path, command: list[str]) -> None:
    contents = path / "Contents"
    info = {
        "CFBundleName": path.stem,
        "CFBundleExecutable": "start",
        "CFBundleIconFile": "icon.icns",
        "CFBundlePackageType": "APPL",
        "NSHighResolutionCapable": True,
    }
    write_atomically(contents / "Info.plist", plistlib.dumps(info))
    write_atomically(contents / "Resources" / "icon.icns", icon_file("icns"))
    write_atomically(script := contents / "MacOS" / "start", f"#!/bin/sh\nexec {shlex.join(command)}\n".encode())
    script.chmod(0o755)


def _write_windows_link(path: Path, command: list[str]) -> None:
    from subprocess import list2cmdline

    import pythoncom
    from win32com.shell import shell

    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.SetPath(command[0])
    link.SetArguments(list2cmdline(command[1:]))
    link.SetDescription(_PURPOSE)
    link.SetWorkingDirectory(str(Path.home()))
    link.SetIconLocation(str(_stored_picture("ico")), 0)
    try:
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(path), True)
    except pythoncom.com_error as error:
        raise OSError(error.hresult, error.strerror) from error
