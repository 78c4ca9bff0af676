"""Upkeep of the files that owners keep by hand: working memory, daily logs and MEMORY.md."""
