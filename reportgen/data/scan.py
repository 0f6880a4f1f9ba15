"""Reading one file to its end: the main file decides the plan, and a test file follows it."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from reportgen.data.choices import Choices
from reportgen.data.gather import gather
from reportgen.data.new_rows import find_columns, fit_rules
from reportgen.data.plan import (
    Plan,
    Recipe,
    make_plan,
    recipe_for_other_file,
    type_columns,
    wanted_as_text,
)
from reportgen.data.profile import profile_column
from reportgen.data.subtotals import marks_subtotals
from reportgen.data.survey import Stretch, Survey, survey_blocks, take_sample
from reportgen.data.table import Table, no_rows
from reportgen.data.values import Values, convert
from reportgen.errors import InputError
from reportgen.settings import Settings


@dataclass(frozen=True)
class Scan:
    table: Table
    recipe: Recipe
    survey: Survey
    stretches: list[Stretch]
    values: Values | None  # of a file that fits in memory
    sampled_rows: int | None = None  # when formats were decided from fewer than all rows

    @property
    def rows(self) -> int:
        return sum(block.used.rows for block in self.survey.blocks)


def scan_main_file(
    table: Table,
    choices: Choices,
    settings: Settings,
    executor: Executor | None,
    target_needed: bool,
) -> tuple[Plan, Scan]:
    numeric = choices.numeric if choices.target is None else {choices.target, *choices.numeric}
    sample = take_sample(table, wanted_as_text(table, choices), numeric)
    if not len(sample.cells.numbers):
        raise no_rows()
    typed = type_columns(table, sample.cells, choices, settings)
    rules = [each.rule for each in typed]
    values = convert(sample.cells, rules)
    for at, rule in enumerate(rules):
        if not choices.insists_on(at) and marks_subtotals(values, rule, rules):
            rules[at] = structs.replace(rule, subtotals=True)
            typed[at] = typed[at]._replace(rule=rules[at])
    profiles = [profile_column(values, rule) for rule in rules]
    planned = partial(make_plan, table, typed, choices=choices, settings=settings)
    stretches, sampled = sample.stretches, None if sample.is_everything else len(values.numbers)
    if len(stretches) == 1:
        plan, survey = planned(profiles, target_needed=target_needed), Survey()
        survey.add(gather(values, plan.recipe, profiles), profiles)
        return plan, Scan(table, plan.recipe, survey, stretches, values)

    # The sample nearly always leads to the same plan as all rows do, and then one pass is enough.
    del sample, values
    try:
        guess = planned(profiles, target_needed=False).recipe
    except InputError:
        if not sampled:
            raise
        guess = Recipe(tuple(rules), None, (), {}, 0, ())
    survey = survey_blocks(stretches, guess, rules, profiles, executor, choices.drop)
    plan = planned(survey.profiles, target_needed=target_needed)
    if plan.recipe != guess:
        del survey
        survey = survey_blocks(stretches, plan.recipe, rules, profiles, executor, choices.drop)
    return plan, Scan(table, plan.recipe, survey, stretches, None, sampled)


def scan_test_file(
    table: Table, recipe: Recipe, target: int, settings: Settings, executor: Executor | None
) -> Scan:
    needed = sorted({*recipe.features, *recipe.split.values()})
    rules = [recipe.rules[at] for at in (*needed, target)]
    places = find_columns(table, rules[:-1], rules[-1])
    if len(places) < len(rules):
        raise InputError(
            f"{table.name} lacks the target {rules[-1].name!r}, so nothing can be scored on it. "
            "To predict its rows, run the study without --test-file, then `reportgen predict`."
        )
    labels = [
        place
        for at, place in zip(needed, places, strict=False)
        if recipe.rules[at].kind == "category" or at == recipe.split.get("group")
    ]
    sample = take_sample(table, frozenset(labels))
    fitted = fit_rules(table, sample.cells, places, rules, replace(settings, na=()))
    own = recipe_for_other_file(recipe, dict(zip((*needed, target), fitted, strict=True)))
    values = convert(sample.cells, fitted)
    profiles = [profile_column(values, rule) for rule in own.rules]
    if len(sample.stretches) > 1:
        survey = survey_blocks(sample.stretches, own, list(own.rules), profiles, executor)
        return Scan(table, own, survey, sample.stretches, None)
    survey = Survey()
    survey.add(gather(values, own), profiles)
    return Scan(table, own, survey, sample.stretches, values)
