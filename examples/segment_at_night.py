"""Train a small segmenter with and without RandomLowLight, and score it on real dark photos.

Its results are in docs/results/segmentation.md.
Usage: python examples/segment_at_night.py [--split validation] [--seeds 4] [--steps 600] [--quick]
"""

import argparse
import os
from pathlib import Path

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks the internet for a newer release

import albumentations
import cv2
import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file
from scipy import stats
from scipy.cluster.vq import kmeans2
from torch import nn
from torch.nn import functional
from torchvision import models, tv_tensors
from torchvision.transforms import v2

import lowlight
from lowlight.synth import RandomLowLight

TRAINING = {"bsds500": "development", "mit": "train"}  # of each, only the well-exposed photos
DARK = {"validation": ("lol", "sice"), "test": ("lol", "sice", "empa")}  # no set gives both training and dark photos
SIDE, CROP, STRIDE = 320, 128, 16  # pixels: a photo's shorter side, a training crop's, and a scored cell's
CLASSES, BATCH, RATE = 8, 16, 3e-3


def nearest_in_albumentations(seed):
    dim = albumentations.RandomBrightnessContrast((0, 0), (-0.95, -0.4), p=1)  # a factor of 0.05 to 0.6
    steps = albumentations.Compose([dim, albumentations.ISONoise(p=1)], p=0.5, seed=seed)
    return lambda image, mask: (v2.functional.to_image(steps(image=image.permute(1, 2, 0).numpy())["image"]), mask)


# Each is given the run's seed. RandomLowLight has no need of it, as it follows torch's.
AUGMENTATIONS = {
    "none": lambda seed: v2.Identity(),
    "albumentations": nearest_in_albumentations,
    "RandomLowLight": lambda seed: RandomLowLight(p=0.5),
}


def resized(photo, side):
    scale = side / min(photo.shape[:2])
    return v2.functional.to_image(cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def as_input(images):
    batch = v2.functional.normalize(torch.stack(images) / 255, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    return batch.contiguous(memory_format=torch.channels_last)


class Labeller:
    """Masks from a pretrained ResNet-18: the classes are clusters of its features on the training photos."""

    def __init__(self, photos, quick):
        network = models.resnet18().eval().requires_grad_(False)
        if not quick:
            from huggingface_hub import hf_hub_download

            network.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
        early = list(network.children())[:6]  # to its second stage: its last would ask too much of so few photos
        self.network = nn.Sequential(*early, nn.AvgPool2d(3, 1, 1, count_include_pad=False))
        features = [self.features(photo) for photo in photos]
        places = torch.cat([one.flatten(0, 1)[::7] for one in features])
        self.mean = places.mean(0)
        centres, _ = kmeans2(functional.normalize(places - self.mean).numpy(), CLASSES, 20, minit="points", seed=0)
        self.centres = functional.normalize(torch.from_numpy(centres))
        self.masks = [self.mask(photo, one) for photo, one in zip(photos, features, strict=True)]

    def features(self, photo):
        return functional.normalize(self.network(as_input([photo]))[0].permute(1, 2, 0), dim=2)

    def mask(self, photo, features):
        likeness = ((features - self.mean) @ self.centres.T).permute(2, 0, 1)
        likeness = functional.interpolate(likeness[None], photo.shape[1:], mode="bilinear")[0]
        return tv_tensors.Mask(likeness.max(0).indices.byte())


def label_dark_photos(labeller, names, split, side):
    """A row for each dark photo and each bright reference, with the reference's mask."""
    rows, masks = [], {}
    for name in names:
        for item in lowlight.load_dataset(name, split).items:
            dark, bright = (resized(photo, side) for photo in item.read())
            if (scene := f"{name}/{item.high.stem}") not in masks:
                masks[scene] = labeller.mask(bright, labeller.features(bright))
                rows.append(({"dataset": name, "scene": scene, "light": "bright"}, bright, masks[scene]))
            rows.append(({"dataset": name, "scene": scene, "light": "dark"}, dark, masks[scene]))
    return rows


def segmenter():
    """N×3×H×W -> the logits of each cell."""
    layers, before = [], 3
    for width, stride in (16, 2), (32, 2), (48, 2), (64, 2), (64, 1), (64, 1):
        layers += [nn.Conv2d(before, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), nn.ReLU()]
        before = width
    return nn.Sequential(*layers, nn.Conv2d(before, CLASSES, 1)).to(memory_format=torch.channels_last)


def cells(masks):
    return masks[..., ::STRIDE, ::STRIDE].long()


def train(photos, masks, augmentation, crop, steps, seed):
    torch.manual_seed(seed)
    network = segmenter()
    transform = v2.Compose([v2.RandomCrop(crop), v2.RandomHorizontalFlip(), augmentation(seed)])
    optimiser = torch.optim.AdamW(network.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps + 1)
    for batch in torch.randint(len(photos), (steps, BATCH)):
        images, targets = zip(*(transform(photos[n], masks[n]) for n in batch), strict=True)
        loss = functional.cross_entropy(network(as_input(images)), cells(torch.stack(targets)))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.eval().requires_grad_(False)


def accuracy(network, photo, mask):
    """Per cent of the photo's cells."""
    return 100 * float((network(as_input([photo]))[0].argmax(0) == cells(mask)).float().mean())


def interval(table):
    """The mean of a table of scenes by seeds, with a 95 % interval that allows for the choice of both."""
    variances = np.array([table.mean(axis=axis).var() / table.shape[1 - axis] for axis in (1, 0)])
    freedom = variances.sum() ** 2 / max((variances**2 / (np.array(table.shape) - 1)).sum(), 1e-30)  # Welch's
    return f"{table.mean(axis=None):.1f} ± {stats.t.ppf(0.975, max(freedom, 1)) * variances.sum() ** 0.5:.1f}"


def summarise(scores):
    """Each scene counts once, and differences on the dark photos are paired by scene and seed."""
    table = scores.pivot_table("accuracy", ["augmentation", "light", "dataset", "scene"], "seed")
    rows = {}
    for name in scores["augmentation"].unique():
        dark = table.loc[name, "dark"]
        rows[name] = {"bright": interval(table.loc[name, "bright"]), "dark": interval(dark)}
        rows[name] |= {f"over {one}": interval(dark - table.loc[one, "dark"]) for one in ("none", "albumentations")}
        rows[name] |= dark.mean(axis=1).groupby("dataset").mean().round(1).to_dict()
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=DARK, default="test")
    parser.add_argument("--seeds", type=int, default=4, help="at least 2")
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--quick", action="store_true", help="a dry run: small sample photos, an untrained labeller")
    parser.add_argument("--out", type=Path, default=Path("results/segment_at_night.csv"))
    options = parser.parse_args()
    training, dark, side, crop = TRAINING, DARK[options.split], SIDE, CROP
    if options.quick:
        training, dark, side, crop = {"sample": "train"}, ["sample"], 96, 32

    pairs = (pair for name, split in training.items() for pair in lowlight.load_dataset(name, split))
    photos = [resized(pair.get("clean", pair["low"]), side) for pair in pairs]
    labeller = Labeller(photos, options.quick)
    cases = label_dark_photos(labeller, dark, options.split, side)
    truths = [cells(mask).flatten() for about, _, mask in cases if about["light"] == "bright"]
    guess = torch.stack([torch.bincount(truth, minlength=CLASSES) / len(truth) for truth in truths]).mean(0).max()
    print(f"{len(photos)} training photos; {len(cases) - len(truths)} dark photos of {len(truths)} scenes")
    print(f"Always answering with their commonest class scores {100 * guess:.1f}")

    scores = []
    for seed in range(options.seeds):
        for name, augmentation in AUGMENTATIONS.items():
            network = train(photos, labeller.masks, augmentation, crop, options.steps, seed)
            run = {"augmentation": name, "seed": seed}
            scores += [run | about | {"accuracy": accuracy(network, *case)} for about, *case in cases]
    options.out.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(scores).to_csv(options.out, index=False)
    print(summarise(pd.DataFrame(scores)).to_string())


if __name__ == "__main__":
    main()
