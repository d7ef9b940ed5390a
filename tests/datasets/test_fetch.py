import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from lowlight.data.catalogue import Download, data_home, entries, is_present

LOL = {"lol_dataset/eval15/low/1.png": b"dark", "lol_dataset/eval15/high/1.png": b"bright", "__MACOSX/._x": b""}


def archive(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name, data in members.items():
            file.writestr(name, data)
    return content.getvalue()


def files():
    return [path for path in data_home().rglob("*") if path.is_file()]


@pytest.fixture
def server(toolkit, monkeypatch):
    """Serves `server.files` on loopback; `server.fetch(name)` fetches from there and nowhere else."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = served.files.get(self.path[1:])
            if content is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: served.cut])

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.cut = {}, None
        served.fetch = lambda name: toolkit("data", "fetch", name, "--mirror", f"http://127.0.0.1:{served.server_port}")
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield served
        served.shutdown()


def test_an_interrupted_fetch_leaves_nothing_and_can_be_repeated(server, toolkit):
    server.files["lol_dataset.zip"], server.cut = archive(LOL), 100
    assert server.fetch("lol").refused("cannot download")
    assert files() == []
    killed = data_home() / ".lol.fetching/unpacked/lol_dataset/eval15/low/half.png"
    killed.parent.mkdir(parents=True)
    killed.touch()
    server.cut = None
    assert server.fetch("lol").status == 0
    assert sorted(path.read_bytes() for path in files()) == [b"bright", b"dark"]
    assert (data_home() / "lol/eval15/low/1.png").is_file()
    server.files.clear()
    assert "already here" in server.fetch("lol").out
    assert "present (1 of 500)" in toolkit("data", "list").out


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (archive(LOL | {"../../../x.png": b""}), "outside its folder"),
        (archive(LOL | {"..\\x.png": b""}), "outside its folder"),
        (archive(LOL | {"/x.png": b""}), "outside its folder"),
        (archive({"readme.txt": b""}), "does not hold lol"),
        (b"<html>Sign in</html>", "not a zip"),
        (None, "status 404"),
    ],
    ids=["parent", "backslash", "absolute", "other", "page", "missing"],
)
def test_a_bad_download_is_not_kept(server, content, words):
    server.files["lol_dataset.zip"] = content
    assert server.fetch("lol").refused(words)
    assert files() == []


def test_checkpoints_are_checked(server, monkeypatch):
    download = Download("http://127.0.0.1/easy.pt", hashlib.sha256(b"right").hexdigest())
    monkeypatch.setitem(entries(), "sci", replace(entries()["sci"], downloads=(download,)))
    server.files["easy.pt"] = b"wrong"
    assert server.fetch("sci").refused("checksum")
    assert not is_present("sci")
    server.files["easy.pt"] = b"right"
    assert server.fetch("sci").status == 0
    assert (data_home() / "weights/sci/easy.pt").read_bytes() == b"right"


def test_what_is_in_the_way_is_kept(server):
    (data_home() / "lol").mkdir()
    (data_home() / "lol/notes.txt").write_text("mine")
    assert server.fetch("lol").refused("in the way")
    assert [path.read_text() for path in files()] == ["mine"]


def test_every_entry_has_a_link_or_a_manual_step(server):
    assert all(entry.downloads or entry.manual for entry in entries().values() if entry.name != "sample")
    assert server.fetch("mit").refused("no direct link", "fivek", "{low,high}")


def test_a_fetch_fills_an_empty_folder_as_on_windows(server, monkeypatch):
    def replace_no_folder(source, target, real=Path.replace):
        if target.is_dir():
            raise PermissionError("Access is denied")
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace_no_folder)
    server.files["lol_dataset.zip"] = archive(LOL)
    (data_home() / "lol").mkdir()
    assert server.fetch("lol").status == 0 and is_present("lol")
