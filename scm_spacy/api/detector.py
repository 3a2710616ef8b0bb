"""Public functions that run and compare trained detectors.

Experiments and tagging import spaCy and Matplotlib, so each function imports what it needs.
"""

import shutil
from collections.abc import Mapping
from typing import Any

import pandas as pd

from scm_spacy.corpus.documents import DocumentOptions
from scm_spacy.corpus.inputs import PostsInput
from scm_spacy.corpus.options import PostOptions
from scm_spacy.corpus.rows import Start, rows_as_frame, rows_to_file
from scm_spacy.corpus.workspace import output_folder, workspace
from scm_spacy.detector.data import docbins
from scm_spacy.detector.data.threads import parse_levels
from scm_spacy.detector.experiments import Experiment, Tagging
from scm_spacy.detector.pipelines import is_ready, on_gpu
from scm_spacy.detector.prediction import Detection, DetectionOptions
from scm_spacy.errors import ScmError, logged_warnings
from scm_spacy.io.files import PathInput, user_path
from scm_spacy.io.outputs import check_folder, new_record, refuse_to_replace
from scm_spacy.keywords import as_list, pick, takes
from scm_spacy.measures.stereotype_rows import StereotypeRows


@takes(DetectionOptions, PostOptions, DocumentOptions)
def detect(posts: PostsInput, model: PathInput | None = None, **options: Any) -> pd.DataFrame:
    """Give the probability that each post holds a stereotype.

    The ready-trained detector reads English, and needs no torch. It reads a long text in windows,
    and gives the probability of the highest. Only it takes `unit`, `documents` and `metadata`.

    With a pipeline of your own, a warning says if `context` is not the level that it was trained
    with. It learns that level from the `run.json` beside its training file. If there was none, or
    its training files differed in level, nothing is checked.

    Args:
        posts: Files, folders or patterns of posts, or a DataFrame or Series, as for `score`.
        model: The folder of a pipeline that `spacy train` wrote, such as `model/model-best`. The
            default is the ready-trained detector, which was trained on model-made labels.

    Returns:
        A row for each post, in input order: its `id`, the kept columns, and the probability of
        `stereotype`, or of each of a pipeline's labels but the `not_` ones. The ready-trained
        detector adds the `flagged_sentence` of each post at 0.5 or more. Rows of a DataFrame keep
        their index. The record of the run, with the model's thresholds, is in `.attrs["record"]`.
    """
    return rows_as_frame(_detecting(posts, model, options))


@takes(detect)
def detect_to_file(
    posts: PostsInput,
    model: PathInput | None = None,
    output: PathInput | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write the rows of `detect` to a file without holding them all. A broken run resumes.

    Args:
        output: A .csv, .jsonl or .parquet file, which must be given. Unreadable records go to
            `OUTPUT.rejects.jsonl`.

    Returns:
        The record of the run, which is also saved as `OUTPUT.run.json`.
    """
    if output is None:
        raise ScmError('Name the file to write, as in detect_to_file(posts, output="found.csv").')
    return rows_to_file(_detecting(posts, model, options), output)


def _detecting(posts: PostsInput, model: PathInput | None, options: dict[str, Any]) -> Start:
    if model is not None and not is_ready(model):
        return lambda outputs: Detection(posts, model, outputs, **options)
    own = pick(DetectionOptions, options)
    if parse_levels(own.context or ()) or own.context_column or own.parent_column:
        raise ScmError("The ready-trained detector reads each post alone. Give no context.")
    if own.gpu_id >= 0:
        raise ScmError("The ready-trained detector runs on the CPU. Leave --gpu-id out.")
    reading = as_list(own.keep), pick(PostOptions, options), pick(DocumentOptions, options)
    return lambda outputs: StereotypeRows(posts, model, own.encoder, *reading, outputs)


def experiment(
    plan: PathInput | Mapping[str, Any],
    output: PathInput,
    *,
    runs: int = 5,
    split: str = "test",
    keep_models: bool = False,
    scheduler: str | None = None,
    gpu_id: int = -1,
    progress: bool = True,
) -> Experiment:
    """Train variants of a detector over several seeds, and compare each with the first.

    The comparison is that of Pastells et al. (2024, section 4).

    Args:
        plan: A TOML file with a table for each variant, or a dict of the same shape. It may be
            nested at most 50 levels deep.
        output: The folder for the tables, the figure and `report.html`. It keeps the finished
            runs, so a later call trains only those that are missing or whose inputs have changed.
            An encoder or pipeline that is given by name is known only by that name.
        runs: How many seeds to train each variant with.
        split: Score on `"test"`, or on `"dev"` while choosing settings.
        keep_models: Save the model of each run.
        scheduler: The address of a Dask scheduler, to train on a cluster.
        gpu_id: The GPU to train on, or -1 for the CPU.
        progress: Show progress on standard error.

    Returns:
        The `summary` of the scores with their tests, further tables, and the `record`.
    """
    from scm_spacy.detector.experiments.comparison import compare
    from scm_spacy.detector.experiments.plan import read_plan
    from scm_spacy.report.experiment import FILES, write_experiment

    if runs < 2:
        raise ScmError(f"--runs is {runs}. A comparison needs 2 or more.")
    if split not in ("test", "dev"):
        raise ScmError(f"--split is {split!r}. Give test or dev.")
    variants = read_plan(plan)
    with output_folder(output, "experiment", FILES, variants.inputs) as space:
        folder = user_path(output)
        result = compare(variants, folder, runs, split, keep_models, scheduler, gpu_id, progress)
        write_experiment(result, space.drafts)
        space.add_record(result.record)
    return result


def tag_corpus(
    data: PathInput,
    output: PathInput,
    *,
    model: PathInput | None = None,
    config: PathInput | None = None,
    head: str | None = None,
    override: Mapping[str, Any] | None = None,
    folds: int = 5,
    seed: int = 0,
    gpu_id: int = -1,
    progress: bool = True,
) -> Tagging:
    """Give each text another detector's label, as Chiril et al. (2021, section 5.1) do.

    Give either `model` or `config`. With `config`, each training text is tagged by a model that
    was trained on the other folds, and dev and test by one that was trained on all of train.

    Args:
        data: A folder that `convert_corpus` wrote.
        output: The folder for the tagged copy of `data`, and for the `tagger`.
        model: A detector that was trained on another corpus.
        config: A config, or its name in `scm configs`, to train the tagger on this corpus.
        head: The head that gives the tag, if there are several.
        override: Settings of the config, such as `{"training.max_steps": 600}`.
        folds: How many folds of whole threads to cut train into.
        seed: The seed of the folds and of the training.
        gpu_id: The GPU to run on, or -1 for the CPU.
        progress: Show progress on standard error.

    Returns:
        The counts of the `tags` in each split, and the `record` of the run.
    """
    from scm_spacy.detector.experiments import tagging

    if (model is None) == (config is None) or (model and override):
        raise ScmError("Give --model, trained on another corpus, or --config to train on this one.")
    if folds < 2 or seed < 0:
        raise ScmError("--folds must be 2 or more, and --seed 0 or more.")
    source = docbins.read_folder(data).with_tags({})
    read: list[object] = [source.files, model, config]
    if config is not None:
        training = tagging.TaggerTraining(source, config, head, override or {}, seed)
        read += training.files
    folder = check_folder(output, "data tag", [*docbins.DOCBINS, "rows.csv", "tagger"], read)
    refuse_to_replace((folder / "tagger").rglob("*"), read)
    work = workspace(folder / ".scm-work", folder)
    with on_gpu(gpu_id), logged_warnings() as warnings, work as space:
        if model is None:
            tagger, train_tags = training.run(folds, space.scratch, gpu_id, progress)
        else:
            tagger = tagging.load_tagger(model, head, source)
            train_tags = tagger.tags(source.splits["train"])
        tags = {"train": train_tags}
        tags |= {x: tagger.tags(source.splits[x]) for x in source.splits if x != "train"}
        table = tagging.count_tags(tags)
        tagger.to_disk(space.drafts / "tagger")
        settings: dict[str, Any] = {"model": model, "config": config, "override": override}
        settings |= {"head": tagger.head, "folds": folds if config else None, "seed": seed}
        settings |= {"language": source.language, **docbins.context_options(source.folder)}
        written = [*docbins.output_names(source.splits, "rows"), "tagger"]
        record = new_record(
            "data tag", warnings, data=source.folder, settings=settings, outputs=written
        )
        tagged = source.with_tags(tags).splits
        docbins.write_folder(folder, tagged, {"rows": source.rows}, record, source.language)
        shutil.rmtree(folder / "tagger", ignore_errors=True)
        (space.drafts / "tagger").replace(folder / "tagger")
    return Tagging(table, record)
