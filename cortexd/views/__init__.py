"""Pure renderers of memory, and the one writer of workspace files."""
