"""Puts cases in the queue and acts on them as an operator does."""

from functools import partial

from bs4 import BeautifulSoup
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.errors import Refused
from tests.threads import in_parallel
from tests.world import EMAIL

SEND = {"reason": "The recipient rang.", "accept_risk": "on"}


def stuck(world, fault="dropped-first", email=EMAIL, count=1, **request):
    """Cases on notices whose submission stayed unknown. Searches find nothing, whatever the provider has."""
    world.sandbox.inject(fault, times=count)
    world.sandbox.inject("empty", on="search", times=4 * count)
    notices = [world.post(email, **request) for _ in range(count)]
    world.work(4, minutes=31)
    return [world.open_cases(notice)[0] for notice in notices]


def colleague():
    person = Person.objects.create(username="second", name="Second Operator", roles=["operator"])
    client = Client()
    client.force_login(person)
    return person, client


def act(client, case, name, **fields):
    return client.post(reverse("settle-case", args=[case.id, name]), fields, follow=True)


def today():
    return timezone.localdate(clock.now()).isoformat()


def as_of(page):
    return BeautifulSoup(page.text, "html.parser").select_one("[name=as_of]")["value"]


def at_once(*calls):
    """Race the calls, and count those that were not refused."""

    def goes_through(call):
        try:
            call()
        except Refused:
            return False
        return True

    return sum(in_parallel(*(partial(goes_through, call) for call in calls)))
