"""The queries that fetch just the columns that an analysis needs, while its libraries are still being imported.

Joining an edge to the `id` of an end takes Kùzu four times as long as reading the edge. So edges come with Kùzu's own
offsets of their ends (`at`), which hold for as long as one database is read.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from graphstore.backends import InMemory, OnDisk
from graphstore.cypher.tokens import Cypher
from graphstore.engine.database import Result
from graphstore.engine.needs import Needs, needs_of
from graphstore.progress import stage

if TYPE_CHECKING:
    import polars as pl

OPS = """MATCH (o:Op) RETURN o.id AS op, offset(id(o)) AS at, o.name AS name, o.line AS line,
    o.parent AS parent, o.block AS block, o.last AS last"""
VALUES = """MATCH (v:Value) RETURN v.id AS id, offset(id(v)) AS at, v.op AS op, v.block AS block, v.index AS index,
    v.type AS type"""
USES = "MATCH (o:Op)-[u:USES]->(v:Value) RETURN offset(id(o)) AS at, u.index AS index, offset(id(v)) AS value"
BRANCHES = "MATCH (o:Op)-[e:BRANCHES_TO]->(b:Block) RETURN offset(id(o)) AS at, e.index AS index, b.id AS block"
REFERENCES = "MATCH (o:Op)-[:REFERS_TO]->(f:Op) RETURN o.id AS op, f.id AS function"
FEEDS = "MATCH (a:Op)-[:FEEDS]->(b:Op) RETURN offset(id(a)) AS producer, offset(id(b)) AS consumer"
ATTRIBUTES = "MATCH (a:Attr) RETURN a.id AS attribute, a.name AS name, a.value AS value"
HAS_ATTRIBUTE = "MATCH (o:Op)-[:HAS_ATTR]->(a:Attr) RETURN offset(id(o)) AS at, a.id AS attribute"
LATER_REGIONS = "MATCH (r:Region)-[:HAS_BLOCK]->(b:Block) WHERE r.index > 0 RETURN r.op AS op, r.index AS region"
FUNCTIONS = "MATCH (o:Op) WHERE o.name ENDS WITH '.func' RETURN o.id AS op, o.func AS func"
PROGRAMS = "MATCH (p:Program) RETURN p.name AS program ORDER BY p.id"
SCOPES = "MATCH (o:Op) WHERE o.scope <> '' RETURN o.id AS op, o.scope AS scope"
VALUE_NAMES = "MATCH (v:Value) WHERE v.name <> '' RETURN v.id, v.name"

# In the order that they are needed.
FOR_COSTS = (OPS, REFERENCES, VALUES, BRANCHES)
FOR_DATAFLOW = (OPS, REFERENCES, VALUES, USES, BRANCHES, FUNCTIONS, SCOPES)
FOR_DIFF = (OPS, VALUES, USES, BRANCHES, HAS_ATTRIBUTE, ATTRIBUTES, LATER_REGIONS, FUNCTIONS, SCOPES)

# A store in memory loads its graph anew, with other offsets, when a query needs more columns. So all come at once.
_COLUMNS = "id name dialect program func parent block last line scope device op index type dtype value text int"
_LOADED = Needs(properties=frozenset(_COLUMNS.split()), attribute_names=None)


class Fetcher:
    def __init__(self, backend: InMemory | OnDisk) -> None:
        self._snapshot, self.extents = backend.snapshot(), backend.extents()
        self._started: dict[str, Future[Result]] = {}

    def start(self, *queries: str) -> "Fetcher":
        """Has Kùzu run the queries, one after another, on another thread."""
        tables = frozenset(table for query in queries for table in needs_of(Cypher(query)).tables)
        database, worker = self._snapshot(_LOADED | Needs(tables)), ThreadPoolExecutor(1)
        self._started |= {query: worker.submit(database.execute, query) for query in queries}
        worker.shutdown(wait=False)
        return self

    def fetch(self, query: str) -> "pl.DataFrame":
        if query not in self._started:
            self.start(query)
        with stage("reading the graph"):
            return self._started.pop(query).result().frame()
