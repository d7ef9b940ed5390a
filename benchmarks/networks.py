"""Each published network, as `lowlight.enhance` runs it, beside a plain eager float32 run of the same network.

Usage: python benchmarks/networks.py [NAME ...] [--size 400 600] [--cpu-time] [--device cpu].
It takes two to six minutes on two cores.
The plain run is what an author's test script does: one call on the whole image, in PyTorch's default layout. A network
whose checkpoint is not in the data home gets random weights, which take the same time.
"""

import argparse
import copy
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from skimage import data
from torch.overrides import TorchFunctionMode

import lowlight
from lowlight.methods import ENHANCERS
from lowlight.methods.baselines import BASELINES
from lowlight.methods.loading import build_network, load_method
from lowlight.ops.tiles import pad_to_multiple
from lowlight.support.devices import pick_device
from lowlight.training import weights

NETWORKS = [one.name for one in BASELINES if one.checkpoint and (":" not in one.name or one.name == "retinexnet:port")]
TURNS, ENOUGH = 3, 2.0  # the fewest repeats, and the least seconds of them


class DefaultLayout(TorchFunctionMode):
    def __torch_function__(self, function, _types, args=(), kwargs=None):
        return function(*args, **{name: value for name, value in (kwargs or {}).items() if name != "memory_format"})


def plain(network, multiple, device, image):
    """With gradients on, our networks neither tile nor fuse. Nothing here needs one, so no graph is kept."""
    batch = torch.from_numpy(image).to(device).permute(2, 0, 1)[None].contiguous() / 255
    with torch.enable_grad(), DefaultLayout():
        bright = network(pad_to_multiple(batch, multiple))
    levels = (255 * bright[0, :, : image.shape[0], : image.shape[1]].clamp(0, 1)).round().byte()
    return levels.permute(1, 2, 0).cpu().numpy()


def with_any_weights(method, folder):
    if method.readiness() == "yes":
        return method
    torch.manual_seed(0)
    path, network = Path(folder, "random"), build_network(method)
    if method.extra:  # spandrel reads its authors' layout, which is the network's own
        torch.save(network.state_dict(), path)
    else:
        path.write_bytes(weights.encode(network, method=method.family, training={}))
    return method.with_weights(path)


def compare(method, image, clock, device):
    """The least seconds of each run, taken in turns, and the largest difference between their results."""
    network = copy.deepcopy(load_method(method, device)).to(memory_format=torch.contiguous_format)
    theirs = partial(plain, network, method.multiple, device)
    ours = partial(lowlight.enhance, method=method, device=device)
    times, results = {theirs: [], ours: []}, {}
    for run in times:
        run(image[:64, :64] if device.type == "cpu" else image)  # a GPU chooses kernels for each size
    while len(times[ours]) < TURNS or sum(map(sum, times.values())) < ENOUGH:
        for run, taken in times.items():
            start = clock()
            results[run] = run(image)
            taken.append(clock() - start)
    return min(times[theirs]), min(times[ours]), np.abs(results[theirs].astype(int) - results[ours]).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NETWORKS)
    parser.add_argument("--size", type=int, nargs=2, default=(400, 600), help="height and width")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--device", type=pick_device, default="cpu")
    arguments = parser.parse_args()
    (height, width), clock = arguments.size, time.process_time if arguments.cpu_time else time.perf_counter
    photo = np.pad(data.coffee(), ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width]
    image = lowlight.synth.darken(photo, "generic", exposure=0.05, seed=0)
    print("| Network | Plain, ms | Ours, ms | Times as fast | Largest difference, grey levels |\n|---|--:|--:|--:|--:|")
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as folder:
            try:
                method = with_any_weights(ENHANCERS[name], folder)
                theirs, own, difference = compare(method, image, clock, arguments.device)
            except lowlight.UserError as error:  # an extra that is not installed
                print(f"| `{name}` | not run: {error} | | | |")
            else:
                print(
                    f"| `{name}` | {1000 * theirs:.1f} | {1000 * own:.1f} | {theirs / own:.1f} | {difference} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
