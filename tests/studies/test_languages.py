"""Studies in Spanish, French, Italian and a fifth language. All posts and values are invented."""

import pickle
import subprocess
import sys

import pandas as pd
import pytest
import spacy

import scm_spacy
from scm_spacy import ScmError, ScmWarning
from scm_spacy.lexicon.languages import find_language
from scm_spacy.matching.mentions import TargetFinder
from scm_spacy.studies.targets import bundled_lists, read_targets

POSTS = {
    "en": "The nurses of this town are very kind and they help all of the people",
    "es": "Las enfermeras de este barrio son muy amables y ayudan a todos los vecinos",
    "fr": "L'infirmière de ce quartier est très gentille et elle aide tous les voisins",
    "it": "L'infermiera di questo quartiere è molto gentile e aiuta tutti gli anziani",
}
OTHERS = ("es", "fr", "it")
NAMES = {"en": "open-v1", "es": "open-es", "fr": "open-fr", "it": "open-it"}
quiet = pytest.mark.filterwarnings("ignore:No post mentions", "ignore:.*of the posts mention")


def posts(code, count=12):
    return pd.Series([f"{POSTS[code]} {number}" for number in range(count)])


def study(given, targets="x", **options):
    return scm_spacy.study(given, targets, progress=False, **options)


@pytest.mark.parametrize("code", OTHERS)
def test_the_lexicon(code):
    language, lexicon = find_language(code), scm_spacy.load_lexicon(NAMES[code])
    table = lexicon.to_frame()
    assert (lexicon.language, lexicon.dimensions) == (code, scm_spacy.load_lexicon().dimensions)
    assert "model-labelled" in lexicon.sources[0].citation
    assert len(table) > 12_000
    assert table.notna().all(axis=None)
    assert table["warmth"].corr(table["competence"]) < 0.6
    assert set(table.index) & set(language["stop_words"]) == set()
    assert not table.reindex(language["feature"]).fillna(0).any(axis=None)


@pytest.mark.parametrize("code", OTHERS)
def test_each_language_has_the_bundled_lists(code, scm):
    language = find_language(code)
    assert list(bundled_lists(language)) == list(bundled_lists())
    for name in bundled_lists():
        finder = TargetFinder(read_targets(name, language), (), language)
        assert finder.names == tuple(read_targets(name))
    if code == "es":
        assert "enfermera" in scm("targets", "professions", "--language", "es").stdout


@quiet
@pytest.mark.parametrize("code", OTHERS)
def test_one_more_option_runs_the_same_study(code):
    result = study(posts(code), "professions", lexicon=NAMES[code], robustness=True, polar=True)
    nurse = result.scores.set_index(["target", "dimension"]).loc["nurse", "warmth"]
    assert nurse["posts"] == 12
    assert nurse["score"] > 0
    assert result.record["lexicon"]["language"] == code
    assert result.record["projection"]["embeddings"] == NAMES[code]


@pytest.mark.filterwarnings("ignore:A target in a cell needs")
def test_elided_mentions_are_quoted_and_sampled():
    texts = pd.Series(["L'immigré est honnête.", "Peur d’immigrées ici.", "Personne ici."])
    rows = scm_spacy.concordance(texts, "immigré", lexicon="open-fr")
    assert rows["mention"].tolist() == ["immigré", "immigrées"]
    assert len(scm_spacy.sample_posts(texts, "immigré", size=2, lexicon="open-fr")) == 2
    with pytest.warns(ScmWarning, match="--lexicon open-es"):
        scm_spacy.sample_posts(posts("es"), "enfermeras", size=10)


@pytest.mark.parametrize(("code", "other"), [(a, b) for a in POSTS for b in POSTS if a != b])
def test_the_wrong_lexicon_names_the_right_one(code, other):
    with pytest.raises(ScmError, match=f"seem to be in.*Give --lexicon {NAMES[code]},"):
        study(posts(code), lexicon=NAMES[other])
    with pytest.warns(ScmWarning, match=f"Give --lexicon {NAMES[code]}"):
        scm_spacy.score(posts(code), lexicon=NAMES[other])


def test_a_tag_of_another_language_is_never_passed_over(write):
    tags = ["en-GB", "und", "", "qme", "ES", "Spanish"]
    dump = pd.DataFrame({"text": ["kind"] * 4 + ["amables"] * 2, "lang": tags})
    path = write("dump.jsonl", dump.to_json(orient="records", lines=True))
    with pytest.warns(ScmWarning, match="2 of 5 tagged.*--language es --lexicon open-es"):
        scm_spacy.score(path)
    scores = scm_spacy.score(path, language="es")
    assert (scores.attrs["record"]["lexicon"]["name"], *scores["warmth"]) == ("open-es", 1, 1)
    for lexicon in ("open-v1", "open-fr"):
        with pytest.warns(ScmWarning, match=f"another language than the lexicon {lexicon}"):
            scm_spacy.score(path, language="es", lexicon=lexicon)


def test_an_own_lexicon_takes_the_language_of_the_posts_unless_it_is_english(lexicon):
    dump = pd.DataFrame({"text": ["amables kind"], "lang": ["es"]})
    own = pd.DataFrame({"term": ["amable", "grosero"], "warmth": [1, -1]})
    assert scm_spacy.score(dump, lexicon=own, language="es")["warmth"].tolist() == [1]
    with pytest.warns(ScmWarning, match="another language"):
        scm_spacy.score(dump, lexicon=lexicon, language="es")


def test_a_tag_of_no_language_does_not_change_the_default():
    dump = pd.DataFrame({"text": ["amables", "honrada"], "lang": ["es-MX", "und"]})
    assert scm_spacy.score(dump, language=["es", "und"])["warmth"].tolist() == [1, 1]


def test_scoring_with_a_table_of_no_language_names_the_missing_rules():
    own = pd.DataFrame({"term": ["onesto", "ladro"], "warmth": [1, -1]})
    with pytest.warns(ScmWarning, match="scm lexicon install --language it"):
        scm_spacy.score(posts("it", 30), lexicon=own)


def test_languages_do_not_mix():
    with pytest.raises(ScmError, match="different languages"):
        scm_spacy.load_lexicon(["open-v1", "open-es"])
    with pytest.raises(ScmError, match="the projector is not"):
        scm_spacy.score(posts("es"), lexicon="open-es", polar=scm_spacy.load_projector())
    added = pd.DataFrame({"term": ["chachi piruli"], "warmth": [-1.0]})
    assert scm_spacy.load_lexicon(["open-es", added]).language == "es"


@pytest.mark.parametrize("code", OTHERS)
def test_the_components_agree_with_the_command_and_survive_saving(code, tmp_path):
    texts = [POSTS[code], "no honradísimas, j'aime pas l’honnêteté, non dell'onestà", "12"]
    nlp = spacy.blank(code)
    nlp.add_pipe("scm_lexicon", config={"negation": 5})
    nlp.add_pipe("scm_projector")
    rows = scm_spacy.score(pd.Series(texts), lexicon=NAMES[code], negation=5, polar=True)
    expected = rows[["warmth", "competence", "polar_warmth"]].astype(float).to_numpy()
    pipelines = [nlp]
    if code == "fr":
        nlp.to_disk(tmp_path)
        loaded = spacy.load(tmp_path)
        pipelines += [loaded, pickle.loads(pickle.dumps(nlp)), loaded.from_bytes(loaded.to_bytes())]
    for pipeline in pipelines:
        found = [
            [doc._.scm_wcts["warmth"], doc._.scm_wcts["competence"], doc._.scm_polar["warmth"]]
            for doc in pipeline.pipe(texts)
        ]
        assert pd.DataFrame(found, dtype=float).to_numpy() == pytest.approx(expected, nan_ok=True)


def test_a_projection_reads_negation_and_leaves_out_names():
    nlp = spacy.blank("es")
    nlp.add_pipe("scm_projector")
    assert nlp("No es amable.")._.scm_polar["warmth"] < 0 < nlp("Es amable.")._.scm_polar["warmth"]
    points = [nlp(f"{name} es amable.")._.scm_polar for name in ("Jamal", "Dolores", "Juan Guerra")]
    assert points[0] == points[1] == points[2]


def test_the_lexicon_sets_the_rules_in_any_pipeline():
    nlp = spacy.blank("en")
    nlp.add_pipe("scm_lexicon", config={"lexicon": "open-fr", "negation": 3})
    assert nlp("pas d'honnêteté")._.scm_wcts["warmth"] == -1


RULES = """names: Catalan, català
elisions: l', d'
stop_words: el, la, les, és, són, l', d'
feminine: - -a, -at -ada
plural: - -s, -a -es
negators: no
concord_negators: mai
"""
TABLE = "term\ttrust\tsociability\tcompetence\tmark\nhonrat\t3\t1\t0\t\ninfermer\t2\t3\t2\t\n"


@pytest.fixture
def fifth(write, tmp_path, monkeypatch):
    monkeypatch.setenv("SCM_SPACY_HOME", str(tmp_path / "home"))

    def fifth(rules=RULES, table=TABLE):
        write("home/languages/ca/rules.txt", rules)
        write("home/languages/ca/lexicon.tsv", table)
        write("home/languages/ca/targets/professions.txt", "nurse = infermer\n")

    return fifth


@quiet
def test_a_fifth_language_is_only_a_folder(fifth, tmp_path, monkeypatch):
    fifth()
    texts = pd.Series([f"L'infermera de la ciutat no és mai honrada {n}" for n in range(12)])
    scores = study(texts, "professions", lexicon="open-ca", negation=3).scores
    assert scores.set_index(["target", "dimension"]).loc[("nurse", "warmth"), "score"] == -1
    with pytest.raises(ScmError, match="no list genders in Catalan"):
        study(texts, "genders", lexicon="open-ca")

    nlp = spacy.blank("ca")
    nlp.add_pipe("scm_lexicon")
    nlp.to_disk(tmp_path / "saved")
    lexicon = scm_spacy.load_lexicon("open-ca")
    monkeypatch.setenv("SCM_SPACY_HOME", str(tmp_path / "elsewhere"))
    assert spacy.load(tmp_path / "saved")("d'honrades")._.scm_wcts["warmth"] == 1
    with pytest.raises(ScmError, match="whose rules are not installed"):
        scm_spacy.score(texts, lexicon=lexicon)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"rules": RULES + "negator: pas\n"}, "unknown class 'negator'"),
        ({"rules": RULES + "pas\n"}, "line 8: write a class"),
        ({"rules": RULES + "plural: -os\n"}, "must be a pair"),
        ({"table": TABLE + "dona\t\t\t\twoman\n"}, "line 4: 'woman' is not one of"),
        ({"table": TABLE + "dona\t5\t0\t0\t\n"}, "line 4: give either three ratings"),
        ({"table": TABLE + "dona\t1\t\t0\t\n"}, "line 4: give either three ratings"),
        ({"table": TABLE + "honrat\t1\t0\t0\t\n"}, "line 4: .*listed twice"),
    ],
)
def test_a_fault_in_a_folder_is_named(fifth, files, message):
    fifth(**files)
    with pytest.raises(ScmError, match=message):
        scm_spacy.lookup("honrat", lexicon="open-ca")


def test_english_reads_no_file_of_another_language():
    script = """
import sys, pandas, scm_spacy
sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0]))
scm_spacy.score(pandas.DataFrame({"text": ["kind"], "lang": ["en"]}))
"""
    opened = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "stop_words.txt" in opened
    assert "rules.txt" not in opened
    assert "lexicon.tsv" not in opened


@pytest.mark.parametrize(
    ("code", "singular", "plural"),
    [("es", "enfermero", "enfermeros"), ("fr", "immigré", "immigrés"), ("it", "medico", "medici")],
)
def test_a_plural_finds_only_itself_as_in_english_and_says_so(code, singular, plural):
    def posts(terms):
        texts = pd.Series([singular, plural])
        return scm_spacy.coterms(texts, {"t": terms}, lexicon=f"open-{code}")["posts"].iloc[-1]

    with pytest.warns(ScmWarning, match=f"To find all forms, list '{singular}'"):
        assert posts([plural]) == 1
    assert posts([singular]) == posts([singular, plural]) == 2
