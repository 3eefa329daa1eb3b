"""Packs the package, with the library that make lib put in it, as a wheel in the folder given.

Nothing is compiled against Python, so one wheel serves every version and needs no build tools.
"""

import base64
import hashlib
import re
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

HERE = Path(__file__).parent


def main(folder: Path) -> None:
    project = tomllib.loads((HERE / "pyproject.toml").read_text())["project"]
    release = f"{project['name']}-{project['version']}"
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    metadata = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {project['version']}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
    ]
    for extra, needs in project["optional-dependencies"].items():
        metadata += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {need}; extra == "{extra}"' for need in needs)]
    wheel = ["Wheel-Version: 1.0", "Generator: swivel", "Root-Is-Purelib: false", f"Tag: {tag}"]

    files = {f"swivel/{path.name}": path.read_bytes() for path in sorted((HERE / "swivel").iterdir()) if path.is_file()}
    files[f"{release}.dist-info/METADATA"] = as_lines(metadata)
    files[f"{release}.dist-info/WHEEL"] = as_lines(wheel)
    record = f"{release}.dist-info/RECORD"
    files[record] = as_lines([f"{name},{digest(data)},{len(data)}" for name, data in files.items()] + [f"{record},,"])

    path = folder / f"{release}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    print(path)


def as_lines(lines: list[str]) -> bytes:
    return "".join(line + "\n" for line in lines).encode()


def digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
