"""Reading one file to its end: the main file decides the schema, and a test file follows it."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from reportgen.data.blocks.gather import gather
from reportgen.data.blocks.survey import BlockReader, Survey, survey_blocks, take_sample
from reportgen.data.columns.matching import find_columns, fit_rules
from reportgen.data.columns.options import ColumnOptions
from reportgen.data.columns.profile import profile_column
from reportgen.data.columns.schema import (
    Inference,
    Schema,
    infer_schema,
    schema_for_other_file,
    type_columns,
    wanted_as_text,
)
from reportgen.data.columns.subtotals import marks_subtotals
from reportgen.data.columns.values import Values, convert
from reportgen.data.files.table import RawTable, no_rows
from reportgen.errors import InputError
from reportgen.settings import Settings


@dataclass(frozen=True)
class Scan:
    table: RawTable
    schema: Schema
    survey: Survey
    readers: list[BlockReader]
    values: Values | None  # of a file that fits in memory
    sampled_rows: int | None = None  # when formats were decided from fewer than all rows

    @property
    def rows(self) -> int:
        return sum(block.used.rows for block in self.survey.blocks)


def scan_main_file(
    table: RawTable,
    options: ColumnOptions,
    settings: Settings,
    executor: Executor | None,
    target_needed: bool,
) -> tuple[Inference, Scan]:
    numeric = options.numeric if options.target is None else {options.target, *options.numeric}
    sample = take_sample(table, wanted_as_text(table, options), numeric)
    if not len(sample.cells.numbers):
        raise no_rows()
    typed = type_columns(table, sample.cells, options, settings)
    rules = [each.rule for each in typed]
    values = convert(sample.cells, rules)
    for at, rule in enumerate(rules):
        if not options.insists_on(at) and marks_subtotals(values, rule, rules):
            rules[at] = structs.replace(rule, subtotals=True)
            typed[at] = typed[at]._replace(rule=rules[at])
    profiles = [profile_column(values, rule) for rule in rules]
    planned = partial(infer_schema, table, typed, options=options, settings=settings)
    readers, sampled = sample.readers, None if sample.is_everything else len(values.numbers)
    if len(readers) == 1:
        inference, survey = planned(profiles, target_needed=target_needed), Survey()
        survey.add(gather(values, inference.schema, profiles), profiles)
        return inference, Scan(table, inference.schema, survey, readers, values)

    # The sample nearly always leads to the same schema as all rows do, so one pass is enough.
    del sample, values
    try:
        guess = planned(profiles, target_needed=False).schema
    except InputError:
        if not sampled:
            raise
        guess = Schema(tuple(rules), None, (), {}, 0, ())
    survey = survey_blocks(readers, guess, rules, profiles, executor, options.drop)
    inference = planned(survey.profiles, target_needed=target_needed)
    if inference.schema != guess:
        del survey
        survey = survey_blocks(readers, inference.schema, rules, profiles, executor, options.drop)
    return inference, Scan(table, inference.schema, survey, readers, None, sampled)


def scan_test_file(
    table: RawTable, schema: Schema, target: int, settings: Settings, executor: Executor | None
) -> Scan:
    needed = sorted({*schema.features, *schema.split.values()})
    rules = [schema.rules[at] for at in (*needed, target)]
    places = find_columns(table, rules[:-1], rules[-1])
    if len(places) < len(rules):
        raise InputError(
            f"{table.name} lacks the target {rules[-1].name!r}, so nothing can be scored on it. "
            "To predict its rows, run the study without --test-file, then `reportgen predict`."
        )
    labels = [
        place
        for at, place in zip(needed, places, strict=False)
        if schema.rules[at].kind == "category" or at == schema.split.get("group")
    ]
    sample = take_sample(table, frozenset(labels))
    fitted = fit_rules(table, sample.cells, places, rules, replace(settings, na=()))
    own = schema_for_other_file(schema, dict(zip((*needed, target), fitted, strict=True)))
    values = convert(sample.cells, fitted)
    profiles = [profile_column(values, rule) for rule in own.rules]
    if len(sample.readers) > 1:
        survey = survey_blocks(sample.readers, own, list(own.rules), profiles, executor)
        return Scan(table, own, survey, sample.readers, None)
    survey = Survey()
    survey.add(gather(values, own), profiles)
    return Scan(table, own, survey, sample.readers, values)
