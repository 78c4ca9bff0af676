"""Which agent an event belongs to, where that agent lives, and the set of agents in use."""
