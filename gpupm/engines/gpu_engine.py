"""The GPU engine: batches of JPEGs are decoded into device memory, and summed there."""

import logging
import math
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from ..compute.backend import THREADS_PER_GPU
from ..compute.gpu_decoders import ON_THE_GPU, codec, decodes, new_decoder
from ..compute.workers import cpu_limit
from ..errors import RunError
from ..frames.contents import Frame
from . import gpu_kernel
from .decode import decode, inspect, working_size
from .lookout import Lookout
from .sums import CLASS_WIDTH, SIGHTING, Regions, Sums

MAX_BATCH = 128
_NO_ROOM = 2**28  # free bytes: the largest frame needs nearly so many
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

        threads = min(4, max(1, cpu_limit() // THREADS_PER_GPU))
        works = decodes(ON_THE_GPU)
        _local.engine = Engine(cupy, new_decoder(ON_THE_GPU, threads) if works else None)
    return _local.engine


class Engine:
    """For one thread. `cp` is CuPy, and `decoder` is new_decoder's, if any works."""

    def __init__(self, cp: Any, decoder: Any) -> None:
        self.cp, self.decoder = cp, decoder
        self.params = codec().DecodeParams(
            apply_exif_orientation=False, sample_format=codec().SampleFormat.I_RGB
        )
        self.stream = cp.cuda.Stream(non_blocking=True)
        kernel, self.stack_frames = (
            cp.RawKernel(gpu_kernel.source(), name, options=("--std=c++17",))
            for name in ("frame_sums", "stack_frames")
        )
        self.launcher = lru_cache(64)(lambda regions: gpu_kernel.Launcher(cp, kernel, regions))
        self.warned = False
        self.images: list[Any] = []  # the decoder's, which it fills again for each batch

    def batch_size(self, lookout: Lookout) -> int:
        """Half of this thread's share of free memory; the decoder needs scratch of its own. A frame
        may be twice as wide as the working size, and is held again at that size, and as spectra."""
        free = self.cp.cuda.runtime.memGetInfo()[0] + self.cp.get_default_memory_pool().free_bytes()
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
        # Importing cuML or cuDF takes CuPy's pool away, and each array would then go to the driver.
        pool = self.cp.get_default_memory_pool()
        with (
            self.stream,
            self.cp.cuda.using_allocator(pool.malloc),
            ThreadPoolExecutor(1) as reader,
        ):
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
                self.images = []
                pool.free_all_blocks()
                if not size:
                    raise RunError(
                        "The GPU has no memory for one frame. Free it, or use --device cpu."
                    )
        return sums

    def _add(
        self, batch: list[Frame], lookout: Lookout, totals: np.ndarray | None, out: Sums
    ) -> None:
        stack, readable = self.decode(batch, lookout.size)
        sightings = np.zeros(len(readable), SIGHTING)
        if lookout.aligns and len(readable):
            sightings = lookout.sight(stack, self.cp)
        for view in set(sightings["view"].tolist()):
            own = np.flatnonzero(sightings["view"] == view)
            launch = self.launcher(lookout.regions[view])
            out[readable[own]] = launch(stack, own, sightings[own], totals)

    def decode(self, batch: list[Frame], size: tuple[int, int]) -> tuple[Any, np.ndarray]:
        """A device stack of RGB frames of that size, and their places in the batch.

        The CPU decoder takes whatever nvImageCodec is not given or gives back undone, so that its
        None loses no good frame.
        """
        images, decoded = {}, self._decoded_natively(batch, size)
        for i, frame in enumerate(batch):
            if decoded.get(i) is not None:
                images[i] = decoded[i]
            elif (pixels := decode(frame, size)) is not None:
                if i in decoded:
                    self._explain_undecoded(len(decoded))
                images[i] = self.cp.asarray(np.ascontiguousarray(pixels))
        stack = self.cp.empty((len(images), *size[::-1], 3), np.uint8)
        if images:
            # Addresses are all that is taken of an image: cp.asarray would wait for the stream.
            sources = np.array([_source(image, size) for image in images.values()], np.int64)
            arguments = (self.cp.asarray(sources), stack, *map(np.int32, size))
            self.stack_frames((size[1], len(images)), (gpu_kernel.THREADS,), arguments)
        return stack, np.array(list(images), int)

    def _decoded_natively(self, batch: list[Frame], size: tuple[int, int]) -> dict[int, Any]:
        """By their places, the upright JPEGs that halve to that size: an image, or None."""
        headers = {i: inspect(frame) for i, frame in enumerate(batch) if isinstance(frame, bytes)}
        shapes = {
            i: (*header.size[::-1], 3)
            for i, header in headers.items()
            if header and header.plain_jpeg and working_size(header.size, size[0]) == size
        }
        if not shapes or self.decoder is None:
            return {}
        # It reuses images only if there is one for every file.
        spare = self.images[: len(shapes)] if len(self.images) >= len(shapes) else None
        self.images = self.images if spare else []
        streams, options = [batch[i] for i in shapes], {"params": self.params, "images": spare}
        results = self.decoder.decode(streams, cuda_stream=self.stream.ptr, **options)
        self.images = self.images or [image for image in results if image is not None]
        return {
            i: image if image is not None and tuple(image.shape) == shape else None
            for (i, shape), image in zip(shapes.items(), results, strict=True)
        }

    def _explain_undecoded(self, files: int) -> None:
        """nvImageCodec gives None for a failed allocation, as it does for a bad file."""
        if files > 1 and self.cp.cuda.runtime.memGetInfo()[0] < _NO_ROOM:
            raise MemoryError
        if not self.warned:
            log.warning("nvImageCodec left a good JPEG undecoded; such frames use the CPU.")
            self.warned = True


def _source(image: Any, size: tuple[int, int]) -> tuple[int, ...]:
    """kernel.cu's Source."""
    layout = image.__cuda_array_interface__
    height, width, _ = layout["shape"]
    pitch = layout["strides"][0] if layout.get("strides") else 3 * width
    return layout["data"][0], pitch, width, height, 2 ** round(math.log2(width / size[0]))


def _out_of_memory(error: Exception) -> bool:
    """CuPy's pool raises a MemoryError; nvImageCodec a RuntimeError with CUDA's status, 2."""
    words = ("out of memory", "allocat", "'#2'")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)
