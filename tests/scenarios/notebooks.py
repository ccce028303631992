"""Notebooks as Jupyter saves them."""

import json

from tests.scenarios.secrets import drawn


def code_cell(source, *, plot=None, printed=None):
    """`plot` is the seed of a 120 KB picture among the outputs."""
    outputs = [{"name": "stdout", "output_type": "stream", "text": [printed]}] if printed else []
    if plot is not None:
        outputs.append(
            {"data": {"image/png": drawn(120_000, seed=plot)}, "metadata": {}, "output_type": "display_data"}
        )
    source = source.splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": plot, "metadata": {}, "outputs": outputs, "source": source}


def notebook(*cells, indent=1):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=indent) + "\n"
