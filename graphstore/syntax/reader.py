"""Text to tables."""

from graphstore.errors import Place
from graphstore.ir.combine import compact
from graphstore.ir.tables import Tables, rows
from graphstore.sources import Source
from graphstore.syntax.custom.tfg import with_controls_named
from graphstore.syntax.definitions import definitions
from graphstore.syntax.expansion import Expansion
from graphstore.syntax.outline import Outline
from graphstore.syntax.resolution import resolved_successors, resolved_uses
from graphstore.syntax.scanner import ParseError
from graphstore.threads import in_background


def read(source: Source) -> Tables:
    """The one program of a source, with every name resolved. It isn't verified."""
    try:
        checksum = in_background(lambda: source.checksum)
        return compact(_tables(source, Expansion(Outline(source)), checksum.result()))
    except ParseError as error:
        raise error.at(Place.at(source.file, source.text(), error.offset)) from None


def _tables(source: Source, expansion: Expansion, checksum: int) -> Tables:
    values, attributes = in_background(expansion.value_rows), in_background(expansion.attribute_rows)
    tables = Tables.empty({} if source.on_disk else {source.program: source.data}).replace(
        programs=rows("programs", name=[source.program], source=source.file, checksum=checksum, root=0),
        ops=expansion.op_rows(),
        regions=expansion.region_rows(),
        blocks=expansion.block_rows,
        definitions=definitions(expansion),
        values=values.result(),
    )
    tables = with_controls_named(tables)
    layout = in_background(lambda: tables.layout)
    uses, successors = resolved_uses(expansion, tables), resolved_successors(expansion, tables)
    layout.result()
    return tables.replace(uses=uses, successors=successors, attributes=attributes.result())
