"""`exactq explain` for GGUF files."""
