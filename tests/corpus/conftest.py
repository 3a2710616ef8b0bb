import pytest
from post_files import json_lines, numbered_posts


@pytest.fixture(scope="session")
def many_posts():
    """JSON lines that make about six shards."""
    return json_lines(numbered_posts(120_000)).encode()
