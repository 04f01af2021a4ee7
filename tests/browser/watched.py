"""`dynsurv`, printing each file that it writes, each address that it calls, and each job that starts or ends."""

import os
import sys

from dynsurv_core.cli import main
from pages.shared.jobs import Job


def watch(event, details):
    if event == "open" and not isinstance(details[0], int) and details[2] & (os.O_WRONLY | os.O_RDWR):
        print("Writes", details[0], flush=True)
    elif event in ("socket.connect", "socket.sendto"):
        print("Calls", details[1][0], flush=True)
    elif event == "socket.getaddrinfo":
        print("Calls", details[0], flush=True)


def run(job, work, unwatched=Job._run):
    print("Starts a job", flush=True)
    unwatched(job, work)
    print("Ends a job", flush=True)


if __name__ == "__main__":
    sys.dont_write_bytecode, Job._run = True, run
    sys.addaudithook(watch)
    main()
