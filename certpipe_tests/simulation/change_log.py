"""Holds a document's entries in `changes` against what took place, and against what its record showed."""

import json
from collections import Counter
from itertools import groupby, pairwise

from certpipe_tests.simulation.excuses import OF_VALUES, OF_WITHDRAWAL, excuse_among
from certpipe_tests.simulation.files import is_blank

_LOGGED = ("status", "number", "valid_until")


class ChangeLog:
    def __init__(self, file):
        self._file = file
        self._history = []  # each true state, and between them the false ones that nothing gave away
        self._states = 0  # how many of the true ones it has
        self._withdrawals = 0  # the runs in which the document was withdrawn, or seemed so

    def follow(self):
        """Call it after each run, since an entry outlasts the excuse for it."""
        file = self._file
        self._history += file.editions[self._states :]
        self._states = len(file.editions)
        seeming = {
            column: value
            for reply in file.replies
            if reply.run is file.run and reply.lies
            for column, value in reply.columns.items()
            if value != file.true[column] and excuse_among(OF_VALUES, file, column, value)
        }
        if seeming:
            self._history += [file.true | seeming, file.true]
        self._withdrawals += file.source_id in file.world.withdrawn or bool(excuse_among(OF_WITHDRAWAL, file))

    def invented(self, entries):
        """The kinds of change that are logged more often than they took place."""
        counts = Counter(change for change, _, _ in entries)
        found = [
            column
            for column in _LOGGED
            if not _took_place(_steps(entries, column), [_text(state[column]) for state in self._history])
        ]
        details = Counter(name for change, _, new in entries if change == "details" for name in json.loads(new))
        found += [name for name, count in details.items() if count > self._changes_of(name)]
        return found + ["new"] * (counts["new"] > 1) + ["vanished"] * (counts["vanished"] > self._withdrawals)

    def lost(self, entries):
        """What the record has shown and the log lacks. Each step needs entries of its own."""
        file, kinds = self._file, {change for change, _, _ in entries}
        found = ["new"] * ("new" not in kinds)
        found += ["vanished"] * (bool(file.held[-1][1]["missing_since"]) and "vanished" not in kinds)
        # While a card and its row differ, the record shows the worse status, and the log waits to see which lied.
        settled = [record for _, record in file.held if not record["disputed"]]
        for column in _LOGGED:
            shown = [
                value for value, _ in groupby(_text(each[column]) for each in settled if not is_blank(each[column]))
            ]
            if not _leads_through(_steps(entries, column), shown):
                found.append(f"{column}, {' > '.join(shown)}")
        return found

    def _changes_of(self, detail):
        values = [[value for column, value in state.items() if column.startswith(detail)] for state in self._history]
        return sum(old != new for old, new in pairwise(values))


def _text(value):
    return "" if value is None else str(value)


def _steps(entries, column):
    return [(old, new) for change, old, new in entries if change == column]


def _took_place(steps, history):
    """Whether the steps, in some order, go forward through the history, with none taken twice."""
    return not steps or any(
        _took_place(steps[:index] + steps[index + 1 :], history[end:])
        for index, (old, new) in enumerate(steps)
        for end in range(len(history))
        if old != new and history[end] == new and old in history[:end]
    )


def _leads_through(steps, values):
    """Whether some of the steps, each taken once, make a way from the first value through all the others."""
    if len(values) < 2:
        return True
    return any(
        _leads_through(steps[:index] + steps[index + 1 :], values[1:] if new == values[1] else [new, *values[1:]])
        for index, (old, new) in enumerate(steps)
        if old == values[0]
    )
