"""The lies that nothing in the replies gives away. The oracle forgives these and no others.

Each test reads only what the registry said, never what the collector made of it. It forgives one value in one column,
or one document's absence, and only while the replies that gave it are the registry's last word.
Each excuse has an honest twin in twins.py, and a row in docs/architecture.md.
"""

from datetime import date, timedelta

from certpipe.simulator import Anothers, Blank, Partial, Stale, WrongClock

SMALL_REGISTER = 20  # of so many documents, some have ended
LATER_DAY = timedelta(hours=12)
_LISTING_OTHER_ENDS = ("kz", "kz_eokno", "by")  # each has a twin whose row gives a later end than its card


def _hidden_by(file):
    """The lies that hid a document which was never shown, and whose absence no count gave away.

    A list answers afresh in each run. A serial that was not found stays so until it is asked for again.
    Of several lies that hide it from one reply, the first decides whether it is counted.
    """
    if file.shown or not file.replies:
        return []
    run = file.replies[-1].run if file.world.probed else file.run
    hidings = [reply.lies for reply in file.replies if reply.run is run and reply.lies and not reply.reading]
    uncounted = (lies for lies in hidings if not (getattr(lies[0], "counted", False) and file.world.counts))
    return [lie for lies in uncounted for lie in lies]


def _never_shown(file):
    return any(isinstance(lie, Stale) or lie.ids is not None or lie.body is not None for lie in _hidden_by(file))


def _published_behind(file):
    return file.published_in is file.run and not file.replies


def _ended_unseen(file):
    ended = [other for other in file.register.values() if other.true["status"] != "active"]
    unseen = any(other is file for other in ended) and not any(other.shown for other in ended)
    hiding = file.run.storm.quirks.get("only_in_force", False)
    return hiding and unseen and len(file.register) - len(ended) < SMALL_REGISTER


def _empty_register(file):
    nothing_yet = not any(other.shown for other in file.register.values())
    blank = any(isinstance(lie, Blank) and not lie.form for lie in _hidden_by(file))
    return file.world.registry.source != "ru" and nothing_yet and blank


def _silent_moment(file):
    return file.world.probed and any(lie.times for lie in _hidden_by(file))


def _denied(file):
    denials = [reply for reply in file.unanswered() if reply.face == "card" and not reply.reading]
    answered = (reply for other in file.register.values() for reply in other.replies if reply.face == "card")
    return len(denials) >= 2 and any(reply.reading and reply.run is denials[-1].run for reply in answered)


def _told(file, column, value, *manners):
    """The replies that gave the value by such lies, and that no honest reply has answered."""
    return [reply for reply in file.unanswered(column) if reply.lies_by(*manners) and reply.gives(column, value)]


def _unshown_change(file, column, value):
    """Any reply may show it: one that lies about something else, or a row that came up in a search for another."""
    if not any(state >= file.proven for state in file.states_with(column, value)):
        return False
    for reply in reversed(file.replies):
        if reply.gives(column, value):
            return True
        if reply.intact and reply.speaks_of(column) and reply.gives(column, file.true[column]):
            return False
    return False


def _stamp(columns):
    return columns["registry_updated_at"], columns["status_changed_on"], columns["status_changes"]


def _rollback(file, column, value):
    """A row has no date, but the card that comes with it may. So a row alone revives nothing."""
    latest = file.readings[file.proven]
    stale = _told(file, column, value, Stale) if file.states_with(column, value) else []
    if (column, value) == ("status", "active") and all(reply.face != file.world.whole_face for reply in stale):
        return False
    return bool(stale) and all(_stamp(reply.columns) == _stamp(getattr(latest, reply.face)) for reply in stale)


def _thin_from_the_first(file, column, value):
    """No reply has had more, and the rows are those of the thin document too."""
    heard = [reply for reply in file.replies if reply.heard and reply.reading]
    if any(reply.speaks_of(column) and not reply.gives(column, value) for reply in heard):
        return False
    return any(
        all(row.columns == thin.reading.row for row in heard if row.face == "row" and row.state == thin.state)
        for thin in _told(file, column, value, Partial)
    )


def _repeated(file, column, value):
    whole = [
        reply for reply in _told(file, column, value, Stale, Partial, WrongClock) if reply.face == file.world.whole_face
    ]
    times = [reply.run.began for reply in whole]
    return bool(times) and times[-1] - times[0] >= LATER_DAY


def _lasting(file):
    """The last row and the last card, if that card is false and was the same on an earlier day."""
    cards = [reply for reply in file.unanswered("status_changes") if reply.face == "card"]
    times = [reply.run.began for reply in cards if reply.lies and reply.columns == cards[-1].columns]
    rows = [reply for reply in file.replies if reply.face == "row" and reply.columns]
    return (rows[-1], cards[-1]) if rows and times and times[-1] - times[0] >= LATER_DAY else (None, None)


def _empty_card(file, column, value):
    _, card = _lasting(file)
    return bool(card) and card.lies_by(Blank)


def _anothers_card(file, column, value):
    """A card from before its number was corrected bears another's too."""
    row, card = _lasting(file)
    if not card:
        return False
    numbers = {each.columns.get("number", "") for each in (row, card)} - {""}
    return any(isinstance(lie, Anothers) for lie in card.lies) or (card.lies_by(Stale) and len(numbers) == 2)


def _status_of_the_row(file, column, value):
    """Only a card dates a status, and this one does not have the row's."""
    row, card = _lasting(file)
    if not (card and card.lies_by(Stale, Partial) and column in ("status_changed_on", "status_basis")):
        return False
    return row.gives(column, value) and card.columns.get("status") != row.columns["status"]


def _contradicts_its_row(file, column, value):
    """A wrong row beside a true card gives the very same replies. Even so, such a card may make nothing valid."""
    row, card = _lasting(file)
    if not (card and card.lies_by(Stale) and value and card.columns.get(column) == value):
        return False
    if not row.gives(column, file.true[column]):
        return False
    if column == "valid_until":
        return file.world.registry.source in _LISTING_OTHER_ENDS and value < (file.true[column] or date.max)
    return column == "applicant_name" or (column in ("status", "status_raw") and card.columns["status"] != "active")


def _wrong_date(file, column, value):
    dated = column in ("status_changed_on", "status_changes")
    return dated and bool(_told(file, column, value, WrongClock))


# Why a document may be missing from a complete partition.
OF_ABSENCE = {
    "A document that is never shown": _never_shown,
    "A document that is published behind the last reading": _published_behind,
    "A small register that has never shown an ended document": _ended_unseen,
    "A register that has never shown a row": _empty_register,
    "A search that is silent for a moment": _silent_moment,
}
# Why it may be taken for withdrawn.
OF_WITHDRAWAL = {"A card that is denied twice": _denied}
# Why a column may keep its row's value, or none, in a complete partition.
OF_WAITING = {
    "An empty card, or none, on a later day too": _empty_card,
    "Another's card, on a later day too": _anothers_card,
    "A card that keeps lacking its row's status": _status_of_the_row,
}
# Why a column may hold a value that is not the true one.
OF_VALUES = {
    "A change that is never shown": _unshown_change,
    "An old state with no date": _rollback,
    "A document that is thin from the first": _thin_from_the_first,
    "The same lie on a later day": _repeated,
    "A card that keeps contradicting its row": _contradicts_its_row,
    "A wrong date of a status": _wrong_date,
}
EXCUSES = OF_ABSENCE | OF_WITHDRAWAL | OF_WAITING | OF_VALUES


def excuse_among(excuses, file, *column_and_value):
    return next((name for name, applies in excuses.items() if applies(file, *column_and_value)), None)
