"""What a reader of a document sees."""
