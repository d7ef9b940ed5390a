"""Draw docs/images/noise-match.png: real noise beside ours, on validation scenes of three kinds of camera.

Each camera is calibrated on its set's noisy training photos, without their references. It needs lol, sidd and polyu.
"""

from pathlib import Path

import lowlight
from lowlight.bench.experiments.noise_match import REAL, camera_noise, draw_noises, noise_free, real_noise
from lowlight.synth import EQ8, GENERIC, calibrate

SETS = {"sidd": "Phones (SIDD)", "polyu": "Canon JPEGs (PolyU)", "lol": "Dark photos (LOL)"}

noises = {}
for name, title in SETS.items():
    fitted = calibrate([item.low for item in lowlight.load_dataset(name, "train").items]).camera
    cases = lowlight.load_dataset(name, "validation").load()
    ideals = noise_free(cases, equal_exposure=name != "lol")
    cameras = {"calibrated": fitted, "generic": GENERIC, "the paper's Eq. 8": EQ8}
    own = {REAL: real_noise(cases, ideals)} | {label: camera_noise(camera, ideals) for label, camera in cameras.items()}
    noises[title] = own

figure = draw_noises(noises)
figure.legends[0].get_texts()[0].set_text("real noise")
figure.set_figheight(6.6)
figure.savefig(Path(__file__).parents[1] / "docs/images/noise-match.png", dpi=90)
