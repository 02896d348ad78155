"""A fake Bugzilla's JSON-RPC, which runs the same methods as its REST API."""

# A method -> its REST path, and the parameter whose first value is part of that.
PATHS = {
    "Bug.search": ("bug", None),
    "Bug.get": ("bug/{}", "ids"),
    "Bug.comments": ("bug/{}/comment", "ids"),
    "Bug.history": ("bug/{}/history", "ids"),
    "Bug.fields": ("field/bug/{}", "names"),
    "Bugzilla.parameters": ("parameters", None),
    "Bugzilla.time": ("time", None),
    "Product.get": ("product", None),
    "User.get": ("user", None),
    "User.valid_login": ("valid_login", None),
}


def as_rest(call):
    """Return the path and the query of the GET that does the same as this call."""
    (params,) = call["params"]
    query = {k: list(map(str, v if isinstance(v, list) else [v])) for k, v in params.items()}
    if "include_fields" in query:
        query["include_fields"] = [",".join(query["include_fields"])]
    path, name = PATHS[call["method"]]
    first = query[name].pop(0) if name in query else ""
    return path.format(first).rstrip("/"), query


def reply(call, result):
    """Wrap a REST reply. An error, too, comes with the status 200."""
    if result.get("error"):
        return {"id": call["id"], "result": None, "error": result}
    return {"id": call["id"], "result": result.get("result", result), "error": None}
