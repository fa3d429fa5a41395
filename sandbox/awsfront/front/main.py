"""Starts the stand-in, prints its URL, and runs until standard input closes."""

import gc
import importlib
import logging
import os
import signal
import sys
import threading

from werkzeug.serving import make_server

from . import account, caller, speed


def main() -> None:
    """Take the account files, each as ACCOUNT=PATH."""
    # Ctrl-C at the terminal is meant for Pulumi, which still needs AWS while it finishes its running steps.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    gc.disable()
    speed.apply()
    account.start()
    application = importlib.import_module(".server", __package__).application
    for argument in sys.argv[1:]:
        owner, _, path = argument.partition("=")
        try:
            with caller.acting_as(owner):
                account.load(path)
        except Exception as error:
            sys.stdout.write(f"{path}: {error!r}\n")
            return
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdout.write(f"http://127.0.0.1:{server.port}\n")
    sys.stdout.flush()
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
