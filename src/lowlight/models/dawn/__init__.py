"""`dawn`, our enhancer: a small denoiser, then one tone curve for the whole photo. It learns from synthetic pairs."""
