"""The `[vocabulary]` section: what a tracker's own words mean. Letter case never matters."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import combinations

from adapters.report import Report
from adapters.settings import Section


class Vocabulary(Section):
    """The resolutions, statuses, levels and account names that the bot understands."""

    fixed: tuple[str, ...] = (
        *("fixed", "done", "implemented", "delivered", "resolved"),
        *("errata", "currentrelease", "nextrelease", "rawhide", "done-errata", "completed"),
        # Jira's Done and Fixed, as its exports spell them in other languages.
        *("listo", "hecho", "finalizada", "resuelta", "solucionada", "terminé", "corrigé"),
        *("itens concluídos", "concluído", "feito", "pronto", "resolvido", "corrigido"),
        *("fertig", "erledigt", "behoben", "gereed", "opgelost", "fatto", "risolto"),
        *("gotowe", "naprawione", "готово", "исправлено", "完了", "修正済み", "完成", "완료"),
    )
    duplicate: tuple[str, ...] = (
        *("duplicate", "duplicado", "duplicada", "doublon", "duplikat", "duplicaat", "duplicato"),
        *("дубликат", "重複", "重复", "중복"),
    )
    # Any other resolution is no fix either, but `doctor` and `import` ask about it.
    not_fixed: tuple[str, ...] = (
        *("invalid", "wontfix", "worksforme", "incomplete", "moved", "inactive", "expired"),
        *("notabug", "cantfix", "deferred", "upstream", "eol", "insufficient_data", "migrated"),
        *("won't do", "won't fix", "cannot reproduce", "not a bug", "not a problem", "later"),
        *("remind", "declined", "rejected", "cancelled", "canceled", "abandoned", "obsolete"),
        *("works as designed", "information provided", "workaround", "auto closed"),
    )
    closed: tuple[str, ...] = ("resolved", "verified", "closed", "done")
    # The statuses, flags and resolutions by which people ask for more, or give up for want of it.
    needs_info: tuple[str, ...] = (
        *("needinfo", "needinfo?", "needinfo_reporter", "need info", "needs info", "moreinfo"),
        *("needs more info", "need more info", "needs information", "more information needed"),
        *("waiting for reporter", "waiting for customer", "waiting for user", "awaiting feedback"),
        *("waiting for feedback", "waiting for info", "waitingforinfo", "incomplete"),
        *("insufficient_data", "noresponse", "no response", "worksforme", "works for me"),
        *("not_reproducible", "not reproducible", "cannot reproduce", "can't reproduce"),
    )
    # The types and levels of reports that are no bugs, and so need no steps or version.
    not_bugs: tuple[str, ...] = (
        *("enhancement", "feature", "new feature", "feature request", "improvement", "wish"),
        *("wishlist", "suggestion", "task", "sub-task", "subtask", "story", "epic", "test"),
        *("documentation", "question", "service request"),
    )
    # The stock scales of Bugzilla, Mozilla, Red Hat and Jira, merged; most severe first.
    severities: tuple[str, ...] = (
        *("blocker", "blocker - p1", "highest", "urgent", "s1", "p0", "p1"),
        *("critical", "critical - p2", "high", "s2", "p2"),
        *("major", "major - p3", "medium", "normal", "s3", "p3"),
        *("minor", "minor - p4", "low", "s4", "p4"),
        *("trivial", "trivial - p5", "lowest", "p5"),
    )
    not_severities: tuple[str, ...] = ("enhancement", "feature", "feature request", "wishlist")
    unset: tuple[str, ...] = (
        *("--", "---", "n/a", "unspecified", "undefined", "none", "unknown", "not set"),
        *("unprioritized", "not prioritized", "untriaged", "needs triage", "tbd"),
    )
    not_people: tuple[str, ...] = (
        *("*-bot", "*-bot@*", "*-robot", "*-robot@*", "robot@*", "jenkins", "jenkins@*"),
        *("nobody", "nobody@*", "unassigned", "unassigned@*", "*.bugs", "*-bugs", "*-bugs@*"),
        *("*inbox", "*inbox@*", "*-triaged@*", "*-maint@*", "*-list@*", "*@lists.*", "*[[]bot]"),
        # Mozilla's and Red Hat's robots. Those at disabled.tld are people who have left.
        *("*@mozilla.tld", "*@bmo.tld", "*@bots.tld", "*-xmlrpc", "*-xmlrpc@*"),
    )

    def is_fixed(self, resolution: str | None) -> bool:
        return among(resolution, self.fixed)

    def is_duplicate(self, resolution: str | None) -> bool:
        return among(resolution, self.duplicate)

    def means_needs_info(self, word: str | None) -> bool:
        return among(word, self.needs_info)

    def is_open(self, report: Report) -> bool:
        return not (report.resolved or report.resolution or among(report.status, self.closed))

    def is_unset(self, level: str | None) -> bool:
        return not level or among(level, self.unset)

    def rank(self, level: str | None) -> int | None:
        """A level's place on the scale, 0 the most severe; None if off it, as `enhancement` is."""
        scale = [name.casefold() for name in self.severities]
        return scale.index(level.casefold()) if level and level.casefold() in scale else None

    def knows_level(self, level: str | None) -> bool:
        return self.is_unset(level) or among(level, (*self.severities, *self.not_severities))

    def knows_resolution(self, name: str | None) -> bool:
        return not name or among(name, (*self.fixed, *self.duplicate, *self.not_fixed))

    def with_scale(self, levels: Sequence[str]) -> "Vocabulary":
        """Return a copy that ranks by the tracker's `levels`, unless `severities` is set."""
        scale = [level for level in levels if not among(level, (*self.unset, *self.not_severities))]
        if "severities" in self.model_fields_set or len(scale) < 2:
            return self
        # Some lists start with the mildest level, which shows in the stock names among them.
        ranks = [rank for rank in map(Vocabulary().rank, scale) if rank is not None]
        if sum((a > b) - (a < b) for a, b in combinations(ranks, 2)) > 0:
            scale.reverse()
        values = {**dict(self), "severities": tuple(scale)}
        return self.model_construct(self.model_fields_set, **values)  # it still counts as unset

    def is_named_like_inbox(self, account: str) -> bool:
        return _matches(account, self.not_people)


@lru_cache(maxsize=4096)  # the same few people are asked about for every report
def _matches(word: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(word.casefold(), pattern.casefold()) for pattern in patterns)


def among(word: str | None, words: Iterable[str]) -> bool:
    """Tell whether the word is one of these, in any letter case."""
    return word is not None and word.casefold() in map(str.casefold, words)
