"""Headless Chromium, driven through its DevTools pipe."""

import base64
import json
import os
import socket
from pathlib import Path

from .waiting import wait_for

FLAGS = """--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --disable-dev-shm-usage --window-size=1100,1000""".split()


class Browser:
    """One tab. `lab` stops the browser."""

    def __init__(self, lab, *flags):
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(60)
        self._received = b""
        self._session = {}
        flags += ("--no-sandbox",) if os.geteuid() == 0 else ()
        with theirs:
            # Chromium reads commands from descriptor 3, and answers on 4.
            self._process = lab.process(
                *("sh", "-c", 'exec chromium "$@" 3<&0 4>&0 </dev/null', "sh", *FLAGS, *flags),
                f"--user-data-dir={lab.path('profile')}",
                stdin=theirs,
            )
        lab.own(self)
        target = self._send("Target.createTarget", url="about:blank")
        self._session = self._send("Target.attachToTarget", flatten=True, **target)

    def visit(self, url):
        self._send("Page.navigate", url=url)
        wait_for(lambda: self.evaluate("document.readyState") == "complete", f"{url} to load")

    def evaluate(self, script):
        """The script's value, once it has one if it is a promise."""
        answer = self._send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText")

    def screenshot(self, path):
        image = self._send("Page.captureScreenshot", captureBeyondViewport=True)
        Path(path).write_bytes(base64.b64decode(image["data"]))

    def close(self):
        self._socket.close()
        self._process.wait()

    def _send(self, method, **params):
        command = {"id": 1, "method": method, "params": params} | self._session
        self._socket.sendall(json.dumps(command).encode() + b"\0")
        while "id" not in (answer := self._receive()):
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._received:
            piece = self._socket.recv(1 << 20)
            assert piece, f"Chromium exited:\n{self._process.log[-2000:]}"
            self._received += piece
        message, self._received = self._received.split(b"\0", 1)
        return json.loads(message)
