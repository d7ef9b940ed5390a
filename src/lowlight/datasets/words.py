"""What the name of a file or folder says about its role and its split."""

import functools
import re
import unicodedata

DARK, REFERENCE = "dark", "reference"
# A folder with just one of these names holds that side for certain.
PLAIN_ROLES = {
    **dict.fromkeys(("low", "input", "inputs", "noisy", "dark", "lq"), DARK),
    **dict.fromkeys(("high", "normal", "target", "targets", "gt", "groundtruth", "clean"), REFERENCE),
    **dict.fromkeys(("reference", "ref", "bright", "hq"), REFERENCE),
}
ROLES = {
    **PLAIN_ROLES,
    **dict.fromkeys(("lowlight", "short", "underexposed", "degraded"), DARK),
    **dict.fromkeys(("normallight", "long", "expert", "label", "truth", "references", "mean"), REFERENCE),
}
EITHER_ROLE = ("original", "source", "raw", "real")  # the other side decides: noisy beside it, or expertC
RESULT_WORDS = ("enhanced", "output", "out", "result", "pred")
SPLIT_WORDS = {
    "train": ("train", "training", "our485"),
    "validation": ("validation", "valid", "val"),
    "test": ("test", "testing", "eval", "eval15"),
}


@functools.lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Its runs of letters and of digits, without the differences that copying through macOS or Windows makes.

    >>> words("VE-LOL_expertC.00690")
    ('ve', 'lol', 'expert', 'c', '00690')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def role(name: str) -> str | None:
    """DARK or REFERENCE, by the last word that says so: `low_light_gt` holds references."""
    found = words(name)
    if len(found) == 2 and split_of(found[0]):  # trainA and trainB
        found = ({"a": "low", "b": "high"}.get(found[1], found[1]),)
    if re.search(r"(low|high) ?(iso|noise|res|key)", " ".join(found)):  # high_iso is no reference
        return None
    return next((ROLES[word] for word in reversed(found) if word in ROLES), None)


def split_of(name: str) -> str | None:
    """The split that a name such as `Train`, `Training data` or `Low_test` speaks of, if it speaks of one."""
    found = [split for split, known in SPLIT_WORDS.items() if {name.lower(), *words(name)} & set(known)]
    return found[0] if len(found) == 1 else None
