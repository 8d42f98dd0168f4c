"""Proofs of scalar C functions for every parameter. docs/internals.md gives the argument."""
