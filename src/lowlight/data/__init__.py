"""Images in and out, the catalogue of named data, pairing and downloads."""
