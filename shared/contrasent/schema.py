"""The two kinds of schema, and their errors in plain words."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, GetCoreSchemaHandler, ValidationError
from pydantic_core import CoreSchema

from contrasent.core.errors import InputError

T = TypeVar("T", bound=BaseModel)
Label = Annotated[str, BeforeValidator(lambda one: str(one) if isinstance(one, Real) else one)]


def _fail_fast(part: Any, handler: GetCoreSchemaHandler, followed: set[str]) -> None:
    if isinstance(part, list | tuple):
        for inner in part:
            _fail_fast(inner, handler, followed)
    elif isinstance(part, dict):
        kind = part.get("type")
        if kind in ("list", "tuple", "dict"):
            part["fail_fast"] = True
        elif kind == "definition-ref" and part["schema_ref"] not in followed:
            followed.add(part["schema_ref"])
            _fail_fast(handler.resolve_ref_schema(part), handler, followed)
        inside = [inner for key, inner in part.items() if key not in ("default", "metadata")]
        _fail_fast(inside, handler, followed)


class Input(BaseModel):
    """What a caller sends. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        """Lists and mappings stop at their first bad item, since each error takes a kilobyte."""
        schema = handler(source)
        _fail_fast(schema, handler, set())
        return schema


class Output(BaseModel):
    """What contrasent answers. Readers ignore the fields that later versions add."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Problem(Output):
    """An error, in the form of RFC 9457."""

    type: str
    """`urn:contrasent:problem:` and then the kind of error, such as `invalid-input`."""
    title: str
    status: int
    detail: str
    """The cause and the remedy."""


VERSION_HEADER = "Contrasent-Version"  # the caller's
PROBLEM_TYPE_PREFIX = "urn:contrasent:problem:"
PROBLEM_MEDIA_TYPE = "application/problem+json"

_MOST_EXPLAINED = 5


def explain(errors: Sequence[Mapping[str, Any]]) -> str:
    """pydantic's errors as one line."""
    lines = []
    for error in errors[:_MOST_EXPLAINED]:
        names = [f"`{part[:200]}`" for part in error["loc"] if isinstance(part, str)]
        last = error["loc"][-1] if error["loc"] else None
        is_item = isinstance(last, int) and error["type"] != "json_invalid"
        item = f", item {error['loc'][-1] + 1}" if is_item else ""
        message = {
            "extra_forbidden": "there is no such option here; the reference lists them",
            "json_invalid": f"it is not valid JSON, at character {last}",
            "union_tag_not_found": 'give the job\'s "kind", such as "synthesize"',
            "model_attributes_type": "send a JSON object, as Content-Type application/json",
        }.get(error["type"], error["msg"][:1].lower() + error["msg"][1:200])
        lines.append(f"{names[-1] if names else 'body'}{item}: {message}")
    more = len(errors) - len(lines)
    return "; ".join(lines) + (f"; and {more} more" if more else "")


def validated(schema: type[T], given: Mapping[str, Any]) -> T:
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        raise InputError(explain(error.errors())) from error


def taken(schema: type[T], options: dict[str, Any]) -> T:
    """Of a call's options, the schema's own. They leave the others."""
    return validated(schema, {f: options.pop(f) for f in schema.model_fields if f in options})
