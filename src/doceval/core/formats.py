"""The kinds of document that a run takes, and the format of its report."""

# A file of another type is a document only if it has a label. Users may add to this.
SUPPORTED_EXTENSIONS = {
    ".pdf", ".png", ".jpg", ".jpeg", ".tiff", ".tif", ".webp", ".txt", ".md", ".json", ".jsonl", ".ndjson",
    ".csv", ".tsv", ".html", ".htm", ".xml", ".eml", ".msg", ".vtt", ".srt",
    ".docx", ".doc", ".xlsx", ".xlsm", ".xls", ".pptx", ".ppt", ".odt", ".ods", ".odp", ".rtf",
    ".gif", ".bmp", ".heic", ".heif", ".avif",
}  # fmt: skip
TEXT_EXTENSIONS = (
    ".txt", ".md", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".html", ".htm", ".xml", ".eml", ".vtt", ".srt",
)  # fmt: skip
IMAGE_EXTENSIONS = (".png", ".jpg", ".jpeg", ".tiff", ".tif", ".webp", ".gif", ".bmp", ".avif")
OFFICE_EXTENSIONS = (".docx", ".doc", ".xlsx", ".xlsm", ".xls", ".pptx", ".ppt", ".odt", ".ods", ".odp", ".rtf")
# What the model APIs take as attachments.
MEDIA_TYPES = {
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
}
# The version of the JSON report. Format 1 has no such key.
REPORT_FORMAT = 2
