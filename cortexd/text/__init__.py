"""Language-neutral work on text."""
