"""Turns bytes into records and records into events: one module per wire or transcript format."""
