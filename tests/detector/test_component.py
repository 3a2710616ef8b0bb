import gc
import pickle
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import spacy
import srsly
from spacy.tokens import DocBin
from tiny_encoders import binary, make_docs, posts, replies
from tiny_vectors import POLES, with_vectors

from scm_spacy.components import stereotype
from scm_spacy.errors import ScmError, ScmWarning

CLAIM, EVENT = "elves are all lazy", "robots came today"


def probabilities(nlp, *pairs):
    docs = make_docs(nlp, [(text, context, {}) for text, context in pairs])
    return [doc._.scm_stereotype for doc in nlp.pipe(docs)]


def test_it_learns_and_sets_cats(trained):
    claim, event = trained.pipe([CLAIM, EVENT])
    assert claim._.scm_stereotype == claim.cats["stereotype"] > 0.9
    assert event.cats["not_stereotype"] == pytest.approx(1 - event._.scm_stereotype)
    decide = trained.get_pipe("scm_detector").decide
    assert (decide(claim), decide(event)) == (["stereotype"], ["not_stereotype"])


def test_a_span_is_classified_on_its_own_text(trained):
    doc = trained(f"{CLAIM} {EVENT}")
    [doc] = DocBin(docs=[doc], store_user_data=True).get_docs(trained.vocab)
    assert doc[:4]._.scm_stereotype == trained(CLAIM)._.scm_stereotype
    assert doc[4:]._.scm_stereotype == trained(EVENT)._.scm_stereotype


def test_a_span_needs_the_pipeline_that_read_its_doc(train, trained):
    doc = train(posts(4))(CLAIM)
    gc.collect()
    assert 0 < doc._.scm_stereotype < 1
    with pytest.raises(ScmError, match="Keep that pipeline"):
        _ = doc[:2]._.scm_stereotype


def test_no_evidence_gives_none(trained):
    docs = list(trained.pipe(["", CLAIM, " \n"]))
    assert [doc._.scm_stereotype is None for doc in docs] == [True, False, True]
    assert docs[0].cats == docs[2].cats == {}
    with pytest.warns(ScmWarning, match="no 'stereotype' in its cats"):
        assert trained.make_doc(CLAIM)._.scm_stereotype is None


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.parametrize("pooling", ["mean", "first", "labels"])
def test_a_text_scores_the_same_alone_in_a_batch_and_reloaded(train, encoders, family, pooling):
    model = {"name": encoders[family], "pooling": pooling, "private_width": 4}
    nlp = train(replies(4), 2, model={**model, "max_batch_padding": 8})
    pairs = [(CLAIM + " a" * (i * 7 % 11), EVENT if i % 2 else None) for i in range(9)]
    pairs.append(("so [SEP] </s> true", None))
    alone = [probabilities(nlp, pair)[0] for pair in pairs]
    assert len(set(alone)) == len(pairs)
    assert probabilities(nlp, *pairs) == pytest.approx(alone, abs=1e-6)
    again = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert probabilities(again, *pairs) == probabilities(nlp, *pairs)


def test_it_can_be_sent_to_another_process(trained, monkeypatch):
    monkeypatch.setattr(stereotype, "_LOADED", {})
    copy = pickle.loads(pickle.dumps(trained))
    assert copy(CLAIM)[:2]._.scm_stereotype == trained("elves are")._.scm_stereotype
    assert copy(CLAIM).cats == trained(CLAIM).cats


def test_the_context_decides(reads_context):
    high, low = probabilities(reads_context, ("so true", CLAIM), ("so true", EVENT))
    assert high > 0.9 > 0.1 > low
    none, blank = probabilities(reads_context, ("so true", None), ("so true", " "))
    assert none == blank
    with pytest.raises(ScmError, match="must be a string"):
        probabilities(reads_context, ("so true", [CLAIM]))


def test_evaluation_finds_the_context_that_stock_spacy_drops(reads_context, examples):
    assert reads_context.evaluate(examples(reads_context, replies(20, 1)))["cats_score"] == 1
    with pytest.warns(ScmWarning) as caught:
        reads_context.evaluate(examples(reads_context, posts(20)))
    assert "none of the scored texts has any" in str(caught[0].message)


def test_a_detector_trained_without_context_never_reads_it(train, trained):
    with pytest.warns(ScmWarning, match="ignores doc._.scm_context"):
        assert probabilities(trained, (EVENT, CLAIM)) == probabilities(trained, (EVENT, None))
    nlp = train(replies(4), context=False)
    assert probabilities(nlp, (EVENT, CLAIM)) == probabilities(nlp, (EVENT, None))
    with pytest.raises(ScmError, match="no training text has any"):
        train(posts(4), context=True)


def test_truncation_is_counted(train, examples):
    rows = [("so true", CLAIM * 3, binary(1)), ("so true", "a", binary(0))]
    with pytest.warns(ScmWarning, match="2 training texts, 1 had their context cut and 0 were"):
        nlp = train(rows, 20, model={"max_length": 8})
    with pytest.warns(ScmWarning, match="only the start"):
        probabilities(nlp, ("a " * 7, None), ("a " * 6, "b"), ("a", "b " * 5), ("a", "b " * 4))
    assert nlp.get_pipe("scm_detector").truncated == {"read": 4, "texts": 1, "contexts": 2}
    assert nlp.get_pipe("scm_detector").cuts(make_docs(nlp, rows)) == [
        (False, True),
        (False, False),
    ]
    with pytest.warns(ScmWarning, match="2 scored texts, 1 had"):
        scores = nlp.evaluate(examples(nlp, rows))
    assert scores["scm_truncated"] == {"read": 2, "texts": 0, "contexts": 1}


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_max_length_is_held_to_what_the_encoder_can_read(train, encoders, family):
    nlp = train(posts(2), model={"name": encoders[family], "max_length": 512})
    with pytest.warns(ScmWarning, match="only the start"):
        assert 0 < nlp("a " * 600)._.scm_stereotype < 1
    with pytest.raises(ScmError, match="at most 512"):
        train(posts(2), model={"name": encoders[family], "max_length": 513})


def test_untrained_it_says_how_to_train(train, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_detector", config={"model": {"@architectures": "scm_spacy.Detector.v1"}})
    nlp.to_disk(tmp_path)
    for untrained in (nlp, spacy.load(tmp_path), train(posts(2), 0)):
        with pytest.raises(ScmError, match=r"not trained.*spacy train"):
            untrained(CLAIM)
    with pytest.raises(ScmError, match=r"no labelled texts.*spacy train"):
        nlp.initialize()


def test_a_newer_format_is_refused(trained):
    with pytest.raises(ScmError, match="newer scm_spacy"):
        trained.get_pipe("scm_detector").model.shim.from_bytes(srsly.msgpack_dumps({"version": 2}))


def test_a_doc_of_a_newer_format_is_refused(trained):
    doc = trained(CLAIM)
    doc.user_data["scm_stereotype"] = {"version": 2}
    with pytest.raises(ScmError, match="newer scm_spacy"):
        _ = doc[:2]._.scm_stereotype


def test_an_encoder_loads_quietly_unless_it_lacks_weights(train, encoders, tmp_path, capfd):
    shutil.copytree(encoders["bert"], tmp_path, dirs_exist_ok=True)

    def train_without(part):
        weights = safetensors.torch.load_file(Path(encoders["bert"]) / "model.safetensors")
        kept = {name: weight for name, weight in weights.items() if part not in name}
        safetensors.torch.save_file(kept, tmp_path / "model.safetensors", {"format": "pt"})
        train(posts(2), model={"name": str(tmp_path)})

    capfd.readouterr()
    train_without("pooler")
    assert capfd.readouterr().err == ""
    with pytest.warns(ScmWarning, match="lacks weights.*query"):
        train_without("query")


def test_a_missing_encoder_is_named(train, tmp_path):
    with pytest.raises(ScmError, match="did not load"):
        train(posts(2), model={"name": str(tmp_path)})


@pytest.mark.parametrize("lowercase", [False, True])
def test_texts_can_be_lower_cased_for_a_tokenizer_that_does_not(train, encoders, lowercase):
    nlp = train(posts(2), model={"name": encoders["roberta"], "lowercase": lowercase})
    assert (nlp(CLAIM.upper()).cats == nlp(CLAIM).cats) == lowercase


def test_it_works_beside_the_lexicon_and_the_projector(trained, lexicon, tmp_path):
    nlp = with_vectors()
    nlp.add_pipe("scm_lexicon", config={"lexicon": str(lexicon)})
    nlp.add_pipe("scm_projector", config={"seeds": POLES, "method": "paper"})
    text = "nurse are always rude"
    before = nlp(text)
    with pytest.warns(UserWarning, match="W113"):
        nlp.add_pipe("scm_detector", source=trained, first=True)
    nlp.to_disk(tmp_path / "all")
    doc = (nlp := spacy.load(tmp_path / "all"))(text)
    assert doc._.scm_wcts["warmth"] == -1
    assert doc._.scm_polar == before._.scm_polar
    assert doc._.scm_polar["warmth"] < 0 < doc._.scm_polar["competence"]
    assert doc._.scm_stereotype == doc[:]._.scm_stereotype == trained(text)._.scm_stereotype


def test_mixed_precision_learns_and_keeps_its_weights_in_float32(train):
    nlp = train(posts(24), 30, model={"mixed_precision": True})
    assert (
        nlp("elves are all lazy")._.scm_stereotype
        > 0.9
        > 0.1
        > nlp("elves came today")._.scm_stereotype
    )
    weights = nlp.get_pipe("scm_detector").model.shim.network.parameters()
    assert {str(weight.dtype) for weight in weights} == {"torch.float32"}


def test_a_loaded_detector_is_saved_without_a_temporary_path(trained):
    def saved_again():
        nlp = spacy.util.load_model_from_config(trained.config).from_bytes(trained.to_bytes())
        return nlp.get_pipe("scm_detector").to_bytes()

    assert saved_again() == saved_again()
