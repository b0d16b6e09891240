"""One module a kind of device."""
