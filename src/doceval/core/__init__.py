"""The few types that pass between stages, and the plumbing that they share."""
