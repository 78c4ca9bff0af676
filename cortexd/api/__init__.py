"""The faces for programs: HTTP and MCP."""
