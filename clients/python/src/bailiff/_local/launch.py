"""Run as a script, this becomes the program, tied to the life of the Python that started it.

`preexec_fn` would do the same, but is not safe beside threads. The arguments are the parent's id,
pairs of descriptors as FROM:TO,FROM:TO, and the command.
"""

import ctypes
import fcntl
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1
_GO = 7
_ABOVE_ALL_TARGETS = 16


def main(parent: str, pairs: str, *command: str) -> None:
    # The parent may ignore or block them, and that would be inherited.
    inherited = (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE)
    for number in inherited:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, inherited)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
    if os.getppid() != int(parent):
        return
    # By way of copies, as one's target may be another's source.
    copies = {}
    for pair in pairs.split(","):
        source, target = map(int, pair.split(":"))
        copies[target] = fcntl.fcntl(source, fcntl.F_DUPFD_CLOEXEC, _ABOVE_ALL_TARGETS)
        os.close(source)
    for target, copy in copies.items():
        os.dup2(copy, target)
    # If Ctrl-C came while this was being started, the parent knows of no process to stop.
    if not os.read(_GO, 1):
        return
    try:
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"bailiff: {command[0]} cannot be started: {error.strerror}. Install it again.")


if __name__ == "__main__":
    main(*sys.argv[1:])
