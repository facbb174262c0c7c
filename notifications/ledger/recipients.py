"""Which notices and addresses are one person's. Pages, audit, holds, erasure, packs and mailings all ask here.

It is derived from the keys on notices and mailings' rows, so it has no table and costs intake nothing.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from notifications.accounts.models import Instance
from notifications.core import sql
from notifications.core.addresses import MeantAs, forms_of, keys_of_forms, mask, normalise_any, recipient_key
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import IdOrNumber as IdOrNumber
from notifications.core.errors import Refused
from notifications.core.registry import Registry
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice
from notifications.suppression import recipient_ids
from notifications.suppression.models import Suppression

_ID, _EMAIL, _SMS = "recipient_id_key", "email_key", "sms_key"
# More keys than this go to PostgreSQL as one array.
_FEW = 8


@dataclass(frozen=True)
class KeyedTable:
    """A table with a notice's three keys, each indexed, and an encrypted record under each row's id."""

    rows: QuerySet[Any]
    # Only these rows put an address under an id. The others show only that the id or the address exists.
    binding: Q


TABLES: Registry[KeyedTable] = Registry("recipients", required=("notices", "mailing rows"))
TABLES.register("notices", KeyedTable(Notice.objects.all(), binding=Q()))


def _binding_rows() -> list[QuerySet[Any]]:
    return [table.rows.filter(table.binding).order_by() for table in TABLES.values()]


def _among(column: str, keys: Collection[UUID]) -> Q:
    return Q(**{f"{column}__in": keys if len(keys) <= _FEW else sql.among(keys)})


def _distinct(queries: Iterable[QuerySet[Any, Any]], most: int | None = None) -> set[Any]:
    """The distinct rows of these queries, or the commonest of each, read in one statement."""
    # With DISTINCT and a limit, PostgreSQL may walk a whole other index in the hope of stopping early.
    counted = (query.annotate(times=Count("*")) for query in queries)
    parts = [query.order_by("-times")[:most] if most else query for query in counted]
    return {row[:-1] for row in parts[0].union(*parts[1:], all=True)} if parts else set()


@dataclass(frozen=True)
class Recipient:
    """A `recipient_id` with every address used under it, or else one address. `key` is the keyed hash of either.

    An address covers only the notices to it, since it may be a stranger's. An instance keeps the addresses that it
    first read, so make a new one to see later changes.
    """

    key: UUID

    @cached_property
    def _pairs_under_id(self) -> set[tuple[UUID | None, UUID | None]]:
        return _distinct(
            rows.filter(recipient_id_key=self.key).values_list(_EMAIL, _SMS) for rows in _binding_rows()
        )

    @cached_property
    def is_id(self) -> bool:
        return bool(self._pairs_under_id) or bool(known_ids([self.key]))

    @property
    def is_known(self) -> bool:
        """Whether any notice, mailing or suppression names them."""
        keys = self.address_keys
        named = Q(email_key__in=keys) | Q(sms_key__in=keys)
        return (
            self.is_id
            or any(table.rows.filter(named).exists() for table in TABLES.values())
            or Suppression.objects.filter(recipient_key__in=keys).exists()
        )

    @cached_property
    def used_keys(self) -> set[UUID]:
        """The addresses as they were given, without a number's other form."""
        return {key for pair in self._pairs_under_id for key in pair if key} if self.is_id else {self.key}

    @cached_property
    def _forms(self) -> dict[UUID, set[UUID]]:
        """For each address used, its own key and those of the other forms of the same number."""
        numbers = read_addresses(self.used_keys - {email for email, _ in self._pairs_under_id})
        forms = {key: set(keys_of_forms(number)) for key, number in numbers.items()}
        return {key: forms.get(key, {key}) for key in self.used_keys}

    @cached_property
    def address_keys(self) -> set[UUID]:
        return {key for forms in self._forms.values() for key in forms}

    @cached_property
    def shared_keys(self) -> set[UUID]:
        """The addresses of this id that another id uses too. Such an address joins nobody."""
        if not self.is_id:
            return set()
        shared = {
            key for (key,) in _distinct(rows.values_list(column) for column, rows in self._under_other_ids())
        }
        return {key for forms in self._forms.values() if forms & shared for key in forms}

    def _at(self, keys: set[UUID]) -> list[tuple[str, Q]]:
        """Conditions that find these addresses, each with its column. A single key's index is in order of id."""
        emails = {email for email, _ in self._pairs_under_id}
        columns = {_EMAIL: keys & emails, _SMS: keys - emails} if emails else {_EMAIL: keys, _SMS: keys}
        if len(keys) > _FEW:
            return [(column, _among(column, own)) for column, own in columns.items()]
        return [(column, Q(**{column: key})) for column, own in columns.items() for key in sorted(own)]

    def _under_other_ids(self) -> Iterator[tuple[str, QuerySet[Any]]]:
        other = Q(recipient_id_key__isnull=False) & ~Q(recipient_id_key=self.key)
        for rows in _binding_rows():
            for column, condition in self._at(self.address_keys):
                yield column, rows.filter(other, condition)

    @property
    def own_keys(self) -> set[UUID]:
        """The addresses whose suppressions, mentions and notices without an id are theirs."""
        return self.address_keys - self.shared_keys

    @property
    def keys(self) -> set[UUID]:
        """Every key that stands for them and for nobody else."""
        return {self.key, *self.own_keys}

    @property
    def conditions(self) -> list[Q]:
        """A notice or a mailing's row is theirs if it meets any of these. Each reads one index."""
        return [Q(recipient_id_key=self.key), *self._by_address] if self.is_id else self._by_address

    @property
    def _by_address(self) -> list[Q]:
        without_id = Q(recipient_id_key=None) if self.is_id else Q()
        return [condition & without_id for _, condition in self._at(self.own_keys)]

    @property
    def notices(self) -> QuerySet[Notice]:
        return Notice.objects.filter(reduce(or_, self.conditions))

    def notice_ids(self, **filters: Any) -> QuerySet[Any]:
        """The ids of `notices`, some perhaps twice. It reads only indexes, also with a filter on `status`."""
        first, *others = (Notice.objects.filter(each, **filters).values("id") for each in self.conditions)
        return first.union(*others, all=True)

    def distinct_values(self, *columns: str) -> set[tuple[Any, ...]]:
        """The distinct values of these columns of `notices`. The three keys are read from indexes alone."""
        return _distinct(Notice.objects.filter(each).values_list(*columns) for each in self.conditions)

    def covers(self, id_key: UUID | None, *address_keys: UUID | None, without: Collection[UUID] = ()) -> bool:
        """Whether a notice or a row with these keys is theirs. It is not, if it has only addresses in `without`."""
        kept = [key for key in address_keys if key and key not in without]
        if self.is_id and id_key:
            return id_key == self.key and bool(kept or not any(address_keys))
        return not self.own_keys.isdisjoint(kept)

    def addresses(self) -> dict[UUID, str]:
        """Their addresses in clear, by key. One that has been erased is left out."""
        return read_addresses(self.address_keys)

    def recipient_id(self) -> str:
        """Their id in clear. It is empty if they have none, or it has been erased."""
        return read_ids([self.key]).get(self.key, "")

    def label(self) -> str:
        return labels([self.key])[self.key]

    def linked_ids(self, most: int | None = None) -> list["Recipient"]:
        """The ids, other than their own, that one of their addresses was used under."""
        keys = {
            key for (key,) in _distinct((rows.values_list(_ID) for _, rows in self._under_other_ids()), most)
        }
        return [Recipient(key) for key in sorted(keys)[:most]]

    def linked_addresses(self, most: int | None = None) -> list["Recipient"]:
        """The addresses that are not theirs, but stand beside one of theirs on a notice or a row of theirs."""
        queries = (rows.filter(each) for rows in _binding_rows() for each in self._by_address)
        pairs = _distinct((rows.values_list(_EMAIL, _SMS) for rows in queries), most and most + 2)
        keys = {key for pair in pairs for key in pair if key} - self.address_keys
        return [Recipient(key) for key in sorted(keys)[:most]]

    @property
    def linked(self) -> list["Recipient"]:
        """What may be the same person, and is not covered."""
        return [*self.linked_ids(), *self.linked_addresses()]


def of_notice(id_key: UUID | None, email_key: UUID | None, sms_key: UUID | None) -> Recipient:
    """Whose notice has these keys. One with no id belongs to the only id that uses its address, if there is one."""
    if id_key:
        return Recipient(id_key)
    addresses = [Recipient(key) for key in (email_key, sms_key) if key]
    ids = {each for address in addresses for each in address.linked_ids(2)}
    return ids.pop() if len(ids) == 1 else addresses[0]


def ids_using(address_keys: Collection[UUID], *, among: Collection[UUID]) -> set[UUID]:
    """Those of the ids `among` that one of these addresses was used under."""
    return {
        key
        for rows in _binding_rows()
        for column in (_EMAIL, _SMS)
        for key in rows.filter(_among(column, address_keys), _among(_ID, among))
        .values_list(_ID, flat=True)
        .distinct()
    }


def known_ids(keys: Collection[UUID]) -> set[UUID]:
    """Those of these keys that are a recipient id's."""
    return {key for table in TABLES.values() for key in _newest(table.rows, _ID, keys)}


def _newest(rows: QuerySet[Any], column: str, keys: Collection[UUID], also: str = "") -> dict[UUID, UUID]:
    """For each key, the id of the newest row that has it in this column."""
    table = rows.model._meta.db_table
    query = (
        "SELECT wanted.key, newest.id FROM unnest(%s::uuid[]) wanted (key), LATERAL"
        f" (SELECT id FROM {table} own WHERE {column} = wanted.key {also} ORDER BY id DESC LIMIT 1) newest"
    )
    return dict(sql.fetch(query, [list(keys)])) if keys else {}


def _readable(rows: QuerySet[Any], column: str, keys: Collection[UUID]) -> dict[UUID, dict[str, Any]]:
    """For each key, the decrypted metadata of the newest row that has it and has not been erased."""
    # OFFSET keeps it a test of each row in turn, which stops at the first.
    ids = _newest(rows, column, keys, "AND EXISTS (SELECT FROM vault_locker WHERE id = own.id OFFSET 0)")
    plaintexts = decrypt_records(set(ids.values()))
    return {key: plaintexts[row_id].metadata for key, row_id in ids.items() if row_id in plaintexts}


def read_addresses(keys: Collection[UUID]) -> dict[UUID, str]:
    """These keys' addresses in clear. One that is unknown or has been erased is left out."""
    places = [(table.rows, column) for table in TABLES.values() for column in (_EMAIL, _SMS)]
    found: dict[UUID, str] = {}
    for rows, column in [*places, (Suppression.objects.all(), "recipient_key")]:
        for key, metadata in _readable(rows, column, set(keys) - found.keys()).items():
            for text in metadata.get("to", metadata).values():
                if isinstance(text, str) and recipient_key(text) == key:
                    found[key] = text
    return found


def read_ids(keys: Collection[UUID]) -> dict[UUID, str]:
    """These keys' recipient ids in clear. One that is unknown or has been erased is left out."""
    found: dict[UUID, str] = {}
    for table in TABLES.values():
        readable = _readable(table.rows, _ID, set(keys) - found.keys())
        found |= {key: text for key, metadata in readable.items() if (text := metadata.get("recipient_id"))}
    return found


def labels(keys: Iterable[UUID]) -> dict[UUID, str]:
    """A masked name for each of these recipients. One with nothing left to read is named by its key."""
    wanted = set(keys)
    names = {key: f"Id {mask_id(text)}" for key, text in read_ids(wanted).items()}
    names |= {key: mask(text) for key, text in read_addresses(wanted - names.keys()).items()}
    return {key: names.get(key) or f"Recipient …{key.hex[-6:]}" for key in wanted}


def mask_id(recipient_id: str) -> str:
    """At most a third of it, and no more than the last three characters."""
    text = recipient_id.strip()
    return "•••" + text[len(text) - min(len(text) // 3, 3) :]


def keys_of(typed: str, *, field: str = "") -> list[UUID]:
    """The recipient key of a typed address or number, then those of other forms of the same number."""
    return keys_of_forms(normalise_any(typed, Instance.country(), field=field)[1])


def at_address(typed: str, *, field: str = "") -> Recipient:
    """Of a number's two forms, it has the key of one that is on record, through which it finds the other."""
    forms = [Recipient(key) for key in keys_of(typed, field=field)]
    return next((form for form in forms if len(forms) > 1 and form.is_known), forms[0])


def as_stored(typed: str, found: Recipient) -> str:
    """The id or the normalised address for which `find` gave this recipient."""
    text = typed.encode(errors="replace").decode().strip()
    if reference_hash(text) == found.key:
        return text
    forms = forms_of(normalise_any(typed, Instance.country(), field="")[1])
    return next(form for form in forms if recipient_key(form) == found.key)


def find(typed: str, kind: MeantAs | None = None, *, field: str = "") -> Recipient:
    """The recipient with this address or `recipient_id`, who may have no notices. `kind` says which it is."""
    if not typed.strip():
        raise Refused("Give an email address, a phone number or a recipient id.", field=field)
    by_id = Recipient(_id_key(typed))
    if kind == "id":
        return by_id
    try:
        by_address = at_address(typed, field=field)
    except Refused:
        looks_like_an_address = "@" in typed or typed.lstrip().startswith("+")
        if kind == "address" or (looks_like_an_address and not by_id.is_id):
            raise
        return by_id
    if kind == "address" or not by_id.is_id:
        return by_address
    if "@" in typed:
        # The address covers less, and lists the id as linked.
        return by_address if by_address.is_known else by_id
    # A caller may use the number itself as the id. Then both readings cover the same.
    if by_id.own_keys == by_id.address_keys == by_address.address_keys:
        return by_address
    raise IdOrNumber(field=field)


def _id_key(typed: str) -> UUID:
    return reference_hash(typed.encode(errors="replace").decode())


def _ids_among(texts: Sequence[str]) -> dict[str, recipient_ids.KnownId]:
    keys = {text: _id_key(text) for text in texts}
    known = known_ids(set(keys.values()))
    return {text: _as_known_id(text, Recipient(key)) for text, key in keys.items() if key in known}


def _as_known_id(typed: str, by_id: Recipient) -> recipient_ids.KnownId:
    try:
        # Suppressing an address must work before anything is sent to it.
        read_as: MeantAs | None = "id" if "@" not in typed and find(typed).is_id else "address"
    except IdOrNumber:
        read_as = None
    addresses = sorted(read_addresses(by_id.used_keys).values())
    return recipient_ids.KnownId(addresses, bool(by_id.shared_keys), read_as)


recipient_ids.FINDERS.register("ledger", _ids_among)
