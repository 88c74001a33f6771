"""What a person is told about the work behind their pages. It says nothing of anyone else's."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_safe

from companions.accounts.guards import PersonRequest, signed_in
from memory_admin.work.progress import own_progress


@require_safe
@signed_in
def work_status(request: PersonRequest) -> HttpResponse:
    """Polled while lines are waiting."""
    if not request.htmx:
        return redirect("memory")
    return render(request, "pages/work_status.html", {"progress": own_progress(request.user), "polled": True})


urlpatterns = [path("settings/work-status/", work_status, name="work-status")]
