"""An ontology that a person wrote: our `slots` or `topics`, DSTC4's `tagsets` or WOZ's `informable`."""

import re
from collections.abc import Mapping
from dataclasses import asdict

from kgdst.corpora.ontology.domains import with_domains
from kgdst.corpora.ontology.entry import Entry, closest
from kgdst.corpora.ontology.slot import DeclaredSlot, read_slot
from kgdst.corpora.ontology.tables import read_tables
from kgdst.corpora.spelling import slot_key
from kgdst.ontology import ONLY_TOPIC, Ontology, SlotSpec, TopicWeights
from kgdst.settings import alias_lists

FORMAT = 1

_STYLES = ("slots", "topics", "tagsets", "informable")
_KEYS = (
    *_STYLES,
    "description",
    "domains",
    "knowledge",
    "several_values",
    "both_speakers",
    "rows_imply",
    "starter",
    "aliases_from",
    "topic_weights",
    "format",
)
_REMARKS = ("about", "name", "comment", "version")
_DSTC4_OWN = "pilot_tagsets"  # only the challenge's own file has this key
_UNTRACKED = (_DSTC4_OWN, "requestable", "method")  # in DSTC4's, DSTC2's and WOZ's own files
_DSTC4_SUBJECT = "INFO"  # DSTC4's slot for what is being asked about, such as the fee
_STORED_KEYS = {"tagsets", "knowledge", "several_values", "both_speakers"}  # of a model or run in format 1
_STORED_ALIASES = ("woz-aliases",)  # then a part of the starter graph


def read_written(document: Entry) -> Ontology:
    style = _style(document)
    dstc4, tables = style == "tagsets", read_tables(document)
    entries, descriptions = _topics(document, style)
    # DSTC4's labels hold only what was said of a place, and its dialogs are what the starter graph is for.
    stored = set(document.keys()) == _STORED_KEYS
    as_dstc4 = stored or document[_DSTC4_OWN].given

    def usual(slot: str) -> SlotSpec | None:
        return (
            None if style in ("slots", "topics") else SlotSpec(asked_about=dstc4 and slot == _DSTC4_SUBJECT)
        )

    topics = {
        topic: {slot: read_slot(entry, tables, usual(slot)) for slot, entry in slots.items()}
        for topic, slots in entries.items()
    }
    descriptions |= {name: entry.text() for name, entry in document["domains"].named("domain").items()}
    ontology = Ontology(
        {topic: {name: slot.values for name, slot in slots.items()} for topic, slots in topics.items()},
        tables,
        several=_several(document["several_values"], dstc4, topics, entries),
        both_speakers=document["both_speakers"].flag(default=dstc4),
        specs={topic: {name: slot.spec for name, slot in slots.items()} for topic, slots in topics.items()},
        descriptions={name: " ".join(text.split()) for name, text in descriptions.items() if text.strip()},
        rows_imply=document["rows_imply"].flag(default=not as_dstc4),
        starter=document["starter"].flag(default=as_dstc4),
        aliases_from=_STORED_ALIASES if stored else _alias_lists(document["aliases_from"]),
        topic_weights=_topic_weights(document["topic_weights"]),
    )
    return with_domains(ontology) if stored else ontology


def _alias_lists(entry: Entry) -> tuple[str, ...]:
    if unknown := set(entry.texts()) - alias_lists().keys():
        raise entry.error(f'there is no list "{min(unknown)[:80]}". Choose from: {", ".join(alias_lists())}.')
    return entry.texts()


def _topic_weights(entry: Entry) -> TopicWeights:
    weights = entry.named("weight")
    entry.allow(asdict(TopicWeights()), '"topic_weights"')
    for weight in weights.values():
        if not re.fullmatch(r"\d{1,3}(\.\d+)?", weight.text()):
            raise weight.error("this is not a number from 0 to 999. Write it as 0.5.")
    return TopicWeights(**{name: float(weight.text()) for name, weight in weights.items()})


def _style(document: Entry) -> str:
    keys = document.keys() if document.is_mapping else []
    if keys and document["format"].text() not in ("", str(FORMAT)):
        raise document.error(f'its "format" is not {FORMAT}. Upgrade kgdst, or remove that key.')
    styles = [style for style in _STYLES if style in keys]
    if len(styles) > 1:
        raise document.error(f'it has both "{styles[0]}" and "{styles[1]}". Keep one of the two.')
    if not styles and not any(closest(key, _STYLES) for key in keys):
        raise document.error(
            'this is not an ontology. Put your slots under "slots", or give a file with "tagsets" (DSTC4) '
            'or "informable" (WOZ), or a schema.json (SGD, MultiWOZ).'
        )
    document.allow(_KEYS, "an ontology", ignored=(*_REMARKS, *_UNTRACKED))
    if not styles:
        raise document.error('it has no slots. Put them under "slots".')
    return styles[0]


def _topics(document: Entry, style: str) -> tuple[dict[str, dict[str, Entry]], dict[str, str]]:
    """Each topic's slots, and the topics' descriptions."""
    if style == "informable":
        slots = document[style].named("slot", document)
        # WOZ lists what can be asked for as a slot, but requests are not part of the goal.
        return {ONLY_TOPIC: {slot: entry for slot, entry in slots.items() if slot != "request"}}, {}
    topics = {ONLY_TOPIC: document} if style == "slots" else document[style].named("topic", document)
    if style == "tagsets":
        return {name: topic.named("slot") for name, topic in topics.items()}, {}
    if style == "topics":
        _check_names(topics, document[style], "topic")
        for topic in topics.values():
            if "slots" not in topic.keys() and not any(closest(key, ["slots"]) for key in topic.keys()):  # noqa: SIM118
                raise topic.error('it has no slots. Put them under "slots".')
            topic.allow(("description", "slots"), "a topic")
    descriptions = {name: topic["description"].text() for name, topic in topics.items()}
    return {name: _slots(topic) for name, topic in topics.items()}, descriptions


def _slots(topic: Entry) -> dict[str, Entry]:
    """A mapping by name, or a list of names, of slots that have a "name", or of such mappings."""
    listed = topic["slots"]
    slots = {} if listed.is_list else listed.named("slot", topic)
    for item in listed.items() if listed.is_list else ():
        if item.is_mapping and not (item["name"].given and isinstance(item["name"].value, str)):
            found = item.named("slot", topic)
            if len(found) != 1:
                raise item.error('a slot in this list has no "name". Give it one.')
        else:
            name = (item["name"] if item.is_mapping else item).text()
            details = item.value if item.is_mapping else None
            found = {name: Entry(details, topic.file, f"{topic.path}, slot {name[:80]}", item.line)}
        if repeated := found.keys() & slots.keys():
            raise found[min(repeated)].error("it is listed twice. Keep one.")
        slots |= found
    _check_names(slots, listed, "slot")
    return slots


def _check_names(named: Mapping[str, Entry], parent: Entry, noun: str) -> None:
    if not named:
        raise parent.error(f"it is empty. Add a {noun}, indented under it.")
    seen: dict[str, str] = {}
    for name, entry in named.items():
        if not name.strip():
            raise entry.error(f"a {noun} has no name. Give it one.")
        if (first := seen.setdefault(slot_key(name), name)) != name:
            raise entry.error(f'its name is just another spelling of "{first[:80]}". Merge or rename them.')


def _several(
    setting: Entry,
    default: bool,
    topics: Mapping[str, Mapping[str, DeclaredSlot]],
    entries: Mapping[str, Mapping[str, Entry]],
) -> frozenset[str]:
    """The slots that hold several values: all, none or those listed, unless a slot itself says otherwise."""
    slots = {name for listed in topics.values() for name in listed}
    usual = set(setting.texts()) if setting.is_list else slots if setting.flag(default) else set()
    if unknown := usual - slots:
        raise setting.error(f'there is no slot "{min(unknown)[:80]}". List only slots.')
    said: dict[str, bool] = {}
    for topic, listed in topics.items():
        for name, slot in listed.items():
            if slot.several is not None and said.setdefault(name, slot.several) != slot.several:
                raise entries[topic][name].error(
                    '"several" differs for this slot in another topic. Make them agree, or rename one.'
                )
    return frozenset(name for name in slots if said.get(name, name in usual))
