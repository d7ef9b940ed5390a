"""Image quality: one function per metric, and a table that says how to call and read each."""

from .entropy import de
from .fidelity import psnr, psnr_gtmean
from .lightness_order import loe
from .local_contrast import eme
from .structure import ssim, ssim_luma
from .table import METRICS, Metric, get_metric

__all__ = ["METRICS", "Metric", "de", "eme", "get_metric", "loe", "psnr", "psnr_gtmean", "ssim", "ssim_luma"]
