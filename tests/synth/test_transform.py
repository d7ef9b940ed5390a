import os
import pickle
from collections import namedtuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.registration import phase_cross_correlation
from torch.utils.data import DataLoader
from torchvision import tv_tensors
from torchvision.transforms import v2

from lowlight import UserError
from lowlight.synth import RandomLowLight, darken, photograph

NIGHT = {"exposure": (0.01, 0.05)}


def chw(image):
    return torch.from_numpy(image).permute(2, 0, 1).contiguous()


def seeded(transform, *sample, seed=0):
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        return transform(*sample)


KINDS = {
    "PIL": (Image.fromarray, np.asarray),
    "tensor": (chw, lambda x: x.permute(1, 2, 0).numpy()),
    "Image": (lambda x: tv_tensors.Image(chw(x)), lambda x: x.permute(1, 2, 0).numpy()),
    "batch of one": (lambda x: x[None], lambda x: x[0]),
    "Video": (lambda x: tv_tensors.Video(chw(x)[None]), lambda x: x[0].permute(1, 2, 0).numpy()),
}
FLOATS = {
    "float array": (lambda x: x / 255, lambda x: np.rint(255 * x)),
    "float tensor": (lambda x: chw(x) / 255, lambda x: (255 * x).round().permute(1, 2, 0).numpy()),
}


@pytest.mark.parametrize("kind", KINDS | FLOATS)
def test_every_kind_gives_the_same_picture_and_comes_back_as_it_was(views, kind):
    (wrap, unwrap), array = (KINDS | FLOATS)[kind], views[0][:, :70].copy()
    calls = [lambda x: seeded(RandomLowLight(), x), *[lambda x: darken(x, seed=3)] * (kind in KINDS)]
    for call in calls:
        result = call(given_ := wrap(array))
        assert type(result) is type(given_) and getattr(result, "dtype", 0) == getattr(given_, "dtype", 0)
        np.testing.assert_array_equal(unwrap(result), call(array))
        np.testing.assert_array_equal(unwrap(given_), views[0][:, :70])


@given(
    st.lists(st.integers(1, 2), max_size=2),
    st.sampled_from([1, 3]),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.sampled_from([torch.uint8, torch.float16, torch.bfloat16, torch.float64]),
    st.booleans(),
)
def test_any_shape_keeps_each_pixel_in_its_place(outer, channels, size, dtype, sequence):
    levels = torch.randint(50, (*outer, channels, *size), generator=torch.Generator().manual_seed(0)) * 4
    image = levels.to(dtype) if dtype == torch.uint8 else (levels / 255).to(dtype)
    clear = {"crf": "gamma:1", "t": 0.5, "sigma_s": 0, "sigma_c": 0, "aliasing": 0, "sequence": sequence}
    shot = photograph(image, also=["dark", "mosaic"], **clear)
    assert shot["mosaic"].shape == (*outer, *size) and np.shape(shot["sigma"]) == tuple(outer)
    torch.testing.assert_close(shot["dark"], levels / 510, atol=0.005, rtol=0)
    for result in shot["low"], RandomLowLight("eq8", **clear)(image):
        torch.testing.assert_close(result, (image / 2).to(dtype), atol=0.005, rtol=0)


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "CMYK", "I;16", "F", "P", "1"])
def test_pil_modes(views, mode):
    grey = views[0][..., 1]
    image = {"I;16": Image.fromarray(grey * np.uint16(257)), "F": Image.fromarray(grey / np.float32(255))}.get(mode)
    image = image or Image.fromarray(np.dstack([views[0], grey])).convert(mode)
    dark = seeded(RandomLowLight(**NIGHT), image)
    assert (dark.size, dark.mode) == (image.size, {"P": "RGBA", "1": "L"}.get(mode, mode))
    shown = [np.mean(x if mode in ("I;16", "F") else x.convert("RGBA").convert("L")) for x in (dark, image)]
    assert 0 < shown[0] < shown[1] / 2
    if "A" in mode:
        assert dark.getchannel("A") == image.getchannel("A")


def test_labels_pass_through_a_torchvision_pipeline(views):
    target = {
        "boxes": tv_tensors.BoundingBoxes([[1, 2, 30, 40]], format="XYXY", canvas_size=(96, 96)),
        "masks": tv_tensors.Mask(chw(views[1]) // 128),
        "labels": torch.tensor([3]),
        "name": "a",
    }
    steps = [v2.ToImage(), v2.RandomHorizontalFlip(1), v2.ToDtype(torch.float32, scale=True)]
    day, expected = v2.Compose(steps)(image := Image.fromarray(views[0]), target)
    night, found = v2.Compose([*steps[:2], RandomLowLight(**NIGHT), steps[2]])(image, target)
    assert isinstance(night, tv_tensors.Image) and night.mean() < day.mean() / 2
    assert found.pop("name") == expected.pop("name") and found["boxes"].canvas_size == (96, 96)
    torch.testing.assert_close(found, expected, atol=0, rtol=0)


def test_only_the_image_of_an_untyped_sample_changes(views):
    image, mask, transform = views[0], views[1][..., 0] // 128, RandomLowLight(**NIGHT)
    for sample, place in (
        ((Image.fromarray(image), Image.fromarray(mask).convert("P")), 0),
        ((Image.fromarray(image[..., 0]), Image.fromarray(mask)), 0),
        ([np.zeros((2, 4)), image, mask, 3], 1),
        ((tv_tensors.Mask(mask[None]), chw(image), chw(image)), 1),
        ({"seg_mask": Image.fromarray(image), "pixels": chw(image)}, "pixels"),
        (namedtuple("Sample", "label image")(torch.tensor(1), image), 1),
    ):
        result = transform(sample)
        keys = sample if isinstance(sample, dict) else range(len(sample))
        assert type(result) is type(sample) and [key for key in keys if result[key] is not sample[key]] == [place]


def test_no_stage_moves_the_picture(scenes):
    scene = scenes[0][64:192, 160:288]
    for seed in range(12):
        low = darken(scene, seed=seed, exposure=0.3, motion_blur=(0, 6), uneven_light=0)  # which biases the measure
        shift, *_ = phase_cross_correlation(*(x.mean(2) for x in (scene, low)), upsample_factor=20, normalization=None)
        assert np.abs(shift).max() < 0.25  # a stage that is off centre moves it by at least twice this


def test_samples_differ_and_the_frames_of_a_clip_only_in_their_noise():
    grey, transform = torch.full((4, 3, 3, 48, 48), 150, dtype=torch.uint8), RandomLowLight(exposure=(0.02, 0.5))
    views_ = seeded(transform, *(tv_tensors.Image(grey[:, n]) for n in range(3)))
    for clips in (
        seeded(transform, tv_tensors.Video(grey)),
        seeded(RandomLowLight(sequence=True, exposure=(0.02, 0.5)), grey),
        darken(grey, sequence=True, exposure=(0.02, 0.5), seed=0),
        torch.stack(views_, 1),
    ):
        means = clips.float().mean((2, 3, 4))
        assert means.std(1).max() < 1 < 5 < means[:, 0].std()
        assert len({frame.numpy().tobytes() for frame in clips.flatten(0, 1)}) == 12
    assert seeded(transform, grey[:, 0]).float().mean((1, 2, 3)).std() > 5


def test_p_is_each_samples_chance():
    batch = np.full((200, 4, 4, 3), 150, np.uint8)
    assert 35 < (seeded(RandomLowLight(p=0.25), batch) != batch).any((1, 2, 3)).sum() < 65  # binomial: 50 ± 6
    assert RandomLowLight(p=0)(batch) is batch


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*multi-threaded")
@pytest.mark.parametrize("start", ["fork", "spawn"][os.name == "nt" :])
def test_workers_and_epochs_differ_and_a_seed_repeats_them(start):
    transform = RandomLowLight()
    transform(np.zeros((8, 8, 3), np.uint8))  # a parent that has run the engine must still be able to fork
    # Collating applies it, so that a spawned worker needs nothing of this file.
    options = {"collate_fn": transform, "multiprocessing_context": start, "persistent_workers": start == "spawn"}

    def two_epochs(workers):
        loader = DataLoader([np.full((16, 16, 3), 150, np.uint8)] * 4, None, num_workers=workers, **options)
        return [image.tobytes() for _ in range(2) for image in loader]

    first = seeded(two_epochs, 2 if start == "fork" else 1)
    assert len(set(first)) == 8
    if start == "fork":
        assert seeded(two_epochs, 2) == first != seeded(two_epochs, 2, seed=1)


def test_ranks_that_are_seeded_alike_differ(monkeypatch, views):
    transform, results = RandomLowLight(), []
    for rank in 0, 1:
        with monkeypatch.context() as patch:
            patch.setattr(torch.distributed, "is_initialized", lambda: True)
            patch.setattr(torch.distributed, "get_rank", lambda rank=rank: rank)
            results.append(seeded(transform, views[0]))
            sent = pickle.dumps(transform)
        np.testing.assert_array_equal(seeded(pickle.loads(sent), views[0]), results[-1])
    assert (results[0] != results[1]).any()
    monkeypatch.setenv("RANK", "1")
    np.testing.assert_array_equal(seeded(transform, views[0]), results[1])


def test_in_albumentations(monkeypatch, views):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    import albumentations

    steps = albumentations.Compose(
        [albumentations.Lambda(image=RandomLowLight(**NIGHT))], albumentations.BboxParams("yolo", ["labels"])
    )
    sample = {"mask": views[1][..., 0], "bboxes": [[0.5, 0.5, 0.25, 0.25]], "labels": [1]}
    result = pickle.loads(pickle.dumps(steps))(image=views[0], **sample)
    assert result.pop("image").mean() < views[0].mean() / 2
    np.testing.assert_equal(result, sample)


def test_mistakes_are_named(views):
    for sample, words in (
        (v2.Normalize([0.5] * 3, [0.25] * 3)(chw(views[0]) / 255), "before Normalize"),
        (chw(views[0]).float(), r"must be on 0\.\.1"),
        (torch.from_numpy(views[0]), "C×H×W"),
        (chw(views[0]).numpy(), "H×W×C"),
        (chw(views[0]).long(), "uint8, uint16 or floats"),
        (("a.jpg", 3), "holds no image"),
    ):
        with pytest.raises(UserError, match=words):
            RandomLowLight()(sample)
    for arguments, words in ({"p": 2}, "from 0 to 1"), ({"exposur": 1}, "exposure"), ({"crf": "srbg"}, "unknown curve"):
        with pytest.raises(UserError, match=words):
            RandomLowLight(**arguments)


def test_darken_draws_afresh_and_says_what_it_drew(views):
    first, second = (photograph(views[0]) for _ in range(2))
    assert first["exposure"] != second["exposure"]
    low, _ = first.pop("low"), first.pop("sigma")
    np.testing.assert_array_equal(darken(views[0], **first), low)
    draws = [
        darken(views[0], seed=rng).tobytes() for rng in [np.random.default_rng(0)] * 2 + [np.random.default_rng(0)]
    ]
    assert draws[0] == draws[2] != draws[1]


@pytest.mark.parametrize(
    ("changes", "camera"),
    [
        ({}, "generic"),
        ({"exposure": 0.1}, "generic"),
        ({"t": 0.3}, "eq8"),
        ({"crf": 50}, "eq8"),
        ({"sigma_c": 0}, "eq8"),
    ],
)
def test_the_default_camera(views, changes, camera):
    np.testing.assert_array_equal(darken(views[0], seed=1, **changes), darken(views[0], camera, seed=1, **changes))
