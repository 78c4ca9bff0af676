"""Where records come from: files, read once or watched, and NATS."""
