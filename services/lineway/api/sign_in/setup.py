"""Adds signing in to the API's process."""

from functools import partial

from fastapi import APIRouter

from lineway.api.sign_in import browser, device, personal_tokens, session
from lineway.api.sign_in.cookies import caller_by_cookie
from lineway.auth.people import confirm_forever
from lineway.auth.provider import Provider
from lineway.base.tasks import Worker
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS

router = APIRouter()
for _module in (session, browser, device, personal_tokens):
    router.include_router(_module.router)


def set_up_sign_in(process: Process) -> None:
    state, oidc = process.app.state, process.config.oidc
    state.caller_by_cookie, state.provider = caller_by_cookie, None
    # An issuer with no client may be there only to vouch for senders of events.
    if oidc.client_id or (oidc.issuer and not oidc.ingest_subjects):
        state.provider = Provider(oidc)
        confirming = partial(confirm_forever, process.config, state.provider)
        process.workers.append(Worker("people", confirming, DATABASE_ERRORS, patience=None))
