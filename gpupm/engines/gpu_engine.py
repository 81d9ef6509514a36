"""The GPU engine: batches of JPEGs are decoded into device memory, and summed there."""

import logging
import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from ..compute.backend import THREADS_PER_GPU
from ..errors import RunError
from ..frames.contents import Frame
from . import gpu_kernel
from .decode import decode, inspect, working_size
from .lookout import Lookout
from .sums import CLASS_WIDTH, SIGHTING, Regions, Sums

MAX_BATCH = 128
log = logging.getLogger(__name__)
_local = threading.local()


def measure(
    frames: Iterable[Frame], count: int, target: Regions | Lookout, totals: np.ndarray | None = None
) -> Sums:
    """As cpu_engine.measure."""
    return this_threads_engine().measure(frames, count, target, totals)


def this_threads_engine() -> "Engine":
    if not hasattr(_local, "engine"):
        import cupy
        from nvidia import nvimgcodec

        _local.engine = Engine(cupy, new_decoder(nvimgcodec), nvimgcodec)
    return _local.engine


def new_decoder(codec: Any, **placement: Any) -> Any:
    # Without fancy upsampling, pixels differ from libjpeg-turbo's by up to 36 levels.
    threads = min(4, max(1, (os.cpu_count() or 1) // THREADS_PER_GPU))
    return codec.Decoder(max_num_cpu_threads=threads, options=":fancy_upsampling=1", **placement)


class Engine:
    """For one thread. `cp` is CuPy, `codec` is nvImageCodec, and `decoder` is new_decoder's."""

    def __init__(self, cp: Any, decoder: Any, codec: Any) -> None:
        self.cp, self.decoder = cp, decoder
        self.params = codec.DecodeParams(
            apply_exif_orientation=False, sample_format=codec.SampleFormat.I_RGB
        )
        self.stream = cp.cuda.Stream(non_blocking=True)
        kernel = cp.RawKernel(gpu_kernel.source(), "frame_sums", options=("--std=c++17",))
        self.launcher = lru_cache(64)(lambda regions: gpu_kernel.Launcher(cp, kernel, regions))
        self.warned = False

    def batch_size(self, lookout: Lookout) -> int:
        """Half of this thread's share of free memory; the decoder needs scratch of its own. A frame
        may be twice as wide as the working size, and is held again at that size, and as spectra."""
        free, _ = self.cp.cuda.runtime.memGetInfo()
        classes = max(regions.classes for regions in lookout.regions)
        each = 8 * 3 * lookout.size[0] * lookout.size[1] + 3 * 8 * classes * CLASS_WIDTH
        return max(1, min(MAX_BATCH, free // (2 * THREADS_PER_GPU * each)))

    def measure(
        self,
        frames: Iterable[Frame],
        count: int,
        target: Regions | Lookout,
        totals: np.ndarray | None = None,
    ) -> Sums:
        lookout = Lookout.of(target)
        sums, source, size = lookout.zeros(count), iter(frames), self.batch_size(lookout)
        waiting: list[Frame] = []
        done = 0
        with self.stream, ThreadPoolExecutor(1) as reader:
            ahead = reader.submit(list, islice(source, size))  # read while the GPU works
            while done < count:
                if not waiting:
                    waiting, ahead = ahead.result(), reader.submit(list, islice(source, size))
                batch = waiting[:size]
                try:
                    self._add(batch, lookout, totals, sums[done : done + len(batch)])
                except (MemoryError, RuntimeError) as error:
                    if not _out_of_memory(error):
                        raise
                    size = len(batch) // 2
                else:
                    done, waiting = done + len(batch), waiting[len(batch) :]
                    continue
                # Outside the handler, whose traceback kept the failed batch's memory alive.
                self.cp.get_default_memory_pool().free_all_blocks()
                if not size:
                    raise RunError(
                        "The GPU has no memory for one frame. Free it, or use --device cpu."
                    )
        return sums

    def _add(
        self, batch: list[Frame], lookout: Lookout, totals: np.ndarray | None, out: Sums
    ) -> None:
        images = self.decode(batch, lookout.size)
        readable = np.flatnonzero([image is not None for image in images])
        sightings = np.zeros(len(readable), SIGHTING)
        if lookout.aligns and len(readable):
            sightings = lookout.sight(self.cp.stack([images[i] for i in readable]), self.cp)
        for view in set(sightings["view"].tolist()):
            own, launch = sightings["view"] == view, self.launcher(lookout.regions[view])
            out[readable[own]] = launch([images[i] for i in readable[own]], sightings[own], totals)

    def decode(self, batch: list[Frame], size: tuple[int, int]) -> list[Any]:
        """RGB device arrays, or None for the unreadable.

        Upright JPEGs that halve to the working size are nvImageCodec's. The CPU decoder takes the
        rest, and whatever nvImageCodec gives back undone, so that its None loses no good frame.
        """
        headers = {i: inspect(frame) for i, frame in enumerate(batch) if isinstance(frame, bytes)}
        native = {
            i: header.size
            for i, header in headers.items()
            if header and header.plain_jpeg and working_size(header.size, size[0]) == size
        }
        decoded = {}
        if native:
            streams = [batch[i] for i in native]
            results = self.decoder.decode(streams, params=self.params, cuda_stream=self.stream.ptr)
            decoded = dict(zip(native, results, strict=True))
        images = []
        for i, frame in enumerate(batch):
            image = decoded.get(i)
            if image is not None and tuple(image.shape) == (*native[i][::-1], 3):
                images.append(self._shrunk(self.cp.asarray(image), size))  # asarray copies nothing
                continue
            image = decode(frame, size)
            if image is not None and i in decoded and not self.warned:
                log.warning("nvImageCodec left a good JPEG undecoded; such frames use the CPU.")
                self.warned = True
            images.append(None if image is None else self.cp.asarray(np.ascontiguousarray(image)))
        return images

    def _shrunk(self, image: Any, size: tuple[int, int]) -> Any:
        """The mean of each square, which is what libjpeg's scaled decoding comes to."""
        (width, height), cp = size, self.cp
        step = 2 ** round(np.log2(image.shape[1] / width))
        if step == 1:
            return image
        if image.shape[:2] != (height * step, width * step):
            short = [
                (0, height * step - image.shape[0]),
                (0, width * step - image.shape[1]),
                (0, 0),
            ]
            image = cp.pad(image, short, "edge")
        total = image.reshape(height, step, width, step, 3).sum(axis=(1, 3), dtype=np.uint32)
        return cp.asarray(((total + step * step // 2) // (step * step)).astype(np.uint8))


def _out_of_memory(error: Exception) -> bool:
    """CuPy's pool raises a MemoryError; nvImageCodec a RuntimeError with CUDA's status, 2."""
    words = ("out of memory", "allocat", "'#2'")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)
