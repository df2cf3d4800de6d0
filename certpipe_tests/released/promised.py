import tomllib
from pathlib import Path

# By section and group, a list of names.
PROMISED = {
    section: {group: names.split() if isinstance(names, str) else names for group, names in groups.items()}
    for section, groups in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items()
}
PROMISED["views"]["documents"] = PROMISED["views"]["records"]
