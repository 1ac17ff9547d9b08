"""Properties of the parser, verifier and printer on random text. GRAPHSTORE_SEEDS sets how much of it."""

import os
from random import Random

import pytest
from random_text import SAMPLES, damaged, random_program, relaid
from support import ir, tables_of, text_of

import graphstore
from graphstore.ir.tables import SCHEMAS
from graphstore.sources import Source
from graphstore.syntax.reader import read
from graphstore.verify import verify

SEEDS = range(int(os.environ.get("GRAPHSTORE_SEEDS", "20")))


def read_natively(text):
    """Never by an installed MLIR tool, as an unknown op otherwise would be."""
    tables = read(Source.of_text("main", text))
    verify(tables)
    return tables


def rows_of(text):
    """The tables, without what says where or how a thing was written."""
    tables = tables_of(text)
    frames = {name: tables.frame(name).drop("line", "column", "checksum", strict=False) for name in SCHEMAS}
    frames["definitions"] = tables.definitions.select("kind", "name")
    return {name: frame.rows() for name, frame in frames.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_layout_does_not_change_the_tables(seed):
    random = Random(seed)
    for text in (random_program(random), random.choice(SAMPLES)):
        expected = rows_of(text)
        for _ in range(2):
            assert rows_of(relaid(text, random)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_prints_as_the_same_ir(seed):
    text = random_program(Random(seed))
    generic = ir(text)
    assert ir(text_of(tables_of(text))) == ir(text_of(tables_of(generic))) == generic


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_text_is_refused_or_prints_as_the_same_ir(seed):
    random = Random(seed)
    for _ in range(15):
        text = damaged(random.choice(SAMPLES), random)
        try:
            printed = text_of(read_natively(text))
        except graphstore.Error as error:
            assert "error: " in str(error)
        else:
            assert ir(printed) == ir(text)
