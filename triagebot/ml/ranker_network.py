"""The ranker's forward pass, which training and answering share."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

ABSENT = -1e4  # the score of padding


def scores(xp: ModuleType, w: Mapping[str, Any], x: Any, context: Any, prior_logit: Any) -> Any:
    """Return logits of shape (lists, members, candidates + 1), with "none" last.

    The inputs are shaped as in a `CandidateBatch`. The array module `xp` is torch in training and
    numpy in answering, which spares the daemon 200 MB.
    """
    members, width = w["none out"].shape
    hidden = (x @ w["features"] + (context @ w["context"] + w["bias"])[:, None]).clip(0)
    apart = xp.eye(members, dtype=x.dtype)[:, None]  # each member reads its own units
    out = (w["out"][..., None] * apart).reshape(-1, members)
    found = (hidden @ out + x @ w["linear"] + prior_logit[..., None]).mT
    # "None" looks at the candidates that lead.
    lead = found.mean(1)[:, None]
    lead = xp.exp(lead - xp.amax(lead, 2)[..., None])
    leading = (lead / lead.sum(2)[..., None] @ hidden).reshape(-1, members, width)
    summary = xp.einsum("bmw,mwv->bmv", leading, w["summary"])
    summary = (summary + (context @ w["none context"]).reshape(-1, members, width)).clip(0)
    none = (summary * w["none out"]).sum(2) + w["none bias"]
    return xp.concatenate([found, none[..., None]], 2)
