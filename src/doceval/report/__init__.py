"""Console, Markdown, JSON, CSV and HTML. These render figures and compute none."""

from doceval.report.markdown import generate_report

__all__ = ["generate_report"]
