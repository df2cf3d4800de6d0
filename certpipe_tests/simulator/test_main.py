import json
import subprocess
import sys

import httpx


def test_the_command_serves_every_registry_with_its_counts_and_truth():
    options = ["--day", "2024-03-12=7", "--certificates", "2", "--proxies", "1", "--incident", "all-banned"]
    with subprocess.Popen([sys.executable, "-m", "certpipe.simulator", *options], stdout=subprocess.PIPE) as process:
        try:
            facts = json.loads(process.stdout.readline())
            ru = facts["urls"]["ru"]
            with httpx.Client(proxy=facts["proxies"][0], trust_env=False) as http:
                sizes = {source: len(http.get(f"{url}/_sim/truth").json()) for source, url in facts["urls"].items()}
                banned = http.get(ru).status_code
                http.post(f"{ru}/_sim/heal")
                healed = http.get(ru).status_code
                counts = http.get(f"{ru}/_sim/counts").json()
        finally:
            process.terminate()
    assert sizes == {"ru": 9, "kg": 122, "kz": 120, "kz_eokno": 120, "by": 120, "eaeu": 120}
    assert (banned, healed, process.returncode) == (403, 200, 0)
    assert (counts["requests"], counts["via"]) == (2, {"ru-1": 2})
