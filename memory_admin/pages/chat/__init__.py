"""Chat: `thread` reads a conversation, `turns` writes its replies, `page` shows it, and the rest serve them."""

from django.urls import path

from memory_admin.pages.chat import notes, streaming, views

urlpatterns = [
    path("chat/", views.chat, name="chat"),
    path("chat/send/", views.send, name="chat-send"),
    path("chat/answer/", views.answer, name="chat-answer"),
    path("chat/stream/", streaming.stream, name="chat-stream"),
    path("chat/open/", views.write_first, name="chat-open"),
    path("chat/story/", views.set_story, name="chat-story"),
    path("chat/delete/", views.delete_line, name="chat-delete"),
    path("chat/remembered/", views.remembered, name="chat-remembered"),
    path("chat/note/", notes.keep_note, name="chat-note"),
    path("chat/propose/", notes.propose, name="chat-propose"),
]
