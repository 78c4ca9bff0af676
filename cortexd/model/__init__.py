"""Plain typed data: events, the signals found in them, and the items that memory keeps."""
