"""What the product was told of a number, and which claim answers which."""

from dataclasses import dataclass
from datetime import datetime

IN_RUSSIA = "status in Russia"


@dataclass(eq=False)
class Claim:
    number: str
    origin: str  # "ru", "eaeu", "file", or one of the two origins of statuses in Russia
    face: str  # "card", "row", "line" or IN_RUSSIA
    status: str
    at: datetime  # the time that it speaks for
    # Otherwise the product may have kept it or not: it can answer another claim, and needs no answer itself.
    acknowledged: bool = True
    remark: str = ""  # what is odd about its form. The oracle takes no notice

    def __str__(self):
        return f"{self.origin}, {self.face} of {self.at:%F %R}: {self.status} {self.remark}".strip()

    def follows(self, other):
        """Whether it says later that the document is in force. What Russia says is a matter apart."""
        comparable = self.origin == other.origin or IN_RUSSIA not in (self.face, other.face)
        return comparable and self.status == "active" and self.at > other.at

    def answers(self, other):
        """Only a card can answer a register, and the shared register cannot answer a national one."""
        if self.face == "card":
            return self.follows(other) and (self.origin, other.origin) != ("eaeu", "ru")
        return self.follows(other) and self.face != "row" and self.origin == other.origin


def unanswered(claims):
    against = [claim for claim in claims if claim.acknowledged and claim.status != "active"]
    return [claim for claim in against if not any(other.answers(claim) for other in claims)]
