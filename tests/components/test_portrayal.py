"""The `scm_portrayal` component, on a small encoder with random weights."""

import gc
import json
import pickle

import pandas as pd
import pytest
import spacy
from small_portrayal import encoder_folder, save_small_model, small_adapter
from spacy.tokens import Doc, DocBin

import scm_spacy
from scm_spacy.errors import ScmError, ScmWarning
from scm_spacy.pretrained.passages import Passage
from scm_spacy.pretrained.portrayal import SCALES, WEIGHTS, PortrayalModel

TEXT = "Jo Smith cheated the nurses, and Smith laughed at them."
SMITH, NURSES = [(0, 8), (33, 38)], [(21, 27)]


def expected(text, mentions, seed=0, focus=None):
    model = PortrayalModel(small_adapter(seed), encoder_folder())
    return dict(zip(SCALES, model([Passage(text, mentions, focus)])[0], strict=True))


@pytest.fixture
def portraying(tmp_path):
    """Make a pipeline in which Jo Smith is an entity. No other test's pipeline outlives it."""

    def portraying(seed=0, language="en", **config):
        (folder := tmp_path / f"weights-{seed}").mkdir(exist_ok=True)
        nlp = spacy.blank(language)
        nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Jo Smith"}])
        own = {"model": str(save_small_model(folder, seed)), "encoder": str(encoder_folder())}
        nlp.add_pipe("scm_portrayal", config=own | config)
        return nlp

    gc.collect()
    return portraying


def test_entities_spans_and_tokens_get_the_models_scores(portraying):
    nlp = portraying()
    doc = nlp(TEXT)
    assert doc.ents[0]._.scm_portrayal == doc[:2]._.scm_portrayal == expected(TEXT, SMITH)
    assert doc[3:5]._.scm_portrayal == doc[4]._.scm_portrayal == expected(TEXT, NURSES)
    assert expected(TEXT, SMITH) != expected(TEXT, NURSES)
    assert list(map(type, doc[4]._.scm_portrayal.values())) == [float] * 4


def test_a_short_text_gets_the_scores_of_portray(portraying, tmp_path):
    nlp = portraying()
    nlp.to_disk(tmp_path / "saved")
    doc = nlp(f"{TEXT} #SmithOut @josmith, ask any nurse.")
    spans = [doc.ents[0], doc[3:5]]
    posts = pd.DataFrame({"text": doc.text, "target": [span.text for span in spans]})
    rows = scm_spacy.portray(posts, target_column="target", model=tmp_path / "saved")
    assert [span._.scm_portrayal for span in spans] == rows[list(SCALES)].to_dict("records")


def test_the_name_is_no_evidence(portraying):
    nlp = portraying()
    first, second = (nlp(f"An {x} lied. I never trust {x}s.")[:2] for x in ("actor", "engineer"))
    assert first._.scm_portrayal == second._.scm_portrayal


def test_a_noun_chunk_is_read_with_its_modifier_in_sight(portraying):
    nlp = portraying()
    parse = {"heads": [2, 2, 3, 3], "deps": ["det", "amod", "nsubj", "ROOT"]}
    pos = ["DET", "ADJ", "NOUN", "VERB"]
    doc = nlp(Doc(nlp.vocab, ["The", "lazy", "nurses", "slept"], pos=pos, **parse))
    assert next(doc.noun_chunks)._.scm_portrayal == expected(doc.text, [(9, 15)])


def test_each_mention_in_a_long_doc_is_read_in_its_own_place(portraying):
    filler = "It rained all day. " * 300
    nlp, text = portraying(), f"{filler}Jo Smith lied. {filler[:570]}Jo Smith helped. {filler}"
    entities = nlp(text).ents
    mentions = [(entity.start_char, entity.end_char) for entity in entities]
    found = [entity._.scm_portrayal for entity in entities]
    assert found == [expected(text, mentions, focus=mention) for mention in mentions]
    assert found[0] != found[1]


def test_what_is_no_target(portraying):
    nlp = portraying()
    doc = nlp("Nurses lie. \n ")
    assert doc[3]._.scm_portrayal == doc[0:0]._.scm_portrayal == dict.fromkeys(SCALES)
    assert len(nlp("")) == 0
    with pytest.warns(ScmWarning, match="looks like a sentence"):
        doc[:3]._.scm_portrayal  # noqa: B018


def test_a_doc_that_was_not_read_has_no_scores(portraying):
    nlp = portraying()
    for doc in (nlp.make_doc(TEXT), nlp(TEXT)[:5].as_doc(copy_user_data=True)):
        with pytest.warns(ScmWarning, match="no scores from scm_portrayal"):
            assert doc[:2]._.scm_portrayal == dict.fromkeys(SCALES)


def test_scores_survive_retokenising(portraying):
    nlp = portraying()
    doc = nlp(TEXT)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert doc[0]._.scm_portrayal == expected(TEXT, SMITH)


def test_each_doc_keeps_to_its_own_model(portraying):
    pipelines = [portraying(seed) for seed in (0, 1)]
    docs = [nlp(TEXT) for nlp in pipelines]
    found = [doc[4]._.scm_portrayal for doc in docs]
    assert found == [expected(TEXT, NURSES, seed) for seed in (0, 1)]
    assert found[0] != found[1]

    del pipelines[0]
    gc.collect()
    assert docs[0].ents[0]._.scm_portrayal == expected(TEXT, SMITH)
    with pytest.raises(ScmError, match="needs the weights that read the Doc"):
        docs[0][4]._.scm_portrayal  # noqa: B018


def test_two_instances_in_one_pipeline(portraying):
    nlp = portraying()
    nlp.add_pipe("scm_portrayal", "second", source=portraying(1))
    entity = nlp(TEXT).ents[0]
    assert entity._.scm_portrayal == expected(TEXT, SMITH)
    assert entity._.scm_portrayal_from("second") == expected(TEXT, SMITH, 1)


def test_several_processes(portraying):
    nlp = portraying()
    texts = [TEXT, "No one.", f"{TEXT} Twice."] * 2
    alone = [[s._.scm_portrayal for s in (*doc.ents, doc[1])] for doc in map(nlp, texts)]
    docs = nlp.pipe(texts, n_process=2, batch_size=2)
    assert [[s._.scm_portrayal for s in (*doc.ents, doc[1])] for doc in docs] == alone


def test_a_saved_pipeline_holds_its_weights_and_no_encoder(portraying, tmp_path):
    nlp = portraying(1)
    # A tok2vec looks into every component as the pipeline is made, before any has its weights.
    nlp.add_pipe("tok2vec").initialize(lambda: [spacy.training.Example(*[nlp.make_doc("a")] * 2)])
    nlp.to_disk(tmp_path / "saved")
    data, pickled, config = nlp.to_bytes(), pickle.dumps(nlp), nlp.config
    (tmp_path / "weights-1" / WEIGHTS).unlink()
    assert PortrayalModel.read_adapter(tmp_path / "saved").sha256 == small_adapter(1).sha256
    assert sum(x.stat().st_size for x in (tmp_path / "saved" / "scm_portrayal").iterdir()) < 1e5
    for load in (
        lambda: spacy.load(tmp_path / "saved"),
        lambda: spacy.util.load_model_from_config(config).from_bytes(data),
        lambda: pickle.loads(pickled),
    ):
        del nlp
        gc.collect()
        nlp = load()
        assert nlp(TEXT)[4]._.scm_portrayal == expected(TEXT, NURSES, 1)


def test_saved_weights_win_over_the_config_and_newer_ones_are_refused(portraying, tmp_path):
    portraying().to_disk(saved := tmp_path / "saved")
    other = {"components.scm_portrayal.model": str(save_small_model(tmp_path, 1))}
    with pytest.warns(ScmWarning, match="weights that it was saved with"):
        nlp = spacy.load(saved, config=other)
    assert nlp(TEXT).ents[0]._.scm_portrayal == expected(TEXT, SMITH)
    (saved / "scm_portrayal" / "settings.json").write_text('{"version": 99}')
    with pytest.raises(ScmError, match="newer scm_spacy"):
        spacy.load(saved)


def test_a_docbin_in_a_new_process(portraying, python, tmp_path):
    nlp = portraying()
    doc = nlp.make_doc(TEXT)
    doc.spans["groups"] = [doc[3:5]]
    DocBin(docs=[nlp(doc)], store_user_data=True).to_disk(tmp_path / "docs.spacy")
    nlp.to_disk(tmp_path / "saved")
    script = """
import json, spacy
(doc,) = spacy.tokens.DocBin().from_disk("docs.spacy").get_docs(spacy.blank("en").vocab)
found = [doc.ents[0]._.scm_portrayal, doc.spans["groups"][0]._.scm_portrayal]
try:
    doc[-2]._.scm_portrayal
except ValueError as error:
    found.append(str(error))
nlp = spacy.load("saved")
print(json.dumps([*found, doc[-2]._.scm_portrayal]))
"""
    smith, nurses, error, them = json.loads(python("-c", script))
    assert [smith, nurses] == [expected(TEXT, SMITH), expected(TEXT, NURSES)]
    assert "load it again" in error
    assert them == expected(TEXT, [(50, 54)])


def test_the_ready_model_is_the_default_and_needs_no_pipeline_kept():
    doc = (nlp := spacy.blank("en")).add_pipe("scm_portrayal")(nlp(TEXT))
    del nlp
    gc.collect()
    assert [*doc[4]._.scm_portrayal.values()] == [*PortrayalModel()([Passage(TEXT, NURSES)])[0]]


def test_wrong_settings(portraying, tmp_path):
    lost, blind = portraying(model=str(tmp_path / "lost")), portraying(encoder=str(tmp_path))
    with pytest.raises(ScmError, match="lost holds no portrayal models"):
        lost(TEXT)
    with pytest.raises(ScmError, match=r"has no config\.json"):
        blind("The nurses lied.")[1]._.scm_portrayal  # noqa: B018
    nlp = portraying()
    assert nlp(TEXT)[4]._.scm_portrayal == expected(TEXT, NURSES)
    with pytest.raises(ScmError, match="reads English only"):
        portraying(language="de", model=None)
