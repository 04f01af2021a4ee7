"""Response times of ten users who browse the dashboard, first by themselves and then while another trains.

Run from the checkout: `python -m benchmarks.many_users [SECONDS]`. It starts a server on loopback, and stops it.
Each user speaks Streamlit's own protocol, since eleven browsers would take the processor from the server. A time runs
from the click to the end of the page's script, so it leaves out the browser's drawing.
"""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import pandas as pd
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.browser.driver import free_port, serving

USERS = 10
READING_SECONDS = (1, 5)
PATIENCE_SECONDS = 120


class User:
    def __init__(self, socket):
        self.socket, self.pages, self.elements = socket, {}, []

    def visit(self, title=None, button=None):
        """The seconds that the page took. An error on it ends the benchmark."""
        message, started = BackMsg(), time.perf_counter()
        message.rerun_script.page_script_hash = self.pages.get(title, "")
        if button:
            [wanted] = [each.button.id for each in self.elements if each.button.label == button]
            message.rerun_script.widget_states.widgets.add(id=wanted, trigger_value=True)
        self.socket.send(message.SerializeToString())
        while True:
            answer = ForwardMsg.FromString(self.socket.recv(PATIENCE_SECONDS))
            kind, element = answer.WhichOneof("type"), answer.delta.new_element
            if kind == "new_session":
                self.elements = []
            elif kind == "navigation":
                self.pages = {page.page_name: page.page_script_hash for page in answer.navigation.app_pages}
            elif element.HasField("exception") or element.alert.format == Alert.ERROR:
                raise RuntimeError(f"The {title} page shows an error: {element}")
            elif kind == "script_finished" and answer.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                return time.perf_counter() - started
            self.elements.append(element)

    def browse(self, seed, until):
        rng, times = random.Random(seed), []
        while time.monotonic() < until:
            time.sleep(rng.uniform(*READING_SECONDS))
            title = rng.choice(list(self.pages))
            times.append((title, self.visit(title)))
        return times

    def train(self, until):
        """One model after another, each with its validation. Returns how many were started."""
        started = 0
        self.visit("Models")
        while time.monotonic() < until:
            busy = any(each.button.label == "Cancel" for each in self.elements)
            self.visit("Models", None if busy else "Train")
            started += not busy
            time.sleep(0.5)
        return started


def measure(users, trainer, seconds):
    until = time.monotonic() + seconds
    with ThreadPoolExecutor(USERS + 1) as pool:
        training = pool.submit(trainer.train, until) if trainer else None
        times = [row for rows in pool.map(User.browse, users, range(USERS), [until] * USERS) for row in rows]
    print(f"\nWhile another user trains {training.result()} models:" if training else "\nWith nobody training:")
    table = pd.DataFrame(times, columns=["page", "seconds"])
    summary = pd.concat([table, table.assign(page="(any)")]).groupby("page")["seconds"].describe([0.5, 0.95])
    print(summary[["count", "50%", "95%", "max"]].to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    seconds, port = float(sys.argv[1]) if len(sys.argv) > 1 else 60, free_port()
    with ExitStack() as stack:
        home = stack.enter_context(TemporaryDirectory())
        stack.enter_context(serving(port, cwd=home, env=os.environ | {"DYNSURV_HOME": home}, stdout=subprocess.DEVNULL))
        address = f"ws://127.0.0.1:{port}/_stcore/stream"
        trainer, *users = (
            User(stack.enter_context(connect(address, max_size=None, proxy=None))) for _ in range(USERS + 1)
        )
        trainer.visit()
        for title in trainer.pages:  # The server imports each page's libraries once.
            trainer.visit(title)
        print(f"A new session opens in {pd.Series([user.visit() for user in users]).median():.2f} s.")
        measure(users, None, seconds)
        measure(users, trainer, seconds)
    print("\nNo user saw an error.")
