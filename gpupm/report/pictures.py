"""Frames and maps as pictures: scene.png, and those on the pages."""

import base64
import io

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from ..engines.decode import decode
from ..engines.sums import DCP_BIT, SOBEL_BIT
from ..inputs import archives
from ..scene.scene import Scene

SKY, SOBEL, DCP, ROI, CROP = (
    (40, 170, 255),
    (255, 214, 0),
    (225, 70, 225),
    (255, 50, 40),
    (255, 255, 255),
)


def data_url(image: Image.Image, width: int = 640) -> str:
    image, stream = image.convert("RGB"), io.BytesIO()
    image.thumbnail((width, width))
    image.save(stream, "JPEG", quality=82)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()


def read_frames(rows: pd.DataFrame, scene: Scene) -> dict[int, np.ndarray]:
    """Cropped pixels, by the rows' index."""
    rows = archives.in_reading_order(rows[~rows.index.duplicated()])
    frames = (decode(data, scene.regions.size) for data in archives.read(archives.entries_of(rows)))
    return {
        i: f[scene.regions.crop.slices]
        for i, f in zip(rows.index, frames, strict=True)
        if f is not None
    }


def tinted(
    scene: Scene, typical: np.ndarray, layers: list[tuple[np.ndarray, tuple[int, int, int], float]]
) -> Image.Image:
    """The typical frame, 960 wide and dimmed outside the crop, under masks of the cropped frame."""
    (width, height), crop = scene.regions.size, scene.regions.crop
    image = Image.fromarray(typical).resize((960, max(1, round(960 * height / width))))
    for mask, colour, opacity in [(None, (0, 0, 0), 0.55), *layers]:
        whole = np.full((height, width), mask is None, np.uint8)
        whole[crop.slices] = 0 if mask is None else mask
        alpha = Image.fromarray(whole * np.uint8(255 * opacity)).resize(
            image.size, Image.Resampling.BOX
        )
        image.paste(colour, mask=alpha)
    return image


def scene_picture(scene: Scene, typical: np.ndarray, simulated: bool) -> Image.Image:
    regions = scene.regions
    layers, legend = [(regions.sky, SKY, 0.35)], {"crop": CROP, "sky": SKY, "ROI": ROI}
    for bits in regions.sets[:1]:
        layers += [(bits & DCP_BIT > 0, DCP, 0.35), (bits & SOBEL_BIT > 0, SOBEL, 0.45)]
        legend |= {"Sobel-sensitive pixels": SOBEL, "dark-channel-sensitive pixels": DCP}
    view = tinted(scene, typical, layers)
    page = Image.new("RGB", (view.width, view.height + 32), (25, 25, 25))
    page.paste(view)
    draw, scale = ImageDraw.Draw(page), view.width / regions.size[0]
    draw.rectangle((scale * np.array(regions.crop) - (0, 0, 1, 1)).tolist(), outline=CROP)
    for name, roi in zip(scene.roi_names, regions.rois, strict=True):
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
        draw.rectangle((x, view.height + 9, x + 14, view.height + 23), fill=colour)
        draw.text((x + 20, view.height + 7), label, "white", font_size=15)
        x += 44 + draw.textlength(label, font_size=15)
    if simulated:
        draw.text(
            (view.width - 10, view.height + 7), "SIMULATED", "white", anchor="ra", font_size=15
        )
    return page
