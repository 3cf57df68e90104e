"""Reading aloud, by the system's own voice. The text goes in on stdin, so no part of it is ever a command."""

import re
import subprocess
import sys
from contextlib import suppress

from ellipselex_devices.signals import now

_WINDOWS_VOICE = (
    "Add-Type -AssemblyName System.Speech;"
    "$text = [IO.StreamReader]::new([Console]::OpenStandardInput(), [Text.Encoding]::UTF8).ReadToEnd();"
    "[Speech.Synthesis.SpeechSynthesizer]::new().Speak($text)"
)
_VOICES = {"darwin": ["say"], "win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", _WINDOWS_VOICE]}
_ELSEWHERE = ["espeak-ng", "-b", "1", "--stdin"]
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # a console would take the focus from the switch
_LONGEST, _MOST_SECONDS = 300, 20  # characters, which fit in any pipe; a voice that hangs must not hold the scan


class Speech:
    def __init__(self) -> None:
        self.trouble = ""
        self._process: subprocess.Popen[bytes] | None = None
        self._began = 0.0

    @property
    def speaking(self) -> bool:
        return bool(self._process and self._process.poll() is None and now() < self._began + _MOST_SECONDS)

    def say(self, text: str) -> None:
        self.stop()
        command = _VOICES.get(sys.platform, _ELSEWHERE)
        plain = re.sub(r"[\[\]\x00-\x1f]", " ", text[:_LONGEST])  # voices take these for orders of their own
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=_NO_WINDOW,
            )
        except OSError:
            self.trouble = f"There is no speech, as the program {command[0]} is not installed."
            return
        self._began = now()
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            pipe.write(plain.encode(errors="replace"))

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None
