import pytest

from support.command import run
from support.java.jvm import Jvm


@pytest.fixture(scope="module")
def store(programs, tmp_path_factory):
    with Jvm(programs, tmp_path_factory.mktemp("jvm"), "Store") as jvm:
        yield jvm


@pytest.fixture(scope="module")
def heap(store, tmp_path_factory):
    path = tmp_path_factory.mktemp("dumps") / "store.hprof.gz"
    run("-p", store.pid, "-o", path).summary()
    return path


@pytest.fixture(scope="module")
def redacted(store, tmp_path_factory):
    path = tmp_path_factory.mktemp("dumps") / "redacted.hprof.gz"
    run("-p", store.pid, "-o", path, "--redact").summary()
    return path
