"""English. Of two columns with the same meaning, the one named first here is read."""

COLUMNS = {
    "text": "text content message body message_text msg utterance value",
    "role": "role",
    "speaker": "speaker sender author from who name speaker_name sender_name author_name",
    "is_user": "is_user from_me is_from_me",
    "at": "at timestamp created_at sent_at datetime create_time send_date created sent when ts time_sent",
    "date": "date day",
    "time": "time",
    "conversation": "conversation conversation_id chat_id chat thread_id thread session_id session",
    "title": "title conversation_title",
    "id": "id",
    "kind": "kind",
    "off_record": "off_record is_do_not_remember",
    "messages": "messages",
}
ROLES = {
    "user": "user human me person customer",
    "companion": "assistant companion ai bot chatbot model agent character gpt chatgpt claude",
    "machine": "system developer tool function",
}
MONTHS = (
    "january jan",
    "february feb",
    "march mar",
    "april apr",
    "may",
    "june jun",
    "july jul",
    "august aug",
    "september sep sept",
    "october oct",
    "november nov",
    "december dec",
)
DATE_FILLERS = (
    "t at of st nd rd th monday tuesday wednesday thursday friday saturday sunday "
    "mon tue tues wed thu thurs fri sat sun"
)
