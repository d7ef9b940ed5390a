from .collaborative.tiles import bm3d as bm3d
