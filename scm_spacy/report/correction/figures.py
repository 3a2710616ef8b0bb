"""Choose the figures of a study with ratings, and draw them."""

from collections.abc import Iterator

from scm_spacy.report.figures.corrected import MOST_ROWS, draw_corrected, draw_rating_agreement
from scm_spacy.report.study_figures import Captioned
from scm_spacy.studies.study import Study

_MOST_PANELS = 8


def correction_figures(study: Study, plane: list[str]) -> Iterator[Captioned]:
    """Every rated dimension is shown, whatever the `plane`."""
    if study.corrected is None or study.overall_corrected is None or study.rated_passages is None:
        return
    # Targets are shown over all cells if some of their cells have too few ratings.
    by_cell = study.corrected["score"].notna().all() or not study.record["settings"]["targets"]
    scores = (study.corrected if by_cell else study.overall_corrected).dropna(subset="score")
    shown = list(dict.fromkeys(scores["dimension"]))[:_MOST_PANELS]
    if shown:
        cut = f" Shown are the {MOST_ROWS} with the most ratings."
        caption = (
            "Corrected scores with 95% intervals, beside the measure's own unless that is far "
            "off their scale. A hollow marker is a thin score."
            f"{cut * int(scores['dimension'].value_counts().max() > MOST_ROWS)}"
        )
        yield Captioned("corrected", caption, draw_corrected(scores, dimensions=shown))
    passages = study.rated_passages.dropna(subset="score")
    shown = list(dict.fromkeys(passages["dimension"]))[:_MOST_PANELS]
    if shown:
        caption = (
            "Each rated passage's mean rating against its score, with the least-squares line. "
            "Where values are few, points are spread a little."
        )
        figure = draw_rating_agreement(passages, dimensions=shown)
        yield Captioned("rating_agreement", caption, figure)
