"""Installing with pip, and the command that comes with it. No test here reaches an index."""

import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

import build_backend
import swivel

FOLDER = Path("cmd/libswivel/python")


def run(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, cwd="/", env=os.environ | environment, check=False)


def install(what: str | Path, to: Path, *flags: str, **environment: str) -> subprocess.CompletedProcess[str]:
    """Installs in a new virtual environment, which has no other package."""
    assert run(sys.executable, "-m", "venv", "--without-pip", to).returncode == 0
    pip = [sys.executable, "-m", "pip", "--python", str(to / "bin/python"), "--disable-pip-version-check"]
    return run(*pip, "install", "--no-index", "--no-cache-dir", *flags, what, **environment)


@pytest.fixture(scope="module")
def clone(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A repository of what the source archive holds, and so with no library."""
    folder = tmp_path_factory.mktemp("a clone")
    with tarfile.open(folder / build_backend.build_sdist(str(folder))) as archive:
        archive.extractall(folder, filter="data")
    clone = folder / build_backend.RELEASE
    assert not list(clone.rglob("libswivel.*"))
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"):
        assert run("git", "-C", clone, *command.split()).returncode == 0
    return clone


@pytest.fixture(scope="module")
def command(clone: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    environment = tmp_path_factory.mktemp("environment")
    done = install(f"git+{clone.as_uri()}", environment)
    assert done.returncode == 0, done.stderr
    return environment / "bin/swivel"


def check_package(python: Path, folder: Path) -> None:
    (folder / "visits.csv").write_text("email,page\na,Auto;Mail\nb,Auto\n")
    code = f"""
import importlib.metadata, swivel
print(swivel.__version__ == importlib.metadata.version("swivel"))
print(swivel.read({str(folder / "visits.csv")!r}).explode("page", sep=";").distinct("email", by="page"))
swivel.gen("visits").to_arrow()
"""
    done = run(python, "-I", "-c", code)
    assert done.stdout == "True\npage  distinct_email\nAuto               2\nMail               1\n(2 rows)\n"
    assert "to_arrow needs pyarrow" in done.stderr
    for start in ([python.with_name("swivel")], [python, "-m", "swivel"]):
        assert run(*start, "--version").stdout == f"swivel {swivel.__version__}\n"


def test_from_a_git_url(command: Path, tmp_path: Path) -> None:
    check_package(command.with_name("python"), tmp_path)


@pytest.mark.parametrize(("folder", "flags"), [(FOLDER, []), (Path(), ["--editable"])])
def test_from_a_clone(clone: Path, tmp_path: Path, folder: Path, flags: list[str]) -> None:
    done = install(clone / folder, tmp_path / "environment", *flags)
    assert done.returncode == 0, done.stderr
    check_package(tmp_path / "environment/bin/python", tmp_path)


def test_what_is_missing_is_named(clone: Path, tmp_path: Path) -> None:
    copy = shutil.copytree(clone / FOLDER, tmp_path / "copy")
    for message, done in {
        "needs Go": install(clone, tmp_path / "a", PATH=str(tmp_path)),
        "needs a C compiler": install(clone, tmp_path / "b", CC="absent-cc"),
        "clone of the whole repository": install(copy, tmp_path / "c"),
    }.items():
        assert done.returncode != 0
        assert message in done.stderr


def test_the_command_has_pipes_and_statuses(command: Path) -> None:
    def shell(line: str) -> tuple[int, str, str]:
        done = run("bash", "-o", "pipefail", "-c", line.replace("swivel", f"'{command}'"))
        return done.returncode, done.stdout, done.stderr[:7]

    assert shell("printf 'a\\nx;é\\n' | swivel explode -c a --sep ';' then filter --where 'a = é'") == (0, "a\né\n", "")
    assert shell("swivel gen visits --rows 1000000000 | head -n 1") == (0, "email,page\n", "")
    assert shell("swivel convert absent.csv") == (1, "", "swivel:")
    assert shell("swivel convert --absent") == (2, "", "swivel:")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_command_and_leaves_no_file(command: Path, tmp_path: Path, number: signal.Signals) -> None:
    arguments = [str(command), "convert", "-o", str(tmp_path / "out.csv")]
    with subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        assert process.stdin
        assert process.stderr
        # This is more than a pipe holds, so the command is at work once it is written.
        process.stdin.write(b"n\n" + b"1\n" * 5_000_000)
        process.stdin.flush()
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
    assert not list(tmp_path.iterdir())
