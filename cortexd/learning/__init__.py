"""The recall policy's learning: harvest, training, replay and promotion. None of it runs at prompt time."""
