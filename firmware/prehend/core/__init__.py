"""The pure step: a frame in, a command out, the same bits on every machine."""
