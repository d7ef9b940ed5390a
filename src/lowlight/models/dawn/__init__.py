"""`dawn`, our enhancer: a small denoiser, then a tone that is chosen once for the whole photo."""
