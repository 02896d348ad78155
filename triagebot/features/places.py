"""A report's place, which is its product and component, as one string and in words."""

from adapters.report import Report

ProductAndComponent = tuple[str | None, str | None]

_SEPARATOR = " / "


def place_name(product: str | None, component: str | None) -> str:
    """Join the two, as in "Widget / Export". A slash within a name is doubled."""
    return _SEPARATOR.join((name or "").replace("/", "//") for name in (product, component))


def place_of(value: str) -> ProductAndComponent:
    """Reverse `place_name`."""
    product, _, component = value.partition(_SEPARATOR)
    return product.replace("//", "/") or None, component.replace("//", "/") or None


def is_in(report: Report, value: str) -> bool:
    """Tell whether the report is in the place of this name, perhaps beside others."""
    name = value.casefold()
    return any(place_name(report.product, c).casefold() == name for c in report.components)


def was_moved(report: Report) -> bool:
    """Tell whether it is no longer where it was filed."""
    filed = report.as_filed()
    return (filed.product, filed.component) != (report.product, report.component)
