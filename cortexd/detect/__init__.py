"""Loads the pattern packs and finds signals with them."""
