"""Dask workers: threads here, a worker for each GPU, or an outside scheduler's."""

import logging
import os
import sys
import threading
import types
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

from .. import __version__
from ..console import progress
from ..errors import InputError, RunError
from ..job.settings import Computing
from ..lazy import load
from ..parsing.paths import is_address
from .backend import THREADS_PER_GPU, Backend, choose

WAIT_FOR_WORKERS_S = 600
FEW_FRAMES = 16  # up to this many are done at once, without starting workers or a GPU
R = TypeVar("R")
log = logging.getLogger(__name__)


class Workers:
    """Threads of this process, which every camera shares. The heavy work releases the GIL."""

    def __init__(self, backend: Backend, threads: int) -> None:
        self.backend, self.threads = backend, threads
        self.stopping = threading.Event()
        self._pool = ThreadPoolExecutor(threads)

    def map(
        self, function: Callable[..., R], items: Sequence[Any], *shared: Any, label: str = ""
    ) -> list[R]:
        """`function(*shared, item)` for each item, in order. `shared` is sent to workers once."""
        with progress(label, len(items)) as advance:
            return self._map(partial(function, *shared), items, advance)

    def call(self, function: Callable[..., R], *arguments: Any) -> R:
        return self.map(function, arguments[-1:], *arguments[:-1])[0]

    def here(self, function: Callable[..., R], *arguments: Any) -> R:
        """Run in this process, but on the pool, so that cameras do not oversubscribe the cores."""
        return self._pool.submit(self._unless_stopping, function, *arguments).result()

    def _unless_stopping(self, function: Callable[..., R], *arguments: Any) -> R:
        if self.stopping.is_set():
            raise KeyboardInterrupt
        return function(*arguments)

    def _map(
        self, task: Callable[[Any], R], items: Sequence[Any], advance: Callable[[], None]
    ) -> list[R]:
        if len(items) == 1:
            return [self.here(task, items[0])]

        def run(index: int) -> R:
            result = self._unless_stopping(task, items[index])
            advance()
            return result

        graph: Any = {("task", i): (run, i) for i in range(len(items))}
        return list(load("dask.threaded").get(graph, list(graph), pool=self._pool))

    def require_shared(self, folder: Path) -> None:
        """Threads see every folder that this process sees."""

    def close(self) -> None:
        self.stopping.set()
        self._pool.shutdown(cancel_futures=True)


class ThisThread(Workers):
    """No other thread, so that the engine's buffers last from one call to the next."""

    def here(self, function: Callable[..., R], *arguments: Any) -> R:
        return function(*arguments)

    def _map(
        self, task: Callable[[Any], R], items: Sequence[Any], advance: Callable[[], None]
    ) -> list[R]:
        return [task(item) for item in items]


class ClusterWorkers(Workers):
    """The workers of a distributed scheduler."""

    def __init__(self, client: Any, device: str) -> None:
        if not client.nthreads():
            log.info("Waiting for a worker to join the scheduler.")
            try:
                client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_S)
            except TimeoutError:
                raise RunError(f"No worker joined in {WAIT_FOR_WORKERS_S} s. Start some.") from None
        try:
            versions, backends = zip(*client.run(_worker_setup, device).values(), strict=True)
        except ImportError as error:
            raise RunError(f"The workers need gpupm {__version__} installed: {error}") from None
        if set(versions) != {__version__}:
            raise RunError(f"The workers must all run gpupm {__version__}, not {set(versions)}.")
        common = Backend(*(all(getattr(b, name) for b in backends) for name in vars(Backend())))
        super().__init__(common, cpu_limit())
        self.client, self.threads = client, sum(client.nthreads().values())

    def _map(
        self, task: Callable[[Any], R], items: Sequence[Any], advance: Callable[[], None]
    ) -> list[R]:
        from distributed import KilledWorker, as_completed

        # A task, not scattered data: the scheduler can make it again if its worker dies.
        held = self.client.submit(_Sealed.open, _Sealed(task), pure=False)
        places, results, todo = {}, {}, enumerate(items)
        running = as_completed(loop=self.client.loop)

        def submit(count: int) -> None:
            for index, item in islice(todo, count):
                future = self.client.submit(_apply, held, _Sealed(item), pure=False)
                places[future.key] = index
                running.add(future)

        submit(4 * sum(self.client.nthreads().values()) + 4)  # a window keeps the graph small
        for future in running:
            try:
                results[places[future.key]] = self._unless_stopping(future.result)
            except KilledWorker:
                raise RunError(
                    "One task killed several workers in turn. Give them more memory."
                ) from None
            advance()
            submit(1)
        return [results[index] for index in range(len(items))]

    def require_shared(self, folder: Path) -> None:
        probe = folder / f".probe-{uuid.uuid4().hex}"
        probe.touch()
        try:
            if not all(self.client.run(os.path.exists, str(probe)).values()):
                raise InputError(
                    f"output: the workers cannot see {folder}. Use a shared file system."
                )
        finally:
            probe.unlink()


class _Sealed:
    """Keeps Dask from searching a list of frames for keys and tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _apply(task: Callable[[Any], R], item: _Sealed) -> R:
    _one_blas_thread()
    return task(item.open())


@cache
def _one_blas_thread() -> None:
    threadpool_limits(1)


def _worker_setup(device: str) -> tuple[str, Backend]:
    import gpupm

    return gpupm.__version__, choose(device)


def cpu_limit() -> int:
    """The cores that this process may use: its affinity, its container's quota, SLURM's grant."""
    from dask.system import cpu_count

    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    return min(cpu_count(), int(granted)) if granted.isdigit() else cpu_count()


@contextmanager
def start(settings: Computing, processes: bool = True) -> Iterator[Workers]:
    """`processes=False` stays in this process, for work too short to repay starting any."""
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        workers: Workers
        if settings.scheduler:
            workers = ClusterWorkers(
                stack.enter_context(_connect(settings.scheduler)), settings.device
            )
        elif not (backend := choose(settings.device)).gpu:
            workers = Workers(backend, min(settings.workers or cpu_limit(), cpu_limit()))
        elif processes and find_spec("dask_cuda"):
            cluster = stack.enter_context(cuda_cluster(settings.workers))
            workers = ClusterWorkers(stack.enter_context(cluster.get_client()), "gpu")
        else:
            workers = Workers(backend, THREADS_PER_GPU)
        stack.callback(workers.close)
        stages = "; ".join(
            f"{stage}: {library}" for stage, library in workers.backend.stages().items()
        )
        log.info(
            "Running on the %s, %d threads. %s.",
            workers.backend.engine.upper(),
            workers.threads,
            stages,
        )
        yield workers


@contextmanager
def start_for(frames: int, settings: Computing) -> Iterator[Workers]:
    """As few workers as repay their start, for one pass over so many frames."""
    if frames > FEW_FRAMES or settings.scheduler:
        with start(settings, processes=False) as workers:
            yield workers
    else:
        with _thread_pools().limit(limits=1):
            yield ThisThread(choose("gpu" if settings.device == "gpu" else "cpu"), 1)


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes longer than a frame does."""
    return ThreadpoolController()


def _connect(scheduler: str) -> Any:
    from distributed import Client

    if not is_address(scheduler) and not os.path.isfile(scheduler):
        raise InputError(f"scheduler: {scheduler} is no address, and no such file exists.")
    try:
        place: Any = {"address" if is_address(scheduler) else "scheduler_file": scheduler}
        return Client(**place, set_as_default=False, timeout=20)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler: cannot reach {scheduler}: {error}. Is it running?") from None


# Without these, a local cluster's scheduler serves HTTP on every interface.
LOOPBACK: dict[str, Any] = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


def cuda_cluster(gpus: int | None) -> Any:
    import cupy
    from dask_cuda import LocalCUDACluster

    # A spawned worker first imports __main__, which would run a script with no guard again.
    main, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
    try:
        count = gpus and min(gpus, cupy.cuda.runtime.getDeviceCount())
        return LocalCUDACluster(n_workers=count, threads_per_worker=THREADS_PER_GPU, **LOOPBACK)
    finally:
        sys.modules["__main__"] = main
