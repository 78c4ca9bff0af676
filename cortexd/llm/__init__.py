"""Asks a language model what the patterns missed, in the background. Nothing else ever waits for it."""
