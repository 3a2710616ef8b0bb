"""LIWC's formats, with invented categories and words."""

import pytest
from lexicon_files import rows_of
from match_counts import scored

from scm_spacy import ScmError, ScmWarning, install_lexicon, load_lexicon
from scm_spacy.matching.matcher import Matcher, MatchOptions

DIC = "%\n1\tcare\n2\tharm\n%\nnurtur*\t1\nhurt\t2\ntough love\t1\t2\n"
ROWS = {"nurtur*": [1, 0], "hurt": [0, 1], "tough love": [1, 1]}
FORMS = {
    "plain.dic": DIC,
    "spaces.dic": DIC.replace("\t", " "),
    "windows.dic": "\ufeff" + DIC.replace("\n", "\r\n"),
    "mac.dic": DIC.replace("\n", "\r"),
    "unicode.txt": DIC.encode("utf-16"),
    "padded.dic": "\n" + DIC.replace("\n", "\t\t\n\n").replace("\t1", " \t\t01"),
    "mixed.dic": DIC.replace("hurt\t", "hurt    ").replace("love\t1\t2", "love 1\t2"),
    "excel.csv": DIC.replace("\t", ";").replace("%", "%;;"),
    "nested.dic": DIC.replace("care", "Care (Caring, etc.)").replace("2\tharm", "\t2\tharm (Harm)"),
    "repeated.dic": DIC.replace("\t1\t2", "\t1\nTough Love\t2"),
    "marks.dicx": "DicTerm,Care,Harm\nnurtur*,X,\nhurt,,X\ntough love,X,X\n",
    "marks.csv": "id,care,word,harm,note\n1,x,nurtur*,,new\n2,,hurt,x,\n3,x,tough love,x,\n",
}


@pytest.mark.parametrize("name", FORMS)
def test_forms(write, name):
    loaded = load_lexicon(write(name, FORMS[name]))
    assert (loaded.dimensions, rows_of(loaded)) == (("care", "harm"), ROWS)


def test_marks_beside_numbers(write):
    ticked = load_lexicon(write("own.csv", "term,warmth,checked\nsly,-1,x\n"))
    assert rows_of(ticked) == {"sly": [-1]}
    with pytest.raises(ScmError, match="line 3: '2' under 'harm' is no X"):
        load_lexicon(write("own.dicx", "DicTerm,care,harm\nmend,X,\nhurt,,2\n"))


def test_a_term_may_end_in_a_number(write):
    assert rows_of(load_lexicon(write("own.dic", DIC + "plan 2\t1\n")))["plan 2"] == [1, 0]


@pytest.mark.parametrize("gap", ["\t", " "])
def test_conditional_entries(write, gap):
    lines = f"sort{gap}<of>2/1\nfancy{gap}(01 2)1/2{gap}(01 2)1\n"
    with pytest.warns(ScmWarning, match="'fancy' depend on those of the word before"):
        rows = rows_of(load_lexicon(write("own.dic", DIC + lines)))
    assert rows == ROWS | {"sort": [1, 0], "sort of": [0, 1], "fancy": [0, 1]}


def test_an_empty_category_is_left_out(write):
    with pytest.warns(ScmWarning, match="no terms for 'pride'"):
        loaded = load_lexicon(write("own.dic", DIC.replace("harm\n", "harm\n3\tpride\n")))
    assert loaded.dimensions == ("care", "harm")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DIC + "mend\t7\n", "line 8: no category has the number 7"),
        (DIC + "mend\n", "line 8: 'mend' is not a term followed by"),
        (DIC + "mend\tcare\n", "line 8: .* is not a term followed by"),
        (DIC.replace("2\tharm", "1\tharm"), "line 3: an earlier category has the number 1"),
        (DIC.replace("2\tharm", "harm"), "line 3: 'harm' is no category"),
        ("2\nmend/SD\nhurt/S\n", "not a LIWC dictionary"),
        ("%\n1\tcare\n%\n", "has no terms"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(ScmError, match=message):
        load_lexicon(write("own.dic", text))


def test_scores_are_shares_and_only_a_wildcard_adds_forms(write, tmp_path, monkeypatch):
    monkeypatch.setenv("SCM_SPACY_HOME", str(tmp_path))
    install_lexicon(write("own.dic", DIC))
    text = "Nurturing nurtures, nurture hurt and hurts the tea"
    assert scored(text, "own")[["care", "harm"]].tolist() == [3 / 4, 1 / 4]
    assert scored(text, "own", denominator="words")[["care", "harm"]].tolist() == [3 / 8, 1 / 8]


def test_a_denominator_that_always_gives_1_is_refused(write):
    one, two, nested = (
        Matcher.load(write("own.dic", text), MatchOptions())
        for text in ("%\n1\tcare\n%\nmend\t1\n", DIC, DIC.replace("hurt\t2", "hurt\t1\t2"))
    )
    for matcher, denominator in ((one, "matched"), (two, "polar")):
        with pytest.raises(ScmError, match="Give --denominator words"):
            matcher.check_denominator(denominator)
    with pytest.warns(ScmWarning, match="'care' is 1 wherever"):
        nested.check_denominator("matched")
    one.check_denominator("words")
    two.check_denominator("matched")
