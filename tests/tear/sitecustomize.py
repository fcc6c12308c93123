"""On PYTHONPATH, this ends the process whose command holds TEAR, seven bytes into the first file
that it writes whose path holds TEAR_IN.
"""

import os
import resource
import signal
import sys


def tear_the_next_write(event, arguments):
    place = os.environ.get("TEAR_IN", "results")
    if event == "open" and place in str(arguments[0]) and arguments[2] & os.O_WRONLY:
        interrupt = os.environ.get("TEAR_BY") == "Ctrl-C"
        handler = (lambda *_: os.killpg(0, signal.SIGINT)) if interrupt else signal.SIG_DFL
        signal.signal(signal.SIGXFSZ, handler)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (7, 7))


if "TEAR" in os.environ and os.environ["TEAR"] in " ".join(sys.orig_argv):
    sys.addaudithook(tear_the_next_write)
