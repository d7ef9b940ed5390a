"""`python -m lowlight` is `toolkit`, which is how torchrun starts it."""

from .cli import main

main()
