"""Backends that a worker on another host measures."""
