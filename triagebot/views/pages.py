"""Web pages that stand alone: one look, nothing fetched, and everyone's words escaped."""

import secrets

import jinja2

from triagebot.formats import age, percent, stamp


def render(template: str, **values: object) -> str:
    """`template` is a path within the package, and extends `views/base.html`."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("triagebot", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(percent=percent, stamp=stamp, age=age)
    return pages.get_template(template).render(values, nonce=secrets.token_urlsafe())
