"""The published lexicons, as files, folders and zips."""

import openpyxl
import pytest
from lexicon_files import (
    CLUTTER,
    VAD_1,
    VAD_HEADER,
    VAD_PHRASES,
    VAD_WORDS,
    WCST,
    WCST_HEADER,
    WCST_PHRASES,
    WCST_WORDS,
    rows_of,
    warmth_file,
    zipped,
)

from scm_spacy import ScmError, ScmWarning, load_lexicon
from scm_spacy.lexicon.statistics import load_acquisition_ages

PLAIN_HEADER = "term\twarmth\tcompetence\tsociability\ttrust\n"
WCST_PARTS = {
    "Unigrams/unigrams-NRC-WCST-Lexicon-v1.0.txt": PLAIN_HEADER + WCST_WORDS,
    "MWE/mwe-NRC-WCST-Lexicon-v1.0.txt": PLAIN_HEADER + WCST_PHRASES,
}
WARMTH_FILES = {
    "NRC-CombinedWarmth-Lexicon.txt": warmth_file({"kind": 2.7, "sly": -1.5}),
    "NRC-MoralTrustworthy-Lexicon.txt": warmth_file({"kind": 1.8, "sly": -1.5}),
    "NRC-SocialWarmth-Lexicon.txt": warmth_file({"kind": 2.7, "sly": 0.3}),
}
VAD = {"kind": [0.4, 0.8, -0.2], "meek": [-0.9, -0.1, -0.6]}
TRANSLATED = (
    "English Word\tValence\tArousal\tDominance\tFrench\tSpanish\n"
    "kind\t0.9\t0.4\t0.7\tgentil\tamable\n"
    "nice\t0.7\t0.4\t0.5\tGentil\tagradable\n"
    "meek\t0.45\t0.2\t0.05\tNO TRANSLATION\tmanso\n"
)
SEEDS = (
    "Dictionary,term,PoS,sense,Dir\n"
    "Sociability,warm,ADJECTIVE,1,high\nSociability,warm,ADJECTIVE,2,high\n"
    "Morality,two_faced,ADJECTIVE,1,low\nAbility,sharp,ADJECTIVE,1,high\n"
    "Agency,sharp,ADJECTIVE,2,low\nAgency,bold,ADJECTIVE,1,high\nStatus,rich,ADJECTIVE,1,high\n"
)
FULL = (
    "original word,preprocessed word 1,Sociability dictionary,Sociability direction,"
    "Morality direction,Ability direction,Agency direction,Status direction\n"
    "Loyal,loyal,1,0,1,NA,NA,NA\ninept,inept,0,NA,NA,-1,-1,NA\nrich,rich,0,NA,NA,NA,NA,1\n"
)


@pytest.fixture(params=["folder", "zip"])
def download(request, write, tmp_path):
    def download(files):
        if request.param == "zip":
            return write("download.zip", zipped(CLUTTER | files, "Lexicon"))
        for name, content in (CLUTTER | files).items():
            write(f"download/{name}", content)
        return tmp_path / "download"

    return download


@pytest.mark.parametrize("name", ["NRC-WCST-Lexicon-v1.0.txt", "renamed.tsv"])
def test_wcst_file(write, name):
    loaded = load_lexicon(write(name, WCST_HEADER + WCST_WORDS + WCST_PHRASES))
    assert loaded.dimensions == ("warmth", "competence", "trust", "sociability")
    assert rows_of(loaded) == WCST
    assert loaded.name == "nrc-wcst"
    assert "Words of Warmth" in loaded.sources[0].citation


def test_wcst_download_uses_only_the_main_file(download):
    main = {"NRC-WCST-Lexicon-v1.0.txt": WCST_HEADER + WCST_WORDS + WCST_PHRASES}
    loaded = load_lexicon(download(WCST_PARTS | WARMTH_FILES | main))
    assert rows_of(loaded) == WCST
    assert len(loaded.sources) == 1


def test_wcst_words_and_phrases_are_joined(download):
    assert rows_of(load_lexicon(download(WCST_PARTS))) == WCST


@pytest.mark.parametrize(
    ("name", "dimension"), list(zip(WARMTH_FILES, ["warmth", "trust", "sociability"], strict=True))
)
def test_only_its_name_tells_what_a_warmth_file_rates(write, name, dimension):
    # The values lie within ±1, and are still of 3.
    loaded = load_lexicon(write(name, warmth_file({"none": -0.6, "t-shirt": 0.3})))
    assert loaded.dimensions == (dimension,)
    assert rows_of(loaded) == {"none": [-0.2], "t-shirt": [0.1]}


def test_a_renamed_warmth_file_is_refused(write):
    with pytest.raises(ScmError, match="Put warmth, trust or sociability in the name"):
        load_lexicon(write("lexicon.txt", warmth_file({"kind": 2})))


def test_warmth_download(download):
    loaded = load_lexicon(download(WARMTH_FILES))
    assert loaded.dimensions == ("warmth", "trust", "sociability")
    assert rows_of(loaded) == {"kind": [0.9, 0.6, 0.9], "sly": [-0.5, -0.5, 0.1]}


def test_vad_2_download(download):
    files = {
        "MWE/mwe-NRC-VAD-Lexicon-v2.1.txt": VAD_HEADER + VAD_PHRASES,
        "NRC-VAD-Lexicon-v2.1.txt": VAD_HEADER + VAD_WORDS + VAD_PHRASES,
        "OneFilePerDimension/dominance-NRC-VAD-Lexicon-v2.1.txt": "term\tdominance\nkind\t0.4\n",
        "Unigrams/unigrams-NRC-VAD-Lexicon-v2.1.txt": VAD_HEADER + VAD_WORDS,
    }
    loaded = load_lexicon(download(files))
    assert loaded.dimensions == ("competence", "valence", "arousal")
    assert rows_of(loaded) == VAD | {"top of class": [0.95, 0.7, 0.1]}


@pytest.mark.parametrize(
    ("name", "content", "scale"),
    [
        ("NRC-VAD-Lexicon.txt", VAD_1, "0 to 1"),
        ("BipolarScale/NRC-VAD-Lexicon.txt", VAD_WORDS, "-1 to 1"),
        ("NRC-VAD-Lexicon.txt", VAD_WORDS, "-1 to 1"),
    ],
)
def test_vad_1_has_no_header_and_two_scales(write, name, content, scale):
    loaded = load_lexicon(write(name, content))
    assert rows_of(loaded) == VAD
    assert loaded.sources[0].scale == scale


def test_vad_1_file_of_one_dimension(write):
    loaded = load_lexicon(write("dominance-NRC-VAD-Lexicon.txt", "boss\t1.000\nmeek\t0.050\n"))
    assert loaded.dimensions == ("competence",)
    assert rows_of(loaded) == {"boss": [1], "meek": [-0.9]}


def test_a_row_with_the_values_of_the_first_is_kept(write):
    path = write("valence-NRC-VAD-Lexicon.txt", "glad\t1.000\njolly\t1.000\nsad\t0.100\n")
    assert rows_of(load_lexicon(path)) == {"glad": [1], "jolly": [1], "sad": [-0.8]}


def test_vad_1_download_and_its_translations(download):
    path = download(
        {
            "BipolarScale/NRC-VAD-Lexicon.txt": VAD_WORDS,
            "ListOfLanguages.txt": "French\nSpanish\n",
            "NRC-VAD-Lexicon-ForVariousLanguages.txt": TRANSLATED,
            "NRC-VAD-Lexicon.txt": VAD_1,
        }
    )
    assert rows_of(load_lexicon(path)) == VAD
    assert rows_of(load_lexicon(path, language="french")) == {"gentil": [0.2, 0.6, -0.2]}
    with pytest.raises(ScmError, match="no 'Dutch', only 'French', 'Spanish'"):
        load_lexicon(path, language="Dutch")


def test_translated_vad_is_english_by_default(write):
    loaded = load_lexicon(write("NRC-VAD-Lexicon-ForVariousLanguages.txt", TRANSLATED))
    assert rows_of(loaded) == VAD | {"nice": [0, 0.4, -0.2]}


def test_an_own_table_takes_a_language_that_has_rules(lexicon):
    assert load_lexicon(lexicon, language="French").language == "fr"
    with pytest.raises(ScmError, match="rules only for 'en', 'es', 'fr', 'it'"):
        load_lexicon(lexicon, language="Polish")


@pytest.mark.parametrize("order", [1, -1])
def test_the_lower_case_entry_wins_a_clash(write, order):
    means = dict([("FALSE", -0.3), ("true", 1.5), ("false", -2.4)][::order])
    with pytest.warns(ScmWarning, match="twice with different values: 'false'"):
        loaded = load_lexicon(write("NRC-CombinedWarmth-Lexicon.txt", warmth_file(means)))
    assert rows_of(loaded) == {"false": [-0.8], "true": [0.5]}


def test_a_download_of_unknown_files_lists_them(download):
    with pytest.raises(ScmError, match=r"holds 'a\.csv', 'b\.csv'\. Give the path"):
        load_lexicon(download({"a.csv": "term,warmth\nkind,-1\n", "b.csv": "x\n"}))


def test_a_download_of_one_own_table(download):
    assert rows_of(load_lexicon(download({"a.csv": "term,warmth\nsly,-1\n"}))) == {"sly": [-1]}


def test_a_cut_zip_is_refused(write):
    packed = zipped({"NRC-WCST-Lexicon-v1.0.txt": WCST_HEADER + WCST_WORDS}, "Lexicon")
    with pytest.raises(ScmError, match="cut short"):
        load_lexicon(write("wcst.zip", packed[:140]))


def test_nicolas_seeds(write):
    assert rows_of(load_lexicon(write("Seed Dictionaries.csv", SEEDS))) == {
        "bold": [None, 1, None, None],
        "sharp": [None, 0, None, None],
        "two faced": [-1, None, -1, None],
        "warm": [1, None, None, 1],
    }


def test_nicolas_derivative(write):
    text = "dimension,term,dir\nwarmth,warm,high\ncompetence,dim,low\n"
    assert rows_of(load_lexicon(write("seeds.csv", text))) == {"warm": [1, None], "dim": [None, -1]}
    with pytest.raises(ScmError, match="line 3: 'lo' must be high or low"):
        load_lexicon(write("seeds.csv", text.replace("low", "lo")))


def test_nicolas_download_uses_the_full_dictionary(download):
    loaded = load_lexicon(download({"Seed Dictionaries.csv": SEEDS, "Full Dictionaries.csv": FULL}))
    assert rows_of(loaded) == {"inept": [None, -1, None, None], "loyal": [0.5, None, 1, 0]}
    assert "Nicolas" in loaded.sources[0].citation


AGES = [
    ["Word", "OccurTotal", "OccurNum", "Freq_pm", "Rating.Mean", "Rating.SD", "Dunno"],
    ["kind", 20, 19, "#N/A", 4.5, 1.5, 0.95],
    [None] * 7,
    ["null", 20, 20, 1.5, 11.25, 2.5, 1],
    ["zax", 20, 0, "NA", "NA", "NA", 0],
    [True, 20, 20, 9, 5, 1, 1],
]


def test_kuperman_csv(write):
    lines = (",".join("" if cell is None else str(cell) for cell in row) for row in AGES)
    path = write("AoA.csv", "\ufeff" + "\r".join(lines))
    assert load_acquisition_ages(path).to_dict() == {"kind": 4.5, "null": 11.25, "true": 5}
    with pytest.raises(ScmError, match=r"ages of acquisition, not ratings.*scm_spacy\.acquisition"):
        load_lexicon(path)


def test_kuperman_xlsx(tmp_path):
    book = openpyxl.Workbook()
    for row in AGES:
        book.active.append(row)
    book.save(tmp_path / "AoA.xlsx")
    ages = load_acquisition_ages(tmp_path / "AoA.xlsx")
    assert ages.to_dict() == {"kind": 4.5, "null": 11.25, "true": 5}


def test_a_last_row_of_kuperman_is_a_word_unless_it_adds_up(write):
    rows = "Word,Rating.Mean\nkind,4.5\ntea,3\n"
    assert load_acquisition_ages(write("AoA.csv", f"{rows}total,6"))["total"] == 6
    with pytest.warns(ScmWarning, match="line 4: 'Total' sums up"):
        ages = load_acquisition_ages(write("AoA.csv", f"{rows}Total,7.5"))
    assert ages.to_dict() == {"kind": 4.5, "tea": 3}
