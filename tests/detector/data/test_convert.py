"""Splits, the folder that is written, and the command. The samples are invented."""

import json
import random

import pytest
from typer.testing import CliRunner

from scm_spacy.cli.main import app
from scm_spacy.errors import ScmError

ROWS = [f"text {n},{int(n % 5 == 0)}\n" for n in range(100)]
PLAIN = "text,label\n" + "".join(ROWS)


def test_dev_is_a_stratified_seeded_share(convert):
    result = convert(PLAIN)
    assert result.labels[["label", "train", "dev", "test"]].to_numpy().tolist() == [
        ["stereotype", 18, 2, 0],
        ["not_stereotype", 72, 8, 0],
    ]
    assert result.warnings == ""
    assert convert(PLAIN, seed=1).texts["dev"] != result.texts["dev"]
    assert len(convert(PLAIN, dev_share=0.25).texts["dev"]) == 25
    shuffled = "text,label\n" + "".join(random.Random(0).sample(ROWS, len(ROWS)))
    assert sorted(convert(shuffled).texts["dev"]) == sorted(result.texts["dev"])


def test_dev_does_not_depend_on_how_spaces_and_accents_are_typed(convert):
    composed, apart = (convert(PLAIN.replace("xt ", typed)) for typed in ("é ", "e\u0301\xa0"))
    assert composed.rows["split"].tolist() == apart.rows["split"].tolist()


@pytest.mark.parametrize(
    ("column", "cell", "options"),
    [
        ("conversation_id", lambda n: f"c{n // 4}", {}),
        ("parent_id", lambda n: f"p{n - 1}" if n % 4 else "", {}),
        ("parent_id", lambda n: f"absent{n // 4}", {}),
        ("author", lambda n: f"u{n // 4}", {"group_column": "author"}),
    ],
)
def test_a_thread_stays_on_one_side(convert, column, cell, options):
    rows = "".join(f"p{n},{cell(n)},{n},{n % 2}\n" for n in range(80))
    texts = convert(f"id,{column},text,label\n{rows}", dev_share=0.3, **options).texts
    assert len(texts["dev"]) == 24
    assert len({int(text) // 4 for text in texts["dev"]}) == 6


def test_copies_of_a_text_stay_on_one_side(convert):
    texts = convert(PLAIN + "".join(ROWS).upper()).texts
    assert len(texts["dev"]) == 20
    assert len({text.lower() for text in texts["dev"]}) == 10


def test_context_and_soft_labels_leave_dev_as_it_is(convert):
    rows = "".join(f"{n},{n - n % 2},t{n},{n % 2},{int(n % 3 > 0)}\n" for n in range(1, 80))
    corpus = f"id,reply_to,text,label_a1,label_a2\n{rows}"
    assert convert(corpus).texts["dev"] == convert(corpus, soft=True, context="root").texts["dev"]


def test_a_split_column_is_honoured_and_audited(convert):
    corpus = "text,label,thread_id,Split\na,1,x,Train\nb,0,y,validation\nc,1,x,test\nA,1,z,test\n"
    result = convert(corpus)
    assert result.texts == {"train": ["a"], "dev": ["b"], "test": ["c", "A"]}
    assert "train and test share 1 of their threads and 1 of their texts" in result.warnings
    # The test file of the first run would hold texts that are now in train.
    assert set(convert(corpus, ignore_split=True).texts) == {"train", "dev"}


def test_files_named_for_their_splits(convert, write):
    write("data/corpus_train.csv", PLAIN)
    texts = convert(write("data/test.csv", "text,label\nheld,1\n").parent).texts
    assert (len(texts["train"]), len(texts["dev"]), texts["test"]) == (90, 10, ["held"])


def test_every_row_is_accounted_for(convert):
    corpus = (
        'id,text,label,split\n1,"two\nlines",1,train\n2,,1,train\n3,c,,train\n4,d,0,dev\n'
        "5,e,0,train\n5,e,0,train\n"
    )
    result = convert(corpus)
    assert result.rows.drop(columns=["file", "thread"]).fillna({"doc": -1}).to_numpy().tolist() == [
        [2, "1", "train", 0, ""],
        [4, "2", "", -1, "no text"],
        [5, "3", "", -1, "no label"],
        [6, "4", "dev", 0, ""],
        [7, "5", "train", 1, ""],
        [8, "5", "train", 1, ""],
    ]
    assert result.record["counts"]["further_rows"] == 1


def test_a_file_from_a_spreadsheet_gives_the_same(convert):
    clean = PLAIN + '"déjà\nvu",1\n'
    saved = "Our corpus;\n;\n" + clean.replace(",", ";").replace("text;label", "Text ; LABEL")
    expected, result = convert(clean), convert(saved.replace("\n", "\r\n").encode("utf-16"))
    assert (result.texts, result.cats) == (expected.texts, expected.cats)


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ("text,label,split\na,1,train\nb,1,tarin\n", {}, "line 3: the split is 'tarin'"),
        ("text,label,split\na,1,test\n", {}, "no row for train"),
        ("text,label,thread_id\na,1,x\nb,0,x\n", {}, "too few separate texts or threads"),
        (PLAIN, {"dev_share": 10}, "--dev-share is 10"),
        (PLAIN, {"language": "english"}, "--language 'english'"),
    ],
)
def test_mistakes_write_nothing(convert, tmp_path, corpus, options, message):
    with pytest.raises(ScmError, match=message):
        convert(corpus, **options)
    assert not (tmp_path / "out").exists()


def test_another_s_files_are_not_replaced(convert, write):
    own = write("out/train.spacy", "mine")
    with pytest.raises(ScmError, match="would replace"):
        convert(PLAIN)
    assert own.read_text() == "mine"


def test_stock_textcat_learns_from_the_command_s_output(write, tmp_path):
    import spacy

    rows = "".join(f"They {('never', 'always')[n % 2]} do {n}.,{n % 2}\n" for n in range(40))
    arguments = ["data", "convert", str(write("a.csv", f"text,label\n{rows}")), "--json"]
    done = CliRunner().invoke(app, [*arguments, "-o", str(tmp_path / "out")])
    assert [row["dev"] for row in json.loads(done.stdout)] == [2, 2]
    assert "40 rows read = 36 train + 4 dev." in done.stderr
    assert json.loads((tmp_path / "out/run.json").read_text())["version"] == 1

    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    model = {"@architectures": "spacy.TextCatBOW.v3", "exclusive_classes": True, "length": 1024}
    nlp.add_pipe("textcat", config={"model": model | {"ngram_size": 1, "no_output_layer": False}})
    train, dev = (
        list(spacy.training.Corpus(tmp_path / f"out/{split}.spacy")(nlp))
        for split in ("train", "dev")
    )
    optimizer = nlp.initialize(lambda: train)
    for _ in range(20):
        nlp.update(train, sgd=optimizer)
    scores = nlp.evaluate(dev)
    assert (scores["cats_macro_f"], scores["token_acc"]) == (1, 1)


def test_a_test_set_that_the_user_added_is_not_deleted(convert, write):
    corpus = "text,label\na,0\nb,1\nc,0\nd,1\n"
    convert(corpus)
    own = write("out/test.spacy", "mine")
    with pytest.raises(ScmError, match=r"would replace .*test\.spacy"):
        convert(corpus)
    assert own.read_text() == "mine"
