"""Build a folder that runs EllipseLex, with its models, on a machine that has no Python and no network.

    pip install . pyinstaller
    python standalone/build.py [FOLDER]

It makes FOLDER/EllipseLex, for the system and processor that it is run on.

`models` in it holds the models, to which `fetch --from` adds, and `_internal` Python and the libraries with their
licences. The first run compiles 0.3 GB of networks, into the user's cache if the folder is read-only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SPEC = Path(__file__).with_name("ellipselex.spec")


def build(parent: Path, work: Path) -> Path:
    # PyInstaller imports some of the packages that it collects, and OpenVINO would report that to its makers.
    (work / "openvino_telemetry.py").write_text("raise ImportError\n")
    search_path = os.pathsep.join(filter(None, [str(work), os.environ.get("PYTHONPATH")]))
    run("-m", "ellipselex_ui", "fetch", "--to", work / "models")  # first, as it is the likelier to fail
    run("-m", "PyInstaller", SPEC, "--distpath", parent, "--workpath", work, "--log-level=WARN", PYTHONPATH=search_path)
    folder = parent / "EllipseLex"
    run("-m", "ellipselex_ui", "fetch", "--from", work / "models", HF_ASSETS_CACHE=str(folder / "models"))
    return folder


def run(*arguments: str | Path, **variables: str) -> None:
    if status := subprocess.run([sys.executable, "-P", *arguments], env=os.environ | variables).returncode:
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("dist"), metavar="FOLDER", help="default: dist")
    parent = parser.parse_args().folder.absolute()
    if (parent / "EllipseLex").exists():  # it may be a person's output folder, which has the same name
        parser.error(f"{parent / 'EllipseLex'} is there already; remove it, or name another folder")
    with tempfile.TemporaryDirectory() as work:
        print(f"built {build(parent, Path(work))}")


if __name__ == "__main__":
    main()
