#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""A server that sheds load: it takes a request on each line, unless swap is under pressure."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterable

overloaded = threading.Event()


def watch(lines: Iterable[bytes]) -> None:
    causes = set()
    for event in map(json.loads, lines):
        if event["event"] == "overflow":  # the events that make up for it follow
            continue
        if event["pressure"]:
            causes.add(event["device"])
        else:
            causes.discard(event["device"])
        if causes:
            overloaded.set()  # a real server would also drop its caches here
        else:
            overloaded.clear()
    overloaded.clear()  # there is no module, or it was unloaded


# The command ends by itself when this process does.
command = ["trueno-zram", "events", "--json", "--event", "pressure"]
events = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
threading.Thread(target=watch, args=[events.stdout], daemon=True).start()

for request in sys.stdin:
    print("503 busy" if overloaded.is_set() else "200 done", request.strip(), flush=True)
