"""No input is replaced, and no folder or text is shared. The samples are invented."""

import pytest

from scm_spacy import aggregate_ratings, rater_agreement
from scm_spacy.errors import ScmError, ScmWarning

RATINGS = "item,rater,rating\nkind,a,3\nkind,b,2\nrude,a,-2\nrude,b,-3\n"


def test_an_earlier_output_that_is_an_input_is_not_replaced(write, tmp_path):
    path, out = write("r.csv", RATINGS), tmp_path / "out"
    aggregate_ratings(path, output=out, trials=1)
    gold = write("out/words.csv", "item,accepted\nkind,2|3\n")
    for ratings, options in ((path, {"gold": gold}), (out, {}), (tmp_path, {})):
        with pytest.raises(ScmError, match="is both an input"):
            aggregate_ratings(ratings, output=out, **options)
    assert gold.read_text() == "item,accepted\nkind,2|3\n"


def test_a_plot_does_not_replace_the_ratings(write, scm, tmp_path):
    path = write("r.svg", RATINGS)
    assert "both an input" in scm("ratings", "reliability", path, "-o", "r", status=1).stderr
    assert path.read_text() == RATINGS


@pytest.mark.parametrize("run", [aggregate_ratings, rater_agreement])
def test_outputs_hold_no_folder_and_only_the_left_out_hold_their_text(write, tmp_path, run):
    faulty = "text,rating\nJo Doe is unwell,99\nkind,3\nrude,-3\n"
    paths = [write("study/a/r.csv", faulty), write("study/b/r.csv", "text,rating\nkind,2\n")]
    with pytest.warns(ScmWarning):
        result = run(paths, output=tmp_path / "out", scale=3, file_per_rater=True)
    assert result.left_out[["file", "rater"]].to_numpy().tolist() == [["a/r.csv"] * 2]
    for file in (tmp_path / "out").iterdir():
        assert "study" not in file.read_text()
        assert ("Jo Doe" in file.read_text()) == (file.name == "left_out.csv")


def test_the_encoding_is_that_of_ratings_and_gold(write):
    path = write("r.csv", RATINGS.replace("kind", "добрый").encode("koi8-r"))
    gold = write("gold.csv", "item,accepted\nдобрый,2|3\n".encode("koi8-r"))
    result = aggregate_ratings(path, gold=gold, encoding="koi8-r", trials=1)
    assert result.lexicon["term"].tolist() == ["rude", "добрый"]
    assert result.raters["gold_correct"].tolist() == [1, 1]


def test_deeply_nested_answers_are_refused(write):
    path = write("b.csv", "WorkerId,Input.w,Answer.taskAnswers\na,x," + "[" * 100_000 + "\n")
    with pytest.raises(ScmError, match=r"line 2: Answer\.taskAnswers"):
        rater_agreement(path)
