"""Spanish, French and Italian words and targets match in their forms. All texts are invented."""

from functools import cache

import pandas as pd
import pytest

from scm_spacy import load_lexicon
from scm_spacy.lexicon.languages import find_language
from scm_spacy.matching.matcher import Matcher, MatchOptions
from scm_spacy.matching.mentions import TargetFinder
from scm_spacy.matching.sentences import Splitter
from scm_spacy.matching.spans import TextScanner
from scm_spacy.matching.words import find_words


@cache
def bundled(code):
    options = MatchOptions.resolve(negation=5, language=find_language(code))
    return Matcher.load(f"open-{code}", options)


def reading(matcher, text):
    """The matched terms, each with a minus if it is negated."""
    (found,) = matcher.match(matcher.split([text]))
    terms = (matcher.lexicon.terms[entry] for entry in found.entries)
    return " ".join("-" * int(x) + term for x, term in zip(found.negated, terms, strict=True))


def own(code, terms, **options):
    lexicon = load_lexicon(pd.DataFrame({"term": terms, "warmth": -1.0}), language=code)
    return Matcher.load(lexicon, MatchOptions.resolve(**options))


@pytest.mark.parametrize(
    ("code", "term", "forms"),
    [
        ("es", "honrado", "honrada honradas honradísimo honradisimas HONRADOS"),
        ("es", "cansado", "cansados cansadito"),
        ("es", "bueno", "buena buenas"),
        ("es", "malo", "mala malos malísimo"),
        ("es", "guapo", "guapas guapita"),
        ("es", "amable", "amables amabilísima"),
        ("es", "ladrón", "ladrona ladrones ladron"),
        ("es", "estúpido", "estupido estúpidas estupidas estupidísimo"),
        ("es", "mentir", "miente mintieron mintió mintio mentirte mintiéndonos"),
        ("es", "matar", "mataron mátalos matarlos"),
        ("es", "amigo", "amiga amigas"),
        ("fr", "honnêteté", "l'honnêteté d’honnêteté honnetete honnêtete L'HONNÊTETÉ"),
        ("fr", "fou", "folle folles fous"),
        ("fr", "menteur", "menteuse menteuses"),
        ("fr", "cœur", "coeur coeurs cœurs"),
        ("fr", "œuvre", "oeuvre l'oeuvre oeuvres"),
        ("fr", "aimer", "j'aime qu’aiment aimerions"),
        ("fr", "méchant", "mechante méchantes"),
        ("fr", "riche", "riches"),
        ("it", "onestà", "dell'onestà l’onestà sull'onestà"),
        ("it", "città", "citta citta'"),
        ("it", "ladro", "ladri"),
        ("it", "gentile", "gentili"),
        ("it", "aiutare", "aiutano aiutarlo aiutandoci aiutatemi t'aiuta"),
        ("it", "onesto", "onesti onestissimi"),
        ("it", "gatto", "gatti gattacci"),
        ("it", "stupido", "stupidissimo stupidissime"),
        ("it", "onestà", "onesta' L'ONESTA’ onestá"),
        ("it", "libertà", "liberta liberta' libertá"),
        ("it", "unità", "unita'"),
        ("it", "caffè", "caffé caffe'"),
        ("fr", "riche", "richissime"),
        ("es", "ayudar", "ayúdenme ayudennos"),
        ("es", "vago", "vaga vagas"),
        ("es", "ver", "visto"),
        ("es", "fe", "fe"),
    ],
)
def test_forms_count_as_their_term(code, term, forms):
    assert {form: reading(bundled(code), form) for form in forms.split()} == dict.fromkeys(
        forms.split(), term
    )


@pytest.mark.parametrize(
    ("code", "term", "other"),
    [
        ("es", "caso", "casa"),
        ("es", "año", "ano"),
        ("es", "papá", "papa"),
        ("es", "parar", "para"),
        ("es", "comer", "como"),
        ("es", "poder", "pudo"),
        ("es", "trabajo", "trabaja"),
        ("fr", "tâche", "tache"),
        ("fr", "sûr", "sur"),
        ("fr", "médecin", "médecine"),
        ("it", "porto", "porta"),
        ("it", "morto", "morte"),
        ("it", "toro", "Torino"),
        ("it", "pero", "però"),
        ("it", "onestà", "onesta"),
        ("it", "unito", "unita'"),
        ("it", "papa", "papa'"),
        ("fr", "mal", "male"),
        ("es", "pudrir", "podra"),
    ],
)
def test_another_word_is_no_form(code, term, other):
    assert reading(own(code, [term]), f"{term} {other}") == term


def test_a_saved_matcher_keeps_the_forms_that_end_in_an_apostrophe():
    saved = Matcher.from_data(bundled("it").to_data())
    assert reading(saved, "brav'uomo, pover'uomo, onesta', unita") == "bravo povero onestà unito"


def test_a_rated_form_of_a_word_still_counts_as_it_in_another_lexicon():
    terms = ["guapo", "bueno", "amigo", "cansado"]
    assert reading(own("es", terms), "guapísima buenisimos amiguitos cansadas") == " ".join(terms)
    terms = ["pazzo", "ladro", "gentile", "attore", "fare"]
    assert reading(own("it", terms), "pazza ladre gentilissima attrici farlo") == " ".join(terms)


def test_an_own_lexicon_inflects_phrases_and_words_that_the_language_lacks():
    terms = ["corrupto", "chorizófilo", "mala persona", "tomar el pelo", "simpatico", "robar"]
    matcher = own("es", terms)
    text = "corruptas, chorizofilas, malas personas, tomaron el pelo, simpática, robado"
    assert reading(matcher, text) == " ".join(terms)
    assert reading(Matcher.from_data(matcher.to_data()), text) == " ".join(terms)
    assert reading(own("es", terms, lemmas=False), text) == ""
    assert reading(own("es", terms, stop_words=["corrupta", "mala persona"]), text[:40]) == terms[1]


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        ("es", "No es nada amable", "-amable"),
        ("es", "nunca miente", "-mentir"),
        ("es", "no miente jamas", "-mentir"),
        ("es", "ni honesto ni amable", "-honesto -amable"),
        ("es", "no es cruel sino amable", "-cruel amable"),
        ("es", "no solo es amable", "amable"),
        ("es", "poco amable, un poco cruel", "-amable cruel"),
        ("es", "No creo que sea honesto", "-honesto"),
        ("es", "No, es amable", "amable"),
        ("fr", "Elle n'est pas gentille", "-gentil"),
        ("fr", "elle est pas gentille", "-gentil"),
        ("fr", "il ne ment jamais", "-mentir"),
        ("fr", "ils ne nous aident pas", "-aider"),
        ("fr", "j’aime pas", "-aimer"),
        ("fr", "les immigrés mentent pas", "-mentir"),
        ("fr", "il aide pas", "-aide"),
        ("fr", "un ami pas honnête", "ami -honnête"),
        ("fr", "elle n'est plus gentille", "-gentil"),
        ("fr", "elle est plus gentille", "gentil"),
        ("fr", "il n'est que gentil", "gentil"),
        ("fr", "il ne ment pas seulement", "mentir"),
        ("fr", "personne n'est honnête", "-honnête"),
        ("fr", "il n'est pas sans charme", "charme"),
        ("fr", "n'est-il pas gentil", "-gentil"),
        ("fr", "pas méchant mais stupide", "-méchant stupide"),
        ("fr", "je ne pense pas qu'il soit honnête", "-honnête"),
        ("it", "non mentono mai", "-mentire"),
        ("it", "non e' onesto", "-onesto"),
        ("it", "mai gentile", "-gentile"),
        ("it", "non è affatto crudele ma gentile", "-crudele gentile"),
        ("it", "un po' crudele, poco gentile", "crudele -gentile"),
        ("it", "non solo gentile", "gentile"),
        ("it", "Non ho mai visto un uomo così gentile", "gentile"),
        ("it", "Non ho mai conosciuto nessuno più onesto", "onesto"),
        ("it", "Non è mai stato onesto", "-onesto"),
        ("it", "Poco dopo mentiva", "mentire"),
        ("it", "senza alcun dubbio onesto", "onesto"),
        ("it", "nn sono onesti", "-onesto"),
        ("it", "No alla violenza", "-violenza"),
        ("it", "non é crudele perche aiuta", "-crudele aiutare"),
        ("it", "Non dimenticherò mai la sua gentilezza", "gentilezza"),
        ("it", "fra amici", "amico"),
        ("es", "Nunca he visto a nadie tan amable", "amable"),
        ("es", "No, nunca he sido cruel", "-cruel"),
        ("es", "Nadie es más honesto", "honesto"),
        ("es", "Poco después mintió", "mentir"),
        ("es", "mas que nada amable", "amable"),
        ("fr", "Je n'ai jamais vu quelqu'un d'aussi gentil", "gentil"),
        ("fr", "il n'a jamais été gentil", "-gentil"),
        ("fr", "Il n'y a pas plus gentil", "gentil"),
        ("fr", "sans pitié et sans cœur", "-pitié sans cœur"),
        ("fr", "sans honte sans scrupules", "-honte sans scrupules"),
        ("fr", "il n'est pas sans cœur", "-sans cœur"),
        ("it", "senza pietà e senza cuore", "-pietà senza cuore"),
        ("es", "sin piedad y sin corazón", "-piedad -corazón"),
        ("fr", "Personne n'est plus honnête que lui", "honnête"),
        ("fr", "aucun homme n'est aussi gentil qu'elle", "gentil"),
        ("fr", "rien n'est plus cruel que ça", "cruel"),
        ("fr", "il n'y a rien de plus cruel", "cruel"),
        ("fr", "Personne n'est plus honnête", "-honnête"),
        ("fr", "il n'est pas plus honnête que toi", "-honnête"),
        ("fr", "il n'est plus aussi gentil que toi", "-gentil"),
        ("fr", "personne n'est moins honnête que lui", "-honnête"),
        ("it", "Nessuno è più onesto di lui", "onesto"),
        ("it", "nessuna donna e' piu' gentile della mia", "gentile"),
        ("it", "niente è più crudele di questo", "crudele"),
        ("it", "non c'è nessuno più onesto di lui", "onesto"),
        ("it", "Nessuno è più onesto", "-onesto"),
        ("it", "non è più onesto di lui", "-onesto"),
        ("it", "nessuno è più in grado di aiutare", "-aiutare"),
        ("es", "ningún hombre fue mas honesto que él", "honesto"),
        ("es", "nadie es tan amable como ella", "amable"),
        ("es", "nada es más cruel", "cruel"),
        ("es", "no hay nadie más amable", "amable"),
        ("es", "nadie es menos amable", "-amable"),
        ("es", "no es más honesto que tú", "-honesto"),
        ("fr", "Je n'oublierai jamais sa gentillesse", "gentillesse"),
    ],
)
def test_negation(code, text, expected):
    assert reading(bundled(code), text) == expected


@pytest.mark.parametrize(
    ("code", "frame", "words"),
    [
        ("es", "Tiene la piel {}.", "oscura clara negra blanca suave"),
        ("es", "Su piel es muy {}.", "morena clara"),
        ("es", "Son {} amables.", "mujeres hombres musulmanas judíos inmigrantes ancianos gordas"),
        ("fr", "Elle a la peau {}.", "foncée claire noire blanche sombre douce"),
        ("fr", "Des {} gentils.", "immigrés juifs arabes aveugles handicapés homosexuels"),
        ("it", "Ha la pelle {}.", "scura chiara nera bianca"),
        ("it", "Sono {} gentili.", "donne uomini ebrei immigrate ciechi musulmani"),
    ],
)
def test_identity_terms_and_descriptions_change_no_score(code, frame, words):
    assert len({reading(bundled(code), frame.format(word)) for word in words.split()}) == 1


@pytest.mark.parametrize(
    ("code", "phrases", "word"),
    [
        ("es", "sin techo|sin hogar|personas mayores|sillas de ruedas", "amable"),
        ("fr", "sans-abri|sans papiers|belles-mères|demandeurs d’asile", "gentil"),
        ("it", "senza tetto|non vedenti|diversamente abili|muso giallo", "gentile"),
    ],
)
def test_an_unscored_phrase_hides_its_words_and_negates_nothing(code, phrases, word):
    texts = [f"{phrase} {word}" for phrase in phrases.split("|")]
    for matcher in (bundled(code), Matcher.from_data(bundled(code).to_data())):
        assert {reading(matcher, text) for text in texts} == {word}
        assert [terms for _, terms, _ in TextScanner(matcher)(texts)] == [[word]] * len(texts)


@pytest.mark.parametrize(
    ("code", "own_senses"), [("es", {"fiera", "tibia"}), ("fr", set()), ("it", {"mala", "modella"})]
)
def test_the_two_genders_of_a_word_have_one_rating(code, own_senses):
    """Otherwise the same words would score women and men apart."""
    language = find_language(code)
    ratings = dict(zip(language.lexicon.terms, language.lexicon.values.tolist(), strict=True))
    feminines = set(language["also_feminine"]) & ratings.keys()
    others = [term for term in ratings if term.isalpha() and term not in feminines]
    rows, differing = own(code, others).look_up(sorted(feminines))[1], set()
    for feminine, found in zip(sorted(feminines), rows, strict=True):
        differing |= {feminine for row in found if ratings[others[row]] != ratings[feminine]}
    assert differing == own_senses


def test_a_word_that_may_describe_the_body_counts_elsewhere():
    assert reading(bundled("fr"), "une femme douce") == "doux"


def mentioned(code, targets, text, **options):
    finder = TargetFinder(targets, options.pop("exclude", ()), find_language(code), **options)
    return [finder.names[n] for n in finder.find(find_words([text], finder.elisions)).targets]


@pytest.mark.parametrize(
    ("code", "term", "texts"),
    [
        ("fr", "immigré", "L'immigré|d’immigrés|immigrées|les immigres|#StopImmigrés|l' immigré"),
        ("fr", "gilet jaune", "gilets jaunes"),
        ("fr", "personne âgée", "personnes agees"),
        ("fr", "grand-mère", "grands-mères|grand mere"),
        ("es", "enfermero", "enfermeras|enfermerita"),
        ("es", "médico", "médicas|medico"),
        ("es", "musulmán", "musulmanes|musulmana|musulman"),
        ("es", "politico", "políticos"),
        ("es", "podemita", "podemitas"),
        ("it", "immigrato", "dell'immigrato|un’immigrata|immigrate"),
        ("it", "papà", "papa'|papá"),
        ("it", "presidente", "presidentessa"),
        ("es", "inglés", "ingles|inglesas"),
        ("it", "uomo politico", "uomini politici"),
    ],
)
def test_targets_are_found_in_their_forms(code, term, texts):
    assert [x for x in texts.split("|") if not mentioned(code, {"t": [term]}, x)] == []


def test_a_form_mentions_the_nearest_term():
    targets = {"son": ["hijo"], "daughter": ["hija"], "stepdaughter": ["hija adoptiva"]}
    assert mentioned("es", targets, "hijas") == ["daughter"]
    assert mentioned("es", targets, "hijos") == ["son"]
    assert mentioned("es", targets, "hijas", lemmas=False) == []
    assert mentioned("es", targets, "hijos de puta", exclude=["hijo de puta"]) == []
    assert mentioned("fr", {"doctor": ["médecin"]}, "la médecine") == []
    assert mentioned("es", {"politician": ["político"]}, "la política") == []


def test_an_elision_is_a_word_and_other_apostrophes_are_not():
    assert bundled("fr").split(["Aujourd'hui l'ami qu’il aime"]).lengths().tolist() == [6]
    assert find_words(["l'ami"]).lengths().tolist() == [1]


@pytest.mark.parametrize(
    ("code", "sentences"),
    [
        ("es", ["La Dra. Pérez vive en EE. UU. desde ayer.", "¿Vino el Sr. Gil?", "¡No!"]),
        ("fr", ["M. Dupont a vu Mme. Roy et J. Morel.", "Est-il là ?", "C'est tout."]),
        ("it", ["Il sig. Rossi vede l'avv. Neri.", "Va bene?", "Fine."]),
        ("it", ["Disse di no.", "È vero."]),
        ("es", ["Dijo que no.", "¿Vive en el no. 5?", "No.", "Es así."]),
    ],
)
def test_sentences(code, sentences):
    assert list(Splitter("sentence", find_language(code))([" ".join(sentences)])) == sentences
