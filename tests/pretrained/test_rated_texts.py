"""Reading a table of ratings of portrayal."""

import pytest

from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.pretrained.rated_texts import RatedText, read_rated_texts

HEADER = "text,target,trust,competence\n"


def test_rows_of_one_text_and_target_are_averaged_without_their_empty_cells(write):
    rows = "Jo lied to Al,Jo,-3,\nJo lied to Al,Al,0,NA\nJo lied to Al,Jo,0,1.5\n"
    first, second = read_rated_texts(write("r.csv", HEADER + rows))
    assert first == RatedText("Jo lied to Al", "Jo", {"trust": -0.5, "competence": 0.5})
    assert second.ratings == {"trust": 0}
    assert second.passage().mentions == [(11, 13)]


def test_a_table_as_a_spreadsheet_saves_it(write):
    content = "My ratings\r\n\r\nID;Text;Target;Warmth\r\n1;Joâ€™s rude; Jo ;−1,5\r\n"
    (found,) = read_rated_texts(write("r.csv", content.encode("utf-16")))
    assert found == RatedText("Jo’s rude", "Jo", {"warmth": -0.5})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}a,b,1,1\nc,d,1,5\n", "line 3: 5 under 'competence' is off the scale"),
        (f"{HEADER}a,b,-99,1\n", "line 2: -99 under 'trust' is off the scale"),
        (f"{HEADER}a,b,high,1\n", "line 2: 'high' under 'trust' is not a number"),
        (f"{HEADER}a,,1,1\n", "line 2 has a rating, but no target"),
        (f"{HEADER},b,1,1\n", "line 2 has a rating, but no text"),
        (f"{HEADER}a,b,,\n", "has no ratings"),
        ("text,target,honesty\na,b,1\n", "has no ratings.*'honesty'"),
        ("text,group,trust\na,b,1\n", "has no column 'target'"),
    ],
)
def test_a_fault_names_its_place(write, content, message):
    with pytest.raises(ScmError, match=message):
        read_rated_texts(write("r.csv", content))


def test_unrated_rows_are_counted(write):
    with pytest.warns(ScmWarning, match="no rating in 1 of its rows"):
        assert len(read_rated_texts(write("r.csv", f"{HEADER}a,b,1,1\nc,d,,\n"))) == 1


@pytest.mark.parametrize(("low", "high"), [(1, 3), (-1, 1)])
def test_ratings_that_look_like_another_scale(write, low, high):
    rows = "".join(f"text {n},b,{low},{high}\n" for n in range(20))
    with pytest.warns(ScmWarning, match=f"run only from {low} to {high}"):
        read_rated_texts(write("r.csv", HEADER + rows))
