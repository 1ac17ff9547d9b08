"""The named queries. Those of passes skip the checks at run time, so they get them here."""

import pytest
from support import ROOT

from graphstore import queries
from graphstore.cypher.nulls import check_null_joins
from graphstore.cypher.order import check_order
from graphstore.cypher.paths import check_paths
from graphstore.cypher.respell import respelled

SOURCE = "".join(
    path.read_text("utf-8") for folder in ("graphstore", "transforms") for path in (ROOT / folder).rglob("*.py")
)


@pytest.mark.parametrize("name", [name for name in queries.names() if "/" in name])
def test_each_query_of_a_pass_is_used_and_avoids_the_traps(name):
    query = queries.named(name)
    check_null_joins(query)
    check_order(query)
    check_paths(query, lambda labels: 1 << 40)
    # Only an optional match can leave a group with nothing to collect.
    if "OPTIONAL" in query.text or "collect(" not in query.text:
        assert respelled(query).text == query.without_comments
    assert query.text.startswith("// ")
    assert f'"{name}"' in SOURCE
