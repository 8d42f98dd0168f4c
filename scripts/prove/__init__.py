"""`make prove`, and the table of which dialects agree."""
