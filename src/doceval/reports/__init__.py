"""Console, Markdown, JSON, CSV and HTML. These render figures and compute none."""
