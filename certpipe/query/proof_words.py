"""The words of an explanation, for a reader who knows the registry and not the program."""

from certpipe.language import tr, trc
from certpipe.model.proof import End, Ground, Purpose
from certpipe.model.record import State
from certpipe.model.verdict import Verdict

ABOUT_LISTS = tr(
    "A registry can leave documents out of a list without saying so, and so its replies are held against each other. "
    "Each line below is one query for the list of this day or body. A reading is one pass through that whole list, and "
    "may take several queries. New rows are those that no other query had shown yet."
)
ABOUT_SERIALS = tr(
    "This register has no list. A body numbers its documents in order, so each serial number was searched for."
)
HEADINGS = (
    *(trc("proof", "Reading"), tr("Asked for"), trc("proof", "Order"), tr("Rows shown"), tr("New rows")),
    *(tr("Registry's count"), tr("What it showed")),
)
PURPOSES = {
    Purpose.HEAD: tr("the newest rows"),
    Purpose.TAIL: tr("the last page"),
    Purpose.WIDER: tr("a wider list, as a test"),
    Purpose.CONTROL: tr("other documents, as a test"),
}
# By whether the query bore out what it was asked for.
OUTCOMES = {
    (Purpose.COVER, True): tr("Its count equals the rows that are known, so one page was enough"),
    (Purpose.BACK, True): tr("It met the rows from the other end, so none lies between"),
    (Purpose.BACK, False): tr("It did not meet the rows from the other end in reverse order"),
    (Purpose.WIDER, True): tr("The registry can give a longer list than ours"),
    (Purpose.WIDER, False): tr("It is no longer than ours, so both may stop at a limit"),
    (Purpose.CONTROL, True): tr("The registry was answering such queries"),
    (Purpose.CONTROL, False): tr("It was empty too"),
}
ENDS = {
    End.WHOLE: tr("Read to its last row"),
    End.MET: tr("It reached rows that were read before"),
    End.ENOUGH: tr("The list goes on, and no more of it was needed here"),
    End.CAPPED: tr("The registry gives no more pages of one query"),
    End.REPEATED: tr("Not counted: rows came twice, so others may have been skipped"),
    End.GAPPED: tr("Not counted: a page in the middle was short"),
    End.STRAY: tr("Not counted: the registry ignored the filter"),
    End.REFUSED: tr("Not counted: the registry refused the filter"),
    End.FAILED: tr("It broke off"),
}
BELOW_ITS_COUNT = tr("It ended, though its own count is higher")
IN_PARTS = tr("{outcome}. This reading then took it in parts")
WHY = {
    Ground.COUNTED: tr("The registry's own count is {count}, and the different rows that it showed are {rows}."),
    Ground.AGREED: tr(
        "No count of the registry's could prove the list, so it was read in two different ways. Readings {first} and "
        "{second} showed the same documents, {rows} in all. A row that one had skipped would have shown up in the "
        "other."
    ),
    Ground.GROWN: tr(
        "The list was read whole within the last week. Its count has since grown by {new}, to {rows}. Exactly that "
        "many new rows stand before the old first row, and the last row is the same, so nothing else has come."
    ),
    Ground.EMPTY: tr(
        "Two readings found nothing. Between them, the same kind of query showed other documents, so the registry was "
        "answering, and the list really is empty."
    ),
    Ground.NEVER_SHOWN: tr(
        "Two readings found nothing. This register has never shown a document, while the site's others answer, so it "
        "is taken to be empty."
    ),
    Ground.SERIALS: tr(
        "The search began at a number that the registry has shown, and got an answer for each serial from there on: "
        "either a document, or that there is none. It went on well past the last document."
    ),
    Ground.OPEN: tr("The day is not over, and documents are still arriving. So the list was read only once."),
    Ground.SILENT: tr(
        "The list was empty, but so was a query that must show documents. The registry may just not have been "
        "answering."
    ),
    Ground.FILTER_FAILS: tr("The registry refused or ignored the filter that picks out these documents."),
    Ground.LEAVES_OUT: tr(
        "The list does not show some documents that are known to belong in it, and that the registry still has. So it "
        "may also leave out others, which we know nothing of."
    ),
    Ground.COUNT_HIGHER: tr(
        "The registry's own count is {count}, but the different rows that it showed are only {rows}. The rest were "
        "never shown, so their ids are not known."
    ),
    Ground.MAY_BE_CUT: tr(
        "However the list was asked for, it ended at the same row, {rows} in all. That may be its real end, or a limit "
        "that the registry does not announce. The same rows in reverse order would tell which, and so would a longer "
        "list, or parts that add up to this one. The registry gave none of these."
    ),
    Ground.DISAGREE: tr(
        "The readings found {found} documents, of {rows} in all. A proof needs two readings that each show them all, "
        "or a count of the registry's that equals them."
    ),
    Ground.RUNAWAY: tr("The list took far more pages than its rows need, and could not be split into parts that end."),
    Ground.HIDES_ENDED: tr(
        "The register shows only documents in force. Any that ended before we first saw them are missing, and their "
        "ids are not known."
    ),
    Ground.LIST_UNREAD: tr("One of the lists that may hold these documents could not be read."),
    Ground.NO_BODIES: tr("The rows do not say which body they belong to, so this body's cannot be picked out."),
    Ground.UNKNOWN_START: tr(
        "The search was told to begin at {start}, and the registry has shown no such number. If that is a mistake, "
        "the body's real numbers were skipped. Correct it with `certpipe bodies set`."
    ),
    Ground.JUMPED: tr(
        "{number} and its neighbours lie far beyond the serials that were searched, and those between were not. If "
        "the body's numbering has moved there, say so with `certpipe bodies set`."
    ),
    Ground.UNSOUGHT: tr(
        "A file or the shared register has numbers that the list did not show, and not all of them have been searched "
        "for. If the registry has one, its list leaves documents out."
    ),
    Ground.INTERRUPTED: tr("The walk broke off before it had a proof. The verdict's reason says why."),
}
UNCUT = {
    "one row": tr("A list of one row cannot have been cut short."),
    "ends": tr("Nor was the list cut short: read from both ends, the rows met."),
    "wider": tr("Nor was the list cut short: the registry gave a longer one when asked."),
    "slices": tr("Nor was the list cut short: read in smaller parts, it showed no other row."),
}
SET_ASIDE = {
    (State.SUSPECT,): tr("These ids have a card that is not believed, and will be asked for again: {ids}."),
    (State.UNREADABLE,): tr("These ids have a card that could not be read: {ids}. The view `quarantine` says why."),
    (State.DENIED, State.ABSENT): tr("The registry says that it has no card for these ids: {ids}."),
}
_AGAIN = tr("Collect it again: `{collect}`. If the source is switched on, that happens by itself.")
WALKING = tr("A walk has begun since, and has not ended. Wait for it, or if it was killed, run `{collect}`.")
NO_PROOF = tr("The queries of its last walk were not kept. To see its proof, run `{collect}`.")
STEPS = {
    Verdict.LISTED: tr("Fetch the cards: `{collect}`. If the source is switched on, that happens by itself."),
    Verdict.OPEN: tr("When the day is over, run `{collect}`. If the source is switched on, that happens by itself."),
    Verdict.SHORT: _AGAIN,
    Verdict.UNVERIFIED: _AGAIN,
}
IF_UNPROVED = tr(
    "If it stays so, `{doctor}` shows what the registry now does differently. If the registry allows no better, "
    "`{accept}` stops the alerts for this cause. Until the list is proved, a document that our copy lacks may "
    "still exist."
)
IF_SHORT = tr("If it stays so and cannot be helped, `{accept}` stops the alert. The verdict stays.")
