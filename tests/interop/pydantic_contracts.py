"""Contracts as Pydantic writes them. Each has a twin in zod_contracts.js."""

from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field


class Verdict(StrEnum):
    PASS = "pass"
    REJECT = "reject"


class Severity(IntEnum):
    LOW = 1
    MIDDLING = 2
    HIGH = 3


class Place(BaseModel):
    line: int = Field(ge=1)
    quote: str = Field(min_length=1, max_length=200)


class Slip(BaseModel):
    kind: Literal["slip"]
    place: Place


class Gap(BaseModel):
    kind: Literal["gap"]
    after: Place
    words: int


class Remark(BaseModel):
    text: str
    replies: list["Remark"]


class Review(BaseModel):
    verdict: Verdict = Field(description="Whether the chapter may go on.")


class Nested(Review):
    first: Place
    others: list[Place] = Field(max_length=3)


class Optional(Review):
    note: str | None = None
    score: float = Field(default=0.5, ge=0, le=1)


class Nullable(Review):
    note: str | None
    place: Place | None


class Unions(Review):
    chapter: int | str
    faults: list[Annotated[Slip | Gap, Field(discriminator="kind")]]


class Enums(Review):
    severity: Severity
    tone: Literal["warm", "cold"] | None


class Formats(Review):
    id: UUID
    at: datetime
    by: str
    code: str = Field(pattern=r"^[A-Z]\d+$")


class Map(Review):
    counts: dict[str, int]


class Tuple(Review):
    span: tuple[int, str]


class Recursive(Review):
    thread: Remark


CONTRACTS = {model.__name__.lower(): model.model_json_schema() for model in Review.__subclasses__()}
