"""Which column is taken for what, and what is said when that is not clear."""

import pandas as pd
import pytest
from post_files import cells, workbook

import scm_spacy
from scm_spacy import ScmError, ScmWarning


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("text,body\na,b\n", {}, "any of 'text', 'body'.*--text-column"),
        ("id,review\n1,b\n", {}, "no usual name.*'review'.*--text-column"),
        ("file,party\na.txt,b\n", {}, "describes text files, give it as --metadata"),
        ("text\na\n", {"text_column": "x"}, "no column 'x' for --text-column"),
        ("text\na\n", {"author_column": "x"}, "no column 'x' for --author-column"),
        ("text\na\n", {"keep": "x"}, "no column 'x' for --keep"),
        ("text\na\n", {"keep": "year"}, "no date column.*--keep year.*--date-column"),
        ("text\na\n", {"language": "en"}, "no language column, which --language needs"),
        ("id,id,text\n1,2,a\n", {}, "several columns named 'id'"),
    ],
)
def test_the_message_names_the_file_and_the_option(score, write, content, options, message):
    with pytest.raises(ScmError, match=f"p.csv.*{message}"):
        score(write("p.csv", content), **options)


def test_options_choose_columns(read):
    content = "id,text,key,body,who,when\n1,kind,k,rude,ann,2020-01-31\n"
    options = {"text_column": "body", "id_column": "Key", "author_column": "who"}
    scores = read("p.csv", content, "text", "author", "year", date_column="when", **options)
    assert cells(scores, "id", "text", "author", "year", "warmth") == [
        ["k", "kind", "ann", "2020", -1]
    ]


OWN_UNITS = (
    "date,year,month,week,day,text\n"
    "2019-03-04,2018,3,10,4,kind nurse\n2024-03-04,2023,3,10,4,rude nurse\n"
)


def grouped(write, lexicon, content, by):
    study = scm_spacy.coterms(write("p.csv", content), {"n": ["nurse"]}, lexicon=lexicon, by=by)
    return set(study[by].astype(str)) - {"(all)"}


@pytest.mark.parametrize(
    ("unit", "values", "note"),
    [
        ("week", {"2019-W10", "2024-W10"}, "the week of 'date'.*--by column:week"),
        ("month", {"2019-03", "2024-03"}, "the month of 'date'.*--by column:month"),
        ("day", {"2019-03-04", "2024-03-04"}, "the day of 'date'.*--by column:day"),
        ("year", {"2018", "2023"}, "the column 'year'.*--date-column date"),
    ],
)
def test_a_column_named_as_a_calendar_unit_pools_no_years(write, lexicon, unit, values, note):
    with pytest.warns(ScmWarning, match=note):
        assert grouped(write, lexicon, OWN_UNITS, unit) == values


def test_the_files_own_week_can_be_asked_for(write, lexicon, read):
    assert grouped(write, lexicon, OWN_UNITS, "column:week") == {"10"}
    assert cells(read("p.csv", OWN_UNITS, "week"), "week") == ["10", "10"]
    with pytest.warns(ScmWarning, match="Add --by year"):
        assert grouped(write, lexicon, OWN_UNITS.replace("date", "x"), "week") == {"10"}


def test_a_post_is_not_printed_whole_as_the_name_of_a_column(read):
    with pytest.raises(ScmError, match="'ann', 'my nurse told me tha…'"):
        read("p.csv", "ann,my nurse told me that I have the flu\nbo,kind\n")


def test_a_kept_column_may_not_hide_a_score(read):
    with pytest.raises(ScmError, match="--keep 'words' would hide"):
        read("p.csv", "text,words\nkind,1\n", "words")


@pytest.mark.parametrize("own", ["id", "comment_id"])
def test_comments_do_not_take_the_id_of_their_post(read, own):
    scores = read("p.csv", f"post_id,{own},text\n9,1,kind\n9,2,rude\n", drop_duplicate_ids=True)
    assert cells(scores, "id") == ["1", "2"]


def test_the_chosen_text_is_not_also_taken_for_the_author(read):
    with pytest.raises(ScmError, match="no column 'author'"):
        read("p.csv", "bot,user\ntea,kind\n", "author", text_column="user")


def test_a_count_of_retweets_is_not_silently_taken_for_a_mark(read):
    with pytest.warns(ScmWarning, match="how often a post was retweeted"):
        read("p.csv", "text,Retweet\nkind,0\nrude,12\n", drop_retweets=True)


def test_rounded_author_ids_are_warned_of(write, lexicon):
    path = write("p.csv", "author_id,text\n1.23E+17,kind nurse\n")
    with pytest.warns(ScmWarning, match="author column has ids that were rounded"):
        scm_spacy.coterms(path, {"nurse": ["nurse"]}, lexicon=lexicon)


@pytest.mark.parametrize(
    "content",
    [
        "id;text\n5,70306E+17;kind\n",
        '{"id": 5.70306e17, "text": "kind"}',
        workbook(a=[["id", "text"], [570306000000000000, "kind"]]),
        pd.DataFrame({"id": [5.70306e17], "text": ["kind"]}).to_parquet(),
    ],
    ids=["csv", "json", "xlsx", "parquet"],
)
def test_rounded_post_ids_are_warned_of(read, content):
    with pytest.warns(ScmWarning, match="id column has ids that were rounded"):
        assert cells(read("posts", content), "warmth") == [1]
