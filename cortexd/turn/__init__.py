"""What is asked of memory during a turn: search, the graph and recall."""
