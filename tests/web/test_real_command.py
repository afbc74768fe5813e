"""The real command, with its processes: in Firefox, and across a network."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing

import pytest

from fewlabels.web.worker import Worker

OFFLINE = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def eventually(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture
def firefox(tmp_path):
    """Send a command of Marionette, which is Firefox's own remote control."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("this test needs `firefox-esr` or `firefox` on the PATH")
    (profile := tmp_path / "profile").mkdir()
    lines = [f"user_pref({json.dumps(list(pair))[1:-1]});" for pair in OFFLINE.items()]
    (profile / "user.js").write_text("\n".join(lines))
    line, port = (
        [program, "--headless", "--marionette", "--profile", profile],
        "MarionetteActivePort",
    )
    with ExitStack() as stack:
        home = os.environ | {"HOME": str(tmp_path)}
        stack.callback(stack.enter_context(subprocess.Popen(line, env=home)).kill)
        port = eventually(lambda: (profile / port).exists() and (profile / port).read_text())
        connection = stack.enter_context(socket.create_connection(("127.0.0.1", int(port)), 120))
        replies = stack.enter_context(connection.makefile("rb"))

        def reply():
            return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1), b":")))))

        def send(name, **parameters):
            data = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
            connection.sendall(b"%d:%s" % (len(data), data))
            *_, error, result = reply()
            assert not error
            return result.get("value")

        reply()
        send("NewSession")
        yield send


def test_labelling_by_keyboard_in_firefox(command, firefox, project):
    def shown():
        return firefox("ExecuteScript", script="return card.dataset.row")

    def answer(keys, held=""):
        row = eventually(shown)
        strokes = [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        strokes = [("keyDown", held), *strokes, ("keyUp", held)] if held else strokes
        steps = [{"type": kind, "value": key} for kind, key in strokes]

        def heeded():
            firefox("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])
            return "only just" not in firefox("ExecuteScript", script="return hint.textContent")

        eventually(heeded)
        eventually(lambda: shown() != row)
        return int(row)

    enter, alt, escape = "\ue007", "\ue00a", "\ue00c"
    firefox("Navigate", url=command(project.path, "--who", "ana")[1])
    given = {answer("2"): "large", answer(f"{escape}small{enter}"): "small"}
    skipped = answer("s", alt)
    assert project.labels == given and project.counts.skipped == 1
    answer("u", alt)
    assert answer("1") == skipped and project.labels == given | {skipped: "small"}


COLLEAGUE = """
import json, sys, time, urllib.request as web
address, token = sys.argv[1].split("?")
def post(action, token=token, **body):
    data = json.dumps({"tab": "t", "who": "ben", **body}).encode()
    kind = {"Content-Type": "application/json"}
    request = web.Request(f"{address}api/{action}?{token}", data, kind)
    try:
        return json.load(web.build_opener(web.ProxyHandler({})).open(request))
    except web.HTTPError as error:
        return error.code
reply = post("next")
post("label", project=reply["project"], row=reply["row"]["row"], label="large")
print(post("export", project=reply["project"], ending=".csv"), post("browse"), post("next", ""))
"""


def test_sharing_between_two_machines(command, project):
    """Each machine is a network namespace, and one cable joins them."""
    desk, laptop = (f"fewlabels-{name}-{os.getpid()}" for name in ("desk", "laptop"))

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True, capture_output=True)

    with ExitStack() as stack:
        try:
            for name in (desk, laptop):
                ip(f"netns add {name}")
                stack.callback(ip, f"netns delete {name}")
            ip(f"-n {desk} link add cable type veth peer name cable netns {laptop}")
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("this test needs `ip`, and root's right to make network namespaces")
        for number, name in enumerate((desk, laptop), start=1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev cable")
            ip(f"-n {name} link set cable up")
        ip(f"-n {desk} link set lo up")
        [row] = project.ask(1)
        options = project.path, "--share", "192.0.2.1", "--who", "ana"
        link = command(*options, within=["ip", "netns", "exec", desk])[1]
        line = ["ip", "netns", "exec", laptop, sys.executable, "-c", COLLEAGUE, link]
        assert subprocess.check_output(line, text=True).split() == ["403"] * 3
    assert project.labels == {row: "large"}
    assert project.history()["who"].dropna().tolist() == ["ben"]


def test_a_worker_that_dies_is_replaced():
    with closing(Worker(0)) as worker:
        assert isinstance(worker.submit(os._exit, 1).exception(), BrokenExecutor)
        assert worker.submit(abs, -2).result() == 2
