"""What the settings of all experiments share. A field's title and description appear in the form."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator, ValidationInfo

from esn_core.data import Data, Fetch

MOST_GENES = 120_000_000
DAY = 86_400
LONGEST_GENERATION, LONGEST_RUN = 120, 7 * DAY  # seconds of one core, as `Settings.work` reckons them


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _as_data(value: Any, info: ValidationInfo) -> Data:
    """The context of a validation is the function that fetches data by its key."""
    if isinstance(value, str) and info.context:
        return Data(value, info.context)
    if not isinstance(value, Data):
        raise ValueError("should come from a file")
    return value


Own = Annotated[Data, PlainValidator(_as_data), PlainSerializer(lambda data: data.key, when_used="json")]
AnyCase = BeforeValidator(_lower_case)
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
Real = Annotated[float, BeforeValidator(_not_a_switch)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Search(Section):
    population: Whole = Field(500, ge=2, le=20_000, title="Population", description="Reservoirs in a generation.")
    generations: Whole = Field(
        1000, ge=1, le=1_000_000, title="Generations", description="A run can be extended afterwards."
    )
    algorithm: Annotated[Literal["nsga2", "random"], AnyCase] = Field(
        "nsga2", title="Algorithm", description="Random search draws each child afresh: the baseline."
    )
    copies: Annotated[Literal["drop", "keep"], AnyCase] = Field(
        "drop", title="Copies", description="Children equal to a parent. If kept, they can take over."
    )


class Settings(Section):
    experiment: str
    seed: Whole = Field(0, ge=0, lt=2**53, title="Seed", description="The same settings and seed give the same run.")
    precision: Annotated[Literal["float32", "float64"], AnyCase] = Field(
        "float32", title="Precision", description="Of the simulation. float64 takes about twice as long."
    )
    search: Search = Field(default_factory=Search, title="Search")

    @classmethod
    def prepared(cls, values: dict[str, Any], fetch: Fetch | None) -> dict[str, Any]:
        """Values by dotted key as users give them, as the model takes them."""
        return values

    def own_data(self) -> set[Data]:
        return set()

    def work(self) -> float:
        """Roughly the seconds that one core spends on a generation. Earlier runs correct the estimate."""
        raise NotImplementedError

    def conflicts(self) -> dict[str, str]:
        """What is wrong between settings that are each within their own range, by key."""
        raise NotImplementedError

    def _past_limits(self, genes_each: int) -> dict[str, str]:
        population, seconds = self.search.population, self.work()
        if population > (most := min(MOST_GENES // genes_each, int(population * LONGEST_GENERATION / seconds))):
            return {"search.population": f"should be at most {most:,} with reservoirs and streams of this size"}
        if self.search.generations > (most := int(LONGEST_RUN / seconds)):
            return {"search.generations": f"should be at most {most:,} with this population and size"}
        return {}
