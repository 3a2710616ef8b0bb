"""Invented ratings in the layouts, and the packing, of the published lexicons."""

import io
import zipfile

WCST_HEADER = "term\twarmth (W)\tcompetence (C)\tsociability (S)\ttrust (T)\n"
WCST_WORDS = "kind\t0.900\t0.250\t0.900\t0.700\nnull\t-0.100\t-0.400\t-0.100\t0.000\n"
WCST_PHRASES = "can't stand\t-0.800\t0.100\t-0.800\t-0.300\n"
WCST = {
    "kind": [0.9, 0.25, 0.7, 0.9],
    "null": [-0.1, -0.4, 0, -0.1],
    "can't stand": [-0.8, 0.1, -0.3, -0.8],
}
VAD_HEADER = "term\tvalence\tarousal\tdominance\n"
VAD_WORDS = "kind\t0.800\t-0.200\t0.400\nmeek\t-0.100\t-0.600\t-0.900\n"
VAD_PHRASES = "top of class\t0.700\t0.100\t0.950\n"
VAD_1 = "kind\t0.900\t0.400\t0.700\nmeek\t0.450\t0.200\t0.050\n"
CLUTTER = {
    "README.txt": "How to use the lexicon\n\nterm: a word, with\ttabs\n",
    "Paper.pdf": b"%PDF-1.5\n\xe2\xe3\xcf\xd3\n",
    ".DS_Store": b"\0\0\0\1Bud1",
}


def warmth_file(means):
    header = "Term\tMean\tOrdinalClass\tMajorityLabel\tMajorityLabelRatio\tNumberAnnotations"
    rows = (f"{term}\t{mean}\t2\t2\t0.5\t4\t2,3,2,1\n" for term, mean in means.items())
    return f"{header}\tSetOfLabels\n" + "".join(rows)


def zipped(files, folder):
    """As macOS packs a folder, with a resource fork for each file."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{folder}/", "")
        for name, content in files.items():
            archive.writestr(f"{folder}/{name}", content)
            archive.writestr(f"__MACOSX/{folder}/._{name}", b"\0\5\x16\7\0\2\0\0Mac OS X")
    return buffer.getvalue()


def rows_of(lexicon):
    """Each term's values, with None for no rating."""
    return {
        term: [None if value != value else round(value, 6) for value in row]
        for term, row in zip(lexicon.terms, lexicon.values.tolist(), strict=True)
    }
