import numpy as np
import pandas as pd
import pytest
from tiny_vectors import PLACES, POLES, with_vectors

from scm_spacy import ScmError, load_projector, polar_words
from scm_spacy.polar.projection.seeds import load_seeds

LAYOUTS = {
    "poles": "Axis,Pole,Term\nWarmth,High,kind\nwarmth,low,rude\n"
    "competence,high,smart\ncompetence,low,stupid\n",
    "pairs": "axis;high;low\r\ncompetence;smart;stupid\r\nwarmth;kind;rude\r\n",
    "labels": "\ufeffSentence,Target\nkind,warm\nrude,cold\nsmart,comp\nstupid,incompetent\n",
    "nicolas": "Dictionary,term,PoS,sense,Dir\nSociability,kind,ADJECTIVE,1,high\n"
    "Sociability,kind,ADJECTIVE,2,high\nMorality,rude,ADJECTIVE,1,low\n"
    "Ability,smart,ADJECTIVE,1,high\nAgency,stupid,ADJECTIVE,1,low\nStatus,banker,NOUN,1,high\n",
    "lexicon": "term,warmth,competence\nkind,.9,.1\nrude,-.6,0\nsmart,.2,.8\nstupid,-.1,-.7\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_axes(write, layout):
    projector = load_projector(with_vectors(), write("seeds.csv", LAYOUTS[layout]), "paper")
    assert projector.axes == ("warmth", "competence")
    assert projector.project(["nurse"])[0] == pytest.approx(PLACES["nurse"])


def test_several_sources_are_pooled():
    pairs = pd.DataFrame({"axis": ["competence"], "high": ["smart"], "low": ["stupid"]})
    projector = load_projector(with_vectors(), [pairs, {"warmth": POLES["warmth"]}], "paper")
    assert projector.project(["nurse"])[0] == pytest.approx(PLACES["nurse"])


def test_other_axes_have_no_quadrant():
    seeds = {"status": {"high": "banker", "low": "stupid"}}
    table = polar_words(["banker", "stupid"], embeddings=with_vectors(), seeds=seeds)
    assert list(table.columns) == ["word", "status"]
    assert np.sign(table["status"]).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("axis,pole,term\nwarmth,high,kind\nwarmth,up,nice\n", "line 3: the pole 'up'"),
        ("axis,pole,term\nwarmth,high,\n", "line 2: a cell is empty"),
        ("sentence,target\nthey are kind,nice\n", "line 2: the target 'nice'"),
        ("axis,high,low\n", "lists no words"),
        ("axis,high,low\nwarmth,kind,\n", "low pole of warmth is empty"),
    ],
)
def test_bad_files_name_the_line(write, content, message):
    with pytest.raises(ScmError, match=message):
        load_projector(with_vectors(), write("seeds.csv", content))


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        ({"warmth": ["kind", "rude"]}, "must be"),
        ({"warmth": {"high": ["kind"], "low": ["kind", "rude"]}}, "Both poles of warmth"),
        ({"quadrant": POLES["warmth"]}, "name of an output column"),
        ("absent.csv", "neither a file nor one of the names 'traits'"),
    ],
)
def test_bad_seeds(seeds, message):
    with pytest.raises(ScmError, match=message):
        load_projector(with_vectors(), seeds)


def test_each_bundled_pole_has_fifty_words():
    poles = load_seeds("traits").poles
    assert min((poles == 1).sum(axis=0).min(), (poles == -1).sum(axis=0).min()) >= 50
