"""Second Look's own files: a regression case, or a line of a data set. What people said of the run is not read."""

from pydantic import ValidationError

from harness.cases import case, labelled
from harness.cases.observed import first_problem
from harness.formats.fields import Fields
from harness.formats.trace import BadRecord, Trace


def recognises(record: Fields) -> bool:
    return record.get("format") in (case.FORMAT, labelled.FORMAT)


def read(record: Fields) -> Trace:
    try:
        found = (case.Case if record["format"] == case.FORMAT else labelled.LabelledRun).model_validate(record)
    except ValidationError as error:
        raise BadRecord(first_problem(error)) from None
    name = found.name if isinstance(found, case.Case) else f"run-{found.run}"
    return Trace(record["format"], found.episode, id=name, agent=found.job, inputs=found.inputs)
