"""The values that scm_lexicon puts on Docs, Spans and Tokens."""

import pandas as pd
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from match_texts import any_text, posts, ratings_frame
from spacy.tokens import Doc

from scm_spacy import ScmError, ScmWarning, score
from scm_spacy.io.repair import repair_text

NOTHING = dict.fromkeys(("warmth", "competence", "trust", "sociability"))


def warmth(text):
    return text._.scm_wcts["warmth"]


def test_doc_span_and_token(pipeline):
    doc = pipeline()("kind honest rude tea cup")
    assert doc._.scm_wcts == NOTHING | {"warmth": 0.25}
    assert [warmth(doc[a:b]) for a, b in [(0, 5), (0, 2), (2, 4), (4, 5), (2, 2)]] == [
        0.25,
        1,
        -0.5,
        None,
        None,
    ]
    assert [warmth(token) for token in doc] == [1, 0.67, -0.67, 0, None]


@pytest.mark.parametrize("text", ["", " ", "!!!", "cup"])
def test_no_evidence_is_none(pipeline, text):
    doc = pipeline()(text)
    assert (doc._.scm_wcts, doc._.scm_matches) == (NOTHING, [])


def test_the_default_lexicon():
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_lexicon")
    scores = nlp("The dishonest and incompetent.")._.scm_wcts
    assert scores.keys() == NOTHING.keys()
    assert max(scores["warmth"], scores["competence"]) < 0


def test_matches_are_spans_labelled_with_their_terms(pipeline):
    doc = pipeline()("😀 &amp; 𝐤𝐢𝐧𝐝er café, Cold-Fish! #RudeHonest tea's")
    assert [(span.text, span.label_) for span in doc._.scm_matches] == [
        ("𝐤𝐢𝐧𝐝er", "kind"),
        ("Cold-Fish", "cold fish"),
        ("RudeHonest", "rude"),
        ("RudeHonest", "honest"),
        ("tea's", "tea"),
    ]
    assert [warmth(token) for token in doc._.scm_matches[1]] == [-1, -1, -1]
    assert warmth(doc._.scm_matches[2][0]) == 0
    assert [span.label_ for span in doc[-2:]._.scm_matches] == ["tea"]


def test_a_span_counts_whole_matches_in_their_context(pipeline):
    doc = pipeline(negation=3)("not kind, cold fish")
    assert [warmth(doc[1:2]), warmth(doc[3:4]), warmth(doc[3:5])] == [-1, None, -1]
    assert [warmth(token) for token in doc] == [None, -1, None, -1, -1]


def test_further_dimensions_are_added(pipeline, write):
    doc = pipeline(lexicon=str(write("own.csv", "term,status\nking,9\n")), scale="1:9")("King")
    assert doc._.scm_wcts == NOTHING | {"status": 1}


def test_retokenising_keeps_the_scores(pipeline):
    doc = pipeline()("kind tea #RudeHonest")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
        retokenizer.split(doc[3], ["Rude", "Honest"], heads=[doc[0], doc[0]])
    assert warmth(doc) == 0.25
    assert [warmth(token) for token in doc] == [0.5, None, -0.67, 0.67]


def test_a_part_of_a_doc_is_scored_afresh(pipeline):
    nlp = pipeline()
    doc = nlp("kind kind rude")
    part = doc[2:].as_doc(copy_user_data=True)
    with pytest.warns(ScmWarning, match="no scores from scm_lexicon"):
        assert part._.scm_wcts == NOTHING
    assert (warmth(nlp(part)), warmth(doc)) == (-1, 1 / 3)


def test_own_tokens(pipeline):
    nlp = pipeline()
    assert warmth(nlp(Doc(nlp.vocab, ["cold", "fish", "ki", "nd"], [True, True, False, True]))) == 0


def test_two_pipelines_and_two_instances(pipeline, write):
    other = {"lexicon": str(write("other.csv", "term,warmth\nkind,-1\n"))}
    first, second = pipeline(), pipeline(**other)
    assert [warmth(doc) for doc in (first("kind"), second("kind"), first("kind"))] == [1, -1, 1]
    first.add_pipe("scm_lexicon", name="other", config=other)
    doc = first("kind tea")
    assert warmth(doc) == 0.5
    assert doc._.scm_wcts_from("other")["warmth"] == doc[0]._.scm_wcts_from("other")["warmth"] == -1
    assert [span.text for span in doc._.scm_matches_from("other")] == ["kind"]
    with pytest.raises(ScmError, match="'scm_lexicon', 'other', not by 'third'"):
        doc._.scm_wcts_from("third")


def test_a_sourced_component_takes_its_new_name(pipeline):
    nlp = pipeline(denominator="words")
    nlp.add_pipe("scm_lexicon", name="sourced", source=pipeline())
    doc = nlp("kind cup")
    assert (warmth(doc), doc._.scm_wcts_from("sourced")["warmth"]) == (0.5, 1)


def test_faults_are_named(pipeline):
    with pytest.raises(ScmError, match="--denominator"):
        pipeline(denominator="tokens")
    with pytest.raises(ScmError, match="scm lexicon install"):
        pipeline(lexicon="absent.txt")("kind")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"denominator": "words", "negation": 3},
        {"denominator": "polar", "phrases": False, "threshold": {"warmth": 0.7}},
        {"denominator": "posts", "lemmas": False, "stop_words": ["kind"]},
    ],
)
@pytest.mark.filterwarnings("ignore:Most posts have no text")
def test_the_component_equals_the_batch_command(pipeline, write, options):
    path = str(write("hard.csv", ratings_frame().to_csv(index_label="term")))
    nlp = pipeline(lexicon=path, **options)

    @settings(max_examples=15)
    @given(st.lists(posts | posts | any_text, min_size=10, max_size=20))
    def check(texts):
        # A file's reader restores mangled text, and a Doc's text is the user's own.
        texts = [text for text in texts if repair_text(text) == text] or ["kind"]
        rows = score(pd.DataFrame({"text": texts}), lexicon=path, progress=False, **options)
        rows = rows[["warmth", "competence"]].astype(object)
        expected = [NOTHING | row for row in rows.where(rows.notna(), None).to_dict("records")]
        docs = list(nlp.pipe(texts))
        assert [doc._.scm_wcts for doc in docs] == expected
        assert [doc[:]._.scm_wcts for doc in docs] == expected

    check()
