"""IM-Net and NM-Net (the paper's Tables 1 and 2), and the rounds in which they feed each other."""

import torch
from torch import nn
from torch.nn import functional

PATCH = 32
WIDTH, HEAD_WIDTH = 160, 80
CELLS_AT_ONCE = 512
CPU_CHUNK = 8  # patches whose full-resolution features stay in the cache


class PooledPointwise(nn.Module):
    """maxpool(ReLU(conv1×1([patch, feedback]))), split so that the costly part serves every round.

    The feedback channel is constant over a patch, so it is a bias, and a bias and a ReLU commute with max pooling.
    """

    def __init__(self, size: int, stride: int, padding: int = 0) -> None:
        super().__init__()
        self.layer = nn.Linear(4, WIDTH)
        self.window = (size, stride, padding)

    def pool(self, patches: torch.Tensor) -> torch.Tensor:
        """N×3×P×P -> N×h×w×160: the largest response to colour in each window."""
        weight = self.layer.weight[:, :3]
        pixels = patches.permute(0, 2, 3, 1).contiguous()
        with torch.no_grad():
            found = [
                functional.max_pool2d((chunk @ weight.T).permute(0, 3, 1, 2), *self.window, return_indices=True)
                for chunk in pixels.split(CPU_CHUNK if pixels.is_cpu else len(pixels))
            ]
        largest, winners = (
            torch.cat([part.permute(0, 2, 3, 1) for part in parts]) for parts in zip(*found, strict=True)
        )
        if not (torch.is_grad_enabled() and weight.requires_grad):
            return largest
        # Only the winning pixels get a gradient, so only they go through the layer again.
        colours = (pixels[..., c].flatten(1).gather(1, winners.flatten(1)).view_as(largest) for c in range(3))
        return sum((colour * weight[:, c].contiguous() for c, colour in enumerate(colours)), largest.new_zeros(()))

    def forward(self, pooled: torch.Tensor, feedback: torch.Tensor) -> torch.Tensor:
        return (pooled + (self.layer.bias + feedback.view(-1, 1, 1, 1) * self.layer.weight[:, 3])).relu_()


class Head(nn.Module):
    """N×2×2×C -> N: a pointwise layer to 80 channels, max pooling, and a last layer."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.reduce, self.last = nn.Linear(inputs, HEAD_WIDTH), nn.Linear(HEAD_WIDTH, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.last(self.reduce(features).amax((1, 2)).relu()).flatten().float()


class IlluminationNet(nn.Module):
    """IM-Net: a patch and its noise level -> t. Its last two branches see the patch at half size."""

    def __init__(self) -> None:
        super().__init__()
        windows = ((16, 16, 0), (20, 16, 2), (8, 8, 0), (10, 8, 1))
        self.branches = nn.ModuleList(PooledPointwise(*window) for window in windows)
        self.head = Head(4 * WIDTH)

    def pool(self, patches: torch.Tensor) -> list[torch.Tensor]:
        half = functional.avg_pool2d(patches, 2)
        views = (patches, patches, half, half)
        return [branch.pool(view) for branch, view in zip(self.branches, views, strict=True)]  # type: ignore[operator]

    def forward(self, pooled: list[torch.Tensor], sigma: torch.Tensor) -> torch.Tensor:
        return self.head(
            torch.cat([branch(part, sigma) for branch, part in zip(self.branches, pooled, strict=True)], 3)
        )


class NoiseNet(nn.Module):
    """NM-Net: a patch and its t -> the noise level."""

    def __init__(self) -> None:
        super().__init__()
        self.first = PooledPointwise(4, 4)
        self.second = nn.Linear(WIDTH, WIDTH)
        self.head = Head(WIDTH)

    def forward(self, pooled: torch.Tensor, t: torch.Tensor) -> torch.Tensor:
        features = self.second(self.first(pooled, t)).permute(0, 3, 1, 2)
        return self.head(functional.max_pool2d(features, 4).relu().permute(0, 2, 3, 1))


class ProgressiveNet(nn.Module):
    """N×3×32×32 patches -> t and the noise level, each rounds×N. With `rounds=0` the two networks work alone, once."""

    def __init__(self, rounds: int = 4) -> None:
        super().__init__()
        self.config = {"rounds": rounds}
        self.rounds = rounds
        self.illumination, self.noise = IlluminationNet(), NoiseNet()
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, patches: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        for_t, for_sigma = self.illumination.pool(patches), self.noise.first.pool(patches)
        sigma = nothing = patches.new_zeros(len(patches))
        ts, sigmas = [], []
        for _ in range(max(self.rounds, 1)):
            t = self.illumination(for_t, sigma)
            sigma = self.noise(for_sigma, t if self.rounds else nothing)
            ts.append(t)
            sigmas.append(sigma)
        return torch.stack(ts), torch.stack(sigmas)


@torch.no_grad()
def estimate_cells(network: ProgressiveNet, batch: torch.Tensor) -> torch.Tensor:
    """N×3×H×W -> N×2×rows×columns: the last round's t and noise level in each whole 32×32 cell."""
    cells = batch.unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH).permute(0, 2, 3, 1, 4, 5)
    found = [torch.stack(network(part))[:, -1] for part in cells.flatten(0, 2).split(CELLS_AT_ONCE)]
    return torch.cat(found, 1).view(2, *cells.shape[:3]).transpose(0, 1)
