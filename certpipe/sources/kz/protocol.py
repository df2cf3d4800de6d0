"""The settings, and the registers that may be read."""

from pathlib import Path

from pydantic import Field, SecretStr, field_validator

from certpipe.model.document import Kind
from certpipe.model.source import SourceSettings

SITE = "https://techreg.gov.kz"
API = "/Synergy/rest/api/"
IN_FORCE = "deistvuuschie"  # the code of a saved filter

MAIN_REGISTERS = {
    Kind.DECLARATION: "eaeu_production_conformity_declaration",
    Kind.CERTIFICATE: "certificates_reg_eaeu",
    Kind.IDENTIFICATION_ACT: "Act_of_product_identification",
}
# The registers of applications are working data behind personal accounts. No setting can name them.
EXTRA_REGISTERS = {
    "declaration_of_conformity_rok": Kind.DECLARATION,
    "declaration_of_conformity_rok_old": Kind.DECLARATION,
    "eaeu_production_conformity_declaration_old": Kind.DECLARATION,
    "declaration_reg_620": Kind.DECLARATION,
    "certificates_reg_rk": Kind.CERTIFICATE,
    "certificates_reg_rk_old": Kind.CERTIFICATE,
    "certificates_reg_eaeu_old": Kind.CERTIFICATE,
    "certificate_form_620": Kind.CERTIFICATE,
}


class KzSettings(SourceSettings):
    base_url: str = SITE
    timeout: float = Field(default=90, gt=0)  # the portal is known to be slow
    token: SecretStr | None = None
    field_map: Path | None = None
    page_size: int = Field(default=500, ge=10, le=300_000)
    extra_registers: tuple[str, ...] = ("declaration_of_conformity_rok", "certificates_reg_rk")

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not (token.get_secret_value().isascii() and token.get_secret_value().isprintable()):
            raise ValueError("give one line of ASCII: the word Basic, a space, and the base64 of login:password")
        return token

    @field_validator("extra_registers", mode="before")
    @classmethod
    def _public_only(cls, value: str | tuple[str, ...]) -> tuple[str, ...]:
        codes = tuple(dict.fromkeys(value.replace(",", " ").split() if isinstance(value, str) else value))
        if codes == ("none",):
            return ()
        if not set(codes) <= EXTRA_REGISTERS.keys():
            raise ValueError(f"give none, or some of the public registers {', '.join(EXTRA_REGISTERS)}")
        return codes

    def extras(self, kind: Kind) -> list[str]:
        return [code for code in self.extra_registers if EXTRA_REGISTERS[code] is kind]
