"""Phrases that many messages share."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """The number with its noun, which takes an s unless there is one.

    >>> counted(1, "photo"), counted(2000, "pair")
    ('1 photo', '2,000 pairs')
    """
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first of these names, and how many more there are.

    >>> some_of(["a", "b"], 2), some_of(["a", "b", "c", "d"], 2)
    ('a, b', 'a, b and 2 more')
    """
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def size_of(shape: Sequence[int]) -> str:
    """An array's H×W×C shape as a picture's size, with the width first.

    >>> size_of((400, 600, 3))
    '600×400'
    """
    return f"{shape[1]}×{shape[0]}"
