"""The cameras that have names."""

from dataclasses import replace

from .settings import Camera, mixture

EQ8 = Camera()
GENERIC = Camera(crf=("srgb",), t=(1, 1), exposure=(0.008, 0.7), softness=(0, 2), jpeg_share=0.3, chroma_denoise=(0, 1))
SAMPLE_CAMERA = GENERIC
CAMERAS = {"eq8": EQ8, "generic": GENERIC}
