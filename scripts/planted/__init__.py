"""Plants faults in a copy of libexactq, and has the harnesses find them."""
