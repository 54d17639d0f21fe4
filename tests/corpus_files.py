"""A tiny corpus in each format, as {path: content}, for the readers' tests."""

import json
import math
import zipfile

TABLE = """dialog,speaker,text,state,split
1,user,"Hi, I'd like Thai food.",food=thai,train
1,system,Which part of town?,,train
1,user,The north; near the café,food=thai; area=north,train
2,user,Greek in the south,food=greek; area=south,train
3,user,Somewhere north,area=north,dev
4,user,"Thai, or else Lao",food=lao,test
"""


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def write_zip(path, files, prefix="", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(prefix + name), as_bytes(content), method)
    return path


def dstc4():
    both = {"DISH": ["Satay", "Laksa"]}
    turns = [
        ("Guide", "Hello.", "OPENING", "O", None),
        ("TOURIST", "Is the Satay good?", "FOOD", "B", both),
        ("guide", "Yes, and the Laksa.", "FOOD", "I", both),
        ("Tourist", "Where is the zoo?", "ATTRACTION", "B", {"PLACE": ["Zoo"]}),
    ]
    files = {
        "scripts/config/ontology_dstc4.json": {
            "tagsets": {"FOOD": {"DISH": ["Satay", "Laksa"]}, "ATTRACTION": {"PLACE": ["Zoo"]}}
        },
        "scripts/config/dstc4_train.flist": "01\n",
        "scripts/config/dstc4_test.flist": "02\r\n\r\n",
        "scripts/config/dstc4_pilot.flist": "99\n",
    }
    for number in (1, 2):
        files[f"data/0{number}/log.json"] = {
            "session_id": number,
            "utterances": [
                {
                    "utter_index": index,
                    "speaker": speaker,
                    "transcript": text,
                    "segment_info": {"topic": topic, "target_bio": bio},
                }
                for index, (speaker, text, topic, bio, _) in enumerate(turns)
            ],
        }
        files[f"data/0{number}/label.json"] = {
            "session_id": number,
            "utterances": [
                {"utter_index": index} | ({"frame_label": turn[-1]} if turn[-1] else {})
                for index, turn in enumerate(turns)
            ],
        }
    return files


def dstc2():
    heard = [("tie food", 0.4), ("thai food", 0.3), ("tie food", 0.1)]
    live = {"asr-hyps": [{"asr-hyp": text, "score": math.log(share)} for text, share in heard]}
    return {
        "scripts/config/ontology_dstc2.json": {"informable": {"food": ["thai"]}},
        "scripts/config/dstc2_dev.flist": "March/call-1\n",
        "data/March/call-1/log.json": {
            "session-id": "call-1",
            "turns": [{"output": {"transcript": "Hello?"}, "input": {"live": live}}],
        },
        "data/March/call-1/label.json": {
            "turns": [{"goal-labels": {"food": "thai"}, "transcription": "thai food please"}]
        },
    }


def woz():
    def dialogs(number, food):
        state = [
            {"act": "request", "slots": [["slot", "phone"]]},
            {"act": "inform", "slots": [["food", food]]},
        ]
        exchanges = [
            {"system_transcript": "", "transcript": f"Some {food} food.", "belief_state": state[1:]},
            {"system_transcript": "Try this.", "transcript": "Its number?", "belief_state": state},
        ]
        return [{"dialogue_idx": number, "dialogue": exchanges}]

    return {
        "ontologies/ontology_dstc2_de.json": {"informable": {"essen": ["griechisch"]}},
        "ontologies/ontology_dstc2_en.json": {
            "informable": {"request": ["phone"], "food": ["thai", "greek"]}
        },
        "data/woz/woz_train_en.json": dialogs(0, "thai"),
        "data/woz/woz_train_de.json": dialogs(0, "griechisch"),
        "data/woz/woz_validate_en.json": dialogs(1, "greek"),
        "data/woz/woz_test_en.json": dialogs(2, "thai"),
    }


def multiwoz():
    def user(text, service, values):
        frames = [{"service": service, "state": {"slot_values": values}}]
        return {"speaker": "USER", "utterance": text, "frames": frames}

    def dialogs(name, times):
        turns = [
            user("A hotel in the north.", "hotel", {"hotel-area": ["north"]}),
            {"speaker": "SYSTEM", "utterance": "Anything else?", "frames": [{"service": "hotel"}]},
            user(f"A taxi at {times[0]}.", "taxi", {"taxi-leaveat": times}),
            user("Forget the north.", "hotel", {}),
        ]
        return [{"dialogue_id": name, "turns": turns}]

    def service(name, goal, values):
        return {
            "service_name": name,
            "slots": [{"name": goal, "possible_values": values}, {"name": f"{name}-phone"}],
            "intents": [{"required_slots": [], "optional_slots": {goal: "dontcare"}}],
        }

    return {
        "schema.json": [
            service("hotel", "hotel-area", ["north", "south"]),
            service("taxi", "taxi-leaveat", []),
        ],
        "train/dialogues_001.json": dialogs("A.json", ["5 pm", "17:00"]),
        "dev/dialogues_001.json": dialogs("B.json", ["noon"]),
    }


def sgd():
    """Dev has a service that train lacks, and spells one of train's values in its own way."""

    def dialog(name, services, *exchanges):
        turns = []
        for text, states in exchanges:
            frames = [
                {"service": service, "slots": [], "state": state | {"slot_values": values}}
                for service, values in states.items()
            ]
            turns.append({"speaker": "USER", "utterance": text, "frames": frames})
            turns.append({"speaker": "SYSTEM", "utterance": "", "frames": []})
        return {"dialogue_id": name, "services": services, "turns": turns}

    def service(name, about, /, **slots):
        return {
            "service_name": name,
            "description": about,
            "slots": [
                {"name": slot, "description": f"The {slot}", "is_categorical": bool(v), "possible_values": v}
                for slot, v in slots.items()
            ],
            "intents": [{"required_slots": [s for s in slots if s != "phone"], "optional_slots": {}}],
        }

    state = {"active_intent": "NONE", "requested_slots": []}
    inns = service("Inns_1", "Find a bed", name=[], pets=["True", "False"], phone=[])
    boats = service("Boats_2", "Take a ferry", leaves=[], seats=["1", "2"])
    inn, ferry = {"name": ["rose and crown"], "pets": ["True"]}, {"leaves": ["6 pm", "six in the evening"]}
    return {
        "train/schema.json": [inns],
        "train/dialogues_001.json": [
            dialog("1_0", ["Inns_1"], ("The Rose & Crown.", {"Inns_1": {"name": ["Rose & Crown"]}}))
        ],
        "dev/schema.json": [inns, boats],
        "dev/dialogues_001.json": [
            dialog(
                "1_0",
                ["Inns_1", "Boats_2"],
                ("I need a bed. ", {"Inns_1": {}}),
                ("The rose and crown, with my dog.", {"Inns_1": inn}),
                ("And a ferry at six in the evening.", {"Inns_1": inn, "Boats_2": ferry}),
                ("For 2.", {"Boats_2": ferry | {"seats": ["2"]}}),
            ),
            dialog("1_1", ["Inns_1"], ("The Café Royal.", {"Inns_1": {"name": ["Café Royal"]}})),
        ],
    }


def convlab():
    def dialog(split, name):
        def user(text, **inn):
            return {
                "speaker": "user",
                "utterance": text,
                "state": {"inn": {"name": "", "price range": ""} | inn},
            }

        turns = [
            user("Somewhere cheap.", **{"price range": "cheap"}),
            {"speaker": "system", "utterance": "Which inn?", "db_results": {}},
            user(f"The {name}.", name=f"{name}|The {name}"),
        ]
        return {"data_split": split, "dialogue_id": f"toy-{split}-0", "turns": turns}

    slots = {
        "name": {"description": "its name|what it is called", "possible_values": ["Swan", "Plough"]},
        "price range": {"is_categorical": True, "possible_values": ["cheap", "dear"]},
        "phone": {},
    }
    return {
        "data/ontology.json": {
            "domains": {"inn": {"description": "find a bed", "slots": slots}, "general": {"slots": {}}},
            "state": {"inn": {"name": "", "price range": ""}},
        },
        "data/dialogues.json": [
            dialog("train", "Crown"),
            dialog("validation", "Swan"),
            dialog("test", "Plough"),
        ],
    }


def table():
    return {"trips.csv": TABLE}


FORMATS = {
    "dstc4": dstc4,
    "dstc2": dstc2,
    "woz": woz,
    "multiwoz": multiwoz,
    "sgd": sgd,
    "convlab": convlab,
    "table": table,
}
