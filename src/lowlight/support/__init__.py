"""Errors, fingerprints, safe writing, progress, executors and devices: what every other part stands on."""

import time

IMPORTED_AT = time.time()  # source that was edited after this may not be the code that runs
