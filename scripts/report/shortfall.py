"""What makes the report fail."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shortfall:
    text: str
    page: str  # where to read more
