"""As much of JQL as the tests need, with its pitfalls."""

import operator
import re
from datetime import datetime

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|>=|<=|!=|[=<>(),]|[^\s"=<>!(),]+|\S')
RESERVED = {"if", "in", "as", "do", "set", "int", "and", "or", "not", "order", "by"}
COMPARE = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
VALUES = {
    "project": lambda issue: [issue.project],
    "id": lambda issue: [issue.id, issue.key],
    "assignee": lambda issue: [issue.assignee],
    "labels": lambda issue: issue.labels,
    "component": lambda issue: issue.components,
    "issuetype": lambda issue: [issue.type],
    "resolution": lambda issue: [issue.resolution],
    "summary": lambda issue: [issue.summary],
}


class BadQuery(Exception):
    pass


class Query:
    """`named` lists each (field, value) in it, for the server to validate."""

    def __init__(self, jql, zone):
        self._tokens = TOKEN.findall(jql)
        self._zone = zone
        self.named = []
        self.bounded = self._peek() not in ("order", "")
        self.selects = self._any() if self.bounded else lambda issue: True
        self._order = self._sorting() if self._take("order") else []
        if self._tokens:
            raise BadQuery(
                f"Error in the JQL Query: Expecting 'OR' or 'AND' but got '{self._peek()}'."
            )

    def run(self, issues):
        found = [issue for issue in issues if self.selects(issue)]
        for field, descending in reversed(self._order):
            found.sort(
                key=lambda i, f=field: int(i.id) if f == "id" else getattr(i, f), reverse=descending
            )
        return found

    def _peek(self):
        return self._tokens[0].lower() if self._tokens else ""

    def _next(self):
        if not self._tokens:
            raise BadQuery("Error in the JQL Query: Expecting more before the end of the query.")
        return self._tokens.pop(0)

    def _take(self, word):
        return self._peek() == word and self._next()

    def _expect(self, word):
        if not self._take(word):
            raise BadQuery(f"Error in the JQL Query: Expecting '{word}' but got '{self._peek()}'.")

    def _series(self, read, separator):
        parts = [read()]
        while self._take(separator):
            parts.append(read())
        return parts

    def _sorting(self):
        self._expect("by")
        return self._series(
            lambda: (self._next().lower(), not self._take("asc") and bool(self._take("desc"))), ","
        )

    def _any(self):
        parts = self._series(self._all, "or")
        return lambda issue: any(part(issue) for part in parts)

    def _all(self):
        parts = self._series(self._clause, "and")
        return lambda issue: all(part(issue) for part in parts)

    def _clause(self):
        if self._take("("):
            inner = self._any()
            self._expect(")")
            return inner
        field = self._next().lower()
        if field in ("created", "updated"):
            compare, bound = COMPARE[self._next()], self._time()
            return lambda issue: compare(getattr(issue, field).timestamp() // 60, bound // 60)
        if field not in VALUES:
            raise BadQuery(
                f"Field '{field}' does not exist or you do not have permission to view it."
            )

        def held(issue):
            return {value for value in VALUES[field](issue) if value}

        if self._take("is"):
            wanted = bool(self._take("not"))
            self._expect("empty")
            return lambda issue: bool(held(issue)) == wanted
        negated, values = self._operand()
        values = {value.upper() for value in values} if field == "project" else values
        self.named += [(field, value) for value in values]
        # A negation never matches an empty field.
        return lambda issue: bool(held(issue)) and held(issue).isdisjoint(values) == negated

    def _operand(self):
        if self._peek() in ("=", "!="):
            return self._next() == "!=", {self._value()}
        negated = bool(self._take("not"))
        self._expect("in")
        self._expect("(")
        values = set(self._series(self._value, ","))
        self._expect(")")
        return negated, values

    def _value(self):
        token = self._next()
        if token.lower() in RESERVED:
            raise BadQuery(f"Error in the JQL Query: '{token}' is a reserved JQL word.")
        return re.sub(r"\\(.)", r"\1", token[1:-1]) if token.startswith('"') else token

    def _time(self):
        """Epoch seconds. A written date is in the account's own zone, whatever was meant."""
        if self._peek().isdecimal():
            return int(self._next()) / 1000
        return datetime.fromisoformat(self._value()).replace(tzinfo=self._zone).timestamp()
