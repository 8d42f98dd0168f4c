"""`make fuzz` and `make fuzz-minimize`."""
