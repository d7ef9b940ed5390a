from pathlib import Path

import pytest

from lowlight import UserError
from lowlight.methods import ENHANCERS, ESTIMATORS, get_enhancer
from lowlight.support.fingerprints import digest


def rows(text):
    return {line.split()[0]: line for line in text.splitlines() if line}


def test_methods_lists_each_with_its_paper_licence_and_cure(toolkit):
    outcome = toolkit("methods")
    listed = rows(outcome.out)
    assert outcome.status == 0
    assert all(method.paper in listed[name] for name, method in (ENHANCERS | ESTIMATORS).items())
    assert "CC BY-NC 4.0" in listed["zerodce"]
    assert listed["sci:easy"].strip().endswith("no: toolkit data fetch sci")
    assert listed["lime"].split()[-1] == "yes" and "\n- lime: our reading" in outcome.out


def test_a_checkpoint_in_the_data_home_is_ready(toolkit, data_home):
    data_home("weights/sci/easy.pt")
    assert rows(toolkit("methods").out)["sci:easy"].split()[-1] == "yes"


def test_an_entry_point_is_a_method(toolkit, tmp_path, monkeypatch):
    package = tmp_path / "mine-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[lowlight.enhancers]\nroot = math:sqrt\nlime = math:sqrt\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert get_enhancer("root").load()(0.25) == 0.5
    assert get_enhancer("lime") is ENHANCERS["lime"]
    assert "root" in rows(toolkit("methods").out)


def test_an_unknown_name_gets_a_hint():
    with pytest.raises(UserError, match="did you mean zerodce"):
        get_enhancer("Zero-DCE")


def test_a_limit_is_checked_from_the_size_alone():
    ENHANCERS["lime"].check_size(8000, 8000)
    with pytest.raises(UserError, match="10000×8000, over lime's limit of 64 megapixels"):
        ENHANCERS["lime"].check_size(8000, 10_000)


def test_every_file_of_a_checkpoint_is_in_its_fingerprint():
    for part in "Relight", "Decom":
        Path(part).mkdir()
        Path(part, "1.tar").write_text("old")
    before = digest(method := get_enhancer("retinexnet:port@Relight/1.tar"))
    Path("Decom/1.tar").write_text("new")
    assert before and digest(method) not in (before, None)
