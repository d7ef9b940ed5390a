"""A camera profile from ordinary dark photos, with no references."""
