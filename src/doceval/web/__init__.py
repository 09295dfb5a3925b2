"""The server behind `doceval view`."""
