"""`toolkit synth` as a function."""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import datasets
from ..data.catalogue import name_or_sample
from ..support.errors import UserError
from ..support.executors import open_executor, ordered_map
from ..support.files import check_replaceable, flush_to_disk
from ..support.fingerprints import code_digest, file_digest, pixel_digest
from ..support.outputs import Output, open_file
from ..support.progress import progress
from .camera import Camera
from .copies import CopyAcrossSplits, fill_and_digest
from .filling import Filler, UnusablePhoto
from .profiles import CameraLike, load_camera
from .recipe import Recipe, Run, SourcePhoto, count_rows, group_runs
from .rendering import Renderer
from .sampler import list_photos
from .shards import is_shard_folder, remove_shards, shard_folder, shards_of
from .store import Header, Segment, allocate, find_damage, read_contents, read_header, with_checksums, write_index

FEWEST_PHOTOS = 16  # that even the smallest set is cut from, if there are so many
HEADER_BYTES = 2**20  # at most
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True)
class Synthesis:
    """What `synthesize` did.

    Attributes:
        path: The patch set, which `PatchSet` opens.
        counts: The number of patches under "train" and under "test".
        photos: How many photos they were cut from.
        skipped: A message for each photo that could not be used.
        up_to_date: Whether the file was already there, and was left as it is.
    """

    path: Path
    counts: dict[str, int]
    photos: int
    skipped: list[str]
    up_to_date: bool

    @property
    def size(self) -> int:
        """The bytes that it takes, with any shards."""
        return sum(path.stat().st_size for path in (self.path, *read_header(self.path)[1]))


def synthesize(
    out: str | os.PathLike[str] = "patches.h5",
    *,
    images: datasets.Source | Iterable[str | os.PathLike[str]] | None = None,
    camera: CameraLike = "eq8",
    n: int = 250_000,
    patch: int = 32,
    seed: int = 0,
    also: Collection[str] = (),
    bits: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    **changes: Any,
) -> Synthesis:
    """Write a patch set: dark, noisy patches with their clean sources and their settings, as `toolkit synth` does.

    A fifth of the patches are for testing, and no photo feeds both splits. The arrays do not depend on `workers` or
    `scheduler`. A sound file from the same settings and code is left as it is.

    Args:
        out: The HDF5 file to write.
        images: Well-exposed photos: a `Dataset`, its name or its folder, or a list of files. Of a dataset, only the
            training photos or references are used. The default is "bsds500", or "sample" if that is absent.
        camera: "eq8", "generic", a profile's path or a `Camera`.
        n: The number of patches, from 1 to 10⁹.
        patch: The side of a patch, from 2 to 2048 pixels.
        seed: The same seed gives the same arrays.
        also: Any of "dark" (the patch without its noise) and "mosaic" (the Bayer frame, with and without noise).
        bits: The depth of samples that lie unscaled in 16-bit files: see `read_image`. To set the camera's own `bits`,
            pass `camera=load_camera(..., bits=...)`.
        workers: The number of threads. By default one for each core.
        scheduler: The address or file of a Dask scheduler, whose workers then write shards beside `out`.
        force: Replace a file that was made from other settings, or by something else.
        **changes: Fields of `Camera` to replace, such as `crf=50` or `t=(0.1, 0.5)`.

    Returns:
        The file's path, its counts, and the photos that had to be skipped.

    Raises:
        UserError: No photo can be used, a setting is outside its limits, the disk is too full, or `out` is in the way.

    Examples:
        >>> from lowlight.synth import synthesize
        >>> synthesize("patches.h5", images="sample", n=100, crf=50).counts
        {'train': 80, 'test': 20}
    """
    out = Path(out)
    renderer = Renderer(load_camera(camera, **changes), also)
    found, bits = list_photos(name_or_sample("bsds500") if images is None else images, bits)
    paths = [Path(path).absolute() for path in found]
    filler = Filler(Recipe(renderer.camera, int(n), int(patch), int(seed), renderer.also, bits), renderer)
    tables = [Path(name) for name in (*renderer.camera.crf, *([] if isinstance(camera, Camera) else [camera]))]
    names = _relative_names(paths)
    # A small set needs only some of a large folder's photos.
    chosen = sorted(np.random.default_rng(seed).permutation(len(paths))[: max(n, FEWEST_PHOTOS)])

    with (
        open_file(out, "synth", inputs=[*paths, *tables], force=force) as output,
        _scratch(out) as scratch,
        open_executor(workers, scheduler) as (executor, slots),
    ):
        parallel_map: Map = partial(_parallel_map, executor, slots)
        if force or not out.exists():
            _check_space(out, filler, resuming=scheduler is not None)
        hashes = parallel_map(_hash, [paths[index] for index in chosen])
        sources = [
            SourcePhoto(paths[index], names[index], digest) for index, digest in zip(chosen, hashes, strict=True)
        ]
        header = Header(filler.recipe.to_json(sources, {}), [(source.name, source.sha256) for source in sources], "")
        if out.exists() and not force:
            if _is_up_to_date(output, out, filler.recipe.settings(sources), parallel_map):
                return _summary(out, up_to_date=True)
            _check_space(out, filler, resuming=scheduler is not None)

        check_replaceable(out)
        write = partial(_write_shards if scheduler else _write_file, out, scratch, filler, parallel_map)
        try:
            write(header, filler.recipe.plan(sources, range(len(sources)), {}))
        except (UnusablePhoto, CopyAcrossSplits):
            # Decoding every photo beforehand would double a large run's time, so it waits until there is cause.
            usable, copies, skipped = _survey(filler, sources, parallel_map)
            remove_shards(shard_folder(out, header), keep=shards_of(out))
            header = replace(header, recipe=filler.recipe.to_json(sources, copies), skipped=skipped)
            write(header, filler.recipe.plan(sources, usable, copies), stop_at_copies=False)
        _publish(scratch, out)
        return _summary(out, up_to_date=False)


def _relative_names(paths: Sequence[Path]) -> list[str]:
    root = Path(os.path.commonpath([path.parent for path in paths]))
    return [path.relative_to(root).as_posix().encode(errors="replace").decode() for path in paths]


def _hash(path: Path) -> str:
    try:
        return file_digest(path)
    except UserError:
        return ""  # it is named when it fails to decode


def _survey(filler: Filler, sources: Sequence[SourcePhoto], parallel_map: Map) -> tuple[list[int], dict[str, str], str]:
    """Which sources can be used, which of those are copies of another, and a line about each of the others."""
    found = list(parallel_map(partial(_examine, filler), [source.path for source in sources]))
    skipped = [" ".join(line.encode(errors="replace").decode().splitlines()) for _, line in found if line]
    if len(skipped) == len(sources):
        others = f" (and the other {len(skipped) - 1} cannot be used either)" if len(skipped) > 1 else ""
        raise UserError(skipped[0] + others)
    usable = [index for index, (pixels, _) in enumerate(found) if pixels]
    originals: dict[str, str] = {}
    first = {sources[n].sha256: originals.setdefault(found[n][0], sources[n].sha256) for n in usable}
    return usable, {copy: original for copy, original in first.items() if copy != original}, "\n".join(skipped)


def _examine(filler: Filler, path: Path) -> tuple[str, str]:
    """The digest of a photo's pixels, or else why it cannot be used."""
    try:
        return pixel_digest(filler.load(path).pixels), ""
    except UnusablePhoto as error:
        return "", str(error)


def _parallel_map(
    executor: Executor, slots: int, function: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    return ordered_map(executor, function, tasks, ahead=max(16, 4 * slots))


@contextmanager
def _scratch(out: Path) -> Iterator[Path]:
    """The name that the file has until it is complete. It is always the same, so a rerun clears a killed run's."""
    path = out.absolute().with_name(f".{out.name}.partial")
    path.unlink(missing_ok=True)
    try:
        yield path
    except OSError as error:
        raise UserError(f"cannot write {out} ({error}): make room, or choose another `out`") from error
    finally:
        path.unlink(missing_ok=True)


def _check_space(out: Path, filler: Filler, *, resuming: bool) -> None:
    needed = filler.recipe.n * sum(kind.itemsize for kind in with_checksums(filler.columns).values())
    folders = [path for path in out.parent.iterdir() if resuming and is_shard_folder(out, path)]
    needed -= sum(shard.stat().st_size for folder in folders for shard in folder.glob("*.h5"))
    if needed + HEADER_BYTES > (free := shutil.disk_usage(out.parent).free):
        raise UserError(f"{out} needs {needed / 1e9:,.2f} GB and {free / 1e9:,.2f} GB are free: make room or lower `n`")


def _is_up_to_date(output: Output, out: Path, settings: dict[str, Any], parallel_map: Map) -> bool:
    """True for a sound result of these settings, False for a damaged or stale one, and an error for any other file."""
    try:
        earlier = json.loads(read_header(out)[0].recipe)
    except UserError:
        raise output.refusal(out, "is not a readable patch set") from None
    if any(earlier.get(name) != value for name, value in settings.items()):
        raise output.refusal(out, "was made from another recipe")
    with suppress(UserError):
        contents = read_contents(out.absolute())
        damage = parallel_map(partial(find_damage, columns=contents.columns), contents.segments)
        return earlier.get("code") == code_digest() and not any(damage)
    return False


def _run_tasks(
    filler: Filler, parallel_map: Map, target: list[Segment] | Path, runs: list[Run], stop_at_copies: bool
) -> Iterator[Segment]:
    splits: dict[str, str] = {}
    with progress("Synthesising", filler.recipe.n) as advance:
        for segment, pixels in parallel_map(
            partial(fill_and_digest, filler, target), group_runs(runs, filler.recipe.patch)
        ):
            if stop_at_copies and any(splits.setdefault(photo, segment.split) != segment.split for photo in pixels):
                raise CopyAcrossSplits
            advance(segment.count)
            yield segment


def _write_file(
    out: Path,
    scratch: Path,
    filler: Filler,
    parallel_map: Map,
    header: Header,
    runs: list[Run],
    stop_at_copies: bool = True,
) -> None:
    scratch.unlink(missing_ok=True)  # a task of a failed attempt may still have it open
    rows = {split: range(count) for split, count in count_rows(runs).items()}
    segments = allocate(scratch, filler.columns, rows, header)
    with scratch.open("r+b") as file:
        for _ in _run_tasks(filler, parallel_map, segments, runs, stop_at_copies):
            os.fsync(file.fileno())  # so that the disk works while the processors do
            if hasattr(os, "posix_fadvise"):  # reusing the cache's pages is quicker than taking gigabytes of new ones
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _write_shards(
    out: Path,
    scratch: Path,
    filler: Filler,
    parallel_map: Map,
    header: Header,
    runs: list[Run],
    stop_at_copies: bool = True,
) -> None:
    folder = shard_folder(out, header)
    remove_shards(folder, keep=list(folder.glob("*.h5")))
    shards = list(_run_tasks(filler, parallel_map, folder, runs, stop_at_copies))
    if not all(shard.path.is_file() for shard in shards):
        raise UserError(f"the workers' {folder} is not this machine's: put `out` on a file system that they share")
    remove_shards(folder, keep=[shard.path for shard in shards])
    write_index(scratch, filler.columns, count_rows(runs), header, shards)


def _publish(scratch: Path, out: Path) -> None:
    replaced = {shard.parent for shard in shards_of(out)} if out.exists() else ()
    flush_to_disk(scratch)
    check_replaceable(out)
    scratch.replace(out)
    for folder in replaced:
        if is_shard_folder(out, folder):
            remove_shards(folder, keep=shards_of(out))


def _summary(out: Path, *, up_to_date: bool) -> Synthesis:
    contents = read_contents(out)
    skipped = contents.header.skipped.splitlines()
    return Synthesis(out, contents.counts, len(contents.header.sources) - len(skipped), skipped, up_to_date)
