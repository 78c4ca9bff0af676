"""One SQLite database per agent: the journal, what is derived from it, and the cursors."""
