"""The baseline: a Streamlit chat page that echoes."""

import streamlit as st

turns = st.session_state.setdefault("turns", [])
if text := st.chat_input():
    turns.append(text)
for turn in turns:
    st.chat_message("user").text(turn)
    st.chat_message("assistant").text(turn)
