"""Proofs of the library's fixed-point source, for every multiplier and shift."""
