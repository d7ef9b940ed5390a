"""Which files a name or a folder means: their roles, their splits, and how they fit in memory."""

from .dataset import Case, Dataset, Item
from .loading import Source, clean_photos, load_dataset, load_datasets, named_photos

__all__ = ["Case", "Dataset", "Item", "Source", "clean_photos", "load_dataset", "load_datasets", "named_photos"]
