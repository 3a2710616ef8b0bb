"""Documents and their passages, against tables that hold a passage on each row."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from dask_clusters import dask_cluster
from post_files import cells, faults
from small_portrayal import encoder_folder, save_small_model

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.corpus import documents, workspace
from scm_spacy.io.tally import MAX_TEXT_BYTES

pytestmark = pytest.mark.filterwarnings("ignore:(5 authors|Nearly all)")
SPEECH = "Dr. Lee is a kind\nnurse. Bankers are rude.\n\nTea."
SENTENCES = ["Dr. Lee is a kind nurse.", "Bankers are rude.", "Tea."]


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(documents, "BATCH_ROWS", 1)


@pytest.fixture
def sentences():
    """A row for each sentence of 30 speeches, each of which has its own share of warm words."""
    random, rows = np.random.default_rng(0), []
    for number in range(30):
        warm = random.random()
        for _ in range(random.integers(70, 120)):
            words = random.choice(["kind", "rude"], 2, p=[warm, 1 - warm])
            text = f"The {random.choice(['nurse', 'clerk'])} is {' '.join(words)}."
            rows.append((f"{number:02}.txt", "xy"[number % 2], 1950 + 2 * number, text))
    return pd.DataFrame(rows, columns=["name", "party", "year", "text"])


def as_speeches(sentences):
    return sentences.groupby(["name", "party", "year"], as_index=False)["text"].agg(" ".join)


def test_each_unit(write, lexicon):
    path = write("a.txt", SPEECH)

    def texts(**options):
        return cells(scm_spacy.score(path, keep="text", lexicon=lexicon, **options), "text")

    assert texts(unit="sentence") == SENTENCES
    assert texts(unit="paragraph") == [" ".join(SENTENCES[:2]), "Tea."]
    assert texts(documents=True) == [SPEECH]
    assert len(texts()) == len(texts(unit="post")) == 4
    assert len(texts(unit="sentence", documents=False)) == 5


def test_passages_keep_their_documents_index_and_columns(lexicon):
    posts = pd.DataFrame({"body": [SPEECH, None], "party": ["x", "y"]}, index=[7, 9])
    scores = scm_spacy.score(posts, unit="sentence", keep=["party", "body"], lexicon=lexicon)
    assert list(scores.index) == [7, 7, 7, 9]
    assert cells(scores, "id", "passage", "party", "body", "words") == [
        ["1", 1, "x", SENTENCES[0], 6],
        ["1", 2, "x", SENTENCES[1], 3],
        ["1", 3, "x", SENTENCES[2], 1],
        ["2", 1, "y", "", 0],
    ]


def test_whole_documents_are_counted_and_filtered_across_shards(write, lexicon, small_shards):
    rows = [("en", SPEECH), ("fr", SPEECH), ("en", SPEECH.replace("\n", " ")), ("en", "Tea. Tea.")]
    lines = [f'{language},"{text}"\n' for language, text in rows]
    path = write("p.csv", "".join(["lang,text\n", *lines[:3], "en,a,b\n", lines[3]]))
    with pytest.warns(ScmWarning, match="1 unreadable record"):
        scores = scm_spacy.score(
            path, unit="sentence", language="en", drop_duplicate_texts=True, lexicon=lexicon
        )
    assert cells(scores, "id", "passage") == [["1", 1], ["1", 2], ["1", 3], ["5", 1], ["5", 2]]
    record = scores.attrs["record"]
    assert record["shards"]["total"] > 4
    assert (record["counts"]["records"], record["counts"]["posts"]) == (5, 2)
    assert record["counts"]["skipped"] == {"duplicate_text": 1, "other_language": 1}
    assert (record["passages"]["documents"], record["passages"]["total"]) == (2, 5)


def test_a_study_of_files_is_that_of_their_sentences_by_document(write, lexicon, sentences):
    speeches = as_speeches(sentences)
    for name, text in zip(speeches["name"], speeches["text"], strict=True):
        folder = write(f"talks/{name}", text).parent
    options = {"targets": ["nurse", "clerk"], "by": ["party", "decade"], "lexicon": lexicon}
    ours = scm_spacy.study(folder, metadata=speeches.drop(columns="text"), **options)
    expected = scm_spacy.study(sentences, author_column="name", **options)
    for name in ("scores", "contrasts", "changes"):
        found, wanted = (getattr(x, name) for x in (ours, expected))
        pd.testing.assert_frame_equal(
            *(
                table.drop(columns=["authors", "effective_clusters"], errors="ignore")
                for table in (found, wanted)
            )
        )
    assert "trend" in set(ours.changes["comparison"])
    about = {"unit": "sentence", "documents": 30, "total": len(sentences)}
    assert ours.record["passages"].items() >= (about | {"clustered_by": "document"}).items()


def test_long_cells_are_studied_by_sentence_and_clustered_by_their_text(lexicon, sentences):
    with pytest.warns(ScmWarning, match="studied by sentence"):
        ours = scm_spacy.study(as_speeches(sentences), "nurse", lexicon=lexicon)
    expected = scm_spacy.study(sentences, "nurse", author_column="name", lexicon=lexicon).scores
    assert ours.record["settings"]["unit"] == "sentence"
    assert ours.scores["posts"].equals(expected["posts"])
    # Other hashes put the documents in other buckets, of which two may share one.
    assert list(ours.scores["ci_low"]) == pytest.approx(list(expected["ci_low"]), abs=0.03)


@pytest.mark.parametrize("column", ["id", "author", "note"])
def test_reprints_of_a_document_are_no_further_evidence(lexicon, sentences, column):
    speeches = as_speeches(sentences)
    reprinted = pd.concat([speeches] * 5).assign(**{column: range(150)})
    once, often = (
        scm_spacy.coterms(texts, "nurse", unit="sentence", lexicon=lexicon)
        for texts in (speeches, reprinted)
    )
    assert list(often["ci_low"]) == pytest.approx(list(once["ci_low"]), abs=0.03)


def test_an_author_joins_documents(lexicon, sentences):
    speeches = as_speeches(sentences)
    study = scm_spacy.study(
        speeches[["name", "text"]],
        "nurse",
        unit="sentence",
        metadata=speeches[["name", "party"]],
        metadata_key="name",
        author_column="party",
        lexicon=lexicon,
    )
    assert study.record["passages"]["clustered_by"] == "author"
    assert list(study.scores["authors"]) == [2, 2]


def test_posts_stay_whole_unless_most_are_long_and_they_are_studied(lexicon):
    long = "The nurse is kind. " * 100
    few, most = pd.Series([long, "kind nurse", "rude nurse"]), pd.Series([long, long + "Tea."])
    for study in (
        scm_spacy.study(few, "nurse", lexicon=lexicon),
        scm_spacy.study(most, "nurse", lexicon=lexicon, window=2),
        scm_spacy.study(most, "nurse", lexicon=lexicon, unit="post"),
    ):
        assert study.record["passages"]["unit"] == "post"
    assert len(scm_spacy.score(most, lexicon=lexicon)) == 2


def test_files_of_paragraphs_are_read_by_line_only_if_asked(write, lexicon):
    paths = [write(name, SPEECH) for name in ("a.txt", "b.txt")]
    with pytest.raises(ScmError, match="Give --documents"):
        scm_spacy.study(paths, "nurse", lexicon=lexicon)
    by_line = scm_spacy.study(paths, "nurse", lexicon=lexicon, documents=False)
    assert by_line.record["passages"]["unit"] == "post"


def test_only_a_whole_document_is_a_repeat(lexicon):
    text = "The nurse is kind. The nurse is kind."
    posts = pd.DataFrame({"id": [1, 1, 1], "text": [text, text, f"{text} Tea."]})
    study = scm_spacy.study(posts, "nurse", unit="sentence", lexicon=lexicon)
    assert list(study.scores["posts"]) == [5, 4]
    assert study.record["counts"]["skipped"] == {"repeat": 1}
    assert study.record["passages"]["total"] == 5


def test_a_bad_byte_rejects_its_document_alone(write, lexicon):
    paths = [write("a.txt", "Kind."), write("b.txt", "é é é\nkind\n".encode() + b"\xff")]
    with pytest.warns(ScmWarning):
        scores = scm_spacy.score([*paths, write("c.txt", "")], unit="sentence", lexicon=lexicon)
    assert cells(scores, "id") == ["a.txt", "c.txt"]
    assert faults(scores) == [(3, "bad_encoding")]


def test_a_document_past_the_limit_of_a_post(write, lexicon):
    count = MAX_TEXT_BYTES // 500
    text = f"<p>Arenâ€™t{' ' * 500}kind.</p>\n\n" * count
    for given in (write("a.txt", text), pd.Series([text])):
        scores = scm_spacy.score(given, unit="sentence", keep="text", lexicon=lexicon)
        assert set(scores["text"]) == {"Aren’t kind."}
        assert list(scores["passage"]) == list(range(1, count + 1))
    with pytest.raises(ScmError, match="Give --unit sentence"):
        scm_spacy.score(write("a.txt", text), documents=True, lexicon=lexicon)


def test_a_large_document_with_no_sentence_ends_is_not_held(write, lexicon):
    scm_spacy.score(write("b.txt", SPEECH), unit="sentence", lexicon=lexicon)
    size = 24 << 20
    path = write("a.txt", "kind".ljust(128) * (size >> 7))
    tracemalloc.start()
    try:
        with pytest.warns(ScmWarning, match="ran past 2,000 characters"):
            scores = scm_spacy.score(path, unit="sentence", lexicon=lexicon)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert scores["warmth_high"].sum() == size >> 7
    assert peak < size


def test_a_run_resumes_unless_the_metadata_changed(
    write, lexicon, tmp_path, small_shards, monkeypatch
):
    paths = [write(name, SPEECH) for name in ("a.txt", "b.txt")]

    def run(party):
        table = write("m.csv", f"file,party\na,x\nb,{party}\n")
        options = {"unit": "sentence", "metadata": table, "keep": "party", "lexicon": lexicon}
        return scm_spacy.score_to_file(paths, tmp_path / "o.csv", **options)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(workspace.Workspace, "publish", interrupt)
        with pytest.raises(KeyboardInterrupt):
            run("y")
    assert run("z")["shards"] == {"total": 3, "resumed": 1}
    assert "".join(pd.read_csv(tmp_path / "o.csv")["party"]) == "xxxzzz"


def test_a_cluster_gives_the_same_study(lexicon, sentences, tmp_path):
    pytest.importorskip("distributed")
    options = {"targets": "nurse", "by": "party", "unit": "sentence", "lexicon": lexicon}
    local = scm_spacy.coterms(as_speeches(sentences), **options)
    with dask_cluster(tmp_path) as cluster:
        cluster.with_two_workers()
        remote = scm_spacy.coterms(as_speeches(sentences), scheduler=cluster.address, **options)
    pd.testing.assert_frame_equal(remote, local)


def test_portrayal_by_sentence(write, tmp_path, lexicon):
    path, model = write("a.txt", SPEECH), save_small_model(tmp_path)
    options = {"targets": ["nurse", "bankers"], "encoder": encoder_folder()}
    rows = scm_spacy.portray(path, unit="sentence", model=model, **options)
    expected = scm_spacy.portray(pd.Series(SENTENCES), model=model, **options)
    assert cells(rows, "id", "passage") == [["a.txt", 1], ["a.txt", 2]]
    assert list(rows["trust"]) == list(expected["trust"])
    study = scm_spacy.study(
        path, documents=True, portrayal=True, portrayal_model=model, lexicon=lexicon, **options
    )
    means = study.means.query("dimension == 'portrayal_trust' and target != '(all)'")
    assert list(means["score"]) == pytest.approx(list(expected["trust"]))


def test_an_unknown_unit():
    with pytest.raises(ScmError, match="--unit is 'line'"):
        scm_spacy.score(pd.Series(["kind"]), unit="line")


def test_the_commands_say_how_they_read(scm, write, lexicon):
    write("talks/a.txt", SPEECH), write("talks/b.txt", "Tea. Tea.")
    write("talks/m.csv", "file,party\na,left\nb,right\nc,left\n")
    given = ("talks", "--metadata", "talks/m.csv", "--lexicon", lexicon)
    said = scm("coterms", *given, "--by", "party").stderr
    assert "Read 2 documents as 5 sentences, clustered by document." in said
    assert "2 records read = 2 documents." in said
    assert said.count("'c' (line 4)") == 1
    said = scm("score", *given, "--unit", "paragraph", "-o", "o.csv").stderr
    assert "Read 2 documents as 3 paragraphs." in said
