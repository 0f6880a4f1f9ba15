"""From a file, a folder of parts or a DataFrame to the numbers of a study."""

from collections import Counter
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from msgspec import structs

from reportgen.arrays import Integers
from reportgen.data.blocks.column_record import column_record, is_plain, why_constant, with_levels
from reportgen.data.blocks.gather import Gathered, Tally
from reportgen.data.blocks.scan import Scan, scan_main_file, scan_test_file
from reportgen.data.columns.matching import open_test_file
from reportgen.data.columns.options import ColumnOptions, resolve_options
from reportgen.data.columns.roles import Column, TargetNeeded
from reportgen.data.columns.schema import Inference
from reportgen.data.columns.subtotals import SUBTOTAL
from reportgen.data.columns.values import feature_matrix
from reportgen.data.dataset import Block, Dataset
from reportgen.data.files.sources import Source, open_source
from reportgen.data.new_rows import NewRows, read_new_rows
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule, DataRecord, Role, RowsLeftOut
from reportgen.settings import Settings
from reportgen.text import counted

__all__ = ["NewRows", "Source", "TargetNeeded", "describe_data", "load_dataset", "read_new_rows"]

_FEWEST_ROWS = 5


@dataclass(frozen=True)
class Loaded:
    inference: Inference
    scans: list[Scan]  # the main file, then any test file
    record: DataRecord
    features: tuple[ColumnRule, ...]
    arrays: dict[str | int, np.ndarray]


def load_dataset(source: Source, settings: Settings, executor: Executor | None = None) -> Dataset:
    """`executor` reads the blocks of a table that is too large for memory."""
    loaded = _load(source, settings, executor, target_needed=True)
    record, schema, arrays = loaded.record, loaded.inference.schema, loaded.arrays
    is_test = arrays.get("test_where")
    gathered = [block for scan in loaded.scans for block in scan.survey.blocks]
    rows = np.flatnonzero(np.concatenate([block.used.mask() for block in gathered]))
    if len(loaded.scans) > 1:
        is_test = rows >= loaded.scans[0].rows
    _refuse_unusable(record, is_test, settings)
    if record.weights and (lowest := arrays["weights"].min()) < 0:
        raise InputError(
            f"--weights: {record.weights.name!r} holds the negative weight {lowest:g}. "
            "Weights must be 0 or more."
        )
    target = next(rule for rule in schema.rules if rule.name == record.target)
    entities = [(schema.rules[at].name, _entity_codes(arrays.pop(at))) for at in schema.entities]
    return Dataset(
        record=record,
        target=target,
        features=loaded.features,
        blocks=_blocks(loaded.scans, loaded.features),
        y=arrays["y"],
        rows=rows,
        fingerprints=arrays["fingerprints"],
        weights=arrays.get("weights"),
        groups=_group_codes(gathered) if "group" in schema.split else None,
        times=arrays.get("time"),
        is_test=is_test,
        keep=record.kept,
        entities=tuple(each for each in entities if each[1].max() + 1 <= len(rows) / 1.5),
        examples={
            column.rule.name: example
            for column in loaded.inference.columns
            if (example := column.typed.example or column.profile.anomalies.example)
        },
    )


def describe_data(source: Source, settings: Settings) -> DataRecord:
    """The record alone, also where no study could run. Without a target, `target` is empty."""
    return _load(source, settings, None, target_needed=False).record


def _load(
    source: Source, settings: Settings, executor: Executor | None, target_needed: bool
) -> Loaded:
    table, content_hash = open_source(source, settings)
    with ThreadPoolExecutor(1) as background, table.naming_encoding():
        options = resolve_options(table, settings)
        sha256 = background.submit(content_hash)
        inference, main = scan_main_file(table, options, settings, executor, target_needed)
    inference = replace(
        inference, schema=replace(inference.schema, rules=tuple(map(_with_size, inference.columns)))
    )
    schema, scans, tallies = inference.schema, [main], main.survey.tallies
    roles = _without_constants(inference, tallies, options)
    kept = [at for at, (role, _) in enumerate(roles) if role == "feature"]
    if settings.test_file and schema.target is not None:
        wanted, target = [schema.rules[at] for at in kept], schema.rules[schema.target]
        test_table = open_test_file(settings.test_file, wanted, target, settings)
        scans.append(scan_test_file(test_table, schema, schema.target, settings, executor))
        tallies = [a + b for a, b in zip(tallies, scans[1].survey.tallies, strict=True)]
    gathered = [block for scan in scans for block in scan.survey.blocks]
    arrays = {
        key: np.concatenate([block.arrays.pop(key) for block in gathered])
        for key in list(gathered[0].arrays)
    }
    features = tuple(with_levels(schema.rules[at], tallies[at]) for at in kept)
    if len(scans) > 1:
        inference = _with_test_oddities(inference, scans[1])
    record = _record(inference, roles, tallies, scans, arrays.get("y"), sha256.result())
    spared = tuple(rule.name for rule in features if rule.position in options.keep)
    record = structs.replace(record, kept=spared)
    return Loaded(inference, scans, record, features, arrays)


def _with_size(column: Column) -> ColumnRule:
    small = column.rule.kind == "numeric" and -2 <= column.profile.low <= column.profile.high <= 2
    return structs.replace(column.rule, small=True) if small else column.rule


def _with_test_oddities(inference: Inference, test: Scan) -> Inference:
    columns = [
        replace(
            column,
            profile=replace(column.profile, anomalies=column.profile.anomalies + own.anomalies),
        )
        for column, own in zip(inference.columns, test.survey.profiles, strict=True)
    ]
    return replace(inference, columns=columns)


def _without_constants(
    inference: Inference, tallies: list[Tally], options: ColumnOptions
) -> list[tuple[Role, str]]:
    roles = list(inference.roles)
    for at in inference.schema.features:
        reason = why_constant(inference.schema.rules[at], tallies[at])
        if reason and (reason != "it is constant" or not options.insists_on(at)):
            roles[at] = ("dropped", reason)
    return roles


def _record(
    inference: Inference,
    roles: list[tuple[Role, str]],
    tallies: list[Tally],
    scans: list[Scan],
    y: np.ndarray | None,
    sha256: str,
) -> DataRecord:
    main, schema, test = scans[0], inference.schema, scans[1] if len(scans) > 1 else None
    left_out = sum(
        (block.left_out for scan in scans for block in scan.survey.blocks), Counter[str]()
    )
    rows = sum(scan.rows for scan in scans)
    reading = list(main.table.reading)
    if len(main.readers) > 1:
        reading.append(("Blocks", f"read in {len(main.readers):,} blocks"))
    if main.sampled_rows:
        decided = f"kinds and formats of columns decided from {main.sampled_rows:,} rows"
        reading.append(("Sample", f"{decided}, then checked against all"))
    if test:
        reading.append(("Test file", f"{test.table.name}, {counted(test.rows, 'row')}"))
        reading += [(f"Test file: {label.lower()}", text) for label, text in test.table.reading]
    used = [at for at, (role, _) in enumerate(roles) if role != "dropped"]
    span = slice(min(used, default=0), max(used, default=0) + 1)
    plain = main.table.header[span] == main.table.names()[span]
    plain &= all(is_plain(inference.columns[at], tallies[at]) for at in used)
    return DataRecord(
        name=main.table.name,
        sha256=sha256,
        reading=tuple(reading),
        target="" if schema.target is None else schema.rules[schema.target].name,
        target_guess=inference.target_guess,
        target_mean=0.0 if y is None or not len(y) else _mean(y),
        rows_read=rows,
        rows_used=rows - left_out.total(),
        rows_left_out=tuple(
            RowsLeftOut(count=n, reason=why) for why, n in sorted(left_out.items())
        ),
        columns=tuple(
            column_record(
                column, tallies[at], *roles[at], inference.codes[at], main.table.units.get(at)
            )
            for at, column in enumerate(inference.columns)
        ),
        plain=main.table.plain if plain and not (test or left_out[SUBTOTAL]) else None,
        weights=schema.rules[schema.split["weights"]] if "weights" in schema.split else None,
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


def _blocks(scans: list[Scan], features: tuple[ColumnRule, ...]) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for scan in scans:
        own = [scan.schema.rules[rule.position] for rule in features]
        rules = tuple(
            structs.replace(a, levels=b.levels) if b.levels else a
            for a, b in zip(own, features, strict=True)
        )
        for stretch, gathered in zip(scan.readers, scan.survey.blocks, strict=True):
            used, start = gathered.used.mask(), blocks[-1].stop if blocks else 0
            load = partial(stretch.features, rules, gathered.used)
            if scan.values:
                load = partial(np.asarray, feature_matrix(scan.values, rules, used))
            if used.any():
                blocks.append(Block(start, start + int(used.sum()), load))
    if len(blocks) > 1 and all(scan.values for scan in scans):
        matrix = np.concatenate([block.load() for block in blocks])
        return (Block(0, len(matrix), partial(np.asarray, matrix)),)
    return tuple(blocks)


def _group_codes(gathered: list[Gathered]) -> Integers:
    texts = [block.groups for block in gathered if block.groups]
    labels = sorted({label for text in texts for label in text.cells})
    numbers = pd.to_numeric(np.array(labels, dtype=object), errors="coerce")
    if not pd.isna(numbers).any():
        labels = [labels[index] for index in np.argsort(numbers, kind="stable")]
    index = pd.Index(labels, dtype=object)
    return np.concatenate([index.get_indexer(text.cells)[text.codes] for text in texts])


def _entity_codes(values: np.ndarray) -> Integers:
    """A row without a value is an entity of its own."""
    codes, distinct = pd.factorize(values)
    gaps = codes < 0
    codes[gaps] = len(distinct) + np.arange(gaps.sum())
    return codes.astype(np.int32)
