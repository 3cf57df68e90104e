"""The parts of a COCO document that are neither images nor objects: categories, licences, `info`, and all the ids."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from ellipselex.coco import documents as coco
from ellipselex.files import Json
from ellipselex.store.objects import label_of
from ellipselex.store.records import Record

History: TypeAlias = list[tuple[str, Json]]  # changes to some fields with their times, oldest first


def merged(history: History) -> Json:
    return {name: value for _, fields in history for name, value in fields.items()}


def new_fields(fields: Json, history: History, since: str) -> Json:
    """The fields that someone has changed. A value that held at the time `since`, or later, only shows an old copy."""
    versions = [merged([change for change in history if change[0] <= since])]
    versions += [change for at, change in history if at > since]
    return {name: value for name, value in fields.items() if all(each.get(name, ...) != value for each in versions)}


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


class Catalogue:
    """What the `earlier` records say. Changes that are made through it go into the new `record`.

    The sections of `entries` are "categories", "licenses" and "document", which has the keys "info" and "extras".
    """

    def __init__(self, earlier: Iterable[Record], record: Record) -> None:
        self.record = record
        self.entries: dict[str, dict[str, History]] = defaultdict(lambda: defaultdict(list))
        self.entries["document"]["info"] = [("", {"description": "Objects selected with EllipseLex"})]
        self.renamed: set[str] = set()  # categories that are no longer listed
        self.ids: dict[str, dict[str, int | str]] = defaultdict(dict)  # by section and key
        self.image_ids: set[int | str] = set()  # all that any of the joined folders ever gave
        self.files: set[str] = set()
        self._taken: dict[str, set[int | str]] = defaultdict(set)
        self._next: dict[str, int] = {}
        for each in earlier:
            self._apply(each)

    def _apply(self, record: Record) -> None:
        for key in record.released:
            self._taken["categories"].discard(self.ids["categories"].pop(key, ""))
        self.renamed = (self.renamed | set(record.released)) - record.entries.get("categories", {}).keys()
        for section, changes in record.entries.items():
            for key, fields in changes.items():
                self.entries[section][key].append((record.at, fields))
        self.files.update(record.files)
        self.image_ids.update(record.ids.get("images", {}).values())
        for section, claims in record.ids.items():
            ids, taken = self.ids[section], self._taken[section]
            for key, value in claims.items():
                if key not in ids and value not in taken:  # after two folders are joined, the later claim gives way
                    ids[key] = value
                    taken.add(value)

    def change(self, section: str, key: str, fields: Json) -> None:
        if fields:
            self.record.entries.setdefault(section, {})[key] = fields
            self._apply(Record(self.record.at, entries={section: {key: fields}}))

    def claim(self, section: str, key: str, value: int | str) -> bool:
        """Gives a key this id, unless either is spoken for. Says whether the key has it now."""
        if key not in self.ids[section] and value not in self._taken[section]:
            self.ids[section][key] = self.record.ids.setdefault(section, {})[key] = value
            self._taken[section].add(value)
        return self.ids[section].get(key) == value

    def id_of(self, section: str, *keys: str, lowest: int = 1) -> int | str:
        """The id of the first key that has one. If none has, the first gets an id above all that were ever given."""
        ids = self.ids[section]
        if not any(key in ids for key in keys):
            if section not in self._next:
                self._next[section] = max([lowest, *(n + 1 for n in self._taken[section] if isinstance(n, int))])
            while not self.claim(section, keys[0], self._next[section]):
                self._next[section] += 1
        return next(ids[key] for key in keys if key in ids)

    def numbered(self, section: str, key: str, entry: Json) -> Json:
        """Claims the id that an imported entry came with. If that cannot be, the entry notes it as `original_id`."""
        value = entry.get("id")
        # COCO's scoring sorts ids as numbers, and takes an annotation's id of 0 for "no match".
        is_number = type(value) is int and (section != "annotations" or value > 0)
        is_usable = is_number or (section == "licenses" and isinstance(value, str))
        if "id" not in entry or (is_usable and self.claim(section, key, entry["id"])):
            return entry
        return entry | {"original_id": entry.get("original_id", value)}

    def category(self, key: str) -> Json:
        """A category's entry for an export. A label of the person's own gets one here."""
        number, history = self.id_of("categories", key), self.entries["categories"][key]
        if not history or key in self.renamed:
            self.change("categories", key, {"id": number, "name": label_of(key), "supercategory": ""})
        return merged(history) | {"id": number}

    def category_keys(self, entries: dict[str, Json], uses: Counter[str]) -> dict[str, str]:
        """The key of each of a file's categories, by its id.

        A key is the name. Of several categories with one name, as Roboflow lists, the most used one gets that key,
        and so it gets the objects that are saved with that label.
        """
        by_name, keys = defaultdict(list), dict[str, str]()
        for number in sorted(entries, key=lambda number: -uses[number]):
            by_name[coco.name_of(entries[number]).replace("\0", " ")].append(number)
        for name, numbers in by_name.items():
            possible = [name, *(f"{name}\0{count}" for count in range(1, len(numbers)))]
            held = {str(self.ids["categories"][key]): key for key in possible if key in self.ids["categories"]}
            free = [key for key in possible if key not in map(held.get, numbers)]
            keys |= {number: held.get(number) or free.pop(0) for number in numbers}
        return keys

    def take_categories(self, entries: dict[str, Json], since: str, in_use: set[str] | None) -> None:
        """Imports categories, by key.

        With `in_use`, the file is our edited export, and its ids count: a category that is neither listed nor in use
        any longer was renamed, and hands on its id.
        """
        known, ids = self.entries["categories"], self.ids["categories"]
        changes = {key: new_fields(entry, known.get(key, []), since) for key, entry in entries.items()}
        if in_use is not None:
            wanted = [fields.get("id") for fields in changes.values()]
            renamed = [key for key in ids if ids[key] in wanted and key not in entries and key not in in_use]
            self.record.released = renamed + [key for key in ids if "id" in changes.get(key, {})]
            self._apply(Record(self.record.at, released=self.record.released))
        for key, fields in changes.items():
            fields = without(fields, "id") if key in ids and key in known else fields
            self.change("categories", key, self.numbered("categories", key, fields))
