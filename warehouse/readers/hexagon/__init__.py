"""Reads a Hexagon profile log a chunk at a time.

A record is a shape, which repeats with every token, followed by numbers. `records` cuts the two apart, `shapes`
parses each distinct shape once, `batches` groups records and unwraps their counters, and `spans` pairs trace events.
"""
