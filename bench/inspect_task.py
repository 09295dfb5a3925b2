"""The same calls as an Inspect task, with its cheapest scorer."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.scorer import includes
from inspect_ai.solver import generate


@task
def extraction(dataset: str) -> Task:
    samples = json_dataset(dataset, lambda row: Sample(input=row["text"], target=row["reference"]["vendor"]))
    return Task(dataset=samples, solver=generate(), scorer=includes())
