"""Lets a person see and govern what is kept: why, corrections, export, forgetting and retention."""
