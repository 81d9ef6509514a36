"""Frames and maps as pictures: scene.png, and those on the pages."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ..engines.sums import DCP_BIT, SOBEL_BIT
from ..views.view import View

SKY, SOBEL, DCP = (40, 170, 255), (255, 214, 0), (225, 70, 225)
ROI, CROP = (255, 50, 40), (255, 255, 255)
_BACKGROUND = (25, 25, 25)


def data_url(picture: Image.Image | np.ndarray, width: int = 640) -> str:
    image = (
        picture if isinstance(picture, Image.Image) else Image.fromarray(picture.astype(np.uint8))
    )
    image, stream = image.convert("RGB"), io.BytesIO()
    image.thumbnail((width, width))
    image.save(stream, "JPEG", quality=82)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()


def tinted(view: View, layers: list[tuple[np.ndarray, tuple[int, int, int], float]]) -> Image.Image:
    """The typical frame, 960 wide and dimmed outside the crop, under masks of the cropped frame."""
    (width, height), crop = view.regions.size, view.regions.crop
    image = Image.fromarray(np.asarray(view.typical)).resize(
        (960, max(1, round(960 * height / width)))
    )
    for mask, colour, opacity in [(None, (0, 0, 0), 0.55), *layers]:
        whole = np.full((height, width), mask is None, np.uint8)
        whole[crop.slices] = 0 if mask is None else mask
        alpha = Image.fromarray(whole * np.uint8(255 * opacity)).resize(
            image.size, Image.Resampling.BOX
        )
        image.paste(colour, mask=alpha)
    return image


def scene_picture(views: Sequence[View], simulated: bool) -> Image.Image:
    """Each view, in rows of up to three."""
    pictures = [view_picture(view, simulated, len(views) > 1) for view in views]
    (width, height), across = pictures[0].size, min(len(views), 2 if len(views) <= 4 else 3)
    page = Image.new("RGB", (across * width, -(-len(views) // across) * height), _BACKGROUND)
    for index, picture in enumerate(pictures):
        page.paste(picture, (index % across * width, index // across * height))
    return page


def view_picture(view: View, simulated: bool, numbered: bool) -> Image.Image:
    regions = view.regions
    layers, legend = [(regions.sky, SKY, 0.35)], {"crop": CROP, "sky": SKY, "ROI": ROI}
    for bits in regions.sets[:1]:
        layers += [(bits & DCP_BIT > 0, DCP, 0.35), (bits & SOBEL_BIT > 0, SOBEL, 0.45)]
        legend |= {"Sobel-sensitive pixels": SOBEL, "dark-channel-sensitive pixels": DCP}
    image = tinted(view, layers)
    page = Image.new("RGB", (image.width, image.height + 32), _BACKGROUND)
    page.paste(image)
    draw, scale = ImageDraw.Draw(page), image.width / regions.size[0]
    draw.rectangle((scale * np.array(regions.crop) - (0, 0, 1, 1)).tolist(), outline=CROP)
    for name, roi in zip(view.roi_names, regions.rois, strict=True):
        box = (scale * np.add(roi, regions.crop[:2] * 2)).tolist()
        draw.rectangle(box, outline=ROI, width=2)
        draw.text(
            (box[0], box[3] + 2),
            name[:40],
            "white",
            font_size=15,
            stroke_width=2,
            stroke_fill="black",
        )
    x = 10.0
    for label, colour in legend.items():
        draw.rectangle((x, image.height + 9, x + 14, image.height + 23), fill=colour)
        draw.text((x + 20, image.height + 7), label, "white", font_size=15)
        x += 44 + draw.textlength(label, font_size=15)
    title = "   ".join([f"view {view.number}"] * numbered + ["SIMULATED"] * simulated)
    draw.text((image.width - 10, image.height + 7), title, "white", anchor="ra", font_size=15)
    return page
