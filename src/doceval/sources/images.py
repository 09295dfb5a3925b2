"""Open images, and draw pages as images. Call this through `isolated`."""

import io

from PIL import Image, ImageOps, UnidentifiedImageError

from doceval.core.errors import MAX_PIXELS, InputError

# The limit is ours.
Image.MAX_IMAGE_PIXELS = None


def count_pages(data: bytes) -> int:
    """Only a TIFF's frames are pages. Those of other formats are previews or animation."""
    image = _open(data, 1)
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def draw(data: bytes, is_pdf: bool, number: int, width: int) -> Image.Image:
    """A page as it is displayed. An image is never enlarged."""
    if is_pdf:
        from doceval.sources import pdfs

        return pdfs.draw(data, number, width)
    image = ImageOps.exif_transpose(_open(data, number))
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda level: level / 256)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.thumbnail((width, 8 * width))
    return image


def page_image(data: bytes, is_pdf: bool, number: int, width: int) -> bytes:
    file = io.BytesIO()
    draw(data, is_pdf, number, width).save(file, "JPEG", quality=85)
    return file.getvalue()


def _open(data: bytes, number: int) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(data))
    except UnidentifiedImageError:
        raise InputError("the image is damaged, or is not an image") from None
    image.seek(number - 1)
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"the image is larger than the limit of {MAX_PIXELS:,} pixels")
    return image
