"""The real CUDA source run on a CPU, behind as much of CuPy as the engine uses."""

import ctypes
import platform
import shutil
import subprocess
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gpupm.compute.gpu_decoders import new_decoder
from gpupm.engines import gpu_engine, gpu_kernel

HERE = Path(__file__).parent / "engines"
CPU_ONLY = -99999  # NVIMGCODEC_DEVICE_CPU_ONLY


def build(folder, *flags, source=None):
    if platform.system() != "Linux" or not shutil.which("g++"):
        pytest.skip("the emulator needs Linux and g++")
    (folder / "kernel.cu").write_text(source or gpu_kernel.source())
    line = [
        "g++",
        "-std=c++20",
        "-O1",
        "-g",
        "-pthread",
        *flags,
        f"-I{folder}",
        HERE / "launch.cpp",
    ]
    subprocess.run([*line, "-o", folder / "launch"], check=True)
    # Older sanitizers cannot start under the address randomisation of newer kernels.
    return ["setarch", "-R"] * bool(flags) + [folder / "launch"]


class DeviceArray(np.ndarray):
    @property
    def data(self):
        return SimpleNamespace(ptr=self.ctypes.data)

    @property
    def __cuda_array_interface__(self):
        return self.__array_interface__


class DeviceDecoder:
    """nvImageCodec's real CPU backend, whose images pass for a device's."""

    def __init__(self):
        self.real = new_decoder(["CPU_ONLY"], device_id=CPU_ONLY)

    def decode(self, streams, images, **options):
        found = self.real.decode(streams, images=images and [i.real for i in images], **options)
        return [image and self.on_device(image) for image in found]

    def on_device(self, image):
        layout = {"shape": image.shape, "__cuda_array_interface__": image.__array_interface__}
        return SimpleNamespace(real=image, **layout)


class Stream(nullcontext):
    ptr = 0

    def __init__(self, non_blocking):
        super().__init__()

    def synchronize(self):
        pass


class Cupy:
    """`room` is how many frames' outputs fit in its memory."""

    def __init__(self, program, threads=32, room=10**6, free=2**33):
        self.program, self.threads, self.room, self.batches = program, threads, room, []
        self.free, runtime = free, SimpleNamespace(memGetInfo=lambda: (self.free, free))
        self.cuda = SimpleNamespace(Stream=Stream, runtime=runtime, using_allocator=nullcontext)

    def __getattr__(self, name):
        return getattr(np, name)

    asnumpy = staticmethod(np.array)

    def asarray(self, source):
        return np.asarray(source).view(DeviceArray)

    def zeros(self, shape, dtype):
        if np.size(shape) == 2 and shape[0] > self.room:
            raise MemoryError("Out of memory allocating")
        return np.zeros(shape, dtype)

    def empty(self, shape, dtype):
        return self.asarray(np.empty(shape, dtype))

    def get_default_memory_pool(self):
        return SimpleNamespace(free_all_blocks=lambda: None, free_bytes=lambda: 0, malloc="pool")

    def RawKernel(self, code, name, options):
        return getattr(self, name)

    def frame_sums(self, grid, block, arguments):
        self.batches.append(grid[1])
        _, _, right, bottom = arguments[2][0].tolist()
        frames = [(at, pitch, right, bottom) for at, pitch, _, _ in arguments[0].tolist()]
        numbers = [1, *grid, self.threads or block[0]]
        self.launch(numbers, arguments[:8], arguments[8:], frames, arguments[5:8])

    def stack_frames(self, grid, block, arguments):
        frames = [row[:4] for row in arguments[0].tolist()]
        self.launch([0, *grid, 2], arguments[:2], arguments[2:], frames, arguments[1:2])

    def launch(self, numbers, buffers, scalars, frames, outputs):
        assert all(b.flags.c_contiguous for b in buffers)
        assert all(type(scalar) is np.int32 for scalar in scalars)
        message = np.array([*numbers, *scalars], np.int64).tobytes()
        pixels = [ctypes.string_at(at, pitch * (h - 1) + 3 * w) for at, pitch, w, h in frames]
        for data in [*(b.tobytes() for b in buffers), *pixels]:
            message += np.int64(len(data)).tobytes() + data
        done = subprocess.run(self.program, input=message, capture_output=True)
        assert (done.returncode, done.stderr.decode()) == (0, ""), done.stderr.decode()
        offset = 0
        for out in outputs:
            out.flat = np.frombuffer(done.stdout, out.dtype, out.size, offset)
            offset += out.nbytes


def engine(program, **options):
    """The real engine, with nvImageCodec's real CPU backend."""
    pytest.importorskip("nvidia.nvimgcodec")
    return gpu_engine.Engine(Cupy(program, **options), DeviceDecoder())
