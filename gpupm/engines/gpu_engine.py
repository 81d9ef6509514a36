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
from .decode import decode, inspect
from .sums import CLASS_WIDTH, Regions, Sums

MAX_BATCH = 128
log = logging.getLogger(__name__)
_local = threading.local()


def measure(
    frames: Iterable[Frame], count: int, regions: Regions, totals: np.ndarray | None = None
) -> Sums:
    """As cpu_engine.measure."""
    return this_threads_engine().measure(frames, count, regions, totals)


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
        self.launcher = lru_cache(8)(lambda regions: gpu_kernel.Launcher(cp, kernel, regions))
        self.warned = False

    def batch_size(self, regions: Regions) -> int:
        """Half of this thread's share of free memory; the decoder needs scratch of its own."""
        free, _ = self.cp.cuda.runtime.memGetInfo()
        each = 2 * 3 * regions.size[0] * regions.size[1] + 3 * 8 * regions.classes * CLASS_WIDTH
        return max(1, min(MAX_BATCH, free // (2 * THREADS_PER_GPU * each)))

    def measure(
        self,
        frames: Iterable[Frame],
        count: int,
        regions: Regions,
        totals: np.ndarray | None = None,
    ) -> Sums:
        sums, source, size = Sums.zeros(count, regions), iter(frames), self.batch_size(regions)
        waiting: list[Frame] = []
        done = 0
        with self.stream, ThreadPoolExecutor(1) as reader:
            ahead = reader.submit(list, islice(source, size))  # read while the GPU works
            while done < count:
                if not waiting:
                    waiting, ahead = ahead.result(), reader.submit(list, islice(source, size))
                batch = waiting[:size]
                try:
                    self._add(batch, regions, totals, sums[done : done + len(batch)])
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
        self, batch: list[Frame], regions: Regions, totals: np.ndarray | None, out: Sums
    ) -> None:
        images = self.decode(batch, regions.size)
        if readable := [i for i, image in enumerate(images) if image is not None]:
            out[readable] = self.launcher(regions)([images[i] for i in readable], totals)

    def decode(self, batch: list[Frame], size: tuple[int, int]) -> list[Any]:
        """RGB device arrays, or None for the unreadable.

        Upright JPEGs of the scene's size are nvImageCodec's. The CPU decoder takes the rest, and
        whatever nvImageCodec gives back undone, so that its None never loses a good frame.
        """
        native = [
            i for i, f in enumerate(batch) if isinstance(f, bytes) and inspect(f) == (size, True)
        ]
        decoded = {}
        if native:
            streams = [batch[i] for i in native]
            results = self.decoder.decode(streams, params=self.params, cuda_stream=self.stream.ptr)
            decoded = dict(zip(native, results, strict=True))
        images = []
        for i, frame in enumerate(batch):
            image = decoded.get(i)
            if image is None or tuple(image.shape) != (size[1], size[0], 3):
                image = decode(frame, size)
                if image is not None and i in decoded and not self.warned:
                    log.warning("nvImageCodec left a good JPEG undecoded; such frames use the CPU.")
                    self.warned = True
                image = None if image is None else np.ascontiguousarray(image)
            images.append(
                None if image is None else self.cp.asarray(image)
            )  # no copy, if decoded there
        return images


def _out_of_memory(error: Exception) -> bool:
    """CuPy's pool raises a MemoryError; nvImageCodec a RuntimeError with CUDA's status, 2."""
    words = ("out of memory", "allocat", "'#2'")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)
