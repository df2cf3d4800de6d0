"""The lies that nothing in the replies gives away. The oracle forgives these and no others.

Each test reads only what the registry said, never what the collector made of it.
docs/architecture.md has the same table.
"""

import re
from datetime import timedelta

from certpipe.simulator import Anothers, Blank, Partial, Stale, WrongClock
from certpipe.sources.kz.client import ALL_IN_FORCE_IS_ODD
from certpipe.sources.ru import Russia

_COLUMNS = {
    "number": ("number", "body_code", "manufacturer_country", "scheme", "production"),
    "status": ("status",),
    "valid_until": ("valid_until",),
    "body": ("body",),
    "applicant": ("applicant",),
    "manufacturer": ("manufacturer", "production_sites"),
    "product": ("product", "brands"),
    "hs_codes": ("hs_codes", "products", "brands"),
}
_DATED = ("status_changed_on", "status_changes")


def spoilt_columns(lie):
    """The starts of the names of the columns that a lie can leave neither true nor empty."""
    if isinstance(lie, Partial):
        return ("warnings", "unread_fields", *(start for name in lie.lacks for start in _COLUMNS[name]))
    return _DATED if isinstance(lie, WrongClock) else ()


def _hidden_by(file):
    """The lies that hid a document which was never shown, and whose absence no count gave away."""
    if file.shown:
        return []
    return [lie for _, lie in file.lies("row") if not (getattr(lie, "counted", False) and file.world.counts)]


def _never_shown(file, column):
    picks = (isinstance(lie, Stale) or lie.ids is not None or lie.body is not None for lie in _hidden_by(file))
    return any(picks)


def _published_behind(file, column):
    return file.published_in is file.last_run and not file.told


def _ended_unseen(file, column):
    ended = [other for other in file.register.values() if other.editions[-1]["status"] != "active"]
    hiding = file.last_run.storm.quirks.get("only_in_force")
    unseen = any(other is file for other in ended) and not any(other.shown for other in ended)
    return bool(hiding) and unseen and len(file.register) - len(ended) < ALL_IN_FORCE_IS_ODD


def _empty_register(file, column):
    nothing_yet = not any(other.shown for other in file.register.values())
    hiding = (lie for other in file.register.values() for lie in _hidden_by(other))
    blank = bool(_hidden_by(file)) and any(isinstance(lie, Blank) and not lie.form for lie in hiding)
    return file.world.registry.source != "ru" and nothing_yet and blank


def _silent_moment(file, column):
    return file.world.probed and any(lie.times for lie in _hidden_by(file))


def _denied(file, column):
    return any(told.face == "card" and told.edition is None for _, told in file.told)


def _unshown_change(file, column):
    return any(edition[column] != file.editions[-1][column] for edition in file.editions[file.proven :])


def _came_back(file, column):
    carded = [told.edition for _, told in file.told if told.face == "card" and told.edition is not None]
    since = [edition["status"] for edition in file.editions[max(carded, default=len(file.editions)) :]]
    return column.startswith("status_") and len(set(since)) > 1 and since[0] == since[-1]


def _rollback(file, column):
    for run, told in file.told:
        if any(isinstance(lie, Stale) for lie in told.lies) and told.edition is not None:
            old = file.editions[told.edition]
            if told.face == "row" and old["status"] != "active" and file.world.has_cards:
                return True
            rows = [said for each, said in file.told if each is run and said.face != told.face and not said.lies]
            honest = not file.world.probed and any(said.intact for said in rows)
            if not honest and not file.stamps_differ(told.edition):
                return True
    return False


def _thin_at_first_sight(file, column):
    thin_rows = (run for run, lie in file.lies("row") if isinstance(lie, Partial))
    if column == "product_groups" and any(not file.had(column, before=run) for run in thin_rows):
        return True  # in Russia only a row names them
    for run, lie in file.lies(file.whole_face):
        if isinstance(lie, Partial) and column.startswith(spoilt_columns(lie)) and not file.had(column, before=run):
            keys = {each.source_id: file.world.key_of(each) for each in file.world.truth()}
            thin = {i for i, other in file.register.items() if (run, lie) in other.lies(file.whole_face)}
            beside = [i for i in thin if keys.get(i) in (keys.get(file.source_id), None)]  # in its own partition
            few, most = len(beside) < max(3, len(keys) / 10), len(thin) > len(keys) / 4
            no_measure = most and (file.world.registry.source != "ru" or "manufacturer" in lie.lacks)
            national = file.world.registry.source == "ru" and not re.match(
                Russia.full_cards, file.editions[-1]["number"]
            )
            if few or no_measure or national or {"valid_until", "body"}.intersection(lie.lacks):
                return True
    return False


def _old_name_at_first_sight(file, column):
    stale = (run for run, lie in file.lies("card") if isinstance(lie, Stale))
    return column.startswith("applicant") and any(not file.had("applicant_name", before=run) for run in stale)


def _anothers_at_first_sight(file, column):
    with_a_row = [run for run, told in file.told if told.face == "row" and told.edition is not None]
    return any(
        isinstance(lie, Anothers) and lie.keeps_id and not file.had("applicant_name", before=run)
        for run, lie in file.lies("card")
        if not any(run is each for each in with_a_row)
    )


def _repeated(file, column):
    times = [run.began for run, lie in file.lies() if isinstance(lie, Stale | Partial | WrongClock)]
    times += [run.began for run, lie in file.lies("card") if isinstance(lie, Blank) and not lie.denied]
    return bool(times) and max(times) - min(times) >= timedelta(hours=12)


def _plausible_date(file, column):
    return column in (*_DATED, "warnings") and any(isinstance(lie, WrongClock) for _, lie in file.lies())


# What the oracle saw go wrong: a document is `missing` from a complete partition, is `cardless` in one, or has
# `vanished`; a field is `behind` the truth, went `back`, or is `false`.
EXCUSES = {
    "A document that is never shown": (
        {"missing"},
        _never_shown,
        "Every list and count agrees that it is not there, and the controls answer: it might be unpublished.",
    ),
    "A document that is published behind the last reading": (
        {"missing"},
        _published_behind,
        "No reply has shown it. Recent days are walked again.",
    ),
    "A small register that has never shown an ended document": (
        {"missing"},
        _ended_unseen,
        "All its documents might be in force.",
    ),
    "A register that has never shown a row": (
        {"missing"},
        _empty_register,
        "It might be empty. Russia's registers are known not to be.",
    ),
    "A search that is silent for a moment": (
        {"missing"},
        _silent_moment,
        "A serial that is not found, before a control that is, looks like any hole.",
    ),
    "A card that is denied twice": (
        {"missing", "vanished", "cardless", "behind"},
        _denied,
        "While other cards answer, that is how a withdrawn document looks.",
    ),
    "A change that is never shown": (
        {"behind"},
        _unshown_change,
        "No reply that was asked for has had the new value.",
    ),
    "A status that came back between two walks": (
        {"behind", "false"},
        _came_back,
        "The row is as it was, so the card with the new date is not asked for.",
    ),
    "An old state with no date": (
        {"back", "behind"},
        _rollback,
        "It looks like a change back. So does a row that says 'not in force', which has no date.",
    ),
    "A first card with an old name": (
        {"behind", "false"},
        _old_name_at_first_sight,
        "A row may word a name in its own way.",
    ),
    "A first card that is another's, under the right id": (
        {"false"},
        _anothers_at_first_sight,
        "If the list has stopped showing its row, there is nothing to hold it against.",
    ),
    "Cards that are thin from the first": (
        {"false"},
        _thin_at_first_sight,
        "Some documents really lack a field. A few such cards, or a small store's many, have no yardstick.",
    ),
    "The same lie on a later day": (
        {"back", "behind", "false"},
        _repeated,
        "What a registry keeps saying is its word.",
    ),
    "A wrong date of a status": (
        {"false", "behind"},
        _plausible_date,
        "A status can be back-dated, or set to begin later.",
    ),
}


def excuse_for(wrong, file, column=""):
    return next((name for name, (wrongs, test, _) in EXCUSES.items() if wrong in wrongs and test(file, column)), None)
