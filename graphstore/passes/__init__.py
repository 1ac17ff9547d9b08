"""What a pass is, and what it runs with."""

from graphstore.cypher.tokens import Cypher
from graphstore.passes.base import Pass, Pipeline, option
from graphstore.passes.context import Context

__all__ = ["Context", "Cypher", "Pass", "Pipeline", "option"]
