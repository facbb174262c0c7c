"""The record of notices, with their attempts, observations, decisions and cases.

A notice passes through these modules, in this order:

1. `api.routes` takes the request. `intake.services.accept` checks, renders, encrypts and queues it.
2. `sending.dispatch.claim` locks it, asks `rules.clearance.obstacle` whether it may go, and commits `sending`.
3. `sending.sender` submits it to the provider once, with no transaction open.
4. `findings.record_findings` stores the reply, and whatever the `reconcile` app learns later.
5. `rules.policy.apply` decides what follows: another check, a retry, a fallback, a case or nothing.
6. `actions` are what a person can do about it, and `timeline` tells its history in sentences.

Every change of state goes through `locked_notices.LockedNotices`. The `evidence` app seals the rows afterwards.
"""
