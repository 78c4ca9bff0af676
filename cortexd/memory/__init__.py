"""Says what signals mean: pure rules that turn events into threads, decisions, waits and mood."""
