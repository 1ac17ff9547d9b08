"""What a pass is, and running pipelines of them."""

from graphstore.cypher.tokens import Cypher
from graphstore.passes.base import Pass, Pipeline, option
from graphstore.passes.context import Context

__all__ = ["Context", "Cypher", "Pass", "Pipeline", "option"]
