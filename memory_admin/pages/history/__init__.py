"""History: `browsing` by search or by day, whole `conversations`, and `topics`."""

from django.urls import path

from memory_admin.pages.history import browsing, conversations, topics

urlpatterns = [
    path("history/", browsing.history, name="history"),
    path("history/topics/", topics.topics, name="history-topics"),
    path("history/topics/<int:topic>/", topics.mark, name="history-mark-topic"),
    path("history/conversations/<int:pk>/", conversations.conversation, name="history-conversation"),
    path(
        "history/conversations/<int:pk>/delete/", conversations.delete_conversation, name="history-delete-conversation"
    ),
    path("history/conversations/<int:pk>/story/", conversations.story, name="history-story"),
    path("history/lines/<int:pk>/", conversations.line, name="history-line"),
    path("history/lines/<int:pk>/delete/", conversations.delete_line, name="history-delete-line"),
]
