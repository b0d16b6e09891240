"""A Jupyter notebook reads as the text that its cells show."""

import json
from pathlib import Path

import pytest

from benchhouse import InputError
from tests.readers.inputs import fixture, read, values


def cell(*outputs, source="run()"):
    return {"cell_type": "code", "source": [source], "outputs": list(outputs)}


def stream(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text.splitlines(keepends=True)}


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1)


@pytest.mark.parametrize("name", ["llama-bench.md", "llama-bench.json", "go.txt", "torch-utils-benchmark.txt"])
def test_a_cells_output_reads_as_it_does_bare(name):
    assert read(notebook(cell(stream(fixture(name))))) == read(fixture(name))


@pytest.mark.parametrize("start", [{"nbformat": 4}, {"metadata": {"kernelspec": {}}}])
def test_colab_and_kaggle_put_the_cells_last(start):
    text = fixture("llama-bench.md")
    assert values(json.dumps(start | {"cells": [cell(stream(text))]})) == values(text)


def test_a_number_in_two_pieces_is_whole_whatever_came_between():
    text = fixture("llama-bench.md")
    middle = text.index("4709.12") + 2
    pieces = stream(text[:middle]), stream("loading 7\n", "stderr"), stream(text[middle:])
    assert values(notebook(cell(*pieces))) == values(text)


def test_text_cells_and_a_cells_value_are_read_and_code_is_not():
    line = "{} time: [1 s 2 s 3 s]"
    value = {"output_type": "execute_result", "data": {"text/plain": line.format("value"), "image/png": "AAAA"}}
    cells = {"cell_type": "markdown", "source": line.format("pasted")}, cell(value, source=line.format("code"))
    assert values(notebook(*cells)) == [("pasted", 2), ("value", 2)]


def test_a_cut_notebook_is_refused():
    with pytest.raises(InputError, match="notebook is cut off"):
        read(notebook(cell(stream(fixture("llama-bench.md"))))[:-40])


def test_a_notebook_whose_command_names_a_model_is_not_kept(cli, sql):
    for name, command in {"private": "!llama-bench -m /home/alice/a.gguf", "public": "!go test -bench ."}.items():
        Path(name).write_text(notebook(cell(stream(fixture("go.txt")), source=command)))
    assert cli("ingest", "private", "public").code == 0
    assert sql("SELECT source FROM stored_sources") == [{"source": "public"}]
