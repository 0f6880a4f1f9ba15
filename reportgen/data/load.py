"""From a file, a folder of parts or a DataFrame to the numbers of a study."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs

from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.blocks.column_record import column_record, is_plain, why_constant, with_levels
from reportgen.data.blocks.gather import Gathered
from reportgen.data.blocks.response import Observed, Response, response_of
from reportgen.data.blocks.scan import Scan, scan_main_file, scan_test_file
from reportgen.data.columns.matching import open_test_file
from reportgen.data.columns.options import resolve_options
from reportgen.data.columns.roles import Column
from reportgen.data.columns.schema import Inference, Schema
from reportgen.data.columns.subtotals import SUBTOTAL
from reportgen.data.columns.values import feature_matrix
from reportgen.data.dataset import Block, Dataset
from reportgen.data.files.sources import DataSource, open_source
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule, DataRecord, RowsLeftOut
from reportgen.settings import Settings
from reportgen.text import counted, quoted

_FEWEST_ROWS = 5


class Loaded(NamedTuple):
    inference: Inference
    scans: list[Scan]  # the main file, then any test file
    gathered: Gathered  # from both
    record: DataRecord
    features: tuple[ColumnRule, ...]
    response: Response | None  # None where no study could run
    obstacle: InputError | None  # why the target cannot be used


class Description(NamedTuple):
    record: DataRecord  # its target may be empty
    examples: dict[str, str]
    dataset: Callable[[], Dataset]  # raises what keeps a study from running


def load_dataset(
    source: DataSource, settings: Settings, executor: Executor | None = None
) -> Dataset:
    """`executor` reads the blocks of a table that is too large for memory."""
    return _dataset(_load(source, settings, executor, target_needed=True), settings)


def describe_data(source: DataSource, settings: Settings) -> Description:
    """`Dataset.record` and `examples`, also where no study could run."""
    loaded = _load(source, settings, None, target_needed=False)
    examples = _examples(loaded.inference, loaded.gathered)
    return Description(loaded.record, examples, partial(_dataset, loaded, settings))


def _dataset(loaded: Loaded, settings: Settings) -> Dataset:
    inference, scans, gathered, record, features, response, obstacle = loaded
    if obstacle:
        raise obstacle
    schema, rows = inference.schema, np.flatnonzero(np.concatenate(gathered.used))
    arrays = {key: np.concatenate(parts) for key, parts in gathered.arrays.items()}
    is_test = _test_rows(scans, gathered)
    _refuse_unusable(record, is_test, settings)
    assert response
    if record.exposure:
        _check_exposure(record.exposure.name, arrays["exposure"])
    if record.weights and (lowest := arrays["weights"].min()) < 0:
        raise InputError(
            f"--weights: {record.weights.name!r} holds the negative weight {lowest:g}. "
            "Weights must be 0 or more."
        )
    entities = [(schema.rules[at].name, _entity_codes(arrays.pop(at))) for at in schema.entities]
    return Dataset(
        record=record,
        task=response.task,
        target=response.rule,
        features=features,
        blocks=_blocks(scans, features),
        y=response.y,
        rows=rows,
        fingerprints=arrays["fingerprints"],
        weights=arrays.get("weights"),
        exposure=arrays.get("exposure"),
        groups=_group_codes(arrays["group"]) if "group" in arrays else None,
        times=arrays.get("time"),
        time=schema.rules[schema.split["time"]] if "time" in schema.split else None,
        is_test=is_test,
        entities=tuple(each for each in entities if each[1].max() + 1 <= len(rows) / 1.5),
        examples=_examples(inference, gathered),
    )


def _examples(inference: Inference, gathered: Gathered) -> dict[str, str]:
    return {
        column.rule.name: example
        for at, column in enumerate(inference.columns)
        if (example := column.typed.example or gathered.profiles[at].anomalies.example)
    }


def _load(
    source: DataSource, settings: Settings, executor: Executor | None, target_needed: bool
) -> Loaded:
    table, content_hash = open_source(source, settings)
    with ThreadPoolExecutor(1) as background, table.naming_encoding():
        options = resolve_options(table, settings)
        sha256 = background.submit(content_hash)
        inference, main = scan_main_file(table, options, settings, executor, target_needed)
    schema = replace(inference.schema, rules=dict(enumerate(map(_with_size, inference.columns))))
    scans, gathered, roles = [main], main.gathered, list(inference.roles)
    for at in schema.features:
        reason = why_constant(schema.rules[at], gathered.tallies[at])
        if reason and (reason != "it is constant" or not options.insists_on(at)):
            roles[at] = ("dropped", reason)
    inference = replace(inference, schema=schema, roles=roles)
    kept = [at for at in schema.features if roles[at][0] == "feature"]
    if settings.test_file and schema.target is not None:
        wanted, target = [schema.rules[at] for at in kept], schema.rules[schema.target]
        test_table = open_test_file(settings.test_file, wanted, target, settings)
        scans.append(scan_test_file(test_table, schema, schema.target, settings, executor))
        gathered += scans[1].gathered
    features = tuple(with_levels(schema.rules[at], gathered.tallies[at]) for at in kept)
    spared = tuple(rule.name for rule in features if rule.position in options.keep)
    record = _record(inference, scans, gathered, sha256.result(), spared)
    response, obstacle = None, inference.obstacle
    try:
        if observed := _observed(schema, scans, gathered):
            response = response_of(observed, options.task, settings.positive)
            record = _with_response(record, response)
    except InputError as error:
        obstacle = error
    return Loaded(inference, scans, gathered, record, features, response, obstacle)


def _test_rows(scans: list[Scan], gathered: Gathered) -> Flags | None:
    if scans[1:]:
        return np.flatnonzero(np.concatenate(gathered.used)) >= scans[0].gathered.rows
    marks = gathered.arrays.get("test_where")
    return np.concatenate(marks) if marks else None


def _observed(schema: Schema, scans: list[Scan], gathered: Gathered) -> Observed | None:
    """None without a target, or without a row to train on."""
    if (at := schema.target) is None:
        return None
    y, is_test = np.concatenate(gathered.arrays["y"]), _test_rows(scans, gathered)
    is_test = np.zeros(len(y), bool) if is_test is None else is_test
    table, tally = scans[0].table, gathered.tallies[at]
    labels, strings = table.value_labels.get(at, {}), at in table.strings
    target = Observed(schema.rules[at], y, tally, is_test, labels, strings)
    return None if is_test.all() else target


def _with_response(record: DataRecord, response: Response) -> DataRecord:
    rule, columns = response.rule, list(record.columns)
    own = columns[rule.position]
    columns[rule.position] = structs.replace(own, kind=rule.kind, notes=response.notes + own.notes)
    recoded = rule.kind == "category" and response.task != "classes"
    return structs.replace(
        record,
        columns=tuple(columns),
        target_mean=_mean(response.y) if len(rule.levels) <= 2 else None,
        plain=None if recoded else record.plain,
    )


def _with_size(column: Column) -> ColumnRule:
    small = column.rule.kind == "numeric" and -2 <= column.profile.low <= column.profile.high <= 2
    return structs.replace(column.rule, small=True) if small else column.rule


def _record(
    inference: Inference, scans: list[Scan], gathered: Gathered, sha256: str, kept: tuple[str, ...]
) -> DataRecord:
    (main, *tests), schema, left_out = scans, inference.schema, gathered.left_out
    table, reading = main.table, main.reading()
    if len(main.readers) > 1:
        reading.append(("Blocks", f"read in {len(main.readers):,} blocks"))
    if 0 < main.sampled_rows < main.gathered.rows:
        decided = f"kinds and formats of columns decided from {main.sampled_rows:,} rows"
        reading.append(("Sample", f"{decided}, then checked against all"))
    for test in tests:
        reading.append(("Test file", f"{test.table.name}, {counted(test.gathered.rows, 'row')}"))
        reading += [(f"Test file: {label.lower()}", text) for label, text in test.reading()]
    used = [at for at, (role, _) in enumerate(inference.roles) if role != "dropped"]
    span = slice(min(used, default=0), max(used, default=0) + 1)
    plain = not (tests or left_out[SUBTOTAL] or gathered.repairs)
    plain &= table.header[span] == table.names()[span]
    plain &= all(is_plain(inference.columns[at], gathered.tallies[at]) for at in used)
    split = {option: schema.rules[at] for option, at in schema.split.items()}
    return DataRecord(
        name=table.name,
        sha256=sha256,
        reading=tuple(reading),
        target="" if schema.target is None else schema.rules[schema.target].name,
        target_guess=inference.target_guess,
        target_mean=None,
        rows_read=gathered.rows,
        rows_used=gathered.rows - left_out.total(),
        rows_left_out=tuple(
            RowsLeftOut(count=n, reason=why) for why, n in sorted(left_out.items())
        ),
        columns=tuple(
            column_record(column, gathered, *role, table.units.get(column.rule.position))
            for column, role in zip(inference.columns, inference.roles, strict=True)
        ),
        plain=table.plain if plain else None,
        weights=split.get("weights"),
        exposure=split.get("exposure"),
        kept=kept,
    )


def _mean(y: np.ndarray) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(y.mean())
    return mean if np.isfinite(mean) else float((y / len(y)).sum())


def _refuse_unusable(record: DataRecord, is_test: np.ndarray | None, settings: Settings) -> None:
    if not record.rows_used:
        reasons = "; ".join(f"in {each.count:,} {each.reason}" for each in record.rows_left_out)
        raise InputError(f"No rows can be used: {reasons}. Check those columns.")
    if all(column.role != "feature" for column in record.columns):
        # So few rows make any column look constant or unique.
        if record.rows_used < _FEWEST_ROWS and len(record.columns) > 1:
            raise InputError(
                f"A study needs at least {_FEWEST_ROWS} rows with a value of {record.target!r}, "
                f"and this one has {record.rows_used}. Add rows, or check that the export finished."
            )
        others = [f"{c.name!r}: {c.reason}" for c in record.columns if c.role != "target"]
        why = "; ".join(others[:5]) or "the file has no other column; if it should, set --sep"
        raise InputError(
            f"No column is left to predict {record.target!r} from ({why}). "
            "`reportgen inspect` shows how the file was read."
        )
    if is_test is not None and (is_test.all() or not is_test.any()):
        option = f"--test-where {settings.test_where!r}" if settings.test_where else "--test-file"
        raise InputError(
            f"{option} selects {'all' if is_test.any() else 'none'} of the usable rows. "
            "It must leave rows both for training and for testing."
        )


def _check_exposure(name: str, exposure: Floats) -> None:
    if (lowest := exposure.min()) < 0:
        raise InputError(
            f"--exposure: {name!r} holds the negative value {lowest:g}, and a time or size at risk "
            "cannot be negative. Name the exposure itself, not its log, and any code in --na."
        )
    if lowest == 0:
        raise InputError(
            f"--exposure: {name!r} is 0 in {counted(int((exposure == 0).sum()), 'row')} with a "
            "count above 0, which no rate can give. Correct the file, or leave such rows out with "
            f"--na {quoted(name + '=0')}."
        )


def _blocks(scans: list[Scan], features: tuple[ColumnRule, ...]) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for scan in scans:
        rules = tuple(
            structs.replace(scan.schema.rules[rule.position], levels=rule.levels)
            for rule in features
        )
        for reader, used in zip(scan.readers, scan.gathered.used, strict=True):
            load, start = partial(reader.features, rules, used), blocks[-1].stop if blocks else 0
            if scan.values:
                load = partial(np.asarray, feature_matrix(scan.values, rules, used))
            if used.any():
                blocks.append(Block(start, start + int(used.sum()), load))
    if len(blocks) > 1 and all(scan.values for scan in scans):
        matrix = np.concatenate([block.load() for block in blocks])
        return (Block(0, len(matrix), partial(np.asarray, matrix)),)
    return tuple(blocks)


def _group_codes(groups: np.ndarray) -> Integers:
    """In the order of the labels, as numbers if they all are."""
    codes, labels = pd.factorize(groups, sort=True)
    numbers = pd.to_numeric(labels, errors="coerce")
    return codes if pd.isna(numbers).any() else numbers.argsort(kind="stable").argsort()[codes]


def _entity_codes(values: np.ndarray) -> Integers:
    """A row without a value is an entity of its own."""
    codes, distinct = pd.factorize(values)
    gaps = codes < 0
    codes[gaps] = len(distinct) + np.arange(gaps.sum())
    return codes.astype(np.int32)
