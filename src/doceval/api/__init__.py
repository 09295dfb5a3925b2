"""The Python API, which the commands and MCP call."""
