"""A client for read tests, which checks every reply against the OpenAPI document."""

import jsonschema

from tests.support.events import fqn


def short(name):
    return name.removeprefix(fqn(""))


def pairs(reply):
    return sorted((short(edge["source"]), short(edge["target"])) for edge in reply["edges"])


class Reader:
    def __init__(self, lineway):
        self.lineway, self.send, self.env = lineway, lineway.send, lineway.env
        self._document = lineway.http.get("/openapi.json").json()
        for schema in self._document["components"]["schemas"].values():
            schema.setdefault("additionalProperties", False)

    def get(self, path, **params):
        reply = self.lineway.get(path, **{name: value for name, value in params.items() if value is not None})
        declared = self._document["paths"][f"/api/v1{path}"]["get"]["responses"]["200"]["content"]["application/json"]
        jsonschema.Draft202012Validator(declared["schema"] | {"components": self._document["components"]}).validate(
            reply
        )
        return reply

    def graph(self, table, **params):
        return self.get("/graph", asset=fqn(table), **params)

    def pages(self, path, **params):
        replies = [self.get(path, **params)]
        while replies[-1]["next"]:
            replies.append(self.get(path, cursor=replies[-1]["next"], **params))
        return replies

    def every(self, path, field, **params):
        return [item for reply in self.pages(path, **params) for item in reply[field]]

    def refusal(self, path, **params):
        reply = self.lineway.http.get(f"/api/v1{path}", params=params)
        return reply.status_code, reply.json()["message"]
