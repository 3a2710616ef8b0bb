import pytest
from dask_clusters import dask_cluster
from post_files import json_lines, numbered_posts


@pytest.fixture(scope="session")
def many_posts():
    """JSON lines that make about six shards."""
    return json_lines([post | {"unread": "x" * 80} for post in numbered_posts(120_000)]).encode()


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Its workers have another working folder than any test."""
    with dask_cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster
