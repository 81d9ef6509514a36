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


class Stream(nullcontext):
    ptr = 0

    def __init__(self, non_blocking):
        super().__init__()


class Cupy:
    """`room` is how many frames' outputs fit in its memory."""

    def __init__(self, program, threads=32, room=10**6, free=2**33):
        self.program, self.threads, self.room, self.batches = program, threads, room, []
        self.cuda = SimpleNamespace(
            Stream=Stream, runtime=SimpleNamespace(memGetInfo=lambda: (free, free))
        )

    def __getattr__(self, name):
        return getattr(np, name)

    asnumpy = staticmethod(np.array)

    def asarray(self, source):
        return np.asarray(source).view(DeviceArray)

    def zeros(self, shape, dtype):
        if np.size(shape) == 2 and shape[0] > self.room:
            raise MemoryError("Out of memory allocating")
        return np.zeros(shape, dtype)

    def get_default_memory_pool(self):
        return SimpleNamespace(free_all_blocks=lambda: None)

    def RawKernel(self, code, name, options):
        return self.launch

    def launch(self, grid, block, arguments):
        buffers, scalars = arguments[:8], arguments[8:]
        assert all(b.flags.c_contiguous for b in buffers)
        assert all(type(scalar) is np.int32 for scalar in scalars)
        self.batches.append(grid[1])
        _, _, right, bottom = buffers[2][0].tolist()
        frames = [
            ctypes.string_at(at, pitch * (bottom - 1) + 3 * right)
            for at, pitch, _, _ in buffers[0].tolist()
        ]
        message = np.array([*grid, self.threads or block[0], *scalars], np.int64).tobytes()
        for data in [*(b.tobytes() for b in buffers), *frames]:
            message += np.int64(len(data)).tobytes() + data
        done = subprocess.run(self.program, input=message, capture_output=True)
        assert (done.returncode, done.stderr.decode()) == (0, ""), done.stderr.decode()
        offset = 0
        for out in buffers[5:]:
            out.flat = np.frombuffer(done.stdout, out.dtype, out.size, offset)
            offset += out.nbytes


def engine(program, **options):
    """The real engine, with nvImageCodec's real CPU backend."""
    codec = pytest.importorskip("nvidia.nvimgcodec")
    backends = [codec.Backend(codec.BackendKind.CPU_ONLY)]
    decoder = gpu_engine.new_decoder(codec, device_id=CPU_ONLY, backends=backends)
    return gpu_engine.Engine(Cupy(program, **options), decoder, codec)
