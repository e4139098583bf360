import hashlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from types import SimpleNamespace

import pandas as pd
import pytest

import sdpkit
from sdpkit.cli import main
from sdpkit.data import load_all

module = import_module("sdpkit.data._catalogue")
BODY = b"name,loc,bug\n" + b"".join(b"C%d,%d,%d\n" % (i, 7 * i, i % 3) for i in range(300))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        mode = self.server.first.pop(0) if self.server.first else self.server.mode
        if mode == "silent":
            return time.sleep(1)
        if mode[0].isdigit():
            self.send_response(int(mode[:3]))
            if mode[4:]:
                self.send_header("Retry-After", mode[4:])
            return self.end_headers()
        self.send_response(200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"ok": BODY, "cut": BODY[:100], "wrong": BODY[::-1]}[mode])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, empty_cache):
    """A loopback server, and a catalogue of one set whose pinned URL is on it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mode, server.first, server.requests = "ok", [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        entry = {
            "file": "toy/app-1.csv",
            "sha256": hashlib.sha256(BODY).hexdigest(),
            "url": f"{server.url}/pinned.csv",
            "project": "app",
            "order": 1,
        }
        monkeypatch.setattr(module, "_manifest", lambda: pd.DataFrame([entry], ["toy/app-1"]))
        monkeypatch.setattr(module, "BACK_OFF", 0.001)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("SDPKIT_DATA")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def files(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def test_a_set_is_downloaded_once(server, empty_cache):
    for name in ["toy/app-1", "toy/app-1.csv"]:
        assert sdpkit.load(name).y.sum() == 200
    assert server.requests == ["/pinned.csv"]
    assert files(empty_cache) == ["app-1.csv"]


def test_a_mirror_replaces_the_pinned_url(server, monkeypatch):
    monkeypatch.setenv("SDPKIT_DATA", f"{server.url}/mirror/")
    assert main(["data", "--fetch"]) == 0
    assert server.requests == ["/mirror/toy/app-1.csv"]


def test_a_damaged_download_is_fetched_again(server):
    module.fetch("toy/app-1").write_bytes(BODY[:50])
    assert module.fetch("toy/app-1").read_bytes() == BODY


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("404", "404"),
        ("503", "503"),
        ("429 3600", "3600 seconds"),
        ("cut", "cut short"),
        ("wrong", "SHA-256"),
        ("silent", "did not answer"),
        ("closed", "did not answer"),
    ],
)
def test_a_failure_is_one_message_and_no_file(server, empty_cache, monkeypatch, capfd, mode, cause):
    server.mode = mode
    if mode == "silent":
        monkeypatch.setattr(module, "TIMEOUT", 0.1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        if mode == "closed":
            monkeypatch.setenv("SDPKIT_DATA", f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert main(["data", "toy/app-1"]) == 1
    (message,) = capfd.readouterr().err.splitlines()
    for part in ["toy/app-1.csv", cause, "SDPKIT_DATA", "--demo"]:
        assert part in message
    assert files(empty_cache) == []


@pytest.mark.parametrize("first", [["429"], ["503", "502", "500"], ["silent"], ["cut"], ["429 1"]])
def test_a_passing_failure_is_tried_again(server, monkeypatch, first):
    server.first, waits = list(first), []
    monkeypatch.setattr(module, "TIMEOUT", 0.5)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append))
    assert module.fetch("toy/app-1").read_bytes() == BODY
    assert len(server.requests) == len(first) + 1
    assert (1 in waits) == (first == ["429 1"])


def test_a_data_folder_is_checked_and_only_read(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SDPKIT_DATA", str(tmp_path))
    with pytest.raises(sdpkit.DataError, match=r"app-1\.csv is not in"):
        sdpkit.load("toy/app-1")
    (tmp_path / "toy").mkdir()
    (file := tmp_path / "toy/app-1.csv").write_bytes(BODY + b"X,1,1\n")
    with pytest.raises(sdpkit.DataError, match="SHA-256"):
        sdpkit.load("toy/app-1")
    assert file.read_bytes() == BODY + b"X,1,1\n"
    file.write_bytes(BODY)
    assert len(sdpkit.load("toy/app-1").y) == 300
    assert server.requests == []


def test_many_sets_stop_at_the_first_that_cannot_be_had(server):
    server.mode = "404"
    with pytest.raises(sdpkit.DataError, match="404") as caught:
        load_all(["toy/app-1", "toy/app-1.csv"])
    assert len(server.requests) == len(str(caught.value).splitlines()) == 1
