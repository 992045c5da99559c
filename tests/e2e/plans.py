"""Plans, and the files that they are made from."""

import json

from harness import yaolayout


def plan(*arguments):
    return json.loads(yaolayout("plan", *arguments, "--json").stdout)


def saved(folder, text, name="model.c"):
    (folder / name).write_text(text)
    return folder / name


def machine(folder, **keys):
    return saved(folder, json.dumps(keys), "machine.json")
