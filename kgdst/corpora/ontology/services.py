"""The `schema.json` of Schema-Guided Dialogue and MultiWOZ 2.2: a list of services, each with its slots."""

from kgdst.corpora.ontology.entry import Entry
from kgdst.ontology import ONLY_TOPIC, Ontology, SlotSpec, SlotType, truth_of


def service_slot(service: str, slot: str) -> str:
    """
    >>> service_slot("hotel", "hotel-area"), service_slot("Hotels_2", "where_to")
    ('hotel-area', 'Hotels_2-where_to')
    """
    return slot if slot.startswith(f"{service}-") else f"{service}-{slot}"


def read_services(schema: Entry) -> Ontology:
    """A service may come twice, as it does when the schemas of several splits are joined."""
    values: dict[str, tuple[str, ...]] = {}
    specs: dict[str, SlotSpec] = {}
    descriptions: dict[str, str] = {}
    for number, listed in enumerate(schema.items(), 1):
        if not listed.is_mapping or not (domain := listed["service_name"].text()):
            raise listed.error(
                f'a list is read as a schema of services, but its item {number} has no "service_name". '
                'Add it, or put your slots under "slots".'
            )
        service = listed.within(listed.value, f"service {domain}")
        descriptions.setdefault(domain, service["description"].text())
        for name, slot in _goal_slots(service).items():
            name, possible = service_slot(domain, name), slot["possible_values"].texts()
            values[name] = tuple(dict.fromkeys((*values.get(name, ()), *possible)))
            specs[name] = SlotSpec(_type(slot, possible), slot["description"].text(), domain=domain)
    return Ontology({ONLY_TOPIC: values}, specs={ONLY_TOPIC: specs}, descriptions=descriptions)


def _goal_slots(service: Entry) -> dict[str, Entry]:
    """Those that an intent takes. The others, such as a phone number, are asked for but are never a goal."""
    slots: dict[str, Entry] = {}
    for number, slot in enumerate(service["slots"].items(), 1):
        if not (name := slot["name"].text()):
            raise slot.error(f'slot {number} has no "name". Give it one.')
        if name in slots:
            raise slot.error(f'the slot "{name[:80]}" is listed twice. Keep one.')
        slots[name] = service.within(slot.value, f"slot {name}")
    goals: set[str] = set()
    for intent in service["intents"].items():
        optional = intent["optional_slots"]
        goals.update(
            intent["required_slots"].texts(), optional.texts() if optional.is_list else optional.keys()
        )
    return {name: slot for name, slot in slots.items() if name in goals or not service["intents"].value}


def _type(slot: Entry, possible: tuple[str, ...]) -> SlotType:
    if not slot["is_categorical"].flag(default=bool(possible)):
        return "text"
    return "boolean" if len(possible) == 2 and set(map(truth_of, possible)) == {True, False} else "choice"
