from .block_matching.tiles import bm3d as bm3d
