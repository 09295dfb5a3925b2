"""Files to cases, schemas, prompts and saved answers."""
