import dataclasses
import inspect
import json
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

if TYPE_CHECKING:
    from graphstore.passes.context import Context

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Pass:
    """A frozen dataclass whose fields are its options, and whose docstring is its help."""

    name: ClassVar[str]
    anchor: ClassVar[str | None] = None
    """The op that it runs on, such as `func.func`; None for any."""
    triggers: ClassVar[tuple[str, ...]] = ()
    """Where none of these ops is present, the pass has nothing to do and is skipped."""

    @property
    def title(self) -> str:
        """What reports and errors call it."""
        return self.name

    @property
    def is_confined(self) -> bool:
        """Whether it does the same to a program whichever others are beside it. All of ours do."""
        return type(self).__module__.startswith("graphstore.transforms.")

    def run(self, ir: "Context") -> None:
        raise NotImplementedError

    @classmethod
    def help(cls) -> str:
        return inspect.getdoc(cls) or ""

    @classmethod
    def option_help(cls) -> dict[str, str]:
        """By each option's name and default, as a pipeline would give them."""

        def written(default: object) -> str:
            return ",".join(map(str, default)) if isinstance(default, tuple) else json.dumps(default).strip('"')

        fields = cls.options().items()
        return {f"{name}={written(field.default)}": field.metadata.get("help", "") for name, field in fields}

    @classmethod
    def options(cls) -> dict[str, dataclasses.Field[Any]]:
        """By the names that a pipeline gives them."""
        return {field.name.replace("_", "-"): field for field in dataclasses.fields(cls)}


def option(default: T, help: str) -> T:
    """A field of a pass: a bool, an int, a str, or a tuple of str for a list."""
    return dataclasses.field(default=default, metadata={"help": help})


@dataclasses.dataclass(frozen=True)
class Pipeline(Pass):
    """A name for a pipeline on a module. It stands for its passes, which run and are reported one by one."""

    anchor = "builtin.module"
    text: ClassVar[str]
