"""The command `bailiff`. It is outside the package, as importing the client would slow it."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "bailiff", "bin", "bailiff")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [program, *sys.argv[1:]])
    except OSError as error:
        print(
            f"bailiff: {program} cannot be run: {error.strerror}. Install bailiff-runtime again, "
            "with --force-reinstall, on a file system that allows programs.",
            file=sys.stderr,
        )
        # 1 would say that something was rejected.
        sys.exit(2)
