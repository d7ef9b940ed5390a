"""Mock archives in the published layouts, from a server on loopback."""

import hashlib
import io
import random
import re
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from lowlight import UserError, load_dataset
from lowlight.data.catalogue import checkpoint_path, cure, data_home, entries, is_present, name_or_sample, require
from lowlight.datasets import clean_photos

LOL = {"lol_dataset/eval15/low/1.png": b"dark", "lol_dataset/eval15/high/1.png": b"bright", "__MACOSX/._x": b""}
LARGE = LOL | {"lol_dataset/eval15/low/1.png": random.Random(0).randbytes(5000)}
BSDS = "BSR/BSDS500/data/images"
LOL_V2 = [
    *(f"LOL-v2/Real_captured/Train/{side}/{side.lower()}00001.png" for side in ("Low", "Normal")),
    *(f"LOL-v2/Real_captured/Test/{side}/{side.lower()}00690.png" for side in ("Low", "Normal")),
    *(f"LOL-v2/Synthetic/Train/{side}/r000da54ft.png" for side in ("Low", "Normal")),
    *(f"LOL-v2/Synthetic/Test/{side}/r00816405t.png" for side in ("Low", "Normal")),
]


def archive(members):
    """Of a dict, or of names whose content is the name."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name in members:
            file.writestr(name, members[name] if isinstance(members, dict) else name)
    return content.getvalue()


def tarred(*names, link=None, kind=tarfile.SYMTYPE):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as file:
        for name in names:
            (member := tarfile.TarInfo(name)).size = len(name)
            file.addfile(member, io.BytesIO(name.encode()))
        if link:
            (member := tarfile.TarInfo(link)).type, member.linkname = kind, str(Path.cwd())
            file.addfile(member)
    return content.getvalue()


def files(folder=""):
    return [path for path in (data_home() / folder).rglob("*") if path.is_file()]


def listed(folder):
    return sorted(path.relative_to(data_home() / folder).as_posix() for path in files(folder))


@pytest.fixture
def server(toolkit, monkeypatch):
    """Serves `server.files` on loopback; `server.fetch(name)` fetches from there and nowhere else.

    It drops the connection at byte `cut` of a file, or after `most` bytes, and logs how many it sent.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = served.files.get(self.path[1:])
            if content is None:
                return self.send_error(404)
            asked = served.ranges != "ignored" and re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
            start = int(asked[1]) // (2 if served.ranges == "wrong" else 1) if asked else 0
            if asked and start >= len(content):
                return self.send_error(416)
            self.send_response(206 if asked else 200)
            self.send_header("Content-Length", str(len(content) - start))
            if asked:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            if served.tags:
                self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            if self.path.endswith(".tgz"):  # as some Apache servers do
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            served.sent.append(len(part := content[start : served.cut][: served.most]))
            self.wfile.write(part)

        def log_message(self, *_):
            pass

    def offer(name, *contents):
        """Serve these as the entry's downloads, with their checksums in place of the real files'."""
        downloads = []
        for one, content in zip(entries()[name].downloads, contents, strict=True):
            served.files[one.name] = content
            downloads.append(replace(one, sha256=one.sha256 and hashlib.sha256(content).hexdigest()))
        monkeypatch.setitem(entries(), name, replace(entries()[name], downloads=tuple(downloads)))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.sent, served.offer = {}, [], offer
        served.cut, served.most, served.ranges, served.tags = None, None, "served", True
        served.fetch = lambda name: toolkit("data", "fetch", name, "--mirror", f"http://127.0.0.1:{served.server_port}")
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield served
        served.shutdown()


def test_bsds500_is_its_training_photos_out_of_a_tar(server):
    others = f"{BSDS}/val/3.jpg", f"{BSDS}/test/4.jpg", "BSR/bench/data/images/5.jpg", f"{BSDS}/train/Thumbs.db"
    server.offer("bsds500", tarred(f"{BSDS}/train/1.jpg", f"./{BSDS}/train/2.jpg", *others, link="BSR/docs"))
    assert "present (2 of 200)" in server.fetch("bsds500").out
    assert listed("") == ["bsds500/1.jpg", "bsds500/2.jpg"]
    assert [path.read_text()[-11:] for path in clean_photos("bsds500").files] == ["train/1.jpg", "train/2.jpg"]


@pytest.mark.parametrize(
    ("name", "members", "kept"),
    [
        ("cbsd68", "r/CBSD68/original_png/0.png r/CBSD68/noisy5/0.png r/CBSD68/original/1.jpg r/README.md", "0.png"),
        ("kodak", "r/PhotoCD_PCD0992/01.png r/logo.png r/PhotoCD_PCD0992/._01.png", "01.png"),
        ("dicm", "DICM/01.JPG DICM/setup.exe __MACOSX/DICM/02.jpg", "01.JPG"),
        ("dorf", "dorfCurves.txt notes.txt", "dorfCurves.txt"),
    ],
)
def test_only_the_members_that_belong_are_unpacked(server, name, members, kept):
    server.offer(name, archive(members.split()))
    assert server.fetch(name).status == 0
    assert listed("") == [f"{name}/{kept}"] and files()[0].read_text() == members.split()[0]


def test_div2k_is_two_archives_and_the_first_is_not_fetched_twice(server):
    server.offer("div2k", archive(["DIV2K_train_HR/0001.png"]), valid := archive(["DIV2K_valid_HR/0801.png"]))
    del server.files["DIV2K_valid_HR.zip"]
    assert server.fetch("div2k").refused("404") and not is_present("div2k")
    server.files = {"DIV2K_valid_HR.zip": valid}
    assert server.fetch("div2k").status == 0 and len(files()) == 2
    assert [path.name for path in clean_photos("div2k").files] == ["0001.png"]
    assert [item.name[-4:] for item in load_dataset("div2k", "validation").items] == ["0801"]
    with pytest.raises(UserError, match="split='validation'"):
        load_dataset("div2k")


@pytest.mark.parametrize(("commands", "downloads"), [(["lolv2,lolv2-syn"], 1), (["lolv2-syn", "lolv2"], 2)])
def test_both_parts_of_lol_v2_come_from_one_archive(server, commands, downloads):
    server.files["LOL-v2.zip"] = archive(LOL_V2)
    assert "LOL's training set" in "".join(server.fetch(names).out for names in commands)
    assert len(server.sent) == downloads and len(files()) == len(LOL_V2)
    splits = [load_dataset(name, split) for name in ("lolv2", "lolv2-syn") for split in ("train", "test")]
    assert [path.read_text() for dataset in splits for path in dataset.files] == LOL_V2


@pytest.mark.parametrize("fault", [b"<!DOCTYPE html>", b"BM cut short", b"", b"version https://git-lfs.github.com"])
def test_lime_is_ten_bare_photos_or_nothing(server, fault):
    photo = cv2.imencode(".bmp", np.zeros((4, 4, 3), np.uint8))[1].tobytes()
    server.offer("lime", *[photo] * 9, fault)
    assert server.fetch("lime").refused("10.bmp", "not kept") and not is_present("lime")
    server.files = {"10.bmp": photo}
    assert "present (10 of 10)" in server.fetch("lime").out and len(files()) == 10


@pytest.mark.parametrize("name", ["niqe", "sci", "retinexnet-port", "bsds500"])
def test_a_wrong_checksum_is_refused(server, name):
    server.files = {one.name: tarred(f"{BSDS}/train/1.jpg") for one in entries()[name].downloads}
    assert server.fetch(name).refused("checksum") and files() == []


def test_bare_files_keep_their_folders(server):
    server.offer("niqe", b"model")
    server.offer("retinexnet-port", b"first", b"second")
    assert server.fetch("niqe,retinexnet-port").status == 0 and len(files()) == 3
    assert (require("niqe") / "modelparameters.mat").read_bytes() == b"model"
    assert checkpoint_path("retinexnet-port/Relight/9200.tar").read_bytes() == b"second"


def test_a_users_checkpoint_is_kept_and_named_if_it_differs(server):
    server.offer("sci", b"easy", b"medium", b"difficult")
    (folder := data_home() / "weights/sci").mkdir(parents=True)
    (folder / "easy.pt").write_text("mine")
    assert server.fetch("sci").status == 0 and server.sent == [6, 9]
    assert "easy.pt does not match" in server.fetch("sci").err and (folder / "easy.pt").read_text() == "mine"


@pytest.mark.parametrize(
    ("ranges", "tags", "skipped"),
    [("served", True, 3000), ("served", False, 3000), ("ignored", True, 0), ("wrong", True, 0)],
)
def test_an_interrupted_download_goes_on_where_it_can(server, toolkit, ranges, tags, skipped):
    server.offer("lol", whole := archive(LARGE))
    server.cut, server.ranges, server.tags = 3000, ranges, tags
    assert server.fetch("lol").refused("cannot download", "kept for the next try")
    assert not (data_home() / "lol").exists()
    server.cut = None
    assert server.fetch("lol").status == 0 and server.sent[-1] == len(whole) - skipped
    assert {path.read_bytes() for path in files()} == set(LARGE.values()) - {b""} and len(files()) == 2
    server.files.clear()
    assert "already here" in server.fetch("lol").out
    assert "present (1 of 500)" in toolkit("data", "list").out


def test_a_connection_that_keeps_breaking_is_taken_up_in_one_run(server):
    server.offer("lol", whole := archive(LARGE))
    server.most = 2000
    assert server.fetch("lol").status == 0 and sum(server.sent) == len(whole)


@pytest.mark.parametrize(("tags", "size"), [(True, 5000), (False, 5000), (False, 6000), (False, 100)])
@pytest.mark.parametrize("name", ["lol", "cidnet"])
def test_a_file_that_changed_meanwhile_is_never_spliced(server, name, tags, size):
    def offer(content):
        server.offer(name, archive(LOL | {"lol_dataset/eval15/low/1.png": content}) if name == "lol" else content)

    offer(b"a" * 5000)
    server.cut, server.tags = 3000, tags
    assert server.fetch(name).status == 2
    offer(b"b" * size)
    server.cut = None
    if (name, tags, size) == ("lol", False, 5000):  # only the zip's own checksums can tell
        assert server.fetch(name).refused("damaged") and files() == []
    assert server.fetch(name).status == 0 and b"b" * size in [path.read_bytes() for path in files()]


def test_what_is_half_unpacked_never_looks_present(server, monkeypatch):
    def stop_at_the_second(source, target, real=shutil.copyfileobj):
        real(source, target)
        assert not is_present("lol")
        if "high" in target.name:
            raise KeyboardInterrupt

    server.offer("lol", archive(LOL))
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", stop_at_the_second)
        assert server.fetch("lol").status == 130
    assert listed("") == [".lol.fetching/downloads/lol_dataset.zip"]
    killed = data_home() / ".lol.fetching/unpacked/lol_dataset/eval15/low/half.png"
    killed.parent.mkdir(parents=True)
    killed.touch()
    assert server.fetch("lol").status == 0 and len(server.sent) == 1
    assert listed("") == ["lol/eval15/high/1.png", "lol/eval15/low/1.png"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (archive(LOL | {"../../../x.png": b""}), "outside its folder"),
        (archive(LOL | {"..\\x.png": b""}), "outside its folder"),
        (archive(LOL | {"/x.png": b""}), "outside its folder"),
        (archive(LOL | {"a/C:x.png": b""}), "outside its folder"),
        (archive(LOL | {"lol_dataset\\eval15\\low\\1.png": b""}), "two things"),
        (archive(LOL).replace(b"bright", b"blight"), "damaged"),
        (archive({"readme.txt": b""}), "does not hold lol"),
        (b"<html>Sign in</html>", "not a zip"),
        (b"Quota exceeded", "not a zip"),
        (None, "status 404"),
    ],
    ids=["parent", "backslash", "absolute", "drive", "twice", "flipped", "other", "page", "text", "missing"],
)
def test_a_bad_download_is_not_kept(server, content, words):
    server.files["lol_dataset.zip"] = content
    assert server.fetch("lol").refused(words)
    assert list(data_home().iterdir()) == []


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda good: tarred(good, f"{BSDS}/train/../../../../../../../../x.jpg"), "outside its folder"),
        (lambda good: tarred(good, f"{Path.cwd()}/{good}"), "outside its folder"),
        (lambda good: tarred(good, link=f"{BSDS}/train/2.jpg"), "a link"),
        (lambda good: tarred(good, link=f"{BSDS}/train/2.jpg", kind=tarfile.LNKTYPE), "a link"),
        (lambda good: tarred(good)[:-6], "damaged"),
        (lambda good: tarred(good)[:-8] + bytes(8), "damaged"),
    ],
    ids=["parent", "absolute", "symbolic", "hard", "short", "checksum"],
)
def test_a_bad_tar_is_not_kept(server, make, words):
    server.offer("bsds500", make(f"{BSDS}/train/1.jpg"))
    assert server.fetch("bsds500").refused(words)
    assert files() == [] and list(Path().iterdir()) == []


def test_a_full_disk_is_named_before_it_fills_and_the_download_stays(server, monkeypatch):
    server.offer("lol", archive(LOL))
    for free, words in ([0], "lol_dataset.zip needs"), ([0, 10**6], "unpacking"):
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free.pop()))
            assert server.fetch("lol").refused(words, "more than is free")
    server.files.clear()
    assert server.fetch("lol").status == 0


def test_what_is_in_the_way_is_kept(server):
    (data_home() / "lol").mkdir()
    (data_home() / "lol/notes.txt").write_text("mine")
    assert server.fetch("lol").refused("in the way")
    assert [path.read_text() for path in files()] == ["mine"]


def test_one_failure_does_not_stop_the_other_entries(server):
    server.offer("lol", archive(LOL))
    assert server.fetch("mit,lol").refused("no direct link", "sRGB export", "{low,high}") and is_present("lol")


@pytest.mark.parametrize("name", [name for name in entries() if name != "sample"])
def test_fetch_is_offered_only_for_what_it_downloads(name, toolkit, capsys):
    entry = entries()[name]
    assert bool(entry.downloads) != bool(entry.manual)
    with pytest.raises(UserError) as missing:
        checkpoint_path(f"{name}/a/b.pt") if entry.kind == "weights" else require(name)
    assert name_or_sample(name) == "sample"
    for hint in capsys.readouterr().err, cure(name, brief=True), str(missing.value):
        assert ("data fetch" in hint) == bool(entry.downloads)
    assert entry.manual in str(missing.value) and cure(name) in toolkit("data", "list", name).out


def test_checkpoints_without_a_link_are_found_by_pattern():
    (folder := data_home() / "weights/gladnet").mkdir(parents=True)
    (folder / "GLADNet-9.index").touch()
    assert checkpoint_path("gladnet/*.index") == folder / "GLADNet-9.index" and not is_present("gladnet")
    (folder / "GLADNet-9.data-00000-of-00001").touch()
    assert is_present("gladnet")


def test_a_fetch_fills_an_empty_folder_as_on_windows(server, monkeypatch):
    def replace_no_folder(source, target, real=Path.replace):
        if target.is_dir():
            raise PermissionError("Access is denied")
        return real(source, target)

    monkeypatch.setattr(Path, "replace", replace_no_folder)
    server.files["lol_dataset.zip"] = archive(LOL)
    (data_home() / "lol").mkdir()
    assert server.fetch("lol").status == 0 and is_present("lol")


def test_the_checksums_are_those_of_the_real_files(data_home):
    data_home("weights", "niqe")
    here = [(entry.folder / one.name, one.sha256) for entry in entries().values() for one in entry.downloads]
    here = [(path, known) for path, known in here if known and path.is_file()]
    assert here and all(hashlib.sha256(path.read_bytes()).hexdigest() == known for path, known in here)
