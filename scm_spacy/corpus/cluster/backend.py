"""The back end that runs on a Dask cluster.

Tasks hand over their work through the run's scratch folder, and only small results pass through
Dask. So a task that a dead worker had can simply be given to another.

Nothing is assumed of what a worker sees. Each task first looks, and one that its worker cannot do
as this machine would is done here. Only the scoring of a shard that is sent along needs no look.
"""

import logging
import pickle
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, count, islice
from typing import Any, TypeVar
from uuid import uuid4

from scm_spacy.corpus.backends import Backend, Job, ShardResult, run_shard
from scm_spacy.corpus.scratch import Scratch, dumps, loads
from scm_spacy.errors import OutOfReach, ScmError, held_warnings, missing_extra, warn
from scm_spacy.io.posts import Readable
from scm_spacy.versions import installed_versions, versions

T = TypeVar("T")
R = TypeVar("R")

# The most shards that are sent at once, and the most tasks that wait, unless --workers is given.
_MAX_SHARDS_IN_FLIGHT, _MAX_TASKS_IN_FLIGHT = 64, 4096
_NO_SCRATCH = (
    "A Dask worker cannot use the work folder {}, so this machine does all but the scoring, "
    "which is slower. Give a --work-folder that the workers share, or an -o inside one."
)
_OTHER_VERSION = (
    "A Dask worker has {} {}, not {}, so this machine does all but the scoring, which is slower. "
    "Start the workers in this environment."
)


def connect_to_dask(scheduler: str) -> Any:
    """A client of the scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    try:
        return Client(scheduler, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise ScmError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check --scheduler."
        ) from None


class Cluster(Backend):
    """What the workers cannot do is done by the threads of `Backend`."""

    is_remote = True

    def __init__(self, job: Job, scratch: Scratch, workers: int | None, client: Any) -> None:
        super().__init__(job, scratch, None)
        self._client, self._in_flight = client, workers or _MAX_TASKS_IN_FLIGHT
        self._order, self._said, self._is_barred = count(), set[str](), False
        self._lots: list[Any] = []
        self._shared: list[Any] = []
        self.share(*scratch.shared)
        self.shards_at_once = workers or min(max(2 * self.width(), 8), _MAX_SHARDS_IN_FLIGHT)

    def width(self) -> int:
        with self._watched("its workers"):
            return int(sum(self._client.nthreads().values()))

    def share(self, *objects: Any) -> None:
        import cloudpickle

        # It is a task and not scattered data, so that it can be remade if a worker dies.
        lot = _Lot(cloudpickle.dumps(objects, protocol=5), _environment())
        self._lots.append(self._submit(_share, lot))
        self._shared += objects

    def score(self, shard: Readable) -> ShardResult:
        with self._watched(f"a shard of {shard.file}"):
            result: ShardResult = self._submit(_score, self._lots[0], Box(shard)).result()
        return result

    def abandon(self) -> None:
        self._client.close()

    def say(self, why: str) -> None:
        """Say why the run is slower, once for each cure. No result is affected."""
        cure = why.rpartition(". ")[2]
        if cure not in self._said:
            self._said.add(cure)
            logging.getLogger("scm_spacy").warning(why)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
        items = list(items)
        with closing(self.offer(function, items)) as results:
            for number, result in enumerate(results):
                if isinstance(result, OutOfReach):
                    self._is_barred = True
                    results.close()
                    yield from super().map(function, items[number:])
                    return
                yield result

    def call(self, function: Callable[[T], R], item: T) -> R:
        (name,) = self.map(_ByName(function, self.scratch), [self.scratch.save(uuid4().hex, item)])
        result: R = self.scratch.load(name)
        return result

    def offer(
        self, function: Callable[[T], R], items: Iterable[T]
    ) -> Generator[R | OutOfReach, None, None]:
        """Like `map`, but what a worker cannot do is left undone."""
        if self._is_barred:
            yield from (OutOfReach() for _ in items)
            return
        tasks = (dumps(partial(function, item), self._shared) for item in items)
        name = _name_of(function)
        futures = (self._submit(_work, task, *self._lots, name=name) for task in tasks)
        waiting = deque(islice(futures, self._in_flight))
        try:
            while waiting:
                with self._watched("a task"):
                    data = waiting.popleft().result()
                waiting.extend(islice(futures, 1))
                result, error, messages = loads(data, self._shared)
                for message in messages:
                    warn(message)
                if isinstance(error, OutOfReach):
                    self.say(str(error))
                elif error is not None:
                    raise error
                yield error or result
        finally:
            for future in waiting:
                future.release()

    @contextmanager
    def listening(self, hear: Callable[[Any], None]) -> Iterator[Callable[[Any], None]]:
        """Yield a function for tasks to call, whose argument another thread gives to `hear`."""
        topic, is_over, lock = f"scm-{uuid4().hex}", False, threading.Lock()

        def handle(event: tuple[float, Any]) -> None:
            with lock:
                if not is_over:
                    hear(event[1])

        self._client.subscribe_topic(topic, handle)
        try:
            yield partial(_tell, topic)
        finally:
            with lock:
                is_over = True

    def _submit(self, function: Callable[..., Any], *arguments: Any, name: str = "") -> Any:
        """Dask's dashboard groups tasks by their `name`."""
        key = f"{(name or function.__name__).lstrip('_')}-{uuid4().hex}"
        with self._watched("a task"):
            return self._client.submit(function, *arguments, key=key, priority=-next(self._order))

    @contextmanager
    def _watched(self, what: str) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except (KilledWorker, CancelledError, ClosedClientError, OSError) as error:
            raise ScmError(
                f"The Dask cluster lost {what} ({error}). Run the same command again: it goes on "
                "from the finished shards."
            ) from None


@contextmanager
def open_cluster(job: Job, scratch: Scratch, workers: int | None, at: str) -> Iterator[Cluster]:
    with connect_to_dask(at) as client:
        import dask

        # What is large is sent only once, so Dask's warning of a large graph does not apply.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            yield Cluster(job, scratch, workers, client)


class Box:
    """Keeps Dask from walking through a dataclass in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


class _Lot:
    """Objects that all tasks share. They travel as bytes, and a worker loads them once."""

    _loading = threading.Lock()

    def __init__(self, data: bytes, expected: dict[str, str]) -> None:
        self._data, self.expected = data, expected
        self._objects: Sequence[Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Lot, (self._data, self.expected)

    def objects(self) -> Sequence[Any]:
        for name in ("scm_spacy", "unicode", "regex"):
            if versions()[name] != self.expected[name]:
                raise ScmError(
                    f"A Dask worker has {name} {versions()[name]}, not {self.expected[name]}, and "
                    "could score differently. Start the workers in this environment."
                )
        with self._loading:
            if self._objects is None:
                self._objects = pickle.loads(self._data)
        return self._objects


@cache
def _environment() -> dict[str, str]:
    """The versions that the bytes of a table or a figure may depend on."""
    return {x: y for x, y in versions().items() if x != "python"} | installed_versions("matplotlib")


def _share(lot: _Lot) -> _Lot:
    return lot


def _score(lot: _Lot, shard: Box) -> ShardResult:
    _, job, *_ = lot.objects()
    return run_shard(job, shard.content)


def _work(task: bytes, *lots: _Lot) -> bytes:
    shared = list(chain.from_iterable(lot.objects() for lot in lots))
    scratch = shared[0]
    with held_warnings() as messages:
        try:
            for name, expected in lots[0].expected.items():
                if _environment().get(name) != expected:
                    raise OutOfReach(
                        _OTHER_VERSION.format(name, _environment().get(name), expected)
                    )
            if not scratch.is_open():
                raise OutOfReach(_NO_SCRATCH.format(scratch.path.parent))
            return dumps((loads(task, shared)(), None, messages), shared)
        except OutOfReach as error:
            return dumps((None, error, []), shared)
        except (ScmError, OSError) as error:
            return dumps((None, error, messages), shared)


@dataclass(frozen=True)
class _ByName:
    """A function whose argument and result are saved in the scratch folder."""

    func: Callable[[Any], Any]
    scratch: Scratch

    def __call__(self, name: str) -> str:
        return self.scratch.save(f"{name} done", self.func(self.scratch.load(name)))


def _name_of(function: Any) -> str:
    return _name_of(function.func) if hasattr(function, "func") else str(function.__name__)


def _tell(topic: str, news: Any) -> None:
    from distributed import get_worker

    get_worker().log_event(topic, news)
