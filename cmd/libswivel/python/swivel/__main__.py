"""The swivel command, which the library holds. The wheel installs this file as a script, so it imports little."""

import ctypes
import importlib.machinery
import os
import signal
import sys


def main() -> None:
    # The command sets its own handlers. Until then, Ctrl-C must not print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    package = sys.modules["swivel"].__spec__ if __package__ else importlib.machinery.PathFinder.find_spec("swivel")
    if not package or not package.origin:
        sys.exit("swivel: the Python package is missing; install it again")
    library = (
        package.origin.removesuffix("__init__.py") + "libswivel." + ("dylib" if sys.platform == "darwin" else "so")
    )
    arguments = (ctypes.c_char_p * (len(sys.argv) - 1))(*map(os.fsencode, sys.argv[1:]))
    ctypes.CDLL(library).swivel_python_main(arguments, len(arguments))


if __name__ == "__main__":
    main()
