"""The build backend that pip runs, from the root of the repository or from this folder. It has no requirements.

Nothing is compiled against Python, so one wheel serves every version. As a program, it builds one in the folder given.
"""

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().with_name("swivel")
ROOT = (PACKAGE / "../../../..").resolve()
VERSION = re.findall(r'__version__ = "(.*)"', (PACKAGE / "__init__.py").read_text())[0]
RELEASE = f"swivel-{VERSION}"
LIBRARY = "libswivel.dylib" if sys.platform == "darwin" else "libswivel.so"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    paths = [*sorted(PACKAGE.rglob("*.py")), PACKAGE / "py.typed"]
    files = {str(path.relative_to(PACKAGE.parent)): path.read_bytes() for path in paths}
    return write_wheel(wheel_directory, {**files, f"swivel/{LIBRARY}": build_library()})


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    library = build_library()
    # Writing over a library breaks the programs that have it loaded.
    (PACKAGE / LIBRARY).unlink(missing_ok=True)
    (PACKAGE / LIBRARY).write_bytes(library)
    return write_wheel(wheel_directory, {"swivel.pth": as_lines([str(PACKAGE.parent)])})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    def source(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        name = Path(entry.name).name
        return None if name.startswith(".") or name in ("__pycache__", LIBRARY) else entry

    information, data = tarfile.TarInfo(f"{RELEASE}/PKG-INFO"), metadata()
    information.size = len(data)
    with tarfile.open(Path(sdist_directory, f"{RELEASE}.tar.gz"), "w:gz") as archive:
        archive.addfile(information, io.BytesIO(data))
        for name in ("LICENSE", "go.mod", "go.sum", "pyproject.toml", "bench", "cmd", "io", "kernels"):
            archive.add(ROOT / name, f"{RELEASE}/{name}", filter=source)
    return f"{RELEASE}.tar.gz"


def build_library() -> bytes:
    if os.name != "posix":
        sys.exit("error: swivel's Python package does not build for Windows; use WSL, or the command by itself")
    if not (ROOT / "go.mod").exists():
        sys.exit("error: swivel is built from its Go sources; install from a clone of the whole repository")
    go = shutil.which(os.environ.get("GO", "go"))
    if not go:
        sys.exit("error: building swivel needs Go, and there is no go on the PATH; see https://go.dev/doc/install")
    compiler = subprocess.run([go, "env", "CC"], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False).stdout
    if compiler.strip() and not shutil.which(shlex.split(compiler)[0]):
        sys.exit(
            f"error: building swivel needs a C compiler, and there is no {compiler.strip()}; install one, or set CC"
        )
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, LIBRARY)
        flags = ["-trimpath", "-buildvcs=false", "-buildmode=c-shared", f"-ldflags=-s -w -X main.version={VERSION}"]
        command = [go, "build", *flags, "-o", str(library), "./cmd/libswivel"]
        if subprocess.run(command, cwd=ROOT, env={**os.environ, "CGO_ENABLED": "1"}, check=False).returncode:
            sys.exit("error: Go could not build swivel's library; its message is above")
        return library.read_bytes()


def metadata() -> bytes:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {project['name']}",
        f"Version: {VERSION}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
    ]
    for extra, needs in project["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {need}; extra == "{extra}"' for need in needs)]
    return as_lines(lines)


def write_wheel(folder: str, contents: dict[str, bytes]) -> str:
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    wheel = ["Wheel-Version: 1.0", "Generator: swivel", "Root-Is-Purelib: false", f"Tag: {tag}"]
    # An entry point would import the package, which takes longer than most commands do.
    script, record = f"{RELEASE}.data/scripts/swivel", f"{RELEASE}.dist-info/RECORD"
    files = {
        **contents,
        script: b"#!python\n" + (PACKAGE / "__main__.py").read_bytes(),
        f"{RELEASE}.dist-info/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{RELEASE}.dist-info/METADATA": metadata(),
        f"{RELEASE}.dist-info/WHEEL": as_lines(wheel),
    }
    files[record] = as_lines([f"{name},{digest(data)},{len(data)}" for name, data in files.items()] + [f"{record},,"])

    path = Path(folder, f"{RELEASE}-{tag}.whl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == script else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path.name


def as_lines(lines: list[str]) -> bytes:
    return "".join(line + "\n" for line in lines).encode()


def digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


if __name__ == "__main__":
    print(Path(sys.argv[1], build_wheel(sys.argv[1])))
