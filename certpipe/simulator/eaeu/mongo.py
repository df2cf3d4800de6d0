"""The part of MongoDB's query language that clients of the register use."""

import operator
import re
from collections.abc import Callable, Collection
from typing import Any

from certpipe.simulator.wire import Json

Test = Callable[[Any], bool]
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def _values(record: Json, path: list[str]) -> list[Any]:
    """Everything at a dotted path, looking into arrays as Mongo does."""
    found: list[Any] = [record]
    for key in path:
        reached = [each[key] for each in found if isinstance(each, dict) and key in each]
        found = [item for each in reached for item in (each if isinstance(each, list) else (each,))]
    return found


def _operator(name: str, operand: Any, options: str) -> Test:
    if name in ("$eq", "$ne", "$in", "$nin"):
        if name in ("$in", "$nin") and not isinstance(operand, list):
            raise ValueError(f"{name} needs an array")
        wanted = frozenset(operand if name in ("$in", "$nin") else (operand,))
        negated = name in ("$ne", "$nin")
        # A missing field equals null.
        return lambda values: (
            negated != any(not isinstance(each, dict) and each in wanted for each in values or (None,))
        )
    if compare := _ORDERINGS.get(name):
        # Values of different types never match, so a date sent as a string silently finds nothing.
        return lambda values: any(type(each) is type(operand) and compare(each, operand) for each in values)
    if name == "$regex":
        pattern = re.compile(operand, re.IGNORECASE if "i" in options else 0)
        return lambda values: any(isinstance(each, str) and pattern.search(each) for each in values)
    if name == "$exists":
        return lambda values: bool(values) == bool(operand)
    raise ValueError(f"unknown operator: {name}")


def _clause(key: str, condition: Any, ignored: Collection[str]) -> Test:
    if key in ("$and", "$or"):
        branches = [matcher(branch, ignored) for branch in condition]
        combine = all if key == "$and" else any
        return lambda record: combine(branch(record) for branch in branches)
    if key.startswith("$"):
        raise ValueError(f"unknown top level operator: {key}")
    operators = condition if isinstance(condition, dict) else {"$eq": condition}
    options = operators.get("$options", "")
    tests = [_operator(name, operand, options) for name, operand in operators.items() if name != "$options"]
    path = key.split(".")

    def holds(record: Json) -> bool:
        values = _values(record, path)
        return all(test(values) for test in tests)

    return holds


def matcher(query: Json, ignored: Collection[str] = ()) -> Test:
    clauses = [_clause(key, condition, ignored) for key, condition in query.items() if key not in ignored]
    return lambda record: all(clause(record) for clause in clauses)


def _sort_key(path: list[str]) -> Callable[[Json], list[Any]]:
    """A list, so that records without the field sort first."""
    return lambda record: _values(record, path)[:1]


def sort(records: list[Json], order: Json) -> None:
    for key, direction in reversed(order.items()):
        records.sort(key=_sort_key(key.split(".")), reverse=direction < 0)


def _cut(value: Any, paths: list[list[str]], keep: bool) -> Any:
    if isinstance(value, list):
        return [_cut(each, paths, keep) for each in value]
    if not isinstance(value, dict):
        return value
    result = {}
    for key, each in value.items():
        tails = [path[1:] for path in paths if path[0] == key]
        if tails and all(tails):
            result[key] = _cut(each, tails, keep)
        elif bool(tails) == keep:
            result[key] = each
    return result


def project(record: Json, fields: Json) -> Json:
    if not fields:
        return record
    keep = any(fields.values())
    chosen = {"_id": 1} | fields
    result: Json = _cut(record, [key.split(".") for key, flag in chosen.items() if bool(flag) == keep], keep)
    return result
