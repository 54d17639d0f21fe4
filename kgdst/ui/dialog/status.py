"""Where the knowledge came from, what is missing, and what can be done about it."""

from collections.abc import Sequence

import streamlit as st

from kgdst.errors import KgdstError
from kgdst.settings import Settings, save_contact
from kgdst.ui import shell
from kgdst.ui.access import is_shared
from kgdst.ui.dialog.replay import Replay
from kgdst.ui.dialog.workspace import Workspace

_MOST_LISTED = 12
_POLL_SECONDS = 0.25
_CONTACT = "KGDST_CONTACT"  # a failure names it when the service refused our User-Agent


def knowledge_status(workspace: Workspace, replays: Sequence[Replay]) -> None:
    """The badge, what is sent where, and any words that are missing from the picture."""
    settings, index, preview = Settings.from_env(), workspace.index, workspace.work.preview
    sub_dialogs = [r.readings[r.start_of(index) : index + 1] for r in replays if index >= 0]
    readings = [reading for listed in sub_dialogs for reading in reversed(listed)]
    unresolved = list(dict.fromkeys(word for reading in readings for word in reading.unresolved))
    words = ", ".join(unresolved[:_MOST_LISTED]) + (" …" if len(unresolved) > _MOST_LISTED else "")
    failure = next((reading.problem for reading in readings if reading.problem), None)
    waiting = any(replay.provisional for replay in replays)

    target = "the Wikidata endpoint set for this server" if settings.endpoint else "Wikidata"
    text = f"New words go to {target}; e-mail addresses and long numbers never do."
    if all(r.setup.tracker.preset is None and r.setup.tracker.ontology.only_topic for r in replays):
        badge, text = ":gray-badge[no graph]", "This tracker looks nothing up, so nothing is sent."
    elif settings.offline:
        badge = ":gray-badge[:material/cloud_off: offline]"
        text = "Nothing is sent to Wikidata. The cache is used."
    elif waiting:
        badge = ":violet-badge[:material/hourglass_top: looking up]"
    elif failure and unresolved:
        badge = ":orange-badge[:material/cloud_off: offline]"
    elif readings and not preview and not any(listed[-1].fetched for listed in sub_dialogs):
        badge = ":blue-badge[:material/database: cached]"
    else:
        badge = ":green-badge[:material/cloud: live]"
    st.markdown(f"{badge} :small[{text}]")

    if waiting:
        shell.aside(f"Still looking up{f' {words}' if words else ''}. The graph and the frame may change.")
    elif failure:
        shell.problem(f"{failure} Unresolved: {words}." if words else failure)
        if _CONTACT in failure and not is_shared():
            _contact_form(workspace, replays[0], settings)
        else:
            st.button("Try again", on_click=_try_again, args=(workspace, replays[0]))
    elif words and not preview:
        shell.aside(f"Unresolved in Wikidata, as they are not cached: {words}")


def finish(workspace: Workspace, replays: Sequence[Replay]) -> None:
    """End a run. If what it shows is provisional, run again once Wikidata has answered."""
    shown, workspace.messages = workspace.messages, {}
    waited_for = [side for side, replay in zip(workspace.sides, replays, strict=True) if replay.provisional]

    @st.fragment(run_every=_POLL_SECONDS)
    def poll() -> None:
        if all(side.done for side in waited_for):
            workspace.messages = shown | workspace.messages  # the user has done nothing to dismiss them
            st.rerun()

    if waited_for:
        poll()


def _try_again(workspace: Workspace, replay: Replay) -> None:
    replay.conversation.knowledge.service.wake()
    workspace.sides = []


def _contact_form(workspace: Workspace, replay: Replay, settings: Settings) -> None:
    def save() -> None:
        contact = st.session_state["contact"].strip()
        with workspace.telling("contact"):
            save_contact(settings.home, contact)
            if (Settings.from_env().contact or "") != contact:
                raise KgdstError(f"{_CONTACT} is set for this server, and comes first. Change it there.")
        _try_again(workspace, replay)

    with st.form("contact form", border=False):
        st.text_input(
            "Your e-mail address or web page",
            settings.contact or "",
            max_chars=200,
            key="contact",
            help="It goes to the query service with each request, and is kept on this computer.",
        )
        workspace.show_message("contact")
        st.form_submit_button("Save and try again", on_click=save)
