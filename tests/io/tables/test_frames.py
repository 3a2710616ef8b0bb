"""DataFrames as input."""

import pandas as pd
import pytest
from post_files import cells

from scm_spacy import ScmWarning


def test_a_data_frame_keeps_its_index(score):
    frame = pd.DataFrame(
        {"text": ["kind", None, "rude \ud83d"], "lang": ["en", "de", "en"]}, dtype=object
    )
    frame.index = ["a", "b", "c"]
    assert score(frame, language="en")["warmth"].to_dict() == {"a": 1, "c": -1}
    assert cells(score(frame["text"]), "warmth") == [1, None, -1]


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float[pyarrow]", "parquet"])
def test_narrow_floats_keep_their_digits_or_are_warned_of(score, write, dtype):
    numbers = {"id": [123456789, None], "share": [0.7, 2], "created_utc": [1575296165, None]}
    posts = pd.DataFrame(numbers, dtype="float32").assign(text="kind")
    if dtype == "parquet":
        posts = write("p.parquet", posts.to_parquet())
    else:
        posts = posts.astype(dict.fromkeys(numbers, dtype))
    with pytest.warns(ScmWarning, match="ids that were rounded"):
        scores = score(posts, keep=["share", "day"])
    assert cells(scores, "share", "day") == [["0.7", "2019-12-02"], ["2", None]]
