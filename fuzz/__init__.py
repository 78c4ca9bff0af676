"""Coverage-guided fuzzing of all that reads outside input. `make fuzz` runs it."""
