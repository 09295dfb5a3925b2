"""Files or Python objects to cases."""
