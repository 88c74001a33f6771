"""The pages on which an organization's admins set it up."""

from django.urls import path

from memory_admin.pages.organization import checklist, companions, keys, people

urlpatterns = [
    path("get-started/", checklist.checklist, name="checklist"),
    path("organization/", people.organization, name="organization"),
    path("organization/promotable/", people.save_promotable, name="organization-promotable"),
    path("organization/people/<int:pk>/", people.change_member, name="organization-member"),
    path("organization/invitations/", people.invite, name="organization-invite"),
    path("organization/invitations/<int:pk>/withdraw/", people.withdraw, name="organization-withdraw"),
    path("organization/companions/", companions.companions, name="organization-companions"),
    path("organization/companions/new/", companions.add, name="organization-companion-new"),
    path("organization/companions/<slug:slug>/edit/", companions.edit, name="organization-companion-edit"),
    path("organization/companions/<slug:slug>/retire/", companions.retire, name="organization-companion-retire"),
    path("organization/companions/<slug:slug>/restore/", companions.restore, name="organization-companion-restore"),
    path("organization/psychologists/", companions.switch_psychologists, name="organization-psychologists"),
    path("organization/keys/", keys.keys, name="organization-keys"),
    path("organization/keys/<int:pk>/revoke/", keys.revoke, name="organization-revoke-key"),
]
