"""Invents bugs, and words each of them in several ways."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from random import Random

_PHRASES = tomllib.loads((files(__package__) / "phrases.toml").read_text(encoding="utf-8"))
_SEVERITY_SHARES = {"critical": 18, "normal": 56, "minor": 16, "enhancement": 10}
TOPICS: dict[str, str] = {name: topic["component"] for name, topic in _PHRASES["topics"].items()}


@dataclass(frozen=True)
class Bug:
    """What is really wrong, whoever describes it."""

    topic: str
    severity: str
    action: str
    thing: str
    symptom: str
    condition: str
    error_code: str


def invent_bug(random: Random, severity: str | None = None) -> Bug:
    topic = random.choice(list(TOPICS))
    severity = severity or random.choices(*zip(*_SEVERITY_SHARES.items(), strict=True))[0]
    return Bug(
        topic=topic,
        severity=severity,
        action=random.choice(_PHRASES["topics"][topic]["actions"]),
        thing=random.choice(_PHRASES["topics"][topic]["things"]),
        symptom=random.choice(_PHRASES["symptoms"][severity]),
        condition=random.choice(_PHRASES["conditions"]),
        error_code=f"LK{random.randrange(10_000, 100_000)}",
    )


def describe(random: Random, bug: Bug) -> tuple[str, str]:
    """A summary and a description, in one reporter's words."""

    def sentence(frames: str) -> str:
        action, thing, symptom, condition = (
            random.choice(ways.split("|"))
            for ways in (bug.action, bug.thing, bug.symptom, bug.condition)
        )
        frame: str = random.choice(_PHRASES["frames"][frames])
        words = frame.format(doing=f"{action} {thing}", symptom=symptom, condition=condition)
        return words[0].upper() + words[1:]

    lines = [sentence("descriptions"), random.choice(_PHRASES["frames"]["remarks"])]
    if bug.severity in ("critical", "normal") and random.random() < 0.5:
        lines.append(f"The log shows error {bug.error_code}.")
    return sentence("summaries"), " ".join(filter(None, lines))


def describe_vaguely(random: Random) -> tuple[str, str]:
    vague = _PHRASES["vague"]
    summary = " ".join(random.choice(vague[part]) for part in ("feelings", "places", "times"))
    return summary, " ".join(random.sample(vague["remarks"], 2))
