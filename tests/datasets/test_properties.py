"""What pairing and splitting promise for any names."""

import csv
from pathlib import Path
from tempfile import mkdtemp

from hypothesis import given
from hypothesis import strategies as st

from lowlight import load_dataset
from lowlight.data.folders import output_names
from lowlight.datasets.pairing import match_references

stems = st.text("abAB01 _-,;'é夜[]", min_size=1, max_size=6).filter(lambda stem: stem == stem.strip())
suffixes = st.sampled_from([".png", ".jpg", ".JPG", ".tif"])
scenes = st.dictionaries(st.integers(0, 120), st.integers(1, 3), min_size=5, max_size=20)  # each one's dark frames


def folder_of(names):
    folder = Path(mkdtemp(dir="."))
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@given(st.lists(st.tuples(stems, suffixes, suffixes), min_size=1, max_size=12, unique_by=lambda one: one[0].casefold()))
def test_files_of_one_stem_pair_whatever_their_formats(files):
    pairs = {(f"low/{stem}{dark}", f"high/{stem}{reference}") for stem, dark, reference in files}
    folder = folder_of(name for pair in pairs for name in pair)
    assert {tuple(path.relative_to(folder).as_posix() for path in i.files) for i in load_dataset(folder).items} == pairs


@given(scenes, st.sampled_from(["{}_{}.png", "{}/{}.png", "low{}-{}.jpg"]), st.randoms())
def test_a_frame_meets_only_its_own_scenes_reference_in_any_order(frames, pattern, chance):
    truth = {Path(pattern.format(n, k)): Path(f"{n}.png") for n, count in frames.items() for k in range(count)}
    references = chance.sample(sorted(set(truth.values())), len(frames) - 1)  # one is missing
    found = match_references(chance.sample(list(truth), len(truth)), references, Path())
    assert found == {dark: reference for dark, reference in truth.items() if reference in references}


@given(scenes)
def test_train_and_validation_share_no_scene_and_lose_no_frame(frames):
    darks = [f"low/{scene}_{frame}.png" for scene, count in frames.items() for frame in range(count)]
    folder = folder_of([*darks, *(f"high/{scene}.png" for scene in frames)])
    train, validation = (load_dataset(folder, split).items for split in ("train", "validation"))
    assert sorted(item.low for item in [*train, *validation]) == sorted(folder / name for name in darks)
    assert not {item.high for item in train} & {item.high for item in validation}
    assert len({item.high for item in validation}) == len(frames) // 5


@given(
    st.lists(
        st.tuples(stems, st.sampled_from(["train", "val", "test"])), min_size=1, unique_by=lambda r: r[0].casefold()
    ),
    st.sampled_from(",;\t"),
    st.permutations(["dark", "reference", "split"]),
)
def test_a_table_gives_back_what_the_csv_module_wrote(rows, separator, columns):
    rows = [{"dark": f"{stem}.png", "reference": f"{stem}.tif", "split": split} for stem, split in rows]
    folder = folder_of(row[side] for row in rows for side in ("dark", "reference"))
    with (folder / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
    found = {(item.low.name, item.high.name, item.name[:3]) for item in load_dataset(folder, "all").items}
    assert found == {(row["dark"], row["reference"], row["split"][:3]) for row in rows}


@given(st.lists(st.tuples(st.sampled_from("xy"), stems, suffixes), unique_by=lambda one: "".join(one).casefold()))
def test_no_two_photos_share_an_output_name(files):
    names = output_names({Path(folder, stem + suffix): Path(stem + suffix) for folder, stem, suffix in files})
    assert len({str(name).casefold() for name in names.values()}) == len(files)
    assert not any(name.is_absolute() or ".." in name.parts for name in names.values())
