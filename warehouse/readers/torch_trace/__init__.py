"""Reads a torch.profiler trace: `events` streams and mends its JSON, `nesting` finds self times, `ops` makes rows."""
